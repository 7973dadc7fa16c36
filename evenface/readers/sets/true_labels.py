"""Which videos are fake, by a table's label column, checked against all else that it says."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from audit.inputs.data import NO_VALUE, UNKNOWN, as_names
from audit.record.provenance import NoticeWithExample
from detectors.external.model_files import interpret_label
from evenface.errors import InputError, join_some
from evenface.readers.doubts import Doubt, UnclearInput, choose
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import ANY_VALUE
from evenface.readers.formats.table import DISPLACED, InputTable
from evenface.readers.sets.folders import find_folder_labels
from evenface.readers.sets.known import file_names

WORDS = ("real", "fake")
CONTRADICTED = 0.9
"""The share of rows on which other evidence must disagree for the coding to be in doubt."""

_CODES = {"0": "real", "false": "real", "1": "fake", "true": "fake"}
_NOT_KNOWN = {UNKNOWN, *NO_VALUE, *cells.NO_LABEL_WORDS, "unreviewed", "pending"} - {"none"}
_HEADS_OF_REAL = ("real", "is_real", "is_genuine", "is_authentic", "is_live", "bonafide")
_HEAD_OF_ANSWER = re.compile("pred|decision|verdict|answer|result|score|output|flag|detected")
_HEAD_OF_TRUTH = re.compile(r"truth|actual|gold|expected|(?:^|_)(?:gt|true|target)(?:$|_label)")


def is_headed_as_answer(heading: str) -> bool:
    return bool(_HEAD_OF_ANSWER.search(heading))


def is_headed_as_truth(heading: str) -> bool:
    return bool(_HEAD_OF_TRUTH.search(heading)) and not is_headed_as_answer(heading)


def read_class(value: str) -> str | None:
    """Read a word for real or fake, such as `bonafide` or `Spoof`. None for a code."""
    said = unicodedata.normalize("NFKC", value)
    return "fake" if said.lower() == "attack" else interpret_label(said)


def read_class_or_code(value: str) -> str | None:
    return read_class(value) or _CODES.get(cells.normalise_code(value))


def holds_classes(column: pd.Series, *, or_codes: bool = False) -> bool:
    """Tell whether every value of a column says real or fake."""
    read = read_class_or_code if or_codes else read_class
    # Nearly every other column is told by its first rows.
    tests = (as_names(some.drop_duplicates().dropna()) for some in (column.head(20), column))
    return all(all(map(read, values)) for values in tests) and bool(column.notna().any())


def read_known_labels(table: InputTable, fake_label: str | None = None) -> pd.Series[str]:
    """Read the label column, in which an empty cell says that the truth is not known."""
    given = table.column("label")
    is_unknown = given.isna()
    if fake_label is None:  # Otherwise any word may be a label, as `none` is among attacks.
        is_unknown |= cells.map_distinct(given, str.lower).isin(_NOT_KNOWN)
    if not is_unknown.any():
        return read_true_labels(table, fake_label)
    if is_unknown.all():
        return given.mask(is_unknown)
    labelled = replace(table, rows=table.rows[~is_unknown])
    return read_true_labels(labelled, fake_label).reindex(given.index)


def read_true_labels(table: InputTable, fake_label: str | None = None) -> pd.Series[str]:
    """Read the label column as `real` and `fake`."""
    given = cells.unwrap_arrays(table.column("label"))
    text = cells.map_distinct(given, cells.normalise_code)
    is_worded = text.isin(WORDS)
    if fake_label is not None:
        # The flag holds for every table, and a word is not meant for one in codes, nor the reverse.
        is_code = cells.normalise_code(fake_label) in _CODES
        if holds_classes(text) if is_code else text[~is_worded].isin(_CODES).all():
            fake_label = None
    if fake_label is None:
        parsed = cells.map_distinct(given, read_class_or_code)
        table.reject(
            parsed.isna(),
            "label",
            "is not a label. Use real or fake, or 0 and 1 (1 = fake), or name the value that "
            f"means fake with --fake-label. With --fake-label '{ANY_VALUE}', all but real ones do.",
        )
        if text.isin(_CODES).any():
            _refuse_contradiction(table, parsed, text)
    else:
        parsed = text.where(is_worded, _apply_fake_label(table, text, fake_label))
        table.reject(parsed.isna(), "label", "is not a label. Fill it in, or drop the row.")
    _note_misfiled(table, parsed)
    firsts = ~text.duplicated()
    table.label_values.update(zip(text[firsts], parsed[firsts], strict=True))
    return parsed


def _apply_fake_label(table: InputTable, text: pd.Series[str], fake_label: str) -> pd.Series[str]:
    codes = text.mask(text.isin(WORDS))
    if fake_label == ANY_VALUE:
        said = cells.map_distinct(text, lambda value: read_class(value) or "fake")
        if not (said == "real").any():
            raise InputError(
                f"With --fake-label '{ANY_VALUE}', every label but a word for real means fake, and "
                f"{table.name} has no such word. Name the label that means fake."
            )
        return said
    fake = cells.normalise_code(fake_label)
    if read_class(fake) == "real":
        raise InputError(
            f"--fake-label cannot be {fake}. If the words are swapped, correct the label column."
        )
    others = sorted(set(codes.dropna().unique()) - {fake})
    for_real = others + ["real"] * bool((text == "real").any())
    # A set of real videos alone has no fake label, and a misspelt flag meets none either.
    is_unmet = not (text == fake).any() and not any(
        o in _CODES or read_class(o) == "real" for o in others
    )
    if len(for_real) > 1 or (others and is_unmet):
        raise InputError(
            f"With --fake-label {fake_label}, one other label may stand for real, and "
            f"{table.name} has {join_some(for_real)}. Correct the flag, or the label column."
        )
    return codes.map({fake: "fake", **dict.fromkeys(others, "real")}).astype("str")


def _refuse_contradiction(table: InputTable, parsed: pd.Series[str], text: pd.Series[str]) -> None:
    """Refuse labels in 0 and 1 if the rest of the table says that 1 means real."""
    one, zero = ("true", "false") if text.isin(("true", "false")).any() else ("1", "0")
    evidence = []
    if (head := table.original_names.get("label")) in _HEADS_OF_REAL:
        evidence.append(f"the column is headed {head}")
    for witness, said in _list_evidence(table):
        against = said.notna() & (said != parsed)
        if against.any() and against.sum() >= CONTRADICTED * said.count():
            evidence.append(f"{witness} so on {against.sum():,} of {len(said):,} rows")
    if evidence:
        doubt = Doubt(
            f"In {table.name} the label {one} seems to mean real, and Evenface reads it as fake: "
            f"{', and '.join(evidence)}.",
            [choose("If it means real", fake_label=zero), choose("If not", fake_label=one)],
        )
        raise UnclearInput.of([doubt])


def _list_evidence(table: InputTable) -> Iterator[tuple[str, pd.Series[str]]]:
    """List the other evidence of real and fake in a table, with what it says of each row."""
    for name, text in table.rows.items():
        column = str(name)
        if column.startswith(DISPLACED):
            continue
        if column != "label" and not is_headed_as_answer(column) and holds_classes(text):
            said = cells.map_distinct(text, read_class)
            # One word throughout is about something else, such as the sound.
            if said.nunique() > 1:
                yield f"the column {column} says", said
    videos = cells.normalise_paths(table.column("video"))
    yield "the folders in the paths say", find_folder_labels(videos)
    if (named := file_names.recognise_names(videos)) is not None:
        yield f"the file names of {named.dataset} say", named.rows["label"]


def _note_misfiled(table: InputTable, parsed: pd.Series[str]) -> None:
    filed = find_folder_labels(cells.normalise_paths(table.column("video")))
    against = filed.notna() & (filed != parsed)
    # One folder that holds everything may be called anything.
    if against.any() and filed.nunique() > 1:
        statement = table.nouns.adapt(
            f"The label counts where a video's folder says the opposite, as it does in "
            f"{against.sum():,} rows"
        )
        table.notices.append(
            NoticeWithExample.of(statement, table.column("video")[against].iloc[0])
        )
