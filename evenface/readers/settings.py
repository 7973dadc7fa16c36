"""Checked settings from TOML files and keywords, and a policy from its layers of them."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
import typing
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from audit.inputs.data import ROLES
from audit.inputs.policy import MEASURING_SETTINGS, Policy
from audit.inputs.strata import SITE_COLUMNS, VIDEO_KIND_COLUMNS
from audit.model import replaced
from detectors.external.declarations import KINDS, NamedDeclaration
from detectors.measurements.catalogue import MEASUREMENTS
from evenface.arguments import as_list
from evenface.errors import InputError
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.text import read_text
from labeling.scheme import Question

ModelT = TypeVar("ModelT", bound=BaseModel)
TablePath = tuple[str, ...]

_CLASS_NAMES = {NamedDeclaration.__name__, *(kind.__name__ for kind in KINDS.values())}


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty. If the defaults are meant, leave the file out.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be settings.") from None
    except ValueError as error:
        advice = "Text needs straight quotes, decimals a point, and paths forward slashes."
        if re.search("twice|overwrite|Duplicate|redefine|immutable", str(error)):
            advice = "A key or a table is stated twice. Keep one of the two."
        elif not isinstance(error, tomllib.TOMLDecodeError):
            raise InputError(f"{path} has a number that is too long. Correct it.") from error
        raise InputError(f"{path} is not valid TOML: {error}. {advice}") from error


def validate_settings(model: type[ModelT], values: Mapping[str, Any], origin: str) -> ModelT:
    """Check settings against a model, with an error that names each wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = (_describe(model, problem) for problem in error.errors())
        raise InputError(f"{origin}: {' '.join(problems)}") from error


def _describe(model: type[BaseModel], problem: ErrorDetails) -> str:
    # Inside a union, the place includes the name of a class, which users never wrote.
    key = ".".join(str(part) for part in problem["loc"] if part not in ("", *_CLASS_NAMES))
    if problem["type"] == "extra_forbidden":
        wrong = str(problem["loc"][-1])
        known = list(list_keys(model))
        close = difflib.get_close_matches(wrong.lower(), {name for _, name in known}, n=1)
        if close == [wrong]:
            return f"{key} does not belong in that table. {_say_where(wrong, problem, known)}"
        return f"{key} is not a setting." + (f" Did you mean {close[0]}?" if close else "")
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] == "value_error":
        return f"{key}: {message}." if key else f"{message}."
    return f"{key} is {problem['input']!r}. {message}."


def _say_where(key: str, problem: ErrorDetails, known: list[tuple[TablePath, str]]) -> str:
    """Say which tables take a key that was put into another."""
    tables = dict.fromkeys(table for table, name in known if name == key)
    if problem["loc"][0] == "detectors" and ("detectors", "NAME") in tables:
        return "It is a key of another kind of detector. Remove it, or change `kind`."
    places = [f"under [{'.'.join(t)}]" if t else "to the top, above every table" for t in tables]
    return f"Move it {' or '.join(places)}."


def list_keys(annotation: Any, table: TablePath = ()) -> Iterator[tuple[TablePath, str]]:
    """List every key of a model and of the models inside it, each with its table."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield table, name
            yield from list_keys(field.annotation, (*table, name))
    has_names = typing.get_origin(annotation) is dict
    for inner in typing.get_args(annotation):
        yield from list_keys(inner, (*table, "NAME") if has_names else table)


PolicySource = str | os.PathLike[str] | Mapping[str, Any]
Groups = str | Iterable[str] | Mapping[str, str | None]
BandsByAttribute = str | Iterable[str] | Mapping[str, Any]
Settings = dict[str, Any]

_MEASURED_OF_ATTRIBUTE = {"kind", "reference", "labelled", "population", "order", "groups", "bands"}
_THRESHOLD_KEYS = ("threshold", "target_fpr", "thresholds")


def read_policy(source: PolicySource | None) -> Settings:
    """Read only what the source states, checked, with attributes spelt as columns are."""
    if source is None:
        return {}
    if isinstance(source, Mapping):
        policy = validate_settings(Policy, source, "The policy")
    else:
        policy = validate_settings(Policy, read_toml(Path(source)), str(source))
    settings = policy.model_dump(exclude_unset=True)
    for table in (settings, *settings.get("uses", {}).values()):
        if "attributes" in table:
            table["attributes"] = {
                normalise_column_name(k): v for k, v in table["attributes"].items()
            }
    for key in ("strata", "adjust_for"):
        if key in settings:
            settings[key] = [normalise_column_name(name) for name in settings[key]]
    return settings


def read_flags(
    groups: Groups = (),
    numeric: str | Iterable[str] = (),
    bands: BandsByAttribute = (),
    **flags: Any,
) -> Settings:
    """Make a layer of settings from flags. Those that are None or empty state nothing."""
    if not isinstance(groups, Mapping):
        pairs = (group.partition("=") for group in as_list(groups))
        groups = {name: reference or None for name, _, reference in pairs}
    attributes: dict[str, Settings] = {name: {"kind": "number"} for name in as_list(numeric)}
    for name, reference in groups.items():
        attributes[name] = {"kind": "category"}
        if reference is not None:
            attributes[name]["reference"] = reference
    attributes = {normalise_column_name(k): v for k, v in attributes.items()}
    for name, own in _split_bands(bands).items():
        attributes.setdefault(normalise_column_name(name), {})["bands"] = own
    stated = {key: value for key, value in flags.items() if value is not None and value != []}
    return {"attributes": attributes} | stated


def _split_bands(bands: BandsByAttribute) -> Mapping[str, Any]:
    if isinstance(bands, Mapping):
        return bands
    found: dict[str, str] = {}
    for stated in as_list(bands):
        if not (parts := re.fullmatch(r"([^=,<>]+)=(.+)", stated)):
            raise InputError(
                f"--bands {stated} should name an attribute and then its bands, as in "
                "age=18-30,31-45,46+."
            )
        name = normalise_column_name(parts[1])
        found[name] = f"{found[name]},{parts[2]}" if name in found else parts[2]
    return found


def extract_measured_settings(policy: Policy) -> Settings:
    """Return the settings that say what a run measured, which another policy inherits."""
    settings = policy.model_dump(include=set(MEASURING_SETTINGS))
    settings["attributes"] = {
        name: attribute.model_dump(include=_MEASURED_OF_ATTRIBUTE)
        for name, attribute in policy.attributes.items()
    }
    return settings


def merge_layers(*layers: Settings) -> Policy:
    """Merge layers into a policy.

    Later layers win. Attributes add up, so no layer silently drops one from the audit.
    """
    merged: Settings = {}
    for layer in layers:
        attributes = dict(merged.get("attributes", {}))
        for name, stated in layer.get("attributes", {}).items():
            attributes[name] = _merge_attribute(name, attributes.get(name, {}), stated)
        if layer.get("threshold") is not None or layer.get("target_fpr") is not None:
            merged = {key: value for key, value in merged.items() if key not in _THRESHOLD_KEYS}
        merged |= layer | {"attributes": attributes}
    return validate_settings(Policy, merged, "The settings")


def _merge_attribute(name: str, earlier: Settings, stated: Settings) -> Settings:
    """Merge two layers of an attribute. A measurement with bands can only be a number."""
    is_measured = stated.get("bands") and name in MEASUREMENTS
    return ({"kind": "number"} if is_measured else {}) | earlier | stated


def list_policy_columns(policy: Policy) -> set[str]:
    """List the columns that a policy would use, where a table has them."""
    named = policy.named_columns
    by_role = {f"{role}_{name}" for role in ROLES for name in named}
    return named | by_role | {*VIDEO_KIND_COLUMNS, *SITE_COLUMNS}


def add_question_orders(policy: Policy, questions: Mapping[str, Question]) -> Policy:
    """Give each attribute the order of its ordinal question, unless it states one."""
    ordered = {
        name: replaced(stated, order=questions[name].choices)
        for name, stated in policy.attributes.items()
        if stated.order is None and name in questions and questions[name].ordinal
    }
    return replaced(policy, attributes=policy.attributes | ordered)
