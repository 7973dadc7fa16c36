"""Which detector to choose and why, in sentences and tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from audit.documents.text import terms
from audit.documents.text.findings import Findings
from audit.documents.text.formatting import (
    UNDEFINED,
    FrequencyScale,
    format_frequency,
    format_percent,
    format_points,
    join_at_most,
)
from audit.documents.text.tables import Cell, TextTable, make_interval_cell
from audit.documents.text.terms import name_members
from audit.record.fields import Interval
from audit.record.ranking import Grounds, Ranking, Standing
from audit.record.schema import Record
from audit.text import plural

_OBSTACLES = {
    Grounds.INCOMPLETE: "The audit is incomplete, and failed calls would count against a detector.",
    Grounds.ONE_LABEL: "Comparing detectors takes both real and fake videos.",
    Grounds.FEW_PEOPLE: "There are too few people to compare them on.",
    Grounds.CHANCE: "Even the first is not shown to beat chance.",
}
_ENDINGS = {
    **dict.fromkeys((Grounds.FEWER_MISSES, Grounds.TRADE_OFF), ", which is a clear difference."),
    **dict.fromkeys(
        (Grounds.TOO_CLOSE, Grounds.WORST_GROUP), ", and no difference is established."
    ),
    Grounds.NO_ANSWERS: ", but that lead could come from leaving hard real videos unanswered.",
    Grounds.CROSSING: (
        ", but the order is reversed at the rate that one of them has as audited. State the rate "
        "that will be used, as common_fpr in the policy."
    ),
    Grounds.FIXED_RATES: ", but the one that misses fewer wrongly flags more.",
}


def state_choice(ranking: Ranking) -> str:
    if ranking.preferred is None:
        return "Cannot tell which detector to choose."
    return f"Prefer {ranking.preferred}{', provisionally' if ranking.provisional else ''}."


def describe_conditions(record: Record) -> str:
    """Say how the detectors were made comparable."""
    ranking = record.ranking
    if ranking is None or ranking.common_fpr is None:
        return ""
    fixed = [each.name for each in record.detectors if each.score_kind == "decision"]
    setting = (
        f", each set to wrongly flag {format_frequency(ranking.common_fpr)} real videos (the same "
        "false positive rate)."
    )
    if len(fixed) == len(record.detectors):
        setting = ". They give only decisions, so they cannot be set to one false positive rate."
    elif fixed:
        setting = (
            f" and at the same false positive rate. Against {join_at_most(fixed, 3)}, which "
            "cannot be set, the rate is that detector’s own."
        )
    silence = "A fake without an answer counts as missed."
    if record.policy.no_answer == "fake":
        silence = "A video without an answer counts as flagged."
    if all(each.answered_everything for each in record.detectors):
        silence = ""
    videos = plural(ranking.videos, "video")
    return f"They are compared on the same {videos}{setting} {silence}".strip()


def list_reasons(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    ranking = record.ranking
    assert ranking is not None
    if ranking.grounds in _OBSTACLES:
        yield _OBSTACLES[ranking.grounds]
        return
    first, *others = ranking.standings
    rival = ranking.standing(ranking.rival or others[0].detector)
    yield _compare_misses(ranking, first, rival)
    if ranking.fairer:
        yield from _describe_trade_off(record, ranking, first, ranking.standing(ranking.fairer))
    elif rival.lead and rival.lead.worst_group.value is not None:
        yield _compare_worst_served(first, rival.lead.worst_group)
    behind = [each.detector for each in others if each.is_behind]
    if behind and len(others) > 1 and not ranking.preferred:
        yield f"Clearly behind: {join_at_most(behind, 4)}."
    yield from _compare_unanswered(first, others)
    if ranking.preferred and first.threshold is not None and _was_moved(first):
        yield f"These figures take a threshold of {first.threshold:.3g} for “{first.detector}”."
    spared = [each.detector for each in others if not findings[each.detector].failed]
    if ranking.preferred and findings[first.detector].failed and spared and not ranking.fairer:
        yield (
            f"That no bias is established in {join_at_most(spared, 3)} is no reason to choose "
            f"{'it' if len(spared) == 1 else 'them'}."
        )


def tabulate_ranking(record: Record) -> TextTable:
    ranking = record.ranking
    assert ranking is not None
    rows = [
        [
            each.detector,
            format_frequency(each.fpr or 0),
            format_frequency(each.missed.value or 0),
            _make_worst_served_cell(record, each),
            _make_unanswered_cell(record, each),
        ]
        for each in ranking.standings
    ]
    headers = ["Detector", "Wrongly flagged", "Fakes missed", "Worst served", "No answer"]
    if not any(each.worst_group for each in ranking.standings):
        return TextTable(headers[:3] + headers[4:], [row[:3] + row[4:] for row in rows])
    return TextTable(headers, rows)


def tabulate_leads(ranking: Ranking) -> TextTable:
    """Tabulate by how many points each detector errs more than the first."""
    cell = partial(make_interval_cell, show=format_points)
    rows: list[list[str]] = [
        [each.detector, *map(cell, (lead.overall, lead.worst_group, lead.answers))]
        for each in ranking.standings
        if (lead := each.lead)
    ]
    against = f"Against {ranking.standings[0].detector}"
    return TextTable([against, "Fakes missed", "Errors for the worst served", "No answer"], rows)


def tabulate_found_gaps(record: Record, ranking: Ranking) -> TextTable:
    """Tabulate every detector's rates in each gap that is a finding for any of them."""
    rows: list[list[str]] = []
    for gaps in zip(*(each.gaps for each in ranking.standings), strict=True):
        gap = gaps[0]
        role = f", by {gap.role}" if len(record.overview.roles) > 1 and gap.rate == "fnr" else ""
        what = f"{terms.name_rate(gap.rate)}: “{gap.group}” against “{gap.other}”{role}"
        rates = (f"{format_percent(g.value)} against {format_percent(g.other_value)}" for g in gaps)
        rows.append([what, *rates])
    return TextTable(["At the common rate", *(each.detector for each in ranking.standings)], rows)


def _compare_misses(ranking: Ranking, first: Standing, rival: Standing) -> str:
    lead = rival.lead
    assert lead is not None
    scale = FrequencyScale.choose(lead.first_missed, lead.missed)
    start = "Of"
    if lead.fpr != ranking.common_fpr and first.fpr == ranking.common_fpr:
        start = f"With {format_frequency(lead.fpr)} wrongly flagged, of"
    counts = (
        f"{start} {scale.whole} fakes, “{first.detector}” misses {scale.count(lead.first_missed)} "
        f"and “{rival.detector}” {scale.count(lead.missed)}"
    )
    if ranking.grounds is Grounds.FEWER_MISSES and not lead.overall.excludes(0):
        return f"“{first.detector}” works, and “{rival.detector}” is not shown to beat chance."
    return counts + _ENDINGS[ranking.grounds]


def _was_moved(standing: Standing) -> bool:
    return abs((standing.audited_fpr or 0) - (standing.fpr or 0)) > 0.01


def _compare_worst_served(first: Standing, lead: Interval) -> str:
    if lead.low is not None and lead.low > 0:
        return f"For the group that each serves worst, “{first.detector}” errs less."
    return "For the group that each serves worst, no difference is established."


def _describe_trade_off(
    record: Record, ranking: Ranking, first: Standing, fairer: Standing
) -> Iterator[str]:
    is_clear = ranking.grounds in (Grounds.FEWER_MISSES, Grounds.TRADE_OFF)
    if is_clear:
        yield f"The more accurate, “{first.detector}”, is the less fair."
    else:
        yield f"By these figures, “{first.detector}” is the less fair."
    worst = fairer.lead.worst_group if fairer.lead else Interval()
    if worst.high is not None and worst.high < 0:
        yield (
            f"It clearly errs more for its worst-served group than “{fairer.detector}” does for "
            "its own, so the choice depends on whom it must protect."
        )
    elif ours := first.widest_gap:
        theirs = fairer.gaps[first.gaps.index(ours)]
        sides = (name_members(record, ours.attribute, name) for name in (ours.group, ours.other))
        yield (
            f"Its {terms.name_rate_in_sentence(ours.rate)} differs by "
            f"{100 * ours.size:.0f} points between {' and '.join(sides)}, and that of "
            f"“{fairer.detector}” by {100 * theirs.size:.0f}."
        )
        if worst.low is not None and worst.low > 0:
            yield "Even so, it errs less for the group that it serves worst."
        elif worst.value is not None and worst.value < 0:
            yield "Its worst-served group may fare worse too, though that is not established."


def _compare_unanswered(first: Standing, others: list[Standing]) -> Iterator[str]:
    leads = [(each.detector, each.lead.answers) for each in others if each.lead]
    clear = [(name, lead.value or 0) for name, lead in leads if lead.excludes(0)]
    if more := [name for name, extra in clear if extra < 0]:
        yield f"“{first.detector}” leaves more videos unanswered than {join_at_most(more, 3)}."
    if fewer := [name for name, extra in clear if extra > 0]:
        yield f"“{first.detector}” answers more videos than {join_at_most(fewer, 3)}."


def _make_worst_served_cell(record: Record, standing: Standing) -> str:
    worst = standing.worst_group
    if worst is None:
        return UNDEFINED
    who = name_members(record, worst.attribute, worst.group)
    by = f", by {worst.role}" if len(record.overview.roles) > 1 else ""
    flagged = "wrongly flagged or unanswered" if standing.no_answer else "wrongly flagged"
    return Cell(who + by, f"{worst.fnr:.0%} missed, {worst.fpr:.0%} {flagged}")


def _make_unanswered_cell(record: Record, standing: Standing) -> str:
    least = standing.least_answered
    if least is None:
        return format_frequency(standing.no_answer)
    who = name_members(record, least.attribute, least.group)
    return Cell(format_frequency(standing.no_answer), f"{format_frequency(least.rate)} for {who}")
