"""Whether a group's scores lie nearer the wrong answer than the reference's.

Counting errors throws away most of what scores say, so this test finds a gap in fewer people.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from audit.inference.categorical import (
    NOT_CHECKED,
    GroupedPredictions,
    note_missing_ids,
    note_too_few_people,
)
from audit.inference.gap import Gap, Side
from audit.inputs.data import UNKNOWN, Label, Role
from audit.inputs.measures import SEPARATION, Measure
from audit.record.notes import Note, NoteCode
from audit.stats.arrays import Bools, Floats
from audit.stats.clusters import Influence
from audit.stats.mixed_model import PersonModel

NO_LIMIT = (0.0, 0.0)
"""The limits of a test of scores are those of the error rates that confirm it."""


def estimate_score_shifts(
    view: GroupedPredictions,
    measures: Sequence[Measure],
    error_rates: Mapping[Label, Sequence[Gap]],
) -> Iterator[Gap]:
    """Test each group's scores. `error_rates` has the same view's gaps in errors, by label."""
    # Separation joins a person's real videos with the fakes of their face.
    measures = [
        measure
        for measure in measures
        if view.role in view.study.roles_for(measure)
        if view.role == "face" or measure is not SEPARATION
    ]
    if not measures:
        return
    model = _fit(view)
    for measure in measures:
        for rates in zip(*(error_rates[label] for label in measure.needs), strict=True):
            if rates[0].group.name != UNKNOWN:
                yield _gap(view, model, measure, rates)


def _fit(view: GroupedPredictions) -> PersonModel:
    answered = view.predictions.answered
    clusters = view.predictions.clusters[answered]
    rows = view.predictions.rows[answered]
    other_role: Role = "body" if view.role == "face" else "face"
    owner = clusters.person(view.role)
    partner = clusters.person(other_role)
    codes = view.grouping.codes[view.role][rows]
    group = np.zeros(clusters.n_people, dtype=np.int64)
    group[partner] = view.grouping.codes[other_role][rows]
    group[owner] = codes
    # A bucket has people of all groups, and without ids so may the fakes of one original. Each
    # group of them is an owner.
    strays = group[owner] != codes
    n_groups = len(view.grouping.groups)
    if strays.any():
        keys, numbers = np.unique(owner[strays] * n_groups + codes[strays], return_inverse=True)
        is_own = owner == partner
        owner = owner.copy()
        owner[strays] = len(group) + numbers
        partner = np.where(is_own, owner, partner) if clusters.buckets else partner
        group = np.concatenate([group, keys % n_groups])
    values = view.predictions.wrongness[answered]
    fake = view.predictions.fake[answered]
    return PersonModel(values, fake, owner, partner, group, n_groups, clusters.weights)


def _gap(
    view: GroupedPredictions, model: PersonModel, measure: Measure, rates: tuple[Gap, ...]
) -> Gap:
    group, reference = rates[0].names
    counted = measure.counts(view.predictions)
    sides = {
        group: view.members(group) & counted,
        reference: view.reference_members(group, reference) & counted,
    }
    obstacle = _obstacle(view, measure, sides)
    own, others = (_shares(view, members) for members in sides.values())
    labels = {"reals": "real" in measure.needs, "fakes": "fake" in measure.needs}
    contrast = None if obstacle else model.contrast(own - others, **labels)
    clusters = view.predictions.clusters
    is_judged = rates[0].band is not None
    worse_off = None
    if contrast and contrast.value and is_judged:
        worse_off = group if contrast.value > 0 else reference
    provisional = any(rate.provisional for rate in rates)
    notes = [
        obstacle,
        None if view.tolerance.checked else NOT_CHECKED,
        note_missing_ids(view.study) if view.tolerance.checked and provisional else None,
    ]

    def side(name: str, shares: Floats) -> Side:
        value = model.mean(shares, **labels) if contrast else None
        own = clusters[sides[name]]
        return Side(name, value, own.weights.videos, own.people_in(view.role))

    return Gap(
        detector=view.detector,
        split=view.split,
        role=view.role,
        attribute=view.grouping.name,
        measure=measure,
        group=side(group, own),
        reference=side(reference, others),
        estimate=contrast.value if contrast else None,
        contrast=contrast,
        worse_off=worse_off,
        harm=measure.harm if worse_off else None,
        notes=tuple(filter(None, notes)),
        band=NO_LIMIT if is_judged else None,
        primary=is_judged and view.is_primary(measure),
        provisional=provisional,
        error_rates=rates,
        error_correlation=_correlate_errors(view, sides) if contrast and len(rates) > 1 else 0.0,
        unequal_variances=model.has_unequal_variances,
    )


def _correlate_errors(view: GroupedPredictions, sides: Mapping[str, Bools]) -> float:
    """Correlate the gap in the FPR with that in the FNR, by leaving out each person."""
    predictions = view.predictions
    wrong = (predictions.flagged != predictions.fake).astype(np.float64)

    def of_gap(label: Bools) -> Influence:
        own, others = (
            Influence.of_mean(wrong[members & label], predictions.clusters[members & label])
            for members in sides.values()
        )
        return own + others * -1

    reals = of_gap(~predictions.fake)
    fakes = of_gap(predictions.fake)
    spread = math.sqrt(reals.variance * fakes.variance)
    return min(reals.covariance(fakes) / spread, 1.0) if spread else 0.0


def _obstacle(
    view: GroupedPredictions, measure: Measure, sides: Mapping[str, Bools]
) -> Note | None:
    """Say why the scores cannot be tested, if they cannot."""
    predictions = view.predictions
    for label in measure.needs:
        of_label = predictions.answered & (predictions.fake == (label == "fake"))
        for name, members in sides.items():
            people = predictions.clusters[members & of_label].people
            if not view.study.policy.has_enough(people):
                return note_too_few_people(name, people, view.study.policy)
        if np.ptp(predictions.score[of_label]) == 0:
            return Note.of(NoteCode.CONSTANT_SCORES, label=label)
    return None


def _shares(view: GroupedPredictions, members: Bools) -> Floats:
    """Give each group's share of a side's people. Only "everyone else" has several groups."""
    clusters, groups = view.predictions.clusters, len(view.grouping.groups)
    people = np.zeros(groups)
    for code in np.flatnonzero(np.bincount(view.codes[members])):
        people[code] = clusters[members & (view.codes == code)].people_in(view.role)
    shares: Floats = people / max(people.sum(), 1)
    return shares
