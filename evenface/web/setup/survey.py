"""Reading a workspace as a run would, short of any work: what it holds, and what it can show.

It runs none of the workspace's code, and sends nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from audit.documents.text.formatting import humanize
from audit.documents.text.group_limits import format_limit
from audit.documents.text.planning import format_detectable_gap, format_people_needed
from audit.documents.text.reading import describe_reading
from audit.documents.text.tables import TextTable
from audit.documents.text.terms import name_measure, name_rate
from audit.inputs.data import AuditData
from audit.inputs.measures import MEASURES
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.nouns import NOUNS, Medium, Nouns
from audit.planning.group_limits import list_people_for_limits
from audit.planning.power import Assumptions, list_detectable_gaps
from audit.record.reading import Reading
from evenface.aggregation.entry import MOST_ROWS_KEPT, read_scores
from evenface.aggregation.tables import bound_rows, list_files
from evenface.errors import InputError, as_input_errors
from evenface.readers.audit_data import DataReader
from evenface.readers.doubts import Doubt, UnclearInput
from evenface.readers.formats.conventions import EVERY_DETECTOR
from evenface.readers.formats.parsers import NoHeader
from evenface.readers.reading import ReadScores, settle_reading
from evenface.readers.sets.video_set import describe_videos
from evenface.scoring.uploads import plan_uploads
from evenface.web.setup import questions
from evenface.web.setup.questions import ColumnQuestion
from evenface.web.setup.sheets import Sheet, list_tables, read_sheet
from evenface.workspace import layout
from evenface.workspace.config import Config, read_config
from evenface.workspace.opened import Workspace

MOST_BYTES_CHECKED = 100 << 20
MOST_ROWS_PLANNED = 60
ASSUMED = Assumptions.model_validate({"error_rate": 0.1, "likeness": 0.1, "power": 0.8})
"""As `evenface plan` assumes by default."""


@dataclass
class Survey:
    config: Config
    policy: Policy
    sheets: list[Sheet] = field(default_factory=list)
    medium: Medium = "video"
    is_of_sound: bool = False
    found: str = ""
    """The clips and people, counted."""

    # What stands in the way of a run. There is at most one kind at a time.
    missing: ColumnQuestion | None = None
    doubts: list[Doubt] = field(default_factory=list)
    problem: str = ""
    lacks_labels: bool = False

    # What is known once the tables can be read.
    is_too_large: bool = False
    reading: Reading = field(default_factory=Reading)
    notices: list[str] = field(default_factory=list)
    groups: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each attribute, the number of clips in each group."""
    voted: list[str] = field(default_factory=list)
    """The attributes that annotators have voted on."""
    references: dict[str, str] = field(default_factory=dict)
    lacks_ids: bool = False
    gaps: TextTable | None = None
    limits: TextTable | None = None
    uploads: list[str] = field(default_factory=list)

    @property
    def nouns(self) -> Nouns:
        return NOUNS[self.medium]

    @property
    def is_readable(self) -> bool:
        return not (self.missing or self.doubts or self.problem or self.lacks_labels)

    @property
    def detectors(self) -> list[str]:
        """Name those of a table of scores, even while it cannot be read."""
        read = [each.name for each in self.reading.detectors]
        return read or list(self.config.score_column) or [EVERY_DETECTOR]

    @property
    def lacks_detector(self) -> bool:
        return not (self.config.scores or self.config.detectors)


def list_surveyed_files(folder: Path, config: Config) -> Iterator[Path]:
    yield from (folder / layout.CONFIG, folder / layout.STORE)
    yield from (path for _, path in list_tables(folder, config))
    yield from (folder / path for path in (config.votes, config.policy_file) if path)
    # The workspace's own folder changes with every save.
    if config.videos and (folder / config.videos).resolve() != folder:
        yield folder / config.videos


def make_survey(folder: Path) -> Survey:
    config = read_config(folder)[0]
    survey = Survey(config, config.policy, medium=config.medium)
    try:
        with as_input_errors():
            _read(survey, folder)
    except UnclearInput as error:
        survey.doubts = list(error.doubts)
    except InputError as error:
        survey.missing = questions.ask_for_missing_column(survey.sheets, config)
        if survey.missing is None:
            survey.doubts = survey.doubts or list(questions.doubt_values(survey.sheets, config))
        if survey.missing is None and not survey.doubts and not survey.lacks_labels:
            survey.problem = str(error)
    return survey


def _read(survey: Survey, folder: Path) -> None:
    config = survey.config
    for kind, path in list_tables(folder, config):
        try:
            survey.sheets.append(read_sheet(kind, path, config, config.policy))
        except NoHeader as error:
            raise UnclearInput.of([questions.doubt_header(path.name, error.width)]) from error
    space = Workspace.open(folder, to_audit=True)
    survey.policy, survey.medium = space.policy, space.config.medium
    survey.voted = list(space.pulled.rows["attribute"].unique()) if space.pulled else []
    if config.scores and _is_too_large(folder / config.scores):
        survey.is_too_large = True
        survey.missing = questions.ask_for_missing_column(survey.sheets, config)
        return
    read = _read_scores(space, config.scores) if config.scores else _read_set(survey, space)
    data, settled = read.data, read.settled
    survey.sheets = [sheet.read_as(settled.reading) for sheet in survey.sheets]
    survey.reading, survey.doubts = settled.reading, list(settled.doubts)
    survey.notices = [*describe_reading(settled.reading, survey.nouns), *read.reader.notices]
    study = Study(data, settled.policy)
    survey.lacks_ids = data.lacks_ids(data.primary_rows) and not config.matching
    survey.references = {each.name: each.reference for each in study.groupings}
    if not data.is_reduced:
        _count(survey, data, study)
        _plan(survey, study)
    survey.uploads = [each.describe(survey.nouns) for each in plan_uploads(space, data)]


def _is_too_large(path: Path) -> bool:
    parts = list_files(path)
    return (
        bound_rows(path) > MOST_ROWS_KEPT if parts.are_parquet else parts.bytes > MOST_BYTES_CHECKED
    )


def _read_scores(space: Workspace, scores: Path) -> ReadScores:
    on_this_machine = space.config.model_copy(update={"spark": None})
    return read_scores(space.list_tables(scores), on_this_machine, space.policy)


def _read_set(survey: Survey, space: Workspace) -> ReadScores:
    video_set = space.video_set
    survey.found, survey.is_of_sound = describe_videos(video_set.videos), video_set.is_of_sound
    survey.lacks_labels = not (video_set.videos["label"].notna().any() or space.config.all_real)
    reader = DataReader(space.config)
    data = space.unscored(reader)
    will_match = bool(space.config.matching)
    return ReadScores(
        reader, data, settle_reading(reader, data, space.policy, will_match=will_match)
    )


def _count(survey: Survey, data: AuditData, study: Study) -> None:
    survey.found = survey.found or describe_videos(data.videos, survey.nouns)
    for grouping in study.groupings:
        counts = grouping.values("face").value_counts()
        survey.groups[grouping.name] = {each: int(counts.get(each, 0)) for each in grouping.groups}


def _plan(survey: Survey, study: Study) -> None:
    if not study.policy.attributes:
        return
    nouns = survey.nouns

    def name_group(attribute: str, group: str, role: str) -> str:
        by = f", by {nouns.name_role(role)}" if len(study.roles) > 1 else ""
        return f"{humanize(attribute)}: {group}{by}"

    gaps = [
        [
            name_group(row["attribute"], row["group"], row["role"]),
            row["reference"],
            name_measure(MEASURES[row["measure"]].name),
            f"{row['people']:,}",
            format_detectable_gap(row["detectable_ratio"], ASSUMED.error_rate),
        ]
        for row in list_detectable_gaps(study, ASSUMED).to_dict("records")
    ]
    people = nouns.people.capitalize()
    headers = ["Group", "Against", "Error", people, "A gap would show from"]
    survey.gaps = TextTable(headers, gaps).limit_rows(MOST_ROWS_PLANNED)
    limits = [
        [
            name_group(row["attribute"], row["group"], row["role"]),
            f"{name_rate(row['rate'])}: {format_limit(row['kind'], row['limit'])}",
            f"{100 * row['assumed_rate']:g}%",
            f"{row['people']:,}",
            format_people_needed(row["people_needed"]),
        ]
        for row in list_people_for_limits(study, ASSUMED).dropna().to_dict("records")
    ]
    headers = ["Group", "Limit", "Assumed rate", people, "Needed to show that it is met"]
    survey.limits = TextTable(headers, limits).limit_rows(MOST_ROWS_PLANNED)
