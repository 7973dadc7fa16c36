"""Which detector to choose and why, in sentences and tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from audit.documents.text import terms
from audit.documents.text.findings import Findings
from audit.documents.text.formatting import (
    UNDEFINED,
    format_points,
    format_share,
    format_shares,
    join_at_most,
    join_sentences,
)
from audit.documents.text.operating_points import TOO_FEW, count_false_positives
from audit.documents.text.reading import describe_cut, format_score
from audit.documents.text.tables import Cell, TextTable, make_interval_cell, make_share_cell
from audit.documents.text.terms import name_members
from audit.record.fields import Interval
from audit.record.ranking import Grounds, Ranking, RateChoice, Standing
from audit.record.schema import Record

MOST_NAMED = 4
_WHY_THAT_RATE: dict[RateChoice | None, str] = {
    RateChoice.SUPPORTED: (", the lowest of 10%, 1% and 0.1% for which this set has enough errors"),
    RateChoice.NONE_SUPPORTED: ", though the set is too small to set even that rate firmly",
}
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
    Grounds.FEWER_ERRORS: (
        ". That alone could be chance, but at their audited thresholds the first clearly makes "
        "fewer errors of both kinds."
    ),
    Grounds.FIXED_RATES: ", but the one that misses fewer wrongly flags more.",
}


def state_choice(record: Record, findings: Mapping[str, Findings]) -> str:
    """Name the detector to prefer, or the shortlist. A choice never hides a finding against it."""
    ranking = record.ranking
    if ranking is None:
        return ""
    if ranking.preferred is None:
        if not ranking.shortlist or len(ranking.shortlist) == len(ranking.standings) > MOST_NAMED:
            return "Cannot tell which detector to choose."
        names = join_at_most(ranking.shortlist, MOST_NAMED)
        return f"Cannot tell which detector to choose. The shortlist is {names}."
    found = findings[ranking.preferred]
    though = ""
    if found.outcome == "fail":
        though = ", though it has a finding" if found.failed else ", though it fails the policy"
    elif found.usability.is_unusable:
        though = ", at another threshold"
    elif found.outcome != "pass" and record.policy.attributes:
        though = ", though it is not cleared of bias"
    return f"Prefer {ranking.preferred}{', provisionally' if ranking.provisional else ''}{though}."


def advise_on_choice(record: Record, findings: Mapping[str, Findings]) -> str:
    """Say how to act on the choice, and at which threshold."""
    ranking = record.ranking
    if ranking is None or ranking.common_fpr is None:
        return ""
    if name := ranking.preferred:
        setting = _describe_setting(record, ranking.standing(name), findings[name])
        return f"If any of the detectors is used, take {name}{setting}."
    if not ranking.shortlist:
        return ""
    failing = [name for name in ranking.shortlist if findings[name].failed]
    have = "has a finding" if len(failing) == 1 else "have findings"
    rate = f"{format_share(ranking.common_fpr)} of real {record.nouns.items}"
    has_thresholds = any(ranking.standing(name).threshold is not None for name in ranking.shortlist)
    return join_sentences(
        f"To choose, test the shortlist on more {record.nouns.people}, or on your own attacks.",
        f"Of those, {join_at_most(failing, MOST_NAMED)} {have}." if failing else "",
        f"Question 3 gives each the threshold that flags {rate}." if has_thresholds else "",
    )


def _describe_setting(record: Record, standing: Standing, found: Findings) -> str:
    """Name the audited threshold, or if the detector errs often there, the one it was ranked at."""
    detector = record.detector(standing.detector)
    if standing.threshold is None:
        return ""
    if not found.usability.errs_often:
        cut = describe_cut(record, detector.name, record.own_threshold(detector))
        return f", flagging {cut} as audited"
    return (
        f", flagging {describe_cut(record, detector.name, standing.threshold)}. That wrongly flags "
        f"{format_share(standing.fpr)} of real {record.nouns.items} and misses "
        f"{format_share(standing.missed.value)} of fakes. Audit it again there"
    )


def describe_conditions(record: Record) -> str:
    """Say how the detectors were made comparable."""
    ranking = record.ranking
    if ranking is None or ranking.common_fpr is None:
        return ""
    nouns = record.nouns
    fixed = [each.name for each in record.detectors if each.score_kind == "decision"]
    setting = (
        f", each set to wrongly flag {format_share(ranking.common_fpr)} of real {nouns.items} (the "
        f"same false positive rate){_WHY_THAT_RATE.get(ranking.rate_choice, '')}."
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
        silence = nouns.adapt("A video without an answer counts as flagged.")
    if all(each.answered_everything for each in record.detectors):
        silence = ""
    videos = nouns.count_items(ranking.videos)
    return f"They are compared on the same {videos}{setting} {silence}".strip()


def describe_order(record: Record, ranking: Ranking) -> str:
    """Say whether the detectors stand in the same order at the other usual rates."""
    others = [each for each in ranking.at_rates if each.fpr != ranking.common_fpr]
    others = [each for each in others if each.false_positives.videos]
    sentences = []
    for each in (each for each in others if each.is_reordered):
        order = join_at_most(list(each.missed), 2 * MOST_NAMED)
        text = (
            f"With {format_share(each.fpr)} flagged, the order of the estimates changes to {order}"
        )
        if not each.false_positives.are_enough:
            text += (
                f"; that rests on {count_false_positives(record, each.false_positives)}, {TOO_FEW}"
            )
        sentences.append(f"{text}.")
    if others and not sentences:
        rates = " or ".join(format_share(each.fpr) for each in others)
        return f"The order is the same with {rates} flagged."
    return " ".join(sentences)


def tabulate_at_rates(record: Record, ranking: Ranking) -> TextTable:
    """Tabulate each detector's misses at each of the usual false positive rates."""
    rates = [each for each in ranking.at_rates if each.false_positives.videos]
    names = (each.detector for each in ranking.standings)
    rows = [
        [name, *(make_share_cell(each.missed[name]) for each in rates)]
        for name in names
        if rates and name in rates[0].missed
    ]
    flagged = (each.false_positives for each in rates)
    setters = [
        Cell(count_false_positives(record, each), "" if each.are_enough else TOO_FEW)
        for each in flagged
    ]
    headers = ["Fakes missed by", *(f"With {format_share(each.fpr)} flagged" for each in rates)]
    return TextTable(headers, [*rows, ["The threshold rests on", *setters]] if rows else [])


def list_reasons(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    ranking = record.ranking
    assert ranking is not None
    if ranking.grounds in _OBSTACLES:
        yield record.nouns.adapt(_OBSTACLES[ranking.grounds])
        return
    first, *others = ranking.standings
    rival = ranking.standing(ranking.rival or others[0].detector)
    yield _compare_misses(record, ranking, first, rival)
    if ranking.fairer:
        yield from _describe_trade_off(record, ranking, first, ranking.standing(ranking.fairer))
    elif rival.lead and rival.lead.worst_group.value is not None:
        yield _compare_worst_served(first, rival.lead.worst_group)
    behind = [each.detector for each in others if each.is_behind]
    if behind and len(others) > 1 and not ranking.preferred:
        yield f"Clearly behind: {join_at_most(behind, 4)}."
    yield describe_order(record, ranking)
    yield from _compare_unanswered(first, others, record.nouns.items)
    spared = [each.detector for each in others if not findings[each.detector].failed]
    if ranking.preferred and findings[first.detector].failed and spared and not ranking.fairer:
        yield (
            f"That no bias is established in {join_at_most(spared, 3)} is no reason to choose "
            f"{'it' if len(spared) == 1 else 'them'}."
        )


def tabulate_ranking(record: Record) -> TextTable:
    ranking = record.ranking
    assert ranking is not None
    standings = ranking.standings
    columns: dict[str, list[str]] = {
        "Detector": [each.detector for each in standings],
        "Threshold": [
            UNDEFINED if each.threshold is None else format_score(each.threshold)
            for each in standings
        ],
        "Wrongly flagged": format_shares(*(each.fpr or 0 for each in standings)),
        "Fakes missed": [make_share_cell(each.missed) for each in standings],
    }
    if any(each.worst_group for each in standings):
        columns["Worst served, by both errors"] = [
            _make_worst_served_cell(record, each) for each in standings
        ]
    if any(each.no_answer for each in standings):
        columns["No answer"] = [_make_unanswered_cell(record, each) for each in standings]
    return TextTable(
        list(columns), list(zip(*columns.values(), strict=True)), rest_in="ranking.csv"
    )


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
        role = terms.name_role(record, gap.role if gap.rate == "fnr" else None)
        what = f"{terms.name_rate(gap.rate)}: “{gap.group}” against “{gap.other}”{role}"
        rates = (" against ".join(format_shares(g.value, g.other_value)) for g in gaps)
        rows.append([what, *rates])
    return TextTable(["At the common rate", *(each.detector for each in ranking.standings)], rows)


def _compare_misses(record: Record, ranking: Ranking, first: Standing, rival: Standing) -> str:
    lead = rival.lead
    assert lead is not None
    ours, theirs = format_shares(lead.first_missed, lead.missed)
    counts = f"“{first.detector}” misses {ours} of fakes and “{rival.detector}” {theirs}"
    if lead.fpr != ranking.common_fpr and first.fpr == ranking.common_fpr:
        counts = f"With {format_share(lead.fpr)} wrongly flagged, {counts}"
    if ranking.grounds is Grounds.TRADE_OFF and not lead.overall.excludes(0):
        return counts + _ENDINGS[Grounds.FEWER_ERRORS]
    if ranking.grounds is Grounds.FEWER_MISSES and not lead.overall.excludes(0):
        return f"“{first.detector}” works, and “{rival.detector}” is not shown to beat chance."
    return counts + record.nouns.adapt(_ENDINGS[ranking.grounds])


def _compare_worst_served(first: Standing, lead: Interval) -> str:
    if lead.low is not None and lead.low > 0:
        return f"For the group that each serves worst, “{first.detector}” errs less."
    return "For the group that each serves worst, no difference is established."


def _describe_trade_off(
    record: Record, ranking: Ranking, first: Standing, fairer: Standing
) -> Iterator[str]:
    is_clear = ranking.grounds in (Grounds.FEWER_MISSES, Grounds.FEWER_ERRORS, Grounds.TRADE_OFF)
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
            f"{100 * ours.size:.1f} points between {' and '.join(sides)}, and that of "
            f"“{fairer.detector}” by {100 * theirs.size:.1f}."
        )
        if worst.low is not None and worst.low > 0:
            yield "Even so, it errs less for the group that it serves worst."
        elif worst.value is not None and worst.value < 0:
            yield "Its worst-served group may fare worse too, though that is not established."


def _compare_unanswered(first: Standing, others: list[Standing], items: str) -> Iterator[str]:
    leads = [(each.detector, each.lead.answers) for each in others if each.lead]
    clear = [(name, lead.value or 0) for name, lead in leads if lead.excludes(0)]
    if more := [name for name, extra in clear if extra < 0]:
        yield f"“{first.detector}” leaves more {items} unanswered than {join_at_most(more, 3)}."
    if fewer := [name for name, extra in clear if extra > 0]:
        yield f"“{first.detector}” answers more {items} than {join_at_most(fewer, 3)}."


def _make_worst_served_cell(record: Record, standing: Standing) -> str:
    worst = standing.worst_group
    if worst is None:
        return UNDEFINED
    who = terms.name_subject(record, worst.attribute, worst.group, worst.role)
    missed, wrong = format_shares(worst.fnr, worst.fpr, significant=2)
    flagged = "wrongly flagged or unanswered" if standing.no_answer else "wrongly flagged"
    return Cell(who, f"{missed} missed, {wrong} {flagged}")


def _make_unanswered_cell(record: Record, standing: Standing) -> str:
    least = standing.least_answered
    if least is None:
        return format_share(standing.no_answer)
    who = name_members(record, least.attribute, least.group)
    everyone, theirs = format_shares(standing.no_answer, least.rate)
    return Cell(everyone, f"{theirs} for {who}")
