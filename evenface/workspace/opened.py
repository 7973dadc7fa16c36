"""A workspace, opened: its config, its video set and its people's labels."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from audit.inputs.data import VIDEO_COLUMNS, AuditData
from audit.inputs.policy import Policy
from audit.model import replaced
from audit.text import plural
from detectors.measurements.catalogue import MEASUREMENTS
from detectors.recipe import Recipe
from evenface.aggregation.entry import Tables, read_scores
from evenface.errors import InputError
from evenface.readers.audit_data import DataReader
from evenface.readers.formats.table import InputTable, describe_input
from evenface.readers.people.vote_files import Votes
from evenface.readers.reading import ReadScores
from evenface.readers.scores.measurements import find_measurement_columns
from evenface.readers.sets.video_set import (
    NAME_THE_SPEAKERS,
    VideoSet,
    add_matched_ids,
    drop_estimated_ids,
    sample_videos,
)
from evenface.readers.settings import add_question_orders, merge_layers, read_flags, read_policy
from evenface.workspace.config import Config, advise_on_keys, read_config, require_fit
from evenface.workspace.layout import CONFIG, STORE
from evenface.workspace.store import open_store
from evenface.workspace.upgrades.earlier_medium import keep_earlier_medium
from labeling.authors import combine_answers
from labeling.scheme import Scheme
from labeling.subjects import Aliases, build_aliases
from labeling.votes import filter_votes


@dataclass(frozen=True, eq=False)
class Workspace:
    """A workspace's config, with the policy, the video set and the votes that it leads to."""

    folder: Path
    config: Config
    policy: Policy
    video_set: VideoSet
    whole_set: VideoSet
    """The set before any sample is taken."""
    pulled: Votes | None
    to_match: VideoSet
    """The videos that matching covers, with their given ids alone."""
    arguments: tuple[str | os.PathLike[str], int | None]

    @classmethod
    def open(
        cls, workspace: str | os.PathLike[str], sample: int | None = None, *, to_audit: bool = False
    ) -> Workspace:
        """Open it. If it is only `to_audit`, a table of scores is not read: it may be large."""
        config, folder = read_config(Path(workspace))
        pulled = read_pulled_votes(folder, config)
        in_file = read_policy(config.policy_file and folder / config.policy_file)
        own = read_policy(config.policy.model_dump(exclude_unset=True))
        layers = in_file, own, read_flags(every=config.every)
        policy = merge_layers(*layers)
        if pulled and not policy.attributes:
            voted = [q for q in config.labeling.questions if q in set(pulled.rows["attribute"])]
            policy = merge_layers(*layers, {"attributes": {q: {} for q in voted}})
        if to_audit and config.videos is None:
            whole = VideoSet(folder, pd.DataFrame(columns=list(VIDEO_COLUMNS), dtype="str"), (), ())
        else:
            whole = config.read_video_set(folder)
        _refuse_work_on_pictures(config, whole)
        if config.videos:
            medium = whole.stated_medium or keep_earlier_medium(folder, whole.medium)
            config, whole = replaced(config, medium=medium), replace(whole, stated_medium=medium)
        whole = drop_estimated_ids(whole) if config.matching else whole
        video_set = to_match = sample_videos(
            whole, config.sample if sample is None else sample, policy.seed
        )
        if config.matching:
            ids = read_matched_ids(folder, config)
            to_match = _extend_for_matching(video_set, whole, ids["video"])
            video_set, whole = (add_matched_ids(each, ids) for each in (video_set, whole))
        policy = add_question_orders(policy, config.labeling.questions)
        return cls(folder, config, policy, video_set, whole, pulled, to_match, (workspace, sample))

    def reopened(self) -> Workspace:
        return self.open(*self.arguments)

    @property
    def inputs(self) -> list[Path]:
        """The files that the config names."""
        config = self.config
        named = [config.videos, config.manifest, config.scores, config.people, config.votes]
        named.append(config.policy_file)
        named += [detector.weights for detector in config.detectors.values()]
        named.append(config.matching.weights if config.matching else None)
        return [self.folder / path for path in named if path]

    @advise_on_keys()
    def labelled(
        self, reader: DataReader, data: AuditData, measured: pd.DataFrame | None = None
    ) -> AuditData:
        """Add the people's labels and the videos' measurements to the data."""
        policy = self.policy
        data = reader.add_labels(data, *self._find_labels(), policy.attributes)
        named = policy.named_columns - {*data.people.columns}
        can_measure = self.config.measure and not self.video_set.is_of_sound
        if measured is None and can_measure and find_measurement_columns(named):
            # Before scoring, the policy can name a measurement that has no values yet.
            measured = pd.DataFrame(
                index=data.videos.index, columns=list(MEASUREMENTS), dtype=float
            )
        return reader.finish(data, policy, measured)

    def _find_labels(self) -> tuple[Path | None, Path | Votes | None]:
        people, votes = (p and self.folder / p for p in (self.config.people, self.config.votes))
        if votes and self.pulled:
            raise InputError("Votes were pulled into this workspace. Take votes out of audit.toml.")
        return people, votes or self.pulled

    def unscored(self, reader: DataReader | None = None) -> AuditData:
        reader = reader or DataReader(self.config)
        return self.labelled(reader, reader.unscored(self.video_set))

    def list_tables(self, scores: Path) -> Tables:
        people, votes = self._find_labels()
        truth = self.whole_set if self.config.videos else None
        return Tables(self.folder / scores, people, truth, votes)

    @advise_on_keys()
    def read_score_table(self, scores: Path) -> ReadScores:
        return read_scores(self.list_tables(scores), self.config, self.policy)

    def detectors(self) -> tuple[dict[str, Recipe], Policy]:
        """Return the detectors' recipes, and the policy with their own thresholds added."""
        require_fit(self.video_set, self.config.detectors, self.config.detectors)
        recipes: dict[str, Recipe] = {}
        thresholds = dict(self.policy.thresholds)
        for name, stated in self.config.detectors.items():
            own = stated.recipes(name, self.folder)
            recipes |= own
            if stated.threshold is not None:
                thresholds |= dict.fromkeys(own, stated.threshold)
        return recipes, replaced(self.policy, thresholds=thresholds)


def _refuse_work_on_pictures(config: Config, video_set: VideoSet) -> None:
    if config.matching:
        advice = f"Take [matching] out of {CONFIG}. {NAME_THE_SPEAKERS}"
        video_set.require_pictures("Matching", advice)
    if config.stress:
        video_set.require_pictures("A stress condition", f"Take [stress] out of {CONFIG}.")
    if config.probes:
        video_set.require_pictures("A probe", f"Take probes out of {CONFIG}.")


def read_matched_ids(folder: Path, config: Config) -> pd.DataFrame:
    """Give the ids that matching last concluded. There are none while it is switched off."""
    if config.matching is None or not (folder / STORE).is_file():
        return pd.DataFrame(columns=["video", "face_id"], dtype="str")
    with open_store(folder, to_read=True) as store:
        return store.matches.ids()


def read_aliases(folder: Path, config: Config) -> Aliases:
    ids = read_matched_ids(folder, config)
    return build_aliases(ids, ids["face_id"])


def _extend_for_matching(sample: VideoSet, whole: VideoSet, matched: pd.Series[str]) -> VideoSet:
    """Add a sample's originals, and the videos matched before, whose labels must still count."""
    names = pd.concat([sample.videos["video"], sample.videos["source_video"], matched])
    videos = whole.videos[whole.videos["video"].isin(names)]
    return replace(sample, videos=videos.reset_index(drop=True))


def read_pulled_votes(folder: Path, config: Config) -> Votes | None:
    """Give the pulled votes, under the people whom their clips are now taken to show."""
    return read_stored_votes(folder, config.labeling, read_aliases(folder, config))


def read_stored_votes(folder: Path, scheme: Scheme, aliases: Aliases | None = None) -> Votes | None:
    """Read the votes that were pulled from Label Studio. None if there are none."""
    if not (folder / STORE).is_file():
        return None
    with open_store(folder, to_read=True) as store:
        answers = combine_answers(store.answers())
        decisions = store.decisions()
    votes, notices = filter_votes(answers, scheme)
    if votes.empty:
        return None
    if decisions:
        notices.append(
            f"The auditor decided {plural(len(decisions), 'label')} in place of the votes."
        )
    content = f"{votes.to_csv()}{decisions}".encode()
    table = InputTable("the pulled votes", votes, describe_input("votes", STORE, content), notices)
    return Votes(table, votes, decisions).merge_aliases(aliases or {})
