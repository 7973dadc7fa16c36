"""The figure of a log's rates and gaps over time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from audit.documents.figures import canvas
from audit.documents.figures.canvas import MARK, shorten_label
from audit.documents.text import terms
from audit.inputs.measures import BY_RATE
from audit.record.timeline import Series, Timeline

WIDTH, ROW_HEIGHT = 8.0, 1.55
MOST_SHADED = 5
"""With more groups, their intervals would cover each other."""
HIGHEST_RATIO = 8


def draw_timeline(title: str, timeline: Timeline, attribute: str | None) -> Figure:
    """Draw a row for each rate: the groups' own on the left, and their ratios on the right."""
    own = [each for each in timeline.series if each.attribute == attribute]
    groups = list(dict.fromkeys(each.group for each in own))
    rates = list(dict.fromkeys(each.rate for each in own if each.rate in BY_RATE))
    names = [shorten_label(group or "everyone") for group in groups]
    height = 0.75 + ROW_HEIGHT * len(rates)
    figure = canvas.Chart(figsize=(WIDTH, height))
    figure.text(0.01, 1 - 0.06 / height, shorten_label(title, 90), va="top", weight="bold")
    margins = {"left": 0.6 / WIDTH, "right": 1 - (0.5 + canvas.estimate_margin(names)) / WIDTH}
    margins |= {"top": 1 - 0.55 / height, "bottom": 0.45 / height, "hspace": 0.4}
    columns = 2 if len(groups) > 1 else 1
    grid = figure.subplots(len(rates), columns, sharex=True, squeeze=False, gridspec_kw=margins)
    for rate, row in zip(rates, grid, strict=True):
        _draw_pane(row[0], timeline, [each for each in own if each.rate == rate], groups, 1.0)
        row[0].set_title(terms.name_rate(rate))
        row[0].yaxis.set_major_formatter(PercentFormatter(1))
        if columns > 1:
            ratios = [each for each in own if each.rate == BY_RATE[rate].name]
            (reference,) = set(groups) - {each.group for each in ratios}
            row[1].axhline(1, color=MARK, linewidth=1)
            _draw_pane(row[1], timeline, ratios, groups, HIGHEST_RATIO)
            row[1].set_title(f"Times that of {shorten_label(str(reference))}")
    locator = dates.AutoDateLocator(minticks=2, maxticks=5)  # type: ignore[no-untyped-call]
    grid[-1, 0].xaxis.set_major_locator(locator)
    grid[-1, 0].xaxis.set_major_formatter(lambda day, _: f"{dates.num2date(day):%d %b\n%Y}")  # type: ignore[no-untyped-call]
    strokes = map(canvas.choose_stroke, range(len(groups)))
    lines = [Line2D([], [], color=colour, linestyle=dashes) for colour, dashes in strokes]
    canvas.draw_legend(grid[0, -1], names, lines)
    return figure


def _draw_pane(
    axes: Axes,
    timeline: Timeline,
    drawn: Sequence[Series],
    groups: Sequence[str | None],
    most: float,
) -> None:
    days = np.array(timeline.periods, dtype="datetime64[D]")
    top = 0.0
    for series in drawn:
        colour, dashes = canvas.choose_stroke(groups.index(series.group))
        values, lows, highs = np.array(
            [(each.value, each.low, each.high) for each in series.figures], dtype=np.float64
        ).T
        values[np.isinf(values)] = np.nan
        axes.plot(days, values, color=colour, linestyle=dashes, linewidth=1.2, marker=".", ms=2)
        if len(groups) <= MOST_SHADED:
            axes.fill_between(days, lows, np.minimum(highs, most), color=colour, alpha=0.12, lw=0)
        top = max(top, float(np.nanmax(values, initial=0)))
        for change in timeline.changes:
            subject = change.attribute, change.group, change.rate
            if subject == (series.attribute, series.group, series.rate) and not change.provisional:
                axes.axvline(days[timeline.periods.index(change.period)], color=colour, lw=0.8)
    axes.set_ylim(0, min(1.25 * top, most) or most)
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5]))
