"""The auditor's decisions on who is who: those in files, and those made in the app."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.errors import InputError
from evenface.people.matching.ids import find_holders
from evenface.readers.people.match_decisions import (
    IN_THE_APP,
    MatchDecision,
    find_contradicted,
    keep_latest,
    read_decisions,
)
from evenface.workspace import layout
from evenface.workspace.face_index import Decided
from evenface.workspace.locks import hold_lock
from evenface.workspace.store import open_store

log = logging.getLogger("evenface")


def as_decided(decisions: Iterable[MatchDecision]) -> Decided:
    return {(min(each.pair), max(each.pair), each.same) for each in decisions}


@dataclass(frozen=True, eq=False)
class AuditorsDecisions:
    videos: pd.DataFrame
    """The set's `video`, `label` and given `face_id`."""
    home: Path
    """The folder of the store."""
    folder: Path
    """The folder of the files of decisions."""

    def read(self) -> list[MatchDecision]:
        """List the decisions in force. The app's word on a pair comes before any file's."""
        with open_store(self.home, to_read=True) as store:
            stored = store.matches.read_decisions()
        made = [MatchDecision(*pair, same, IN_THE_APP) for pair, same in stored if same is not None]
        answers = {frozenset(pair): same for pair, same in stored}
        filed = self._read_files()
        for each in filed:
            if answers.get(each.pair, each.same) != each.same:
                log.info("%s says that %s, which was changed in the app.", each.file, each)
        return keep_latest([each for each in filed if each.pair not in answers]) + made

    def decide(self, first: str, second: str, *, same: bool) -> None:
        """Store a decision, unless the given ids or the other decisions contradict it."""
        given = self.videos.set_index("video")["face_id"]
        if first == second or first not in given or second not in given:
            raise InputError("A decision is on two clips of this set. Mark two faces.")
        new = MatchDecision(first, second, same, IN_THE_APP)
        with hold_lock(self.home, "writing"):
            others = [each for each in self.read() if each.pair != new.pair]
            if problem := find_contradicted(new, others, given):
                raise InputError(problem)
            with open_store(self.home) as store:
                store.matches.decide(first, second, same)

    def withdraw(self, first: str, second: str) -> None:
        """Take back the decision on a pair. A file that states it is left as it is."""
        pair = frozenset((first, second))
        is_filed = any(each.pair == pair for each in self._read_files())
        with hold_lock(self.home, "writing"), open_store(self.home) as store:
            if is_filed:
                store.matches.decide(first, second, None)
            else:
                store.matches.forget_decision(first, second)

    def _read_files(self) -> list[MatchDecision]:
        if not (files := sorted(self.folder.glob(layout.ANY_DECISIONS))):
            return []
        with open_store(self.home, to_read=True) as store:
            ids = store.matches.ids().set_index("video", drop=False)
            first_clips = store.matches.read_first_clips()
        held = find_holders(first_clips, ids["face_id"].fillna(ids["video"]))
        clip_of = held["video"].to_dict()
        return [each for path in files for each in read_decisions(path, self.videos, clip_of)]
