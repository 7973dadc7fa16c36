"""What a path says of a video: its label, its split, and whether it is a frame of one."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from audit.record.provenance import NoticeWithExample
from detectors.external.model_files import interpret_label
from detectors.video.formats import is_sound, is_still, is_video
from evenface.errors import InputError, join_some
from evenface.readers.formats import cells

_LABELS = ("real", "fake")
_OF_ONE_CLASS = ("bonafide", "bona_fide", "bona-fide", "genuine", "spoof", "spoofed")
_SPLITS = ("train", "val", "validation", "test")

# Loaders that number classes in the order of their folders' names lead people to write 0_real.
_NUMBER = re.compile(r"^\d+[_\-. ]*|[_\-. ]+\d+$")

_MASKS = re.compile(r"(?:(?:gt|face|fake|manipulation)[_-])?(?:masks?|landmarks)")

_PICTURE = r"\.(?:png|jpe?g|bmp|webp|tiff?)$"
_IN_FOLDER = rf"/(?:frame|img|image|f)?[_-]?\d+(?:[_-](?:face[_-]?)?\d+)?{_PICTURE}"
_AFTER_NAME = rf"(?:[_-]?frame[_-]?|[_-]f?)\d+{_PICTURE}"
_CALLED_FRAMES = rf"frame[_-]?\d+[^/]*$|(?:^|[/_])frames(?:/.*)?{_IN_FOLDER}"


def find_folder_labels(paths: pd.Series[str]) -> pd.Series[str]:
    """Read the labels that folders give. One called just `real` or `fake` comes before others."""
    plain = _find_nearest_folder(paths, _LABELS)
    in_folders = paths.str.contains("/", regex=False, na=False)
    if not (in_folders & plain.isna()).any():
        return plain
    folders = get_folders(paths[in_folders])
    classes = _find_class_folders({name for each in folders.unique() for name in each.split("/")})

    def nearest(folder: str) -> str | None:
        return next(filter(None, map(classes.get, reversed(folder.split("/")))), None)

    found = plain.fillna(cells.map_distinct(folders, nearest))
    # Alone, a folder called `original` or `ai` may be called so for any reason.
    return found if found.nunique() == len(_LABELS) else plain


def find_set_labels(paths: pd.Series[str]) -> pd.Series[str]:
    """Read the labels in paths within a set's folder, where `bonafide` may stand alone too."""
    found = find_folder_labels(paths)
    if found.notna().any():
        return found
    return cells.map_distinct(_find_nearest_folder(paths, _OF_ONE_CLASS), interpret_label)


def _find_class_folders(names: Collection[str]) -> dict[str, str]:
    """Find names such as `real_videos` and `spoof`, and pairs such as `hd-real` and `hd-fake`."""
    found = {name: label for name in names if (label := interpret_label(name))}
    by_other_words: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for name in names:
        words = re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", name)
        for place, word in enumerate(words):
            if label := interpret_label(word):
                by_other_words[*words[:place], "", *words[place + 1 :]][name] = label
    for alike in by_other_words.values():
        found |= alike if len(set(alike.values())) == len(_LABELS) else {}
    return found


def find_folder_splits(paths: pd.Series[str]) -> pd.Series[str]:
    return _find_nearest_folder(paths, _SPLITS)


def get_folders(paths: pd.Series[str]) -> pd.Series[str]:
    return paths.str.replace(r"/?[^/]*$", "", regex=True)


def _find_nearest_folder(paths: pd.Series[str], among: Collection[str]) -> pd.Series[str]:
    """Find, in each path, the innermost folder that is named by one of these words."""

    def nearest(folder: str) -> str | None:
        words = map(_strip_number, reversed(folder.split("/")))
        return next((word for word in words if word in among), None)

    telling = paths.str.contains(f"(?:{'|'.join(among)}).*/", case=False, na=False)
    return cells.map_distinct(get_folders(paths[telling]), nearest).reindex(paths.index)


def _strip_number(folder: str) -> str:
    return _NUMBER.sub("", folder.lower())


def find_videos_of_frames(names: pd.Series[str]) -> pd.Series[str] | None:
    """Name the video of each frame: `clip/000.png` and `clip_000.png` are of `clip`.

    None unless all are numbered pictures, and some video has several.
    """
    if not are_pictures(names):
        return None
    for ending in (_IN_FOLDER, _AFTER_NAME):
        if names.str.contains(ending, case=False).all():
            videos = names.str.replace(ending, "", case=False, regex=True)
            # `real/0001.png` is a photograph among others, and `real` is no video.
            if videos.nunique() < names.nunique() and not any(
                map(_holds_many_videos, videos.unique())
            ):
                return videos
    return None


def _holds_many_videos(folder: str) -> bool:
    """Tell whether a folder holds many videos, and so cannot be one video's frames."""
    above = f"/{folder}".removesuffix("/frames")
    return not above or _strip_number(above.rpartition("/")[2]) in (*_LABELS, *_SPLITS)


def are_pictures(names: pd.Series[str]) -> bool:
    return all(some.str.contains(_PICTURE, case=False).all() for some in (names.head(), names))


def are_called_frames(names: pd.Series[str]) -> bool:
    return bool(names.str.contains(_CALLED_FRAMES, case=False).all())


_DOCUMENT_SUFFIXES = frozenset(
    {".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".txt", ".md", ".toml", ".yaml"}
    | {".html", ".css", ".js", ".svg", ".pdf", ".docx", ".db", ".sqlite", ".lock", ".ini", ".log"}
)
"""Files that are skipped without a notice, since a workspace in the set writes more each run."""


def list_videos(root: Path, *, prefer_sound: bool = False) -> tuple[list[str], list[str]]:
    """List the videos or else the sound files, and give the notices about them."""
    videos: list[str] = []
    sounds: list[str] = []
    skipped: list[str] = []
    of_frames: list[str] = []
    for folder, names in _walk_folders(root):
        paths = [f"{folder}/{name}".removeprefix("./") for name in names]
        own = [path for path in paths if is_video(Path(path))]
        others = [
            p for p in set(paths) - set(own) if Path(p).suffix.lower() not in _DOCUMENT_SUFFIXES
        ]
        for path in others:
            (sounds if is_sound(root / path) else skipped).append(path)
        if _are_frames(own):
            of_frames.append(folder)
        else:
            videos += own
    is_of_sound = bool(sounds) and (prefer_sound or (not of_frames and _are_covers(videos, sounds)))
    notices = list(_note_other_medium(sounds, videos + of_frames, is_of_sound))
    if is_of_sound:
        videos, of_frames = sounds, []
    if masks := _find_masks([*videos, *of_frames], of_frames):
        videos, of_frames = ([p for p in each if p not in masks] for each in (videos, of_frames))
        statement = f"{len(masks):,} masks or other copies beside folders of frames were left out"
        notices.append(NoticeWithExample.of(statement, min(masks)))
    if skipped:
        statement = (
            f"{len(skipped):,} files are not named like videos, pictures or sound, and were "
            "left out"
        )
        notices.append(
            NoticeWithExample.in_two_forms(
                f"{statement}: {join_some(sorted(skipped), 5)}.", f"{statement}."
            )
        )
    if of_frames:
        statement = f"{len(of_frames):,} folders of frames are each read as one video"
        notices.append(NoticeWithExample.of(statement, of_frames[0]))
    if not videos and not of_frames:
        found = f" {notices[0]}" if notices else ""
        raise InputError(
            f"{root} holds no videos, images or sound files.{found} Name the folder that has them."
        )
    return sorted(videos + of_frames), notices


def _are_covers(videos: list[str], sounds: list[str]) -> bool:
    """Tell a few pictures beside sound files from videos, whose sound may lie beside them."""
    return len(videos) < len(sounds) and all(is_still(Path(path)) for path in videos)


def _note_other_medium(sounds: list[str], videos: list[str], is_of_sound: bool) -> Iterator[str]:
    if sounds and videos and is_of_sound:
        statement = f"{len(videos):,} videos or pictures beside the sound files were left out"
        yield NoticeWithExample.of(statement, min(videos))
    elif sounds and videos:
        statement = (
            "Beside videos or pictures, sound files count only if a manifest lists them, so "
            f"{len(sounds):,} were left out"
        )
        yield NoticeWithExample.of(statement, min(sounds))


def _find_masks(paths: list[str], of_frames: list[str]) -> set[str]:
    """Find the pictures in folders that mirror one of frames, as `masks/001` does `frames/001`."""
    mirrored: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for folder in of_frames:
        for name, others in _list_without_each(folder):
            mirrored[others].add(name)
    masks = set()
    for path in paths if of_frames else ():
        folder = path.rpartition("/")[0] if is_still(Path(path)) else path
        for name, others in _list_without_each(folder):
            beside = mirrored.get(others, set()) - {name}
            is_copy = "frames" in beside and is_still(Path(path))
            if is_copy or (beside and _MASKS.fullmatch(name)):
                masks.add(path)
    return masks


def _list_without_each(folder: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    names = folder.lower().split("/")
    return ((name, (*names[:place], "", *names[place + 1 :])) for place, name in enumerate(names))


def _walk_folders(root: Path) -> Iterator[tuple[str, list[str]]]:
    visited = set()
    for folder, subfolders, files in os.walk(root, followlinks=True):
        visited.add(Path(folder).resolve())
        if _is_evenfaces_own(Path(folder), files):
            subfolders.clear()
            continue
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not name.startswith((".", "__MACOSX"))
            and Path(folder, name).resolve() not in visited
        ]
        shown = [name for name in files if not name.startswith(".")]
        yield Path(folder).relative_to(root).as_posix(), shown


def _is_evenfaces_own(folder: Path, files: Collection[str]) -> bool:
    """Tell a run's figures and the annotators' pictures, which a workspace in the set holds."""
    is_run = "record.json" in files and (folder / "rows" / "videos.parquet").is_file()
    return is_run or folder.match("*labeling/media/subjects")


def _are_frames(paths: list[str]) -> bool:
    if len(paths) < 2 or "frame" not in paths[0].lower():
        return False
    # A name that is not UTF-8 cannot stand in a column of text.
    names = pd.Series([path.encode(errors="replace").decode() for path in paths], dtype="str")
    videos = find_videos_of_frames(names)
    return videos is not None and are_called_frames(names) and videos.equals(get_folders(names))
