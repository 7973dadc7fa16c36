"""Decisions that two clips show one person, or two: the way to merge and split estimated people."""

from __future__ import annotations

import logging
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from evenface.errors import InputError, join_some
from evenface.readers.formats import cells
from evenface.readers.formats.table import read_table
from evenface.readers.formats.text import decode, read_bytes
from evenface.readers.sets.video_rows import match_names

log = logging.getLogger("evenface")

IN_THE_APP = "the app"
"""It stands for the file of a decision that was made there."""

_ANSWERS = {
    **dict.fromkeys(("yes", "true", "1", "same"), "yes"),
    **dict.fromkeys(("no", "false", "0", "different"), "no"),
}


@dataclass(frozen=True)
class MatchDecision:
    """A person's statement that two clips show the same person, or different people."""

    first: str
    second: str
    same: bool
    file: str | None = None
    """Where the auditor wrote it. The annotators' decisions have none."""

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.first, self.second))

    def __str__(self) -> str:
        return f"{self.first} and {self.second} show {'one person' if self.same else 'two people'}"


def read_decisions(
    path: Path, videos: pd.DataFrame, clip_of: Mapping[Hashable, str]
) -> list[MatchDecision]:
    """Read `first`, `second` and `same`. The two are clips of the set, or ids.

    `clip_of` has a clip for each estimated id.
    """
    if len(decode(read_bytes(path), str(path)).text.strip().splitlines()) < 2:
        return []  # The last decision was taken back.
    table = read_table(path, "decisions", ("first", "second", "same"))
    table.require("first", "second", "same")
    said = table.column("same")
    same = cells.map_distinct(said, lambda text: _ANSWERS.get(cells.normalise_text(text)))
    table.reject(said.notna() & same.isna(), "same", "is no answer. Write yes or no.")
    clips = {}
    for side in ("first", "second"):
        clips[side] = _resolve_clips(table.column(side), videos, clip_of)
        table.reject(
            same.notna() & clips[side].isna(),
            side,
            "is no video or person of this set. Correct it, or drop the row.",
        )
    rows = pd.DataFrame({**clips, "same": same}).dropna()
    return [MatchDecision(a, b, answer == "yes", path.name) for a, b, answer in rows.to_numpy()]


def keep_latest(decisions: Sequence[MatchDecision]) -> list[MatchDecision]:
    """Drop the answers on a pair that the auditor has changed since.

    The number in a file's name is its time. A file without a number could be of any time.
    """
    last = {each.pair: each for each in sorted(decisions, key=_parse_file_time)}
    for each in decisions:
        final = last[each.pair]
        if each.same != final.same and each.file != final.file and not _parse_file_time(each):
            raise InputError(
                f"{each.file} says that {each}, and {final.file} says otherwise. Their names do "
                "not tell which is later. Drop the row that is wrong."
            )
    return [each for each in decisions if each.same == last[each.pair].same]


def _parse_file_time(decision: MatchDecision) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", decision.file or "")]


def keep_consistent(
    decisions: Iterable[MatchDecision], given: pd.Series[str]
) -> list[MatchDecision]:
    """Keep the decisions that agree with the given ids and with earlier decisions.

    `given` has each clip's given id, if any. An auditor's decisions that contradict each other are
    an error.
    """
    ids = given.dropna().to_dict()
    bonded: DisjointSet[str] = DisjointSet()
    kept: list[MatchDecision] = []
    for decision in decisions:
        bonded.add(decision.first)
        bonded.add(decision.second)
        ours, theirs = bonded.subset(decision.first), bonded.subset(decision.second)
        if _contradicts_ids(decision, ours, theirs, ids):
            log.warning("Given ids win over the decision that %s. Correct the ids.", decision)
        elif not _contradicts(decision, ours, theirs, kept):
            kept.append(decision)
            if decision.same:
                bonded.merge(decision.first, decision.second)
        elif decision.file:
            about = (each for each in kept if each.pair <= ours | theirs)
            others = join_some(dict.fromkeys(each.file for each in about if each.file))
            raise InputError(
                f"A decision in {decision.file} is that {decision}, and other decisions on those "
                f"clips say otherwise, in {others}. Take back the one that is wrong."
            )
        else:
            log.warning("Other decisions contradict the annotators' that %s.", decision)
    return kept


def find_contradicted(
    new: MatchDecision, others: Sequence[MatchDecision], given: pd.Series[str]
) -> str | None:
    """Say what stands against a new decision, if anything does."""
    bonded: DisjointSet[str] = DisjointSet(c for each in (new, *others) for c in each.pair)
    for each in others:
        if each.same:
            bonded.merge(each.first, each.second)
    ours, theirs = bonded.subset(new.first), bonded.subset(new.second)
    if _contradicts_ids(new, ours, theirs, given.dropna().to_dict()):
        return f"The set's own ids deny that {new}, and they come first. Correct the ids."
    if _contradicts(new, ours, theirs, others):
        earlier = "; ".join(str(each) for each in others if each.pair <= ours | theirs)
        return f"That contradicts what you decided before: {earlier}. Undo one of those first."
    return None


def _contradicts_ids(
    new: MatchDecision, ours: set[str], theirs: set[str], ids: Mapping[Hashable, str]
) -> bool:
    our_ids, their_ids = ({ids[c] for c in side if c in ids} for side in (ours, theirs))
    return bool(our_ids and their_ids) and (our_ids == their_ids) != new.same


def _contradicts(
    new: MatchDecision, ours: set[str], theirs: set[str], kept: Sequence[MatchDecision]
) -> bool:
    if ours == theirs:
        return not new.same
    both = ours | theirs
    return new.same and any(not old.same and old.pair <= both for old in kept)


def _resolve_clips(
    names: pd.Series[str], videos: pd.DataFrame, clip_of: Mapping[Hashable, str]
) -> pd.Series[str]:
    """Find the clip that each name stands for: a path, an estimated id or a given id."""
    clips = match_names(cells.normalise_paths(names), videos["video"])
    clips = clips.fillna(names.map(clip_of).astype("str"))
    real_first = videos.dropna(subset="face_id").sort_values(
        "label", ascending=False, kind="stable"
    )
    return clips.fillna(names.map(real_first.groupby("face_id")["video"].first()).astype("str"))
