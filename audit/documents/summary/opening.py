"""The answer that a summary opens with: who is harmed, how much, how sure, and what to do first."""

from __future__ import annotations

from audit.documents.blocks import Answer, Paragraph
from audit.documents.context import DocumentContext
from audit.documents.summary.performance import PerformanceText
from audit.documents.text import detector_choice, open_comparisons
from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import join_columns, join_sentences
from audit.documents.text.group_limits import describe_limit, worst_first
from audit.documents.text.headlines import compose_headline, list_firm_findings, state_conclusion
from audit.documents.text.terms import name_members
from audit.text import plural

Points = tuple[str, str]
"""Who is harmed and how much, and how sure that is."""


def open_with_the_answer(context: DocumentContext, first_step: str) -> Answer:
    record, findings = context.record, context.findings
    if len(findings) == 1:
        (found,) = findings.values()
        outcome, headline = found.outcome, state_conclusion(found)
    else:
        outcome, headline = compose_headline(findings, record.policy)
    harm, sureness = (
        _tell_finding(context)
        or _tell_breach(context)
        or _tell_lead(context)
        or _tell_none(context)
    )
    if record.warnings:
        sureness = join_sentences(
            sureness, f"Question 5 has {plural(len(record.warnings), 'caution')}."
        )
    points = {"Who, and how much.": harm, "How sure.": sureness, "First.": first_step}
    return Answer(
        outcome,
        headline,
        [Paragraph(text, lead) for lead, text in points.items() if text],
        detector_choice.state_choice(record, findings),
    )


def find_leading_finding(context: DocumentContext) -> Disparity | None:
    """Find the finding that the headline names first."""
    firm = list_firm_findings(context.findings, context.record.policy)
    if len(context.findings) > 1 and firm:
        return next(gap for gap in context.numbered if gap.item.row is firm[0].row)
    return next(iter(context.numbered), None)


def _tell_finding(context: DocumentContext) -> Points | None:
    gap = find_leading_finding(context)
    if gap is None:
        return None
    others = len(context.numbered) - 1
    more = f"There {'is' if others == 1 else 'are'} {plural(others, 'more finding')}."
    harm = join_sentences(
        gap.how_much, _name_whose(context, gap.detector.name), more if others else ""
    )
    return harm, join_sentences(gap.how_sure, gap.standing)


def _tell_breach(context: DocumentContext) -> Points | None:
    record = context.record
    for detector in context.by_rank:
        for limit in worst_first(detector.fitness.breaches if detector.fitness else []):
            who = name_members(record, limit.attribute, limit.group)
            text = describe_limit(limit, record.nouns, record.policy.confidence, who)
            sure = "The whole interval is past the limit, with allowance for the number of groups."
            return join_sentences(text, _name_whose(context, detector.name)), sure
    return None


def _tell_lead(context: DocumentContext) -> Points | None:
    gap = next(iter(context.possible or context.likely), None)
    if gap is None:
        return None
    seen = join_sentences(
        "No harm is established. The clearest gap that was seen is this.",
        gap.counts_sentence,
        _name_whose(context, gap.detector.name),
    )
    return seen, join_sentences(open_comparisons.explain_no_finding(gap), _warn(context))


def _tell_none(context: DocumentContext) -> Points:
    record = context.record
    every = list(context.findings.values())
    errors = ""
    if len(every) == 1:
        errors = join_sentences(*PerformanceText(record, record.detectors[0]).describe_errors())
    if not any(found.passed or found.inconclusive for found in every):
        return join_sentences("This audit cannot say who is harmed.", errors), ""
    by = join_columns(record.policy.attributes)
    even = f"By {by}, no group is shown to fare worse than another."
    harm = join_sentences(even, errors)
    if errors and every[0].usability.is_unusable:
        harm = join_sentences("Everyone is harmed.", errors, even)
    if any(found.inconclusive or found.untestable for found in every):
        return harm, join_sentences(open_comparisons.explain_open(*every), _warn(context))
    passed = plural(sum(len(found.passed) for found in every), "comparison")
    return harm, f"In {passed}, a gap past the limit is ruled out."


def _name_whose(context: DocumentContext, detector: str) -> str:
    return f"These figures are for {detector}." if len(context.findings) > 1 else ""


def _warn(context: DocumentContext) -> str:
    return open_comparisons.warn_of_no_clearance(len(context.findings))
