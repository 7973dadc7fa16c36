"""What `evenface plan` and `evenface match` print."""

from __future__ import annotations

import math

import pandas as pd

from audit.documents.text.formatting import join_with_and
from audit.documents.text.group_limits import format_limit
from audit.documents.text.planning import format_detectable_gap, format_people_needed
from audit.inputs.data import ID_SOURCE, UNMATCHED
from audit.inputs.measures import MEASURES
from audit.planning.power import ALLOWED_WIDENING
from audit.text import plural
from detectors.matching.people import Doubt
from evenface.arguments import format_command
from evenface.cli.summaries import show_table, wrapped
from evenface.cli.terminal import say
from evenface.people.matching.matching import Matches
from evenface.workflows.plan import Plan, Sample
from evenface.workspace import layout


def show_plan(plan: Plan) -> None:
    work, nouns = plan.work, plan.nouns
    units = nouns.count_people(work.people) if work.identified else plural(work.people, "original")
    if work.estimated:
        units = plural(
            work.people,
            "estimated person or unmatched clip",
            "estimated people and unmatched clips",
        )
    say(f"Scoring:   {nouns.count_items(work.videos)} by {plural(work.detectors, 'detector')}.")
    if plan.sample:
        say(wrapped(nouns.adapt(_describe_sample(plan, plan.sample)), "Sample:    "))
    say(wrapped(plan.describe_time(), "Time:      "))
    for upload in plan.uploads:
        say(wrapped(upload.describe(nouns), "Leaving:   "))
    say(f"Labelling: {work.people_to_label:,} of {units} have yet to be labelled.")
    if not work.identified and not work.estimated:
        warning = "Some videos name no person. If people recur in them, this plan is too hopeful."
        say(nouns.adapt(warning))
        how = "" if plan.medium == "voice" else " which `evenface match` estimates,"
        say(f"A verdict needs ids,{how} or --independent.")
    if len(plan.gaps):
        _show_detectable_gaps(plan)
    if len(plan.limits):
        _show_people_for_limits(plan)
    if plan.gaps.empty and plan.limits.empty:
        say("No groups' error rates are compared. Name an attribute with --group or --numeric.")


def _show_detectable_gaps(plan: Plan) -> None:
    work, assumed = plan.work, plan.assumptions
    terms = (
        f"videos would find with a chance of {assumed.power:.0%}, if the reference's error rate is "
        f"{100 * assumed.error_rate:g}% and errors on one person's videos correlate at "
        f"{assumed.icc:g}. This assumes that the bias shows in only one error rate. A bias "
        "that worsens both is found sooner."
    )
    if (plan.gaps["detectable_ratio"] == math.inf).any():
        terms += " “Not even at 100%” means that any gap, however large, could go unseen."
    opening = f"The smallest gap that an audit of {work.split} "
    say("\n" + wrapped(opening + plan.nouns.adapt(terms)))
    gaps = plan.gaps
    shown = pd.DataFrame(
        {
            "attribute": gaps["attribute"],
            "group": gaps["group"],
            "against": gaps["reference"],
            "by": gaps["role"],
            "error": [MEASURES[name].title for name in gaps["measure"]],
            "people": gaps["people"],
            "would show from": [
                format_detectable_gap(r, assumed.error_rate) for r in gaps["detectable_ratio"]
            ],
        }
    )
    say()
    _show_groups(plan, shown)


def _show_people_for_limits(plan: Plan) -> None:
    assumed, limits = plan.assumptions, plan.limits.dropna(subset="people_needed")
    if lacking := list(plan.limits["rate"].drop(limits.index).unique()):
        rates = join_with_and(lacking)
        say(f"\nNo limit on {rates} can be tested, since no {plan.nouns.item} counts in it.")
    if limits.empty:
        return
    terms = (
        f"The people that a group needs for a chance of {assumed.power:.0%} to show that it meets "
        "a limit, if every group has the assumed rate and every video gets an answer. New people "
        "bring as many videos as those in the set, and smaller groups grow to the same size."
    )
    errors = limits["assumed_rate"].mask(limits["kind"] == "at_least", 1 - limits["assumed_rate"])
    if (errors < assumed.error_rate - 1e-9).any():
        terms += (
            f" An error rate of {100 * assumed.error_rate:g}% could never be shown to meet some of "
            "these limits, so for those it is taken to be half the limit. State the rate that you "
            "expect with --error-rate."
        )
    say("\n" + wrapped(plan.nouns.adapt(terms)) + "\n")
    shown = pd.DataFrame(
        {
            "attribute": limits["attribute"],
            "group": limits["group"],
            "by": limits["role"],
            "rate": limits["rate"],
            "limit": list(map(format_limit, limits["kind"], limits["limit"])),
            "assumed": [f"{100 * rate:g}%" for rate in limits["assumed_rate"]],
            "people": limits["people"],
            "needs": list(map(format_people_needed, limits["people_needed"])),
            "enough": limits["has_enough"].map({True: "yes", False: "no"}),
        }
    )
    _show_groups(plan, shown)
    enough = f"{limits['has_enough'].sum():,} of {plural(len(limits), 'limit')}"
    say(f"\nThe set has enough {plan.nouns.people} for {enough} on groups.")


def _show_groups(plan: Plan, table: pd.DataFrame) -> None:
    table = table.rename(columns={"people": plan.nouns.people})
    show_table(table.drop(columns="by") if plan.medium == "voice" else table)


def _describe_sample(plan: Plan, sample: Sample) -> str:
    work = plan.work
    assumed = f"if errors on one person's videos correlate at {plan.assumptions.icc:g}"
    if sample.videos == work.videos:
        return (
            f"Score them all. With fewer, an interval would be over {ALLOWED_WIDENING:.0%} wider, "
            f"{assumed}."
        )
    unit = "person" if work.identified and not work.estimated else "original clip"
    return (
        f"Up to {plural(sample.each, 'video')} for each {unit}, or {sample.videos:,} in "
        f"all, give intervals of the error rates within {ALLOWED_WIDENING:.0%} of the whole set's, "
        f"{assumed}. To take them, add --sample {sample.videos} to `run` or `score`."
    )


MOST_ROWS = 10


def show_matches(matches: Matches) -> None:
    videos, pairs, folder = matches.videos, matches.pairs, matches.folder
    are_given = (videos[ID_SOURCE] == "given").all()
    kind = "" if are_given else "estimated "
    people = plural(matches.people, f"{kind}person", f"{kind}people")
    say(f"{plural(len(videos), 'video')} of {people}.")
    for label, clips in videos.groupby(videos["label"].fillna("unlabelled")):
        if reasons := clips[UNMATCHED].value_counts().to_dict():
            why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
            share = f"{sum(reasons.values()):,} of {len(clips):,} {label} videos"
            say(wrapped(f"The face is unmatched in {share}: {why}."))
    twins = pairs[pairs["doubt"] == Doubt.TWO_IDS]
    if len(twins):
        say(f"\nProbably one person under two ids: {len(twins):,}.")
        show_table(twins[["first_id", "second_id", "distance"]].head(MOST_ROWS))
    elif (videos[ID_SOURCE] == "given").any():
        say("No person was found under two ids.")
    if len(matches.leaks):
        say(f"\nPeople in more than one split: {len(matches.leaks):,}. All are in {layout.LEAKS}.")
        show_table(matches.leaks.fillna("").head(MOST_ROWS))
    elif videos["split"].nunique() > 1:
        say("Nobody was found in more than one split.")
    if not are_given:
        limit = (
            "Face matchers confuse people of some groups, Black people among them, far more often "
            f"than White people, so doubtful clips stay apart. Pairs to look at: {len(pairs):,}."
        )
        say("\n" + wrapped(limit))
    say(f"\nManifest: {folder / layout.MATCHED}")
    home = (
        folder.parent
        if layout.is_workspace(folder.parent) and folder.name == layout.MATCHING
        else folder
    )
    say(f"To see the faces, and to merge or split people: {format_command('open', home)}")
