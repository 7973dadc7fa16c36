"""Reading a table of scores for an audit, in memory if it is small and otherwise in place."""

from __future__ import annotations

import logging
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from audit.inference.operating_points import DetectorPoints
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.reading import find_scale
from evenface.aggregation.engine import Engine, NotInPlace
from evenface.aggregation.spark_engine import is_spark_frame, start_spark
from evenface.aggregation.tables import OpenTable, bound_rows, describe_origin, describe_source
from evenface.errors import InputError
from evenface.readers.audit_data import DataReader
from evenface.readers.formats.conventions import Conventions, assign_to_detectors
from evenface.readers.formats.limits import MOST_BYTES, MOST_ROWS
from evenface.readers.formats.parquet import as_frame
from evenface.readers.formats.table import read_table
from evenface.readers.reading import ReadScores, settle_reading
from evenface.readers.sets.video_set import VideoSet

if TYPE_CHECKING:
    from evenface.aggregation.in_place import Input

log = logging.getLogger("evenface")

MOST_ROWS_KEPT = 1_000_000
"""Up to so many, each row is a cell of its own. A longer table is reduced."""


@dataclass(frozen=True)
class Tables:
    """Each is a path or a DataFrame, and the first two may be Spark's."""

    scores: Any
    labels: Any = None
    truth: VideoSet | None = None
    votes: Any = None
    measurements: Any = None


def read_scores(tables: Tables, conventions: Conventions, policy: Policy) -> ReadScores:
    """Read the tables. A threshold of `eer` is found first, and then read as if it were stated."""
    if "eer" not in conventions.threshold.values():
        return _read(tables, conventions, policy)
    found = _find_equal_thresholds(_read(tables, conventions, policy), conventions)
    stated = {name: each for name, each in conventions.threshold.items() if each != "eer"}
    read = _read(tables, conventions.model_copy(update={"threshold": stated | found}), policy)
    detectors = [
        replaced(each, threshold_source="eer") if each.name in found else each
        for each in read.settled.reading.detectors
    ]
    reading = replaced(read.settled.reading, detectors=detectors)
    return replace(read, settled=replace(read.settled, reading=reading))


def _find_equal_thresholds(read: ReadScores, conventions: Conventions) -> dict[str, float]:
    study = Study(read.data, read.settled.policy)
    wanted = assign_to_detectors(conventions.threshold, read.data.detectors, "--threshold")
    found = {}
    for name in (name for name, each in wanted.items() if each == "eer"):
        points = DetectorPoints(study, name, find_scale(read.settled.reading, name))
        if (threshold := points.find_equal_threshold()) is None:
            raise InputError(
                f"--threshold eer needs {name}'s scores of both labels, and not only its "
                "decisions. State a number, or use --target-fpr."
            )
        found[name] = threshold
    return found


def _read(tables: Tables, conventions: Conventions, policy: Policy) -> ReadScores:
    frame = next(filter(is_spark_frame, (tables.scores, tables.labels)), None)
    is_on_spark = frame is not None or conventions.spark is not None
    if not is_on_spark and (conventions.keep_rows or bound_rows(tables.scores) <= MOST_ROWS_KEPT):
        return _read_in_memory(tables, conventions, policy)
    rows = None
    try:
        with _start(conventions.spark, frame) as engine:
            scores = _open(engine, "scores", tables.scores)
            with engine.pass_over("Counting the rows"):
                rows = engine.fetch_number("SELECT count(*) FROM scores_table")
            if rows > MOST_ROWS_KEPT and not conventions.keep_rows:
                engine.expect_rows(rows)
                return _reduce(scores, rows, tables, conventions, policy)
            if rows > MOST_ROWS:
                raise InputError(
                    f"{scores.name} has {rows:,} rows, and at most {MOST_ROWS:,} can be kept. "
                    "Leave out --keep-rows."
                )
            tables = _collect(tables)
    except NotInPlace as error:
        _refuse_or_announce(tables, rows, str(error), is_on_spark=is_on_spark)
    return _read_in_memory(tables, conventions, policy)


def _read_in_memory(tables: Tables, conventions: Conventions, policy: Policy) -> ReadScores:
    reader = DataReader(conventions)
    data = reader.read_audit_data(
        tables.scores,
        policy,
        truth=tables.truth,
        labels=tables.labels,
        votes=tables.votes,
        measurements=tables.measurements,
    )
    return ReadScores(reader, data, settle_reading(reader, data, policy))


def _start(master: str | None, frame: Any) -> AbstractContextManager[Engine]:
    if master is not None or frame is not None:
        return start_spark(master, frame)
    from evenface.aggregation.duckdb_engine import start_duckdb  # A small audit is spared DuckDB.

    return start_duckdb()


def _name(role: str, source: object) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else f"the {role} table"


def _open(engine: Engine, role: str, source: object) -> OpenTable:
    return OpenTable.of(engine, f"{role}_table", describe_source(source), _name(role, source))


def _collect(tables: Tables) -> Tables:
    """Bring Spark's tables to this machine."""
    frames = {name: each for name, each in vars(tables).items() if is_spark_frame(each)}
    collected: dict[str, Any] = {name: as_frame(each.toArrow()) for name, each in frames.items()}
    return replace(tables, **collected)


def _reduce(
    scores: OpenTable, rows: int, tables: Tables, conventions: Conventions, policy: Policy
) -> ReadScores:
    from evenface.aggregation.in_place import Input, read_in_place

    joined = {"ground truth": tables.truth, "votes": tables.votes}
    for name, table in (joined | {"measurements": tables.measurements}).items():
        if table is not None:
            raise NotInPlace(f"its {name} in another table")
    log.info("%s has %s rows, which are reduced to cells where they lie.", scores.name, f"{rows:,}")
    people = None
    if tables.labels is not None:
        people = _open_people(scores.engine, tables.labels, conventions)
    with scores.engine.pass_over("Hashing the files"):
        origin = describe_origin("scores", tables.scores)
    return read_in_place(Input(scores, origin), people, conventions, policy)


def _open_people(engine: Engine, source: Any, conventions: Conventions) -> Input:
    """Open the table of people. One that is small may be in any format that the readers know."""
    from evenface.aggregation.in_place import Input

    if is_spark_frame(source) or bound_rows(source) > MOST_ROWS_KEPT:
        try:
            return Input(_open(engine, "people", source), describe_origin("people", source))
        except NotInPlace:
            pass
    table = read_table(source, "people", ("person", "video"), conventions)
    as_written = table.rows.rename(columns=table.heading)
    for ignored in set(conventions.ignore) & set(table.headings):
        as_written[ignored] = pd.Series(dtype="str")
    opened = OpenTable.of(engine, "people_table", describe_source(as_written), table.name)
    return Input(opened, table.origin)


def _refuse_or_announce(tables: Tables, rows: int | None, has: str, *, is_on_spark: bool) -> None:
    """Go on to read a table as a whole, unless it is too long for that or is meant for Spark."""
    name = _name("scores", tables.scores)
    if is_on_spark or (rows or 0) > MOST_ROWS:
        limit = f"{MOST_ROWS:,} rows and {MOST_BYTES >> 30} GB"
        raise InputError(
            f"{name} cannot be reduced where it lies, since it has {has}. Export it again "
            "without that, as a plain table in Parquet or CSV with one row for each score. "
            f"Without Spark, up to {limit} are read in memory."
        )
    if rows:
        log.info("%s is read in memory, which takes longer, since it has %s.", name, has)
