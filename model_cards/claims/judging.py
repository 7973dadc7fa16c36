"""Holding claims against an audit, with the audit's own intervals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from audit.documents import wording
from audit.follow_up.readings import RateReader
from audit.inputs.groups import Grouping
from audit.inputs.measures import (
    BY_RATE,
    MEASURES,
)
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.comparison import Comparison
from audit.record.follow_ups import CheckedClaim, Support
from audit.record.schema import DetectorRecord
from audit.stats.contrasts import Contrast
from audit.stats.estimates import Estimate
from model_cards.claims.claim import Claim, Unread

NEAR = 0.05
"""A stated figure is supported if the whole interval lies within this of it."""

_SEVERITY: tuple[Support, ...] = ("contradicted", "not checkable", "supported")


@dataclass(frozen=True, eq=False)
class Judge:
    study: Study
    detector: DetectorRecord
    dataset: str | None

    def check(self, claims: Sequence[Claim | Unread]) -> list[CheckedClaim]:
        """Judge a card's claims together.

        Alpha is shared out, or a card of many true figures would be contradicted by chance.
        """
        readings = [[] if isinstance(c, Unread) else list(self._readings(c)) for c in claims]
        alpha = self.study.policy.alpha / max(sum(map(len, readings)), 1)
        return [self._check(*pair, alpha) for pair in zip(claims, readings, strict=True)]

    def _check(
        self,
        claim: Claim | Unread,
        readings: list[tuple[str, Estimate | Contrast | None]],
        alpha: float,
    ) -> CheckedClaim:
        if isinstance(claim, Unread):
            return _unchecked(claim.text, claim.reason)
        if claim.dataset and self.dataset and claim.dataset != self.dataset:
            return _unchecked(
                claim.text, f"It is of {claim.dataset}, and the audit of {self.dataset}."
            )
        if claim.no_gap:
            found = [self._verdict(claim, row) for row in self._rows(claim)]
        else:
            found = [self._against(claim, *reading, alpha) for reading in readings]
        if not found:
            return _unchecked(claim.text, "The audit has no such measure, group or split.")
        # It is as good as its weakest part.
        decisive = min(found, key=lambda checked: _SEVERITY.index(checked.verdict))
        if claim.dataset in (None, self.dataset):
            return decisive
        caveat = f"The card's figure is for {claim.dataset}."
        return replaced(decisive, reason=f"{decisive.reason} {caveat}")

    def _rows(self, claim: Claim) -> Iterator[Comparison]:
        measures = (
            [BY_RATE[claim.measure].name] if claim.measure else self.study.policy.primary_measures
        )
        names = {grouping.name for grouping in self._groupings(claim)}
        names |= {s.name for s in self.study.scales if claim.attribute in (s.name, "*", None)}
        for row in self.detector.comparisons:
            is_finding_or_first_test = row.verdict == "fail" or not row.tests_scores
            asked = (
                is_finding_or_first_test
                and row.as_shown.measure in measures
                and row.attribute in names
                and row.verdict
            )
            where = row.split == self._split(claim) and claim.role in (None, row.role)
            if (
                asked
                and where
                and _is(claim.group, row.group)
                and (claim.measure or not row.is_moot)
            ):
                yield row

    def _verdict(self, claim: Claim, row: Comparison) -> CheckedClaim:
        why = row.note if row.low is None else wording.evidence(row, self.study.policy.confidence)
        return CheckedClaim(
            text=claim.text,
            verdict=_sameness(
                row, self.study.policy.alpha, of_one_measure=claim.measure is not None
            ),
            value=row.estimate,
            low=row.low,
            high=row.high,
            reason=f"{wording.subject(row)}, by {row.role}. {why}",
        )

    def _readings(self, claim: Claim) -> Iterator[tuple[str, Estimate | Contrast | None]]:
        """Estimate what a claim is about, each part with its name. None has too few people."""
        study = self.study
        split = self._split(claim)
        if claim.no_gap or claim.measure is None or split not in study.data.splits:
            return
        measure = BY_RATE[claim.measure]
        if measure not in study.supported_measures or not measure.works_on(
            self.detector.score_kind
        ):
            return
        reader = RateReader(study, self.detector.name, split, measure)
        is_gap = claim.gap_at_most is not None
        if claim.attribute is None and not is_gap:
            yield f"The {measure.title}", reader.overall().found
            return
        roles = study.roles_for(measure)
        asked = [role for role in roles if role == claim.role] or roles
        read = reader.gaps if is_gap else reader.by_group
        for grouping in self._groupings(claim):
            for reading in read(grouping, asked):
                if _is(claim.group, reading.group):
                    minus = f" minus “{reading.reference}”" if is_gap else ""
                    by = f", by {reading.role}," if len(roles) > 1 else ""
                    yield f"The {measure.title} of “{reading.group}”{minus}{by}", reading.found

    def _against(
        self, claim: Claim, title: str, found: Estimate | Contrast | None, alpha: float
    ) -> CheckedClaim:
        if found is None:
            return _unchecked(claim.text, f"{title} rests on too few people.")
        least, most = _allowed(claim)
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
        show = partial(wording.rate_value, str(claim.measure))
        reason = f"{title} is {show(found.value)} ({show(low)} to {show(high)})."
        if verdict == "not checkable":
            reason += " That is not sure enough to settle it."
        return CheckedClaim(
            text=claim.text, verdict=verdict, value=found.value, low=low, high=high, reason=reason
        )

    def _split(self, claim: Claim) -> str:
        """Name the split that a claim is of.

        A vendor's test set is whatever the audit is held to, if it has no split of that name.
        """
        data = self.study.data
        return data.primary_split if claim.split in (None, "test") else str(claim.split)

    def _groupings(self, claim: Claim) -> list[Grouping]:
        if claim.attribute in ("*", None):
            return self.study.groupings
        every = self.study.groupings + self.study.intersections
        return [grouping for grouping in every if _is(claim.attribute, grouping.name)]


def _sameness(row: Comparison, alpha: float, *, of_one_measure: bool) -> Support:
    """Judge a claim that there is no gap.

    “Unbiased” is the policy's verdict. “The same” is more: a band of ratios would let an accuracy
    of 80% pass for one of 99%.
    """
    if row.verdict == "fail":
        return "contradicted"
    if row.low is None or row.high is None or not of_one_measure:
        return "supported" if row.verdict == "pass" else "not checkable"
    base = row.reference_value or 0.0
    limits = [(x - 1) * base if MEASURES[row.measure].is_ratio else x for x in (row.low, row.high)]
    if (row.p_adjusted or 0) < alpha:
        return "contradicted" if abs((row.value or 0) - base) > NEAR else "not checkable"
    return (
        "supported" if row.verdict == "pass" and max(map(abs, limits)) <= NEAR else "not checkable"
    )


def _allowed(claim: Claim) -> tuple[float, float]:
    if claim.equals is not None:
        return claim.equals - claim.rounding - 1e-12, claim.equals + claim.rounding + 1e-12
    if claim.gap_at_most is not None:
        return -claim.gap_at_most, claim.gap_at_most
    return claim.at_least or 0.0, 1.0 if claim.at_most is None else claim.at_most


def _is(wanted: str | None, name: str | None) -> bool:
    return wanted is None or wanted.casefold() == (name or "").casefold()


def _unchecked(text: str, reason: str) -> CheckedClaim:
    return CheckedClaim(text=text, verdict="not checkable", reason=reason)
