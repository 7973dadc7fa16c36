"""The sentences that say that one attack carries a gap in misses."""

from __future__ import annotations

from audit.documents.text.formatting import format_number, format_percent, join_sentences
from audit.record.comparison import CarryingAttack, Comparison
from audit.record.schema import Record


def describe_carrying_attack(record: Record, row: Comparison) -> str:
    """Say which attack carries a finding, and whether a gap remains. Empty if none does."""
    carried = row.carried_by
    if carried is None:
        return ""
    worse = f"“{row.worse_off}”"
    other = f"“{row.reference if row.worse_off == row.group else row.group}”"
    part = "all" if carried.share_of_gap >= 1 else _format_share(carried.share_of_gap)
    misses = f"{_format_share(carried.share_of_misses)} of the"
    if carried.misses is not None:
        misses = f"{carried.misses:,} of the {carried.all_misses:,}"
    return join_sentences(
        f"One attack, “{carried.attack}”, carries {part} of this gap.",
        f"It has {misses} misses for {worse}, from {_format_share(carried.share_of_fakes)} of "
        "their fakes.",
        f"On it, {format_percent(carried.rate)} of fakes are missed for {worse} and "
        f"{format_percent(carried.other_rate)} for {other}.",
        _describe_remainder(carried, record.policy.confidence, is_adjusted=row.judged_among_like),
    )


def _describe_remainder(carried: CarryingAttack, confidence: float, *, is_adjusted: bool) -> str:
    ratio = carried.ratio_without
    if carried.rate_without == carried.other_rate_without == 0:
        return "On the other attacks, no fake of either group was missed."
    lead = {
        "gap": "Without it, a gap remains",
        "within limit": "Without it, the gap is within the limit",
        "open": "Without it, a gap is neither shown nor ruled out",
    }[carried.remainder]
    rates = carried.rate_without, carried.other_rate_without
    digits = 2 if max(rates) < 0.02 else 1
    figures = " against ".join(f"{format_number(100 * rate, digits)}%" for rate in rates)
    if ratio.low is None or not carried.other_rate_without:
        return f"{lead}: {figures}."
    return (
        f"{lead}: {figures}, {'and like for like' if is_adjusted else 'or'} "
        f"{format_number(ratio.value)} times as often ({100 * confidence:g}% interval "
        f"{format_number(ratio.low)} to {format_number(ratio.high)})."
    )


def _format_share(share: float) -> str:
    """Round to whole percent, but never to none or to all."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{share:.0%}"
