"""Settling what the values of each audited attribute mean, in all the tables that give it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from audit.inputs.data import ROLES, UNKNOWN, AuditData, as_names, holds_numbers
from audit.inputs.groups import MAX_CATEGORIES, find_bandings
from audit.inputs.policy import Attribute
from audit.record.reading import AttributeReading
from detectors.measurements.catalogue import MEASUREMENTS
from evenface.errors import InputError, join_some
from evenface.readers.doubts import Choice, Doubt, choose
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import ID_COLUMNS, normalise_column_name
from evenface.readers.people.marks import find_marks
from evenface.readers.people.spellings import find_likely_twins, reduce_to_key


@dataclass
class GroupValues:
    """How one attribute's values are read, and what is still in doubt about them."""

    attribute: str
    no_label: dict[str, int] = field(default_factory=dict)
    """The values that stand for no label, with the number of cells that have each."""
    spellings: dict[str, str] = field(default_factory=dict)
    groups: tuple[str, ...] = ()
    doubts: list[Doubt] = field(default_factory=list)

    def describe(self) -> AttributeReading:
        return AttributeReading(
            name=self.attribute,
            groups=self.groups,
            no_label=self.no_label,
            spellings=self.spellings,
        )

    def after(self, earlier: Mapping[str, GroupValues]) -> GroupValues:
        """Add what was settled of this attribute before."""
        before = earlier.get(self.attribute, self)
        no_label, spellings = before.no_label | self.no_label, before.spellings | self.spellings
        return replace(self, no_label=no_label, spellings=spellings)

    def apply_to_columns(self, data: AuditData) -> AuditData:
        videos, people = (
            rows.assign(**{name: self._apply(rows[name]) for name in _find_columns(rows, self)})
            for rows in (data.videos, data.people)
        )
        return replace(data, videos=videos, people=people)

    def apply_to_votes(self, votes: pd.DataFrame) -> pd.DataFrame:
        value = votes["value"]
        read = self._apply(value).mask(value.isin(self.no_label), UNKNOWN)
        return votes.assign(value=value.mask(votes["attribute"] == self.attribute, read))

    def _apply(self, column: pd.Series) -> pd.Series:
        if not self.no_label and not self.spellings:
            return column
        names = as_names(column)
        read = column if holds_numbers(column) and not self.spellings else names
        return read.replace(self.spellings).mask(names.isin(self.no_label))


def _find_columns(rows: pd.DataFrame, values: GroupValues) -> list[str]:
    names = values.attribute, *(f"{role}_{values.attribute}" for role in ROLES)
    return [name for name in names if name in rows]


def read_group_values(
    data: AuditData,
    votes: pd.DataFrame | None,
    attributes: Mapping[str, Attribute],
    conventions: Conventions,
) -> Iterator[GroupValues]:
    """Find each attribute's marks for no label, and its groups that are spelt in two ways."""
    _check_names(conventions, attributes)
    people = (
        data.people[data.people["person"].isin(data.everyone)] if len(data.people) else data.people
    )
    bandings = find_bandings(attributes)
    for name, stated in attributes.items():
        values = GroupValues(name)
        columns = [
            rows[each] for rows in (data.videos, people) for each in _find_columns(rows, values)
        ]
        columns += [] if votes is None else [votes["value"][votes["attribute"] == name]]
        if columns and name not in MEASUREMENTS:
            counts = pd.concat(_count_values(column) for column in columns).groupby(level=0).sum()
            counts = counts.drop(UNKNOWN, errors="ignore").sort_values(
                ascending=False, kind="stable"
            )
            _settle_marks(values, counts, stated, conventions)
            if stated.kind == "category":
                _settle_spellings(values, counts.drop(list(values.no_label)), stated, conventions)
        if name in bandings:
            values.groups = bandings[name].names
        yield values


def list_unmet_codes(conventions: Conventions, found: Iterable[GroupValues]) -> list[str]:
    """Make a notice of each stated code that no label has."""
    met = {cells.normalise_code(value) for values in found for value in values.no_label}
    stated = (each.rpartition("=") for each in conventions.unknown)
    return [
        f"No label has the value {code}, which was to count as unknown."
        for name, _, code in stated
        if name not in ID_COLUMNS and cells.normalise_code(code) not in met
    ]


def _count_values(column: pd.Series) -> pd.Series[int]:
    counts = column.value_counts()
    return counts.set_axis(pd.Index(as_names(counts.index.to_series())))


def _check_names(conventions: Conventions, attributes: Mapping[str, Attribute]) -> None:
    named = [("unknown", each, each.rpartition("=")[0]) for each in conventions.unknown]
    named += [("alias", each, each.partition(":")[0]) for each in conventions.alias]
    for flag, stated, name in named:
        allowed = (*attributes, "", *ID_COLUMNS) if flag == "unknown" else attributes
        if normalise_column_name(name) not in allowed:
            raise InputError(
                f"--{flag} {stated} names {name!r}, which is not audited. Name one that is."
            )


def _list_named_groups(stated: Attribute) -> list[str]:
    """List the groups that the policy names, which are groups whatever they look like."""
    return list(
        filter(None, [stated.reference, *(stated.groups or ()), *(stated.population or ())])
    )


def _settle_marks(
    values: GroupValues, counts: pd.Series[int], stated: Attribute, conventions: Conventions
) -> None:
    name = values.attribute
    codes = conventions.list_unknown_codes(name) + conventions.list_unknown_codes("")
    codes = list(map(cells.normalise_code, codes))
    marks = [value for value in counts.index if codes and cells.normalise_code(value) in codes]
    if not conventions.is_as_is("marks", name):
        meant = set(map(cells.normalise_code, _list_named_groups(stated)))
        rest = list(counts.index.difference(marks, sort=False))
        certain, doubtful = (
            [value for value in found if cells.normalise_code(value) not in meant]
            for found in find_marks(name, rest, is_number=stated.kind == "number")
        )
        marks += certain
        if doubtful:
            values.doubts.append(_question_marks(name, doubtful, rest))
    values.no_label = {value: int(counts[value]) for value in marks}


def _question_marks(name: str, doubtful: list[str], values: list[str]) -> Doubt:
    others = join_some((value for value in values if value not in doubtful), 6)
    choices = [choose(f"If {each!r} means that", unknown=f"{name}={each}") for each in doubtful]
    return Doubt(
        f"{name} has {' and '.join(map(repr, doubtful))} beside {others}, and may use such a value "
        "to say that the label is not known.",
        [*choices, choose("If every value is meant", as_is=f"{name}=marks")],
    )


def _settle_spellings(
    values: GroupValues, counts: pd.Series[int], stated: Attribute, conventions: Conventions
) -> None:
    name = values.attribute
    is_as_is = conventions.is_as_is("spellings", name) or bool(stated.bands)
    key_of = (lambda value: (cells.normalise_code(value),)) if is_as_is else reduce_to_key
    aliases = _read_aliases(name, conventions)
    # The spelling that stays is the policy's, or else the commonest.
    meant = {cells.normalise_code(group) for group in _list_named_groups(stated)}
    written = {value: aliases.get(reduce_to_key(value), value) for value in counts.index}
    usual: dict[tuple[str, ...], str] = {}
    for value in sorted(written.values(), key=lambda each: cells.normalise_code(each) not in meant):
        usual.setdefault(key_of(value), value if is_as_is else cells.repair_encoding(value))
    read = {value: usual[key_of(spelt)] for value, spelt in written.items()}
    values.groups = tuple(sorted(usual.values())) if len(usual) <= MAX_CATEGORIES else ()
    values.spellings = {value: group for value, group in read.items() if value != group}
    if not is_as_is and (twins := list(find_likely_twins(list(usual.values())))):
        merged = {second: first for first, second in reversed(twins)}
        pairs = join_some((f"both {first!r} and {second!r}" for first, second in twins), 4)
        settings = [("alias", f"{name}:{second}={first}") for second, first in merged.items()]
        choices = [
            Choice("If so", settings),
            choose("If they are different groups", as_is=f"{name}=spellings"),
        ]
        values.doubts.append(Doubt(f"{name} has {pairs}, which may be one group.", choices))


def _read_aliases(name: str, conventions: Conventions) -> dict[tuple[str, ...], str]:
    aliases = {}
    for attribute, _, pair in (alias.partition(":") for alias in conventions.alias):
        if normalise_column_name(attribute) == name:
            spelling, _, group = pair.rpartition("=")
            aliases[reduce_to_key(spelling)] = group.strip()
    return aliases
