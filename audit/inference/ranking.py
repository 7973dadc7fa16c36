"""Which detector to choose, and whether the evidence can tell."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from audit.inference.contenders import Contender, Duel, Group, Setting
from audit.inputs.measures import ERROR_RATE_BEHIND
from audit.inputs.policy import Policy
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.comparison import Comparison
from audit.record.fitness import Fitness
from audit.record.interval import Interval
from audit.record.ranking import FoundGap, Grounds, Lead, Ranking, Standing, Unanswered
from audit.stats.paired import PairedDifference

DEFAULT_COMMON_FPR = 0.10
SHARE_OF_ALPHA = {"overall": 0.5, "worst group": 0.25}
"""The rest is a margin for sets of few people, where the tests are only approximate."""
LESS_FAIR_BY = 0.05
"""How much wider a gap must be, as a difference of rates, to call a detector the less fair."""


def rank_detectors(
    study: Study, fitness: Mapping[str, Fitness], findings: Sequence[Comparison]
) -> Ranking | None:
    """Compare two or more detectors on the primary split. `findings` are those of them all."""
    data = study.data
    if len(data.detectors) < 2:
        return None
    contenders = [
        Contender(name, study.primary_predictions(name), data.score_kind(name) == "decision")
        for name in data.detectors
    ]
    predictions = contenders[0].predictions
    clusters = predictions.clusters
    ranking = Ranking(
        common_fpr=None,
        videos=len(predictions),
        people=int(np.count_nonzero(clusters.videos_by_person)),
        provisional=not data.identified[predictions.rows].all(),
        standings=[Standing(detector=c.name, no_answer=c.unanswered.mean()) for c in contenders],
        preferred=None,
        grounds=Grounds.ONE_LABEL,
    )
    if predictions.fake.all() or not predictions.fake.any():
        return ranking
    contest = _Contest(study, contenders, findings)
    standings, grounds = contest.decide()
    first = standings[0].detector
    if not study.policy.has_enough(*(clusters[predictions.fake == f].people for f in (0, 1))):
        grounds = Grounds.FEW_PEOPLE
    elif fitness[first].may_be_chance:
        grounds = Grounds.CHANCE
    if any(each.incomplete for each in fitness.values()):
        grounds = Grounds.INCOMPLETE
    return replaced(
        ranking,
        common_fpr=contest.fpr,
        standings=standings,
        preferred=first if grounds in (Grounds.FEWER_MISSES, Grounds.WORST_GROUP) else None,
        grounds=grounds,
        fairer=contest.fairer_than_the_first(standings),
    )


class _Contest:
    def __init__(
        self, study: Study, contenders: Sequence[Contender], findings: Sequence[Comparison]
    ) -> None:
        self._policy = study.policy
        self._contenders = contenders
        self._findings = findings
        self._groups = list(_groups_to_test(study, contenders[0].predictions))
        self.fpr = _common_fpr(study.policy, contenders)

    def decide(self) -> tuple[list[Standing], Grounds]:
        """Put the detectors in order, and give the grounds for or against the first."""
        wins = dict.fromkeys(self._contenders, 0)
        for one, other in permutations(self._contenders, 2):
            duel = Duel.between(one, other, self.fpr)
            wins[one] += duel.second.missed - duel.first.missed > 1e-12
        order = sorted(self._contenders, key=lambda each: -wins[each])
        ranks = [1 + sum(more > wins[each] for more in wins.values()) for each in order]
        leads = [self._lead(order[0], other) for other in order[1:]]
        standings = [
            self._standing(each, rank, lead)
            for each, rank, lead in zip(order, ranks, [None, *leads], strict=True)
        ]
        grounds = {self._grounds(lead) for lead in leads}
        weakest_first = Grounds.TOO_CLOSE, Grounds.TRADE_OFF, Grounds.WORST_GROUP
        return standings, next((g for g in weakest_first if g in grounds), Grounds.FEWER_MISSES)

    def fairer_than_the_first(self, standings: Sequence[Standing]) -> str | None:
        """Name a detector that is clearly better for the worst-served, or lacks the first's gap."""
        first, *others = standings
        for other in others:
            if other.lead and self._is_worse_for_the_worst_served(other.lead):
                return other.detector
        ours = first.widest_gap
        if ours is None or all(row.detector != first.detector for row in self._findings):
            return None
        for other in others:
            if other.widest_gap and other.widest_gap.size < ours.size - LESS_FAIR_BY:
                return other.detector
        return None

    def _grounds(self, lead: Lead) -> Grounds:
        if self._is_clear(lead.overall, lead.p_overall, SHARE_OF_ALPHA["overall"]):
            is_mixed = self._is_worse_for_the_worst_served(lead)
            return Grounds.TRADE_OFF if is_mixed else Grounds.FEWER_MISSES
        if self._is_clear(lead.worst_group, lead.p_worst_group, SHARE_OF_ALPHA["worst group"]):
            return Grounds.WORST_GROUP
        return Grounds.TOO_CLOSE

    def _is_clear(self, figure: Interval, p_value: float | None, share: float) -> bool:
        if figure.value is None or p_value is None:
            return False
        return figure.value > 0 and p_value < share * self._policy.alpha

    @staticmethod
    def _is_worse_for_the_worst_served(lead: Lead) -> bool:
        return lead.worst_group.high is not None and lead.worst_group.high < 0

    def _lead(self, first: Contender, other: Contender) -> Lead:
        duel = Duel.between(first, other, self.fpr)
        overall = duel.overall()
        worst = duel.worst_groups(self._groups) if self._groups else None
        return Lead(
            overall=self._interval(overall),
            p_overall=self._p_value(overall),
            worst_group=self._interval(worst),
            p_worst_group=self._p_value(worst),
            answers=self._interval(duel.answers()),
        )

    def _standing(self, contender: Contender, rank: int, lead: Lead | None) -> Standing:
        setting = contender.at(contender.own_fpr if contender.gives_decisions else self.fpr)
        score, _ = contender.roc.threshold(self.fpr)
        share = SHARE_OF_ALPHA["overall"] / math.comb(len(self._contenders), 2)
        return Standing(
            detector=contender.name,
            rank=rank,
            fpr=float(setting.flagged[~contender.predictions.fake].mean()),
            threshold=None if contender.gives_decisions or math.isinf(score) else score,
            missed=self._interval(setting.missed_with_its_doubt(), least=0.0),
            no_answer=contender.unanswered.mean(),
            worst_group=setting.served(setting.worst_of(self._groups)) if self._groups else None,
            least_answered=_least_answered(contender, self._groups),
            gaps=list(self._found_gaps(setting)),
            lead=lead,
            is_behind=lead is not None and self._is_clear(lead.overall, lead.p_overall, share),
        )

    def _found_gaps(self, setting: Setting) -> Iterator[FoundGap]:
        rates = {harm: str(measure.rate) for harm, measure in ERROR_RATE_BEHIND.items()}
        groups = {(each.grouping.name, each.role, each.name): each for each in self._groups}
        found = dict.fromkeys(
            (row.attribute, row.role, rates[shown.harm], str(row.group), str(row.reference))
            for row in self._findings
            if (shown := row.as_shown).harm in rates
        )
        for attribute, role, rate, *names in found:
            sides = [groups.get((attribute, role, name)) for name in names]
            predictions = setting.contender.predictions
            values = [setting.rate(rate, side.members(predictions)) for side in sides if side]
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


def _common_fpr(policy: Policy, contenders: Sequence[Contender]) -> float:
    if fixed := [each.own_fpr for each in contenders if each.gives_decisions]:
        return sum(fixed) / len(fixed)
    stated = (policy.common_fpr, policy.target_fpr, DEFAULT_COMMON_FPR)
    return next(rate for rate in stated if rate is not None)


def _groups_to_test(study: Study, predictions: Predictions) -> Iterator[Group]:
    """List the groups with enough people among both real and fake videos."""
    policy = study.policy
    for grouping in study.groupings + study.bands:
        if not policy.tolerance(grouping.name).checked:
            continue
        for role in study.roles:
            for name in grouping.known:
                members = grouping.members(name, role, predictions.rows)
                parts = (members & predictions.fake, members & ~predictions.fake)
                if policy.has_enough(*(predictions.clusters[part].people for part in parts)):
                    yield Group(grouping, role, name, predictions.clusters[members].people_in(role))


def _least_answered(contender: Contender, groups: Sequence[Group]) -> Unanswered | None:
    unanswered = contender.unanswered
    rates = {group: unanswered[group.members(contender.predictions)].mean() for group in groups}
    if not any(rates.values()):
        return None
    group = max(rates, key=rates.__getitem__)
    return Unanswered.model_validate(group.described | {"rate": rates[group]})
