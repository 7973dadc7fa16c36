"""Annotators' votes: a plain table of them, or a Label Studio export in any of its formats."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from audit.inputs.agreement import resolve_labels
from audit.inputs.bands import Banding
from audit.inputs.data import VOTE_COLUMNS, as_names
from audit.record.provenance import NoticeWithExample
from evenface.errors import InputError, join_some
from evenface.readers.formats import cells
from evenface.readers.formats.cells import parse_numbers
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.parsers import BINARY_STARTS, decompress
from evenface.readers.formats.parts import find_parts
from evenface.readers.formats.table import (
    Excerpt,
    InputTable,
    TableSource,
    describe_input,
    read_table,
)
from evenface.readers.formats.text import decode, read_bytes
from labeling.annotations import (
    is_changed_after_creation,
    list_other_controls,
    read_answers,
    read_flat_answer,
)
from labeling.authors import assign_authors, find_first_authors
from labeling.subjects import Aliases, make_code, merge_decisions, merge_votes
from labeling.votes import describe_edits, list_edits, pseudonymise_annotators, select_votes

_BOOKKEEPING = (
    *("person", "id", "annotator", "annotation_id", "agreement"),
    *("created_at", "updated_at", "lead_time", "strip", "clip"),
)
_DELETED_IN_CSV = "None"


DecidedLabels = Mapping[tuple[str, str], str]
"""The labels that the auditor decided, by person and attribute."""


@dataclass(frozen=True, eq=False)
class Votes:
    """Annotators' votes, with the auditor's decisions that override them."""

    table: InputTable
    """The table that the votes were read from."""
    rows: pd.DataFrame
    """`VOTE_COLUMNS` and `edited`."""
    decisions: DecidedLabels = field(default_factory=dict)

    def merge_aliases(self, aliases: Aliases) -> Votes:
        """Move the votes and decisions to the people whom their aliases now stand for."""
        rows = merge_votes(self.rows, aliases)
        return Votes(self.table, rows, merge_decisions(self.decisions, aliases))

    def resolve_people(self, appearing: Collection[str]) -> pd.DataFrame:
        """Return the votes with people's ids in place of task codes, and annotators' pseudonyms."""
        person = self.rows["person"]
        if not person.isin(appearing).all():
            person = person.map({make_code(name): name for name in appearing}).fillna(person)
        rows = self.rows.assign(person=person.astype("str"))
        # A vote that is there under both the id and the code counts once, as it is under the id.
        rows = rows.loc[(person != self.rows["person"]).sort_values(kind="stable").index]
        return pseudonymise_annotators(
            rows.drop_duplicates(["person", "attribute", "annotator"]).sort_index()
        )


def read_votes(source: TableSource, conventions: Conventions | None = None) -> Votes:
    # Votes have columns of their own, which no mapping is meant for.
    stated = conventions or Conventions()
    own = Conventions(encoding=stated.encoding, header=stated.header)
    return read_full_export(source, own) or read_flat_votes(
        read_table(source, "votes", ("annotator",), own)
    )


def read_full_export(source: TableSource | Excerpt, conventions: Conventions) -> Votes | None:
    """Read the votes in a full export.

    None unless it is Label Studio's JSON, whose tasks hold their annotations.
    """
    if isinstance(source, pd.DataFrame | Excerpt) or Path(source).is_dir() or find_parts(source):
        return None
    raw = read_bytes(Path(source))
    if (content := decompress(raw, str(source))).startswith(BINARY_STARTS):
        return None
    text, notices = decode(content, str(source), conventions.encoding)
    text = text.strip()
    if not text.startswith(("[", "{")) or '"annotations"' not in text:
        return None
    try:
        tasks = json.loads(text if text.startswith("[") else f"[{','.join(text.splitlines())}]")
        answers = read_answers(tasks, names={})
        notices += _note_ignored_controls(list_other_controls(tasks))
        if answers["attribute"].isna().any():
            raise KeyError("from_name")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{source} is not a whole Label Studio export whose tasks carry subject_id "
            f"({type(error).__name__}: {error}). Export it again as JSON."
        ) from error
    table = InputTable(str(source), answers, describe_input("votes", source, raw), notices)
    return _count_export(table, answers)


def holds_votes(table: InputTable) -> bool:
    return "annotator" in table and ("annotation_id" in table or "attribute" in table)


def read_flat_votes(table: InputTable) -> Votes:
    """Read a plain table of votes, or a flat Label Studio export."""
    table = table.as_text()
    if "annotation_id" in table:
        return _count_export(table, _read_flat_answers(table))
    table.require(*VOTE_COLUMNS)
    for column in VOTE_COLUMNS:
        table.reject(table.column(column).isna(), column, "leaves the vote incomplete. Fill it in.")
    answers = table.rows[list(VOTE_COLUMNS)].assign(
        attribute=lambda v: v["attribute"].map(normalise_column_name)
    )
    twice = answers.duplicated(["person", "attribute", "annotator"])
    table.reject(twice, "annotator", "votes twice on this person and attribute. Keep one vote.")
    return _count_answers(table, answers.assign(answered="", edited_by=""))


def fill_labels_from_votes(
    people: pd.DataFrame,
    votes: pd.DataFrame,
    self_reported: Collection[str],
    decisions: DecidedLabels,
    numeric: Collection[str] = (),
    bandings: Mapping[str, Banding] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fill in missing labels by the auditor's decision, or else by majority.

    Return the people, and the votes with their values spelt as the labels are.
    """
    labels = people.set_index("person")
    votes = votes.assign(outranked=False, number=float("nan"))
    # A decision outlasts the votes that it was made on.
    voted_on = {*votes["person"].unique(), *(person for person, _ in decisions)}
    labels = labels.reindex(labels.index.union(pd.Index(sorted(voted_on), dtype="str")))
    for attribute in votes["attribute"].unique():
        cast = votes["attribute"] == attribute
        given = as_names(labels.reindex(columns=[attribute])[attribute])
        spelt = cells.unify_spellings(pd.concat([given, votes["value"][cast]], ignore_index=True))
        votes.loc[cast, "value"] = spelt.iloc[len(given) :].to_numpy()
        votes.loc[cast, "number"] = parse_numbers(spelt.iloc[len(given) :]).to_numpy()
        if attribute in self_reported:
            votes.loc[cast, "outranked"] = votes["person"][cast].isin(given.dropna().index)
        stated = spelt.iloc[: len(given)].set_axis(labels.index)
        usual = {cells.normalise_text(value): value for value in spelt.dropna().unique()}
        decided = {
            person: usual.get(cells.normalise_text(value), value)
            for (person, on), value in decisions.items()
            if on == attribute
        }
        resolved = resolve_labels(
            stated,
            decided,
            votes[cast],
            is_number=attribute in numeric,
            banding=(bandings or {}).get(attribute),
        )
        labels[attribute] = resolved.astype("str")
    return labels.rename_axis("person").reset_index().astype({"person": "str"}), votes


def _read_flat_answers(table: InputTable) -> pd.DataFrame:
    """Read the answers in a flat export.

    JSON-MIN and CSV have a row for each annotation, and one without for a task that has none.
    """
    table.require("person")
    rows = table.rows.dropna(subset="person").dropna(
        subset=["annotator", "annotation_id"], how="all"
    )
    links = [name for name in rows if rows[name].str.match(r"/data/|data:|https?://").any()]
    # A cell's own keys have columns too, as `race.choices` beside `race`.
    parts = [name for name in rows.columns if "." in name and name.partition(".")[0] in rows]
    given = rows.drop(columns=[*_BOOKKEEPING, *links, *parts], errors="ignore")
    values = given.apply(lambda column: cells.map_distinct(column, read_flat_answer))
    table.notices.extend(
        _note_ignored_controls(given.columns[given.notna().any() & values.isna().all()])
    )
    about = {
        "annotator": rows["annotator"].fillna("").replace(_DELETED_IN_CSV, ""),
        "annotation": rows["annotation_id"].fillna(
            "in row " + rows.index.to_series().astype("str")
        ),
        "created": table.column("created_at").fillna(""),
        "answered": table.column("updated_at").fillna(""),
        "edited_by": "",
    }
    annotations = pd.DataFrame({"person": rows["person"], **about}).loc[rows.index]
    if changed := int(is_changed_after_creation(annotations).sum()):
        table.notices.append(
            f"Annotations that were changed after they were submitted: {changed:,}. They count as "
            "their authors', since only an export as JSON tells whether somebody else edited them."
        )
    given = values.melt(var_name="attribute", ignore_index=False).dropna()
    return given.join(annotations).reset_index(drop=True).astype("str")


def _note_ignored_controls(controls: Collection[str]) -> list[str]:
    if not len(controls):
        return []
    return [
        "Answers are read from Choices, Taxonomy, Rating and Number. These controls are of other "
        f"kinds, and were left out: {join_some(sorted(controls))}."
    ]


def _count_export(table: InputTable, found: pd.DataFrame) -> Votes:
    # Exports that were joined by hand can use one number for annotations of different people.
    found = found.assign(annotation=found["annotation"] + " of " + found["person"])
    authors = find_first_authors(found)
    if nameless := len(set(zip(found["annotation"], found["created"], strict=True)) - {*authors}):
        table.notices.append(
            f"Annotations of deleted accounts: {nameless:,}. Each counts as another annotator's."
        )
    return _count_answers(table, assign_authors(found, authors))


def _count_answers(table: InputTable, answers: pd.DataFrame) -> Votes:
    votes = select_votes(
        answers.assign(attribute=answers["attribute"].map(normalise_column_name).astype("str"))
    )
    edits = list_edits(answers)
    editors = " and ".join(
        f"user {name}" if name.isdecimal() else f"a {name}" for name in edits["edited_by"].unique()
    )
    if votes.empty and len(edits):
        raise InputError(
            f"Every annotation in {table.name} was last changed by somebody other than its author "
            f"({editors}), so none is a vote. Use an export from before the changes."
        )
    if votes.empty:
        raise InputError(f"{table.name} holds no submitted annotation. Export it after labelling.")
    if len(edits):
        statement = f"{describe_edits(edits)}. The editors are under updated_by in the export"
        table.notices.append(NoticeWithExample.of(statement, editors))
    return Votes(table, votes)
