"""Which group each video belongs to, by face and by body."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.inputs.bands import Banding
from audit.inputs.data import ALL, ROLES, UNKNOWN, AuditData, Role, as_floats, as_names
from audit.inputs.policy import Attribute
from audit.inputs.ranges import find_quartile_tops, name_ranges
from audit.inputs.video_labels import label_videos
from audit.stats.arrays import Bools, Floats, Ints

MAX_CATEGORIES = 20
FEWEST_TO_DETERMINE_LABEL = 10
"""With fewer real videos or fakes, an attribute may follow the label by chance."""
POOLED = "all smaller groups"
EVERYONE_ELSE = "everyone else"
AND = " & "


def intersection_name(*parts: str) -> str:
    """Name an intersection of attributes, or one of its groups."""
    return AND.join(parts)


@dataclass(frozen=True, eq=False)
class Grouping:
    """A categorical attribute, or an intersection of two."""

    attributes: tuple[str, ...]
    groups: tuple[str, ...]
    """As declared, or else largest first, and `unknown` last."""
    reference: str
    codes: Mapping[Role, Ints]
    """For each video, the position of its group in `groups`."""
    pooled: int = 0
    """How many small categories became `POOLED`."""
    has_ranges: bool = False
    """Whether the groups are the default ranges of a number."""
    outside: int = 0
    """How many videos have a value that is in none of the user's bands."""
    parts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each group of an intersection, its group in each of the attributes."""

    @property
    def name(self) -> str:
        return intersection_name(*self.attributes)

    @property
    def is_intersection(self) -> bool:
        return len(self.attributes) > 1

    @property
    def known(self) -> tuple[str, ...]:
        return tuple(group for group in self.groups if group != UNKNOWN)

    @property
    def compared(self) -> tuple[str, ...]:
        return tuple(group for group in self.known if group != self.reference)

    def end_of(self, group: str) -> Literal["lowest", "highest"] | None:
        """Say whether a band is the lowest or the highest. None for any other group."""
        if not self.has_ranges or group not in self.compared:
            return None
        is_lower = self.groups.index(group) < self.groups.index(self.reference)
        return "lowest" if is_lower else "highest"

    def members(self, group: str, role: Role, rows: Ints) -> Bools:
        members: Bools = self.codes[role][rows] == self.groups.index(group)
        return members

    def values(self, role: Role) -> pd.Series[str]:
        return pd.Series(self.groups, dtype="str").take(self.codes[role]).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class NumericAttribute:
    """A numeric attribute; NaN where it is not known."""

    name: str
    values: Mapping[Role, Floats]


def build_grouping(
    data: AuditData, attribute: str, reference: str | None, declared: Sequence[str] = ()
) -> Grouping:
    """Group the videos by a categorical attribute, and pool its rarest values."""
    _refuse_measurement(data, attribute)
    labels = {
        role: column.fillna(UNKNOWN) for role, column in label_videos(data, attribute).items()
    }
    ranked = _rank_by_size(data, labels)
    reference = _match_reference(data, attribute, reference, ranked)
    small = [group for group in ranked[MAX_CATEGORIES:] if group != reference]
    if len(small) < 2:
        return _encode((attribute,), labels, _order_as_declared(ranked, declared), reference)
    labels = {role: column.mask(column.isin(small), POOLED) for role, column in labels.items()}
    kept = [group for group in ranked if group not in small]
    return replace(_encode((attribute,), labels, [*kept, POOLED], reference), pooled=len(small))


def find_bandings(attributes: Mapping[str, Attribute]) -> dict[str, Banding]:
    """Read the bands of each attribute that has some."""
    banded = {name: stated for name, stated in attributes.items() if stated.bands}
    return {name: Banding.of(name, each.bands or (), each.order) for name, each in banded.items()}


def build_bands(
    data: AuditData, banding: Banding, reference: str | None, scale: NumericAttribute | None
) -> Grouping:
    """Group the videos by the user's bands. `scale` has the values, if they are a number's."""
    attribute = banding.attribute
    if scale is None:
        _refuse_measurement(data, attribute)
    values = (
        {role: pd.Series(scale.values[role]) for role in ROLES}
        if scale
        else label_videos(data, attribute)
    )
    labels = {role: banding.label(values[role]) for role in ROLES}
    face, body = (
        ((labels[role] == UNKNOWN) & values[role].notna() & ~values[role].isin([UNKNOWN]))
        for role in ROLES
    )
    outside = data.count_videos((face | body).to_numpy(dtype=bool))
    ranked = _rank_by_size(data, labels)
    if outside and (not ranked or banding.has_single_values):
        example = as_names(pd.concat([values["face"][face], values["body"][body]]).head(1)).iloc[0]
        raise AuditError(
            f"The bands {', '.join(banding.names)} leave out values of {attribute}, such as "
            f"{example}. Write each as a range on the scale of those values, as in 18-30 or 46+."
        )
    reference = _match_reference(data, attribute, reference, ranked)
    return replace(_encode((attribute,), labels, list(banding.names), reference), outside=outside)


def _refuse_measurement(data: AuditData, attribute: str) -> None:
    if data.measurement(attribute):
        raise AuditError(
            f"{attribute!r} is a measurement of each video, and no group of people. Audit it with "
            f'--numeric {attribute}, or with kind = "number" in audit.toml.'
        )


def determines_label(data: AuditData, grouping: Grouping) -> bool:
    """Tell whether each group has only real videos or only fakes, as a column of methods does."""
    codes = np.concatenate([grouping.codes[role] for role in ROLES])
    fake = np.tile(data.fake, len(ROLES))
    known = (codes < len(grouping.known)) & np.tile(data.labelled, len(ROLES))
    of_fakes, of_real = codes[known & fake], codes[known & ~fake]
    enough = min(len(of_fakes), len(of_real)) >= len(ROLES) * FEWEST_TO_DETERMINE_LABEL
    return enough and not np.isin(np.unique(of_fakes), of_real).any()


def build_intersection(data: AuditData, first: Grouping, second: Grouping) -> Grouping | None:
    """Cross two attributes. None if nobody has both labels."""
    labels = {}
    for role in ROLES:
        a = first.values(role)
        b = second.values(role)
        labels[role] = (a + AND + b).mask((a == UNKNOWN) | (b == UNKNOWN), UNKNOWN)
    ranked = _rank_by_size(data, labels)
    if not ranked:
        return None
    both = intersection_name(first.reference, second.reference)
    reference = both if both in ranked else ranked[0]
    parts = {intersection_name(*pair): pair for pair in product(first.known, second.known)}
    crossed = _encode(first.attributes + second.attributes, labels, ranked, reference)
    return replace(crossed, parts=parts)


def build_numeric_attribute(data: AuditData, attribute: str) -> NumericAttribute:
    def convert(column: pd.Series) -> pd.Series[float]:
        numbers = as_floats(column)
        lost = as_names(column[numbers.isna()].dropna())
        if len(wrong := lost[lost != UNKNOWN]):
            raise AuditError(
                f"{attribute!r} is to be a number, but has the value {wrong.iloc[0]!r}. Leave "
                f"unknown values empty, or audit it as a category with --group {attribute}."
            )
        return numbers

    labels = label_videos(data, attribute, convert)
    return NumericAttribute(attribute, {r: labels[r].to_numpy(np.float64) for r in ROLES})


def build_ranges(data: AuditData, scale: NumericAttribute) -> Grouping | None:
    """Group people into the lowest quarter, the middle half and the highest quarter of a number.

    The middle is the reference, so that harm at both ends shows. None if the number does not vary.
    A measurement groups videos in the same way.
    """
    numbers = scale.values["face"]
    if data.is_reduced:
        numbers = _list_by_person(data, scale)
    elif not data.measurement(scale.name):  # Each person counts once.
        numbers = np.full(data.clusters.n_people, np.nan)
        for role in ROLES:
            known = ~np.isnan(scale.values[role])
            numbers[data.clusters.person(role)[known]] = scale.values[role][known]
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) == 0 or np.ptp(numbers) == 0:
        return None
    tops = find_quartile_tops(numbers)
    ranges = list(name_ranges(tops, numbers, tops))
    labels = {role: name_ranges(scale.values[role], numbers, tops) for role in ROLES}
    middle = name_ranges(np.quantile(numbers, [0.5], method="lower"), numbers, tops)[0]
    return replace(_encode((scale.name,), labels, ranges, middle), has_ranges=True)


def _list_by_person(data: AuditData, scale: NumericAttribute) -> Floats:
    """List each number once for each of its people, or for every so many of very many."""
    rows = data.splits[ALL]
    values = {role: scale.values[role][rows] for role in ROLES}
    numbers = np.unique(np.concatenate(list(values.values())))
    numbers = numbers[~np.isnan(numbers)]
    people = np.array(
        [data.count_people({role: rows[values[role] == n] for role in ROLES}) for n in numbers]
    )
    return np.repeat(numbers, np.ceil(people / math.ceil(people.sum() / 1e6 + 1e-9)).astype(int))


def _rank_by_size(data: AuditData, labels: Mapping[Role, pd.Series[str]]) -> list[str]:
    """Rank the known groups by their people, then their videos, then their names."""
    codes, groups = pd.factorize(pd.concat([labels[role] for role in ROLES]), sort=True)
    rows = data.splits[ALL]
    face, body = (part[rows] for part in np.split(codes, 2))
    videos = np.add(*(data.weights[rows].sum_by(each, size=len(groups)) for each in (face, body)))
    if data.is_reduced:
        people = np.array(
            [
                data.count_people({"face": rows[face == code], "body": rows[body == code]})
                for code in range(len(groups))
            ]
        )
    else:
        clusters = data.clusters
        keys = codes * clusters.n_people + np.concatenate([clusters.face, clusters.body])
        people = np.bincount(pd.unique(keys) // clusters.n_people)
    return [group for group in groups[np.lexsort((-videos, -people))] if group != UNKNOWN]


def _order_as_declared(ranked: list[str], declared: Sequence[str]) -> list[str]:
    """Put the declared groups first, and among them those that nobody is in."""
    found = {_loosen(group): group for group in ranked}
    named = [found.get(_loosen(group), group) for group in declared]
    listed = [group for group in dict.fromkeys([*named, *ranked]) if group.casefold() != UNKNOWN]
    if len(listed) > MAX_CATEGORIES:
        return [group for group in listed if group in ranked]
    return listed


def _loosen(group: str) -> str:
    """Spell a group for comparison. A spreadsheet may write every code as `1.0` or `1,0`."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", group.strip().casefold())


def _match_reference(data: AuditData, attribute: str, wanted: str | None, ranked: list[str]) -> str:
    if not ranked:
        ids = "speaker" if data.medium == "voice" else "face_id, body_id or person"
        raise AuditError(
            f"No {data.nouns.item} has a value for {attribute!r}. Check that the people's ids "
            f"match the {ids} column of the {data.nouns.items}."
        )
    if wanted is None:
        return ranked[0]
    for group in ranked:
        if _loosen(group) == _loosen(wanted):
            return group
    raise AuditError(
        f"The reference group {wanted!r} is not among the values of {attribute!r}. "
        f"Choose one of: {', '.join(ranked[: 2 * MAX_CATEGORIES])}."
    )


def _encode(
    attributes: tuple[str, ...],
    labels: Mapping[Role, pd.Series[str]],
    known: list[str],
    reference: str,
) -> Grouping:
    """Build a grouping from each video's label in each role."""
    anyone_unknown = any((column == UNKNOWN).any() for column in labels.values())
    groups = pd.Index([*known, UNKNOWN] if anyone_unknown else known)
    codes = {}
    for role, column in labels.items():
        positions, names = pd.factorize(column)
        codes[role] = groups.get_indexer(names).astype(np.int64)[positions]
    return Grouping(attributes, tuple(groups), reference, codes)
