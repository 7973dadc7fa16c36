"""The clean tables that an audit is computed from."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
import pyarrow

from audit.model import Model
from audit.nouns import NOUNS, Medium, Nouns
from audit.rule import MOST_UNNAMED
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.clusters import Clusters
from audit.stats.clusters import Role as Role
from audit.stats.weights import Weights


class MeasurementInfo(Model):
    """The fields after `column` are those of its file in `detectors/measurements/kinds`."""

    column: str
    title: str
    unit: str
    less: str
    more: str
    is_skewed: bool = False
    of_skin: bool = False
    altered_by_forgery: bool = False
    flags: str | None = None
    flagged_over: float = 0.0


Label = Literal["real", "fake"]
ROLES: tuple[Role, ...] = ("face", "body")

ScoreKind = Literal["probability", "scale", "decision"]
Period = Literal["day", "week", "month"]
Layer = Literal["scores", "decisions", "periods"]
"""A large log has three sets of cells, of which each is fine in only one thing: in scores, in
people, or in time. The rows of a small audit serve as all three."""

ALL = "all"
"""The split that holds every video."""
UNKNOWN = "unknown"
"""The group of people without a label."""
NO_VALUE = ("nan", "na", "n/a", "#n/a", "null", "none", "-", "\\n")
"""What programs write for a missing number or id. In a column of groups they are names."""

_STAND_IN = "clip "

VIDEO_COLUMNS = ("video", "label", "split", "face_id", "body_id", "source_video")
WEIGHT, DATE = "sampling weight", "date scored"
"""Only where the labelled videos' weights differ, and where there are dates. No column of a user's
has a space in its name."""
ID_SOURCE = "id_source"
"""The column in which matching says whether ids are `given`, `estimated`, `confirmed` or `none`."""
Matching = Literal["stricter", "looser"]
OTHER_MATCHINGS: tuple[Matching, ...] = ("stricter", "looser")
UNMATCHED = "unmatched"
"""The column that says why a video's face has no id."""
EARLIER_IDS = "earlier_ids"
"""The column with the estimated ids that a video's face has taken over, between spaces."""
MATCHING_COLUMNS = (
    ID_SOURCE,
    UNMATCHED,
    EARLIER_IDS,
    *(f"{matching}_{role}_id" for matching in OTHER_MATCHINGS for role in ROLES),
)
STRESS_COLUMNS = ("condition", "video", "detector", "score", "status")
HAS_SHAM, SHAM_SCORE = "has_sham", "sham_score"
BEFORE, AFTER = "before_", "after_"
TABLES = ("videos", "scores", "people", "votes", "stressed")
VOTE_COLUMNS = ("person", "attribute", "annotator", "value")


def distinct_roles(roles: Sequence[Role], labels: Collection[Label]) -> tuple[Role, ...]:
    """Keep the roles that can differ among videos with these labels, or with any if none is given.

    In a real video the face is the body, so only fakes can be grouped in two ways.
    """
    if set(labels) == {"real"}:
        return tuple(role for role in roles if role == "face")
    return tuple(roles)


def id_column(role: Role, matching: Matching) -> str:
    return f"{matching}_{role}_id"


def stand_in_name(clip: str) -> str:
    """Name the unknown person in an original clip, so that no real id is mistaken for it."""
    return _STAND_IN + clip


def _make_empty_table(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns), dtype="str")


@dataclass(frozen=True, eq=False)
class AuditData:
    """The videos, the scores and the people's labels of one audit."""

    videos: pd.DataFrame
    """One row a video: `VIDEO_COLUMNS` as text, then any others. `label` is `real`, `fake` or
    missing. `source_video` is the video that a fake was made from. Measurements, numeric
    attributes and the columns that came as numbers are numbers."""
    scores: pd.DataFrame
    """`video`, `detector`, `score`, `status` and `kind`. A detector has one row for each video, in
    the order of `videos`, and `score` is NaN unless the status is `ok`. The columns
    with few values are categorical."""
    people: pd.DataFrame = field(default_factory=lambda: _make_empty_table("person"))
    """`person`, then a column for each attribute, typed as those of `videos` are."""
    votes: pd.DataFrame = field(default_factory=lambda: _make_empty_table(*VOTE_COLUMNS))
    """`VOTE_COLUMNS`, under pseudonyms, and two flags: `edited`, if it stands in place of somebody
    else's edit, and `outranked` by what the person said of themselves. `number` is the value as
    a number, or NaN."""

    stressed: pd.DataFrame = field(default_factory=lambda: _make_empty_table(*STRESS_COLUMNS))
    """The scores of the primary split's videos, or of some of them, under each condition. It also
    has the `SHAM_SCORE`, and the measurements that a condition aims at, `BEFORE` and `AFTER`."""
    measurements: tuple[MeasurementInfo, ...] = ()
    """The columns of `videos` that were measured from the files."""
    matching: Matching | None = None
    """Another matching that the clusters come from. The labels stay as they were."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    period: Period | None = None
    """The thresholds, by detector, and the periods that a large log's cells were counted in."""
    medium: Medium = "video"

    is_reduced: ClassVar[bool] = False
    """Whether its rows are cells of many videos."""

    @property
    def nouns(self) -> Nouns:
        return NOUNS[self.medium]

    def measurement(self, column: str) -> MeasurementInfo | None:
        return next((each for each in self.measurements if each.column == column), None)

    def with_people(self, people: pd.DataFrame) -> AuditData:
        """Return a copy with other labels. It shares the cached values, which use no label."""
        other = copy.copy(self)
        object.__setattr__(other, "people", people)
        return other

    def deciding_votes(self, attribute: str) -> pd.DataFrame:
        """Return the votes on an attribute, without those that a self-report outranks."""
        votes = self.votes[self.votes["attribute"] == attribute]
        return votes[~votes["outranked"]] if len(votes) else votes

    @cached_property
    def fake(self) -> Bools:
        return (self.videos["label"] == "fake").to_numpy(dtype=bool)

    @cached_property
    def labelled(self) -> Bools:
        """Videos of which it is known whether they are real."""
        return self.videos["label"].notna().to_numpy(dtype=bool)

    @cached_property
    def labels(self) -> set[Label]:
        return set(self.videos["label"].dropna().unique())

    @cached_property
    def weights(self) -> Weights:
        if WEIGHT not in self.videos:
            return Weights(len(self.videos))
        each = self.videos[WEIGHT].to_numpy(np.float64)
        return Weights(len(each), totals=each, squares=each**2)

    @cached_property
    def identified(self) -> Bools:
        """Videos that name at least one person."""
        return self.videos[["face_id", "body_id"]].notna().any(axis=1).to_numpy(dtype=bool)

    @cached_property
    def is_estimated(self) -> bool:
        """Whether some of its people were estimated by matching faces."""
        sources = self.videos.get(ID_SOURCE)
        return sources is not None and bool(sources.isin(["estimated", "confirmed"]).any())

    def lacks_ids(self, rows: Ints) -> bool:
        """Whether so many of these videos name no person that they can have no verdict."""
        unnamed = ~self.identified[rows]
        return bool(unnamed.any()) and self.weights[rows].mean(unnamed) > MOST_UNNAMED

    def matched(self, matching: Matching) -> AuditData | None:
        """Return the same data clustered by a stricter or looser matching, if it has those ids."""
        if not self.is_estimated or any(id_column(r, matching) not in self.videos for r in ROLES):
            return None
        return replace(self, matching=matching)

    @cached_property
    def unclustered(self) -> Bools:
        """Videos that have to be taken as independent: nothing says whom or what they show."""
        return ~self.identified & self.videos["source_video"].isna().to_numpy(dtype=bool)

    @cached_property
    def has_originals(self) -> bool:
        """Whether some videos name no person, and name the original that they were made from."""
        return bool((~self.identified & ~self.unclustered).any())

    @cached_property
    def _original(self) -> pd.Series[str]:
        return self.videos["source_video"].fillna(self.videos["video"])

    def person(self, role: Role) -> pd.Series[str]:
        """Return the person whose label each video takes, or without ids its original clip."""
        people = self.videos[f"{role}_id"].where(self.identified, self._original)
        if role == "body" and self.is_estimated:
            # A fake shows nothing of whose body it is. Its original may be unmatched, or not here.
            return people.mask(
                self.fake, self.videos["body_id"].fillna(self.videos["source_video"])
            )
        return people

    @cached_property
    def everyone(self) -> set[str]:
        """All who can be given a label."""
        return {person for role in ROLES for person in self.person(role).dropna().unique()}

    def _cluster_ids(self, role: Role) -> pd.Series[str]:
        if self.matching:
            return self.videos[id_column(role, self.matching)].astype("str")
        return self.videos[f"{role}_id"]

    @cached_property
    def _numbered(self) -> tuple[Ints, list[str]]:
        face, body = map(self._cluster_ids, ROLES)
        if face.hasnans or body.hasnans:
            stand_in = _STAND_IN + self._original
            if self.is_estimated:
                body = body.fillna(stand_in.where(self.videos["source_video"].notna()))
            face, body = face.fillna(body).fillna(stand_in), body.fillna(face).fillna(stand_in)
        keys = pd.concat([face, body])
        numbers, names = pd.factorize(keys, sort=True)
        return numbers.astype(np.int64), list(names)

    @cached_property
    def clusters(self) -> Clusters:
        face, body = np.split(self._numbered[0], 2)
        return Clusters.of(face, body, self.weights)

    def count_videos(self, marked: Bools) -> int:
        rows = self.splits[ALL]
        return self.weights[rows].count(marked[rows])

    def count_people(self, rows: Mapping[Role, Ints]) -> int:
        """Count the people who have each role in its own rows. One person counts once."""
        people = [self.clusters.person(role)[own] for role, own in rows.items()]
        return int(np.count_nonzero(np.bincount(np.concatenate(people))))

    def share_people_out(self, role: Role) -> Floats | None:
        """Give each row's share of its people, where rows do not say who they are."""
        return None

    def select(self, detector: str | None, split: str = ALL, layer: Layer = "scores") -> Ints:
        """Give the rows that hold each of a split's videos once, for a detector or for any."""
        if split == ALL:
            return np.arange(len(self.videos))
        return np.flatnonzero(self.videos["split"] == split)

    @property
    def person_names(self) -> list[str]:
        """The name of each person number in `clusters`."""
        return self._numbered[1]

    @cached_property
    def splits(self) -> dict[str, Ints]:
        """The row numbers of each split: train, then the others, then test and `all`."""
        given = self.videos["split"].dropna().unique()
        names = sorted(given, key=lambda name: (name != "train", name == "test", name))
        return {name: self.select(None, name, "decisions") for name in (*names, ALL)}

    @property
    def primary_split(self) -> str:
        return "test" if "test" in self.splits else ALL

    @property
    def primary_rows(self) -> Ints:
        return self.splits[self.primary_split]

    @cached_property
    def detectors(self) -> list[str]:
        return sorted(self.scores["detector"].unique())

    def detector_column(self, detector: str, column: str) -> pd.Series:
        """Return one detector's part of a column of `scores`, in the order of the videos."""
        return self.scores[column][self.scores["detector"] == detector]

    def score_kind(self, detector: str) -> ScoreKind:
        kind: ScoreKind = self.detector_column(detector, "kind").iloc[0]
        return kind

    def failed(self, detector: str) -> Bools:
        """Mark the videos on which a detector, or the call to it, failed."""
        return (self.detector_column(detector, "status") == "error").to_numpy(dtype=bool)


_PLAIN_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_names(column: pd.Series) -> pd.Series[str]:
    """Return a column as text, for use as ids or groups."""
    if not holds_numbers(column):
        return column.astype("str")
    codes, distinct = pd.factorize(column)
    # Whole numbers with a gap among them are often stored as floats.
    names = pd.Series(distinct).astype("str").str.removesuffix(".0")
    return pd.Series(names.array.take(codes, allow_fill=True), column.index, name=column.name)


def as_floats(column: pd.Series) -> pd.Series[float]:
    """Return a column as float64, with NaN wherever it has no finite number.

    Text counts only if it is a plain number. Other ways of writing one are for the readers.
    """
    if column.dtype == np.float32:
        # Widened by its shortest decimal. Bit for bit, 0.7 would fall under a threshold of 0.7.
        column = column.astype(pd.ArrowDtype(pyarrow.float32())).astype(
            pd.ArrowDtype(pyarrow.large_string())
        )
    numbers = column.astype(np.float64) if holds_numbers(column) else _cast_text(column)
    return numbers.where(np.isfinite(numbers))


def _cast_text(text: pd.Series[str]) -> pd.Series[float]:
    with suppress(pyarrow.ArrowInvalid):  # Most columns hold plain numbers and nothing else.
        plain = pyarrow.array(text, pyarrow.large_string()).cast(pyarrow.float64())
        return pd.Series(np.asarray(plain, dtype=np.float64), text.index, dtype=float)
    return text.where(text.str.fullmatch(_PLAIN_NUMBER, na=False)).astype(np.float64)
