"""Reading a log in place: survey it, have the readers settle a sample, and reduce it to cells."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import pandas as pd
import pyarrow

from audit.inputs.cells import CellData
from audit.inputs.data import ALL, ROLES, as_names
from audit.inputs.groups import find_bandings
from audit.inputs.measures import NO_ANSWER
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.provenance import InputFile, NoticeWithExample, strip_examples
from audit.record.reading import AttributeReading, Reading
from evenface.aggregation import survey
from evenface.aggregation.columns import LogColumns, find_log_columns
from evenface.aggregation.engine import NotInPlace
from evenface.aggregation.meanings import ReadSample
from evenface.aggregation.people import PeopleTable, keep_people, list_signatures
from evenface.aggregation.reduction import Reducer
from evenface.aggregation.sample import ABOUT_THE_ROW, fetch_sample
from evenface.aggregation.tables import OpenTable
from evenface.readers.audit_data import DataReader
from evenface.readers.checks.sampling import question_sampling
from evenface.readers.doubts import UnclearInput
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.parquet import as_frame
from evenface.readers.formats.table import Excerpt, read_table
from evenface.readers.reading import ReadScores, Settled, settle_reading
from evenface.readers.sets.all_real import describe_all_real


@dataclass(frozen=True)
class Input:
    table: OpenTable
    origin: InputFile


def read_in_place(
    log: Input, people: Input | None, conventions: Conventions, policy: Policy
) -> ReadScores:
    find_bandings(policy.attributes)  # A mistake in them is told before the long passes.
    engine = log.table.engine
    columns = find_log_columns(log.table, conventions, policy)
    listed = PeopleTable.of(people.table, conventions, policy) if people else None
    if listed and not columns.ids["face"]:
        raise NotInPlace("a table of people, and no column of ids")
    kinds = _survey(columns, conventions)
    repeats = survey.find_repeats(columns)
    if not repeats:
        survey.require_same_videos(columns)
    keep_people(columns, kinds, listed, conventions)
    signatures = list_signatures(engine)
    rows = fetch_sample(columns, kinds, signatures, repeats)
    excerpt = log.table.excerpt(rows, log.origin, name=f"a sample of {log.table.name}")
    labels = None
    if people and listed:
        ids = pd.concat(rows[role].to_pandas() for role in ROLES).drop_duplicates()
        engine.put("sampled_ids", pd.DataFrame({"person": ids.str.strip()}))
        labels = people.table.excerpt(listed.fetch_rows_of("sampled_ids"), people.origin)

    reader = DataReader(conventions)
    data = reader.read_audit_data(excerpt, policy, truth=None, labels=labels, votes=None)
    settled = settle_reading(reader, data, policy, is_sample=True)
    if repeats:
        raise NotInPlace(f"videos that are listed more than once, such as {repeats[0]}")
    if len(signatures) > survey.MOST_KINDS:
        raise NotInPlace(f"over {survey.MOST_KINDS:,} combinations of labels")
    assert reader.score_table is not None
    if reader.score_table.table.original_names != columns.head.original_names:
        raise NotInPlace("first rows that are unlike the rest")
    sample = ReadSample(
        Study(data, settled.policy), _place_rows(rows, excerpt, reader, data.videos)
    )
    reducer = Reducer(columns, kinds, signatures, sample, settled.policy)
    reduced = reducer.reduce(list(reader.score_table.answers))

    study = Study(reduced, settled.policy)
    if doubts := [*question_sampling(study, conventions), *settled.doubts]:
        raise UnclearInput.of(doubts)
    _mark_as_of_the_sample(reader, reduced)
    reading = _count_again(settled.reading, study, _count_values(columns, kinds, listed))
    return ReadScores(reader, reduced, Settled(reading, settled.policy, ()))


def _survey(columns: LogColumns, conventions: Conventions) -> pd.DataFrame:
    """Survey the log, and once more if some of its ids turn out to be none."""
    marks: list[str] = []
    while True:
        columns.define_log(marks, has_unnamed=True)
        kinds = survey.survey_kinds(columns)
        is_unnamed = kinds["traits"] & (survey.NO_FACE | survey.NO_BODY)
        columns.define_log(marks, has_unnamed=bool(is_unnamed.any()))
        survey.survey_people(columns, kinds)
        if marks or not (marks := survey.find_marks(columns, conventions)):
            return kinds


def _place_rows(
    rows: pyarrow.Table, excerpt: Excerpt, reader: DataReader, videos: pd.DataFrame
) -> pd.DataFrame:
    """Find each row of the sample among the videos that the readers have made of them."""
    table = read_table(excerpt, "scores", ("video", "score"), reader.conventions, needs_key=False)
    places = cells.find_positions(cells.normalise_paths(table.column("video")), videos["video"])
    if len(places) < len(rows) or (places < 0).any():
        raise NotInPlace("rows that are frames, or are named by more than one column")
    return as_frame(rows.select(ABOUT_THE_ROW)).assign(place=places)


def _mark_as_of_the_sample(reader: DataReader, reduced: CellData) -> None:
    """Say that the notices count the sample's rows, and give a table without a hash the cells'."""
    start, stated = "In the sample that was checked: ", describe_all_real(reduced.nouns)
    reader.notices = [
        notice
        if notice == stated
        else NoticeWithExample.in_two_forms(start + notice, start + plain)
        for notice, plain in zip(reader.notices, strip_examples(reader.notices), strict=True)
    ]
    if not all(each.sha256 for each in reader.inputs):
        content = pd.util.hash_pandas_object(reduced.videos, index=False).to_numpy().tobytes()
        sha256 = hashlib.sha256(content).hexdigest()
        reader.inputs = [replaced(each, sha256=each.sha256 or sha256) for each in reader.inputs]


def _count_values(
    columns: LogColumns, kinds: pd.DataFrame, listed: PeopleTable | None
) -> dict[str, pd.Series]:
    """Count the cells that have each value, in each column of labels."""
    found = [(name, kinds[column], kinds["videos"]) for name, column in columns.labels.items()]
    for name, column in listed.labels.items() if listed else ():
        query = f"SELECT {column}, count(*) AS n FROM people_table GROUP BY {column}"
        counted = as_frame(columns.table.engine.fetch_arrow(query))
        found.append((name, counted[column], counted["n"]))
    counts: dict[str, pd.Series] = {}
    for name, values, videos in found:
        attribute = name.removeprefix("face_").removeprefix("body_")
        by_value = videos.groupby(cells.map_distinct(as_names(values), cells.normalise_code)).sum()
        counts[attribute] = by_value.add(counts.get(attribute, 0), fill_value=0)
    return counts


def _count_again(reading: Reading, study: Study, values: dict[str, pd.Series]) -> Reading:
    """Put the whole log's counts in place of the sample's."""

    def count_marks(attribute: AttributeReading) -> dict[str, int]:
        counts = values.get(attribute.name, pd.Series())
        marks = attribute.no_label.items()
        return {mark: int(counts.get(cells.normalise_code(mark), n)) for mark, n in marks}

    def count_unanswered(detector: str) -> int:
        everything = study.predictions(detector, ALL, NO_ANSWER)
        return everything.count(~everything.answered)

    return replaced(
        reading,
        detectors=[replaced(d, unanswered=count_unanswered(d.name)) for d in reading.detectors],
        attributes=[replaced(each, no_label=count_marks(each)) for each in reading.attributes],
    )
