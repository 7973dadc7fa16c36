"""Naming the files that a workspace audits."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Literal

import pandas as pd

from audit.nouns import Medium
from detectors.external.declarations import NamedDeclaration
from detectors.video.formats import SOUND_TYPES, is_video
from evenface.errors import InputError
from evenface.readers.formats.header import USUAL_ATTRIBUTES
from evenface.readers.sets.medium import infer_medium
from evenface.readers.sets.spreadsheets import TABLE_SUFFIXES, find_manifest, list_spreadsheets
from evenface.readers.sets.video_set import read_folder
from evenface.readers.settings import validate_settings
from evenface.web.setup import edits
from evenface.web.setup.sheets import GROUPS, NOT_USED, Sheet, list_tables, read_sheet
from evenface.workflows.init import init
from evenface.workspace import layout
from evenface.workspace.config import Config, edit_config, make_relative, read_config
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.templates import render_toml
from evenface.workspace.toml_edits import set_value
from labeling.files import write_atomically

Source = Literal["videos", "scores", "manifest", "people"]
"""The keys of `audit.toml` that name them."""

MOST_LISTED = 200


@dataclass(frozen=True)
class Listing:
    """What a folder offers to pick."""

    folders: list[str]
    tables: list[str]
    clips: int
    left_out: int


def list_folder(folder: Path) -> Listing:
    entries = [each for each in os.scandir(folder) if not each.name.startswith((".", "~"))]
    entries = [each for each in entries if each.name.isprintable()]
    folders = sorted(each.name for each in entries if each.is_dir(follow_symlinks=False))
    files = [Path(each.name) for each in entries if each.is_file()]
    tables = sorted(file.name for file in files if _is_table(file))
    clips = sum(is_video(file) or file.suffix.lower() in SOUND_TYPES for file in files)
    left_out = sum(len(names[MOST_LISTED:]) for names in (folders, tables))
    return Listing(folders[:MOST_LISTED], tables[:MOST_LISTED], clips, left_out)


def list_weights(folder: Path) -> list[str]:
    """List the files in a folder that are named like a detector's weights."""
    suffixes = ".h5", ".pt", ".pth", ".onnx", ".safetensors"
    return sorted(each.name for each in folder.iterdir() if each.suffix in suffixes)[:MOST_LISTED]


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def keep_upload(folder: Path, name: str, content: IO[bytes]) -> Path:
    """Put a copy of a table into the workspace, under a name that is free."""
    file = Path(name.replace("\\", "/").rpartition("/")[2].lstrip("."))
    _require_table(file)
    folder.mkdir(parents=True, exist_ok=True)
    names = (file.name if n == 1 else f"{n}-{file.name}" for n in count(1))
    # `run` writes a table of its own under that name.
    free = (folder / each for each in names if each != layout.SCORES)
    path = next(each for each in free if not os.path.lexists(each))
    with write_atomically(path) as partial, partial.open("wb") as copy:
        shutil.copyfileobj(content, copy)
    return path


def _require_table(path: Path) -> None:
    if not _is_table(path):
        raise InputError(
            f"{path.name} is no table. Use one that ends in {', '.join(TABLE_SUFFIXES)}."
        )


def choose_source(folder: Path, source: Source, path: Path) -> None:
    """Name a file or a folder in the workspace's settings, which are written if there are none."""
    if not path.exists():
        raise InputError(f"There is nothing at {path}. Check the path.")
    if not (path.is_dir() and source in ("videos", "scores")):
        _require_table(path)
    if layout.is_workspace(folder):
        replace_source(folder, source, make_relative(path, folder).as_posix())
    elif source == "videos":
        _begin_with_videos(folder, path)
    else:
        _begin_with_scores(folder, path)


def replace_source(folder: Path, source: Source, path: str | None) -> None:
    before = _read_sheets(folder, read_config(folder)[0])
    with edit_config(folder) as values:
        set_value(values, [source], path)
        if source == "videos" and not (path and (folder / path).is_dir()):
            values.pop("manifest", None)
        after = _read_sheets(folder, validate_settings(Config, values, layout.CONFIG))
        edits.forget_absent_columns(values, after, before)
    if source == "people" and path:
        _compare_usual_columns(folder)


def start_over(folder: Path) -> None:
    """Move the settings aside, so that other data can be audited here. Runs and scores stay."""
    aside = folder / layout.SET_ASIDE
    OwnedFolder(folder).require_replaceable([])  # It refuses a link in place of that folder.
    aside.mkdir(exist_ok=True)
    names = (aside / f"audit-{number}.toml" for number in count(1))
    (folder / layout.CONFIG).rename(next(name for name in names if not os.path.lexists(name)))


def _begin_with_videos(folder: Path, path: Path) -> None:
    try:
        init(path, out=folder)
    except InputError:
        # Its spreadsheet cannot be read as it is. The page then asks what the columns mean.
        found = read_folder(path) if path.is_dir() else None
        config = Config(
            videos=make_relative(path, folder),
            manifest=found and _guess_manifest(folder, path, found.videos["video"]),
            detectors={} if found and found.is_of_sound else {"mesonet": NamedDeclaration()},
        )
        _write_config(folder, config, found.medium if found else "video")


def _guess_manifest(folder: Path, videos: Path, names: pd.Series[str]) -> Path | None:
    sheets = list_spreadsheets([videos, videos.resolve().parent], {layout.MEASUREMENTS})
    with suppress(InputError):
        if found := find_manifest(sheets, names):
            return make_relative(found[0], folder)
    return None


def _begin_with_scores(folder: Path, path: Path) -> None:
    config = Config(scores=make_relative(path, folder))
    names = [c.cells for sheet in _read_sheets(folder, config) for c in sheet.find("video")]
    medium = infer_medium(names[0].dropna()) if names else "video"
    _write_config(folder, config, medium)
    if medium != "video":
        with edit_config(folder) as values:
            values["medium"] = medium


def _write_config(folder: Path, config: Config, medium: Medium) -> None:
    text = render_toml(layout.CONFIG, config=config, found="", medium=medium)
    OwnedFolder(folder).write({layout.CONFIG: text})
    _compare_usual_columns(folder)


def _compare_usual_columns(folder: Path) -> None:
    """Compare the columns that are headed as race, gender and the like, as `init` does."""
    sheets = _read_sheets(folder, read_config(folder)[0])
    with edit_config(folder) as values:
        for sheet in sheets:
            for column in sheet.find(NOT_USED):
                if column.attribute in USUAL_ATTRIBUTES:
                    edits.use_column(values, sheets, sheet, column, GROUPS)


def _read_sheets(folder: Path, config: Config) -> list[Sheet]:
    """Read the tables that can be read. The page says what is wrong with the others."""
    sheets = []
    for kind, path in list_tables(folder, config):
        with suppress(InputError):
            sheets.append(read_sheet(kind, path, config, config.policy))
    return sheets
