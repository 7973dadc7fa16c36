"""Saying what a reader took each column and each special value for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from audit.inputs.data import DATE, ROLES, AuditData
from audit.inputs.policy import DEFAULT_THRESHOLD, Policy
from audit.record.reading import DetectorReading, Reading, TableReading
from evenface.readers.audit_data import DataReader
from evenface.readers.formats.header import OUR_COLUMNS
from evenface.readers.formats.table import InputTable
from evenface.readers.people.vote_files import holds_votes
from evenface.readers.scores.answers import Answers
from evenface.readers.scores.dates import DATE_COLUMN
from evenface.readers.scores.scales import Scale
from evenface.readers.sets.video_rows import ANSWER_COLUMNS
from evenface.readers.settings import list_policy_columns


def describe_reading(
    reader: DataReader,
    data: AuditData,
    policy: Policy,
    shown_thresholds: Mapping[str, tuple[float, str]] | None = None,
) -> Reading:
    """Describe a reading. `shown_thresholds` are those that columns of decisions show."""
    answers = (
        {each.detector: each for each in reader.score_table.answers} if reader.score_table else {}
    )
    shown = shown_thresholds or {}
    detectors = [
        _describe_detector(name, answers.get(name), shown.get(name), data, policy)
        for name in data.detectors
    ]
    of_scores = _name_score_columns(list(answers.values()), detectors)
    uses = {DATE_COLUMN: "date"} if DATE in data.videos else {}
    if reader.weight_column:
        uses[reader.weight_column.name] = reader.weight_column.name
    uses |= _name_uses(data, policy)
    tables = [
        _describe_table(table, uses, of_scores if table.origin.role == "scores" else {})
        for table in reader.tables
        if table.origin.role != "votes" and not holds_votes(table) and table.headings
    ]
    return Reading(
        tables=tuple(tables),
        detectors=tuple(detectors),
        attributes=tuple(values.describe() for values in reader.group_values.values()),
        independent=reader.conventions.independent,
        as_is=reader.conventions.as_is,
    )


def _describe_detector(
    name: str,
    answers: Answers | None,
    shown: tuple[float, str] | None,
    data: AuditData,
    policy: Policy,
) -> DetectorReading:
    """`answers` is None for a detector that Evenface ran, whose scores are from 0 to 1."""
    kind = data.score_kind(name)
    scale = answers.scale if answers else Scale("0:1" if kind == "scale" else "probability")
    stated = policy.thresholds.get(name, policy.threshold)
    threshold: float | None
    if shown:
        threshold, source = shown[0], "decisions"
    elif answers and answers.threshold is not None:
        threshold, source = answers.threshold, "stated"
    elif stated is not None:
        threshold, source = scale.state(stated), "stated"
    elif policy.target_fpr is not None:
        threshold, source = None, "target_fpr"
    else:
        threshold, source = scale.restore_threshold(DEFAULT_THRESHOLD), "default"
    is_reversed = scale.is_reversed and not (answers and answers.is_in_words)
    return DetectorReading.model_validate(
        {
            "name": name,
            "scale": scale.name,
            "higher_means": "real" if is_reversed else "fake",
            "gives_decisions": kind == "decision",
            "threshold": threshold,
            "threshold_source": source,
            "decision_column": shown[1] if shown else answers and answers.class_heading,
            "no_answer_if": [" is ".join(rule) for rule in answers.failure_rules]
            if answers
            else (),
            "unanswered": int(data.detector_column(name, "score").isna().sum()),
        }
    )


def _name_score_columns(
    answers: Sequence[Answers], detectors: Sequence[DetectorReading]
) -> dict[str, str]:
    """Say what the columns that hold the detectors' answers were taken for, by their headings."""
    found = {heading: "marks failures" for each in answers for heading, _ in each.failure_rules}
    found |= {each.decision_column: "decision" for each in detectors if each.decision_column}
    return found | {each.heading: "score" for each in answers}


def _name_uses(data: AuditData, policy: Policy) -> dict[str, str]:
    """Say what each column that the audit uses is used for, by our name for it."""
    uses = {name: name for name in (*OUR_COLUMNS, "faces", "detail")}
    uses |= dict.fromkeys(list_policy_columns(policy), "strata")
    uses |= {each.column: "measurement" for each in data.measurements}
    for name, stated in policy.attributes.items():
        kind = "groups" if stated.kind == "category" else "number"
        uses |= dict.fromkeys([name, *(f"{role}_{name}" for role in ROLES)], kind)
    return uses


def _describe_table(
    table: InputTable, uses: Mapping[str, str], of_scores: Mapping[str, str]
) -> TableReading:
    columns = {
        heading: of_scores.get(heading) or use
        for heading, use in _list_uses(table, uses)
        if use or heading in of_scores
    }
    # In JSON, an object is used if a value inside it is.
    in_use = {*columns, *(heading.rpartition(".")[0] for heading in columns)}
    return TableReading.model_validate(
        {
            "role": table.origin.role,
            "name": table.origin.name,
            "columns": columns,
            "unused": [heading for heading in table.headings if heading not in in_use],
            "labels": table.label_values,
        }
    )


def _list_uses(table: InputTable, uses: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """List the headings, and what stands for one, each with its use or an empty text."""
    ours = {theirs: name for name, theirs in table.original_names.items()}
    for heading in dict.fromkeys([*table.headings, *ours]):
        name = ours.get(heading, heading)
        yield heading, "" if heading in table.ignored else _find_use(table.origin.role, name, uses)


def _find_use(role: str, name: str, uses: Mapping[str, str]) -> str:
    use = uses.get(name, "")
    if role == "measurements":
        return use if use in ("video", "measurement") else ""
    if role == "people":
        return "" if name in OUR_COLUMNS - {"video", "person"} else use
    return "" if role == "videos" and name in ANSWER_COLUMNS else use
