"""Strata of videos, by any of their columns or by another attribute of their people."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.inputs.bands import Banding
from audit.inputs.data import NO_VALUE, ROLES, UNKNOWN, AuditData, Role, as_floats, as_names
from audit.inputs.groups import find_bandings
from audit.inputs.policy import Policy
from audit.inputs.ranges import name_ranges
from audit.inputs.video_labels import Conversion, find_label_columns, label_videos
from audit.rule import MOST_UNBANDED
from audit.stats.arrays import Ints

ATTACK_COLUMNS = ("method", "attack", "generator")
"""The usual names of the column that says how a fake was made."""
VIDEO_KIND_COLUMNS = (*ATTACK_COLUMNS, "augmentation", "compression", "lighting")
SITE_COLUMNS = ("site", "studio", "session")
MAX_STRATA = 50

_SKIN = re.compile("skin|fitzpatrick|monk|lightness|complexion")
_DESCENT = re.compile("race|ethnic")


@dataclass(frozen=True, eq=False)
class Stratification:
    """Each video's stratum in one column, or in several at once."""

    columns: tuple[str, ...]
    names: tuple[str, ...]
    codes: Mapping[Role, Ints]
    of_skin: bool = False
    """Whether the column is a measurement that is read off the skin."""

    @property
    def name(self) -> str:
        return "; ".join(self.columns)

    def can_confound(self, attribute: str) -> bool:
        """Tell whether these strata may be treated as a confounder of the attribute.

        Skin, and descent beside race, are part of the group itself, so they never explain a gap.
        """
        if self.of_skin or any(_SKIN.search(column) for column in self.columns):
            return False
        is_of_descent = _SKIN.search(attribute) or _DESCENT.search(attribute)
        return not (is_of_descent and any(map(_DESCENT.search, self.columns)))


def list_strata_columns(data: AuditData, policy: Policy) -> list[str]:
    """List the columns that the policy names, and the usual ones that the set has."""
    usual = [name for name in (*VIDEO_KIND_COLUMNS, *SITE_COLUMNS) if name in data.videos]
    usual = [name for name in usual if name not in policy.attributes]
    return list(dict.fromkeys([*policy.strata, *policy.adjust_for, *usual]))


def build_stratifications(data: AuditData, policy: Policy) -> list[Stratification]:
    """Make the strata of each column. A usual column with one value or too many is left out."""
    found = []
    named = (*policy.strata, *policy.adjust_for)
    bandings = find_bandings(policy.attributes)
    for column in list_strata_columns(data, policy):
        strata = stratify_by(data, column, bandings.get(column))
        if column in named and len(strata.names) > MAX_STRATA:
            raise AuditError(
                f"The column {column!r} has {len(strata.names)} values, and strata allow "
                f"{MAX_STRATA}. Put its values into bands first."
            )
        if column in named or 1 < len(strata.names) <= MAX_STRATA:
            found.append(strata)
    return found


def stratify_by(data: AuditData, column: str, banding: Banding | None = None) -> Stratification:
    measurement = data.measurement(column)
    if banding:
        values = label_videos(data, column, as_floats if measurement else as_names)
        names = {role: banding.label(values[role]) for role in ROLES}
    else:
        names = _name_strata(data, column)
    strata = _encode((column,), names)
    return replace(strata, of_skin=measurement is not None and measurement.of_skin)


def cross_strata(parts: Sequence[Stratification]) -> Stratification:
    """Cross several stratifications, so that a stratum's videos are alike in all of them."""
    if len(parts) == 1:
        return parts[0]
    values = {}
    for role in ROLES:
        texts = [pd.Series(np.take(part.names, part.codes[role]), dtype="str") for part in parts]
        values[role] = texts[0].str.cat(pd.concat(texts[1:], axis=1), sep="; ")
    return _encode(tuple(column for part in parts for column in part.columns), values)


def read_strata_column(data: AuditData, column: str, convert: Conversion) -> dict[Role, pd.Series]:
    """Read each video's value from a column of the videos, or else from its people's labels."""
    if column in data.videos and column not in data.people.columns[1:]:
        return dict.fromkeys(ROLES, convert(data.videos[column]))
    if column not in data.people.columns[1:] and not find_label_columns(data, column):
        on_offer = [n for n in (*data.videos.columns, *data.people.columns[1:]) if " " not in n]
        raise AuditError(
            f"There is no column {column!r} to make strata from. "
            f"The videos have: {', '.join(on_offer)}."
        )
    return label_videos(data, column, convert)


def _name_strata(data: AuditData, column: str) -> dict[Role, pd.Series[str]]:
    names = read_strata_column(data, column, as_names)
    distinct = names["face"].dropna().drop_duplicates()
    # A column that is audited as groups too keeps its names, and `NA` may be one of them.
    known = distinct[~distinct.str.lower().isin((UNKNOWN, *NO_VALUE))]
    if len(known) <= MOST_UNBANDED or as_floats(known).isna().any():
        return {role: text.fillna(UNKNOWN) for role, text in names.items()}
    floats = read_strata_column(data, column, as_floats)
    numbers = {role: values.to_numpy(np.float64) for role, values in floats.items()}
    tops = np.unique(np.nanquantile(numbers["face"], [0.2, 0.4, 0.6, 0.8, 1], method="lower"))
    return {role: name_ranges(numbers[role], numbers["face"], tops) for role in ROLES}


def _encode(columns: tuple[str, ...], values: Mapping[Role, pd.Series[str]]) -> Stratification:
    codes, names = pd.factorize(pd.concat([values[role] for role in ROLES]), sort=True)
    face, body = np.split(codes.astype(np.int64), 2)
    return Stratification(columns, tuple(names), {"face": face, "body": body})
