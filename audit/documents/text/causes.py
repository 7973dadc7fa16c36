"""Causes, slices and trends in sentences: what was observed, what was tested, what is unknown."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import (
    count_units,
    format_measurement,
    format_number,
    format_shares,
    humanize,
    join_sentences,
)
from audit.documents.text.terms import name_members
from audit.inputs.data import MeasurementInfo
from audit.inputs.measures import SEPARATION
from audit.record.causes import Association, Cause, Pattern, Slice, SliceTerm, Trend
from audit.record.schema import DetectorRecord, Record
from audit.text import plural

MOST = 0.5
_RESULTS = {
    "supports": "has enough effect to make {}",
    "too weak": "has too little effect to make the gap",
    "opposite": "has the opposite effect, so the gap may follow something that comes with it",
    "unclear": "gave no clear answer",
}
_PATTERNS: dict[Pattern | None, str] = {
    "shift": (
        "It is a shift: their scores are {way} on real videos and fakes alike, so no one "
        "threshold suits both sides."
    ),
    "separation": (
        "It is worse separation: the detector tells their real videos from their fakes less "
        "well, which no threshold mends."
    ),
    "both": (
        "It is both a shift and worse separation: their scores are {way} on real videos and fakes "
        "alike, and the two overlap more."
    ),
    "narrower": (
        "Their real videos and their fakes score closer together, but the detector is not shown "
        "to rank them in the wrong order more often."
    ),
    "cannot tell": "It is not clear whether it is a shift in scores or worse separation.",
    None: "",
}


@dataclass(frozen=True, eq=False)
class CauseExplanation:
    gap: Disparity

    @cached_property
    def cause(self) -> Cause | None:
        row = self.gap.row
        wanted = row.attribute, row.role, row.group, row.worse_off, row.harm
        every = self.gap.detector.explanations.causes
        return next(
            (c for c in every if (c.attribute, c.role, c.group, c.worse_off, c.harm) == wanted),
            None,
        )

    @property
    def text(self) -> str:
        """The whole explanation. It is empty for a run from before causes were sought."""
        if self.cause is None:
            return ""
        text = join_sentences(
            self._describe_pattern(self.cause), *self._describe_evidence(self.cause)
        )
        return self.gap.record.nouns.adapt(text)

    @cached_property
    def leading(self) -> Association | None:
        """The measurement to name. What an edit supports comes before what was only observed."""
        every = self.cause.associations if self.cause else []
        supported = [each for each in every if _get_edit_result(each) == "supports"]
        observed = [each for each in every if each.accounts]
        standing = [each for each in observed if not _is_refuted(each)]
        best_fit = sorted(supported, key=lambda each: (not each.accounts, -abs(each.correlation)))
        return next(iter(best_fit or standing or observed), None)

    def measurement(self, association: Association) -> MeasurementInfo:
        found = self.gap.record.overview.measurement(association.measurement)
        assert found is not None
        return found

    def _describe_pattern(self, cause: Cause) -> str:
        if cause.pattern == "cannot tell" and self.gap.row.measure == SEPARATION.name:
            return ""  # The finding itself has shown worse separation.
        way = "higher" if cause.label == "real" else "lower"
        return _PATTERNS[cause.pattern].format(way=way)

    def _describe_evidence(self, cause: Cause) -> Iterator[str]:
        leading = self.leading
        if leading is None:
            yield from self._describe_unknown_cause(cause)
            return
        measurement = self.measurement(leading)
        gap = "the gap in scores" if cause.outcome == "logit" else "the gap"
        yield self._describe_association(leading, gap)
        share = 1 - (leading.remaining.value or 0) if leading.accounts else 0.0
        if (trial := leading.trial) is None:
            yield "No edit has tested that, so it may not be the cause."
        else:
            made = f"{_format_share(trial.share.value or 0)} of {gap}"
            yield f"Tested: editing {measurement.title} {_RESULTS[trial.result].format(made)}."
            share = max(share, trial.share.value or 0) if trial.result == "supports" else share
        is_refuted = _is_refuted(leading)
        if measurement.of_skin and not is_refuted:
            yield "That can be how a bias works, and is no excuse for it."
        yield self._describe_ruled_out(cause, leading)
        if is_refuted:
            yield "The cause is unknown."
        elif share < MOST:
            yield "The cause of the rest is unknown."
        elif (leading.errors_left or 0) > MOST:
            yield "Most of the gap in errors would remain without it, and that cause is unknown."

    def _describe_unknown_cause(self, cause: Cause) -> Iterator[str]:
        overview = self.gap.record.overview
        if self.gap.item.row.explained_by or overview.measurement(cause.attribute):
            return  # The finding has said what it goes with.
        if not overview.measurements:
            is_sound = self.gap.record.provenance.medium == "voice"
            since = "" if is_sound else ", since the videos’ light and focus were not measured"
            yield f"The cause is unknown{since}."
        elif not cause.associations:
            yield "The cause is unknown, since too little could be measured in these videos."
        else:
            tried = plural(len(cause.associations), "measurement")
            yield f"The cause is unknown: of {tried} of the videos, none is shown to go with it."
            yield self._describe_ruled_out(cause, None)

    def _describe_association(self, association: Association, gap: str) -> str:
        measurement = self.measurement(association)
        what = measurement.less if association.is_lower else measurement.more
        text = f"Observed: their videos have {what}"
        remaining = association.remaining
        if not association.accounts or remaining.value is None:
            return f"{text}, though {gap} is not shown to go with that."
        text += f", and {_format_share(1 - remaining.value)} of {gap} goes with that"
        if remaining.low is not None and remaining.high is not None:
            low, high = (min(max(1 - end, 0), 1) for end in (remaining.high, remaining.low))
            text += f" (interval {low:.0%} to {high:.0%})" if low < 0.995 else ""
        if not association.overlaps:
            text += f", though the two groups have hardly any videos alike in {measurement.title}"
        return f"{text}."

    def _describe_ruled_out(self, cause: Cause, leading: Association | None) -> str:
        """Name the measurements that a reader may suspect, and that an edit has cleared."""
        titles = [
            self.measurement(each).title
            for each in cause.associations
            if each is not leading and _get_edit_result(each) == "too weak"
            if each.accounts or not each.overlaps
        ]
        return f"Editing {' or '.join(titles[:2])} {_RESULTS['too weak']}." if titles else ""


def _format_share(share: float) -> str:
    return "about all" if share >= 0.95 else f"about {5 * round(20 * share)}%"


def _get_edit_result(association: Association) -> str | None:
    return association.trial.result if association.trial else None


def _is_refuted(association: Association) -> bool:
    return association.trial is not None and association.trial.refutes


_ERRORS = {
    ("real",): ("real videos", "wrongly flagged"),
    ("fake",): ("fakes", "missed"),
    ("real", "fake"): ("videos", "judged wrongly"),
}


def name_slice(record: Record, found: Slice) -> str:
    """Name a slice's videos, as in "real videos of women where brightness is over 80"."""
    groups = [name_members(record, t.column, t.group) for t in found.terms if t.group is not None]
    bounds = [_describe_bound(record, term) for term in found.terms if term.group is None]
    parts = [
        record.nouns.adapt(_ERRORS[found.labels][0]),
        f"of {' who are also '.join(groups)}" if groups else "",
        f"where {' and '.join(bounds)}" if bounds else "",
    ]
    return " ".join(filter(None, parts))


def _describe_bound(record: Record, term: SliceTerm) -> str:
    measurement = record.overview.measurement(term.column)
    title = measurement.title if measurement else humanize(term.column)
    limit = f"over {format_measurement(term.over or 0)}"
    if term.at_most is not None:
        limit = f"at most {format_measurement(term.at_most)}"
    return f"{title} is {limit}" + (f" ({measurement.unit})" if measurement else "")


def describe_slice(record: Record, found: Slice) -> str:
    within, elsewhere = format_shares(found.rate, found.rate_elsewhere, significant=2)
    return (
        f"Of {name_slice(record, found)}, {within} were {_ERRORS[found.labels][1]}; of the others, "
        f"{elsewhere}. A search of half of the set turned this up, and it held on "
        f"{count_units(record, found.people)} of the other half. It is a lead, and not a finding."
    )


def find_leading_trend(detector: DetectorRecord) -> Trend | None:
    return next((trend for trend in detector.explanations.trends if trend.is_clear), None)


def name_trend_ends(trend: Trend) -> tuple[str, str]:
    """Name a trend's low values and its high ones. With ties, these are not quarters."""
    above = "from" if trend.high_end > trend.low_end else "over"
    low, high = map(format_measurement, (trend.low_end, trend.high_end))
    return f"up to {low}", f"{above} {high}"


def describe_trend(record: Record, detector: DetectorRecord, trend: Trend) -> str:
    """Say which measurement the answers go with most, and what edits of it did."""
    measurement = record.overview.measurement(trend.measurement)
    assert measurement is not None
    videos, event = map(record.nouns.adapt, _ERRORS[(trend.label,)])
    rises = (trend.correlation.value or 0) > 0
    low, high = name_trend_ends(trend)
    ends = [
        (f"{measurement.less} ({low})", trend.errors_at_low),
        (f"{measurement.more} ({high})", trend.errors_at_high),
    ]
    if rises == (trend.label == "real"):
        ends.reverse()
    (worse, most), (better, fewest) = ends
    text = (
        f"Of all that was measured, the answers go most with {measurement.title} "
        f"(correlation {format_number(trend.correlation.value)} on {videos})."
    )
    if most.value is not None and fewest.value is not None and most.value > fewest.value:
        higher, lower = format_shares(most.value, fewest.value, significant=2)
        text += f" Of {videos} with {worse}, {higher} were {event}; with {better}, {lower}."
    if measurement.of_skin:
        text += record.nouns.adapt(" That is how the skin looks in a clip, and is nobody’s race.")
    return f"{text} {_describe_edits(detector, trend, rises=rises)}"


def _describe_edits(detector: DetectorRecord, trend: Trend, *, rises: bool) -> str:
    agreeing = []
    for experiment in detector.experiments.values():
        step = experiment.overall(f"{trend.measurement}_change")
        shift = experiment.overall(f"logit_shift_{trend.label}")
        if step and shift and step.figure.excludes(0):
            moves_with_it = (step.figure.value or 0) * (shift.figure.value or 0) > 0
            agreeing.append(shift.figure.excludes(0) and moves_with_it == rises)
    if not agreeing:
        return "No edit has tested whether it is a cause."
    return (
        "Editing it moves the scores the same way." if all(agreeing) else "Edits do not confirm it."
    )
