"""The bands into which a user cuts an attribute, such as age or skin tone."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from audit.errors import AuditError
from audit.inputs.data import UNKNOWN, as_floats, holds_numbers
from audit.inputs.spans import Span, read_span
from audit.stats.arrays import Floats, Ints

MOST_BANDS = 20
NO_BAND = -1

_NAMED = re.compile(r"(.+?)\s*(?:(?<![<>])=|:)\s*(.+)")


def _spell_bands(stated: Any) -> Any:
    """Also take `"1-3,4-6"`, `[[1, 3], [4, 6]]` and `{light = "1-3"}`."""

    def spell(band: Any) -> Any:
        return " to ".join(map(str, band)) if isinstance(band, list | tuple) else band

    if isinstance(stated, str):
        return re.split("[,;]", stated)
    if isinstance(stated, Mapping):
        return [f"{name}={spell(band)}" for name, band in stated.items()]
    return list(map(spell, stated)) if isinstance(stated, list | tuple) else stated


Bands = Annotated[
    tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...],
    BeforeValidator(_spell_bands),
    Field(min_length=1, max_length=MOST_BANDS),
]


@dataclass(frozen=True)
class Banding:
    """An attribute's bands, from the lowest to the highest."""

    attribute: str
    names: tuple[str, ...]
    spans: tuple[Span, ...]
    order: tuple[str, ...]
    """The attribute's values from least to most, if they are words. Otherwise it is empty."""

    @classmethod
    def of(cls, attribute: str, bands: Sequence[str], order: Sequence[str] | None) -> Banding:
        words = () if all(map(read_span, order or ())) else tuple(order or ())
        read = sorted((_read_band(attribute, b.strip(), words) for b in bands), key=lambda b: b[0])
        for (lower, first), (upper, second) in pairwise(read):
            if upper.low <= lower.high:
                raise AuditError(
                    f"The bands {first!r} and {second!r} of {attribute} overlap. Give each value "
                    "one band, as in 18-30 and 31-45, or 0 to under 0.5 and 0.5+."
                )
        spans, names = zip(*read, strict=True)
        if len({UNKNOWN, *map(str.casefold, names)}) <= len(names):
            raise AuditError(
                f"Each band of {attribute} needs a name of its own, other than {UNKNOWN}."
            )
        closed = (*(lower.reach(upper) for lower, upper in pairwise(spans)), spans[-1])
        return cls(attribute, names, closed, words)

    @property
    def has_single_values(self) -> bool:
        """Whether they look like the points at which to cut, as in 30, 45 and 60."""
        spans = map(read_span, self.names)
        return not self.order and all(span and span.low == span.high for span in spans)

    def place_numbers(self, low: Floats, high: Floats | None = None) -> Ints:
        """Number the band that holds each number or range, or give `NO_BAND`."""
        lows, highs = np.array([(span.low, span.high) for span in self.spans]).T
        places = lows.searchsorted(low, "right") - 1
        return np.where((low if high is None else high) <= highs[places], places, NO_BAND)

    def locate(self, value: str) -> Span:
        """Say where a label lies on the attribute's scale."""
        span = read_span(value, self.order)
        if span is None:
            scale = "in its order" if self.order else "a number, a Roman numeral or a range"
            raise AuditError(
                f"{self.attribute} has bands, and its value {value!r} is not {scale}. List its "
                "values from least to most as `order` in the policy. If that value stands for no "
                "label, name it with --unknown."
            )
        return span

    def label(self, values: pd.Series) -> pd.Series[str]:
        """Name each value's band. One that is outside every band is `UNKNOWN`, as a missing one."""
        codes, distinct = pd.factorize(values.mask(values.isin([UNKNOWN])))
        if holds_numbers(values) and not self.order:
            numbers = as_floats(pd.Series(distinct, dtype=values.dtype))
            places = self.place_numbers(np.asarray(numbers, np.float64))
        else:
            places = self._place_labels(list(map(str, distinct)))
        names = pd.array([*self.names, UNKNOWN], dtype="str")
        return pd.Series(names.take(np.append(places, NO_BAND)[codes]), values.index)

    def _place_labels(self, labels: list[str]) -> Ints:
        spans = list(map(self.locate, labels))
        places = self.place_numbers(*np.array([(s.low, s.high) for s in spans]).reshape(-1, 2).T)
        for label, span, place in zip(labels, spans, places, strict=True):
            if place == NO_BAND and any(map(span.meets, self.spans)):
                raise AuditError(
                    f"{self.attribute} has the value {label!r}, which lies only partly in a band. "
                    "Let the bands end where its own ranges do."
                )
        return places


def _read_band(attribute: str, band: str, order: Sequence[str]) -> tuple[Span, str]:
    name, span = band, read_span(band, order)
    if span is None and (named := _NAMED.fullmatch(band)):
        name, span = named[1], read_span(named[2], order)
    if span is None:
        advice = (
            "Write it as in 18-30, 46+, under 18, I-II or light=1-3. If the values are words, "
            "list them from least to most as `order` in the policy."
        )
        if order:
            advice = f"Name one of {', '.join(order)}, or two of them with 'to' between."
        raise AuditError(f"The band {band!r} of {attribute} cannot be read. {advice}")
    if span.low > span.high:
        raise AuditError(f"The band {band!r} of {attribute} is empty. Write its lower end first.")
    return span, name
