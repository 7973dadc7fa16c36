"""Ranking detectors, and testing whether the evidence is enough to prefer one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from audit.inference.operating_points import DetectorPoints
from audit.inputs.data import ROLES
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import replaced
from audit.ranking.common_rate import choose_common_fpr, count_fewest_false_positives, is_reordered
from audit.ranking.operating_points import Group, OperatingPoint, PairedComparison, RankedDetector
from audit.record.comparison import Comparison
from audit.record.fields import Interval
from audit.record.performance import OverallPerformance
from audit.record.ranking import AtRate, FoundGap, Grounds, Lead, Ranking, Standing, Unanswered
from audit.record.reading import Reading, find_scale
from audit.rule import COMMON_FPRS
from audit.stats.contrasts import PairedDifference

SHARE_OF_ALPHA = {"overall": 0.5, "worst group": 0.25, "both errors": 0.1}
"""The rest is a margin for sets of few people, where the tests are only approximate."""
LESS_FAIR_BY = 0.05
"""How much wider a gap must be, as a difference of rates, to call a detector the less fair."""

_WEAKEST_FIRST = (
    *(Grounds.TRADE_OFF, Grounds.CROSSING, Grounds.NO_ANSWERS, Grounds.FIXED_RATES),
    *(Grounds.TOO_CLOSE, Grounds.WORST_GROUP, Grounds.FEWER_ERRORS, Grounds.FEWER_MISSES),
)


def rank_detectors(
    study: Study,
    fitness: Mapping[str, OverallPerformance],
    findings: Sequence[Comparison],
    reading: Reading | None = None,
) -> Ranking | None:
    """Compare two or more detectors on the primary split. `findings` are every detector's."""
    data = study.data
    if len(data.detectors) < 2:
        return None
    detectors = [
        RankedDetector(name, study.primary_predictions(name), data.score_kind(name) == "decision")
        for name in data.detectors
    ]
    predictions = detectors[0].predictions
    clusters = predictions.clusters
    ranking = Ranking(
        common_fpr=None,
        videos=predictions.weights.videos,
        people=data.count_people(dict.fromkeys(ROLES, predictions.rows)),
        provisional=data.lacks_ids(predictions.rows),
        standings=[Standing(detector=c.name, no_answer=c.share_unanswered) for c in detectors],
        preferred=None,
        grounds=Grounds.ONE_LABEL,
    )
    if predictions.fake.all() or not predictions.fake.any():
        return ranking
    ranker = _Ranker(study, detectors, fitness, findings, reading)
    standings, grounds, rival = ranker.decide()
    first = standings[0].detector
    if not study.policy.has_enough(*(clusters[predictions.fake == f].people for f in (0, 1))):
        grounds = Grounds.FEW_PEOPLE
    elif fitness[first].may_be_chance:
        grounds = Grounds.CHANCE
    if any(each.incomplete for each in fitness.values()):
        grounds = Grounds.INCOMPLETE
    is_preferred = grounds in (Grounds.FEWER_MISSES, Grounds.FEWER_ERRORS, Grounds.WORST_GROUP)
    has_shortlist = grounds in _WEAKEST_FIRST and not is_preferred
    return replaced(
        ranking,
        common_fpr=ranker.fpr,
        rate_choice=ranker.rate_choice,
        at_rates=list(ranker.compare_at_usual_rates()),
        shortlist=[each.detector for each in standings if has_shortlist and not each.is_behind],
        standings=standings,
        preferred=first if is_preferred else None,
        grounds=grounds,
        rival=rival,
        fairer=ranker.find_fairer_detector(standings),
    )


class _Ranker:
    def __init__(
        self,
        study: Study,
        detectors: Sequence[RankedDetector],
        fitness: Mapping[str, OverallPerformance],
        findings: Sequence[Comparison],
        reading: Reading | None,
    ) -> None:
        self._policy = study.policy
        self._detectors = detectors
        self._fitness = fitness
        self._findings = findings
        self._groups = list(_list_testable_groups(study, detectors[0].predictions))
        self.fpr, self.rate_choice = choose_common_fpr(study.policy, detectors)
        self._thresholds: dict[str, float | None] = {}
        self._missed: dict[tuple[str, float], Interval] = {}
        for each in detectors:
            points = DetectorPoints(study, each.name, find_scale(reading, each.name))
            spared, _ = each.roc.threshold(self.fpr)
            cut = math.inf if math.isinf(spared) else math.nextafter(spared, math.inf)
            self._thresholds[each.name] = points.state(cut)
            for fpr in {self.fpr, *COMMON_FPRS}:
                self._missed[each.name, fpr] = self._estimate_misses(each.set_fpr(fpr), points)

    def decide(self) -> tuple[list[Standing], Grounds, str]:
        """Rank the detectors. Also give the weakest grounds for the first, and the rival there."""
        wins = dict.fromkeys(self._detectors, 0)
        for one, other in permutations(self._detectors, 2):
            pair = PairedComparison.between(one, other, self.fpr)
            is_ahead = pair.gain > 0 and pair.is_comparable and not self._outclasses(other, one)
            wins[one] += is_ahead or self._outclasses(one, other)
        first, *others = sorted(self._detectors, key=lambda each: -wins[each])
        ranks = {each: 1 + sum(more > won for more in wins.values()) for each, won in wins.items()}
        standings = [self._build_standing(first, ranks[first])]
        pairs = math.comb(len(self._detectors), 2)
        grounds = {}
        for other in others:
            pair = PairedComparison.between(first, other, self.fpr)
            lead = self._estimate_lead(pair)
            grounds[other.name] = self._decide_grounds(pair, lead)
            is_behind = grounds[other.name] is Grounds.FEWER_MISSES and self._is_significant(
                lead.overall, lead.p_overall, SHARE_OF_ALPHA["overall"] / pairs
            )
            if grounds[other.name] in (Grounds.FEWER_MISSES, Grounds.FEWER_ERRORS):
                is_behind = is_behind or self._dominates(pair, pairs)
            standing = self._build_standing(other, ranks[other])
            standings.append(replaced(standing, lead=lead, is_behind=is_behind))
        rival = min(grounds, key=lambda name: _WEAKEST_FIRST.index(grounds[name]))
        return standings, grounds[rival], rival

    def compare_at_usual_rates(self) -> Iterator[AtRate]:
        movable = [each for each in self._detectors if not each.gives_decisions]
        if not movable:
            return
        at_common = {each.name: self._missed[each.name, self.fpr].value or 0 for each in movable}
        for fpr in COMMON_FPRS:
            missed = {name: self._missed[name, fpr].value or 0 for name in at_common}
            order = sorted(missed, key=missed.__getitem__)
            yield AtRate(
                fpr=fpr,
                false_positives=count_fewest_false_positives(movable, fpr),
                missed={name: self._missed[name, fpr] for name in order},
                is_reordered=is_reordered(missed, at_common),
            )

    def find_fairer_detector(self, standings: Sequence[Standing]) -> str | None:
        """Name a detector that is clearly better for the worst-served, or lacks the first's gap."""
        first, *others = standings
        for other in others:
            if other.lead and self._harms_worst_group(other.lead):
                return other.detector
        ours = first.widest_gap
        if ours is None or all(row.detector != first.detector for row in self._findings):
            return None
        for other in others:
            if other.widest_gap and other.widest_gap.size < ours.size - LESS_FAIR_BY:
                return other.detector
        return None

    def _decide_grounds(self, pair: PairedComparison, lead: Lead) -> Grounds:
        if self._outclasses(pair.first.detector, pair.second.detector):
            return Grounds.FEWER_MISSES
        if not pair.is_comparable:
            return Grounds.FIXED_RATES
        strict = pair.count_abstentions_as_alarms()
        if self._is_significant(lead.overall, lead.p_overall, SHARE_OF_ALPHA["overall"]):
            if strict and not self._misses_fewer(strict):
                return Grounds.NO_ANSWERS
            if self._harms_worst_group(lead):
                return Grounds.TRADE_OFF
            return Grounds.CROSSING if self._reverses(pair) else Grounds.FEWER_MISSES
        is_fairer = self._is_significant(
            lead.worst_group, lead.p_worst_group, SHARE_OF_ALPHA["worst group"]
        )
        if is_fairer and (strict or pair).gain >= 0:
            return Grounds.CROSSING if self._reverses(pair) else Grounds.WORST_GROUP
        if pair.gain >= 0 and self._dominates(pair):
            return Grounds.TRADE_OFF if self._harms_worst_group(lead) else Grounds.FEWER_ERRORS
        return Grounds.TOO_CLOSE

    def _dominates(self, pair: PairedComparison, pairs: int = 1) -> bool:
        """Whether the first clearly makes fewer errors of both kinds, as the two were audited.

        No threshold can do that for the worse detector. The test at the common rate can miss it,
        where a steep curve makes much of the threshold's luck.
        """
        if self._policy.common_fpr:
            return False
        audited = PairedComparison(
            pair.first.detector.audited_point, pair.second.detector.audited_point
        )
        share = SHARE_OF_ALPHA["both errors"] / pairs
        return all(
            self._is_significant(self._interval(gain), self._p_value(gain), share)
            for gain in (audited.overall(), audited.false_alarms())
        )

    def _outclasses(self, one: RankedDetector, other: RankedDetector) -> bool:
        """Whether `one` has the clearly better AUC, and `other`'s decisions may be mere chance."""
        ours, theirs = (self._fitness[each.name] for each in (one, other))
        if not (other.gives_decisions and theirs.may_be_chance and ours.auc and theirs.auc):
            return False
        return (ours.auc.low or 0) > (theirs.auc.high or 1)

    def _misses_fewer(self, pair: PairedComparison) -> bool:
        gain = pair.overall()
        are_fixed = pair.first.detector.gives_decisions and pair.second.detector.gives_decisions
        share = SHARE_OF_ALPHA["overall"]
        return not are_fixed and self._is_significant(
            self._interval(gain), self._p_value(gain), share
        )

    def _reverses(self, pair: PairedComparison) -> bool:
        """Whether the second detector is clearly better at either one's audited rate."""
        first, second = pair.first.detector, pair.second.detector
        if self._policy.common_fpr or first.gives_decisions or second.gives_decisions:
            return False
        rates = {first.audited_point.fpr, second.audited_point.fpr}
        return any(
            self._misses_fewer(PairedComparison.between(second, first, rate)) for rate in rates
        )

    def _is_significant(self, figure: Interval, p_value: float | None, share: float) -> bool:
        if figure.value is None or p_value is None:
            return False
        return figure.value > 0 and p_value < share * self._policy.alpha

    @staticmethod
    def _harms_worst_group(lead: Lead) -> bool:
        return lead.worst_group.high is not None and lead.worst_group.high < 0

    def _estimate_lead(self, pair: PairedComparison) -> Lead:
        overall = pair.overall()
        # At different rates, a group's errors would say more of the threshold than of the group.
        has_worst = self._groups and pair.is_comparable
        worst = pair.compare_worst_groups(self._groups) if has_worst else None
        return Lead(
            fpr=pair.second.fpr,
            first_missed=pair.first.missed,
            missed=pair.second.missed,
            overall=self._interval(overall),
            p_overall=self._p_value(overall),
            worst_group=self._interval(worst),
            p_worst_group=self._p_value(worst),
            answers=self._interval(pair.answers()),
        )

    def _estimate_misses(self, point: OperatingPoint, points: DetectorPoints) -> Interval:
        """Give the operating point's own interval, around the ranking's count of the misses.

        That differs where fakes have no answer, which are missed here, and where scores tie.
        """
        ranked = self._interval(point.estimate_miss_rate(), least=0.0)
        own = points.estimate_misses(point.fpr)
        if own.value is None or own.low is None or own.high is None:
            return ranked
        if math.isclose(own.value, point.missed, abs_tol=1e-12):
            return own
        if own.value > point.missed:  # Ties are split here.
            return ranked
        # Of the fakes that it answers, the same shares are caught.
        caught = (1 - point.missed) / (1 - own.value)
        low, high = (1 - caught * (1 - limit) for limit in (own.low, own.high))
        return Interval(
            value=point.missed, low=min(low, ranked.low or 0), high=max(high, ranked.high or 0)
        )

    def _build_standing(self, detector: RankedDetector, rank: int) -> Standing:
        point = detector.set_fpr(self.fpr)
        worst = point.find_worst_group(self._groups) if self._groups else None
        return Standing(
            detector=detector.name,
            rank=rank,
            fpr=point.fpr,
            audited_fpr=detector.audited_point.fpr,
            threshold=self._thresholds[detector.name],
            missed=self._missed[detector.name, self.fpr],
            no_answer=detector.share_unanswered,
            worst_group=worst and point.measure_group(worst),
            least_answered=_find_least_answered(detector, self._groups),
            gaps=list(self._measure_found_gaps(point)),
        )

    def _measure_found_gaps(self, point: OperatingPoint) -> Iterator[FoundGap]:
        groups = {(each.grouping.name, each.role, each.name): each for each in self._groups}
        found = dict.fromkeys(
            (row.attribute, row.role, str(errors.rate), str(row.group), str(row.reference))
            for row in self._findings
            if (errors := row.errors_in_question)
        )
        for attribute, role, rate, *names in found:
            sides = [groups.get((attribute, role, name)) for name in names]
            predictions = point.detector.predictions
            values = [point.rate(rate, side.members(predictions)) for side in sides if side]
            if len(values) == 2:
                yield FoundGap(
                    attribute=attribute,
                    role=role,
                    rate=rate,
                    group=names[0],
                    other=names[1],
                    value=values[0],
                    other_value=values[1],
                )

    def _interval(self, found: PairedDifference | None, least: float = -1.0) -> Interval:
        if found is None:
            return Interval()
        if not self._policy.has_enough(found.people) or found.variance == 0:
            return Interval(value=found.value)
        low, high = found.limits(self._policy.alpha)
        return Interval(value=found.value, low=max(low, least), high=min(high, 1.0))

    def _p_value(self, found: PairedDifference | None) -> float | None:
        return found.p_value() if found and self._policy.has_enough(found.people) else None


def _list_testable_groups(study: Study, predictions: Predictions) -> Iterator[Group]:
    """List the groups with enough people among both real and fake videos."""
    policy = study.policy
    for grouping in study.groupings + study.ranges:
        if not policy.tolerance(grouping.name).checked:
            continue
        for role in study.roles:
            for name in grouping.known:
                members = grouping.members(name, role, predictions.rows)
                parts = (members & predictions.fake, members & ~predictions.fake)
                if policy.has_enough(*(predictions.clusters[part].people for part in parts)):
                    yield Group(grouping, role, name, predictions.clusters[members].people_in(role))


def _find_least_answered(detector: RankedDetector, groups: Sequence[Group]) -> Unanswered | None:
    predictions = detector.predictions
    rates = {g: predictions.share(detector.unanswered, g.members(predictions)) for g in groups}
    if not any(rates.values()):
        return None
    group = max(rates, key=rates.__getitem__)
    return Unanswered.model_validate(group.record_fields | {"rate": rates[group]})
