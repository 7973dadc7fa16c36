"""A gap in errors, scaled to the monthly volume that the policy states."""

from __future__ import annotations

from audit.documents.text.compared_groups import ComparedGroups, GroupFigures
from audit.documents.text.formatting import format_rough_count
from audit.inputs.measures import FNR, FPR
from audit.stats.contrasts import divide


def describe_volume(gap: ComparedGroups) -> str:
    volume = gap.record.policy.volume
    stated = {FPR: volume.real, FNR: volume.fake}.get(gap.measure)
    if not stated or gap.row.subgroup or gap.measure.phrase is None:
        return ""
    worse, other = gap.sides[0], gap.sides[-1]
    share, source = _find_population_share(gap, worse)
    # Of all the group's videos, those without an answer too.
    errors = stated * share * worse.value * worse.total / _count_videos(gap, worse.group)
    excess = errors * (1 - divide(other.value, worse.value))
    kind = gap.record.nouns.adapt(gap.measure.phrase.videos.removesuffix(" of"))
    return (
        f"At {stated:,} {kind} a month, with the groups mixed as in {source}, that is about "
        f"{format_rough_count(errors)} a month, or {format_rough_count(excess)} more than at "
        f"the rate of {other.members}."
    )


def _find_population_share(gap: ComparedGroups, side: GroupFigures) -> tuple[float, str]:
    stated = gap.record.policy.attributes[gap.row.attribute].population or {}
    sizes = {group.casefold(): size for group, size in stated.items()}
    total = sum(sizes.values())
    if side.group.casefold() in sizes and total:
        return sizes[side.group.casefold()] / total, "the stated population"
    return _count_videos(gap, side.group) / _count_videos(gap, None), "this set"


def _count_videos(gap: ComparedGroups, group: str | None) -> float:
    """Count a group's videos of the label that the gap is about, or everyone's."""
    overview = gap.record.overview
    label = gap.measure.needs[0]
    whole = overview.splits[gap.row.split].estimate(label)
    if group is None:
        return whole
    counts = {
        count.group: count.estimate(label)
        for attribute in overview.attributes
        for count in attribute.counts
        if (attribute.name, count.split, count.role)
        == (gap.row.attribute, gap.row.split, gap.row.role)
    }
    # A range, or everyone else, has no count of its own. Assume the overall share of answers.
    everyone = gap.detector.rate(str(gap.measure.rate), gap.row.split)
    answered = everyone.total / whole if everyone else 1
    return counts.get(group) or gap.sides[0].total / answered
