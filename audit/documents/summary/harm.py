"""The summary's answer on who is harmed, and on what is likely and not established."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from audit.documents.context import DocumentContext
from audit.documents.summary.blocks import Answer, Block, Link, Paragraph, SpaceBudget
from audit.documents.text import causes, follow_ups, open_comparisons, over_time
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.comparison_sentences import (
    describe_finding,
    describe_overlap,
    describe_stratified_gap,
    name_harm,
)
from audit.documents.text.disparities import (
    Disparity,
    group_by_harm,
    list_likely_gaps,
    list_possible_gaps,
)
from audit.documents.text.findings import Findings
from audit.documents.text.formatting import join_at_most, join_sentences, truncate
from audit.documents.text.headlines import summarise_gaps
from audit.record.schema import Record
from audit.text import plural


def answer_harm(context: DocumentContext, budget: SpaceBudget) -> Answer:
    record = context.record
    harms = list(group_by_harm(context.numbered))
    told = harms[: budget.pictures + budget.sentences]
    blocks: list[Block] = []
    said: set[str] = set()
    for place, (gap, repeats) in enumerate(told):
        blocks.append(_describe_finding(gap, repeats, pictured=place < budget.pictures))
        if why := CauseExplanation(gap).text:
            blocks.append(Paragraph("As above." if why in said and len(said) == 1 else why, "Why."))
            said.add(why)
    if untold := len(context.numbered) - sum(1 + len(repeats) for _, repeats in told):
        text = f"The report has {plural(untold, 'more finding')}."
        blocks.append(Paragraph(text, links=(Link("findings", "All findings"),)))
    blocks += _describe_other_detectors(context.findings)
    blocks += list(_describe_changes(record, budget))[: budget.sentences + 1]
    blocks += _describe_possible_gaps(record, budget)
    blocks += list(_describe_gaps_on_other_splits(context))[: max(budget.sentences, 1)]
    blocks += _describe_likely_gaps(record, budget)
    blocks += list(_describe_slices_and_trends(context))[: max(budget.sentences, 1)]
    blocks += _describe_open_comparisons(context.findings)
    blocks += list(_describe_follow_ups(record))[: budget.sentences + 1]
    return Answer("Who is harmed?", blocks, anchor="harm")


def _describe_finding(gap: Disparity, repeats: Sequence[Disparity], *, pictured: bool) -> Paragraph:
    row = gap.row
    details = [gap.size_sentence, gap.evidence_sentence] if pictured or row.tests_scores else []
    text = join_sentences(
        gap.counts_sentence,
        gap.measure.meaning,
        *details,
        gap.role_sentence,
        gap.few_people_sentence,
        gap.standing if gap.record.overview.estimated else "",
        describe_stratified_gap(gap.item.row) if row.explained_by else "",
        describe_overlap(row),
        gap.parts_sentence,
        gap.volume_sentence,
    )
    return Paragraph(
        text,
        lead=f"{gap.full_title}.",
        links=tuple(Link(each.anchor, f"Finding {each.number}") for each in (gap, *repeats)),
        picture=gap.anchor if pictured and gap.has_picture else "",
        anchor=f"harm-{gap.number}",
    )


def _describe_other_detectors(findings: Mapping[str, Findings]) -> Iterator[Paragraph]:
    alike: dict[str, list[str]] = {}
    for name, found in findings.items():
        if not found.failed:
            alike.setdefault(summarise_gaps(found), []).append(name)
    for text, names in alike.items():
        if len(findings) > 1:
            yield Paragraph(text, f"{join_at_most(names, 4)}:")
            continue
        (found,) = findings.values()
        others = len(found.exploratory) if found.obstacle else 0
        clear = f"Among the other measures, the report shows {plural(others, 'clear gap')}."
        yield Paragraph(clear if others else "", text)


def _describe_changes(record: Record, budget: SpaceBudget) -> Iterator[Paragraph]:
    """Say what changed over time, beginning with the detectors for which anything did."""
    timelines = {each.name: each.timeline for each in record.detectors if each.timeline}
    for name, timeline in sorted(timelines.items(), key=lambda pair: not pair[1].changes):
        whose = f" ({name})" if len(record.detectors) > 1 else ""
        text = over_time.summarise(record, timeline, max(budget.sentences, 1))
        yield Paragraph(text, f"Over time{whose}.")


def _describe_possible_gaps(record: Record, budget: SpaceBudget) -> Iterator[Paragraph]:
    gaps = list_possible_gaps(record)
    told = gaps[: budget.sentences + 1]
    for gap in told:
        yield Paragraph(join_sentences(f"{gap.full_title}.", gap.counts_sentence), "Possible bias.")
    if gaps:
        more = f"The report has {len(gaps) - len(told):,} more." if gaps != told else ""
        why = (
            "Where people recur in videos that name nobody, a fair detector often shows such gaps."
        )
        yield Paragraph(join_sentences(more, why), links=(Link("possible", "Possible bias"),))


def _describe_gaps_on_other_splits(context: DocumentContext) -> Iterator[Paragraph]:
    """Give a detector's widest gap on another split, so that a small test split hides nothing."""
    record = context.record
    primary = record.overview.primary_split
    for name, found in context.findings.items():
        leads = (item.row for item in found.exploratory if item.row.split != primary)
        if not found.failed and (row := next(leads, None)):
            whose = f" ({name})" if len(record.detectors) > 1 else ""
            text = join_sentences(
                f"{name_harm(row)}{whose}.",
                describe_finding(row, record.policy.confidence, record.overview.unit),
                f"It is no finding, since those come from {primary} videos alone.",
            )
            yield Paragraph(text, f"A gap on {row.split} videos.")


def _describe_likely_gaps(record: Record, budget: SpaceBudget) -> Iterator[Paragraph]:
    gaps = list_likely_gaps(record)
    for gap in gaps[: budget.sentences]:
        because = open_comparisons.REASONS.get(gap.row.reason) if gap.row.reason else None
        text = join_sentences(
            f"{gap.full_title}.",
            gap.counts_sentence,
            gap.role_sentence,
            f"It is not a finding, because {because}." if because else "",
        )
        yield Paragraph(text, "Likely, and not established.")
    if more := gaps[budget.sentences :]:
        text = f"The report has {plural(len(more), 'more gap')} like this."
        if not budget.sentences:
            text = f"{plural(len(more), 'gap')}, which the report lists."
        lead = "" if budget.sentences else "Likely, and not established:"
        yield Paragraph(text, lead, links=(Link("likely", "Likely gaps"),))


def _describe_slices_and_trends(context: DocumentContext) -> Iterator[Paragraph]:
    """Say where a detector without findings errs, and give the slices that no finding covers."""
    record = context.record
    for detector in record.detectors:
        whose = f" ({detector.name})" if len(record.detectors) > 1 else ""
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
            "That clears no detector." if len(every) > 1 else "That does not clear the detector.",
            f"In {passed} more, a gap is ruled out." if passed else "",
            open_comparisons.describe_power(*every),
        )
        yield Paragraph(text, links=(Link("not-settled", "What is not settled"),))


def _describe_follow_ups(record: Record) -> Iterator[Paragraph]:
    """Give the results of follow-ups that could change a decision."""
    later = record.follow_ups
    for detector in record.detectors:
        whose = f" ({detector.name})" if len(record.detectors) > 1 else ""
        for name, changes in detector.stress.items():
            is_probe = name in record.provenance.probes
            if not is_probe and any(change.verdict == "worse" for change in changes):
                text = truncate(follow_ups.summarise_stress(changes), 320)
                yield Paragraph(text, f"Under stress, with “{name}”{whose}.")
        if later.comparison and any(c.detector == detector.name for c in later.comparison.worsened):
            yield Paragraph("Some rates or gaps are worse.", f"Against an earlier run{whose}.")
        if detector.name in later.claims:
            yield Paragraph(later.claims[detector.name].summary, f"The vendor’s claims{whose}.")
