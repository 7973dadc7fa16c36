"""A record's figures by kind, and the set of them that its documents share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar, get_args

from matplotlib.figure import Figure

from audit.documents.blocks import Picture, PlotKind
from audit.documents.figures import canvas, plots
from audit.documents.figures.det import draw_det
from audit.documents.figures.timeline import draw_timeline
from audit.documents.text import terms
from audit.documents.text.formatting import humanize
from audit.documents.text.gap_lists import number_findings
from audit.errors import AuditError
from audit.inputs.data import UNKNOWN, Role
from audit.record.explanations import GroupRate
from audit.record.schema import DetectorRecord, Record
from audit.text import make_file_stems

KeyT = TypeVar("KeyT")
ItemT = TypeVar("ItemT")

_NOT_SAVED: tuple[PlotKind, ...] = ("roc", "thresholds", "history")
"""The kinds that only a page folds away, and that `figures/` does not get."""


def plot(
    record: Record,
    kind: PlotKind = "rates",
    *,
    detector: str | None = None,
    attribute: str | None = None,
    role: Role = "face",
    finding: int = 1,
) -> Figure:
    """Draw one figure. `Run.plot` describes the arguments."""
    _choose("kind of plot", {name: name for name in get_args(PlotKind)}, kind)
    _choose("role", {name: name for name in record.overview.roles}, role)
    with canvas.use_style(_join_users_text(record)):
        if kind == "history":  # An earlier run may have had other detectors.
            return _plot_history(record, detector, attribute)
        audited = _choose("detector", {each.name: each for each in record.detectors}, detector)
        if kind == "finding":
            pictured = {gap.number: gap for gap in number_findings(record) if gap.has_picture}
            gap = _choose("finding with a picture", pictured, finding)
            return plots.draw_finding(gap, pictured.values())
        if kind == "ranking":
            if record.ranking is None or record.ranking.common_fpr is None:
                raise AuditError("A ranking takes two or more detectors, on real and fake videos.")
            return plots.draw_ranking(record.ranking, record.nouns)
        if kind == "det":
            return _plot_det(record, [audited] if detector else record.detectors, attribute, role)
        if kind == "remedies":
            tried = record.follow_ups.mitigations
            return plots.draw_remedies(_choose("detector with remedies", tried, detector))
        if kind == "trend":
            return _plot_timeline(record, audited, attribute)
        if kind == "rates":
            return _plot_rates(record, [audited] if detector else record.detectors, attribute, role)
        return _plot_scores(record, kind, audited, attribute, role)


def _join_users_text(record: Record) -> str:
    """Join the names that a figure may show."""
    attributes = record.overview.attributes
    groups = {count.group for each in attributes for count in each.counts}
    return "".join([*record.detector_names, *(each.name for each in attributes), *groups])


class Gallery:
    """Draws each figure once, however many documents show it."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._figures: dict[str, Figure] = {}
        self._wanted: dict[str, Picture] = {}
        self._saved: dict[tuple[str, str], bytes] = {}

    def svg(self, picture: Picture) -> bytes:
        return self._save(picture, "svg")

    def png(self, picture: Picture) -> bytes:
        return self._save(picture, "png")

    def width(self, picture: Picture) -> float:
        """Give a figure's width in inches."""
        return float(self._draw(picture).get_figwidth())

    def name_file(self, picture: Picture) -> str:
        """Give the name under which `files` has a figure's PNG."""
        self._draw(picture)
        return f"{make_file_stems(self._wanted)[self._name(picture)]}.png"

    def files(self) -> dict[str, bytes]:
        """Save the figures that have been shown so far, by their files' names."""
        stems = make_file_stems(self._wanted)
        kinds: tuple[Literal["svg", "png"], ...] = ("svg", "png")
        return {
            f"{stems[name]}.{kind}": self._save(picture, kind)
            for name, picture in self._wanted.items()
            if picture.plot not in _NOT_SAVED
            for kind in kinds
        }

    def _name(self, picture: Picture) -> str:
        if picture.plot == "finding":
            return f"finding-{picture.finding}"
        whose = picture.detector if len(self._record.detectors) > 1 else None
        return "-".join(filter(None, [picture.plot, whose, picture.attribute]))

    def _draw(self, picture: Picture) -> Figure:
        name = self._name(picture)
        if name not in self._figures:
            self._wanted[name] = picture
            self._figures[name] = plot(
                self._record,
                picture.plot,
                detector=picture.detector,
                attribute=picture.attribute,
                finding=picture.finding,
            )
        return self._figures[name]

    def _save(self, picture: Picture, kind: Literal["svg", "png"]) -> bytes:
        key = self._name(picture), kind
        if key not in self._saved:
            self._saved[key] = canvas.save(self._draw(picture), kind)
        return self._saved[key]


def _choose(what: str, choices: Mapping[KeyT, ItemT], wanted: object) -> ItemT:
    """Pick an item by its name, or the first if no name is given."""
    for name, item in choices.items():
        if wanted in (None, name):
            return item
    there_are = ", ".join(map(str, choices)) or "none"
    raise AuditError(
        f"There is no {what}{'' if wanted is None else f' {wanted!r}'}. This run has: {there_are}."
    )


def _plot_rates(
    record: Record, detectors: Sequence[DetectorRecord], attribute: str | None, role: Role
) -> Figure:
    names = {each.name: each.name for each in record.overview.attributes}
    if names or attribute:
        attribute = _choose("attribute", names, attribute)
    split = record.overview.primary_split

    def select(detector: DetectorRecord, rate: str) -> list[GroupRate]:
        wanted = (rate, split, None, "face"), (rate, split, attribute, role)
        rates = detector.explanations.rates
        return [r for r in rates if (r.rate, r.split, r.attribute, r.role) in wanted]

    panes = {
        terms.name_rate(rate): {each.name: select(each, rate) for each in detectors}
        for rate in ("fpr", "fnr", "no_answer")
    }
    if all(each.answered_everything for each in detectors):
        del panes[terms.name_rate("no_answer")]
    panes = {heading: found for heading, found in panes.items() if any(found.values())}
    if not panes:  # No video has a label.
        panes = {terms.name_rate("flagged"): {d.name: select(d, "flagged") for d in detectors}}
    return plots.draw_rates(_make_title(record, detectors, attribute, role), panes)


def _plot_det(
    record: Record, detectors: Sequence[DetectorRecord], attribute: str | None, role: Role
) -> Figure:
    """Draw each detector's curve, or for an attribute one detector's curve for each group."""
    if attribute:
        _choose("attribute", {each.name: each for each in record.overview.attributes}, attribute)
        detectors = detectors[:1]
    curves, audited = {}, {}
    for detector in detectors:
        point = detector.point("audited")
        for curve in detector.det_curves:
            is_wanted = curve.attribute == attribute and curve.role in (None, role)
            if is_wanted and curve.group != UNKNOWN and point:
                name = curve.group or detector.name
                curves[name] = curve
                fpr, fnr = (
                    point.rate(rate, attribute, curve.group, role) for rate in ("fpr", "fnr")
                )
                if fpr and fnr:
                    audited[name] = fpr.figure.value or 0, fnr.figure.value or 0
    if not curves:
        raise AuditError("A DET curve takes scores of both real and fake videos, from a new audit.")
    return draw_det(f"DET: {_make_title(record, detectors, attribute, role)}", curves, audited)


def _plot_history(record: Record, detector: str | None, attribute: str | None) -> Figure:
    past = record.follow_ups.history
    name = _choose(
        "detector with a history", {run.detector: run.detector for run in past}, detector
    )
    runs = [run for run in past if run.detector == name]
    rates = [rate for run in runs for rate in run.rates]
    names = {rate.attribute: rate.attribute for rate in rates if rate.attribute}
    attribute = _choose("attribute", names, attribute)
    groups = dict.fromkeys(r.group for r in rates if r.attribute == attribute and r.group)
    return plots.draw_history(runs, attribute, list(groups))


def _plot_timeline(record: Record, detector: DetectorRecord, attribute: str | None) -> Figure:
    if detector.timeline is None:
        raise AuditError("Rates over time take a column called date. Add one, and audit again.")
    names = {each.attribute: each.attribute for each in detector.timeline.series if each.attribute}
    if names or attribute:
        attribute = _choose("attribute", names, attribute)
    title = f"{_make_title(record, [detector], attribute, 'face')}, each {detector.timeline.every}"
    return draw_timeline(title, detector.timeline, attribute)


def _plot_scores(
    record: Record, kind: PlotKind, detector: DetectorRecord, attribute: str | None, role: Role
) -> Figure:
    found = detector.explanations
    sweeps = {sweep.attribute: sweep for sweep in found.sweeps if sweep.role == role}
    sweep = _choose("category with scores", sweeps, attribute)
    spreads = [s for s in found.spreads if (s.attribute, s.role) == (sweep.attribute, role)]
    title = _make_title(record, [detector], sweep.attribute, role)
    scale = record.scale(detector.name)
    if kind == "thresholds":
        return plots.draw_thresholds(title, sweep, detector.threshold, scale)
    if kind == "roc":
        return plots.draw_roc(title, spreads)
    return plots.draw_scores(title, spreads, detector.threshold, scale, record.nouns)


def _make_title(
    record: Record, detectors: Sequence[DetectorRecord], attribute: str | None, role: Role
) -> str:
    whose = detectors[0].name if len(detectors) == 1 else "Each detector"
    by = f", by {humanize(attribute)}" if attribute else ""
    has_roles = attribute and len(record.overview.roles) > 1
    return whose + by + (f" of the {record.nouns.name_role(role)}" if has_roles else "")
