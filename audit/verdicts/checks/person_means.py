"""Checks that estimate a gap again from people's means, so that each person counts once."""

from __future__ import annotations

import numpy as np

from audit.inference.categorical import GroupedPredictions
from audit.inference.gap import Gap, is_inside
from audit.inputs.data import distinct_roles
from audit.inputs.measures import SCORE_SHIFT_OF, Kind
from audit.record.comparison import Reason
from audit.record.notes import Note, NoteCode
from audit.rule import EVEN_WEIGHTS, FEW_PEOPLE
from audit.stats.arrays import Bools
from audit.stats.contrasts import Difference, Ratio, WelchDifference
from audit.stats.estimates import Mean
from audit.verdicts.judgement import JudgedFamily, Judgement, Withdrawal


def check_unequal_variance(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw a fail whose interval borrowed too small a variance from the other groups.

    It stands if the scores differ too, or if Welch's test on people's means finds the gap. A
    subgroup has no test of scores, and goes by those of the groups that it is part of.
    """
    gap = judgement.gap
    labels = gap.measure.needs
    if gap.tests_scores or gap.group.people >= FEW_PEOPLE or len(labels) != 1:
        return None
    role = gap.role if distinct_roles([gap.role], labels) else "face"
    tests = [each.gap for each in judged.list_wholes(gap, SCORE_SHIFT_OF[labels[0]], role)]
    if not any(each.unequal_variances and (each.p_value or 0) >= judged.alpha for each in tests):
        return None
    welch = WelchDifference.between(*_means_of_people(judged.family.view_of(gap), gap))
    if welch.p_value() < judgement.adjusted_alpha(judged.alpha):
        return None
    return Withdrawal(Reason.FEW_PEOPLE, Note.of(NoteCode.UNEQUAL_VARIANCE))


def check_equal_weights(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw a pass that holds only because a few people have many of the videos."""
    gap = judgement.gap
    band = gap.own_band
    if band is None or gap.contrast is None or gap.measure.kind not in (Kind.RATE, Kind.MEAN):
        return None
    if not all(is_inside(limit, band) for limit in gap.contrast.limits(judged.alpha)):
        return None  # It passed as negligible, or by the estimate that the policy asks for.
    view = judged.family.view_of(gap)
    # A person's few labelled videos, which are mostly the flagged ones, say nothing of their mean.
    if view.predictions.weights.is_sampled:
        return None
    if all(_has_even_weights(view, side) for side in view.videos_of(gap)):
        return None
    contrast = (Ratio if gap.measure.is_ratio else Difference).between(*_means_of_people(view, gap))
    if all(is_inside(limit, band) for limit in contrast.limits(judged.alpha)):
        return None
    note = Note.of(NoteCode.EQUAL_WEIGHTS, estimate=contrast.value)
    return Withdrawal(Reason.UNEVEN_WEIGHT, note)


def _has_even_weights(view: GroupedPredictions, side: Bools) -> bool:
    if view.predictions.clusters.buckets:  # They are even, whatever their people are.
        return False
    videos = np.bincount(view.predictions.clusters.person(view.role)[side])
    return bool(videos.sum() ** 2 / (videos @ videos) >= EVEN_WEIGHTS * np.count_nonzero(videos))


def _means_of_people(view: GroupedPredictions, gap: Gap) -> list[Mean]:
    """Estimate the measure for the group and for the reference, as the mean of people's means."""
    values = gap.measure.outcome(view.predictions).astype(np.float64)
    person = view.predictions.clusters.person(view.role)
    shares = view.study.data.share_people_out(view.role)
    estimates = []
    for side in view.videos_of(gap):
        if shares is None:
            own = 1 / np.bincount(person[side])[person[side]]
        else:
            own = shares[view.predictions.rows[side]]
        mean = float(own @ values[side] / own.sum())
        pulls = np.bincount(person[side], own * (values[side] - mean)) / own.sum()
        df = max(np.count_nonzero(np.bincount(person[side])) - 1, 1)
        estimates.append(Mean(value=mean, variance=float(pulls @ pulls) * (df + 1) / df, df=df))
    return estimates
