"""In words: what keeps a detector from being judged, why comparisons are open, what would help."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from audit.documents import wording
from audit.documents.findings import Findings
from audit.documents.follow_up_tables import Sheet
from audit.inputs.measures import BY_RATE, MEASURES
from audit.record.comparison import Reason
from audit.record.fitness import Fitness
from audit.record.recruitment import ANYONE, Purchase, Recruitment

BECAUSE = {
    Reason.FEW_PEOPLE: "there are too few people",
    Reason.CORRECTION: "a gap shows, but not clearly enough among so many comparisons",
    Reason.MISSING_LABELS: "many people have no label",
    Reason.FAILED_CALLS: "the detector failed on many videos",
    Reason.MIX: "the groups have different kinds of video, which may hide a gap",
    Reason.UNEVEN_WEIGHT: "a few people with many videos may hide a gap",
    Reason.PLACES: "the places of filming could give the gap by chance",
    Reason.BANDS: "there is no steady trend, but the bands differ",
    Reason.UNDEFINED: "there is nothing to compare",
}


def about_fitness(fitness: Fitness | None, *, strict: bool = False) -> Iterator[str]:
    """Say what is wrong with a run or a detector, whatever its gaps."""
    if fitness is None:
        return
    if fitness.incomplete:
        yield (
            f"This audit is incomplete: the detector failed on {fitness.errors:,} of "
            f"{fitness.videos:,} videos. Mend the cause, and score them again."
        )
    if fitness.auc and fitness.may_be_chance:
        area = wording.rate("auc", fitness.auc)
        yield f"It is not shown to beat chance: its AUC is {area}, and chance is 0.5."
    for floor in fitness.floors:
        if floor.is_missed or (strict and not floor.is_assured):
            yield (
                f"Its {BY_RATE[floor.rate].title} is {wording.rate(floor.rate, floor.figure)}, and "
                f"the policy requires at {'most' if floor.is_upper else 'least'} "
                f"{wording.rate_value(floor.rate, floor.limit)}."
            )


def why_open(found: Findings) -> str:
    """Count the comparisons that are not settled, by their reason."""
    rows = [item.row for item in found.inconclusive + found.untestable]
    total = f"{wording.plural(len(rows), 'comparison')} stayed open"
    # Before version 3 of the statistics, no reason was recorded.
    reasons = Counter(row.reason for row in rows if row.reason).most_common()
    if len(reasons) == 1:
        return f"{total}, because {BECAUSE[reasons[0][0]]}."
    parts = "; ".join(f"{count} because {BECAUSE[reason]}" for reason, count in reasons)
    return f"{total}: {parts}." if parts else f"{total}."


def goal_sheet(plan: Recruitment) -> Sheet:
    rows = [
        [
            wording.spaced(goal.attribute) + (f" “{goal.group}”" if goal.group else ""),
            MEASURES[goal.measure].title,
            wording.more_people(goal.to_confirm or {}),
            wording.more_people(goal.to_settle),
        ]
        for goal in plan.goals
    ]
    return Sheet(["Who", "Measure", "To confirm the gap that was seen", "To settle it"], rows)


def hundred_more(purchase: Purchase) -> str:
    who = wording.listed(
        [f"{count} “{group}”" for group, count in purchase.people.items() if group != ANYONE]
    )
    return (
        f"For {wording.spaced(purchase.attribute)}, 100 more people{f' ({who})' if who else ''} "
        f"would narrow the open intervals by about {purchase.narrowing:.0%}, and should settle "
        f"about {purchase.expected_to_settle:.0f} of "
        f"{wording.plural(purchase.open_comparisons, 'comparison')}."
    )


def first_goal(plan: Recruitment) -> str:
    """Name the cheapest step of the plan."""
    goal = plan.goals[0]
    who = wording.spaced(goal.attribute) + (f" “{goal.group}”" if goal.group else "")
    aim = "confirm the gap that was seen in" if goal.to_confirm else "settle"
    return (
        f"Add {wording.more_people(goal.to_confirm or goal.to_settle)}, for an 80% chance to {aim} "
        f"the {MEASURES[goal.measure].title} for {who}. That is the cheapest step of the "
        "recruitment plan. More videos of the same people help little."
    )
