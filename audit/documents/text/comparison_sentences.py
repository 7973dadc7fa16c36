"""One comparison in sentences: what is compared, who is worse off, and by how much."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from audit.documents.text import terms
from audit.documents.text.formatting import (
    UNDEFINED,
    capitalize_first,
    format_apart,
    format_number,
    format_percent,
    format_value,
    humanize,
    join_columns,
)
from audit.inputs.groups import EVERYONE_ELSE
from audit.inputs.measures import MEASURES, Harm, Kind
from audit.nouns import VIDEOS, Nouns
from audit.record.comparison import Comparison
from audit.stats.contrasts import divide
from audit.text import plural

ERRORS_LEAN = "This is a gap in scores, and the errors lean the same way."

HARM_PHRASES = {
    Harm.ACCUSED: "wrongly accused more often",
    Harm.UNPROTECTED: "less protected from fakes",
    Harm.UNANSWERED: "left without an answer more often",
    Harm.MISJUDGED: "judged less accurately",
}
"""The words for each harm in a sentence that compares two groups."""
_SCORE_SHIFTS = {
    "real_score_shift": (
        "Real {items} of the “{worse}” group score nearer to fake than those of the “{other}” group"
    ),
    "fake_score_shift": (
        "Fakes of the “{worse}” group score nearer to real than those of the “{other}” group"
    ),
    "separation_shift": (
        "Real {items} and fakes of the “{worse}” group score closer together than those of the "
        "“{other}” group"
    ),
}


@dataclass(frozen=True)
class Ratio:
    """A ratio of two rates, with its interval and the limits that it is held to."""

    value: float
    low: float
    high: float
    band: tuple[float, float] = (1.0, 1.0)

    def invert(self) -> Ratio:
        """Give the ratio of the same two rates, the other way round."""
        least, most = self.band
        band = divide(1, most), divide(1, least)
        return Ratio(divide(1, self.value), divide(1, self.high), divide(1, self.low), band)

    @property
    def limit(self) -> float:
        """The limit on the side that the ratio lies on."""
        return round(self.band[self.value > 1], 3)

    def __str__(self) -> str:
        value, low, high = (
            format_apart(figure, (1, self.limit)) for figure in (self.value, self.low, self.high)
        )
        if math.isinf(self.value):
            return f"at least {low} times as often" if self.low > 1 else "too rare for a ratio"
        upper = "or more" if math.isinf(self.high) else f"to {high}"
        return f"{value} times as often (interval {low} {upper})"


def format_gap(measure: str, value: float | None, marks: Sequence[float | None] = ()) -> str:
    """Format the estimate of a gap or one end of its interval, so that it reads as no mark."""
    is_difference = MEASURES[measure].kind in (Kind.MEAN, Kind.LOSS, Kind.AUC)
    return UNDEFINED if value is None else format_apart(value, marks, 3 if is_difference else 2)


def format_estimate(row: Comparison) -> str:
    return format_gap(row.measure, row.estimate, (row.band_low, row.band_high))


def format_interval(row: Comparison) -> str:
    if row.low is None:
        return UNDEFINED
    marks = row.band_low, row.band_high, 1.0 if MEASURES[row.measure].is_ratio else None
    return " to ".join(format_gap(row.measure, end, marks) for end in (row.low, row.high))


def name_attack(row: Comparison) -> str:
    """Give the words to append to a comparison that is on the fakes of one kind only."""
    return "" if row.attack is None else f", on the attack “{row.attack}”"


def _name_attribute(row: Comparison) -> str:
    return humanize(row.attribute_of_people)


def name_worse_off(row: Comparison, nouns: Nouns = VIDEOS) -> str:
    """Say who is worse off, and in which way."""
    if row.worse_off is None or row.harm is None:
        return name_comparison(row, nouns)
    harm = nouns.adapt(MEASURES[row.measure].score_gap) or HARM_PHRASES[row.harm]
    if row.group is None:
        return f"{capitalize_first(humanize(row.worse_off))}: {harm}"
    other = row.reference if row.worse_off == row.group else row.group
    who = f"{_name_attribute(row).capitalize()} “{row.worse_off}”"
    return f"{who}: {harm} than “{other}”{name_attack(row)}"


def name_comparison(row: Comparison, nouns: Nouns = VIDEOS, *, plain: bool = False) -> str:
    """Say what is compared, without taking sides. `plain` uses the report's words."""
    title = terms.name_measure(row.measure) if plain else MEASURES[row.measure].title
    title = nouns.adapt(title)
    attribute = _name_attribute(row).capitalize()
    if row.group is None:
        return f"{attribute} and {title}"
    return f"{attribute} “{row.group}” against “{row.reference}”, {title}{name_attack(row)}"


def describe_gap(row: Comparison, confidence: float, nouns: Nouns = VIDEOS) -> str:
    """Say how large a gap is and how certain, in technical terms."""
    if row.tests_scores:
        return f"{describe_score_shift(row, confidence, nouns)} {ERRORS_LEAN}"
    if row.judged_among_like:
        return _describe_judged_within_strata(row.as_judged, confidence, nouns)
    measure = MEASURES[row.measure]
    sure = f"{100 * confidence:g}% interval {format_interval(row)}"
    ours_from, theirs_from = (
        plural(n or 0, nouns.adapt("clip")) if row.lacks_ids else nouns.count_people(n or 0)
        for n in (row.people, row.reference_people)
    )
    if row.group is None:
        return f"Gini coefficient {format_estimate(row)} ({sure}; {ours_from})."
    ours, theirs = (format_value(row.measure, value) for value in (row.value, row.reference_value))
    sides = (
        f"{ours} for “{row.group}” ({ours_from}) and {theirs} for “{row.reference}” ({theirs_from})"
    )
    size = f"{'ratio' if measure.is_ratio else 'difference'} {format_estimate(row)}"
    return f"The {measure.title} is {sides}: {size}, {sure}."


def describe_score_shift(row: Comparison, confidence: float, nouns: Nouns) -> str:
    """Tell a test of scores by its own figure, which is a difference of mean normal scores."""
    assert row.estimate is not None
    assert row.low is not None
    assert row.high is not None
    worse, other = (row.group, row.reference)[:: 1 if row.estimate > 0 else -1]
    low, high = sorted(math.copysign(1, row.estimate) * end for end in (row.low, row.high))
    seen = _SCORE_SHIFTS[row.measure].format(worse=worse, other=other, items=nouns.items)
    return (
        f"{seen}, by {format_number(abs(row.estimate))} standard deviations "
        f"({100 * confidence:g}% interval {format_number(low)} to {format_number(high)})."
    )


def describe_parts(parts: Sequence[Comparison]) -> str:
    """Say in which subgroups a finding is established too. The clearest comes first."""
    if not parts:
        return ""
    row = parts[0].as_judged
    figures = row.estimate, row.low, row.high
    worse, other, ratio = _put_worse_first(row.group, row.reference, *figures)
    start = "It is established too for"
    if len(parts) > 1:
        start = f"It is established in {len(parts):,} subgroups too, most clearly for"
    return f"{start} “{worse}” against “{other}”{name_attack(row)}: {ratio}."


def describe_stricter_gap(row: Comparison, nouns: Nouns) -> str:
    gap = row.at_stricter_threshold
    assert gap is not None
    worse, other, ratio = _put_worse_first(
        row.group, gap.reference, gap.estimate, gap.low, gap.high
    )
    return (
        f"At a stricter threshold, set to flag {format_percent(gap.fpr)} of real {nouns.items}, a "
        f"gap is clear for {_name_attribute(row)} “{worse}” against “{other}”: wrongly flagged "
        f"{ratio}."
    )


def _put_worse_first(
    group: str | None, reference: str | None, *figures: float | None
) -> tuple[str | None, str | None, Ratio]:
    """Give the side with more errors, the other side, and the ratio of their rates."""
    value, low, high = (figure or 0.0 for figure in figures)
    ratio = Ratio(value, low, high)
    return (reference, group, ratio.invert()) if value < 1 else (group, reference, ratio)


def _describe_judged_within_strata(row: Comparison, confidence: float, nouns: Nouns) -> str:
    measure = MEASURES[row.measure]
    columns = join_columns(row.adjusted_for)
    title = terms.name_measure(row.measure)
    size = f"{format_estimate(row)} {'times' if measure.is_ratio else 'from'} that"
    return (
        f"Among {nouns.items} alike in {columns}, the {title} of “{row.group}” is {size} of "
        f"“{row.reference}” ({100 * confidence:g}% interval {format_interval(row)}). Over all "
        f"{nouns.items}, it is {format_value(row.measure, row.value)} against "
        f"{format_value(row.measure, row.reference_value)}."
    )


def name_harm(row: Comparison, nouns: Nouns) -> str:
    """Write a finding's heading: the harm, and to whom."""
    if row.worse_off is None or row.harm is None:
        return name_comparison(row, nouns)
    who = f"{_name_attribute(row)} “{row.worse_off}”"
    if row.group is None:
        who = humanize(row.worse_off)
    if row.worse_off == EVERYONE_ELSE:
        who = f"all but {_name_attribute(row)} “{row.group}”"
    harm = nouns.adapt(MEASURES[row.measure].score_gap) or row.harm
    return f"{harm.capitalize()}: {who}{name_attack(row)}"


def describe_stratified_gap(row: Comparison, nouns: Nouns) -> str:
    """Say what becomes of a finding within strata, if it was stratified by any column."""
    named = row.explained_by or row.adjusted_for
    if not named or row.judged_among_like:
        return ""
    columns = join_columns(named)
    is_ratio = MEASURES[row.measure].is_ratio
    sentences = [f"It was also checked among {nouns.items} that are alike in {columns}."]
    if row.explained_by:
        sentences = [f"Most of this gap goes with {columns}."]
    if is_ratio:
        sentences.append(
            f"Among like {nouns.items}, the rate of “{row.group}” is "
            f"{format_number(row.adjusted_estimate)} times that of “{row.reference}” "
            f"({format_number(row.adjusted_low)} to {format_number(row.adjusted_high)})."
        )
    if _is_reversed(row, null=1.0 if is_ratio else 0.0):
        sentences.append("There the gap is reversed, and the other group is worse off.")
    if row.explained_by:
        sentences.append(f"It is still a gap for the {nouns.people} who meet it.")
    return " ".join(sentences)


def _is_reversed(row: Comparison, null: float) -> bool:
    if row.estimate is None or row.adjusted_low is None or row.adjusted_high is None:
        return False
    return row.adjusted_high < null if row.estimate > null else row.adjusted_low > null


def describe_overlap(row: Comparison) -> str:
    if not row.inseparable_from:
        return ""
    columns = join_columns(row.inseparable_from)
    return f"The groups hardly overlap in {columns}, so the two cannot be told apart."
