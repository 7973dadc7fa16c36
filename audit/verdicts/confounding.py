"""The stratified analysis of a primary gap: whether another column accounts for it, or hides it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from audit.causes.associations import find_confounding_measurement, select_gap_sample
from audit.inference.gap import Gap, StratifiedEstimate
from audit.inference.stratified import StratifiedEstimator, effect_size
from audit.inputs.strata import (
    ATTACK_COLUMNS,
    MAX_STRATA,
    Stratification,
    cross_strata,
    stratify_by,
)
from audit.record.notes import Note, NoteCode
from audit.rule import MOST_REMAINING
from audit.verdicts.family import Family
from audit.verdicts.judgement import JudgedFamily, Judgement, StratifiedAnalysis


def stratify(judgement: Judgement, family: Family) -> Judgement:
    """Add the stratified analysis of a primary gap between groups. It changes no verdict."""
    gap = judgement.gap
    if not gap.primary or gap.is_trend or gap.adjusted or gap.contrast is None:
        return judgement
    if gap.is_subgroup and judgement.verdict != "fail":
        return judgement
    estimator = family.stratified_estimator(gap)
    size = partial(_size, gap)
    if judgement.verdict != "fail":
        # A pass is held to the largest gap that any column reveals, and any other to the smallest.
        pick = max if judgement.verdict == "pass" else min
        found = filter(None, (estimator.estimate(gap, each) for each in estimator.stratifications))
        return replace(
            judgement, stratified=StratifiedAnalysis(pick(found, key=size, default=None))
        )
    estimates = {
        strata: estimator.estimate(gap, strata)
        for strata in estimator.stratifications
        if estimator.divides(gap, strata) and estimator.is_defined_within(gap, strata)
    }
    # What real videos have in a column of attacks may explain a gap, and is no check of one.
    no_checks = ATTACK_COLUMNS if gap.measure.needs == ("real",) else ()
    checks = (each for strata, each in estimates.items() if each and strata.name not in no_checks)
    decisive = min(checks, key=size, default=None)
    if measured := _confounding_measurement(judgement, estimator):
        estimates[measured] = estimator.estimate(gap, measured)
    confounders = _find_confounders(gap, list(filter(None, estimates.values())), estimator)
    without_overlap = tuple(strata.name for strata, each in estimates.items() if each is None)
    notes = (Note.of(NoteCode.NO_OVERLAP, strata=name) for name in without_overlap)
    return replace(
        judgement,
        stratified=StratifiedAnalysis(decisive, confounders, without_overlap),
        notes=(*judgement.notes, *notes),
    )


def pick_stratified_estimate(judgement: Judgement) -> StratifiedEstimate | None:
    """Pick the one stratified estimate that a row of results has room for."""
    gap = judgement.gap
    best = min(judgement.confounders, key=lambda each: _size(gap, each), default=None)
    return gap.adjusted or best or judgement.stratified.decisive


def name_confounders(judgement: Judgement, judged: JudgedFamily) -> tuple[str, ...]:
    """Name the columns that account for most of a fail.

    A trend has no strata. It is explained if each of its attribute's failing ranges is.
    """
    gap = judgement.gap
    if not (gap.is_trend and gap.primary and judgement.verdict == "fail"):
        return tuple(column for each in judgement.confounders for column in each.strata.columns)
    failing = [each for each in judged.ranges_of(gap) if each.verdict == "fail"]
    columns = [name_confounders(each, judged) for each in failing]
    return tuple(dict.fromkeys(sum(columns, ()))) if all(columns) else ()


def _confounding_measurement(
    judgement: Judgement, estimator: StratifiedEstimator
) -> Stratification | None:
    """Stratify by the one measurement that may explain a fail. Of ten, some would by chance."""
    gap, view = judgement.gap, estimator.view
    if not view.study.data.measurements or view.study.data.weights.is_sampled:
        return None
    sides = select_gap_sample(view, gap.names, gap.worse_off, gap.harm)
    found = find_confounding_measurement(sides) if sides else None
    if found is None or any(found.column == strata.name for strata in estimator.stratifications):
        return None
    return stratify_by(view.study.data, found.column)


def _find_confounders(
    gap: Gap, estimates: Sequence[StratifiedEstimate], estimator: StratifiedEstimator
) -> tuple[StratifiedEstimate, ...]:
    """Find the columns that each explain a gap. If none does, try all of them together."""
    candidates = [each for each in estimates if each.strata.can_confound(gap.attribute)]
    singly = tuple(each for each in candidates if _is_mostly_gone(gap, each))
    if singly or len(candidates) < 2:
        return singly
    strata = cross_strata([each.strata for each in candidates])
    together = estimator.estimate(gap, strata) if len(strata.names) <= MAX_STRATA else None
    return (together,) if together and _is_mostly_gone(gap, together) else ()


def _size(gap: Gap, stratified: StratifiedEstimate) -> float:
    return abs(effect_size(gap.measure, stratified.contrast.value))


def _is_mostly_gone(gap: Gap, stratified: StratifiedEstimate) -> bool:
    crude = effect_size(gap.measure, gap.estimate or 0.0)
    left = effect_size(gap.measure, stratified.contrast.value)
    return math.isfinite(crude) and crude != 0 and left / crude < MOST_REMAINING
