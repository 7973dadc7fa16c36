"""The report's charts, as SVG images that stand inside the page and wrap on a narrow one."""

from __future__ import annotations

import base64
import io
import math
import warnings
from collections.abc import Iterable, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from matplotlib.typing import LineStyleType

from audit.documents.wording import RATE_TITLES, plural
from audit.record.explanations import BINS, Histogram, ScoreSpread, Sweep
from audit.record.follow_ups import PastRun
from audit.record.mitigation import Mitigation

INK, MARK = "#1f2933", "#b8c4d0"
COLOURS = (INK, "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8c6d00", "#56b4e9")
DASHES = ((), (4, 2), (1, 1.5), (5, 1.5, 1, 1.5))

# Users' labels stay text: no mathtext between dollar signs. The salt makes the SVG repeatable.
styled = matplotlib.rc_context(
    {
        "text.parse_math": False,
        "font.size": 9,
        "svg.hashsalt": "evenface",
        "svg.fonttype": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)


def stroke(number: int) -> tuple[str, tuple[float, ...]]:
    """Choose a line's colour and its dashes, so that colour is not all that tells it apart."""
    return COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]


@styled
def roc(spreads: Sequence[ScoreSpread]) -> str:
    axes = _square("ROC", "False positive rate")
    axes.set_ylabel("True positive rate")
    axes.plot([0, 1], [0, 1], color=MARK, linewidth=0.8)
    draw_lines(axes, (([x for x, _ in s.roc], [y for _, y in s.roc]) for s in spreads))
    return data_url(axes)


@styled
def thresholds(sweep: Sweep, rate: str, threshold: float) -> str:
    """Plot one error rate of each group, as the threshold moves."""
    axes = _square(RATE_TITLES[rate], "Threshold")
    axes.axvline(threshold, color=MARK, linewidth=3)
    curves = ([math.nan if v is None else v for v in rates[rate]] for rates in sweep.rates.values())
    draw_lines(axes, ((sweep.thresholds, curve) for curve in curves))
    return data_url(axes)


@styled
def distributions(spreads: Sequence[ScoreSpread], label: str, threshold: float) -> str:
    """Plot the scores of real or fake videos: a swarm for a small group, or else a histogram."""
    height = 0.8 + 0.55 * len(spreads)
    axes = new_axes(4.8, height, left=1.45)
    axes.axvline(threshold, color=MARK, linewidth=3, zorder=0)
    names = []
    for row, spread in enumerate(spreads):
        histogram: Histogram = getattr(spread, label)
        counts = np.array(histogram.counts)
        if histogram.scores is None:
            half = 0.42 * counts / counts.max()
            axes.stairs(
                row + half,
                np.linspace(0, 1, BINS + 1),
                baseline=row - half,
                fill=True,
                color=COLOURS[1],
            )
        elif histogram.scores:
            axes.plot(histogram.scores, row + _swarm(histogram.scores), ".", ms=4, color=COLOURS[1])
        names.append(f"{shortened(spread.group, 20)}\n{plural(counts.sum(), 'video')}")
    axes.set_yticks(range(len(names)), names)
    axes.set(title=f"{label.capitalize()} videos", xlabel="Score", xlim=(-0.02, 1.02))
    axes.set_ylim(len(names) - 0.5, -0.5)
    return data_url(axes)


@styled
def trade_off(tried: Mitigation) -> str:
    """Plot each remedy by its number. Towards the lower left is better."""
    axes = new_axes(4.8, 3)
    places = dict[tuple[float, float], list[str]]()
    for number, remedy in enumerate(tried.remedies):
        if remedy.accuracy.value is not None and remedy.error_gap is not None:
            place = round(1 - remedy.accuracy.value, 3), round(remedy.error_gap, 2)
            places.setdefault(place, []).append(str(number) if number else "0, as audited")
    for place, numbers in places.items():
        axes.plot(*place, "o", color=COLOURS[1], clip_on=False)
        axes.annotate(", ".join(numbers), place, (5, 4), textcoords="offset points")
    right, top = (1.35 * max([0.01, *(place[i] for place in places)]) for i in (0, 1))
    axes.set(xlabel="Overall error", ylabel="The larger gap", xlim=(0, right), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return data_url(axes)


@styled
def over_time(runs: Sequence[PastRun], rate: str, attribute: str, groups: Sequence[str]) -> str:
    axes = new_axes(4.8, 2.6)
    places = range(len(runs))
    curves = ([run.rate(rate, attribute, group) for run in runs] for group in groups)
    draw_lines(axes, ((places, [math.nan if v is None else v for v in c]) for c in curves), ".")
    every = len(runs) // 10 + 1
    axes.set_xticks(places[::every], [run.run for run in runs[::every]])
    axes.set(title=RATE_TITLES[rate], xlabel="Run", ylim=(0, max(axes.get_ylim()[1], 0.05)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return data_url(axes)


def new_axes(width: float, height: float, *, left: float = 0.65) -> Axes:
    """Make axes of a size in inches. Fixed margins are much quicker than a layout engine."""
    box = left / width, 0.48 / height, 1 - (left + 0.2) / width, 1 - 0.78 / height
    return Figure(figsize=(width, height)).add_axes(box)


def draw_lines(
    axes: Axes, lines: Iterable[tuple[Sequence[float], Sequence[float]]], marker: str = ""
) -> None:
    for number, (xs, ys) in enumerate(lines):
        colour, dashes = stroke(number)
        style: LineStyleType = (0, dashes) if dashes else "-"
        axes.plot(xs, ys, color=colour, linestyle=style, marker=marker, clip_on=False)


def shortened(label: str, most: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in label)
    return text if len(text) <= most else text[: most - 1] + "…"


def data_url(axes: Axes) -> str:
    svg = io.BytesIO()
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text.
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _square(title: str, across: str) -> Axes:
    axes = new_axes(3.2, 2.8)
    axes.set(title=title, xlabel=across, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_xticks(
        [0, 0.5, 1], ["0", "0.5", "1"] if across == "Threshold" else ["0", "50%", "100%"]
    )
    axes.set_yticks([0, 0.5, 1], ["0", "50%", "100%"])
    return axes


def _swarm(scores: Sequence[float]) -> np.typing.NDArray[np.float64]:
    """Stack the dots of nearly one score around the middle line. `scores` are sorted."""
    _, starts, columns, counts = np.unique(
        (np.array(scores) * 60).round(), return_index=True, return_inverse=True, return_counts=True
    )
    offsets = np.arange(len(scores)) - (starts + (counts - 1) / 2)[columns]
    return np.asarray(offsets * min(0.1, 0.84 / counts.max()), dtype=np.float64)
