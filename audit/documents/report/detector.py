"""The report's part on one detector: its rates, its gaps and what lies behind them."""

from __future__ import annotations

from collections.abc import Iterator

from audit.documents.blocks import Block, Paragraph, Picture, Pictures, Section
from audit.documents.report import explanations
from audit.documents.report.battery import explain_battery, show_battery
from audit.documents.report.evidence import Evidence
from audit.documents.report.folded import list_folded_sections
from audit.documents.report.follow_ups import list_follow_ups
from audit.documents.report.limits import show_group_limits
from audit.documents.report.selection import Selection
from audit.documents.text import causes, operating_points, over_time
from audit.documents.text.formatting import humanize, join_sentences
from audit.documents.text.headlines import state_conclusion
from audit.documents.wording import FOLDED_ROWS
from audit.inputs.data import ALL
from audit.record.dataset import AttributeOverview

_SCORE_KINDS = {
    "decision": "It gave decisions and no scores, so measures of scores are left out.",
    "scale": "Its scores are not probabilities, so log loss is left out.",
}


def compose_evidence(evidence: Evidence, shown: Selection, number: int) -> Section:
    record, detector = evidence.record, evidence.detector
    context = evidence.cells.context
    several = len(record.detectors) > 1
    introduction = join_sentences(
        _SCORE_KINDS.get(detector.score_kind, ""),
        f"Small figures are {100 * record.policy.confidence:g}% intervals.",
        f"Every {record.nouns.item} got a score."
        if detector.answered_everything
        else evidence.describe_statuses(),
    )
    # The summary's headline allows for the number of detectors, so it can be more cautious.
    alone = f"Taken by itself: {state_conclusion(context.findings[detector.name])}"
    blocks: list[Block] = [
        Paragraph(introduction, alone if several else "", style="caption"),
        context.words.table(evidence.tabulate_overall()),
    ]
    if shift := detector.explanations.split_shift:
        text = explanations.describe_split_shift(record, shift)
        blocks.append(Paragraph(text, "Train against test."))
    blocks += [_show_attribute(evidence, each) for each in shown.attributes[detector.name]]
    blocks += [
        show_group_limits(record, detector, shown.rows),
        _show_points(evidence, shown, number),
        _show_battery(evidence, shown),
        _show_timeline(evidence, shown),
        *_show_causes(evidence),
        *list_follow_ups(context, detector),
        *list_folded_sections(evidence, shown),
    ]
    title = f"Rates and gaps: {detector.name}" if several else "Rates and gaps"
    return Section(title, blocks, f"evidence-{number}")


def _name_split(evidence: Evidence) -> str:
    split = evidence.record.overview.primary_split
    return "" if split == ALL else f", on the {split} split"


def _show_attribute(evidence: Evidence, attribute: AttributeOverview) -> Section:
    words = evidence.cells.context.words
    blocks: list[Block] = [words.table(evidence.tabulate_groups(attribute.name))]
    if (forest := evidence.make_forest(attribute.name)).panels:
        alike = f", among like {words.nouns.items}" if evidence.record.policy.adjust_for else ""
        caption = (
            f"Each group’s rate over that of {_name_reference(evidence, attribute)}{alike}, with "
            "its interval. The shaded band is what the policy allows."
        )
        blocks += [Paragraph(caption, style="caption"), forest]
    blocks += [
        words.table(evidence.tabulate_other_gaps(attribute.name)),
        Paragraph(evidence.describe_untested(attribute.name), style="note"),
    ]
    return Section(f"By {humanize(attribute.name)}{_name_split(evidence)}", blocks)


def _name_reference(evidence: Evidence, attribute: AttributeOverview) -> str:
    record = evidence.record
    if record.policy.compare_with != "reference":
        return "everyone else" if record.policy.compare_with == "rest" else "the highest group"
    if attribute.kind == "category":
        return f"“{attribute.reference}”"
    if record.policy.attributes[attribute.name].bands:
        rows = (row for row in evidence.detector.primary if row.attribute == attribute.name)
        return f"“{next(row.reference for row in rows if row.reference)}”"
    is_measured = record.overview.measurement(attribute.name)
    return f"the middle half of {record.nouns.items if is_measured else record.nouns.people}"


def _show_points(evidence: Evidence, shown: Selection, number: int) -> Section:
    record, detector = evidence.record, evidence.detector
    words = evidence.cells.context.words
    blocks: list[Block] = []
    if (points := operating_points.tabulate_points(record, detector)).rows:
        attributes = [each.name for each in shown.attributes[detector.name]]
        groups = operating_points.tabulate_groups_at_points(record, detector, attributes)
        drawn = {curve.attribute for curve in detector.det_curves}
        charted: list[str | None] = [name for name in shown.list_charted(detector) if name in drawn]
        if drawn and not charted and len(record.detectors) == 1:
            charted = [None]
        description = "DET curves: misses against wrong flags, as the threshold moves."
        curves = [Picture("det", description, detector.name, name) for name in charted]
        explanation = words.caption(
            "Findings come from the audited threshold alone. The others are set on these same",
            "videos, and their intervals allow for that.",
            "On a DET curve, lower and further left is better, and a dot marks the audited "
            "threshold."
            if curves
            else "",
        )
        blocks = [
            explanation if number == 1 else Paragraph(""),
            points,
            groups.limit_rows(shown.rows),
            Pictures(curves[:2]),
            Section("More DET curves", [Pictures(curves[2:])], style="folded"),
        ]
    return Section("At other thresholds", blocks, f"points-{number}")


def _show_battery(evidence: Evidence, shown: Selection) -> Section:
    categories = shown.list_categories(evidence.detector)
    blocks: list[Block] = []
    if any(row.attribute in categories for row in evidence.detector.comparisons):
        earlier = shown.detectors[: shown.detectors.index(evidence.detector)]
        if not any(map(shown.list_categories, earlier)):
            blocks.append(explain_battery(evidence.cells.context.words))
        blocks += show_battery(evidence, evidence.record.overview.primary_split, categories)
    return Section(f"The conventional battery{_name_split(evidence)}", blocks)


def _show_timeline(evidence: Evidence, shown: Selection) -> Section:
    record, detector = evidence.record, evidence.detector
    timeline = detector.timeline
    if timeline is None:
        return Section("Over time", [])
    blocks: list[Block] = [
        over_time.tabulate_changes(record, timeline).limit_rows(shown.rows)
        if timeline.changes
        else Paragraph(over_time.summarise(record, timeline, 0))
    ]
    if len(timeline.periods) > 1:
        followed = {series.attribute for series in timeline.series}
        listed = [each.name for each in shown.attributes[detector.name] if each.name in followed]
        charted = [name for name in listed if name in shown.list_charted(detector)]
        description = f"Each group’s rates in each {timeline.every}."
        names: list[str | None] = [*charted] if listed else [None]
        blocks += [
            evidence.cells.context.words.caption(
                f"Each point is a {timeline.every}, with its interval shaded, and an upright line",
                "marks an established change. A change is tested among videos that are alike in",
                "the audited attributes, so another mix of groups is none, and neither is another",
                "sampling rate. The share flagged moves with the share of fakes, and is not",
                "tested. Every figure is in trend.csv.",
            ),
            Pictures([Picture("trend", description, detector.name, name) for name in names]),
        ]
    return Section("Over time", blocks)


def _show_causes(evidence: Evidence) -> Iterator[Section]:
    record, detector = evidence.record, evidence.detector
    words = evidence.cells.context.words
    found = detector.explanations
    if found.trends:
        trend = causes.find_leading_trend(detector)
        said = words.paragraph("No measurement of the videos is shown to go with the answers.")
        if trend:
            said = Paragraph(causes.describe_trend(record, detector, trend))
        table = words.table(explanations.tabulate_trends(record, detector), FOLDED_ROWS)
        every = Section("Each measurement, over everyone", [table], style="folded")
        yield Section("What the answers go with", [said, every])
    if found.slices is not None:
        caption = words.paragraph(
            "Groups and measurements were searched, singly and in pairs, on half of the",
            "people." if record.overview.unit == "person" else "clips.",
            "These slices held on the other half, which their figures are from. They are leads, "
            "and not findings."
            if found.slices
            else "No new slice with more errors held on the other half.",
        )
        table = words.table(explanations.tabulate_slices(record, detector))
        yield Section("Slices that nobody asked about", [caption, table])
    if (shifts := explanations.tabulate_experiments(record, detector)).rows:
        caption = words.caption(
            "Each video was edited and scored again. The figures are mean shifts in the score’s",
            "logit: +1 takes a score of 0.5 to 0.73, towards fake. A sham is the same video",
            "through the same encoder, with no edit. An edit shows that a detector reacts to",
            "pixels, and is no effect of race or gender. The differences between groups are not",
            "corrected for their number.",
        )
        yield Section("What edits do to the scores", [caption, words.table(shifts)])
