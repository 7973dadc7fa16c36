"""Each kind of figure, drawn from a record."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from audit.documents.figures import canvas
from audit.documents.figures.canvas import (
    CALM,
    COLOURS,
    FINDING,
    INK,
    MARK,
    make_panels,
    shorten_label,
)
from audit.documents.text import terms
from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import (
    capitalize_first,
    format_number,
    format_share,
    format_shares,
    humanize,
)
from audit.nouns import Nouns
from audit.record.explanations import BINS, GroupRate, Histogram, ScoreDistribution, ThresholdSweep
from audit.record.follow_ups import Mitigation, PastRun
from audit.record.ranking import Ranking
from audit.record.scales import OwnScale

Curve = tuple[Sequence[float], Sequence[float | None]]


def draw_finding(gap: Disparity, findings: Iterable[Disparity]) -> Figure:
    """Draw each side as a bar from 0. All of an audit's `findings` in one measure share a scale."""
    most = max(side.value for it in findings if it.measure is gap.measure for side in it.sides)
    phrase = gap.measure.phrase
    names = [shorten_label(side.group, 16) for side in gap.sides]
    values = [side.value for side in gap.sides]
    colours = [FINDING] + [CALM] * (len(values) - 1)
    if phrase is None:
        return _draw_bars(
            capitalize_first(gap.measure.title), names, values, colours, most, shares=False
        )
    videos = gap.record.nouns.adapt(phrase.videos.rpartition(" of")[0])
    title = f"Share of {videos} that {phrase.event.removesuffix(' as fake')}"
    return _draw_bars(title, names, values, colours, most)


def draw_ranking(found: Ranking, nouns: Nouns) -> Figure:
    standings = found.standings
    values = [each.missed.value or 0 for each in standings]
    colours = [COLOURS[0] if each.detector == found.preferred else CALM for each in standings]
    title = f"Fakes missed, with {format_share(found.common_fpr)} of real {nouns.items} flagged"
    names = [shorten_label(each.detector) for each in standings]
    return _draw_bars(title, names, values, colours, max(values), width=3.9)


def draw_rates(title: str, panes: Mapping[str, Mapping[str, Sequence[GroupRate]]]) -> Figure:
    """Draw rates with their intervals. `panes` has them by heading, and then by detector."""
    every = [rate for pane in panes.values() for of_one in pane.values() for rate in of_one]
    groups = list(dict.fromkeys(rate.group for rate in every))
    names = [shorten_label(group or "everyone") for group in groups]
    detectors = list(next(iter(panes.values())))
    several = len(detectors) > 1
    left = canvas.estimate_margin(names)
    right = 0.45 + canvas.estimate_margin(list(map(shorten_label, detectors))) if several else 0.25
    height = 1.1 + len(groups) * (0.12 + 0.12 * len(detectors))
    width = max(left + right + 1.9 * len(panes), 4.6)
    figure, all_axes = make_panels(len(panes), width, height, left=left, right=right, title=title)
    top = max((rate.figure.high or rate.figure.value or 0 for rate in every), default=1)
    for axes, (heading, pane) in zip(all_axes, panes.items(), strict=True):
        for number, (detector, of_one) in enumerate(pane.items()):
            offset = 0.7 * (number - (len(pane) - 1) / 2) / len(pane)
            rows = [groups.index(r.group) + offset for r in of_one]
            _draw_dots(axes, of_one, rows, number, detector)
        axes.set(
            title=heading, xlim=(0, min(max(1.05 * top, 0.01), 1)), ylim=(len(groups) - 0.5, -0.5)
        )
        axes.set_yticks([])
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    all_axes[0].set_yticks(range(len(names)), names)
    if several:
        canvas.draw_legend(all_axes[-1], detectors)
    return figure


def draw_scores(
    title: str,
    spreads: Sequence[ScoreDistribution],
    threshold: float,
    scale: OwnScale,
    nouns: Nouns,
) -> Figure:
    """Draw each group's scores: a dot for each video of a small group, or else a histogram.

    Histograms show shares of the group on one scale, so that their heights can be compared.
    """
    names = [shorten_label(spread.group) for spread in spreads]
    by_label = {
        f"Real {nouns.items}": [s.real for s in spreads],
        "Fakes": [s.fake for s in spreads],
    }
    by_label = {name: each for name, each in by_label.items() if any(sum(h.counts) for h in each)}
    left = canvas.estimate_margin(names)
    height = 1.1 + 0.45 * len(spreads)
    figure, all_axes = make_panels(max(len(by_label), 1), left + 5, height, left=left, title=title)
    binned = [h for each in by_label.values() for h in each if h.scores is None]
    peak = max((max(h.counts) / sum(h.counts) for h in binned), default=1.0)
    for axes, (heading, histograms) in zip(all_axes, by_label.items(), strict=False):
        axes.axvline(threshold, color=MARK, linewidth=3, zorder=0)
        for row, histogram in enumerate(histograms):
            _draw_distribution(axes, histogram, row, peak)
        axes.set(title=heading, xlabel="Score", xlim=(-0.02, 1.02), ylim=(len(names) - 0.5, -0.5))
        _mark_scores(axes, scale)
        axes.set_yticks([])
    all_axes[0].set_yticks(range(len(names)), names)
    return figure


def draw_roc(title: str, spreads: Sequence[ScoreDistribution]) -> Figure:
    curves = {s.group: ([x for x, _ in s.roc], [y for _, y in s.roc]) for s in spreads}
    figure, (axes,) = _draw_lines(title, {"ROC": curves}, terms.name_rate("fpr"))
    axes.plot([0, 1], [0, 1], color=MARK, linewidth=0.8)
    axes.set_ylabel("Fakes caught")
    axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
    return figure


def draw_thresholds(title: str, sweep: ThresholdSweep, threshold: float, scale: OwnScale) -> Figure:
    """Draw each group's two error rates as the threshold moves."""
    panes = {
        terms.name_rate(rate): {g: (sweep.thresholds, of[rate]) for g, of in sweep.rates.items()}
        for rate in ("fpr", "fnr")
    }
    figure, all_axes = _draw_lines(title, panes, "Threshold")
    for axes in all_axes:
        axes.axvline(threshold, color=MARK, linewidth=3, zorder=0)
        _mark_scores(axes, scale)
    return figure


def draw_remedies(tried: Mitigation) -> Figure:
    """Draw each remedy by its number. Towards the lower left is better."""
    figure, (axes,) = make_panels(1, 4.8, 3, left=0.75)
    places = dict[tuple[float, float], list[str]]()
    for number, remedy in enumerate(tried.remedies):
        if remedy.accuracy.value is not None and remedy.error_gap is not None:
            place = round(1 - remedy.accuracy.value, 3), round(remedy.error_gap, 2)
            places.setdefault(place, []).append(str(number) if number else "0, as audited")
    for place, numbers in places.items():
        axes.plot(*place, "o", color=COLOURS[0], clip_on=False)
        axes.annotate(", ".join(numbers), place, (5, 4), textcoords="offset points")
    right, top = (min(1.35 * max([0.01, *(place[i] for place in places)]), 1) for i in (0, 1))
    axes.set(xlabel="Overall error", ylabel="The larger gap", xlim=(0, right), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5))
        axis.set_major_formatter(PercentFormatter(1))
    return figure


def draw_history(runs: Sequence[PastRun], attribute: str, groups: Sequence[str]) -> Figure:
    places = range(len(runs))
    panes = {
        terms.name_rate(rate): {
            group: (places, [run.rate(rate, attribute, group) for run in runs]) for group in groups
        }
        for rate in ("fpr", "fnr")
    }
    figure, all_axes = _draw_lines(f"By {humanize(attribute)}", panes, "Run", marker=".")
    every = len(runs) // 5 + 1
    for axes in all_axes:
        axes.set_xticks(places[::every], [run.run for run in runs[::every]])
    return figure


def _draw_bars(
    title: str,
    names: Sequence[str],
    values: Sequence[float],
    colours: Sequence[str],
    most: float,
    *,
    shares: bool = True,
    width: float = 3.6,
) -> Figure:
    """Draw bars on tracks whose ends are marked, since rare errors need a shorter scale."""
    whole = MaxNLocator(2, steps=[1, 2, 5]).tick_values(0, most or 1)[-1]
    if shares:
        whole = 1.0 if whole > 0.2 else whole
        texts, end = format_shares(*values), format_share(whole)
    else:
        texts, end = [format_number(value, 3) for value in values], f"{whole:g}"
    height = 0.54 + 0.29 * len(names)
    figure = canvas.Chart(figsize=(width, height))
    left = (canvas.estimate_margin(names) - 0.1) / width
    axes = figure.add_axes((left, 0.2 / height, 1 - left - 0.65 / width, 1 - 0.48 / height))
    figure.text(0.01, 1 - 0.06 / height, title, va="top", size=8.5)
    rows = range(len(names))
    axes.barh(rows, whole, 0.68, color="#e9edf1")
    bars = axes.barh(rows, values, 0.68, color=colours)
    axes.bar_label(bars, texts, padding=4, weight="bold", size=10, color=INK)
    for row, name in zip(rows, names, strict=True):
        axes.annotate(name, (0, row), (-5, 0), textcoords="offset points", ha="right", va="center")
    for place, text in enumerate(("0", end)):
        axes.text(place, 0, text, transform=axes.transAxes, ha="center", va="top", size=8)
    axes.set(xlim=(0, whole), ylim=(len(names) - 0.5, -0.5))
    axes.set_axis_off()
    return figure


def _mark_scores(axes: Axes, scale: OwnScale) -> None:
    """Label an axis that runs from 0 to 1 in the detector's own units."""
    own = [-2, 0, 2] if scale.is_logit else np.linspace(*scale.ends, 3).tolist()
    axes.set_xticks(scale.to_internal(own), [f"{each:g}" for each in own])


def _draw_dots(
    axes: Axes, found: Sequence[GroupRate], rows: Sequence[float], number: int, name: str
) -> None:
    colour, _ = canvas.choose_stroke(number)
    values, lows, highs = (
        np.array([getattr(rate.figure, part) for rate in found], dtype=np.float64)
        for part in ("value", "low", "high")
    )
    axes.hlines(rows, lows, highs, color=colour, linewidth=1.2)
    marker = canvas.MARKERS[number % len(canvas.MARKERS)]
    axes.plot(values, rows, marker, color=colour, markersize=4.5, clip_on=False, label=name)


def _draw_distribution(axes: Axes, histogram: Histogram, row: int, peak: float) -> None:
    if histogram.scores is None:
        half = 0.45 * np.array(histogram.counts) / sum(histogram.counts) / peak
        edges = np.linspace(0, 1, BINS + 1)
        axes.stairs(row + half, edges, baseline=row - half, fill=True, color=COLOURS[0])
    elif histogram.scores:
        heights = row + _stack_dots(histogram.scores)
        axes.plot(histogram.scores, heights, ".", ms=4, color=COLOURS[0])


def _stack_dots(ascending: Sequence[float]) -> np.typing.NDArray[np.float64]:
    """Stack the dots of nearly one score around the middle line."""
    _, starts, columns, counts = np.unique(
        (np.array(ascending) * 60).round(),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    offsets = np.arange(len(ascending)) - (starts + (counts - 1) / 2)[columns]
    return np.asarray(offsets * min(0.1, 0.84 / counts.max()), dtype=np.float64)


def _draw_lines(
    title: str, panes: Mapping[str, Mapping[str, Curve]], across: str, marker: str = ""
) -> tuple[Figure, list[Axes]]:
    """Draw a line for each group in each pane, on one scale of rates."""
    groups = list(next(iter(panes.values())))
    right = 0.55 + canvas.estimate_margin(list(map(shorten_label, groups)))
    height = max(2.8, 0.9 + 0.2 * len(groups))
    width = 0.7 + 2.2 * len(panes) + right
    figure, all_axes = make_panels(len(panes), width, height, left=0.7, right=right, title=title)
    values = (y for pane in panes.values() for _, ys in pane.values() for y in ys if y is not None)
    top = min(max(1.05 * max(values, default=1), 0.05), 1.02)
    for axes, (heading, curves) in zip(all_axes, panes.items(), strict=True):
        for number, (xs, ys) in enumerate(curves.values()):
            colour, dashes = canvas.choose_stroke(number)
            heights = [math.nan if y is None else y for y in ys]
            axes.plot(xs, heights, color=colour, linestyle=dashes, marker=marker, clip_on=False)
        axes.set(title=heading, xlabel=across, ylim=(0, top))
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(labelleft=axes is all_axes[0])
    canvas.draw_legend(all_axes[-1], groups)
    return figure, all_axes
