"""The annex, which gives the audit's figures in the terms of the standards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from audit.documents.blocks import Block, Items, Paragraph, Section
from audit.documents.context import DocumentContext
from audit.documents.report.limits import make_standing_cell
from audit.documents.report.selection import Selection
from audit.documents.text import terms
from audit.documents.text.formatting import UNDEFINED, format_apart, humanize, join_at_most
from audit.documents.text.operating_points import list_attacks_worst_first
from audit.documents.text.tables import Cell, TextTable, make_share_cell
from audit.record.fields import Interval
from audit.record.schema import DetectorRecord, Record
from audit.record.standards import MOST_TIMES_EVERYONE

DETECTORS_A_TABLE = 4

_SOURCES = (
    "NIST SP 800-63A-4 was read in a transcription. Its 25% rule is about verifying identity, so "
    "for a detector it is a convention.",
    "ISO/IEC 30107-3 was read second-hand, in a vendor’s summary. It is about presentations to a "
    "sensor, and here each fake counts as an attack.",
    "Of ISO/IEC 19795-10, only the published scope was read. That it uses the Gini is second-hand, "
    "from a paper that follows it. The maximum over the geometric mean is as NIST’s face "
    "recognition evaluation reports it.",
)


def compose_annex(context: DocumentContext, shown: Selection) -> Section:
    record, words = context.record, context.words
    detectors = [each for each in shown.detectors if each.explanations.standards]
    blocks: list[Block] = []
    whole = record.overview.splits[record.overview.primary_split]
    if detectors and whole.real + whole.fake:
        blocks = [
            words.paragraph(
                "These are this audit’s figures in the terms of three standards, at each audited",
                f"threshold and with {100 * record.policy.confidence:g}% intervals that take the",
                "person as the unit. This is no test of conformity, and it makes no finding.",
            ),
            Section(
                "In the terms of ISO/IEC 30107-3", list(_show_attacks(context, detectors, shown))
            ),
            Section(
                "In the terms of NIST SP 800-63A-4 and ISO/IEC 19795-10",
                list(_show_differentials(context, detectors, shown)),
            ),
            Section("What was read", [Items.of(_SOURCES)]),
        ]
    return Section("Annex: in the terms of the standards", blocks, "annex")


def _show_attacks(
    context: DocumentContext, detectors: Sequence[DetectorRecord], shown: Selection
) -> Iterator[Block]:
    record = context.record
    rule = record.policy.no_answer
    yield context.words.caption(
        "BPCER is the share of real videos that are flagged, and APCER the share of an attack’s",
        "fakes that are missed. A detector’s APCER is that of its worst attack. Non-response is",
        "the share without an answer.",
        "Those videos are left out of both error rates."
        if rule == "exclude"
        else f"In both error rates, those videos count as judged {rule}.",
        _note_lacking_attacks(record),
    )
    for start in range(0, len(detectors), DETECTORS_A_TABLE):
        some = detectors[start : start + DETECTORS_A_TABLE]
        columns = [dict(_list_attack_cells(record, each)) for each in some]
        names = dict.fromkeys(name for column in columns for name in column)
        rows = [[name, *(column.get(name, UNDEFINED) for column in columns)] for name in names]
        yield TextTable(["Measure", *(each.name for each in some)], rows).limit_rows(shown.rows + 6)


def _note_lacking_attacks(record: Record) -> str:
    if not record.overview.splits[record.overview.primary_split].fake:
        return "This set has no fakes, so it has no APCER."
    if any(each.explanations.attacks for each in record.detectors):
        return ""
    return "This set names no kinds of attack, so the APCER is of all fakes together."


def _list_attack_cells(record: Record, detector: DetectorRecord) -> Iterator[tuple[str, str]]:
    split = record.overview.primary_split
    standards = detector.explanations.standards
    attacks = list_attacks_worst_first(detector)
    for name, title in (("fpr", "BPCER"), ("fnr", "APCER, all fakes together")):
        if (rate := detector.rate(name, split)) and rate.figure.value is not None:
            yield title, make_share_cell(rate.figure)
    if attacks:
        worst = make_share_cell(attacks[0].missed)
        yield "APCER, worst attack", Cell(f"{worst} ({attacks[0].attack})", worst.small)
    for each in standards.non_response if standards else ():
        kind = "fakes" if each.label == "fake" else f"real {record.nouns.items}"
        yield f"Non-response, {kind}", make_share_cell(each.figure)
    for attack in attacks:
        yield f"APCER, “{attack.attack}”", make_share_cell(attack.missed)


def _show_differentials(
    context: DocumentContext, detectors: Sequence[DetectorRecord], shown: Selection
) -> Iterator[Block]:
    record = context.record
    rows = []
    left_out: dict[str, None] = {}
    for detector in detectors:
        standards = detector.explanations.standards
        for each in standards.differentials if standards else ():
            if each.worst_over_everyone.value is None and each.gini_of_rates.value is None:
                continue
            role = terms.name_role(record, each.role if each.rate == "fnr" else None)
            whose = detector.name if len(record.detectors) > 1 else ""
            left_out |= dict.fromkeys(f"{humanize(each.attribute)} “{it}”" for it in each.left_out)
            rows.append(
                [
                    Cell(humanize(each.attribute) + role, whose),
                    terms.name_rate(each.rate),
                    each.worst_group or UNDEFINED,
                    _make_index_cell(each.worst_over_everyone, MOST_TIMES_EVERYONE),
                    make_standing_cell(each.standing, each.groups),
                    _make_index_cell(each.gini_of_rates),
                    _make_index_cell(each.max_over_geometric_mean),
                ]
            )
    if rows:
        yield context.words.caption(
            f"Under the 25% rule, no group’s error rate may be over {MOST_TIMES_EVERYONE} times",
            "everyone’s. It is breached or met only where the intervals show that, with allowance",
            "for the number of groups. The Gini of the groups’ rates is 0 when they are equal, and",
            "1 at most. Their maximum over their geometric mean is 1 when they are equal, and is",
            "undefined if a rate is 0. Chance alone raises all three figures, so go by their",
            "intervals.",
        )
        headers = ["Attribute", "Rate", "Worst group", "Over everyone", "25% rule", "Gini"]
        table = TextTable([*headers, "Maximum over geometric mean"], rows, rest_in="record.json")
        yield table.limit_rows(shown.rows)
        if left_out:
            names = join_at_most(list(left_out), 8)
            yield Paragraph(f"Left out, with too few {record.nouns.people}: {names}.", style="note")


def _make_index_cell(figure: Interval, limit: float | None = None) -> str:
    if figure.value is None:
        return UNDEFINED
    ends = [format_apart(end, [limit]) for end in (figure.low, figure.high) if end is not None]
    return Cell(format_apart(figure.value, [limit]), " to ".join(ends))
