"""Reducing a log whose reading is settled to its cells."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.types

from audit.errors import AuditError
from audit.inputs import cells as names
from audit.inputs.cells import CellData, Reduction
from audit.inputs.census import EVERY_STRATUM, OUTCOMES_A_SPLIT, name_stratum_column
from audit.inputs.data import ALL, DATE, ROLES, VIDEO_COLUMNS, WEIGHT, AuditData, Period
from audit.inputs.policy import DEFAULT_THRESHOLD, Policy
from audit.over_time.periods import as_days, choose_period, start_periods
from audit.stats.arrays import Floats, Ints
from evenface.aggregation.bins import Axis, choose_edges, find_bin_ends, round_sums, score_bins
from evenface.aggregation.columns import LogColumns
from evenface.aggregation.counting import Counter
from evenface.aggregation.engine import NotInPlace
from evenface.aggregation.meanings import ReadSample, describe_people, describe_videos
from evenface.aggregation.plan import MOST_BUCKETS, Plan, plan_cells
from evenface.aggregation.survey import IS_SWAP
from evenface.readers.formats.parquet import as_frame
from evenface.readers.formats.tidying import tidy_column
from evenface.readers.scores.answers import Answers
from evenface.readers.scores.dates import parse_days
from evenface.readers.scores.weights import SAME_WEIGHT

MOST_DAYS = 100_000


@dataclass(frozen=True, eq=False)
class _Counted:
    """One detector's part of the tables of `CellData`."""

    videos: pd.DataFrame
    scores: pd.DataFrame
    census: pd.DataFrame
    kinds: pd.DataFrame
    threshold: float
    bins: int


class Reducer:
    def __init__(
        self,
        columns: LogColumns,
        kinds: pd.DataFrame,
        signatures: pd.DataFrame,
        sample: ReadSample,
        policy: Policy,
    ) -> None:
        self._columns = columns
        self._engine = columns.table.engine
        self._kinds = kinds
        self._sample = sample
        self._policy = policy
        self._described = describe_videos(columns, kinds, sample)
        self._strata = [name for name in self._described if name in columns.strata]
        self._profiles = self._keep_members(signatures)
        labelled = kinds[self._described["label"].notna()]
        lightest, heaviest = labelled["lightest"].min(), labelled["heaviest"].max()
        self._is_weighted = bool(len(labelled) and heaviest > lightest * (1 + SAME_WEIGHT))
        self._lightest = min(lightest, 1.0) if self._is_weighted else 1.0
        self._every, self._starts = self._put_days()

    def reduce(self, answers: list[Answers]) -> CellData:
        answers = sorted(answers, key=lambda each: each.detector)
        plan = self._plan(answers[0])
        counted = [self._count(each, number, plan) for number, each in enumerate(answers)]
        firsts = np.cumsum([0, *(len(each.kinds) for each in counted)])
        videos = (
            each.videos.assign(**{names.KIND: each.videos[names.KIND] + first})
            for each, first in zip(counted, firsts, strict=False)
        )
        sample = self._select_random_sample()
        return CellData(
            pd.concat(videos, ignore_index=True),
            pd.concat((each.scores for each in counted), ignore_index=True).astype(
                dict.fromkeys(("detector", "status", "kind"), "category")
            ),
            census=pd.concat((each.census for each in counted), ignore_index=True),
            kinds=pd.concat((each.kinds for each in counted), ignore_index=True),
            thresholds={a.detector: c.threshold for a, c in zip(answers, counted, strict=True)},
            period=self._every,
            medium=sample.medium,
            reduction=Reduction(
                buckets=plan.buckets,
                bins=max(each.bins for each in counted),
                sampled_people=sample.clusters.people_in("face"),
                sampled_videos=len(sample.videos),
            ),
            sample=sample if len(sample.videos) else None,
        )

    def _keep_members(self, signatures: pd.DataFrame) -> pd.DataFrame:
        """Keep `members`, with each id's bucket and profile, and give each profile's labels."""
        labels = describe_people(self._columns, signatures, self._sample)
        numbers, profiles = _number_rows(labels)
        self._engine.put("profiles", signatures[["signature"]].assign(profile=numbers))
        self._engine.keep(
            "members",
            f"SELECT id, person, CAST(lot % {MOST_BUCKETS} AS SMALLINT) AS bucket, "
            "CAST(profile AS SMALLINT) AS profile, as_face, as_body "
            "FROM people p JOIN profiles f ON p.signature = f.signature",
        )
        return profiles

    def _put_days(self) -> tuple[Period | None, pd.Series]:
        """Put `days`, with the period of each, and give the periods' first days."""
        none = None, pd.Series(dtype="datetime64[s]")
        if self._columns.day is None:
            return none
        with self._engine.pass_over("Listing the days"):
            written = as_frame(
                self._engine.fetch_arrow(f"SELECT DISTINCT day FROM log LIMIT {MOST_DAYS + 1}")
            )
        if len(written) > MOST_DAYS:
            raise NotInPlace("dates in a form from which the time of day cannot be cut")
        days = as_days(parse_days(tidy_column(written["day"])))
        if (is_dated := ~np.isnat(days)).sum() == 0:
            return none
        every = choose_period(days, self._policy.every)
        starts, numbers = np.unique(start_periods(days[is_dated], every), return_inverse=True)
        periods = np.full(len(days), -1)
        periods[is_dated] = numbers
        self._engine.put("days", written.assign(period=periods))
        return every, pd.Series(starts, dtype="datetime64[s]")

    def _plan(self, answers: Answers) -> Plan:
        self._put_lookup(answers, self._make_counter(answers))
        self._engine.put(
            "swaps", self._kinds[["kind"]].assign(is_swap=self._kinds["traits"] & IS_SWAP > 0)
        )
        sizes = self._engine.fetch(
            "SELECT is_swap, CAST(sum(videos) AS BIGINT) AS videos, count(*) AS people FROM seen s "
            "JOIN lookup k ON s.kind = k.kind JOIN swaps w ON s.kind = w.kind "
            "JOIN members m ON s.id = m.id WHERE role = 0 GROUP BY profile, cell, is_swap"
        )
        return plan_cells(sizes, len(self._profiles), len(self._starts))

    def _make_counter(self, answers: Answers) -> Counter:
        columns = self._columns
        place = list(map(columns.head.heading, columns.score_columns)).index(answers.heading)
        written = columns.table.type_of(list(columns.score_columns.values())[place])
        axis = Axis(answers.scale, is_single=pyarrow.types.is_float32(written))
        return Counter(columns, answers.detector, columns.scores[place], axis, self._is_weighted)

    def _put_lookup(self, answers: Answers, counter: Counter) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Put the `lookup` that a `Counter` needs. Give it, and what each of its cells is."""
        data, sampled = self._sample.data, self._sample.rows
        own = self._kinds["kind"].isin(sampled["kind"].iloc[answers.rows.index - 1]).to_numpy()
        kinds, described = self._kinds[own], self._described[own]
        scores, statuses = (
            data.detector_column(answers.detector, column).iloc[described["place"]].to_numpy()
            for column in ("score", "status")
        )
        described = described.drop(columns="place").assign(status=statuses.astype(str))
        cell, cells = _number_rows(described)
        timeless, _ = _number_rows(cells.drop(columns=self._strata))
        label = described["label"].map({"real": 0, "fake": 1}).fillna(2).to_numpy(np.int64)
        split = pd.Index(data.splits).get_indexer(pd.Index(described["split"].fillna(ALL)))
        is_odd = kinds[f"odd_{counter.score}"].notna().to_numpy()
        fixed = [
            counter.axis.from_unit(s) if odd else np.nan
            for s, odd in zip(scores, is_odd, strict=True)
        ]
        lookup = kinds[["kind"]].assign(
            cell=cell,
            timeless=np.unique(timeless, return_index=True)[1][timeless][cell],
            is_answered=~np.isnan(scores),
            is_real=label == 0,
            is_fake=label == 1,
            is_primary=(described["split"] == data.primary_split) | (data.primary_split == ALL),
            fixed=fixed,
            outcome=1 << (OUTCOMES_A_SPLIT * split + 3 * label),
        )
        for number, name in enumerate(self._strata):
            lookup[name_stratum_column(number)] = pd.factorize(described[name], sort=True)[0]
        self._engine.put("lookup", lookup)
        return lookup, cells

    def _count(self, answers: Answers, number: int, plan: Plan) -> _Counted:
        counter = self._make_counter(answers)
        lookup, cells = self._put_lookup(answers, counter)
        threshold = self._choose_threshold(counter)
        cut = counter.axis.find_cut(threshold)
        stated = self._policy.common_fpr or self._policy.target_fpr
        sampled = self._sample.study.predictions(answers.detector)
        edges = choose_edges(sampled, plan.detail, threshold, [stated] if stated else [])
        found = _join_layers(counter.count_cells(plan, edges, cut), plan)
        by_bin = found[["total", "videos"]][found["total"].notna()].groupby(found["bin"]).sum()
        of_bins = score_bins(counter.axis, by_bin["total"], by_bin["videos"])
        described = cells.iloc[found["cell"]].reset_index(drop=True)
        scores = _score_cells(found, of_bins, threshold)
        scores[(described["status"] != "ok").to_numpy()] = np.nan
        kind, kinds = _number_rows(self._describe_for_census(found, lookup, scores))
        return _Counted(
            self._build_videos(found, described.drop(columns="status")).assign(
                **{names.KIND: kind}
            ),
            described[["status"]].assign(
                detector=answers.detector,
                score=scores,
                kind=answers.scale.classify(of_bins),
                **find_bin_ends(counter.axis, found),
            ),
            counter.count_people(cut, len(self._strata)).assign(detector=number),
            kinds.assign(detector=number),
            threshold,
            len(of_bins),
        )

    def _choose_threshold(self, counter: Counter) -> float:
        policy = self._policy
        stated = policy.thresholds.get(counter.detector, policy.threshold)
        if stated is not None or policy.target_fpr is None:
            return DEFAULT_THRESHOLD if stated is None else stated
        if (fitted := counter.fit_threshold(policy.target_fpr)) is None:
            raise AuditError(
                f"target_fpr needs real videos with a score, and {counter.detector} has none. "
                "State a threshold instead."
            )
        return fitted

    def _describe_for_census(
        self, found: pd.DataFrame, lookup: pd.DataFrame, scores: Floats
    ) -> pd.DataFrame:
        of_cell = lookup.drop_duplicates("cell").set_index("cell").loc[found["cell"]]
        outcome = np.where(np.isnan(scores), 2, found["flagged"])
        described = found[list(ROLES)].assign(outcome=of_cell["outcome"].to_numpy() << outcome)
        for name in map(name_stratum_column, range(len(self._strata))):
            described[name] = np.where(found["layer"] == "periods", EVERY_STRATUM, of_cell[name])
        return described

    def _build_videos(self, found: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
        videos = described.assign(**{names.LAYER: found["layer"], names.VIDEOS: found["videos"]})
        for name in VIDEO_COLUMNS:
            videos[name] = videos.get(name, pd.Series(np.nan, videos.index, dtype="str"))
        for role in ROLES:
            videos[names.BUCKETS[role]] = found[f"{role}_bucket"]
            videos[names.PERSON_SHARES[role]] = round_sums(found[f"{role}_people"].to_numpy())
            for name in (each for each in self._profiles.columns if each.startswith(role)):
                videos[name] = self._profiles[name].array.take(found[role].to_numpy())
        if self._is_weighted:
            scale = np.where(videos["label"].notna(), self._lightest, 1)
            videos[WEIGHT] = round_sums(found["weight"].to_numpy() / scale)
            videos[names.SQUARES] = round_sums(found["squares"].to_numpy() / scale**2)
        if self._every:
            periods = found["period"].fillna(-1).to_numpy(np.int64)
            videos[DATE] = self._starts.array.take(periods, allow_fill=True)
        return videos

    def _select_random_sample(self) -> AuditData:
        data, rows = self._sample.data, self._sample.rows
        videos = data.videos.iloc[np.unique(rows["place"][rows["is_drawn"]])]
        scores = data.scores[data.scores["video"].isin(videos["video"])]
        return replace(
            data, videos=videos.reset_index(drop=True), scores=scores.reset_index(drop=True)
        )


def _number_rows(table: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Number the distinct rows of a table in their sorted order, and give those rows."""
    if table.columns.empty:
        return np.zeros(len(table), dtype=np.int64), table.iloc[:1]
    grouped = table.groupby(list(table.columns), dropna=False).ngroup()
    numbers = np.asarray(grouped, dtype=np.int64)
    return numbers, table.iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)


def _join_layers(found: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Give the cells of all layers the same columns, and every cell a body."""
    layers = list(plan.buckets)
    layer = found[[f"face_{each}" for each in layers]].notna().to_numpy().argmax(axis=1)
    joined = found.assign(layer=pd.Categorical.from_codes(layer, pd.Index(layers)))
    for role in ROLES:
        own = role if f"{role}_people" in found else "face"
        buckets = found[[f"{own}_{each}" for each in layers]].max(axis=1)
        joined[f"{role}_bucket"] = buckets.astype(np.int16)
        joined[f"{role}_people"] = found[f"{own}_people"]
        joined[role] = found[own].fillna(found["face"]).astype(np.int64)
    cell = found["cell"].fillna(found["timeless"]) if "timeless" in found else found["cell"]
    return joined.assign(cell=cell.astype(np.int64))


def _score_cells(found: pd.DataFrame, of_bins: pd.Series, threshold: float) -> Floats:
    """Give each cell its bin's score, on its own side of the threshold. Some have only a side."""
    scores = found["bin"].map(of_bins).to_numpy(np.float64)
    cleared = np.fmin(scores, np.nextafter(threshold, -np.inf))
    return np.where(found["flagged"], np.fmax(scores, threshold), cleared)
