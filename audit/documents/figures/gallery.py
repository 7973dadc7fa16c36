"""A record's figures by kind, and the set of them that its documents share."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar, get_args

from matplotlib.figure import Figure

from audit.documents.figures import canvas, plots
from audit.documents.figures.timeline import draw_timeline
from audit.documents.text import terms
from audit.documents.text.disparities import number_findings
from audit.documents.text.formatting import humanize
from audit.errors import AuditError
from audit.inputs.data import Role
from audit.record.explanations import GroupRate
from audit.record.schema import DetectorRecord, Record
from audit.text import make_file_stems

PlotKind = Literal[
    "rates", "finding", "ranking", "scores", "roc", "thresholds", "remedies", "trend"
]
KeyT = TypeVar("KeyT")
ItemT = TypeVar("ItemT")

_KEPT: tuple[PlotKind, ...] = ("finding", "ranking", "rates", "scores", "remedies", "trend")
"""The kinds that are saved as files when a document shows them."""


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
    audited = _choose("detector", {each.name: each for each in record.detectors}, detector)
    with canvas.use_style(_join_users_text(record)):
        if kind == "finding":
            pictured = {gap.number: gap for gap in number_findings(record) if gap.has_picture}
            return plots.draw_finding(_choose("finding with a picture", pictured, finding))
        if kind == "ranking":
            if record.ranking is None or record.ranking.common_fpr is None:
                raise AuditError("A ranking takes two or more detectors, on real and fake videos.")
            return plots.draw_ranking(record.ranking)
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
        self._kept: dict[str, Figure] = {}
        self._saved: dict[tuple[str, str], bytes] = {}

    def show(
        self,
        kind: PlotKind,
        detector: str | None = None,
        attribute: str | None = None,
        role: Role = "face",
    ) -> str:
        """Give a figure as a data URL."""
        figure = plot(self._record, kind, detector=detector, attribute=attribute, role=role)
        if kind not in _KEPT:
            return make_data_url(canvas.save(figure, "svg"))
        whose = detector if len(self._record.detectors) > 1 else None
        name = "-".join(filter(None, [kind, whose, attribute, role if role != "face" else None]))
        self._kept[name] = figure
        return self.url(name)

    def url(self, name: str) -> str:
        return make_data_url(self.file(name, "svg"))

    def file(self, name: str, kind: Literal["svg", "png"]) -> bytes:
        """Save a figure that has been shown, or a finding's, which is named by its anchor."""
        if name not in self._kept:
            number = int(name.removeprefix("finding-"))
            self._kept[name] = plot(self._record, "finding", finding=number)
        if (name, kind) not in self._saved:
            self._saved[name, kind] = canvas.save(self._kept[name], kind)
        return self._saved[name, kind]

    def files(self) -> dict[str, bytes]:
        """Save the figures that have been shown so far, by their files' names."""
        kinds: tuple[Literal["svg", "png"], ...] = ("svg", "png")
        stems = make_file_stems(self._kept)
        return {f"{stems[name]}.{kind}": self.file(name, kind) for name in stems for kind in kinds}


def make_data_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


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
    if kind == "thresholds":
        return plots.draw_thresholds(title, sweep, detector.threshold)
    if kind == "roc":
        return plots.draw_roc(title, spreads)
    return plots.draw_scores(title, spreads, detector.threshold)


def _make_title(
    record: Record, detectors: Sequence[DetectorRecord], attribute: str | None, role: Role
) -> str:
    whose = detectors[0].name if len(detectors) == 1 else "Each detector"
    by = f", by {humanize(attribute)}" if attribute else ""
    return whose + by + (f" of the {role}" if attribute and len(record.overview.roles) > 1 else "")
