"""What each control of the set-up changes in the values of `audit.toml`."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from evenface.errors import InputError, refuse_on
from evenface.readers.doubts import Setting
from evenface.readers.formats.conventions import EVERY_DETECTOR, Conventions
from evenface.readers.formats.header import ALIASES, OUR_COLUMNS, normalise_column_name
from evenface.readers.settings import Settings, validate_settings
from evenface.web.setup.sheets import (
    ANOTHER_SCORE,
    GROUPS,
    NOT_USED,
    NUMBER,
    RESERVED,
    SCORE,
    Column,
    Sheet,
)
from evenface.web.setup.survey import Survey
from evenface.workspace.toml_edits import set_value

_SWITCHES = ("all_real", "independent", "half_is_no_answer")
_LISTS = ("ignore", "unknown", "alias", "as_is", "no_answer_if", "score_column", "header")


def parse_value(kind: str, text: str) -> object:
    """Turn a field's text into a value for TOML. None, for an empty one, takes the key out."""
    if not (text := text.strip()):
        return None
    with refuse_on(ValueError, message=f"“{text}” cannot be read as {kind}. Correct it."):
        match kind:
            case "a switch":
                return True
            case "a table":
                return {}
            case "a number":
                return _parse_number(text)
            case "a percentage":
                return _parse_percentage(text)
            case "a list":
                return [each.strip() for each in text.split(";") if each.strip()]
            case "numbers":
                return [_parse_number(each) for each in text.split(";")]
            case "a command":
                return shlex.split(text)
            case "a header":
                name, value = text.split(":", 1)
                return {name.strip(): value.strip()}
    return text


def _parse_number(text: str) -> float:
    with suppress(ValueError):
        return int(text)
    return float(text)


def _parse_percentage(text: str) -> float:
    if not 0 <= (percent := _parse_number(text.removesuffix("%"))) <= 100:
        raise InputError(f"“{text}” is not between 0 and 100%. Correct it.")
    return round(percent / 100, 12)


def follow_choice(values: Settings, settings: Iterable[Setting]) -> None:
    """State the reading that the answer to a doubt gives."""
    for key, value in settings:
        if key == "columns":
            ours, _, theirs = value.partition("=")
            _unmap(values, theirs)
            set_value(values, ["columns", ours], theirs)
        elif key in ("scale", "threshold"):
            detector, _, stated = value.rpartition("=")
            set_for_detector(values, key, detector, stated)
        elif key in _LISTS:
            values[key] = list(dict.fromkeys([*_list_stated(values, key), value]))
        elif key in (*_SWITCHES, "frames", "fake_label"):
            values[key] = key in _SWITCHES or value
        else:
            raise InputError(f"{key} answers no question. Reload the page.")


def set_for_detector(values: Settings, key: str, detector: str, text: str) -> None:
    """Set the scale or the threshold of one detector of a table, or of all without one."""
    before = getattr(_read_conventions(values, key), key)
    own = normalise_column_name(detector)
    stated = {name: each for name, each in before.items() if normalise_column_name(name) != own}
    value: object = text.strip().replace(" to ", ":") or None
    if key == "threshold" and text.strip().lower() != "eer":
        value = parse_value("a number", text)
    set_value(stated, [detector], value)
    values[key] = stated[EVERY_DETECTOR] if stated.keys() == {EVERY_DETECTOR} else stated
    _drop_empty(values, key)


def state_voted_attributes(values: Settings, survey: Survey) -> None:
    """Those that annotators voted on are audited by themselves only while none is stated."""
    if not survey.config.policy.attributes:
        for name in survey.voted:
            if name in survey.policy.attributes:
                values.setdefault("policy", {}).setdefault("attributes", {}).setdefault(name, {})


def remove_detector(values: Settings, name: str) -> None:
    """Take a detector out, together with what the policy says of it."""
    set_value(values, ["detectors", name], None)
    set_value(values, ["policy", "thresholds", name], None)
    if name in values.get("policy", {}).get("trained_on_train", ()):
        values["policy"]["trained_on_train"].remove(name)
    _drop_empty(values, "detectors")


def use_column(
    values: Settings, sheets: Sequence[Sheet], sheet: Sheet, column: Column, use: str
) -> None:
    """Have a column read as `use`, and no longer as what it was."""
    other_scores = [each for each in sheet.find(SCORE) if each is not column]
    keeps_its_name = bool(column.called) and use in (GROUPS, NUMBER)
    was_mapped = not keeps_its_name and _unmap(values, column.name)
    for key in ("ignore", "score_column"):
        kept = [n for n in _list_stated(values, key) if normalise_column_name(n) != column.name]
        values[key] = kept
    _compare(values, column, use)
    if use == NOT_USED and column.use not in (GROUPS, NUMBER):
        if not was_mapped or column.name in OUR_COLUMNS or _may_be_guessed(column):
            values["ignore"].append(column.name)
    elif use in (SCORE, ANOTHER_SCORE):
        _use_as_score(values, column, other_scores, is_further=use == ANOTHER_SCORE)
    elif use not in (GROUPS, NUMBER, NOT_USED):
        _map(values, use, column, [each for each in sheets if each is not sheet])
    if column.use == SCORE and use not in (SCORE, ANOTHER_SCORE):
        _keep_scales_to(values, [each.heading for each in other_scores])
    for key in ("ignore", "score_column", "columns"):
        _drop_empty(values, key)


def _use_as_score(
    values: Settings, column: Column, others: Sequence[Column], *, is_further: bool
) -> None:
    kept = [each.heading for each in others] if is_further else []
    if others:
        _keep_scales_to(values, kept)
    values["score_column"] = kept and [*kept, column.heading]
    if not kept:
        _map(values, SCORE, column, [])
    for heading in kept:
        _unmap(values, heading)


def _keep_scales_to(values: Settings, detectors: Sequence[str]) -> None:
    """Have what is stated of scales and thresholds hold for these columns, and for no other."""
    for key in ("scale", "threshold"):
        stated = getattr(_read_conventions(values, key), key)
        by_name = {normalise_column_name(name): value for name, value in stated.items()}
        for_all = by_name.get(EVERY_DETECTOR)
        kept = {name: by_name.get(normalise_column_name(name), for_all) for name in detectors}
        set_value(values, [key], {k: v for k, v in kept.items() if v is not None} or None)


def rename_attribute(values: Settings, sheets: Sequence[Sheet], old: str, typed: str) -> None:
    """Give an attribute another name than its column's heading."""
    if (new := normalise_column_name(typed)) == old:
        return
    columns = [column for sheet in sheets for column in sheet.columns]
    own = [each for each in columns if each.attribute == old and each.use in (GROUPS, NUMBER)]
    others = [name for each in columns if each not in own for name in (each.name, each.attribute)]
    attributes = values.get("policy", {}).get("attributes", {})
    key = next((name for name in attributes if normalise_column_name(name) == old), None)
    if not new or new in (*RESERVED, *others, *attributes):
        raise InputError(f"“{typed}” cannot be its name, since that is empty or taken.")
    if key is None or not own:
        raise InputError(f"{old} is no column of your tables, so it cannot be renamed here.")
    for column in own:
        name = (column.called or column.name).removesuffix(old) + new  # It keeps its `face_`.
        _unmap(values, column.name)
        set_value(values, ["columns", name], None if name == column.name else column.heading)
    attributes[new] = attributes.pop(key)
    _move_readings(values, old, new)
    _drop_empty(values, "columns")


def _move_readings(values: Settings, attribute: str, to: str | None) -> None:
    """Have what is stated of an attribute's values follow its new name, or go with it."""
    for key, mark in (("alias", ":"), ("unknown", "="), ("as_is", "=")):
        kept = []
        for stated in _list_stated(values, key):
            name, _, rest = stated.partition(mark)
            if not rest or normalise_column_name(name) != attribute:
                kept.append(stated)
            elif to:
                kept.append(f"{to}{mark}{rest}")
        if kept != _list_stated(values, key):
            set_value(values, [key], kept or None)


def _may_be_guessed(column: Column) -> bool:
    return column.use in ("video", "label", SCORE, "person")


def _compare(values: Settings, column: Column, use: str) -> None:
    """Make the column an attribute of the policy, or no longer one."""
    attributes = values.get("policy", {}).get("attributes", {})
    name = next((n for n in attributes if normalise_column_name(n) == column.attribute), None)
    if use in (GROUPS, NUMBER):
        attributes = values.setdefault("policy", {}).setdefault("attributes", {})
        stated = attributes.setdefault(name or column.attribute, {})
        set_value(stated, ["kind"], "number" if use == NUMBER else None)
        stated.pop("reference" if use == NUMBER else "bands", None)
    elif name and column.use in (GROUPS, NUMBER):
        del attributes[name]
        _move_readings(values, column.attribute, None)
        _drop_empty(values["policy"], "attributes")


def _map(values: Settings, ours: str, column: Column, other_sheets: Sequence[Sheet]) -> None:
    """Map a heading to our name. Where another table has taken that, one of its aliases serves."""
    mapped = values.setdefault("columns", {})
    elsewhere = {each.name for sheet in other_sheets for each in sheet.columns}
    names = [ours, *ALIASES.get(ours, ())]
    for name in names:
        if name in mapped and normalise_column_name(mapped[name]) not in elsewhere:
            del mapped[name]
    if column.name != ours:
        mapped[next((name for name in names if name not in mapped), ours)] = column.heading


def _unmap(values: Settings, heading: str) -> bool:
    mapped = values.get("columns", {})
    names = [
        k for k, v in mapped.items() if normalise_column_name(v) == normalise_column_name(heading)
    ]
    for name in names:
        del mapped[name]
    return bool(names)


def forget_absent_columns(
    values: Settings, sheets: Sequence[Sheet], before: Sequence[Sheet]
) -> None:
    """Take out what was said of the columns that went with a table."""
    present = {column.name for sheet in sheets for column in sheet.columns}
    for sheet in before:
        for column in sheet.columns:
            if column.name not in present:
                use_column(values, before, sheet, column, NOT_USED)
    values["ignore"] = [
        n for n in _list_stated(values, "ignore") if normalise_column_name(n) in present
    ]
    _drop_empty(values, "ignore")


def _list_stated(values: Mapping[str, object], key: str) -> list[str]:
    stated = getattr(_read_conventions(values, key), key)
    return [",".join(each) for each in stated] if key == "header" else list(stated)


def _read_conventions(values: Mapping[str, object], key: str) -> Conventions:
    """Read one key, in whichever of its forms the user wrote it."""
    return validate_settings(Conventions, {key: values[key]} if key in values else {}, "audit.toml")


def _drop_empty(values: Settings, key: str) -> None:
    if values.get(key) in ([], {}):
        del values[key]
