"""The report's part that sets detectors side by side."""

from __future__ import annotations

from audit.documents.blocks import Block, Link, Paragraph, Picture, Pictures, Section
from audit.documents.context import DocumentContext
from audit.documents.report.selection import MOST_DETECTORS, Selection
from audit.documents.text import detector_choice
from audit.documents.wording import PRINTED_ROWS

TITLE = "Detectors side by side"


def compose_choice(context: DocumentContext, shown: Selection) -> Section:
    record, words = context.record, context.words
    ranking = record.ranking
    if ranking is None or ranking.common_fpr is None:
        return Section(TITLE, [], "choice")
    standings = ranking.standings
    pictures = []
    if len(standings) <= PRINTED_ROWS and len({each.fpr for each in standings}) == 1:
        pictures.append(Picture("ranking", "Each detector’s share of fakes missed."))
    if len(standings) <= MOST_DETECTORS and any(each.det_curves for each in record.detectors):
        pictures.append(Picture("det", "Each detector’s DET curve."))
    blocks: list[Block] = [
        Paragraph(
            detector_choice.describe_conditions(record),
            detector_choice.state_choice(record, context.findings),
            (Link("#which", "Back to the summary", on_paper=False),),
        ),
        detector_choice.tabulate_ranking(record).limit_rows(PRINTED_ROWS),
        Pictures(pictures),
        Paragraph(detector_choice.describe_order(record, ranking), style="caption"),
        detector_choice.tabulate_at_rates(record, ranking).limit_rows(PRINTED_ROWS),
        words.caption(
            "These are the points by which each detector errs more than the first, with intervals",
            "that pair the two on every person. A detector’s worst-served group is the one with",
            "the highest mean of wrong flags and misses. There, a video without an answer counts",
            "as an error.",
        ),
        detector_choice.tabulate_leads(ranking).limit_rows(PRINTED_ROWS),
    ]
    if len(standings) <= MOST_DETECTORS and standings[0].gaps:
        blocks += [
            words.caption(
                "That one detector has a finding and another has none is no proof that they",
                "differ. Here they all are, wherever any has one.",
            ),
            detector_choice.tabulate_found_gaps(record, ranking).limit_rows(min(shown.rows, 12)),
        ]
    return Section(TITLE, blocks, "choice")
