"""Why comparisons are still open, and how many more people would settle them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

from audit.documents.text import terms
from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import Findings
from audit.documents.text.formatting import humanize, join_at_most, join_sentences, join_with_and
from audit.documents.text.tables import TextTable
from audit.documents.text.terms import name_members
from audit.inputs.measures import MEASURES
from audit.record.comparison import Reason
from audit.record.recruitment import ANYONE, Recruitment, RecruitmentForecast, RecruitmentGoal
from audit.record.schema import Record
from audit.stats.power import MOST_PEOPLE
from audit.text import plural

REASONS = {
    Reason.FEW_PEOPLE: "there are too few people",
    Reason.CORRECTION: "the gap could be chance among so many comparisons",
    Reason.MISSING_LABELS: "many people have no label",
    Reason.FAILED_CALLS: "the detector failed on many videos",
    Reason.MIX: "the groups have different kinds of video, which may hide a gap",
    Reason.UNEVEN_WEIGHT: "a few people with many videos may hide a gap",
    Reason.PLACES: "the places of recording could give the gap by chance",
    Reason.BANDS: "there is no steady trend, but the bands differ",
    Reason.UNDEFINED: "there is nothing to compare",
    Reason.NO_IDS: "the videos do not say who is in them",
    Reason.OTHER_SPLIT: "the group shows a gap on another split",
    Reason.SUBGROUP: "part of the group shows a gap",
    Reason.MISSING_ANSWERS: "the videos without an answer could hide a gap",
    Reason.RARE_ERRORS: "errors are so rare that their ratio is uncertain",
    Reason.FEW_LABELS: "too few videos were drawn for labelling",
    Reason.CHANGED: "the group shows a gap for part of the time",
}
SHORT_REASONS: dict[Reason | None, str] = {
    Reason.CORRECTION: "could be chance among so many comparisons",
    Reason.MISSING_LABELS: "labels are missing",
    Reason.FAILED_CALLS: "the detector failed",
    Reason.MIX: "the kinds of video differ",
    Reason.UNEVEN_WEIGHT: "a few people have most videos",
    Reason.PLACES: "could come from the places of recording",
    Reason.BANDS: "the bands differ",
    Reason.NO_IDS: "no person ids",
    Reason.OTHER_SPLIT: "a gap on another split",
    Reason.SUBGROUP: "a gap in a subgroup",
    Reason.MISSING_ANSWERS: "missing answers could hide a gap",
    Reason.RARE_ERRORS: "errors are rare",
    Reason.FEW_LABELS: "few videos are labelled",
    Reason.CHANGED: "a gap for part of the time",
}
"""The reasons as a table gives them. It leaves out the usual one, too few people."""


def explain_open(*findings: Findings) -> str:
    """Count the comparisons that are not settled, by their reason."""
    rows = [item.row for each in findings for item in each.inconclusive + each.untestable]
    total = f"{plural(len(rows), 'comparison is', 'comparisons are')} not settled"
    # Before version 3 of the statistics, no reason was recorded.
    reasons = Counter(row.reason for row in rows if row.reason).most_common()
    say = findings[0].nouns.adapt
    if len(reasons) == 1:
        return f"{total}, because {say(REASONS[reasons[0][0]])}."
    parts = "; ".join(f"{count} because {say(REASONS[reason])}" for reason, count in reasons)
    return f"{total}: {parts}." if parts else f"{total}."


def explain_no_finding(gap: Disparity) -> str:
    because = gap.record.nouns.adapt(REASONS[gap.row.reason]) if gap.row.reason else ""
    return f"It is not a finding, because {because}." if because else "It is not a finding."


def warn_of_no_clearance(detectors: int) -> str:
    return "That clears no detector." if detectors > 1 else "That does not clear the detector."


def describe_power(*findings: Findings) -> str:
    """Say how large a gap in errors had to be for this audit to find it.

    A group's figure is that of its weakest open error rate. Of several groups, the two ends show.
    """
    needed: dict[str, float] = {}
    for row in (item.row for each in findings for item in each.inconclusive):
        if row.detectable_ratio is not None:
            who = f"{humanize(row.attribute)} “{row.group}”"
            needed[who] = max(needed.get(who, 0), row.detectable_ratio)
    blind = [who for who, ratio in needed.items() if math.isinf(ratio)]
    ranked = sorted((ratio, who) for who, ratio in needed.items() if who not in blind)
    sentences = []
    if ranked:
        (least, first), (most, last) = ranked[0], ranked[-1]
        others = f", and up to {most:.1f} times for {last}" if len(ranked) > 1 else ""
        sentences.append(
            "A gap could have gone unseen. For an 80% chance to show, an error rate would "
            f"have to be {least:.1f} times that of the group it is compared with for {first}"
            f"{others}."
        )
    if blind:
        who = join_at_most(blind, 3)
        item = findings[0].nouns.item
        sentences.append(f"For {who}, even errors on every {item} could be missed.")
    return join_sentences(*sentences)


def advise_on_rare_errors(*findings: Findings) -> str:
    """Say how a detector whose errors are rare and even could be cleared."""
    rows = (item.row for each in findings for item in each.inconclusive + each.untestable)
    widest = max((row.widest_difference or 0 for row in rows), default=0)
    if not widest:
        return ""
    size = (math.floor(widest * 1000) + 1) / 1000
    return findings[0].nouns.adapt(
        "Some comparisons are open only because errors are so rare that their ratio is uncertain. "
        f"Their rates differ by under {100 * size:g} in 100 videos. Decide on its merits, and "
        "not for the sake of a pass, whether a gap that small matters in your use. If it does not, "
        f"state negligible_gap = {size:g} in the policy."
    )


def advise_on_missing_answers(*findings: Findings) -> str:
    rows = (item.row for each in findings for item in each.inconclusive)
    if not any(row.reason is Reason.MISSING_ANSWERS for row in rows):
        return ""
    return findings[0].nouns.adapt(
        "Get answers for the videos that have none, or state what is done with them in practice: "
        "no_answer = “real” or “fake” in the policy."
    )


def tabulate_goals(record: Record) -> TextTable:
    rows = [
        [
            _name_subject(goal),
            terms.name_measure(goal.measure),
            _describe_recruits(record, goal.attribute, goal.to_confirm or {}),
            _describe_recruits(record, goal.attribute, goal.to_settle),
        ]
        for goal in (record.recruitment.goals if record.recruitment else [])
    ]
    return TextTable(["Who", "Measure", "To confirm the gap that was seen", "To settle it"], rows)


def describe_forecast(record: Record, forecast: RecruitmentForecast) -> str:
    named = {group: count for group, count in forecast.people.items() if group != ANYONE}
    who = join_with_and(
        [_count_members(record, forecast.attribute, *each) for each in named.items()]
    )
    more = f"100 more {record.nouns.people}{f' ({who})' if who else ''}"
    return (
        f"For {humanize(forecast.attribute)}, {more} "
        f"would narrow the open intervals by about {forecast.narrowing:.0%}, and should settle "
        f"about {forecast.expected_to_settle:.0f} of "
        f"{plural(forecast.open_comparisons, 'comparison')}."
    )


def describe_first_goal(record: Record, plan: Recruitment, gaps: Iterable[Disparity]) -> str:
    """Name the cheapest step of the plan that tests a likely gap, or else an error rate."""
    likely = {(g.row.attribute, g.row.group, g.row.measure) for g in gaps}
    tests = (goal for goal in plan.goals if (goal.attribute, goal.group, goal.measure) in likely)
    errors = (goal for goal in plan.goals if MEASURES[goal.measure].followed)
    goal = next(chain(tests, errors, plan.goals))
    who = _describe_recruits(record, goal.attribute, goal.to_confirm or goal.to_settle)
    what = f"the {terms.name_measure(goal.measure)} for {_name_subject(goal)}"
    if goal.group is None:
        what = f"how {_name_subject(goal)} goes with {terms.name_measure(goal.measure)}"
    aim = f"confirm the gap in {what}, if it is real" if goal.to_confirm else f"settle {what}"
    if len(record.detectors) > 1:
        aim += ", for a detector on which that is not settled"
    return (
        f"Add {who}, for an 80% chance to {aim}. "
        + record.nouns.adapt("More videos of the same people help little.")
        + " The report has the whole recruitment plan."
    )


def _name_subject(goal: RecruitmentGoal) -> str:
    return humanize(goal.attribute) + (f" “{goal.group}”" if goal.group else "")


def _describe_recruits(record: Record, attribute: str, by_group: Mapping[str, float]) -> str:
    if any(map(math.isinf, by_group.values())):
        return f"over {MOST_PEOPLE:,} {record.nouns.people} a group"
    parts = [_count_members(record, attribute, group, n) for group, n in by_group.items() if n]
    return f"about {join_with_and(parts)}" if parts else ""


def _count_members(record: Record, attribute: str, group: str, count: float) -> str:
    nouns = record.nouns
    members = nouns.people if group == ANYONE else name_members(record, attribute, group)
    if count == 1:
        members = re.sub(r"^(wo)?men$", r"\1man", members)
        return "1 " + re.sub(f"^{nouns.people}", nouns.person, members)
    return f"{count:,.0f} {members}"
