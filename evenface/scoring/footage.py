"""A set's files: their hashes and formats, and what a person should be told about them."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from audit.nouns import Nouns
from audit.record.provenance import Footage, NoticeWithExample
from audit.text import plural
from detectors.measurements.catalogue import MEASUREMENTS
from detectors.outcome import ANSWERS, Outcome, Status
from detectors.system.progress import track
from detectors.video.formats import ANAMORPHIC, HDR, count_bytes, is_sound
from evenface.errors import InputError
from evenface.readers.sets.medium import infer_nouns
from evenface.readers.sets.video_set import VideoSet
from evenface.workspace.store import Store, open_store

MOST_FORMATS = 12
NOT_READ = "not readable"


def hash_videos(video_set: VideoSet, store: Store) -> dict[str, str]:
    """Hash each video whose file can be read."""
    hashes = {}
    videos = video_set.videos["video"]
    for video in track(videos, len(videos), "Looking for changes"):
        with suppress(OSError):
            if (path := video_set.path(video)).is_file() or path.is_dir():
                hashes[video] = store.hash_video(path)
    return hashes


@dataclass(frozen=True, eq=False)
class HashedSet:
    """A video set, with the hashes by which its results are stored."""

    video_set: VideoSet
    hashes: Mapping[str, str]
    """By name, for the videos that can be read."""

    @classmethod
    def read(cls, video_set: VideoSet, store: Store) -> HashedSet:
        """Hash a set's videos, and refuse a set of which none can be read."""
        if hashes := hash_videos(video_set, store):
            return cls(video_set, hashes)
        first = video_set.path(video_set.videos["video"].iloc[0])
        raise InputError(
            f"None of the {video_set.nouns.items} can be opened, such as {first}. "
            "Paths in a manifest are relative to the manifest's own folder."
        )

    @cached_property
    def names(self) -> dict[str, str]:
        """One video for each hash."""
        return {sha256: video for video, sha256 in self.hashes.items()}

    @cached_property
    def paths(self) -> dict[str, Path]:
        """One file for each hash."""
        return {sha256: self.video_set.path(video) for sha256, video in self.names.items()}

    @cached_property
    def in_order(self) -> list[str | None]:
        """The hash of each row of the set, or None if its file cannot be read."""
        return [self.hashes.get(video) for video in self.video_set.videos["video"]]


def read_formats(
    video_set: VideoSet, hashes: Mapping[str, str], store: Store, skipped: Container[str]
) -> dict[str, str]:
    """Describe each video's format. A `skipped` one is not opened, as it may hang a decoder."""
    known = store.read_formats()
    for video, sha256 in hashes.items():  # It may have been tried as a video.
        if known.get(sha256) == NOT_READ and is_sound(video_set.path(video)):
            del known[sha256]
    new = {sha256: v for v, sha256 in hashes.items() if sha256 not in known and v not in skipped}
    for sha256, video in track(new.items(), len(new), "Reading formats"):
        # These load FFmpeg.
        from detectors.video.decode import describe_format
        from detectors.video.sound import describe_sound

        path = video_set.path(video)
        known[sha256] = (describe_sound if is_sound(path) else describe_format)(path) or NOT_READ
    store.save_formats({sha256: known[sha256] for sha256 in new})
    return {video: known.get(sha256, NOT_READ) for video, sha256 in hashes.items()}


def describe_footage(
    video_set: VideoSet, folder: Path, skipped: Container[str] = ()
) -> Footage | None:
    """Describe a set's files, or return None if there are none.

    The store in `folder` keeps their hashes and formats for the next time.
    """
    with open_store(folder) as store:
        hashes = hash_videos(video_set, store)
        formats = read_formats(video_set, hashes, store, skipped)
    if not hashes:
        return None
    ranked = Counter(formats.values()).most_common()
    rest = sum(count for _, count in ranked[MOST_FORMATS:])
    videos = video_set.videos
    files = videos.assign(sha256=videos["video"].map(hashes)).dropna(subset="sha256")
    copies = files["sha256"].duplicated()
    return Footage(
        files=len(files),
        megabytes=sum(count_bytes(video_set.path(video)) for video in hashes) / 1e6,
        formats=dict(ranked[:MOST_FORMATS]) | ({"others": rest} if rest else {}),
        duplicates=int(copies.sum()),
        duplicates_across_splits=int((copies & ~files.duplicated(["sha256", "split"])).sum()),
    )


log = logging.getLogger("evenface")

_AS_STORED = {
    HDR: "are HDR, and were scored unconverted, which is paler than a screen shows them",
    ANAMORPHIC: "are anamorphic, and were scored squeezed, as their pixels are stored",
}


def require_a_score(
    scores: pd.DataFrame, path: Path, nouns: Nouns | None = None, *, is_for_an_audit: bool = True
) -> None:
    """Raise if a detector scored no video, and name the commonest cause.

    Finding no face in any video is an answer, but leaves nothing to audit.
    """
    answers = (Status.OK,) if is_for_an_audit else ANSWERS
    nouns = nouns or infer_nouns(scores["video"])
    for name, rows in scores.groupby("detector", sort=False):
        if rows["status"].isin(answers).any():
            continue
        status = rows["status"].mode().iloc[0]
        alike = rows[rows["status"] == status]
        share = f"{len(alike):,} of {nouns.count_items(len(rows))}"
        video, detail = alike[["video", "detail"]].fillna("").iloc[0]
        example = f"such as {video}: {detail.rstrip('.')}"
        cause = {
            Status.UNREADABLE: f"{share} could not be read, {example}",
            Status.ERROR: f"it failed on every {nouns.item} that it saw, {example}",
            Status.NO_SPEECH: f"it found no speech to judge in {share}",
        }.get(status, f"it found no face in {share}")
        outcome = ", so it is not judged" if is_for_an_audit else ""
        raise InputError(
            f"No {nouns.item} was scored by {name}{outcome}: {cause}. Mend that, and run this "
            f"again. {path} has each {nouns.item}'s status."
        )


def note_formats(formats: Mapping[str, str]) -> list[str]:
    """Note the videos that a detector sees otherwise than a screen shows them."""
    notices: list[str] = []
    for trait, said in _AS_STORED.items():
        if videos := [video for video, form in formats.items() if trait in form.split(", ")]:
            statement = f"{len(videos):,} of {len(formats):,} videos {said}"
            notices.append(NoticeWithExample.of(statement, videos[0]))
    return notices


def note_measurements(table: pd.DataFrame) -> Iterator[str]:
    """Note the videos whose measurements are past a limit, as with several faces in a frame."""
    videos = table.drop_duplicates("video")
    for name, each in MEASUREMENTS.items():
        values = pd.to_numeric(videos.get(name, pd.Series(index=videos.index)), errors="coerce")
        if each.flags and len(flagged := videos["video"][values > each.flagged_over]):
            statement = f"{len(flagged):,} of {len(videos):,} videos {each.flags}"
            yield NoticeWithExample.of(statement, flagged.iloc[0])


def note_missing_faces(outcomes: Mapping[str, Sequence[Outcome]], nouns: Nouns) -> Iterator[str]:
    """Note each detector that found no face, or no speech, in any video."""
    for name, answers in outcomes.items():
        statuses = {outcome.status for outcome in answers}
        if Status.NO_FACE in statuses and Status.OK not in statuses:
            yield (
                f"No {nouns.item} had a face that {name} could find. Look at one of them: the "
                "pictures may be blank, very dark or on their side, or be crops that leave no "
                "margin."
            )
        if Status.NO_SPEECH in statuses and Status.OK not in statuses:
            yield (
                f"No {nouns.item} had speech that {name} would judge. Listen to one of them, and "
                "check that it is a detector of voices."
            )


def announce_set(video_set: VideoSet) -> None:
    """Say what was recognised and what is missing, before any long work."""
    for notice in video_set.notices:
        log.info("%s", notice)
    missing = [video for video in video_set.videos["video"] if not video_set.path(video).exists()]
    if missing:
        count = plural(len(missing), "listed file is", "listed files are")
        log.warning("%s missing and will get no score, such as %s.", count, ", ".join(missing[:3]))
