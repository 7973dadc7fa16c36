"""Whether a group with as many people as `plan` asks for is shown to meet its limit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.inference.group_limits import judge_group_limits
from audit.inputs.policy import Attribute, LimitKind, Policy
from audit.inputs.study import Study
from audit.planning.group_limits import list_people_for_limits
from audit.planning.power import Assumptions
from audit.stats.arrays import Ints
from benchmarks.calibration.designs import DETECTOR, HARMED, Videos, as_data


@dataclass(frozen=True)
class PlannedSet:
    """Real videos whose errors follow the plan's own assumptions."""

    name: str
    kind: LimitKind
    limit: float
    rate: float
    each: int
    """The videos of one person."""
    likeness: float = 0.1
    people: tuple[int, ...] = (40, 10)
    """Those of each group before any recruiting."""
    at_least: float = 0.7
    at_most: float = 1.0
    together: int = 1
    needs_real_scores: bool = False

    @cached_property
    def people_needed(self) -> int:
        study = self._draw(np.array(self.people), np.random.default_rng(0))
        assumed = {"error_rate": self.rate, "likeness": self.likeness, "power": 0.8}
        planned = list_people_for_limits(study, Assumptions.model_validate(assumed))
        return int(planned.set_index("group")["people_needed"][HARMED])

    def count(self, trials: range) -> int:
        people = np.maximum(self.people, self.people_needed)
        studies = (self._draw(people, np.random.default_rng(trial)) for trial in trials)
        rows = (row for study in studies for row in judge_group_limits(study, DETECTOR))
        return sum(row.standing == "met" for row in rows if row.group == HARMED)

    def _draw(self, people: Ints, rng: np.random.Generator) -> Study:
        group = np.repeat(np.arange(len(people)), people)
        person = np.repeat(np.arange(len(group)), self.each)
        # The parameters of a beta distribution add up to 1 over the correlation, less 1.
        total = 1 / self.likeness - 1
        own = rng.beta(total * self.rate, total * (1 - self.rate), len(group))
        logit = np.where(rng.random(len(person)) < own[person], 1.0, -1.0)
        data = as_data(Videos(group, person, person, person < 0, logit), rng)
        stated = {f"each_group_{self.kind}": {"fpr": self.limit}}
        return Study(data, Policy.model_validate({"attributes": {"group": Attribute()}, **stated}))


PLANNED = {
    "A group of the planned size is cleared": [
        PlannedSet("at most 1%, true 0.5%, 1 video each", "at_most", 0.01, 0.005, 1),
        PlannedSet("at most 1%, true 0.5%, 20 videos each", "at_most", 0.01, 0.005, 20),
        PlannedSet("at most 1%, true 0.05%, 20 videos each", "at_most", 0.01, 0.0005, 20),
        PlannedSet("at most 1%, true 0.2%, 100 videos each", "at_most", 0.01, 0.002, 100),
        PlannedSet("at most 10%, true 3%, 20 videos each", "at_most", 0.1, 0.03, 20),
        PlannedSet("the same, correlation 0.5", "at_most", 0.1, 0.03, 20, likeness=0.5),
        PlannedSet("1.25 times, true 10%, 1 video each", "times_everyone", 1.25, 0.1, 1),
        PlannedSet("1.25 times, true 10%, 20 videos each", "times_everyone", 1.25, 0.1, 20),
        PlannedSet("the same, correlation 0.5", "times_everyone", 1.25, 0.1, 20, likeness=0.5),
        PlannedSet(
            "1.25 times, 4 groups", "times_everyone", 1.25, 0.1, 10, people=(900, 10, 30, 5)
        ),
    ]
}
