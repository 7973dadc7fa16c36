"""Before any scoring: which gaps a set can detect, and the work that it will take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from audit.inputs.study import Study
from audit.nouns import NOUNS, Medium, Nouns
from audit.planning.group_limits import list_people_for_limits
from audit.planning.power import (
    Assumptions,
    Workload,
    count_sampling_rounds,
    count_workload,
    list_detectable_gaps,
)
from audit.text import plural
from evenface.arguments import PathLike, as_list
from evenface.errors import as_input_errors
from evenface.people.unscored_set import UnscoredSet, read_unscored_set
from evenface.readers.formats.table import TableSource
from evenface.readers.sets.video_set import order_for_sampling
from evenface.readers.settings import (
    BandsByAttribute,
    Groups,
    PolicySource,
    read_flags,
    read_policy,
    validate_settings,
)
from evenface.scoring.timing import Pace, time_detectors
from evenface.scoring.uploads import Upload, plan_uploads


@dataclass(frozen=True)
class Sample:
    """The smallest sample whose error rates have intervals within 10% of the whole set's."""

    videos: int
    each: int
    """The most that it takes of one person, or without ids of one original clip."""


@dataclass(frozen=True, eq=False)
class Plan:
    """What a set can show, and what auditing it will take."""

    gaps: pd.DataFrame
    """A DataFrame with a row for each `group` and `measure`. Its `detectable_ratio` is the smallest
    ratio of error rates that an audit would find."""
    work: Workload
    """The counts `videos`, `detectors`, `people` and `people_to_label`, as attributes."""
    assumptions: Assumptions
    """The assumed `error_rate`, `icc` (the argument `likeness`) and `power`, as attributes."""
    uploads: tuple[Upload, ...] = ()
    """What would leave this machine, for each service. An entry has the attributes `detector`,
    `host`, `videos`, `megabytes` and `edited_copies`."""
    sample: Sample | None = None
    """The smallest sample whose intervals are at most 10% wider than the whole set's. It has
    `videos` in all, and at most `each` of one person. None if the workspace takes a sample
    already."""
    pace: Pace | None = None
    """How fast this machine scores, as `seconds_to_load` and `seconds_a_video`. None if no detector
    was timed."""
    untimed: Mapping[str, str] = field(default_factory=dict)
    """The detectors that `pace` leaves out, and why."""
    limits: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A DataFrame with a row for each `group` and `limit`. It gives the `people_needed` to show
    that the limit is met, and whether the set `has_enough`."""
    medium: Medium = "video"

    @property
    def nouns(self) -> Nouns:
        return NOUNS[self.medium]

    def describe_time(self) -> str:
        """Say how long the scoring will take, and which detectors were not timed."""
        pace, videos = self.pace, self.work.videos
        said = []
        if pace:
            times = f"{_format_duration(pace.seconds(videos)).capitalize()} for all"
            if self.sample and self.sample.videos < videos:
                times += f" and {_format_duration(pace.seconds(self.sample.videos))} for the sample"
            more = (
                ""
                if self.medium == "voice"
                else ", and stress tests, probes and matching add to it"
            )
            said.append(
                f"{times}, with {', '.join(pace.detectors)} on this machine's "
                f"{'GPU' if pace.device == 'cuda' else 'CPU'}, going by "
                f"{self.nouns.count_items(pace.videos_timed)}. Stored scores shorten that{more}."
            )
        said += [f"{name} is not timed: {why}" for name, why in self.untimed.items()]
        return " ".join(said) or "To time the scoring on this machine, name a --detector."


def _format_duration(seconds: float) -> str:
    """Word a duration to two significant figures at most, since a few videos tell no more."""
    units = ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)
    unit, size = next((each for each in units if seconds >= 2 * each[1]), units[-1])
    return f"about {plural(max(round(float(f'{seconds / size:.2g}')), 1), unit)}"


@as_input_errors()
def plan(
    videos: TableSource = ".",
    *,
    groups: Groups = (),
    numeric: str | Iterable[str] = (),
    bands: BandsByAttribute = (),
    labels: TableSource | None = None,
    policy: PolicySource | None = None,
    columns: Mapping[str, str] | None = None,
    error_rate: float = 0.1,
    likeness: float = 0.1,
    power: float = 0.8,
    timing: bool = False,
    detector: str | Iterable[str] = (),
    weights: PathLike | None = None,
) -> Plan:
    """Say which gaps a video set can detect, and the work that it will take.

    No video is decoded, unless you ask for timings or the workspace has `[matching]`.

    Parameters
    ----------
    videos : path or DataFrame
        A workspace, a known data set, a folder or a manifest.
    groups : str, list of str or mapping
        The categorical attributes, as in `["race=White", "gender"]` or `{"race": "White"}`. The
        default reference is the group with the most people.
    numeric : str or list of str
        The numeric attributes, such as `age`.
    bands : str, list of str or mapping
        The bands to compare an attribute in, as for `audit`.
    labels : path or DataFrame, optional
        People's labels: `person`, and a column for each attribute.
    policy : path or mapping, optional
        A policy in TOML, or its keys. The other arguments override it.
    columns : mapping, optional
        Maps Evenface's name for a column to your name, as in `{"video": "clip"}`.
    error_rate : float
        The error rate to assume. In `gaps` it is the reference group's rate, and in `limits` it is
        every group's.
    likeness : float
        The assumed intraclass correlation of the errors on one person's videos.
    power : float
        The chance with which a gap is to be found, or a limit shown to be met.
    timing : bool
        Score a few videos, to time the workspace's detectors whose weights are at hand.
    detector : str or list of str
        Detectors to time in place of the workspace's, even if that takes a download or runs your
        own program.
    weights : path, optional
        Those detectors' weight file or folder. By default the published weights are downloaded.

    Returns
    -------
    Plan
        The smallest detectable `gaps`, the people needed for the policy's `limits`, the `work`, the
        `assumptions`, the `uploads`, the smallest `sample` that is nearly as precise as the whole
        set, and the `pace` of scoring.

    Examples
    --------
    >>> evenface.plan("workspace").work.videos
    24
    """
    stated = {"error_rate": error_rate, "likeness": likeness, "power": power}
    assumptions = validate_settings(Assumptions, stated, "The assumptions")
    found = read_unscored_set(
        videos, labels, columns, read_policy(policy), read_flags(groups, numeric, bands)
    )
    space, data = found.workspace, found.data
    study = Study(data, found.policy) if found.policy.attributes else None
    named = as_list(detector)
    pace, untimed = (
        time_detectors(space, found.video_set, named, weights) if timing or named else (None, {})
    )
    return Plan(
        list_detectable_gaps(study, assumptions),
        count_workload(data, study, len(named) or (len(space.config.detectors) if space else 1)),
        assumptions,
        tuple(plan_uploads(space, data)) if space else (),
        _find_sufficient_sample(found, study, assumptions),
        pace,
        untimed,
        list_people_for_limits(study, assumptions),
        found.video_set.medium,
    )


def _find_sufficient_sample(
    found: UnscoredSet, study: Study | None, assumptions: Assumptions
) -> Sample | None:
    space, policy = found.workspace, found.policy
    if space and len(space.video_set.videos) < len(space.whole_set.videos):
        return None
    # As `run` takes its sample: before any matching, and by the workspace's seed.
    order = (
        order_for_sampling(space.to_match, space.policy.seed)
        if space
        else order_for_sampling(found.video_set, 0)
    )
    turn = np.asarray(order.sort_index(), dtype=np.int64)
    each = count_sampling_rounds(found.data, study, turn, assumptions, policy.alpha)
    return Sample(int((turn < each).sum()), each)
