"""The sentences about limits on each group, for the gate and the documents."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from audit.documents.text import terms
from audit.documents.text.formatting import (
    UNDEFINED,
    capitalize_first,
    humanize,
    join_sentences,
    join_with_and,
)
from audit.inputs.policy import LimitKind
from audit.nouns import Nouns
from audit.record.comparison import Reason
from audit.record.group_limits import GroupLimit, Standing
from audit.text import plural

STANDINGS: dict[Standing, str] = {
    "breached": "breached",
    "met": "shown to be met",
    "not settled": "not settled",
    "not testable": "not testable",
}

_WHY_OPEN = {
    Reason.CORRECTION: "With several groups and limits tested, that could be chance.",
    Reason.MISSING_ANSWERS: "The videos without an answer could put it past the limit.",
    Reason.NO_IDS: "The videos do not say who is in them, so that settles nothing.",
    Reason.FEW_LABELS: "Too few of its videos are labelled to settle it.",
}
_MOST_DIGITS = 8


def state_limit(rate: str, kind: LimitKind, limit: float) -> str:
    """Word a limit, as in "a miss rate of at most 1.25 times everyone’s"."""
    title = terms.name_rate_in_sentence(rate)
    return f"{'an' if title[0] in 'aeiou' else 'a'} {title} of {format_limit(kind, limit)}"


def format_limit(kind: LimitKind, limit: float) -> str:
    """Give a limit as it was stated, as in "at most 0.125%"."""
    if kind == "times_everyone":
        return f"at most {limit:g} times everyone’s"
    return f"{humanize(kind)} {100 * limit:g}%"


def format_figure(row: GroupLimit) -> str:
    """Format what the limit is on, as in "2.11 (1.32 to 2.70)" or "2.2% (1.2% to 4.1%)"."""
    value, low, high = (_format_beside_limit(row, each) for each in vars(row.figure).values())
    return value if row.figure.low is None else f"{value} ({low} to {high})"


def name_group(row: GroupLimit) -> str:
    """Name a group with its attribute, as in "gender “male”"."""
    return f"{humanize(row.attribute)} “{row.group}”{' by body' if row.role == 'body' else ''}"


def describe_limit(row: GroupLimit, nouns: Nouns, confidence: float, who: str = "") -> str:
    """Say where a group stands against its limit, and by how much. `who` may name its people."""
    title = terms.name_rate_in_sentence(row.rate)
    subject = f"For {who or name_group(row)}, the {title}"
    allowed = format_limit(row.kind, row.limit)
    if row.standing == "not testable":
        return f"{subject} cannot be held to {allowed}: {_explain_untestable(row, nouns)}."
    value, low, high = (_format_beside_limit(row, each) for each in vars(row.figure).values())
    evidence = f"{100 * confidence:g}% interval {low} to {high}"
    if not row.provisional:
        evidence += f", from {nouns.count_people(row.people)}"
    figure = f"{value} ({evidence})"
    if row.kind == "times_everyone":
        rates = f"{_format_share(row.group_rate)} against {_format_share(row.everyone_rate)}"
        figure = f"{value} times everyone’s ({rates}; {evidence})"
    standing = f"The limit, {allowed}, is {STANDINGS[row.standing]}."
    return join_sentences(f"{subject} is {figure}.", _explain_open(row, nouns), standing)


def summarise_limits(rows: Sequence[GroupLimit]) -> str:
    """Count the standings, as in "Of 6 limits on groups, 1 is breached and 5 are not settled"."""
    standings = [row.standing for row in rows if not row.is_moot]
    counts = [
        f"{count:,} {'is' if count == 1 else 'are'} {words}"
        for standing, words in STANDINGS.items()
        if (count := standings.count(standing))
    ]
    if not counts:
        return ""
    return capitalize_first(f"of {plural(len(standings), 'limit')} on groups, ") + (
        f"{join_with_and(counts)}."
    )


def worst_first(rows: Iterable[GroupLimit]) -> list[GroupLimit]:
    """Put breaches first and met limits last, and within each those that are furthest past."""
    order = "breached", "not settled", "not testable", "met"

    def rank(row: GroupLimit) -> tuple[int, bool, float]:
        value, limit = row.figure.value, row.limit
        if value is not None and row.kind == "at_least":
            value, limit = 1 - value, 1 - limit
        past = 0.0 if value is None else value / max(limit, 1e-12)
        return order.index(row.standing), not row.would_breach, -past

    return sorted(rows, key=rank)


def _explain_open(row: GroupLimit, nouns: Nouns) -> str:
    return nouns.adapt(_WHY_OPEN.get(row.reason, "")) if row.reason else ""


def _explain_untestable(row: GroupLimit, nouns: Nouns) -> str:
    if not row.videos:
        return f"it has no {nouns.item} that counts in that rate"
    if row.reason is Reason.FEW_PEOPLE:
        return f"too few {nouns.people} are behind its {nouns.count_items(row.videos)}"
    if row.everyone_rate == 0:
        return "everyone’s is 0"
    return f"too few {nouns.people} are outside the group"


def _format_beside_limit(row: GroupLimit, value: float | None) -> str:
    """Format a figure with enough digits to show on which side of the limit it lies."""
    if value is None:
        return UNDEFINED
    scale, unit, fewest = (1, "", 2) if row.kind == "times_everyone" else (100, "%", 1)
    value, limit = scale * value, round(scale * row.limit, _MOST_DIGITS)

    def is_clear(digits: int) -> bool:
        shown = round(value, digits)
        has_two_digits = not value or shown >= 10 ** (1 - digits)
        return has_two_digits and (shown > limit, shown < limit) == (value > limit, value < limit)

    digits = next(filter(is_clear, range(fewest, _MOST_DIGITS)), fewest)
    return f"{value:.{digits}f}{unit}"


def _format_share(rate: float | None) -> str:
    return UNDEFINED if rate is None else f"{float(f'{100 * rate:.3g}'):g}%"
