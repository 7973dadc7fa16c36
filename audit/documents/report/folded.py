"""What a specialist may look up about a detector. Paper leaves most of it out, and says so."""

from __future__ import annotations

from collections.abc import Iterator

from audit.documents.blocks import Block, Paragraph, Picture, Pictures, PlotKind, Section
from audit.documents.report import explanations
from audit.documents.report.battery import show_battery
from audit.documents.report.evidence import Evidence
from audit.documents.report.findings import list_drivers
from audit.documents.report.selection import Selection
from audit.documents.text import terms
from audit.documents.text.formatting import humanize
from audit.documents.wording import FOLDED_ROWS, PRINTED_ROWS
from audit.inputs.data import ALL
from audit.text import plural

MOST_GRIDS = 9
_CHARTS: dict[PlotKind, str] = {
    "rates": "rates",
    "scores": "scores",
    "roc": "ROC curve",
    "thresholds": "errors at each threshold",
}


def list_folded_sections(evidence: Evidence, shown: Selection) -> Iterator[Section]:
    yield _show_other_drivers(evidence)
    categories = shown.list_categories(evidence.detector)
    for attribute in shown.list_charted(evidence.detector):
        yield _show_charts(evidence, attribute, is_category=attribute in categories)
    unanswered = evidence.tabulate_unanswered().limit_rows(FOLDED_ROWS)
    yield Section("Who gets no answer, and why", [unanswered], style="folded")
    yield from _show_other_splits(evidence, shown)
    yield _show_intersections(evidence)
    yield from explanations.list_sections(evidence)


def _show_other_drivers(evidence: Evidence) -> Section:
    context, record = evidence.cells.context, evidence.record
    on_cards = [gap.drivers for gap in context.numbered if gap.detector is evidence.detector]
    others = [each for each in evidence.detector.explanations.drivers if each not in on_cards]
    blocks: list[Block] = []
    for each in others[:PRINTED_ROWS]:
        who = terms.name_subject(record, each.attribute, each.group, each.role)
        listed = list(list_drivers(context, evidence.detector.name, each))
        blocks.append(Section(f"{who}: {terms.name_measure(each.measure)}", listed))
    if others:
        caption = context.words.caption(
            "For each gap that the convention would mark. Shares can pass 100%, since other people",
            "pull the gap the other way.",
        )
        blocks.insert(0, caption)
    if more := len(others[PRINTED_ROWS:]):
        blocks.append(Paragraph(f"Left out: {more} more. See record.json.", style="note"))
    title = record.nouns.adapt("The people and videos behind other gaps")
    return Section(title, blocks, style="unfolded" if context.faces else "folded")


def _show_charts(evidence: Evidence, attribute: str, *, is_category: bool) -> Section:
    detector = evidence.detector
    whole = evidence.record.overview.splits[ALL]
    kinds: list[PlotKind] = ["rates"]
    blocks: list[Block] = []
    if detector.explanations.sweeps and is_category:
        kinds = [kind for kind in _CHARTS if kind != "roc" or (whole.real and whole.fake)]
        blocks.append(
            evidence.cells.context.words.caption(
                "The grey upright line is this audit’s threshold. A dot is a video, and larger",
                "groups are drawn as histograms on one scale.",
            )
        )
    charts = [Picture(k, f"Each group’s {_CHARTS[k]}.", detector.name, attribute) for k in kinds]
    what = "rates, scores, ROC and other thresholds" if blocks else "rates"
    return Section(f"By {humanize(attribute)}: {what}", [*blocks, Pictures(charts)], style="folded")


def _show_other_splits(evidence: Evidence, shown: Selection) -> Iterator[Section]:
    record = evidence.record
    overview = record.overview
    categories = shown.list_categories(evidence.detector)
    groups = sum(len(overview.count_by_face(each)) for each in overview.attributes)
    lines = groups * len(overview.roles) * len(record.detectors) * len(overview.splits)
    for split in overview.splits:
        if split != overview.primary_split:
            is_short = split != ALL and lines <= 2 * shown.rows
            yield Section(
                f"The conventional battery, on {split} {record.nouns.items}",
                list(show_battery(evidence, split, categories)),
                style="unfolded" if is_short else "folded",
            )


def _show_intersections(evidence: Evidence) -> Section:
    overview = evidence.record.overview
    grids = list(evidence.tabulate_intersections())
    blocks: list[Block] = []
    if grids:
        blocks.append(
            evidence.cells.context.words.caption(
                "Darker is more errors, within each table. A cell with too few people has no",
                "interval and no shade.",
            )
        )
        blocks += [
            Section(name, [grid.limit_rows(FOLDED_ROWS)]) for name, grid in grids[:MOST_GRIDS]
        ]
        if more := len(grids[MOST_GRIDS:]):
            text = f"Left out: {plural(more, 'more table')}. See rates.csv."
            blocks.append(Paragraph(text, style="note"))
        battery = show_battery(evidence, overview.primary_split, overview.intersections)
        blocks.append(Section("The conventional battery", list(battery)))
    return Section("By two attributes at once", blocks, style="folded")
