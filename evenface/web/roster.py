"""The estimated people of a folder, as the app lists them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from evenface.people.matching.decisions import AuditorsDecisions
from evenface.readers.sets.video_set import drop_estimated_ids
from evenface.workspace.config import read_config
from evenface.workspace.face_index import Decided, read_face_index
from evenface.workspace.layout import is_workspace


@dataclass(frozen=True, eq=False)
class Roster:
    faces: pd.DataFrame
    """By clip: its `label`, its `face_id`, and why it is `unmatched`. Each is text."""
    doubts: pd.DataFrame
    decided: Decided
    """What the auditor had decided when these people were estimated."""
    decisions: AuditorsDecisions

    def count_people(self) -> int:
        return len(self._rows.keys() - {""})

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        by_person = self.faces.groupby("face_id").indices
        return {str(person): list(rows) for person, rows in by_person.items()}

    @cached_property
    def unmatched(self) -> list[str]:
        faces = self.faces[self.faces["face_id"] == ""]
        return faces.sort_values(["label", "unmatched"], ascending=[False, True]).index.tolist()

    def search(self, text: str) -> list[str]:
        """List the people whose id, or the name of one of whose clips, has this text."""
        ids, wanted = self.faces["face_id"], text.strip()
        fits = [each.str.contains(wanted, case=False, regex=False) for each in (ids, ids.index)]
        return sorted(filter(None, ids[fits[0] | fits[1]].unique().tolist()))

    def list_clips(self, person: str) -> list[str]:
        """List a person's clips, the least typical first, since a stranger would be among those."""
        own = self.faces.iloc[self._rows.get(person, [])].sort_values("astray", ascending=False)
        # Real and fake clips take turns, or the many fakes would crowd out the real ones.
        return own.groupby("label").cumcount().sort_values(kind="stable").index.tolist()


def read_roster(home: Path, folder: Path) -> Roster | None:
    """Read what matching wrote to `folder`. `home` is the folder of the store."""
    with read_face_index(folder) as index:
        if index is None:
            return None
        faces, doubts, decided = index.read_faces(), index.read_doubts(), index.read_decided()
    if is_workspace(home):  # Decisions may name clips outside a sample.
        videos = drop_estimated_ids(read_config(home)[0].read_video_set(home)).videos
    else:
        videos = faces.assign(face_id=faces["given_id"].astype("str"))
    texts = dict.fromkeys(("label", "face_id", "unmatched"), "")
    by_clip = faces.astype(dict.fromkeys(texts, "str")).fillna(texts).set_index("video")
    return Roster(by_clip, doubts, decided, AuditorsDecisions(videos, home, folder))
