"""Which of a log's columns the audit uses, and the SQL that reads each.

The readers find the columns in the log's first rows. Only ids, scores, weights and days are read
here. Every other column is passed through as it is written, and the readers say what it means.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.types

from audit.inputs.data import ROLES, Role, as_names, stand_in_name
from audit.inputs.policy import Policy
from audit.inputs.strata import MAX_STRATA
from audit.record.provenance import InputFile
from evenface.aggregation.engine import NotInPlace, write_number
from evenface.aggregation.tables import OpenTable
from evenface.readers.checks.evidence import MOST_LEVELS
from evenface.readers.checks.steps import looks_like_decisions
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import TOP_CLASS, Conventions
from evenface.readers.formats.header import OUR_COLUMNS
from evenface.readers.formats.table import InputTable
from evenface.readers.scores.dates import DATE_COLUMN, EPOCH_DECIMALS, follows_dates
from evenface.readers.scores.scales import Scale
from evenface.readers.scores.score_table import find_columns
from evenface.readers.scores.weights import find_weight_column
from evenface.readers.settings import list_policy_columns

NOBODY = stand_in_name("")
SECONDS_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class LogColumns:
    table: OpenTable
    head: InputTable
    score_columns: dict[str, str]
    """Our name for each column of scores, and the engine's."""
    detector: list[str]
    """The column that names each row's detector, if there is one."""
    ids: dict[Role, list[str]]
    """The columns that may name the person in each role, the first to count first."""
    labels: dict[str, str]
    """The columns that give people's labels, by our names."""
    strata: dict[str, str]
    others: list[str]
    """The further columns whose every value the readers must see."""
    failure_scores: list[float]
    weight: str | None
    day: str | None

    @property
    def roles(self) -> tuple[Role, ...]:
        """The roles that have ids of their own."""
        return ROLES if self.ids["face"] != self.ids["body"] else ("face",)

    @property
    def video(self) -> str:
        return f"CAST({self.table.find(self.head, 'video')} AS STRING)"

    @property
    def scores(self) -> list[str]:
        """The log's columns of scores, as numbers. What is no plain score is null."""
        return [f"score{number}" for number in range(len(self.score_columns))]

    def list_kind_columns(self) -> list[str]:
        """List the columns of the view `log` in which the rows of one kind are alike."""
        written = dict.fromkeys([*self.labels.values(), *self.strata.values(), *self.others])
        return [*written, *(f"odd_{score}" for score in self.scores), "traits"]

    def define_log(self, marks: Collection[str], *, has_unnamed: bool) -> None:
        """Define the view `log`. `marks` stand in the columns of ids, and are none.

        A row that names nobody is a person of its own. Without such rows, most passes need not
        read the videos' names.
        """
        engine = self.table.engine
        face, body = (self._read_id(role, marks) for role in ROLES)
        nobody = f"{engine.quote(NOBODY)} || {self.video}"
        traits = [
            f"{face} IS NULL",
            f"{body} IS NULL",
            f"{face} <> {body}" if face != body else "false",
        ]
        traits.append(f"{self.weight or 1} IS NULL")
        if "source_video" in self.head:
            traits.append(f"{self._as_text(self.table.find(self.head, 'source_video'))} <> ''")
        bits = (f"CASE WHEN {trait} THEN {1 << n} ELSE 0 END" for n, trait in enumerate(traits))
        selected = {
            "video": self.video,
            "face": f"coalesce({face}, {body}, {nobody})" if has_unnamed else face,
            "body": f"coalesce({body}, {face}, {nobody})" if has_unnamed else body,
            "ids": engine.hash(face, *([body] if body != face else [])),
            "traits": " + ".join(bits),
            "weight": self.weight or "1",
            "day": self.day or "0",
        }
        for score, column in zip(self.scores, self.score_columns.values(), strict=True):
            selected[score] = number = self._read_score(column)
            written = f"coalesce(CAST({column} AS STRING), '')"
            selected[f"odd_{score}"] = f"CASE WHEN {number} IS NULL THEN {written} END"
        listed = ", ".join(f"{sql} AS {name}" for name, sql in selected.items())
        kind = engine.hash(*self.list_kind_columns())
        rows = f"SELECT *, {listed} FROM {self.table.view} WHERE {self._is_row()}"
        engine.define("log", f"SELECT *, {kind} AS kind FROM ({rows}) t")

    def _is_row(self) -> str:
        """Leave out the empty rows of a text file, and the headers of files that were joined."""
        if not self.table.is_text:
            return "true"
        video = self.table.find(self.head, "video")
        heading = self.table.engine.quote(self.table.headings[self.table.columns.index(video)])
        filled = f"coalesce({', '.join(self.table.columns)}) IS NOT NULL"
        return f"CASE WHEN {video} IS NULL THEN {filled} ELSE {video} <> {heading} END"

    def _read_id(self, role: Role, marks: Collection[str]) -> str:
        if not self.ids[role]:
            return "CAST(NULL AS STRING)"
        texts = list(map(self._as_text, self.ids[role]))
        if marks:
            listed = ", ".join(map(self.table.engine.quote, marks))
            texts = [f"CASE WHEN {each} NOT IN ({listed}) THEN {each} END" for each in texts]
        return f"coalesce({', '.join(texts)})" if len(texts) > 1 else texts[0]

    def _as_text(self, column: str) -> str:
        return write_id(self.table, column)

    def _read_score(self, column: str) -> str:
        number = _read_number(self.table, column)
        failures = "".join(f" AND {number} <> {write_number(v)}" for v in self.failure_scores)
        return f"CASE WHEN abs({number}) < {write_number(np.inf)}{failures} THEN {number} END"


def write_id(table: OpenTable, column: str) -> str:
    """Write a column as text. Whole numbers with a gap among them are often stored as floats."""
    if pyarrow.types.is_floating(table.type_of(column)):
        whole = f"CASE WHEN NOT isnan({column}) THEN try_cast({column} AS BIGINT) END"
        return f"CAST({whole} AS STRING)"
    return f"CAST({column} AS STRING)"


def _read_number(table: OpenTable, column: str) -> str:
    kind = table.type_of(column)
    if pyarrow.types.is_floating(kind) or pyarrow.types.is_integer(kind):
        return f"CAST({column} AS DOUBLE)"
    text = f"CAST({column} AS STRING)"
    if pd.Series(table.head[column].to_pylist()).astype("str").str.contains(",").any():
        text = f"replace({text}, ',', '.')"
    return f"try_cast({text} AS DOUBLE)"


def find_log_columns(table: OpenTable, conventions: Conventions, policy: Policy) -> LogColumns:
    origin = InputFile(role="scores", name=table.name, sha256="")
    head, answers = find_columns(table.excerpt(table.head, origin), conventions, has_truth=False)
    if conventions.pools_frames or "frame" in head:
        raise NotInPlace("a row for each frame")
    if TOP_CLASS in conventions.scale.values():
        raise NotInPlace("the confidence in a class for a score")

    def find(*names: str) -> dict[str, str]:
        return {name: table.find(head, name) for name in names if name in head}

    named = {*policy.strata, *policy.adjust_for}
    used = find(*sorted(list_policy_columns(policy)))
    of_people = {name for name in used if name in policy.attributes or name.startswith(_BY_ROLE)}
    strata = {name: column for name, column in used.items() if name not in of_people}
    scores = find(*(each.column for each in answers))
    rules = [rule.partition("=") for rule in conventions.no_answer_if]
    marking = (head.find_column(name.rpartition(":")[2]) for name, _, _ in rules)
    decisive = [*filter(None, marking), *_list_decision_columns(head)]
    others = find("label", "split", "detector", "status", *decisive)
    weight = find_weight_column(head.rows, conventions)
    is_dated = DATE_COLUMN in head and follows_dates(policy)
    return LogColumns(
        table,
        head,
        scores,
        detector=list(find("detector").values()),
        ids=_find_ids(find("face_id", "body_id", "person")),
        labels={name: used[name] for name in sorted(of_people)},
        strata=_drop_many_valued(table, strata, named),
        others=[column for name, column in others.items() if name not in scores],
        failure_scores=_list_failure_scores([value for _, _, value in rules], conventions),
        weight=_read_weight(table, table.find(head, weight.name), weight.is_rate)
        if weight
        else None,
        day=_read_day(table, table.find(head, DATE_COLUMN)) if is_dated else None,
    )


_BY_ROLE = tuple(f"{role}_" for role in ROLES)


def _find_ids(columns: dict[str, str]) -> dict[Role, list[str]]:
    face, body = ([columns[n] for n in (f"{r}_id", "person") if n in columns] for r in ROLES)
    return {"face": face or body, "body": body or face}


def _list_decision_columns(head: InputTable) -> list[str]:
    """List the columns that may show the threshold, which then lies at an end of their scores."""
    few = (name for name, column in head.rows.items() if column.nunique() <= MOST_LEVELS)
    others = (str(name) for name in few if name not in OUR_COLUMNS)
    return [name for name in others if looks_like_decisions(name, head.column(name))]


def _drop_many_valued(
    table: OpenTable, strata: dict[str, str], named: Collection[str]
) -> dict[str, str]:
    """Drop the usual columns that are no strata here, as a platform's `session` is none."""
    usual = [name for name in strata if name not in named]
    if not usual:
        return strata
    counted = ", ".join(f"approx_count_distinct({strata[name]}) AS {name}_" for name in usual)
    counts = table.engine.fetch(f"SELECT {counted} FROM {table.view}").iloc[0]
    many = {name for name, count in zip(usual, counts, strict=True) if count > 4 * MAX_STRATA}
    return {name: column for name, column in strata.items() if name not in many}


def _list_failure_scores(values: Sequence[str], conventions: Conventions) -> list[float]:
    """List the numbers that may stand for a failure. The readers say whether they do."""
    numbers = cells.parse_numbers(pd.Series(values, dtype="str")).dropna().tolist()
    if conventions.half_is_no_answer:
        numbers += [
            0.5,
            *(Scale(name).restore_threshold(0.5) for name in conventions.scale.values()),
        ]
    return sorted({*numbers, *(float(np.float32(each)) for each in numbers)})


def _read_weight(table: OpenTable, column: str, is_rate: bool) -> str:
    number = _read_number(table, column)
    most = write_number(1.0 if is_rate else np.finfo(float).max)
    return f"CASE WHEN {number} > 0 AND {number} <= {most} THEN {'1 / ' * is_rate}{number} END"


def _read_day(table: OpenTable, column: str) -> str:
    """Cut a time down to text that the readers take for the same day."""
    if pyarrow.types.is_temporal(table.type_of(column)):
        return f"CAST({column} AS DATE)"
    written = as_names(table.head[column].to_pandas().dropna().head(1))
    digits = len(written.iloc[0].partition(".")[0]) if written.str.fullmatch(r"[\d.]+").any() else 0
    if digits in EPOCH_DECIMALS:
        a_day = write_number(SECONDS_A_DAY * 10 ** EPOCH_DECIMALS[digits])
        return f"CAST(floor({_read_number(table, column)} / {a_day}) AS BIGINT) * {SECONDS_A_DAY}"
    text = f"trim({write_id(table, column)})"
    return f"split_part(split_part({text}, ' ', 1), 'T', 1)"
