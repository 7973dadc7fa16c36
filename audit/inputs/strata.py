"""What videos can be alike in: any of their columns, or another attribute of their people."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.inputs.bands import banded, fifths
from audit.inputs.data import ROLES, UNKNOWN, AuditData, Role
from audit.inputs.groups import labels_of
from audit.inputs.numbers import means_unknown, parse_numbers
from audit.inputs.policy import Policy
from audit.stats.arrays import Ints

KINDS_OF_VIDEO = ("method", "augmentation", "compression", "lighting")
PLACES = ("site", "studio", "session")
MAX_STRATA = 50
MOST_UNBANDED = 10
"""A number with more values than this is cut into fifths."""

_SKIN = re.compile("skin|fitzpatrick|monk|lightness|complexion")
_DESCENT = re.compile("race|ethnic")


@dataclass(frozen=True, eq=False)
class Stratification:
    """Each video's stratum in one column, or in several at once."""

    columns: tuple[str, ...]
    names: tuple[str, ...]
    codes: Mapping[Role, Ints]
    of_skin: bool = False
    """It is a measurement that is read off the skin."""

    @property
    def name(self) -> str:
        return "; ".join(self.columns)

    def can_excuse(self, attribute: str) -> bool:
        """Whether it may be said to explain a gap. What is part of a group itself never does."""
        if self.of_skin or any(_SKIN.search(column) for column in self.columns):
            return False
        is_of_descent = _SKIN.search(attribute) or _DESCENT.search(attribute)
        return not (is_of_descent and any(map(_DESCENT.search, self.columns)))


def stratifications(data: AuditData, policy: Policy) -> list[Stratification]:
    """Read the columns that the policy names, and the usual ones that the set has."""
    found = []
    named = (*policy.strata, *policy.adjust_for)
    usual = [name for name in (*KINDS_OF_VIDEO, *PLACES) if name in data.videos]
    for column in dict.fromkeys([*named, *usual]):
        if column not in named and column in policy.attributes:
            continue
        strata = stratification_by(data, column)
        if column in named and len(strata.names) > MAX_STRATA:
            raise AuditError(
                f"The column {column!r} has {len(strata.names)} values, and strata allow "
                f"{MAX_STRATA}. Put its values into bands first."
            )
        if column in named or 1 < len(strata.names) <= MAX_STRATA:
            found.append(strata)
    return found


def stratification_by(data: AuditData, column: str) -> Stratification:
    measurement = data.measurement(column)
    strata = _encoded((column,), _values(data, column))
    return replace(strata, of_skin=measurement is not None and measurement.of_skin)


def crossed(parts: Sequence[Stratification]) -> Stratification:
    """Make the strata of videos that are alike in all of several columns."""
    if len(parts) == 1:
        return parts[0]
    values = {}
    for role in ROLES:
        texts = [pd.Series(np.take(part.names, part.codes[role]), dtype="str") for part in parts]
        values[role] = texts[0].str.cat(pd.concat(texts[1:], axis=1), sep="; ")
    return _encoded(tuple(column for part in parts for column in part.columns), values)


def _values(data: AuditData, column: str) -> dict[Role, pd.Series[str]]:
    if column in data.videos and column not in data.people.columns[1:]:
        values = dict.fromkeys(ROLES, data.videos[column])
    else:
        try:
            values = labels_of(data, column)
        except AuditError as error:
            on_offer = [*data.videos.columns, *data.people.columns[1:]]
            raise AuditError(
                f"There is no column {column!r} to make strata from. "
                f"The videos have: {', '.join(on_offer)}."
            ) from error
    distinct = pd.Series(values["face"].dropna().unique(), dtype="str")
    known = distinct[~means_unknown(distinct)]
    if len(known) <= MOST_UNBANDED or parse_numbers(known).isna().any():
        return {role: text.fillna(UNKNOWN) for role, text in values.items()}
    numbers = {role: np.asarray(parse_numbers(text), np.float64) for role, text in values.items()}
    tops = fifths(numbers["face"])
    return {role: banded(numbers[role], numbers["face"], tops) for role in ROLES}


def _encoded(columns: tuple[str, ...], values: Mapping[Role, pd.Series[str]]) -> Stratification:
    codes, names = pd.factorize(pd.concat([values[role] for role in ROLES]), sort=True)
    face, body = np.split(codes.astype(np.int64), 2)
    return Stratification(columns, tuple(names), {"face": face, "body": body})
