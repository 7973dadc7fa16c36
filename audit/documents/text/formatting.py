"""Numbers, rates and lists as text, the same in every document and on the terminal."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from audit.inputs.data import ALL
from audit.inputs.measures import BY_RATE, MEASURES
from audit.record.dataset import Count
from audit.record.fields import Interval
from audit.record.schema import Record
from audit.text import plural

UNDEFINED = "n/a"
_MOST_DECIMALS = 4


def format_number(value: float | None, digits: int = 2) -> str:
    if value is None:
        return UNDEFINED
    if math.isinf(value):
        return "unbounded"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    text = f"{value:z.{digits}f}"
    return "≈0" if value and not float(text) else text  # Not quite 0 must not read as none.


def format_apart(value: float, marks: Iterable[float | None], digits: int = 2) -> str:
    """Format a number, with more digits where rounding would put it on a mark such as a limit."""
    others = [mark for mark in marks if mark is not None and mark != value]
    for shown in range(digits, digits + 3):
        text = format_number(value, shown)
        if all(format_number(mark, shown) != text for mark in others):
            break
    return text


def format_percent(value: float | None) -> str:
    """Format a share to one decimal, or to more where it would read as none or as all."""
    if value is None:
        return UNDEFINED
    if 0 < abs(value) < 0.01 or 0.999 < value < 1:
        return format_shares(value, significant=2)[0]
    return f"{format_number(100 * value, 1)}%"


def format_shares(*shares: float, significant: int = 3) -> list[str]:
    """Format shares that are compared as percentages, all with the same number of decimals.

    The largest has so many significant digits, and none is rounded to none or to all.
    """
    percents = [100 * share for share in shares]
    largest = max(map(abs, percents), default=0)
    nearest = min(filter(None, (min(abs(x), abs(100 - x)) for x in percents)), default=100)
    needed = significant - 1 - math.floor(math.log10(largest or 100))
    decimals = min(max(needed, -math.floor(math.log10(nearest)), 0), _MOST_DECIMALS)
    while decimals and all(format_number(x, decimals).endswith("0") for x in percents):
        if any(x and not round(x, decimals - 1) for x in percents):
            break
        decimals -= 1
    return [f"{format_number(x, decimals)}%" for x in percents]


def format_share(share: float | None) -> str:
    """Format one share to three digits, as papers give an equal error rate, or under 1% to two."""
    if share is None:
        return UNDEFINED
    return format_shares(share, significant=2 if share < 0.01 else 3)[0]


def format_share_interval(figure: Interval) -> str:
    """Format a share, with its interval if it has one."""
    limits = format_limits(figure)
    return format_share(figure.value) + (f" ({limits})" if limits else "")


def format_limits(figure: Interval) -> str:
    """Format the interval of a share, or give no text where there is none."""
    if figure.low is None or figure.high is None:
        return ""
    ends = figure.low, figure.high
    is_wide = figure.low < figure.high / 2
    return " to ".join(map(format_share, ends) if is_wide else format_shares(*ends))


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


def count_people(count: float) -> str:
    return plural(count, "person", "people")


def count_units(record: Record, count: float) -> str:
    """Count the pieces of evidence: people, or the clips that stand in for them."""
    nouns = record.nouns
    if record.overview.unit == "person":
        return nouns.count_people(count)
    return plural(count, nouns.adapt("clip"))


def format_of_people(record: Record) -> str:
    """Say of how many people a set is, as in " of 102 people", if that is known."""
    overview = record.overview
    count = overview.splits[ALL].people
    if overview.estimated:
        return f" of {plural(count, 'estimated person', 'estimated people')}"
    return "" if overview.unidentified_videos else f" of {record.nouns.count_people(count)}"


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
