"""Composing the summary: the answer, and then five questions, cut to two pages."""

from __future__ import annotations

from dataclasses import replace

from audit.documents.blocks import Block, Document, Items, Link, Paragraph, Section
from audit.documents.context import DocumentContext
from audit.documents.summary.budget import BUDGETS, SpaceBudget, fits_two_pages
from audit.documents.summary.harm import answer_harm
from audit.documents.summary.opening import open_with_the_answer
from audit.documents.summary.performance import answer_performance
from audit.documents.summary.scope import answer_scope
from audit.documents.text import detector_choice
from audit.documents.text.formatting import join_sentences, truncate
from audit.documents.text.next_steps import list_next_steps
from audit.text import plural

LONGEST_ABOUT = 420
ALL_STEPS = Link("#steps", "All steps")


def compose_summary(context: DocumentContext) -> Document:
    """Compose the longest summary that fits."""
    steps = list(list_next_steps(context.record, context.findings))
    for budget in BUDGETS:
        summary = _compose_within(context, steps, budget)
        if fits_two_pages(summary):
            break
    return summary


def _compose_within(context: DocumentContext, steps: list[str], budget: SpaceBudget) -> Document:
    record = context.record
    questions = [
        answer_harm(context, budget),
        answer_performance(context, budget),
        _answer_choice(context, budget),
        _answer_next_steps(steps, budget),
        answer_scope(context, budget),
    ]
    blocks: list[Block] = [
        open_with_the_answer(context, steps[0]),
        Paragraph(truncate(record.provenance.about, LONGEST_ABOUT), style="aside"),
        *(replace(each, title=f"{n}. {each.title}") for n, each in enumerate(questions, 1)),
        context.words.note(
            "An interval is the range in which a figure lies for other people of the same groups,",
            f"with {100 * record.policy.confidence:g}% confidence. A finding is a gap that the",
            "evidence establishes on this kind of video. Neither it nor a limit is a finding of",
            "law. The report has the evidence.",
        ),
    ]
    title = truncate(record.provenance.title, 120)
    summary = context.make_document(title, [Section("", blocks, "summary", "summary")])
    return replace(summary, banner=truncate(summary.banner, 200))


def _answer_choice(context: DocumentContext, budget: SpaceBudget) -> Section:
    record = context.record
    ranking = record.ranking
    blocks: list[Block] = []
    if ranking is None:
        text = "Only one detector was audited, so there is nothing to compare it with."
        if len(record.detectors) > 1:
            text = "Cannot tell: this run is from before detectors were ranked. Audit again."
        blocks.append(Paragraph(text))
    else:
        reasons = join_sentences(*detector_choice.list_reasons(record, context.findings))
        choice = detector_choice.state_choice(record, context.findings)
        blocks.append(Paragraph(reasons, choice, (Link("#choice", "The comparison"),)))
        if ranking.common_fpr is not None:
            blocks += [
                Paragraph(detector_choice.describe_conditions(record), style="caption"),
                detector_choice.tabulate_ranking(record).limit_rows(budget.detectors),
            ]
    return Section("Which detector should be chosen?", blocks, "which")


def _answer_next_steps(steps: list[str], budget: SpaceBudget) -> Section:
    blocks: list[Block] = [Items.of(steps[: budget.steps], numbered=True)]
    if more := steps[budget.steps :]:
        text = f"The report has {plural(len(more), 'more step')}."
        blocks.append(Paragraph(text, links=(ALL_STEPS,)))
    return Section("What should be done?", blocks, "next")
