"""A linear mixed model of scores, with crossed random effects for the people in each video.

Each person has three effects, which may correlate freely: on their real videos, on the fakes that
they own (in the role that is compared), and on the swaps in which they are the partner. Groups are
fixed effects. The variance components are moment estimates, as in an analysis of variance, and the
groups' means are generalised least squares under them (Searle, Casella and McCulloch 1992).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from audit.rule import (
    LEAST_NOISE_SHARE,
    LEAST_PERSON_SHARE,
    LEAST_WITHIN_DF,
    MOST_CROSSED_PEOPLE,
    TYPICAL_PERSON_VARIANCE,
    UNEQUAL_SPREAD_ALPHA,
)
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.contrasts import TContrast
from audit.stats.histogram import Histogram
from audit.stats.weights import Weights

REAL, OWNER, PARTNER = range(3)


def normal_scores(values: Floats, weights: Weights | None = None) -> Floats:
    """Replace values by the normal quantiles of their ranks (van der Waerden). Ties share one."""
    histogram = Histogram.of(values, weights)
    scores: Floats = special.ndtri((histogram.midranks(values) + 0.5) / (histogram.total + 1))
    return scores


@dataclass(frozen=True)
class _GroupMeans:
    """Each group's mean over one label, as a linear function of the videos."""

    values: Floats
    loadings: Floats
    """People by effects by groups: how much of each person's effects is in each mean."""
    noise: Floats
    """The means' covariance from the videos' own noise."""


class PersonModel:
    """The fitted mixed model. `group` has each person's group, and a real video has no partner."""

    def __init__(
        self,
        values: Floats,
        fake: Bools,
        owner: Ints,
        partner: Ints,
        group: Ints,
        n_groups: int,
        weights: Weights | None = None,
    ) -> None:
        weights = weights or Weights(len(values))
        assert not weights.is_sampled
        self._group = group
        self._n_groups = n_groups
        self._membership: Floats = np.eye(n_groups)[group]
        people = len(group)
        swapped = fake & (owner != partner)
        roles = ((owner, ~fake), (owner, fake), (partner, swapped))
        self._videos = np.stack(
            [weights[rows].sum_by(who[rows], size=people) for who, rows in roles], axis=1
        )
        self._sums = np.stack(
            [weights[rows].sum_by(who[rows], values[rows], people) for who, rows in roles], axis=1
        )
        self._person_means = self._sums / np.maximum(self._videos, 1)
        self._swaps = sparse.csr_array(
            (weights.each[swapped], (owner[swapped], partner[swapped])), (people, people)
        )
        within = np.array(
            [
                self._estimate_within_variance(role, values[rows], weights[rows])
                for role, (_, rows) in enumerate(roles)
            ]
        )
        self._estimate_components(within)
        # The spread among one owner's fakes includes their partners' effects.
        fake_noise = max(
            within[OWNER] - max(self._pooled[PARTNER, PARTNER], 0),
            LEAST_NOISE_SHARE * within[OWNER],
        )
        self._on_reals = self._estimate_real_means(within[REAL])
        self._on_fakes = self._estimate_fake_means(fake_noise)

    def mean(self, shares: Floats, *, reals: bool, fakes: bool) -> float:
        """Give a combination of the groups' means on real videos, on fakes, or on both added."""
        return sum(float(part.values @ shares) for part in self._parts(reals, fakes))

    def contrast(self, shares: Floats, *, reals: bool, fakes: bool) -> TContrast:
        """Estimate a contrast of the groups' means. `shares` add up to 0."""
        parts = self._parts(reals, fakes)
        loadings = np.sum([part.loadings @ shares for part in parts], axis=0)
        noise = sum(float(shares @ part.noise @ shares) for part in parts)
        exposure = self._group_sums(loadings[:, :, None] * loadings[:, None, :])
        as_pooled = (exposure * self._borrowed).sum(axis=(1, 2))
        pooled = max(noise + float(as_pooled.sum()), LEAST_NOISE_SHARE * noise)
        # A group whose people differ more than the others' is held to its own variance.
        excess = np.maximum((exposure * self._own).sum(axis=(1, 2)) - as_pooled, 0)
        variance = pooled + float(excess.sum())
        pooled_df = max(self._borrowed_df, 1.0)
        denominator = pooled**2 / pooled_df + float((excess**2 / np.maximum(self._df, 1)).sum())
        # Satterthwaite's degrees of freedom.
        df = min(variance**2 / denominator, pooled_df) if denominator else pooled_df
        return TContrast(self.mean(shares, reals=reals, fakes=fakes), variance, df)

    def _parts(self, reals: bool, fakes: bool) -> list[_GroupMeans]:
        wanted = ((self._on_reals, reals), (self._on_fakes, fakes))
        return [part for part, is_wanted in wanted if is_wanted]

    def _group_sums(self, values: Floats) -> Floats:
        """Add up each person's values within the groups."""
        columns = values.reshape(len(values), -1).T
        sums = [np.bincount(self._group, column, self._n_groups) for column in columns]
        return np.stack(sums, axis=1, dtype=np.float64).reshape(self._n_groups, *values.shape[1:])

    def _estimate_within_variance(self, role: int, values: Floats, weights: Weights) -> float:
        """Estimate the variance among one person's videos. Without repeats, take all of it."""
        if weights.videos < 2:
            return 1.0
        df = weights.videos - np.count_nonzero(self._videos[:, role])
        if df < LEAST_WITHIN_DF:
            return max(weights.variance_of_mean(values) * weights.videos, 1e-9)
        squares = weights.sum(values**2) - self._sums[:, role] @ self._person_means[:, role]
        return max(float(squares / df), 1e-9)

    def _estimate_components(self, within: Floats) -> None:
        """Estimate the 3 by 3 covariance of a person's effects, pooled and for each group."""
        seen = self._videos > 0
        noise = seen * within / np.maximum(self._videos, 1)
        # One weight serves all three, so that effects which cancel do so in the estimates too.
        weight = 1 / (TYPICAL_PERSON_VARIANCE + noise.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))
        weights = seen * weight[:, None]
        totals = np.maximum(self._group_sums(weights), 1e-300)
        centres = self._group_sums(weights * self._person_means) / totals
        residuals = seen * (self._person_means - centres[self._group])
        # What is left of each person's variance once their group's mean is taken off.
        kept = np.sqrt(seen * np.maximum(1 - weights / totals[self._group], 0))
        products = residuals[:, :, None] * residuals[:, None, :]
        products -= (noise * kept**2)[:, :, None] * np.eye(3)
        sums = self._group_sums(weight[:, None, None] * products)
        sizes = self._group_sums(weight[:, None, None] * kept[:, :, None] * kept[:, None, :])
        self._pooled: Floats = sums.sum(axis=0) / np.maximum(sizes.sum(axis=0), 1e-9)
        self._own: Floats = np.where(sizes > 1e-6, sums / np.maximum(sizes, 1e-6), self._pooled)
        present = weight * seen[:, [REAL, OWNER]].any(axis=1)
        people = self._group_sums(present) ** 2 / np.maximum(self._group_sums(present**2), 1e-300)
        self._df: Floats = np.maximum(people - 1, 0)
        self._choose_pooling(sums, sizes, self._group_sums(weights * residuals**2))

    def _choose_pooling(self, sums: Floats, sizes: Floats, squares: Floats) -> None:
        """Pool the smaller groups by themselves, if their people clearly differ more (F test)."""
        self._borrowed: Floats = np.tile(self._pooled, (self._n_groups, 1, 1))
        self._borrowed_df = float(self._df.sum())
        self.has_unequal_variances = False
        largest = np.arange(self._n_groups) == self._df.argmax()
        dfs = self._df[~largest].sum(), self._df[largest].sum()
        if min(dfs) < 1:
            return
        own_effects = [REAL, OWNER]
        smaller, reference = (
            squares[side][:, own_effects].sum() / sizes[side][:, own_effects, own_effects].sum()
            for side in (~largest, largest)
        )
        if reference > 0 and special.fdtrc(*dfs, smaller / reference) < UNEQUAL_SPREAD_ALPHA:
            for side in (~largest, largest):
                self._borrowed[side] = sums[side].sum(axis=0) / np.maximum(
                    sizes[side].sum(axis=0), 1e-9
                )
            self._borrowed_df = float(dfs[0])
            self.has_unequal_variances = True

    def _ridge(self, role: int, noise: float) -> float:
        return noise / max(float(self._pooled[role, role]), LEAST_PERSON_SHARE * noise)

    def _estimate_real_means(self, noise: float) -> _GroupMeans:
        videos = self._videos[:, REAL]
        shares = self._membership * (videos / (videos + self._ridge(REAL, noise)))[:, None]
        shares /= np.maximum(shares.sum(axis=0), 1e-300)
        loadings = np.zeros((len(videos), 3, self._n_groups))
        loadings[:, REAL] = shares
        spread = shares.T @ (shares / np.maximum(videos, 1)[:, None])
        return _GroupMeans(self._person_means[:, REAL] @ shares, loadings, noise * spread)

    def _estimate_fake_means(self, noise: float) -> _GroupMeans:
        """Solve Henderson's equations. A video's weight is its owner's less its partner's."""
        swaps = self._swaps
        owned = self._videos[:, [OWNER]]
        partnered = self._videos[:, [PARTNER]]
        ridge = self._ridge(OWNER, noise)
        of_owner = self._membership * ridge / (owned + ridge)
        of_partner: Floats = np.zeros_like(of_owner)
        if swaps.nnz and len(owned) <= MOST_CROSSED_PEOPLE:
            crossed = swaps.toarray()
            halved = crossed / np.sqrt(owned + ridge)  # A symmetric product is half the work.
            system = np.diag(partnered[:, 0] + self._ridge(PARTNER, noise)) - halved.T @ halved
            of_partner += np.linalg.solve(system, crossed.T @ of_owner)
            of_owner += crossed @ of_partner / (owned + ridge)
        loadings = np.zeros((len(owned), 3, self._n_groups))
        loadings[:, OWNER] = owned * of_owner - swaps @ of_partner
        loadings[:, PARTNER] = swaps.T @ of_owner - partnered * of_partner
        unbiased = np.linalg.pinv(self._group_sums(loadings[:, OWNER]))
        values = self._sums[:, OWNER] @ of_owner - self._sums[:, PARTNER] @ of_partner
        spread = of_owner.T @ loadings[:, OWNER] - of_partner.T @ loadings[:, PARTNER]
        return _GroupMeans(
            values @ unbiased, loadings @ unbiased, noise * unbiased.T @ spread @ unbiased
        )


def estimate_site_variance(values: Floats, weights: Floats, groups: Ints, sites: Ints) -> float:
    """Estimate the variance of site effects beyond the groups' (Henderson's third method).

    It is 0 where the sites do not differ within groups, or cannot be told from the groups.
    """
    root = np.sqrt(weights)[:, None]
    by_group = root * np.eye(groups.max() + 1)[groups]
    by_site = root * np.eye(sites.max() + 1)[sites]
    columns = np.hstack([root * values[:, None], by_site])
    fit, _, group_rank, _ = np.linalg.lstsq(by_group, columns)
    left = columns - by_group @ fit
    left[np.abs(left) < 1e-10] = 0
    effects, _, site_rank, _ = np.linalg.lstsq(left[:, 1:], left[:, 0], rcond=1e-8)
    df = len(values) - group_rank - site_rank
    if site_rank == 0 or df < 1:
        return 0.0
    explained = left[:, 1:] @ effects
    noise = float(((left[:, 0] - explained) ** 2).sum() / df)
    return max(float((explained @ explained - site_rank * noise) / (left[:, 1:] ** 2).sum()), 0.0)
