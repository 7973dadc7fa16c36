"""What errors go with where nobody asked.

Slices are found on half of the people and confirmed on the rest. Trends are the measurements that a
detector's answers go with over everyone, so they need no labels of people.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from audit.causes.associations import LABELS_OF_HARM
from audit.inference.estimators import make_estimator, make_interval
from audit.inputs.data import Label
from audit.inputs.measures import ERROR_RATE_OF
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study, log_if_skewed
from audit.model import replaced
from audit.record.causes import Slice, SliceTerm, Trend
from audit.record.comparison import Comparison
from audit.record.fields import Interval
from audit.stats.adjustment import correlate
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.contrasts import Ratio
from audit.stats.estimates import WeightedSum
from audit.stats.p_values import adjust_p_values
from audit.stats.slice_search import MIN_SHARE, find_best_slice

CUTS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 0.9)
LABEL_SETS: tuple[tuple[Label, ...], ...] = (("real",), ("fake",), ("real", "fake"))
BOTH_LABELS = 3.0
"""A slice of one label must win by this much deviance, since it is confirmed on fewer videos."""
HALVINGS = 2
"""One random halving can put a slice's clearest people all in one half, so there is a second."""
ASSUMED_ICC = 0.1
"""The correlation of one person's errors that the search assumes. The test estimates its own."""
SHARE_OF_ALPHA = 0.8
"""The share of alpha that the halvings have between them.

Each has two confirmations, and those are one-sided, so together they spend no more than this.
"""
MOST_SEARCHED = 50_000
MOST_EACH_WAY = 2
LEAST_PEOPLE = 5
LEAST_RATIO = 1.5
DUPLICATE_OVERLAP = 0.5
"""Two slices are duplicates if this share of either lies in the other."""
WITHIN_A_FINDING = 0.75


@dataclass(frozen=True, eq=False)
class _Candidate:
    terms: tuple[SliceTerm, ...]
    labels: tuple[Label, ...]
    members: Bools


def find_slices(study: Study, detector: str, rows: Sequence[Comparison]) -> list[Slice] | None:
    """Search each half and confirm on the other. Return None if there is nothing new to search."""
    whole = study.primary_predictions(detector)
    columns = {*study.policy.attributes, *(each.column for each in study.data.measurements)}
    if len(columns) < 2 and columns <= study.policy.attributes.keys():
        return None
    predictions = whole[whole.decided]
    if predictions.clusters.people < 4 * LEAST_PEOPLE:
        return None
    search = _Search(study, predictions)
    rng = np.random.default_rng(study.policy.seed)
    halvings = [_halve_people(predictions, rng) for _ in range(HALVINGS)]
    failed = [row for row in rows if row.primary and row.verdict == "fail"]
    confirmed: list[tuple[_Candidate, Slice]] = []
    for searched, held_out in (way for halves in halvings for way in (halves, halves[::-1])):
        # The next is tried only if this one holds, so each search risks one false alarm.
        for found in search.find_candidates(searched):
            tested = _confirm(study, predictions, found, held_out, failed)
            if tested is None:
                break
            is_asked = len(found.terms) == 1 and found.terms[0].column in study.policy.attributes
            if not is_asked and not any(_are_duplicates(found, other) for other, _ in confirmed):
                confirmed.append((found, tested))
    return sorted((tested for _, tested in confirmed), key=lambda each: -(each.ratio.low or 0))


def _halve_people(predictions: Predictions, rng: np.random.Generator) -> tuple[Bools, Bools]:
    """Split the people into two halves at random. A swap between the halves is in neither."""
    clusters = predictions.clusters
    present = np.flatnonzero(clusters.videos_by_person)
    in_first = np.zeros(clusters.n_people, dtype=bool)
    in_first[rng.permutation(present)[::2]] = True
    face, body = in_first[clusters.face], in_first[clusters.body]
    return face & body, ~face & ~body


class _Search:
    def __init__(self, study: Study, predictions: Predictions) -> None:
        self._predictions = predictions
        self._seed = study.policy.seed
        self._values = _collect_columns(study, predictions)
        self._groups = {grouping.name: grouping.groups for grouping in study.groupings}
        terms = [
            SliceTerm(column=grouping.name, group=group)
            for grouping in study.groupings
            for group in grouping.known
        ]
        for column, values in self._values.items():
            if column not in self._groups:
                terms += _list_bounds(column, values.astype(np.float64))
        self._terms = [term for term in terms if self._meets(term).mean() >= MIN_SHARE]

    def _meets(self, term: SliceTerm, rows: slice | Ints = slice(None)) -> Bools:
        values = self._values[term.column][rows]
        if term.group is not None:
            return np.asarray(values == self._groups[term.column].index(term.group))
        if term.over is not None:
            return values > term.over
        assert term.at_most is not None
        return values <= term.at_most

    def find_candidates(self, half: Bools) -> Iterator[_Candidate]:
        """Find the best slice, and then the best among the videos that it leaves."""
        rows = np.flatnonzero(half)
        if not len(rows) or not self._terms:
            return
        rows = np.random.default_rng(self._seed).permutation(rows)[:MOST_SEARCHED]
        part = self._predictions[rows]
        met = np.column_stack([self._meets(term, rows) for term in self._terms])
        sources = np.array([list(self._values).index(term.column) for term in self._terms])
        errors = (part.flagged != part.fake).astype(np.float64)
        expected = np.zeros(len(rows))
        for label in (part.fake, ~part.fake):
            expected[label] = errors[label].mean() if label.any() else 0
        left = np.ones(len(rows), dtype=bool)
        for _ in range(MOST_EACH_WAY):
            candidates = {}
            for labels in LABEL_SETS:
                among = left & _select_labels(part, labels)
                weights = _weigh_videos(part[among])
                if found := find_best_slice(
                    met[among], sources, errors[among], expected[among], weights
                ):
                    candidates[labels] = found
            if not candidates:
                return
            labels = max(
                candidates, key=lambda each: candidates[each].merit + BOTH_LABELS * len(each)
            )
            terms = tuple(self._terms[place] for place in candidates[labels].conditions)
            members = np.all([self._meets(term) for term in terms], axis=0)
            yield _Candidate(terms, labels, members & _select_labels(self._predictions, labels))
            left &= ~members[rows]


def _collect_columns(study: Study, predictions: Predictions) -> dict[str, Floats | Ints]:
    """Give each video's group, number or measurement, by the face that is shown."""
    columns: dict[str, Floats | Ints] = {each.name: each.codes["face"] for each in study.groupings}
    columns |= {each.name: each.values["face"] for each in study.numeric_attributes}
    for each in study.data.measurements:
        columns[each.column] = study.measured.own(each)
    return {name: values[predictions.rows] for name, values in columns.items()}


def _list_bounds(column: str, values: Floats) -> list[SliceTerm]:
    known = values[~np.isnan(values)]
    cuts = np.quantile(known, CUTS, method="lower") if len(known) else []
    # Rounded here, so that the slice that is tested is the one that is reported.
    bounds = sorted({float(f"{cut:.3g}") for cut in cuts})
    below = [SliceTerm(column=column, at_most=bound) for bound in bounds]
    return below + [SliceTerm(column=column, over=bound) for bound in bounds]


def _select_labels(predictions: Predictions, labels: Sequence[Label | None]) -> Bools:
    return np.where(predictions.fake, "fake" in labels, "real" in labels)


def _weigh_videos(part: Predictions) -> Floats:
    """Weigh videos so that one person with many cannot be a slice."""
    videos = np.bincount(part.clusters.face)[part.clusters.face]
    return np.asarray(1 / (1 + ASSUMED_ICC * (videos - 1)), dtype=np.float64)


def _confirm(
    study: Study, predictions: Predictions, found: _Candidate, half: Bools, failed: list[Comparison]
) -> Slice | None:
    part = predictions[half]
    inside = found.members[half]
    pairs = []
    for label in found.labels:
        estimator = make_estimator(ERROR_RATE_OF[label], part, inside.astype(np.int64))
        pairs.append([estimator.estimate_group(side, "face") for side in (inside, ~inside)])
    support = min(side.support for pair in pairs for side in pair)
    if support < max(LEAST_PEOPLE, study.policy.min_people):
        return None
    # Both sides get the slice's own mix of labels, so that the mix alone makes no gap.
    mix = [len(own.rows) / inside.sum() for own, _ in pairs]
    own, others = (
        WeightedSum.of([side.estimate for side in sides], mix) for sides in zip(*pairs, strict=True)
    )
    ratio = Ratio.between(own, others)
    alpha = study.policy.alpha * SHARE_OF_ALPHA / HALVINGS
    if not ratio.value >= LEAST_RATIO or ratio.p_value() >= alpha:
        return None
    return Slice(
        terms=found.terms,
        labels=found.labels,
        rate=own.value,
        rate_elsewhere=others.value,
        ratio=make_interval(ratio, study.policy, support),
        videos=int(inside.sum()),
        people=part.clusters[inside].people_in("face"),
        restates_a_finding=_restates_a_finding(study, predictions, found, failed),
    )


def _are_duplicates(first: _Candidate, second: _Candidate) -> bool:
    smaller = min(first.members.sum(), second.members.sum())
    return bool((first.members & second.members).sum() >= DUPLICATE_OVERLAP * smaller)


def _restates_a_finding(
    study: Study, predictions: Predictions, found: _Candidate, failed: Sequence[Comparison]
) -> bool:
    """Whether most of a slice's errors are of a kind and a group that a finding is about.

    A finding on a numeric attribute stands for every bound on it.
    """
    groupings = {grouping.name: grouping for grouping in study.groupings + study.intersections}
    bounded = {term.column for term in found.terms if term.group is None}
    covered = np.zeros(len(predictions), dtype=bool)
    for row in failed:
        of_its_kind = _select_labels(predictions, LABELS_OF_HARM.get(row.harm, ()))
        if row.attribute in bounded:
            covered |= of_its_kind
        elif row.attribute in groupings and row.worse_off:
            groups = groupings[row.attribute].values(row.role).to_numpy()[predictions.rows]
            covered |= of_its_kind & (groups == row.worse_off)
    errors = found.members & (predictions.flagged != predictions.fake)
    return bool(covered[errors].mean() >= WITHIN_A_FINDING)


LEAST_PEOPLE_FOR_A_TREND = 8
LEAST_CORRELATION = 0.1
"""In a large set, a weaker correlation is significant and of no consequence."""


def find_trends(study: Study, detector: str) -> list[Trend]:
    """List every measurement's trend on each label, the strongest first."""
    if not study.data.measurements:
        return []
    found = [each for label in ERROR_RATE_OF for each in _estimate_trends(study, detector, label)]
    p_values = adjust_p_values(np.array([p_value for _, p_value in found]), "holm")
    trends = []
    for (trend, _), p_value in zip(found, p_values.tolist(), strict=True):
        is_clear = p_value < study.policy.alpha and _strength(trend) >= LEAST_CORRELATION
        trends.append(replaced(trend, is_clear=is_clear))
    return sorted(trends, key=_strength, reverse=True)


def _strength(trend: Trend) -> float:
    return abs(trend.correlation.value or 0)


def _estimate_trends(study: Study, detector: str, label: Label) -> Iterator[tuple[Trend, float]]:
    """Give each measurement's trend, which is not judged yet, with its uncorrected p-value."""
    whole = study.primary_predictions(detector)
    of_label = whole[whole.answered & (whole.fake == (label == "fake"))]
    for measurement in study.data.measurements:
        values = study.measured.own(measurement)[of_label.rows]
        scaled = log_if_skewed(measurement, values)
        known = ~np.isnan(scaled)
        part = of_label[known]
        if part.clusters.people < max(LEAST_PEOPLE_FOR_A_TREND, study.policy.min_people):
            continue
        if min(np.ptp(scaled[known]), np.ptp(part.logit)) < 1e-9:
            continue
        fisher_z = correlate(scaled[known], part.logit, part.clusters)
        low, high = map(math.tanh, fisher_z.limits(study.policy.alpha))
        low_end, high_end = np.quantile(values[known], [0.25, 0.75], method="lower")
        is_low = values[known] <= low_end
        is_high = ~is_low & (values[known] >= high_end)
        errors = make_estimator(ERROR_RATE_OF[label], part, (is_low + 2 * is_high).astype(np.int64))
        trend = Trend(
            measurement=measurement.column,
            label=label,
            correlation=Interval(value=math.tanh(fisher_z.value), low=low, high=high),
            is_clear=False,
            low_end=low_end,
            high_end=high_end,
            errors_at_low=errors.estimate_group(is_low, "face").interval(study.policy),
            errors_at_high=errors.estimate_group(is_high, "face").interval(study.policy),
        )
        yield trend, fisher_z.p_value()
