"""Composing the summary's five answers, and cutting them to two pages."""

from __future__ import annotations

import math

from audit.documents.context import DocumentContext
from audit.documents.summary.blocks import (
    Answer,
    Block,
    Link,
    Paragraph,
    SpaceBudget,
    Steps,
    Summary,
)
from audit.documents.summary.harm import answer_harm
from audit.documents.summary.performance import answer_performance
from audit.documents.summary.scope import answer_scope
from audit.documents.text import detector_choice
from audit.documents.text.formatting import join_sentences, truncate
from audit.documents.text.headlines import compose_headline, state_conclusion
from audit.documents.text.next_steps import list_next_steps
from audit.documents.text.tables import Cell, TextTable, measure_width
from audit.text import plural

BUDGETS = (
    SpaceBudget(pictures=4, sentences=3, detectors=8, steps=8),
    SpaceBudget(pictures=3, sentences=3, detectors=8, steps=7),
    SpaceBudget(pictures=3, sentences=2, detectors=8, steps=7),
    SpaceBudget(pictures=2, sentences=2, detectors=6, steps=6),
    SpaceBudget(pictures=2, sentences=1, detectors=6, steps=6),
    SpaceBudget(pictures=1, sentences=1, detectors=6, steps=5),
    SpaceBudget(pictures=1, sentences=0, detectors=6, steps=4),
    SpaceBudget(pictures=1, sentences=0, detectors=3, steps=3),
)
# Two A4 pages in 9.5 pt Arial, less a margin for other fonts and for what moves to the next page.
LINES = 116
LINE = 114
LINE_IN_A_TABLE = 124
NEVER_WRAPPED = 20
BESIDE_A_PICTURE = 66
PICTURE_LINES = 7


def compose_summary(context: DocumentContext) -> Summary:
    """Compose the longest summary that fits. Word cannot measure a text, so it is estimated."""
    for budget in BUDGETS:
        summary = _compose_within(context, budget)
        if _estimate_lines(summary) <= LINES:
            break
    return summary


def _compose_within(context: DocumentContext, budget: SpaceBudget) -> Summary:
    record = context.record
    findings = context.findings
    if len(findings) == 1:
        (found,) = findings.values()
        outcome, headline = found.outcome, state_conclusion(found)
    else:
        outcome, headline = compose_headline(findings, record.policy)
    return Summary(
        banner=truncate(context.statements.banner, 200),
        title=truncate(record.provenance.title, 120),
        standing=context.standing,
        byline=f"{record.created:%Y-%m-%d} · audit {record.audit_id}",
        about=truncate(record.provenance.about, 420),
        outcome=outcome,
        headline=headline,
        choice=detector_choice.state_choice(record.ranking) if record.ranking else "",
        answers=[
            answer_scope(context, budget),
            answer_performance(record, budget),
            answer_harm(context, budget),
            _answer_choice(context, budget),
            _answer_next_steps(context, budget),
        ],
        footnote=(
            "An interval is the range in which a figure lies for other people of the same groups, "
            f"with {100 * record.policy.confidence:g}% confidence. A finding is a gap that the "
            "evidence establishes on this kind of video, and is no finding of law. The report has "
            "the evidence."
        ),
        budget=budget,
    )


def _answer_choice(context: DocumentContext, budget: SpaceBudget) -> Answer:
    record = context.record
    question = "Which detector should be chosen?"
    ranking = record.ranking
    if ranking is None:
        text = "Only one detector was audited, so there is nothing to compare it with."
        if len(record.detectors) > 1:
            text = "Cannot tell: this run is from before detectors were ranked. Audit again."
        return Answer(question, [Paragraph(text)])
    blocks: list[Block] = []
    if ranking.common_fpr is not None:
        blocks += [
            Paragraph(detector_choice.describe_conditions(record)),
            detector_choice.tabulate_ranking(record).limit_rows(budget.detectors),
        ]
    reasons = join_sentences(*detector_choice.list_reasons(record, context.findings))
    links = (Link("choice", "The comparison"),) if blocks else ()
    blocks += [
        Paragraph(reasons, links=links),
        Paragraph("", detector_choice.state_choice(ranking)),
    ]
    return Answer(question, blocks, anchor="which")


def _answer_next_steps(context: DocumentContext, budget: SpaceBudget) -> Answer:
    steps = list(list_next_steps(context.record, context.findings))
    blocks: list[Block] = [Steps(steps[: budget.steps])]
    if more := steps[budget.steps :]:
        text = f"The report has {plural(len(more), 'more step')}."
        blocks.append(Paragraph(text, links=(Link("steps", "All steps"),)))
    return Answer("What should be done?", blocks)


def _estimate_lines(summary: Summary) -> float:
    large = summary.title, summary.headline, summary.choice
    small = summary.banner, summary.standing, summary.about, summary.footnote
    lines = sum(1.6 * _count_lines(text, LINE / 1.7) for text in large)
    lines += sum(_count_lines(text, LINE) + 0.4 for text in small if text)
    return lines + sum(2 + sum(map(_estimate_height, answer.blocks)) for answer in summary.answers)


def _estimate_height(block: Block) -> float:
    if isinstance(block, Steps):
        return sum(_count_lines(step, LINE - 6) + 0.2 for step in block.items)
    if isinstance(block, TextTable):
        return _estimate_table_height(block)
    text = join_sentences(block.lead, block.text, *(link.text for link in block.links))
    if block.picture:
        return max(_count_lines(text, BESIDE_A_PICTURE), PICTURE_LINES) + 0.6
    return _count_lines(text, LINE) + 0.35


def _estimate_table_height(sheet: TextTable) -> float:
    widths = [max(1, *map(measure_width, column)) for column in zip(*sheet.rows, strict=True)]
    narrow = sum(width for width in widths if width <= NEVER_WRAPPED) + 4 * len(widths)
    wide = sum(width for width in widths if width > NEVER_WRAPPED)
    squeeze = min(1, max(LINE_IN_A_TABLE - narrow, NEVER_WRAPPED) / max(wide, 1))
    budget = [width * squeeze if width > NEVER_WRAPPED else width for width in widths]
    lines = sum(max(map(_count_cell_lines, row, budget)) for row in sheet.rows)
    return 0.9 * (lines + 2) + 0.35 * len(sheet.rows) + 0.6 + bool(sheet.left_out)


def _count_cell_lines(cell: str, width: float) -> int:
    small = cell.small if isinstance(cell, Cell) else ""
    return _count_lines(cell, width) + _count_lines(small, width)


def _count_lines(text: str, width: float) -> int:
    return math.ceil(len(text) / width)
