"""Matching a set's faces, from its embeddings to stored ids, by itself or in a workspace."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from audit.inputs.data import UNMATCHED, VIDEO_COLUMNS
from audit.text import plural
from detectors.matching.people import (
    GROUPING_VERSION,
    distances_from_centre,
    estimate_people,
    find_doubtful_pairs,
)
from detectors.matching.quality import grade_quality
from detectors.matching.spec import Matcher
from detectors.outcome import Status
from detectors.recipe import Recipe
from evenface.errors import InputError
from evenface.people.matching.decisions import AuditorsDecisions, as_decided
from evenface.people.matching.ids import find_leaks, make_clips, make_id_table, name_people
from evenface.readers.people.match_decisions import MatchDecision, keep_consistent
from evenface.readers.sets.video_set import VideoSet, add_matched_ids
from evenface.scoring.footage import hash_videos
from evenface.scoring.loop import Scoring
from evenface.workspace import layout
from evenface.workspace.config import Execution, make_relative
from evenface.workspace.locks import hold_lock
from evenface.workspace.match_tables import EmbeddingSink, open_embeddings
from evenface.workspace.opened import Workspace
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.sinks import Sink
from evenface.workspace.store import open_store
from evenface.workspace.tables import as_csv
from labeling.same_person import Pair, decide_pairs

log = logging.getLogger("evenface")


@dataclass(frozen=True, eq=False)
class Matches:
    """Which clips of a set probably show the same person."""

    videos: pd.DataFrame
    """The rows of `manifest.csv`, with each video named as the set names it."""
    pairs: pd.DataFrame
    """The rows of `pairs.csv`, which are the doubtful pairs and people under two ids."""
    leaks: pd.DataFrame
    """The rows of `leaks.csv`, which are the people in more than one split."""
    folder: Path

    @property
    def people(self) -> int:
        """The number of people in the set."""
        return int(pd.concat([self.videos["face_id"], self.videos["body_id"]]).nunique())

    def __repr__(self) -> str:
        return f"<Matches: {len(self.videos):,} videos of {self.people:,} people, in {self.folder}>"


@dataclass(frozen=True, eq=False)
class Matching:
    """One matching of a set, with all that its result depends on."""

    video_set: VideoSet
    """With its given ids alone."""
    recipe: Recipe
    distance: float
    decisions: list[MatchDecision]
    hashes: dict[str, str]
    home: Path
    """The folder of the store."""
    out: OwnedFolder
    auditors: list[MatchDecision]
    """All of the auditor's decisions, of which `decisions` has those that can be followed."""

    @classmethod
    def prepare(
        cls,
        video_set: VideoSet,
        matcher: Matcher,
        home: Path,
        out: OwnedFolder,
        annotators: Sequence[MatchDecision] = (),
        whole_set: VideoSet | None = None,
    ) -> Matching:
        """Check all that can be checked before the long work.

        Decisions may name any clip of the `whole_set`, of which `video_set` is a sample.
        """
        out.require_replaceable([layout.MATCHED, layout.PAIRS, layout.LEAKS])
        videos = video_set.videos
        present = set(videos["video"])
        auditors = AuditorsDecisions((whole_set or video_set).videos, home, out.path).read()
        decisions = [each for each in (*auditors, *annotators) if each.pair <= present]
        decisions = keep_consistent(decisions, videos.set_index("video")["face_id"])
        recipe = matcher.recipe(home)
        with open_store(home) as store:
            recipe = recipe.hashed(store.hash_file)
            hashes = hash_videos(video_set, store)
        distance = matcher.merging_distance
        return cls(video_set, recipe, distance, decisions, hashes, home, out, auditors)

    @property
    def is_current(self) -> bool:
        """Whether the stored ids were made from these inputs. If so, no embedding is needed."""
        with open_store(self.home) as store:
            return store.matches.read_fingerprint() == self._fingerprint

    def run(self, execution: Execution) -> Matches:
        """Embed the videos that lack an embedding, without any detector, and conclude."""
        with open_embeddings(self.out.path, self.recipe) as sink:
            Scoring({}, execution, self.home).run([], beside={sink: self.video_set})
            return self.conclude(sink)

    def conclude(self, sink: EmbeddingSink) -> Matches:
        """Group the embeddings into people, write the files, and store the ids."""
        videos = self.video_set.videos
        seen, embeddings = sink.results([self.hashes.get(video) for video in videos["video"]])
        failures = _count_failures(videos, seen)
        quality = grade_quality(seen, self.distance)
        clips = make_clips(videos, embeddings, quality["grade"].to_numpy(), self.decisions)
        clusterings = estimate_people(clips, self.distance)
        with open_store(self.home) as store:
            first_clips = store.matches.read_first_clips()
        names = name_people(videos["video"], clips.given, clusterings.usual, first_clips)
        ids = make_id_table(videos, clips, clusterings, quality["flaw"], names)
        matched = add_matched_ids(self.video_set, ids).videos
        pairs = _name_pairs(find_doubtful_pairs(clips, clusterings, self.distance), matched)
        matches = Matches(matched, pairs, find_leaks(matched, pairs), self.out.path)
        self._write(matches)
        faces = matched[["video", "label", "face_id", UNMATCHED]].assign(
            given_id=videos["face_id"],
            astray=distances_from_centre(clips, clusterings.usual),
            recipe=self.recipe.key,
            video_sha256=videos["video"].map(self.hashes),
        )
        sink.index.save(faces, pairs, as_decided(self.auditors))
        doubtful = [Pair(*pair) for pair in pairs[["first", "second"]].to_numpy()]
        with open_store(self.home) as store:
            store.matches.save(
                ids, names.first_clips, doubtful, "" if failures else self._fingerprint
            )
        return matches

    @property
    def _fingerprint(self) -> str:
        """The hash of all that the ids are made from."""
        videos = self.video_set.videos[list(VIDEO_COLUMNS)]
        rows = videos.assign(sha256=videos["video"].map(self.hashes)).to_csv(index=False)
        # Version 2 differs only where a merge meets a split. Other sets keep their ids, and so
        # need no new embeddings after a purge.
        version = GROUPING_VERSION if len({each.same for each in self.decisions}) == 2 else 1
        # Stored fingerprints were made from this very text, so it must never change.
        decisions = ", ".join(
            f"Decision(first={each.first!r}, second={each.second!r}, same={each.same!r}, file=None)"
            for each in self.decisions
        )
        text = f"({version}, {self.recipe.key!r}, {self.distance!r}, [{decisions}], {rows!r})"
        return hashlib.sha256(text.encode()).hexdigest()

    def _write(self, matches: Matches) -> None:
        videos = matches.videos
        # A manifest's paths start from its own folder.
        root = make_relative(self.video_set.root, self.out.path)
        paths = videos["video"].map(lambda video: (root / video).as_posix())
        sources = videos["source_video"].map(paths.set_axis(videos["video"]))
        manifest = videos.assign(video=paths, source_video=sources.fillna(videos["source_video"]))
        tables = {
            layout.MATCHED: manifest,
            layout.PAIRS: matches.pairs,
            layout.LEAKS: matches.leaks,
        }
        self.out.write(
            {name: as_csv(table) for name, table in tables.items()},
            # An earlier release's pages would show people who are out of date.
            remove=[name for name in self.out.listed() if layout.is_contact_sheet(name)],
            leave_edited=[layout.PAIRS, layout.LEAKS],
        )


def _count_failures(videos: pd.DataFrame, seen: pd.DataFrame) -> int:
    """Count the videos on which the embedder failed, and warn of them. Raise if none worked."""
    failed = np.flatnonzero(seen["status"] == Status.ERROR)
    if len(failed) == 0:
        return 0
    example = f"such as {videos['video'].iloc[failed[0]]}: {seen['detail'].iloc[failed[0]]}"
    if not (seen["status"] == Status.OK).any():
        raise InputError(
            f"The matcher failed on every video with a face, {example}. If it is your own, check "
            "size under [matching] in audit.toml."
        )
    log.warning("The matcher failed on %s, %s", plural(len(failed), "video"), example)
    return len(failed)


def _name_pairs(pairs: pd.DataFrame, videos: pd.DataFrame) -> pd.DataFrame:
    sides = ("first", "second")
    names = {side: videos["video"].array[pairs[side].to_numpy()] for side in sides}
    ids = {f"{side}_id": videos["face_id"].array[pairs[side].to_numpy()] for side in sides}
    return pairs.assign(**names, **ids, distance=pairs["distance"].round(3))


def prepare_matching(space: Workspace, matcher: Matcher) -> Matching:
    with open_store(space.folder) as store:
        pairs = store.matches.read_pairs()
        answers = decide_pairs(store.answers("pair_answers"), space.config.labeling)
    decided = [MatchDecision(*pairs[code], same) for code, same in answers.items() if code in pairs]
    folder = space.folder / layout.MATCHING
    if not folder.exists():
        folder.mkdir(mode=0o700)  # It will hold faces.
    out = OwnedFolder(folder, space.inputs)
    return Matching.prepare(space.to_match, matcher, space.folder, out, decided, space.whole_set)


def update_people(space: Workspace) -> Workspace:
    """Match the workspace's faces if its ids are out of date, and return it with the new ids."""
    if (matching := _prepare_if_due(space)) is None:
        return space
    with hold_lock(space.folder, "working"):
        _announce(matching.run(space.config))
    return space.reopened()


@contextmanager
def match_while_scoring(space: Workspace) -> Iterator[dict[Sink[Any], VideoSet]]:
    """If matching is due, yield its sink for the scoring to fill, and conclude afterwards."""
    if (matching := _prepare_if_due(space)) is None:
        yield {}
        return
    with open_embeddings(matching.out.path, matching.recipe) as sink:
        yield {sink: matching.video_set}
        _announce(matching.conclude(sink))


def _prepare_if_due(space: Workspace) -> Matching | None:
    if space.config.matching is None:
        return None
    matching = prepare_matching(space, space.config.matching)
    return None if matching.is_current else matching


def _announce(matches: Matches) -> None:
    log.info(
        "Estimated people: %d. Doubtful pairs: %d. Check them under People in `evenface open`.",
        matches.people,
        len(matches.pairs),
    )
    if len(matches.leaks):
        log.warning(
            "People in more than one split: %d. See %s.",
            len(matches.leaks),
            matches.folder / layout.LEAKS,
        )
