"""Every rate of every group across thresholds: is the gap a matter of where the line is drawn?"""

from __future__ import annotations

import numpy as np

from audit.inference.categorical import CategoryView
from audit.inputs.predictions import Predictions
from audit.model import defined
from audit.record.explanations import Sweep
from audit.stats.arrays import Floats
from audit.stats.confusion import RATES, Confusion

STEPS = 50


def sweep(view: CategoryView) -> Sweep:
    thresholds = np.union1d(np.arange(STEPS + 1) / STEPS, [view.predictions.threshold])
    rates = {}
    for group in view.grouping.groups:
        counts = _confusions(
            view.predictions[view.members(group) & view.predictions.decided], thresholds
        )
        rates[group] = {name: [defined(c.rate(name)) for c in counts] for name in RATES}
    return Sweep(
        attribute=view.grouping.name, role=view.role, thresholds=thresholds.tolist(), rates=rates
    )


def _confusions(predictions: Predictions, thresholds: Floats) -> list[Confusion]:
    # A video without an answer stays on its side of every threshold.
    scores = np.where(
        predictions.answered, predictions.score, np.where(predictions.flagged, np.inf, -np.inf)
    )
    fakes = np.sort(scores[predictions.fake])
    reals = np.sort(scores[~predictions.fake])
    below = np.searchsorted(fakes, thresholds).tolist(), np.searchsorted(reals, thresholds).tolist()
    return [
        Confusion(tp=len(fakes) - fn, fp=len(reals) - tn, tn=tn, fn=fn)
        for fn, tn in zip(*below, strict=True)
    ]
