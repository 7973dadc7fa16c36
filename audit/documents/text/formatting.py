"""Numbers, rates and lists as text, the same in every document and on the terminal."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from audit.inputs.data import ALL
from audit.inputs.measures import BY_RATE, MEASURES
from audit.record.dataset import Count, Overview
from audit.record.fields import Interval
from audit.text import plural

UNDEFINED = "n/a"
_BASES = (100, 1_000, 10_000, 100_000, 1_000_000)


def format_number(value: float | None, digits: int = 2) -> str:
    if value is None:
        return UNDEFINED
    if math.isinf(value):
        return "unbounded"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    text = f"{value:z.{digits}f}"
    return "≈0" if value and not float(text) else text  # Not quite 0 must not read as none.


def format_percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{format_number(100 * value, 1)}%"


def format_points(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return f"{100 * value:+.1f}" if abs(value) >= 0.0005 else "0.0"


def format_p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else format_number(value, 3)


def format_measurement(value: float) -> str:
    """Format a measurement to three significant digits."""
    return f"{float(f'{value:.3g}'):,g}"


def format_rough_count(count: float) -> str:
    """Round an extrapolated count to two digits, since it is no more exact than that."""
    return f"{float(f'{count:.2g}'):,.0f}"


def format_value(measure: str, value: float | None) -> str:
    """Format one group's rate or mean in a measure."""
    return format_percent(value) if MEASURES[measure].is_ratio else format_number(value, 3)


def format_rate(name: str, value: float | None) -> str:
    """Format the value of a rate such as `fpr` or `auc`."""
    return format_value(BY_RATE[name].name, value)


def format_rate_interval(name: str, figure: Interval) -> str:
    """Format a rate, with its interval if it has one."""
    value = format_rate(name, figure.value)
    if figure.low is None:
        return value
    return f"{value} ({format_rate(name, figure.low)} to {format_rate(name, figure.high)})"


@dataclass(frozen=True)
class FrequencyScale:
    """A base for showing rates as counts, which people read more reliably than ratios."""

    base: int

    @classmethod
    def choose(cls, *rates: float | None) -> FrequencyScale:
        """Choose the smallest base at which no rate looks like none or like all."""
        distinct = {rate for rate in rates if rate is not None}
        partial = [rate for rate in distinct if 0 < rate < 1]
        for base in _BASES:
            counts = [round(base * rate) for rate in partial]
            # At 2 against 1, rounding could make or hide a gap of half.
            is_coarse = len(partial) > 1 and max(counts) < 5
            if not is_coarse and all(0 < count < base for count in counts):
                return cls(base)
        return cls(_BASES[-1])

    @property
    def whole(self) -> str:
        return f"{self.base:,}"

    def count(self, rate: float) -> str:
        return f"{round(self.base * rate):,}"


def format_frequency(rate: float) -> str:
    """Format one rate as a count, as in "37 of 100" or "4 of 1,000"."""
    scale = FrequencyScale.choose(rate)
    return f"{scale.count(rate)} of {scale.whole}"


def count_people(count: float) -> str:
    return plural(count, "person", "people")


def count_units(count: float, unit: str) -> str:
    """Count the pieces of evidence: people, or the clips that stand in for them."""
    return count_people(count) if unit == "person" else plural(count, "clip")


def format_of_people(overview: Overview) -> str:
    """Say of how many people a set is, as in " of 102 people", if that is known."""
    count = overview.splits[ALL].people
    if overview.estimated:
        return f" of {plural(count, 'estimated person', 'estimated people')}"
    return "" if overview.unidentified_videos else f" of {count_people(count)}"


def count_labels(count: Count) -> str:
    """Count videos by their labels, as in "90 real, 10 fake"."""
    unlabelled = f", {count.unlabelled:,} without a label" if count.unlabelled else ""
    return f"{count.real:,} real, {count.fake:,} fake{unlabelled}"


def join_with_and(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def join_columns(columns: Iterable[str]) -> str:
    return join_with_and([humanize(column) for column in columns])


def join_at_most(names: Sequence[str], most: int) -> str:
    """Join at most so many names, and count the rest."""
    if len(names) <= most:
        return join_with_and(names)
    return join_with_and([*names[:most], f"{len(names) - most} more"])


def join_sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def capitalize_first(text: str) -> str:
    """Start a sentence. Unlike `capitalize`, it leaves users' names as they are."""
    return text[:1].upper() + text[1:]


def truncate(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def humanize(name: str) -> str:
    return name.replace("_", " ")
