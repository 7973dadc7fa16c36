"""What lies behind one detector's gaps, as the report's tables: causes, splits and strata."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from audit.documents.blocks import Section
from audit.documents.report.evidence import Evidence
from audit.documents.summary.scope import describe_shared_people
from audit.documents.text import causes, terms
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import (
    UNDEFINED,
    capitalize_first,
    format_measurement,
    format_number,
    format_p_value,
    format_percent,
    humanize,
    join_sentences,
)
from audit.documents.text.tables import Cell, TextTable, make_interval_cell
from audit.documents.wording import FOLDED_ROWS
from audit.inputs.measures import MEASURES, Kind
from audit.record.causes import Association, Experiment, Shift
from audit.record.dataset import Overview
from audit.record.explanations import DropCause, SplitShift
from audit.record.schema import DetectorRecord, Record

_DROP_CAUSES: dict[DropCause, str] = {
    "no clear drop": "No drop is established.",
    "different mix": (
        "The splits have different shares of fakes, and at the same mix no drop is established."
    ),
    "overfitting": (
        "The detector was trained on this train split and the test clips are no more degraded, "
        "which points to overfitting."
    ),
    "harder test clips": "More test clips are degraded, so the drop need not be overfitting.",
    "cause unknown": (
        "The cause is not known. To call it overfitting, the detector must have been trained on "
        "this split, and the test clips must be known to be no harder."
    ),
}


@dataclass(frozen=True)
class Details:
    """A section that the report folds away."""

    title: str
    lead: str
    sheets: list[TextTable]


def describe_split_shift(record: Record, shift: SplitShift) -> str:
    train, test = map(format_percent, (shift.overall.train, shift.overall.test))
    return join_sentences(
        f"Accuracy is {train} on train and {test} on test.",
        record.nouns.adapt(_DROP_CAUSES[shift.reading]),
        describe_shared_people(record),
    )


def list_sections(evidence: Evidence) -> Iterator[Section]:
    makers = (
        _show_exploratory,
        _show_auc_and_loss,
        _show_split_shift,
        _show_face_or_body,
        _show_strata,
        _show_label_uncertainty,
        _show_permutations,
        _show_primary,
    )
    words = evidence.cells.context.words
    for details in (make(evidence) for make in makers):
        if any(sheet.rows for sheet in details.sheets):
            tables = (words.table(sheet, FOLDED_ROWS) for sheet in details.sheets)
            title = words.nouns.adapt(details.title)
            yield Section(title, [words.caption(details.lead), *tables], style="folded")


def _show_exploratory(evidence: Evidence) -> Details:
    context = evidence.cells.context
    record = context.record
    rows = []
    for item in context.findings[evidence.detector.name].exploratory:
        gap = Disparity(record, evidence.detector, item)
        where = f"on {item.row.split} {record.nouns.items}{terms.name_role(record, item.row.role)}"
        rows.append([Cell(gap.title, where), gap.how_much])
    return Details(
        "Exploratory: gaps that are clear only in other splits, measures or intersections",
        "These were not fixed in advance, so they are leads and not findings.",
        [TextTable(["Lead", "What was seen"], rows)],
    )


def _show_auc_and_loss(evidence: Evidence) -> Details:
    record = evidence.record
    rows = (
        row
        for row in evidence.detector.comparisons
        if MEASURES[row.measure].kind in (Kind.AUC, Kind.LOSS)
        if row.split == record.overview.primary_split and row.attribute in record.policy.attributes
    )
    return Details(
        "Without a threshold: AUC and log loss", "", [evidence.tabulate_comparisons(rows)]
    )


def _show_split_shift(evidence: Evidence) -> Details:
    who = partial(terms.name_subject, evidence.record)
    shift = evidence.detector.explanations.split_shift
    drops = [
        [
            who(it.attribute, it.group, it.role),
            format_percent(it.train),
            format_percent(it.test),
            make_interval_cell(it.drop),
        ]
        for it in ([shift.overall, *shift.by_group] if shift else [])
    ]
    gaps = [
        [
            who(it.attribute, it.group, it.role),
            terms.name_measure(it.measure),
            format_percent(it.train),
            format_percent(it.test),
            make_interval_cell(it.change),
            "yes" if it.widens else "not established",
        ]
        for it in (shift.gaps if shift else [])
    ]
    headers = ["Who", "Rate", "Above the reference on train", "On test", "Change", "Widens"]
    sheets = [
        TextTable(["Who", "Accuracy on train", "On test", "Drop"], drops),
        TextTable(headers, gaps),
    ]
    return Details("Train against test, by group", "", sheets)


def _show_face_or_body(evidence: Evidence) -> Details:
    rows = [
        [
            f"{humanize(it.attribute)}: {it.group}",
            format_percent(it.reference_rate),
            f"{it.face_swaps:,}",
            make_interval_cell(it.face_effect),
            f"{it.body_swaps:,}",
            make_interval_cell(it.body_effect),
            evidence.record.nouns.adapt(it.follows),
        ]
        for it in evidence.detector.explanations.face_or_body
    ]
    headers = [
        *("Group", "Missed when both are the reference", "Swaps with its face"),
        *("Effect of the face", "Swaps with its body", "Effect of the body", "Misses follow"),
    ]
    return Details(
        "Face or body",
        "On swaps across groups, in all splits: how much more often a fake is missed when only its "
        "face, or only its body, is from the group.",
        [TextTable(headers, rows)],
    )


def _show_strata(evidence: Evidence) -> Details:
    rows = [
        [
            terms.name_subject(evidence.record, it.attribute, it.group, it.role),
            terms.name_measure(it.measure),
            it.column,
            format_number(it.crude),
            make_interval_cell(it.pooled, format_number),
            "; ".join(
                f"{each.name}: {format_percent(each.value)} of {each.videos} against "
                f"{format_percent(each.reference_value)} of {each.reference_videos}"
                for each in it.strata
            ),
        ]
        for it in evidence.detector.explanations.strata
    ]
    headers = ["Who", "Rate", "Alike in", "Plain ratio", "Among like videos", "In each kind"]
    return Details(
        "Among like videos",
        "If the ratio among like videos is much nearer 1 than the plain one, the gap comes with "
        "the kind of video and not with the group.",
        [TextTable(headers, rows)],
    )


def _show_label_uncertainty(evidence: Evidence) -> Details:
    rows = [
        [
            terms.name_subject(evidence.record, it.attribute, it.group, it.role),
            terms.name_measure(it.measure),
            terms.VERDICTS[it.verdict],
            f"{round(it.survival * it.draws)} of {it.draws} times",
        ]
        for it in evidence.detector.explanations.label_doubt
    ]
    return Details(
        "If other votes had been taken",
        "Each person’s label was drawn again from their votes.",
        [TextTable(["Who", "Measure", "Verdict", "It stayed"], rows)],
    )


def _show_permutations(evidence: Evidence) -> Details:
    rows = [
        [
            terms.name_subject(evidence.record, it.attribute, it.group, it.role),
            it.metric,
            *(format_number(value, 3) for value in (it.value, it.reference_value, it.difference)),
            format_p_value(it.p_value),
            f"{it.n_resamples:,}",
        ]
        for it in evidence.detector.explanations.permutation_tests
    ]
    headers = ["Who", "Metric", "Group", "Reference", "Difference", "p", "Permutations"]
    return Details(
        "Permutation tests",
        "People were dealt out to the two groups at random. These p-values are not corrected for "
        "their number.",
        [TextTable(headers, rows)],
    )


def _show_primary(evidence: Evidence) -> Details:
    sheet = evidence.tabulate_comparisons(evidence.detector.decisive, with_tests=True)
    has_more = len(evidence.detector.primary) > len(sheet.rows)
    more = "Those of subgroups that make no finding are in results.csv." if has_more else ""
    return Details("The comparisons that were fixed in advance, with their tests", more, [sheet])


_RESULTS = {
    "supports": "supports it",
    "too weak": "too weak an effect",
    "opposite": "the opposite effect",
    "unclear": "no clear answer",
}
_LABELS = {"real": "real videos", "fake": "fakes"}


def _format_share(value: float | None) -> str:
    return UNDEFINED if value is None else f"{round(100 * value)}%".replace("-", "\u2212")


def _format_signed(value: float | None) -> str:
    return ("+" if value and round(value, 2) > 0 else "") + format_number(value)


def tabulate_associations(why: CauseExplanation) -> TextTable:
    """Set each measurement against a finding, with what an edit of it showed."""

    def row(it: Association) -> list[str]:
        measurement = why.measurement(it)
        observed = "goes with the gap" if it.accounts else "not shown"
        note = "" if it.overlaps else "the sides hardly overlap"
        tested: str = "not edited" if it.differs else ""
        if it.trial:
            tested = Cell(
                _RESULTS[it.trial.result], f"would make {_format_share(it.trial.share.value)}"
            )
        return [
            Cell(capitalize_first(measurement.title), measurement.unit),
            format_measurement(it.worse_median),
            format_measurement(it.better_median),
            make_interval_cell(it.remaining, _format_share),
            Cell(observed if it.differs else "the sides are not shown to differ", note),
            tested,
        ]

    every = why.cause.associations if why.cause else []
    headers = ["Measurement", "Worse-off side", "Other side", "Gap left among like videos"]
    return TextTable([*headers, "Observed", "Tested by an edit"], list(map(row, every)))


def tabulate_trends(record: Record, detector: DetectorRecord) -> TextTable:
    rows = [
        [
            Cell(capitalize_first(measurement.title), measurement.unit),
            record.nouns.adapt(_LABELS[it.label]),
            make_interval_cell(it.correlation, _format_signed),
            "yes" if it.is_clear else "no",
            Cell(format_percent(it.errors_at_low.value), causes.name_trend_ends(it)[0]),
            Cell(format_percent(it.errors_at_high.value), causes.name_trend_ends(it)[1]),
        ]
        for it in detector.explanations.trends
        if (measurement := record.overview.measurement(it.measurement))
    ]
    headers = ["Measurement", "On", "Correlation with the score", "Clear"]
    return TextTable([*headers, "Errors at low values", "At high values"], rows)


def tabulate_slices(record: Record, detector: DetectorRecord) -> TextTable:
    rows = [
        [
            Cell(
                capitalize_first(causes.name_slice(record, it)),
                "largely covered by a finding" if it.restates_a_finding else "",
            ),
            format_percent(it.rate),
            format_percent(it.rate_elsewhere),
            make_interval_cell(it.ratio, format_number),
            f"{it.videos:,}",
            f"{it.people:,}",
        ]
        for it in detector.explanations.slices or ()
    ]
    unit = terms.name_units(record)
    return TextTable(["Slice", "Errors in it", "Elsewhere", "Times as many", "Videos", unit], rows)


def tabulate_experiments(record: Record, detector: DetectorRecord) -> TextTable:
    """Give each condition's shift in scores, the largest first."""

    def size(name: str) -> float:
        shift = detector.experiments[name].overall("logit_shift")
        return abs(shift.figure.value or 0) if shift else 0.0

    rows = [
        [
            Cell(name, record.provenance.conditions.get(name, "")),
            "a sham" if it.baseline == "sham" else "the original",
            *(_make_shift_cell(it.overall(f"logit_shift_{label}")) for label in _LABELS),
            _list_uneven_shifts(it),
        ]
        for name in sorted(detector.experiments, key=size, reverse=True)
        if (it := detector.experiments[name]).shifts
    ]
    headers = ["Condition", "Against", "Real videos", "Fakes", "Moves differently for"]
    return TextTable(headers, rows)


def _make_shift_cell(found: Shift | None) -> str:
    return make_interval_cell(found.figure, _format_signed) if found else UNDEFINED


def _list_uneven_shifts(experiment: Experiment) -> str:
    return "; ".join(
        f"{humanize(str(it.attribute))} “{it.group}” ({_format_signed(it.figure.value)})"
        for it in experiment.shifts
        if it.reference and it.figure.excludes(0)
    )


def tabulate_measurements(overview: Overview) -> TextTable:
    rows = [
        [
            Cell(capitalize_first(measurement.title), measurement.column),
            measurement.unit,
            f"{it.videos:,}",
            *(map(format_measurement, it.quartiles) if it.quartiles else [UNDEFINED] * 3),
        ]
        for measurement, it in zip(overview.measurements, overview.measured, strict=True)
    ]
    headers = ["Measurement", "Unit", "Videos", "Lower quartile", "Median", "Upper quartile"]
    return TextTable(headers, rows)


def list_warnings(overview: Overview) -> list[str]:
    return [
        f"Videos that {measurement.flags}: {it.flagged:,}."
        for measurement, it in zip(overview.measurements, overview.measured, strict=True)
        if it.flagged
    ]
