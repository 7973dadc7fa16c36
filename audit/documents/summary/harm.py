"""The summary's answer on who is harmed, and on what is likely and not established."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from audit.documents.blocks import Beside, Block, Link, Paragraph, Picture, Section
from audit.documents.context import DocumentContext
from audit.documents.summary.budget import SpaceBudget
from audit.documents.summary.opening import find_leading_finding
from audit.documents.text import causes, follow_ups, open_comparisons, over_time
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import Findings
from audit.documents.text.formatting import join_at_most, join_sentences, join_with_and, truncate
from audit.documents.text.gap_lists import group_by_harm
from audit.documents.text.group_limits import describe_limit, summarise_limits, worst_first
from audit.documents.text.headlines import summarise_gaps
from audit.documents.text.tables import Cell, TextTable, make_share_cell
from audit.documents.text.terms import name_detector, name_members, name_rate, name_subject
from audit.inputs.data import UNKNOWN
from audit.record.schema import Record
from audit.text import plural

MOST_TITLES = 3
Harmful = tuple[Disparity, list[Disparity]]
"""A detector's first finding of one harm, and its later ones of the same."""


def answer_harm(context: DocumentContext, budget: SpaceBudget) -> Section:
    record = context.record
    blocks = list(_describe_findings(context, budget))
    blocks += _describe_other_detectors(context.findings)
    if len(record.detectors) == 1 and not context.numbered:
        blocks.append(_tabulate_groups(record, most=4 * budget.sentences))
    blocks += list(_describe_group_limits(context))[: budget.sentences + 1]
    blocks += list(_describe_changes(record, budget))[: budget.sentences + 1]
    blocks += _describe_possible_gaps(context, budget)
    blocks += list(_describe_gaps_on_other_splits(context))[: max(budget.sentences, 1)]
    blocks += _describe_likely_gaps(context, budget)
    blocks += list(_describe_slices_and_trends(context))[: max(budget.sentences, 1)]
    blocks += _describe_open_comparisons(context.findings)
    blocks += list(_describe_follow_ups(record))[: budget.sentences + 1]
    return Section("Who is harmed?", blocks, "harm")


def _describe_findings(context: DocumentContext, budget: SpaceBudget) -> Iterator[Block]:
    """Tell each harm once, however many measures and detectors show it."""
    leading = find_leading_finding(context)
    harms: dict[str, list[Harmful]] = {}
    for gap, repeats in sorted(
        group_by_harm(context.numbered), key=lambda it: it[0] is not leading
    ):
        harms.setdefault(gap.title, []).append((gap, repeats))
    most = max(budget.pictures + budget.sentences, 1)
    said: list[str] = []
    for place, ((gap, repeats), *others) in enumerate(list(harms.values())[:most]):
        paragraph = _describe_finding(gap, repeats, [other for other, _ in others])
        if place < budget.pictures and gap.has_picture:
            picture = Picture("finding", "The rates of this finding, as bars.", finding=gap.number)
            yield Beside(paragraph, picture)
        else:
            yield paragraph
        if why := CauseExplanation(gap).text:
            yield Paragraph("As above." if said[-1:] == [why] else why, "Why.")
            said.append(why)
    if untold := list(harms.values())[most:]:
        count = sum(1 + len(repeats) for harm in untold for _, repeats in harm)
        titles = [_name_harm(context.record, harm) for harm in untold[:MOST_TITLES]]
        lead = f"The report has {plural(count, 'more finding')}."
        if len(untold) > MOST_TITLES:
            titles.append("There are other harms too.")
        yield Paragraph(" ".join(titles), lead, (Link("#findings", "All findings"),))


def _name_harm(record: Record, harm: Sequence[Harmful]) -> str:
    detectors = join_at_most([gap.detector.name for gap, _ in harm], 4)
    return f"{harm[0][0].title}{name_detector(record, detectors)}."


def _describe_finding(
    gap: Disparity, repeats: Sequence[Disparity], of_others: Sequence[Disparity]
) -> Paragraph:
    numbers = join_with_and([str(each.number) for each in repeats])
    again = f"The same harm shows in {'finding' if len(repeats) == 1 else 'findings'} {numbers}."
    others = [each.name_briefly() for each in of_others]
    return Paragraph(
        join_sentences(
            gap.describe(brief=True),
            again if repeats else "",
            f"It is found with {join_at_most(others, 4)} too." if others else "",
        ),
        f"Finding {gap.number}. {gap.full_title}.",
        (Link(f"#{gap.anchor}", "The evidence"),),
    )


def _tabulate_groups(record: Record, most: int) -> TextTable:
    """Give each group's error rates where no finding does, if there are few groups."""
    (detector,) = record.detectors
    audited = detector.point("audited")
    lines: dict[str, dict[str, str]] = {}
    for rate in audited.rates if audited else ():
        if rate.role == "face" and rate.method is None and rate.group != UNKNOWN:
            share = make_share_cell(rate.figure)
            counts = "" if rate.events is None else f"{rate.events:,} of {rate.videos:,}, or "
            who = name_subject(record, rate.attribute, rate.group, None)
            lines.setdefault(who, {})[name_rate(rate.rate)] = Cell(counts + share, share.small)
    headers = list(dict.fromkeys(name for line in lines.values() for name in line))
    rows = [[who, *(line.get(name, "") for name in headers)] for who, line in lines.items()]
    return TextTable(["Group", *headers], rows if len(rows) <= most else [])


def _describe_group_limits(context: DocumentContext) -> Iterator[Paragraph]:
    """Give each detector's standing, with the group that is furthest from meeting its limit."""
    record = context.record
    judged = [(each.name, each.fitness) for each in context.by_rank if each.fitness]
    for name, fitness in sorted(judged, key=lambda pair: not pair[1].breaches):
        if summary := summarise_limits(fitness.group_limits):
            worst = [
                describe_limit(
                    limit,
                    record.nouns,
                    record.policy.confidence,
                    name_members(record, limit.attribute, limit.group),
                )
                for limit in worst_first([*fitness.breaches, *fitness.open_limits])[:1]
            ]
            lead = f"Limits on each group{name_detector(record, name)}."
            yield Paragraph(join_sentences(summary, *worst), lead)


def _describe_other_detectors(findings: Mapping[str, Findings]) -> Iterator[Paragraph]:
    alike: dict[str, list[str]] = {}
    for name, found in findings.items():
        if not found.failed and not (found.breached_for and len(findings) == 1):
            alike.setdefault(summarise_gaps(found), []).append(name)
    for text, names in alike.items():
        if len(findings) > 1:
            yield Paragraph(text, f"{join_at_most(names, 8)}:")
            continue
        (found,) = findings.values()
        others = len(found.exploratory) if found.obstacle else 0
        clear = f"Among the other measures, the report shows {plural(others, 'clear gap')}."
        yield Paragraph(clear if others else "", text)


def _describe_changes(record: Record, budget: SpaceBudget) -> Iterator[Paragraph]:
    """Say what changed over time, beginning with the detectors for which anything did."""
    timelines = {each.name: each.timeline for each in record.detectors if each.timeline}
    for name, timeline in sorted(timelines.items(), key=lambda pair: not pair[1].changes):
        whose = name_detector(record, name)
        text = over_time.summarise(record, timeline, max(budget.sentences, 1))
        yield Paragraph(text, f"Over time{whose}.")


def _describe_possible_gaps(context: DocumentContext, budget: SpaceBudget) -> Iterator[Paragraph]:
    record, gaps = context.record, context.possible
    told = gaps[: budget.sentences + 1]
    for gap in told:
        yield Paragraph(join_sentences(f"{gap.full_title}.", gap.counts_sentence), "Possible bias.")
    if gaps:
        more = f"The report has {len(gaps) - len(told):,} more." if gaps != told else ""
        why = record.nouns.adapt(
            "Where people recur in videos that name nobody, a fair detector often shows such gaps."
        )
        yield Paragraph(join_sentences(more, why), links=(Link("#possible", "Possible bias"),))


def _describe_gaps_on_other_splits(context: DocumentContext) -> Iterator[Paragraph]:
    """Give a detector's widest gap on another split, so that a small test split hides nothing."""
    record = context.record
    primary = record.overview.primary_split
    for detector in context.by_rank:
        found = context.findings[detector.name]
        leads = (item for item in found.exploratory if item.row.split != primary)
        if not found.failed and (item := next(leads, None)):
            gap = Disparity(record, detector, item)
            text = join_sentences(
                f"{gap.full_title}.",
                gap.how_much,
                f"It is no finding, since those come from {primary} {record.nouns.items} alone.",
            )
            yield Paragraph(text, f"A gap on {item.row.split} {record.nouns.items}.")


def _describe_likely_gaps(context: DocumentContext, budget: SpaceBudget) -> Iterator[Paragraph]:
    gaps = context.likely
    for gap in gaps[: budget.sentences]:
        text = join_sentences(
            f"{gap.full_title}.",
            gap.counts_sentence,
            gap.role_sentence,
            open_comparisons.explain_no_finding(gap),
        )
        yield Paragraph(text, "Likely, and not established.")
    if more := gaps[budget.sentences :]:
        text = f"The report has {plural(len(more), 'more gap')} like this."
        if not budget.sentences:
            text = f"{plural(len(more), 'gap')}, which the report lists."
        lead = "" if budget.sentences else "Likely, and not established:"
        yield Paragraph(text, lead, links=(Link("#likely", "Likely gaps"),))


def _describe_slices_and_trends(context: DocumentContext) -> Iterator[Paragraph]:
    """Say where a detector without findings errs, and give the slices that no finding covers."""
    record = context.record
    for detector in record.detectors:
        whose = name_detector(record, detector.name)
        trend = causes.find_leading_trend(detector)
        if trend and not record.policy.attributes:
            text = causes.describe_trend(record, detector, trend)
            yield Paragraph(text, f"What the errors go with{whose}.")
        if new := [s for s in detector.explanations.slices or () if not s.restates_a_finding]:
            text = causes.describe_slice(record, new[0])
            yield Paragraph(text, f"Not asked about{whose}.")


def _describe_open_comparisons(findings: Mapping[str, Findings]) -> Iterator[Paragraph]:
    every = list(findings.values())
    passed = sum(len(found.passed) for found in every)
    if any(found.inconclusive or found.untestable for found in every):
        text = join_sentences(
            open_comparisons.explain_open(*every),
            open_comparisons.warn_of_no_clearance(len(every)),
            f"In {passed} more, a gap is ruled out." if passed else "",
            open_comparisons.describe_power(*every),
        )
        yield Paragraph(text, links=(Link("#not-settled", "What is not settled"),))


def _describe_follow_ups(record: Record) -> Iterator[Paragraph]:
    """Give the results of follow-ups that could change a decision."""
    later = record.follow_ups
    for detector in record.detectors:
        whose = name_detector(record, detector.name)
        for name, changes in detector.stress.items():
            is_probe = name in record.provenance.probes
            if not is_probe and any(change.verdict == "worse" for change in changes):
                text = truncate(follow_ups.summarise_stress(changes, record.nouns), 320)
                yield Paragraph(text, f"Under stress, with “{name}”{whose}.")
        if later.comparison and any(c.detector == detector.name for c in later.comparison.worsened):
            yield Paragraph("Some rates or gaps are worse.", f"Against an earlier run{whose}.")
        if detector.name in later.claims:
            yield Paragraph(later.claims[detector.name].summary, f"The vendor’s claims{whose}.")
