"""The passes that count one detector's videos: by score, into cells, and by person."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.inputs.census import EVERY_STRATUM, name_stratum_column
from audit.inputs.data import ROLES, Layer
from audit.stats.arrays import Floats
from audit.stats.histogram import Histogram
from evenface.aggregation.bins import LAST_STEP, NO_STEP, Axis, round_sums
from evenface.aggregation.columns import LogColumns
from evenface.aggregation.engine import write_number
from evenface.aggregation.plan import Plan


@dataclass(frozen=True, eq=False)
class Counter:
    """Counts with the table `lookup`, which says what each kind of row is to this detector.

    It has the `kind`, its `cell` and `timeless` cell, whether it `is_answered`, `is_real`,
    `is_fake` and `is_primary`, any `fixed` score, its first `outcome` bit, and its strata.
    """

    columns: LogColumns
    detector: str
    score: str
    axis: Axis
    is_weighted: bool

    @property
    def _rows(self) -> str:
        turned = f"CASE WHEN is_answered THEN coalesce(fixed, {self.axis.sign} * {self.score}) END"
        weight = "CASE WHEN is_real OR is_fake THEN weight ELSE 1 END" if self.is_weighted else "1"
        return f"""SELECT *, {self.axis.write_step("turned")} AS step FROM (
            SELECT face, body, day, cell, timeless, is_real, is_fake, is_primary,
                {turned} AS turned, {weight} AS weight
            FROM log l JOIN lookup k ON l.kind = k.kind) t"""

    def fit_threshold(self, fpr: float) -> float | None:
        """Find the step that the threshold is in, and then the threshold among that step's scores.

        None if no real video has a score.
        """
        engine = self.columns.table.engine
        reals = f"FROM ({self._rows}) r WHERE is_real AND is_primary AND turned IS NOT NULL"

        def count_by(column: str, condition: str = "true") -> Histogram:
            found = engine.fetch(
                f"SELECT {column}, CAST(sum(weight) AS DOUBLE) {reals} AND {condition} "
                f"GROUP BY {column} ORDER BY {column}"
            ).to_numpy(np.float64)
            return Histogram(found[:, 0], round_sums(found[:, 1]))

        with engine.pass_over(f"Setting the threshold of {self.detector}"):
            steps = count_by("step")
            if not steps.total:
                return None
            step = steps.highest_spared(fpr)
            inside = count_by("turned", f"step = {step:.0f}")
        scores = [-np.inf, *self.axis.to_unit(inside.values), np.inf]
        weights = [steps.below(step), *inside.weights, steps.total - steps.at_most(step)]
        return Histogram(np.array(scores), np.array(weights, dtype=np.float64)).threshold_for(fpr)

    def count_cells(self, plan: Plan, edges: Floats, cut: float) -> pd.DataFrame:
        """Count the cells of every layer in one pass. Rows come in one order on every engine."""
        engine = self.columns.table.engine
        steps = np.arange(-LAST_STEP, NO_STEP + 1, dtype=np.int32)
        bins = edges.searchsorted(steps, "right").astype(np.int16)
        engine.put("bins", pd.DataFrame({"step": steps, "bin": bins}))
        selected = ["cell", "timeless", "bin", "weight", "turned"]
        selected.append(f"coalesce(turned >= {write_number(cut)}, false) AS flagged")
        # Every row finds its match. A left join spares the engine from trying to drop any early.
        joins = ["LEFT JOIN bins b ON r.step = b.step"]
        sums = ["count(*) AS videos", "sum(turned) AS total"]
        sums += ["min(turned) AS lowest", "max(turned) AS highest"]
        for role in self.columns.roles:
            member = f"of_{role}"
            joins.append(f"LEFT JOIN members {member} ON r.{role} = {member}.id")
            selected += [f"{member}.profile AS {role}", f"{member}.as_{role}"]
            selected += [f"{member}.bucket % {n} AS {role}_{x}" for x, n in plan.buckets.items()]
            sums.append(f"sum(1 / CAST(as_{role} AS DOUBLE)) AS {role}_people")
        if "periods" in plan.buckets:
            joins.append("LEFT JOIN days d ON r.day IS NOT DISTINCT FROM d.day")
            selected.append("period")
        if self.is_weighted:
            sums += ["sum(weight) AS weight", "sum(weight * weight) AS squares"]
        sets = [self._list_keys(layer) for layer in plan.buckets]
        keys = list(dict.fromkeys(key for each in sets for key in each))
        with engine.pass_over(f"Counting the cells of {self.detector}"):
            found = engine.fetch(
                f"""SELECT {", ".join(keys + sums)}
                FROM (SELECT {", ".join(selected)} FROM ({self._rows}) r {" ".join(joins)}) t
                GROUP BY GROUPING SETS ({", ".join(f"({', '.join(each)})" for each in sets)})"""
            )
        return found.sort_values(keys, ignore_index=True)

    def _list_keys(self, layer: Layer) -> list[str]:
        roles = self.columns.roles
        own = {"decisions": [*roles, "cell"], "scores": [*roles, "cell", "bin"]}
        alike = own.get(layer, ["face", "timeless", "period"])
        return [*(f"{role}_{layer}" for role in roles), *alike, "flagged"]

    def count_people(self, cut: float, strata: int) -> pd.DataFrame:
        """Count the people by their profile and by the outcomes that their videos have had."""
        engine = self.columns.table.engine
        ends = [
            f"coalesce(fixed, {self.axis.sign} * {end}_{self.score})" for end in ("low", "high")
        ]
        lowest, highest = ends[:: self.axis.sign]
        cleared = f"CAST({lowest} < {write_number(cut)} AS INT)"
        flagged = f"CAST({highest} >= {write_number(cut)} AS INT)"
        outcomes = f"CASE WHEN is_answered THEN {cleared} + 2 * {flagged} ELSE 4 END"
        engine.define(
            "outcomes",
            f"SELECT k.*, person, profile, role, outcome * ({outcomes}) AS outcomes FROM seen s "
            "JOIN lookup k ON s.kind = k.kind JOIN members m ON s.id = m.id",
        )
        with engine.pass_over(f"Counting the people of {self.detector}"):
            found = pd.concat(self._count_in_scopes(range(strata)), ignore_index=True)
        return found.groupby(list(found.columns.drop("people")), as_index=False).sum()

    def _count_in_scopes(self, columns: Sequence[int]) -> Iterator[pd.DataFrame]:
        engine = self.columns.table.engine
        counted = {"face": "role = 0"}
        if self.columns.roles == ROLES:
            counted |= {"body": "role = 1", "either": "true"}
        for column in (EVERY_STRATUM, *columns):
            by = "" if column == EVERY_STRATUM else f", {name_stratum_column(column)}"
            stratum = by.removeprefix(", ") or EVERY_STRATUM
            for role, condition in counted.items():
                for part in engine.slice("person"):
                    yield engine.fetch(
                        f"""SELECT profile, outcomes, {stratum} AS stratum, count(*) AS people
                        FROM (SELECT profile{by}, bit_or(outcomes) AS outcomes FROM outcomes o
                            WHERE {condition} AND {part} GROUP BY person, profile{by}) t
                        GROUP BY profile, outcomes{by}"""
                    ).assign(role=role, column=column)
