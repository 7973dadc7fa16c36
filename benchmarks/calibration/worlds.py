"""The worlds in which verdicts are tried, each with what is counted in it and its target."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from audit.documents.text.findings import Findings
from audit.documents.text.headlines import is_established_among
from audit.inputs.data import AuditData
from audit.inputs.policy import Attribute, Policy
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.comparison import Comparison
from audit.verdicts.comparisons import compare_primary
from benchmarks.calibration import confounded, mismatched
from benchmarks.calibration.designs import (
    DESIGNS,
    DETECTOR,
    HARMED,
    PLANTED_SHIFT,
    REFERENCE,
    Design,
    simulate,
)
from benchmarks.calibration.intervals import fails_per_video

BY_GROUP = Policy(attributes={"group": Attribute(reference=REFERENCE)})
BY_AGE = Policy(attributes={"age": Attribute(kind="number")})
BY_BOTH = Policy(attributes=BY_GROUP.attributes | BY_AGE.attributes)

Rows = Sequence[Comparison]


@dataclass(frozen=True)
class World:
    name: str
    make: Callable[[Generator], AuditData]
    counts: Callable[[Rows], bool]
    """Whether an audit, given its primary rows, counts towards the share."""
    at_least: float = 0.0
    at_most: float = 1.0
    policy: Policy = BY_BOTH
    together: int = 1
    """How many independent audits make up one trial."""
    needs_real_scores: bool = False
    is_large: bool = False
    """Whether it gets a quarter of the audits."""

    def happens(self, rng: Generator) -> bool:
        rows: list[Comparison] = []
        for number in range(self.together):
            found = compare_primary(Study(self.make(rng), self.policy), DETECTOR, advise=False)
            rows += [replaced(row, detector=str(number)) for row in found] if number else found
        return self.counts(rows)

    def count(self, trials: range, seed: int = 0) -> int:
        """Count in how many of these trials it happens. Each trial has its own stream."""
        return sum(self.happens(np.random.default_rng([seed, trial])) for trial in trials)


def fails(rows: Rows) -> bool:
    return any(row.verdict == "fail" for row in rows)


def fails_firmly(rows: Rows) -> bool:
    return fails([row for row in rows if not row.provisional])


def firmly_finds_the_bias(rows: Rows) -> bool:
    return finds_the_bias([row for row in rows if not row.provisional])


def finds_the_bias(rows: Rows) -> bool:
    return any(row.verdict == "fail" and row.group == HARMED == row.worse_off for row in rows)


def fails_unexplained(rows: Rows) -> bool:
    return any(row.verdict == "fail" and not row.explained_by for row in rows)


def explains_the_bias_away(rows: Rows) -> bool:
    """Whether any finding that a reader is shown of the harmed group is put down to a column."""
    shown = (item.row for item in Findings.of(rows, BY_BOTH).failed)
    return any(row.group == HARMED == row.worse_off and row.explained_by for row in shown)


def passes(rows: Rows) -> bool:
    return any(
        row.verdict == "pass"
        for row in rows
        if row.measure in ("fpr_ratio", "gini")
        if row.group in (HARMED, None)
    )


def headline_fails(rows: Rows) -> bool:
    detectors = {row.detector for row in rows}
    failed = (row for row in rows if row.verdict == "fail")
    return any(is_established_among(row, len(detectors), BY_BOTH) for row in failed)


def _fair(name: str, design: Design) -> World:
    return World(name, partial(simulate, design), fails, at_most=0.05)


def _biased(
    name: str, design: Design, at_least: float = 0.0, shift: float = PLANTED_SHIFT
) -> World:
    return World(
        name, partial(simulate, design, shift=shift), finds_the_bias, at_least, policy=BY_GROUP
    )


def _decisions(rng: Generator, shift: float = 0.0) -> AuditData:
    return confounded.as_decisions(simulate(Design(), rng, shift=shift))


_WEAK = {
    "few people": (0.902, 0.7),
    "few videos each": (0.845, 0.75),
    "very uneven videos": (0.905, 0.862),
    "rare errors": (0.745, 0.78),
    "strong person effect": (0.868, 0.732),
}
"""The least power in each design, and in the same with independent effects."""
_FEW = DESIGNS["few people"]

TABLES: dict[str, list[World]] = {
    "The planted bias is found": [
        _biased("DFDC preview", Design(), 0.92),
        _biased("DFDC preview, 0.75 logits", Design(), 0.85, shift=0.75),
        *(_biased(name, DESIGNS[name], least) for name, (least, _) in _WEAK.items()),
        *(
            _biased(
                f"{name}, independent effects", replace(DESIGNS[name], effects="independent"), least
            )
            for name, (_, least) in _WEAK.items()
        ),
        _biased("rare errors, strangers", DESIGNS["rare errors, strangers"], 0.07),
        _biased("few people, hard on both labels", replace(_FEW, effects="hard on both"), 0.39),
        _biased("few people, all scores raised", replace(_FEW, bias_raises_all=True), 0.068),
        World("decisions only", partial(_decisions, shift=PLANTED_SHIFT), finds_the_bias, 0.82),
        World(
            "real scores, 1 logit",
            partial(confounded.real_scores, shift=1),
            finds_the_bias,
            0.915,
            needs_real_scores=True,
        ),
    ],
    "A fair detector fails": [
        *(_fair(name, design) for name, design in DESIGNS.items()),
        World("decisions only", _decisions, fails, at_most=0.05),
        World(
            "real scores in random groups",
            confounded.real_scores,
            fails,
            at_most=0.05,
            needs_real_scores=True,
        ),
        World(
            "real scores in random groups, by per-video tests",
            confounded.real_scores,
            fails_per_video,
            policy=BY_GROUP,
            needs_real_scores=True,
        ),
        World("less extreme scores", confounded.less_extreme_scores, fails, at_most=0.07),
        World(
            "any of six, by the headline",
            partial(simulate, Design()),
            headline_fails,
            at_most=0.07,
            together=6,
        ),
        World(
            "any of twelve planned re-tests",
            partial(simulate, Design()),
            fails,
            at_most=0.05,
            policy=replaced(BY_BOTH, retests=12),
            together=12,
        ),
    ],
    "A fair detector fails with nothing in `explained_by`": [
        World("compression", confounded.compression, fails_unexplained, at_most=0.1),
        World("studios", confounded.studios, fails_unexplained, at_most=0.1),
    ],
    "With estimated people, a finding is firm": [
        World("a fair detector", mismatched.split_and_merged, fails_firmly, at_most=0.07),
        World(
            "a fair detector, without stricter and looser ids",
            partial(mismatched.split_and_merged, checked=False),
            fails_firmly,
            at_most=0.07,
        ),
        World(
            "the planted bias at 0.75 logits",
            partial(mismatched.split_and_merged, shift=0.75),
            firmly_finds_the_bias,
            at_least=0.84,
        ),
    ],
    "A real bias is explained away": [
        World(name, make, explains_the_bias_away, at_most=0.1)
        for name, make in (
            (
                "compression spread evenly",
                partial(confounded.compression, on_harmed=0.2, shift=PLANTED_SHIFT),
            ),
            ("a column nested in people", confounded.biased_in_random_sessions),
            ("a studio that is the group", confounded.biased_in_its_own_studio),
        )
    ],
    "A real bias passes": [
        World(
            "hidden by the mix", confounded.hidden_by_the_mix, passes, at_most=0.05, policy=BY_GROUP
        ),
        World("age in a U", confounded.age_in_a_u, passes, at_most=0.05, policy=BY_AGE),
        World("uneven weight", confounded.uneven_weight, passes, at_most=0.05, policy=BY_GROUP),
    ],
}
