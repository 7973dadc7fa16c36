"""The chance that a group is shown to meet a limit, and the people that this takes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import scipy  # Its `optimize` is slow to import, and so is left to load on first use.
from scipy import special

from audit.stats.against_everyone import OverEveryone
from audit.stats.clusters import Clusters
from audit.stats.contrasts import Ratio
from audit.stats.estimates import Rate, borrow_degrees_of_freedom
from audit.stats.intraclass import IntraclassCorrelation, weigh_prior
from audit.stats.power import list_lucky_counts

MOST_PEOPLE = 10_000_000


@dataclass(frozen=True)
class Cohort:
    """A group that can grow by more people like those in it."""

    people: float
    videos_each: float
    evenness: float
    """Kish's count of its people, as a share of them."""
    effect: float
    widest_effect: float
    """The design effect as assumed, and if a person's errors were all alike."""

    @classmethod
    def of(cls, clusters: Clusters, people: int, icc: IntraclassCorrelation) -> Cohort:
        alike = replace(icc, face=1.0, body=1.0)
        effects = icc.design_effect(clusters), alike.design_effect(clusters)
        return cls(people, len(clusters) / people, clusters.effective_people / people, *effects)

    @property
    def videos(self) -> float:
        return self.people * self.videos_each

    def grown(self, people: float) -> Cohort:
        return replace(self, people=people)


def chance_under_rate(
    group: Cohort, others: Sequence[Cohort], *, rate: float, limit: float, alpha: float
) -> float:
    """Give the chance that the group's upper limit is at most `limit`, if all have this rate."""
    expected = _expect([group], [group, *others], rate)
    return _chance_under(limit, lambda found: found.limits(alpha)[1], expected)


def chance_under_multiple(
    group: Cohort, others: Sequence[Cohort], *, rate: float, limit: float, alpha: float
) -> float:
    """Give the chance that the upper limit of its ratio to everyone is at most `limit`."""
    if not others:
        return 0.0
    everyone = [group, *others]
    own, rest = _expect([group], everyone, rate), _expect(others, everyone, rate)
    share = group.videos / sum(each.videos for each in everyone)

    def chance(their_errors: int) -> float:
        theirs = replace(rest, value=their_errors / rest.size)

        def reach(found: Rate) -> float:
            return OverEveryone(Ratio(found, theirs), share).limits(alpha)[1]

        without_a_ratio = 0.0 if their_errors else (1 - rate) ** own.size
        return max(_chance_under(limit, reach, own) - without_a_ratio, 0.0)

    counts = Counter(list_lucky_counts(round(rest.size), rate))
    return sum(times * chance(errors) for errors, times in counts.items()) / counts.total()


def find_fewest_people(is_enough: Callable[[int], bool], fewest: int, most: int) -> float:
    """Find where a number of people becomes enough, to within 1%. Infinite if `most` is not."""
    if not is_enough(most):
        return math.inf
    too_few = fewest - 1
    while most - too_few > max(1, too_few // 100):
        middle = max(math.isqrt(too_few * most), too_few + 1)
        too_few, most = (too_few, middle) if is_enough(middle) else (middle, most)
    return most


def _expect(side: Sequence[Cohort], everyone: Sequence[Cohort], rate: float) -> Rate:
    """Give the estimate of some groups together, with the guards that an audit would put on it."""
    # A set that happens to have fewer errors gets wider limits, so count on a standard error fewer.
    errors = rate * sum(each.videos for each in everyone)
    luck = math.sqrt(rate * sum(each.videos * each.effect for each in everyone))
    caution = weigh_prior(max(errors - luck, 0.0))
    videos = sum(each.videos for each in side)
    spread = sum(e.videos * (e.effect + caution * (e.widest_effect - e.effect)) for e in side)
    size = max(round(videos**2 / spread), 1)
    df = math.inf
    if any(each.widest_effect > 1 for each in side):
        own, pooled = (sum(e.people * e.evenness - 1 for e in part) for part in (side, everyone))
        df = borrow_degrees_of_freedom(own, pooled)
    return Rate(value=rate, variance=rate * (1 - rate) / size, size=size, df=df)


def _chance_under(limit: float, reach: Callable[[Rate], float], expected: Rate) -> float:
    """Give the chance of so few errors that the upper limit, `reach`, is within a limit.

    Errors are binomial at the effective size. They come whole, so the chance rises in teeth as a
    group grows. This is the line along the teeth's feet, which more people never fall below.
    """

    def excess(rate: float) -> float:
        return reach(replace(expected, value=rate)) - limit

    if excess(1.0) <= 0:
        return 1.0
    if excess(0.0) >= 0:
        return 0.0
    errors = expected.size * scipy.optimize.brentq(excess, 0.0, 1.0, xtol=1e-3 / expected.size)
    return float(special.betaincc(errors, expected.size - errors + 1, expected.value))
