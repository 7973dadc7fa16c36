"""Checking a vendor's claims against an audit, with the audit's own intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from audit.documents.text.comparison_sentences import describe_gap, name_comparison
from audit.documents.text.formatting import format_number, format_percent
from audit.inputs.groups import Grouping
from audit.inputs.measures import ACCURACY, AIR, AIR_STANDARDIZED, BY_RATE, MEASURES
from audit.inputs.study import Study
from audit.model import defined, replaced
from audit.record.comparison import Comparison
from audit.record.follow_ups import CheckedClaim, Support
from audit.record.schema import DetectorRecord
from audit.stats.contrasts import Difference, Ratio
from model_cards.claims.claim import Claim, Unread
from model_cards.claims.figures import METRICS, Metric, MetricEstimate, MetricEstimator

NEAR = 0.05
"""A stated figure is supported if the whole interval lies within this of it."""

FOUR_FIFTHS = 0.8

_BY_PREVALENCE = ("precision", "npv", "f1", "f1_real")
_SEVERITY: tuple[Support, ...] = ("contradicted", "not checkable", "supported")
_IF_CONFIRMED: dict[Support, str] = {
    "contradicted": "The audit disagrees with that reading.",
    "not checkable": "The audit cannot settle that reading.",
    "supported": "The audit agrees with that reading.",
}


@dataclass(frozen=True, eq=False)
class ClaimJudge:
    study: Study
    detector: DetectorRecord
    dataset: str | None

    def check(self, claims: Sequence[Claim | Unread]) -> list[CheckedClaim]:
        """Judge a card's claims together.

        Alpha is shared out, or a card of many true figures would be contradicted by chance.
        """
        estimates = [[] if isinstance(c, Unread) else list(self._estimate_parts(c)) for c in claims]
        read = [(c, len(n)) for c, n in zip(claims, estimates, strict=True) if isinstance(c, Claim)]
        # An unconfirmed reading is judged as it will be once all are confirmed, and until then it
        # takes no power from the others.
        alpha = self.study.policy.alpha
        of_all = alpha / max(sum(count for _, count in read), 1)
        of_plain = alpha / max(sum(count for claim, count in read if not claim.unconfirmed), 1)
        return [
            self._report_unread(claim)
            if isinstance(claim, Unread)
            else self._check(claim, found, of_all if claim.unconfirmed else of_plain)
            for claim, found in zip(claims, estimates, strict=True)
        ]

    def _report_unread(self, unread: Unread) -> CheckedClaim:
        reason = " ".join([unread.reason, *self._describe_overall(unread.measures)])
        return CheckedClaim(
            text=unread.text, verdict="not checkable", reason=reason, understood=False
        )

    def _describe_overall(self, measures: Sequence[str]) -> Iterator[str]:
        """Give the audit's overall figures, for a reader to judge by where Evenface cannot."""
        for name in measures:
            estimator = self._make_estimator(METRICS[name], self.study.data.primary_split)
            if estimator and (estimate := estimator.estimate_overall()).found:
                title = f"In this audit, the overall {METRICS[name].title}"
                yield self._describe_estimate(title, estimate, _choose_format(name))

    def _check(
        self, claim: Claim, estimates: list[tuple[str, MetricEstimate]], alpha: float
    ) -> CheckedClaim:
        checked = self._decide(claim, estimates, alpha)
        if claim.or_measure and checked.verdict == "contradicted":
            other = replaced(claim, measure=claim.or_measure)
            instead = self._decide(other, list(self._estimate_parts(other)), alpha)
            if instead.verdict != "contradicted" and instead.value is not None:
                reason = f"It could mean either of two measures. {checked.reason} {instead.reason}"
                checked = replaced(checked, verdict="not checkable", reason=reason)
        if checked.value is None and claim.measure:
            reason = " ".join([checked.reason, *self._describe_overall([claim.measure])])
            checked = replaced(checked, reason=reason)
        if not claim.unconfirmed:
            return checked
        # Nobody is accused, or cleared, on a guess at what they meant.
        reason = (
            f"Likely reading: {_spell_out(claim)}. {claim.unconfirmed} "
            f"{_IF_CONFIRMED[checked.verdict]} {checked.reason}"
        )
        return replaced(
            checked,
            verdict="not checkable",
            if_confirmed=checked.verdict,
            reason=reason,
            understood=False,
            read_by=claim.read_by,
        )

    def _decide(
        self, claim: Claim, estimates: list[tuple[str, MetricEstimate]], alpha: float
    ) -> CheckedClaim:
        if claim.dataset and self.dataset and claim.dataset != self.dataset:
            reason = f"It is of {claim.dataset}, and the audit of {self.dataset}."
            return _leave_unsettled(claim.text, reason)
        if claim.no_gap:
            found = [self._check_no_gap(claim, row) for row in self._find_comparisons(claim)]
        else:
            found = [self._check_estimate(claim, *estimate, alpha) for estimate in estimates]
        if not found:
            return _leave_unsettled(claim.text, "The audit has no such measure, group or split.")
        # It is as good as its weakest part.
        decisive = min(found, key=lambda checked: _SEVERITY.index(checked.verdict))
        if claim.dataset in (None, self.dataset):
            return decisive
        caveat = f"The card's figure is for {claim.dataset}."
        return replaced(decisive, reason=f"{decisive.reason} {caveat}")

    def _find_comparisons(self, claim: Claim) -> Iterator[Comparison]:
        if claim.measure and claim.measure not in BY_RATE:
            return
        study = self.study
        measures = [BY_RATE[claim.measure].name] if claim.measure else study.policy.primary_measures
        names = {grouping.name for grouping in self._choose_groupings(claim)}
        names |= {
            s.name for s in study.numeric_attributes if claim.attribute in (s.name, "*", None)
        }
        for row in self.detector.comparisons:
            is_finding_or_first_test = row.verdict == "fail" or not row.tests_scores
            if (
                is_finding_or_first_test
                and row.measure in measures
                and names.issuperset([whole[0] for whole in row.within] or [row.attribute])
                and (row.is_decisive or not row.subgroup)
                and row.verdict
                and row.split == self._choose_split(claim)
                and claim.role in (None, row.role)
                and _matches(claim.group, row.group)
                and (claim.measure or not row.is_moot)
            ):
                yield row

    def _check_no_gap(self, claim: Claim, row: Comparison) -> CheckedClaim:
        why = row.note if row.low is None else describe_gap(row, self.study.policy.confidence)
        return CheckedClaim(
            text=claim.text,
            verdict=_judge_sameness(claim, row, self.study.policy.alpha),
            value=row.estimate,
            low=row.low,
            high=row.high,
            reason=f"{name_comparison(row)}, by {row.role}. {why}",
            understood=True,
        )

    def _make_estimator(self, metric: Metric, split: str) -> MetricEstimator | None:
        study = self.study
        labels = study.data.labels
        is_defined = all(
            labels.issuperset(part.needs) and part.works_on(self.detector.score_kind)
            for part in metric.parts
        )
        if not is_defined or split not in study.data.splits:
            return None
        return MetricEstimator(study, self.detector.name, split, metric)

    def _choose_metric(self, claim: Claim) -> Metric:
        if claim.measure:
            return METRICS[claim.measure]
        # The plain share flagged would differ with the groups' shares of fakes.
        flagged = AIR_STANDARDIZED if AIR_STANDARDIZED in self.study.supported_measures else AIR
        return Metric(flagged.title, (flagged,))

    def _estimate_parts(self, claim: Claim) -> Iterator[tuple[str, MetricEstimate]]:
        """Estimate what a claim is about, each part with its name."""
        metric = self._choose_metric(claim)
        estimator = self._make_estimator(metric, self._choose_split(claim))
        if claim.no_gap or estimator is None:
            return
        is_gap = claim.gap_at_most is not None or claim.four_fifths
        if claim.attribute is None and not is_gap:
            yield f"The {metric.title}", estimator.estimate_overall()
            return
        roles = self.study.roles_for(metric.parts[0] if len(metric.parts) == 1 else ACCURACY)
        asked = [role for role in roles if role == claim.role] or roles
        contrast, versus = (Ratio, "over") if claim.four_fifths else (Difference, "minus")
        gaps = partial(estimator.estimate_gaps, contrast=contrast)
        find = gaps if is_gap else estimator.estimate_by_group
        for grouping in self._choose_groupings(claim):
            for estimate in find(grouping, asked):
                against_reference = estimate.reference in (None, grouping.reference)
                is_named = _matches(claim.group, estimate.group) and against_reference
                if claim.group is None or is_named:
                    other = f" {versus} “{estimate.reference}”" if is_gap else ""
                    by = f", by {estimate.role}," if len(roles) > 1 else ""
                    yield f"The {metric.title} of “{estimate.group}”{other}{by}", estimate

    def _describe_estimate(
        self, title: str, estimate: MetricEstimate, show: Callable[[float], str]
    ) -> str:
        assert estimate.found is not None
        if not estimate.has_enough:
            return f"{title} is {show(estimate.found.value)}, which rests on too few people."
        low, high = estimate.found.limits(self.study.policy.alpha)
        return f"{title} is {show(estimate.found.value)} ({show(low)} to {show(high)})."

    def _check_estimate(
        self, claim: Claim, title: str, estimate: MetricEstimate, alpha: float
    ) -> CheckedClaim:
        if (found := estimate.found) is None or math.isnan(found.value):
            return _leave_unsettled(claim.text, f"{title} is not defined on these videos.")
        reason = self._describe_estimate(title, estimate, _choose_format(claim.measure))
        if not estimate.has_enough:
            return _leave_unsettled(claim.text, reason, found.value)
        least, most = _find_allowed_range(claim)
        low, high = found.limits(self.study.policy.alpha)
        lowest, highest = found.limits(alpha)
        verdict: Support = "not checkable"
        if highest < least or lowest > most:
            verdict = "contradicted"
        elif claim.equals is None:
            verdict = "supported" if least <= low and high <= most else verdict
        elif least <= found.value <= most or (
            low <= claim.equals <= high and max(claim.equals - low, high - claim.equals) <= NEAR
        ):
            verdict = "supported"
        if verdict == "not checkable":
            reason += " That is not sure enough to settle it."
        elif claim.measure in _BY_PREVALENCE:
            labelled = self.study.predictions(self.detector.name, self._choose_split(claim))
            share = labelled.weights.mean(labelled.fake)
            reason += f" It depends on the share of fakes, which is {share:.0%} here."
        return CheckedClaim(
            text=claim.text,
            verdict=verdict,
            value=defined(found.value),
            low=defined(low),
            high=defined(high),
            reason=reason,
            understood=True,
        )

    def _choose_split(self, claim: Claim) -> str:
        """Name the split that a claim is of.

        A vendor's test set is whatever the audit is held to, if it has no split of that name.
        """
        data = self.study.data
        return data.primary_split if claim.split in (None, "test") else str(claim.split)

    def _choose_groupings(self, claim: Claim) -> list[Grouping]:
        if claim.attribute in ("*", None):
            return self.study.groupings
        every = self.study.groupings + self.study.intersections
        return [grouping for grouping in every if _matches(claim.attribute, grouping.name)]


def _judge_sameness(claim: Claim, row: Comparison, alpha: float) -> Support:
    """Judge a claim that there is no gap.

    “Unbiased” is the policy's verdict. “The same” is more: a band of ratios would let an accuracy
    of 80% pass for one of 99%.
    """
    if row.verdict == "fail":
        return "contradicted"
    if row.low is None or row.high is None or claim.measure is None or row.lacks_ids:
        return "supported" if row.verdict == "pass" else "not checkable"
    base = row.reference_value or 0.0
    limits = [(x - 1) * base if MEASURES[row.measure].is_ratio else x for x in (row.low, row.high)]
    if (row.p_adjusted or 0) < alpha:
        return "contradicted" if abs((row.value or 0) - base) > NEAR else "not checkable"
    is_near = max(map(abs, limits)) <= NEAR
    return "supported" if row.verdict == "pass" and is_near else "not checkable"


def _find_allowed_range(claim: Claim) -> tuple[float, float]:
    if claim.four_fifths:
        return FOUR_FIFTHS, 1 / FOUR_FIFTHS
    if claim.equals is not None:
        return claim.equals - claim.rounding - 1e-12, claim.equals + claim.rounding + 1e-12
    if claim.gap_at_most is not None:
        return -claim.gap_at_most, claim.gap_at_most
    return claim.at_least or 0.0, 1.0 if claim.at_most is None else claim.at_most


def _matches(wanted: str | None, name: str | None) -> bool:
    return wanted is None or wanted.casefold() == (name or "").casefold()


def _spell_out(claim: Claim) -> str:
    subject = f"the {METRICS[claim.measure].title}" if claim.measure else "the detector's errors"
    attribute = "any attribute" if claim.attribute in (None, "*") else claim.attribute
    between = f"between {claim.group} and the reference" if claim.group else f"by {attribute}"
    if claim.four_fifths:
        return f"the four-fifths rule is not broken {between}"
    if claim.no_gap:
        return f"there is no gap in {subject} {between}"
    if claim.gap_at_most is not None:
        return f"no gap in {subject} {between} is over {100 * claim.gap_at_most:g} points"
    bounds = {"": claim.equals, "at most ": claim.at_most, "at least ": claim.at_least}
    (figure,) = [f"{bound}{100 * share:g}%" for bound, share in bounds.items() if share is not None]
    whose = f" of {claim.group or 'each group'}" if claim.attribute else ""
    return f"{subject}{whose} is {figure}"


def _choose_format(measure: str | None) -> Callable[[float], str]:
    digits = {None: 2, "auc": 3, "f1": 3, "f1_real": 3}.get(measure)
    return format_percent if digits is None else lambda value: format_number(value, digits)


def _leave_unsettled(text: str, reason: str, value: float | None = None) -> CheckedClaim:
    return CheckedClaim(
        text=text, verdict="not checkable", value=value, reason=reason, understood=True
    )
