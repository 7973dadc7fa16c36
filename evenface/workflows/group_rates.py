"""Each group's rates from arrays, with no files."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from audit.explanations.rates import build_rate
from audit.inference.estimators import make_estimator
from audit.inputs.data import ALL
from audit.inputs.measures import BY_RATE
from audit.inputs.policy import DEFAULT_THRESHOLD, Policy
from audit.inputs.predictions import Predictions
from audit.model import replaced
from audit.record.explanations import GroupRate
from audit.record.fields import Interval
from audit.record.schema import tabulate_rates
from audit.stats.clusters import Clusters
from evenface.errors import InputError
from evenface.readers import arrays
from evenface.readers.arrays import Feature
from evenface.readers.checks.sampling import find_distortion
from evenface.readers.scores.columns import UNNAMED_DETECTOR

RATES = ("fpr", "fnr", "accuracy", "precision", "flagged", "no_answer", "auc")
COMPLEMENTS = {"fpr": "tnr", "fnr": "tpr"}


def group_rates(
    y_true: Any,
    y_score: Any,
    *,
    sensitive_features: Any,
    person: Any = None,
    sample_weight: Any = None,
    threshold: float = DEFAULT_THRESHOLD,
) -> pd.DataFrame:
    """Estimate each group's rates, with 95% intervals that take the person as the unit.

    The values are those of Fairlearn's `MetricFrame`. Arrays are matched by position.

    Parameters
    ----------
    y_true : array-like
        1 or `fake` for a fake, 0 or `real` for a real video, and NaN where that is not known.
    y_score : array-like
        The scores, higher for fake, or the decisions. NaN is no answer.
    sensitive_features : array-like, DataFrame or mapping
        Each row's group, in one feature or in several. Several features also give their
        intersections.
    person : array-like, optional
        Who is in each video. Without it, every row counts as a different person, and the intervals
        are too narrow if people recur.
    sample_weight : array-like, optional
        1 over each labelled row's chance of being labelled.
    threshold : float
        A video is flagged from this score.

    Returns
    -------
    DataFrame
        Rows like those of `rates.csv`, for `fpr`, `fnr`, `tpr`, `tnr`, `accuracy`, `precision`,
        `flagged`, `no_answer` and `auc`. Those without an `attribute` are everyone's.

    Examples
    --------
    >>> truth, scores = [0, 0, 1, 0], [0.9, 0.1, 0.8, 0.2]
    >>> rates = evenface.group_rates(truth, scores, sensitive_features=["a", "a", "b", "b"])
    >>> rates[rates["rate"] == "fpr"].set_index("group")["value"][["a", "b"]].tolist()
    [0.5, 0.0]
    """
    if not math.isfinite(threshold):
        raise InputError(f"The threshold is {threshold}. Give a score from which to flag.")
    fake, labelled = arrays.read_truth(y_true)
    rows = np.arange(len(fake))
    scores = arrays.read_numbers(y_score, "y_score", len(rows))
    weights = arrays.read_weights(sample_weight, labelled)
    people = arrays.read_people(person, len(rows))
    features = arrays.read_features(sensitive_features, len(rows))
    everyone = Feature("", [""], np.zeros_like(rows))
    profiles = [everyone, *features][-1].codes
    whole = Predictions(rows, fake, scores, Clusters.of(people, people, weights), threshold)
    known = whole[labelled]
    if weights.is_sampled:
        known = known.with_heaviest(profiles[labelled])
    if labelled.all():
        whole = known
    else:
        clusters = replace(whole.clusters, weights=weights.unweighted())
        whole = replace(whole, clusters=clusters, has_truth=False)
        groups = {f"{f.name} {g}": f.codes == n for f in features for n, g in enumerate(f.groups)}
        if seen := find_distortion(whole, labelled, weights, profiles, groups):
            raise InputError(
                f"Whether a row has a label depends on its score: {seen}. Give each labelled row, "
                "as its sample_weight, 1 over its chance of being labelled."
            )
    found = [rate for each in (everyone, *features) for rate in _estimate(known, whole, each)]
    return tabulate_rates({UNNAMED_DETECTOR: found})


def _estimate(known: Predictions, whole: Predictions, feature: Feature) -> Iterator[GroupRate]:
    policy = Policy()
    for name in RATES:
        measure = BY_RATE[name]
        predictions = known if measure.needs_truth else whole
        codes = feature.codes[predictions.rows]
        estimator = make_estimator(measure, predictions, codes)
        for code, group in enumerate(feature.groups):
            subject = {"attribute": feature.name, "group": group} if feature.name else {}
            found = estimator.estimate_group(codes == code, "face")
            yield (rate := build_rate(policy, found, split=ALL, rate=name, **subject))
            if name in COMPLEMENTS:
                yield replaced(rate, rate=COMPLEMENTS[name], figure=_complement(rate.figure))


def _complement(figure: Interval) -> Interval:
    value, high, low = (None if each is None else 1 - each for each in vars(figure).values())
    return Interval(value=value, low=low, high=high)
