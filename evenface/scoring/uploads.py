"""Which videos a run would send away from this machine, and where."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from audit.inputs.data import AuditData
from audit.nouns import Nouns
from audit.text import plural
from detectors.external.declarations import FakeFinderDeclaration
from detectors.services.declaration import HttpDeclaration, parse_host
from detectors.video.conditions import Condition
from detectors.video.formats import count_bytes
from evenface.readers.sets.video_set import VideoSet
from evenface.scoring.footage import hash_videos
from evenface.scoring.stress import list_stress_requests
from evenface.workspace.layout import STORE
from evenface.workspace.opened import Workspace
from evenface.workspace.store import open_store


@dataclass(frozen=True)
class Upload:
    detector: str
    host: str
    videos: int
    megabytes: float
    edited_copies: int
    """Of stress conditions and probes. Each is a call too."""
    max_calls: int | None = None
    is_redirected: bool = False
    """The files go on to an address that the host names."""

    def describe(self, nouns: Nouns) -> str:
        calls = self.videos + self.edited_copies
        what = f"{nouns.count_items(self.videos)} ({self.megabytes:,.1f} MB)"
        if self.edited_copies:
            what += f" and up to {plural(self.edited_copies, 'edited copy', 'edited copies')}"
        storage = ", and the storage that it names" if self.is_redirected else ""
        said = f"{what} will leave this machine for {self.host}{storage}, for {self.detector}."
        if self.max_calls is not None and calls > self.max_calls:
            said += f" One run stops at {plural(self.max_calls, 'call')}."
        return said


def plan_uploads(space: Workspace, data: AuditData) -> Iterator[Upload]:
    """Count each service's videos without a stored reply. For FakeFinder, all videos count."""
    for name, stated in space.config.detectors.items():
        if not isinstance(stated, HttpDeclaration | FakeFinderDeclaration):
            continue
        whole = _list_unsent(space, name, space.video_set, None)
        megabytes = sum(count_bytes(space.video_set.path(video)) for video in whole) / 1e6
        copies = sum(
            len(_list_unsent(space, name, *each)) for each in list_stress_requests(space, data)
        )
        limits = (
            (stated.max_calls, bool(stated.upload_to))
            if isinstance(stated, HttpDeclaration)
            else ()
        )
        yield Upload(name, parse_host(stated.url), len(whole), megabytes, copies, *limits)


def _list_unsent(
    space: Workspace, name: str, part: VideoSet, condition: Condition | None
) -> list[str]:
    stated = space.config.detectors[name]
    files = [video for video in part.videos["video"] if part.path(video).is_file()]
    if not isinstance(stated, HttpDeclaration) or not (space.folder / STORE).is_file():
        return files
    key = stated.recipes(name, space.folder)[name].key
    with open_store(space.folder, to_read=True) as store:
        hashes = hash_videos(part, store)
        sent = store.replies.read_latest(key, condition.key if condition else "", stated)
    distinct = {hashes[video]: video for video in files if video in hashes}
    return [video for sha256, video in distinct.items() if sha256 not in sent]
