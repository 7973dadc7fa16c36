"""The report's charts, as SVG images that can stand inside the page."""

from __future__ import annotations

import base64
import io
import math
import warnings
from collections.abc import Sequence

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from audit import wording
from audit.comparison import Comparison
from audit.explanations.sweep import Sweep
from audit.measures import MEASURES

INK, BAND, FAIL = "#1f2933", "#dde5ee", "#7b2d8e"
REACH = 32
"""The forest plot shows ratios from 1/REACH to REACH, and an arrow for what lies beyond."""

_TITLES = {"air_standardized": "share flagged at the same mix"}
_MARKERS = {"fail": "D", "pass": "s", "inconclusive": "o"}
_LINES = ("-", "--", "-.", ":")
_COLOURS = ("#1f2933", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8c6d00", "#56b4e9")

# Users' labels stay text: no mathtext between dollar signs. The salt makes the SVG repeatable.
_style = matplotlib.rc_context(
    {
        "text.parse_math": False,
        "font.size": 9,
        "svg.hashsalt": "evenface",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)


@_style
def forest(rows: Sequence[Comparison], attribute: str, *, show_roles: bool) -> str | None:
    """The primary ratios of one attribute against the band. None if none could be tested."""
    same: dict[tuple[object, ...], list[Comparison]] = {}
    for row in sorted(rows, key=lambda row: list(MEASURES).index(row.measure)):
        if (
            row.attribute == attribute
            and MEASURES[row.measure].is_ratio
            and row.verdict in _MARKERS
            and row.low is not None
            and row.estimate is not None
        ):
            same.setdefault(row.evidence, []).append(row)
    if not same:
        return None
    lines = sorted(same.values(), key=lambda g: (list(MEASURES).index(g[0].measure), g[0].group))
    figure = Figure(figsize=(8.5, 0.8 + 0.24 * len(lines)), layout="constrained")
    axes, labels = figure.subplots(), []
    for position, (row, *twins) in enumerate(lines):
        colour = FAIL if row.verdict == "fail" else INK
        low, middle, high = (
            min(max(v or 0, 1 / REACH), REACH) for v in (row.low, row.estimate, row.high)
        )
        axes.plot([low, high], [position] * 2, color=colour, linewidth=1.2)
        filled = "white" if row.verdict == "inconclusive" else colour
        axes.plot(middle, position, _MARKERS[row.verdict or ""], color=colour, mfc=filled, zorder=3)
        for end, limit, arrow in (low, 1 / REACH, 8), (high, REACH, 9):
            if end == limit:
                axes.plot(end, position, marker=arrow, color=colour)
        role = f", by {row.role}" if show_roles and not twins else ""
        title = _TITLES.get(row.measure, MEASURES[row.measure].title)
        labels.append(f"{title}: {_shortened(row.group or '')}{role}")
    first = lines[0][0]
    axes.axvspan(first.band_low or 1, first.band_high or 1, color=BAND, zorder=0)
    axes.axvline(1, color=INK, linewidth=0.6, zorder=1)
    axes.set(xscale="log", xlim=(0.8 / REACH, REACH / 0.8), ylim=(len(lines) - 0.4, -0.6))
    axes.set_xticks([1 / 16, 1 / 4, 1, 4, 16], ["1/16", "1/4", "equal", "4 times", "16 times"])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(lines)), labels)
    verdicts = axes.secondary_yaxis("right")
    verdicts.set_yticks(range(len(lines)), [row.verdict or "" for row, *_ in lines])
    verdicts.tick_params(length=0)
    verdicts.spines["right"].set_visible(False)
    return _data_url(figure)


@_style
def thresholds(sweep: Sweep, threshold: float) -> str:
    """Both error rates of each group, as the threshold moves."""
    figure = Figure(figsize=(8.5, 2.8), layout="constrained")
    for axes, rate in zip(figure.subplots(1, 2, sharey=True), ("fpr", "fnr"), strict=True):
        lines = [
            axes.plot(
                sweep.thresholds,
                [math.nan if value is None else value for value in rates[rate]],
                linestyle=_LINES[number % len(_LINES)],
                color=_COLOURS[number % len(_COLOURS)],
            )[0]
            for number, rates in enumerate(sweep.rates.values())
        ]
        axes.axvline(threshold, color=BAND, linewidth=3, zorder=0)
        title = MEASURES[f"{rate}_ratio"].title.capitalize()
        axes.set(title=title, xlabel="Threshold", xlim=(0, 1), ylim=(-0.02, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    names = [_shortened(group) for group in sweep.rates]
    title = wording.spaced(sweep.attribute)
    figure.legend(
        lines,
        names,
        loc="outside right upper",
        title=title,
        frameon=False,
        ncols=1 + len(names) // 12,
    )
    return _data_url(figure)


def _shortened(label: str) -> str:
    return label if len(label) <= 28 else label[:27] + "…"


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables beside it have the name.
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
