"""Detection error trade-off curves, on the normal-deviate axes that the field uses."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from audit.documents.figures import canvas
from audit.documents.text import terms
from audit.record.points import DetCurve
from audit.stats.arrays import Floats

TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9)
SIDE = 2.0
"""Of the plot, in inches."""


def draw_det(
    title: str, curves: Mapping[str, DetCurve], audited: Mapping[str, tuple[float, float]]
) -> Figure:
    """Draw named curves, with a dot on each where the audited threshold puts it."""
    right = 0.5 + canvas.estimate_margin(list(map(canvas.shorten_label, curves)))
    height = max(SIDE + 0.9, 0.6 + 0.2 * len(curves))
    figure = canvas.Chart(figsize=(0.7 + SIDE + right, height))
    width = figure.get_figwidth()
    figure.text(
        0.05 / width, 1 - 0.06 / height, canvas.shorten_label(title, 46), va="top", weight="bold"
    )
    axes = figure.add_axes((0.7 / width, 1 - (0.35 + SIDE) / height, SIDE / width, SIDE / height))
    points = {name: np.array(curve.points).reshape(-1, 2) for name, curve in curves.items()}
    rates = np.concatenate([each.ravel() for each in points.values()])
    least = rates[rates > 0].min(initial=0.01)
    worst = max(each.max(axis=1).min(initial=1) for each in points.values())
    top = 0.6 if max([worst, *(max(dot) for dot in audited.values())]) < 0.25 else 0.97
    ticks = [tick for tick in TICKS if least / 10 < tick < top]
    lines = []
    for number, (name, each) in enumerate(points.items()):
        colour, dashes = canvas.choose_stroke(number)
        lines += axes.plot(
            *_locate(each, ticks[0], top).T, color=colour, linestyle=dashes, lw=1.2, clip_on=False
        )
        if name in audited:
            dot = _locate(np.array(audited[name]), ticks[0], top)
            axes.plot(*dot, "o", color=colour, markersize=4.5, clip_on=False)
    limits = ndtri(ticks[0]), ndtri(top)
    axes.plot(limits, limits, color=canvas.MARK, linewidth=0.8, zorder=0)
    across, up = (f"{terms.name_rate(rate)}, %" for rate in ("fpr", "fnr"))
    axes.set(xlim=limits, ylim=limits, xlabel=across, ylabel=up)
    labels = [f"{'≤' if tick == ticks[0] else ''}{100 * tick:g}" for tick in ticks]
    axes.spines[["left", "bottom"]].set_position(("outward", 4))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(ticks), labels, size=7.5)
    axes.grid(color="#e9edf1")
    canvas.draw_legend(axes, list(curves), lines)
    return figure


def _locate(rates: Floats, least: float, most: float) -> Floats:
    """A rate of 0 or 1 is infinitely far, so whatever lies off the plot is drawn on its edge."""
    return np.asarray(ndtri(np.clip(rates, least, most)))
