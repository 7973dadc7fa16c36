"""What the page asks where a table cannot be read yet, or would be of little use as it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from audit.inputs.groups import MAX_CATEGORIES
from evenface.readers.doubts import Doubt, choose
from evenface.readers.formats.cells import parse_numbers
from evenface.readers.formats.conventions import EVERY_DETECTOR
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.sets.true_labels import read_class_or_code
from evenface.web.setup.sheets import ANOTHER_SCORE, GROUPS, NOT_USED, NUMBER, SCORE, Column, Sheet
from evenface.workspace.config import Config

MOST_OFFERED = 12


@dataclass(frozen=True)
class ColumnQuestion:
    """Which column has this use?"""

    text: str
    use: str
    offered: list[tuple[Sheet, Column]]
    has_tables: bool


def ask_for_missing_column(sheets: Sequence[Sheet], config: Config) -> ColumnQuestion | None:
    """Ask for the first column that a table cannot be read without."""
    for sheet in sheets:
        has_truth_elsewhere = config.all_real or (sheet.kind == "scores" and config.videos)
        if sheet.kind == "people":
            if not sheet.find("person", "video"):
                return _ask(f"Which column of {sheet.file} names the person?", "person", [sheet])
        elif not sheet.find("video"):
            return _ask(f"Which column of {sheet.file} names the clip?", "video", [sheet])
        elif sheet.kind == "scores" and not sheet.find(SCORE):
            text = f"Which column of {sheet.file} has the detector's score?"
            return _ask(text, SCORE, [sheet])
        elif not sheet.find("label") and not has_truth_elsewhere:
            text = f"Which column of {sheet.file} says whether a clip really is fake?"
            return _ask(text, "label", [sheet])
    return None


def ask_for_groups(sheets: Sequence[Sheet]) -> ColumnQuestion:
    return _ask("Which column has the groups that you want to compare?", GROUPS, sheets)


def ask_for_more_groups(sheets: Sequence[Sheet]) -> ColumnQuestion:
    return _ask("Does another column have groups that you want to compare?", GROUPS, sheets)


def ask_for_numbers(sheets: Sequence[Sheet]) -> ColumnQuestion:
    return _ask("Do you want to compare by a number, such as age?", NUMBER, sheets)


def ask_for_more_scores(sheets: Sequence[Sheet]) -> ColumnQuestion:
    wide = [sheet for sheet in sheets if sheet.kind == "scores" and not sheet.find("detector")]
    return _ask("Does another column have the scores of one more detector?", ANOTHER_SCORE, wide)


def ask_for_people(sheets: Sequence[Sheet]) -> ColumnQuestion:
    of_clips = [sheet for sheet in sheets if sheet.kind != "people"]
    return _ask("Which column says who is in each clip?", "person", of_clips)


def _ask(text: str, use: str, sheets: Sequence[Sheet]) -> ColumnQuestion:
    free = [(sheet, column) for sheet in sheets for column in sheet.find(NOT_USED)]
    fitting = [pair for pair in free if _fits(pair[1], use)]
    if use in (SCORE, "video"):  # These seldom repeat.
        fitting.sort(key=lambda pair: -pair[1].cells.nunique())
    return ColumnQuestion(text, use, fitting[:MOST_OFFERED], bool(sheets))


def _fits(column: Column, use: str) -> bool:
    count = len(column.values)
    if use in (NUMBER, ANOTHER_SCORE):
        numbers = parse_numbers(column.cells.dropna().head(1000))
        are_whole = bool((numbers.dropna() % 1 == 0).all())
        return count > 2 and numbers.notna().mean() > 0.5 and are_whole == (use == NUMBER)
    if use == SCORE:
        are_decisions = count == 2 and all(map(read_class_or_code, column.values))
        return are_decisions or bool(parse_numbers(column.cells.head(1000)).notna().any())
    return {"label": 0 < count <= 3, GROUPS: 1 < count <= MAX_CATEGORIES}.get(use, count > 2)


def doubt_values(sheets: Sequence[Sheet], config: Config) -> Iterator[Doubt]:
    """Ask about labels and scores that the readers refuse until their meaning is stated."""
    for sheet in sheets:
        for column in sheet.find("label") if config.fake_label is None else ():
            if len(column.values) == 2 and not all(map(read_class_or_code, column.values)):
                choices = [
                    choose(f"If “{each}” means fake", fake_label=each) for each in column.values
                ]
                yield Doubt(f"Which value of “{column.heading}” means fake?", choices)
        for column in (scores := sheet.find(SCORE)):
            name = column.heading if len(scores) > 1 else EVERY_DETECTOR
            stated = map(normalise_column_name, config.scale)
            if not {EVERY_DETECTOR, column.name} & set(stated):
                yield from _doubt_scale(column, f"{name}=" if name else "")


def _doubt_scale(column: Column, whose: str) -> Iterator[Doubt]:
    numbers = parse_numbers(column.cells.dropna().drop_duplicates()).dropna()
    is_percent = column.cells.str.endswith("%").any()
    if numbers.empty or is_percent or numbers.between(0, 1).all():
        return
    choices = []
    if len(outside := numbers[~numbers.between(0, 1)]) == 1:
        failure = f"{outside.iloc[0]:g}"
        rule = f"{column.heading if whose else 'score'}={failure}"
        choices.append(choose(f"If {failure} means no answer", no_answer_if=rule))
    for low, high in ((0, 100), (-1, 1)):
        if numbers.between(low, high).all():
            span = f"If they run from {low} for {{}} to {high} for {{}}"
            choices.append(choose(span.format("real", "fake"), scale=f"{whose}{low}:{high}"))
            choices.append(choose(span.format("fake", "real"), scale=f"{whose}{high}:{low}"))
    choices.append(choose("If they are logits, and higher for fake", scale=f"{whose}logit"))
    choices.append(choose("If they are logits, and higher for real", scale=f"{whose}logit-of-real"))
    yield Doubt(
        f"The scores in “{column.heading}” go from {numbers.min():g} to {numbers.max():g}, so they "
        "are not probabilities from 0 to 1. What is their scale? Any other can be typed in under "
        "Detectors.",
        choices,
    )


def doubt_header(file: str, width: int) -> Doubt:
    names = ",".join(f"column_{number}" for number in range(1, width + 1))
    choice = choose("Number its columns, so that I can say what each is", header=names)
    return Doubt(f"{file} has no line of headings.", [choice])
