"""Numbers and comparisons in plain words, the same in every document and on the terminal."""

from __future__ import annotations

import math

from audit.comparison import Comparison
from audit.measures import MEASURES, Kind
from audit.stats.power import MOST_PEOPLE

UNDEFINED = "n/a"


def number(value: float | None, digits: int = 2) -> str:
    if value is None:
        return UNDEFINED
    if math.isinf(value):
        return "unbounded"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    text = f"{value:.{digits}f}"
    return "≈0" if value and not float(text) else text  # Not quite 0 must not read as none.


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{number(100 * value, 1)}%"


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else number(value, 3)


def plural(count: float, one: str, many: str | None = None) -> str:
    return f"{count:,.0f} {one if count == 1 else many or one + 's'}"


def people(count: float) -> str:
    return plural(count, "person", "people")


def spaced(name: str) -> str:
    return name.replace("_", " ")


def reading(measure: str, value: float | None) -> str:
    """One side's rate or mean."""
    return percent(value) if MEASURES[measure].is_ratio else number(value, 3)


def gap(measure: str, value: float | None) -> str:
    """An estimate, or one of its limits."""
    is_difference = MEASURES[measure].kind in (Kind.MEAN, Kind.LOSS, Kind.AUC)
    return number(value, 3 if is_difference else 2)


def estimate(row: Comparison) -> str:
    """With more digits where rounding would put it on the limit that it is past."""
    limits = [limit for limit in (row.band_low, row.band_high) if limit != row.estimate]
    text = gap(row.measure, row.estimate)
    on_limit = any(limit is not None and gap(row.measure, limit) == text for limit in limits)
    return number(row.estimate, 4) if on_limit else text


def interval(row: Comparison) -> str:
    if row.low is None:
        return UNDEFINED
    return f"{gap(row.measure, row.low)} to {gap(row.measure, row.high)}"


def headline(row: Comparison) -> str:
    """Who is worse off, and in which way."""
    if row.worse_off is None or row.harm is None:
        return subject(row)
    harm = row.harm if "less" in row.harm else f"{row.harm} more often"
    if row.group is None:
        return f"People of {spaced(row.worse_off)}: {harm}"
    other = row.reference if row.worse_off == row.group else row.group
    return f"{spaced(row.attribute).capitalize()} “{row.worse_off}”: {harm} than “{other}”"


def subject(row: Comparison) -> str:
    """What is compared, without taking sides."""
    title = MEASURES[row.measure].title
    if row.group is None:
        return f"{spaced(row.attribute).capitalize()} and {title}"
    return f"{spaced(row.attribute).capitalize()} “{row.group}” against “{row.reference}”, {title}"


def evidence(row: Comparison, confidence: float) -> str:
    """How large the gap is, and how sure."""
    measure = MEASURES[row.measure]
    sure = f"{100 * confidence:g}% interval {interval(row)}"
    if row.group is None:
        return f"Gini coefficient {estimate(row)} ({sure}; {people(row.people)})."
    ours, theirs = (reading(row.measure, value) for value in (row.value, row.reference_value))
    sides = (
        f"{ours} for “{row.group}” ({people(row.people)}) and "
        f"{theirs} for “{row.reference}” ({people(row.reference_people or 0)})"
    )
    size = f"{'ratio' if measure.is_ratio else 'difference'} {estimate(row)}"
    return f"The {measure.title} is {sides}: {size}, {sure}."


def what_would_settle(row: Comparison) -> str:
    """For an inconclusive comparison."""
    if row.more_people is None:
        return ""
    if math.isinf(row.more_people):
        return f"over {MOST_PEOPLE:,} a side, since the estimate lies so near the limit"
    if row.group is None:
        return f"about {row.more_people:,.0f} more people"
    sides = (row.group, row.more_people), (row.reference, row.more_reference_people)
    return "about " + " and ".join(f"{more:,.0f} more “{name}”" for name, more in sides if more)
