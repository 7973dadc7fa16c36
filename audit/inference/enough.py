"""How few of a set's videos tell nearly as much as all, since people are the evidence."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from audit.inference.plan import Assumptions, assumed_icc
from audit.inputs.data import AuditData
from audit.inputs.measures import FNR
from audit.inputs.study import Study
from audit.stats.arrays import Ints
from audit.stats.power import expected_rate

WIDER = 0.1
"""By how much an interval may be wider than the whole set's."""
AIM = WIDER / 3
"""For the intervals that are expected. A sample has few errors, so its own come out wider."""


def enough_turns(
    data: AuditData, study: Study | None, turns: Ints, assumed: Assumptions, alpha: float
) -> int:
    """Count the turns after which every error rate's interval is nearly the whole set's.

    `turns` says, from 0, in which turn a sample takes each video.
    """
    families = list(_rates(data, study))

    def widths(count: int) -> Iterator[float]:
        for groups in families:
            taken = [data.clusters[rows[turns[rows] < count]] for rows in groups]
            icc = assumed_icc(taken, assumed.likeness)
            for clusters in taken:
                if not len(clusters):
                    yield math.inf
                    continue
                # On the scale of the ratios that the rates go into.
                low, high = expected_rate(clusters, assumed.error_rate, icc).limits(alpha)
                yield math.log(high / low) if low else math.inf

    most = int(turns.max()) + 1
    allowed = (1 + AIM) * np.fromiter(widths(most), float)
    counts = range(1, most + 1)
    return counts[bisect_left(counts, True, key=lambda n: all(list(widths(n)) <= allowed))]


def _rates(data: AuditData, study: Study | None) -> Iterator[list[Ints]]:
    """List the rows of everyone's two error rates, and of the groups that are compared in each."""
    rows = data.splits[data.primary_split]
    for fake in (False, True):
        if len(counted := rows[data.fake[rows] == fake]):
            yield [counted]
    if study is None:
        return
    for grouping, role in study.single_groupings():
        for measure in study.error_rates:
            counted = rows[data.fake[rows] == (measure is FNR)]
            groups = [counted[grouping.members(group, role, counted)] for group in grouping.known]
            if role in study.roles_for(measure) and any(map(len, groups)):
                yield [group for group in groups if len(group)]
