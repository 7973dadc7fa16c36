"""Composing the summary: the answer, and then five questions, cut to two pages."""

from __future__ import annotations

from collections.abc import Callable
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


def compose_summary(
    context: DocumentContext, also_fits: Callable[[Document], bool] = bool
) -> Document:
    """Compose the longest summary that fits, by an estimate and by any further test."""
    steps = list(list_next_steps(context.record, context.findings))
    for budget in BUDGETS:
        summary = _compose_within(context, steps, budget)
        if fits_two_pages(summary) and also_fits(summary):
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
        conditions = detector_choice.describe_conditions(record)
        if any(
            each.threshold_source != "target_fpr"
            for each in record.detectors
            if ranking.standing(each.name).threshold is not None
        ):
            conditions += " That takes other thresholds than those of question 2."
        blocks.append(Paragraph(conditions, choice, style="caption"))
        if ranking.common_fpr is not None:
            blocks.append(detector_choice.tabulate_ranking(record).limit_rows(budget.detectors))
        blocks.append(Paragraph(reasons, links=(Link("#choice", "The comparison"),)))
    return Section("Which detector should be chosen?", blocks, "which")


def _answer_next_steps(steps: list[str], budget: SpaceBudget) -> Section:
    blocks: list[Block] = [Items.of(steps[: budget.steps], numbered=True)]
    if more := steps[budget.steps :]:
        text = f"The report has {plural(len(more), 'more step')}."
        blocks.append(Paragraph(text, links=(ALL_STEPS,)))
    return Section("What should be done?", blocks, "next")
