"""Holding claims against an audit, with the audit's own intervals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from audit.documents import wording
from audit.inference.categorical import CategoryView
from audit.inference.estimators import estimator_for
from audit.inference.gate import is_moot
from audit.inputs.groups import Grouping
from audit.inputs.measures import MEASURES, Measure
from audit.inputs.study import Study
from audit.record.comparison import Comparison
from audit.record.follow_ups import CheckedClaim, Support
from audit.record.schema import DetectorRecord
from audit.stats.contrasts import Contrast, Difference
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
        """Alpha is shared out, or a card of many true figures would be contradicted by chance."""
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
        elsewhere = f" The card's figure is for {claim.dataset}." * (
            claim.dataset not in (None, self.dataset)
        )
        return decisive.model_copy(update={"reason": decisive.reason + elsewhere})

    def _rows(self, claim: Claim) -> Iterator[Comparison]:
        measures = [_measure(claim).name] if claim.measure else self.study.policy.primary
        names = {grouping.name for grouping in self._groupings(claim)}
        names |= {s.name for s in self.study.scales if claim.attribute in (s.name, "*", None)}
        for row in self.detector.comparisons:
            asked = row.measure in measures and row.attribute in names and row.verdict
            where = row.split == self._split(claim) and claim.role in (None, row.role)
            if (
                asked
                and where
                and _is(claim.group, row.group)
                and (claim.measure or not is_moot(row))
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
        """What the claim is about, each with its name. None has too few people."""
        study, split, name = self.study, self._split(claim), self.detector.name
        if claim.no_gap or split not in study.data.splits:
            return
        measure, needed = _measure(claim), study.policy.min_people
        if measure not in study.supported_measures or not measure.works_on(
            self.detector.score_kind
        ):
            return
        predictions, is_gap = (
            study.predictions(name)[study.data.splits[split]],
            claim.gap_at_most is not None,
        )
        if claim.attribute is None and not is_gap:
            side = estimator_for(measure, predictions, 0 * predictions.rows).estimate_group(
                predictions.everything, "face"
            )
            yield f"The {measure.title}", side.estimate if side.support >= needed else None
            return
        roles = study.roles[:1] if measure.needs == ("real",) else study.roles
        for grouping in self._groupings(claim):
            for role in [claim.role] if claim.role in roles else roles:
                view = CategoryView(study, name, split, predictions, grouping, role or "face")
                estimator, by = view.estimator(measure), f", by {role}," * (len(roles) > 1)
                sides = {
                    g: estimator.estimate_group(view.members(g), view.role) for g in grouping.known
                }
                found = {g: s.estimate if s.support >= needed else None for g, s in sides.items()}
                for group in (
                    g for g in (grouping.compared if is_gap else found) if _is(claim.group, g)
                ):
                    own, base = found[group], found[grouping.reference]
                    if is_gap:
                        title = f"The {measure.title} of “{group}” minus “{grouping.reference}”{by}"
                        yield title, Difference.between(own, base) if own and base else None
                    else:
                        yield f"The {measure.title} of “{group}”{by}", own

    def _against(
        self, claim: Claim, title: str, found: Estimate | Contrast | None, alpha: float
    ) -> CheckedClaim:
        if found is None:
            return _unchecked(claim.text, f"{title} rests on too few people.")
        least, most = _allowed(claim)
        (low, high), (lowest, highest) = found.limits(self.study.policy.alpha), found.limits(alpha)
        verdict: Support = "not checkable"
        if highest < least or lowest > most:
            verdict = "contradicted"
        elif claim.equals is None:
            verdict = "supported" if least <= low and high <= most else verdict
        elif least <= found.value <= most or (
            low <= claim.equals <= high and max(claim.equals - low, high - claim.equals) <= NEAR
        ):
            verdict = "supported"
        show = (lambda x: wording.number(x, 3)) if claim.measure == "auc" else wording.percent
        reason = f"{title} is {show(found.value)} ({show(low)} to {show(high)})."
        if verdict == "not checkable":
            reason += " That is not sure enough to settle it."
        return CheckedClaim(
            text=claim.text, verdict=verdict, value=found.value, low=low, high=high, reason=reason
        )

    def _split(self, claim: Claim) -> str:
        """A vendor's test set is whatever the audit is held to, if it has no split of that name."""
        data = self.study.data
        return data.primary_split if claim.split in (None, "test") else str(claim.split)

    def _groupings(self, claim: Claim) -> list[Grouping]:
        if claim.attribute in ("*", None):
            return self.study.groupings
        every = self.study.groupings + self.study.intersections
        return [grouping for grouping in every if _is(claim.attribute, grouping.name)]


def _sameness(row: Comparison, alpha: float, *, of_one_measure: bool) -> Support:
    """“Unbiased” is the policy's verdict. “The same” is more: a band of ratios would let an
    accuracy of 80% pass for one of 99%."""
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


def _measure(claim: Claim) -> Measure:
    return MEASURES["auc_diff" if claim.measure == "auc" else f"{claim.measure}_ratio"]


def _is(wanted: str | None, name: str | None) -> bool:
    return wanted is None or wanted.casefold() == (name or "").casefold()


def _unchecked(text: str, reason: str) -> CheckedClaim:
    return CheckedClaim(text=text, verdict="not checkable", reason=reason)
