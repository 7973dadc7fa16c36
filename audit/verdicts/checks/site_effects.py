"""Site effects: people who were filmed in one place share its errors, and so count for less."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from audit.inference.categorical import GroupedPredictions
from audit.inference.gap import Gap
from audit.inputs.strata import SITE_COLUMNS, Stratification
from audit.record.comparison import Reason
from audit.record.notes import Note, NoteCode
from audit.rule import VIDEOS_WORTH_A_PERSON
from audit.stats.estimates import t_quantile
from audit.stats.mixed_model import estimate_site_variance
from audit.verdicts.judgement import JudgedFamily, Judgement, Withdrawal


def check_site_effects(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw an unexplained fail that the groups' different sites could give by chance."""
    gap = judgement.gap
    view = judged.family.view_of(gap)
    if judgement.confounders or view.study.policy.adjust_for:
        return None
    alpha = judgement.adjusted_alpha(judged.alpha)
    for sites in view.stratifications:
        if sites.name in SITE_COLUMNS and _is_within_site_effects(view, gap, sites, alpha):
            note = Note.of(NoteCode.SITE_EFFECTS, strata=sites.name)
            return Withdrawal(Reason.PLACES, note, clears_beyond_band=True)
    return None


def _is_within_site_effects(
    view: GroupedPredictions, gap: Gap, sites: Stratification, alpha: float
) -> bool:
    """Whether the gap is no longer significant once the variance between sites is added."""
    predictions = view.predictions
    counted = gap.measure.counts(predictions)
    values = gap.measure.outcome(predictions).astype(np.float64)[counted]
    rows = predictions.rows[counted]
    site = sites.codes[view.role][rows]
    group = view.grouping.codes[view.role][rows]
    filmed = predictions.clusters.body[counted]
    keys = (filmed * len(view.grouping.groups) + group) * len(sites.names) + site
    _, first, unit = np.unique(keys, return_index=True, return_inverse=True)
    weights = predictions.weights[counted]
    videos = weights.sum_by(unit)
    worth = videos if weights.is_sampled else videos / (videos + VIDEOS_WORTH_A_PERSON)
    means = weights.sum_by(unit, values) / videos
    between = estimate_site_variance(means, worth, group[first], site[first])

    own, other = (side[counted] for side in view.videos_of(gap))
    mixes = [
        weights[side].sum_by(site[side], size=len(sites.names)) / weights[side].total
        for side in (own, other)
    ]
    from_sites = between * float(((mixes[0] - mixes[1]) ** 2).sum())
    # With no site in common, the sites are the groups, and are no reason to doubt a gap.
    if from_sites == 0 or not gap.p_value or not (mixes[0] * mixes[1]).any():
        return False
    difference = abs(weights[own].mean(values[own]) - weights[other].mean(values[other]))
    # The variance is test-based, since the gap's own is that of a ratio or of the mixed model, and
    # its interval has guards for small samples that only the p-value carries over to a difference.
    from_people = (difference / special.ndtri(gap.p_value / 2)) ** 2
    # Satterthwaite's degrees of freedom, of which the sites give only as many as there are.
    df = (len(sites.names) - 1) * (1 + from_people / from_sites) ** 2
    return difference < t_quantile(alpha, df) * math.sqrt(from_people + from_sites)
