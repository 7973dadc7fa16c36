"""Knowing Evenface's files by their content, in a folder that has no ledger.

The first release kept none. The marks below are those that it left, so they never change. A file
that is in doubt is not claimed, which at worst asks its owner to move it.
"""

from __future__ import annotations

import json
import re
import sqlite3
import tomllib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from audit.record.comparison import COLUMNS
from detectors.errors import UnreadableVideo
from detectors.system.cache import sha256_of
from evenface.readers.video_set import MANIFEST
from evenface.workspace import layout
from evenface.workspace.ledger import Entry

SECONDS_TO_RENDER = 600
"""A run's documents are written together. One that is this much newer than another was edited."""

_TABLES = ("videos", "scores", "people", "votes", "stressed")
_MARKS = {
    layout.REPORT: rb"every figure on this page in record\.json\. Audit ID \w{12}\.</p>",
    layout.DATASHEET: rb"Figures are computed by Evenface; all other answers are the auditor",
    layout.CROISSANT: rb'"rai:personalSensitiveInformation": \[\s+"faces"',
}
_CARD_MARK = rb"(?s), made by Evenface\.\r?\n.*\nAudit ID \w{12}\."
_HISTORY_MARK = rb"(?s): all runs</title>.*To test a change, use .{1,3}evenface compare"
_FACE_MARK = rb'<img class="face"'
_ENCODER_MARK = rb"(?s)x264 - core .{0,400} subme=2 .{0,200} threads=1 .{0,500} crf=20\.0 "
_CLIP_NAME = r"(real|fake)/\d{3,}_\d\.mp4"
_CLIP_FRAMES = 5
_CHECKPOINT_NAME = r"\d+-.+-(reweighted|worst-group)(\.pt|/config\.json|/model\.safetensors)"


def recognise(folder: Path) -> dict[str, Entry]:
    """Return a ledger's entries for the files that Evenface evidently made in `folder`."""
    finders: tuple[Callable[[Path], Iterator[str]], ...] = (
        _run_files,
        _documents,
        _anonymous_documents,
        _history,
        _scores,
        _labels,
        _checkpoints,
        _demo_settings,
        _demo_videos,
    )
    names: list[str] = []
    for finder in finders:
        # What is missing or cannot be read is not claimed.
        with suppress(OSError, ValueError, LookupError, TypeError, sqlite3.Error):
            for name in finder(folder):
                names.append(name)
    return {
        name: Entry(sha256=sha256_of(folder / name), shows_faces=_shows_faces(folder / name))
        for name in names
        if (folder / name).is_file()
    }


def _bears(path: Path, mark: bytes) -> bool:
    return path.is_file() and re.search(mark, path.read_bytes()) is not None


def _shows_faces(path: Path) -> bool:
    if path.name in (layout.REPORT, layout.PDF):
        return _bears(path.with_name(layout.REPORT), _FACE_MARK)
    return path.suffix == ".mp4"


def _record(folder: Path) -> dict[str, Any]:
    record: dict[str, Any] = json.loads((folder / layout.RECORD).read_bytes())
    if "evenface" not in record["packages"] or "provenance" not in record:
        raise ValueError("it is another program's record")
    return record


def _run_files(folder: Path) -> Iterator[str]:
    rows = [row for detector in _record(folder)["detectors"] for row in detector["comparisons"]]
    yield layout.RECORD
    yield from map(layout.rows_file, _TABLES)
    results = _text_table(folder / layout.RESULTS)
    same_shape = len(results) == len(rows) and all(_columns(row) == list(results) for row in rows)
    if same_shape and all(
        _is_written_as(row[name], cell)
        for row, written in zip(rows, results.to_dict("records"), strict=True)
        for name, cell in written.items()
    ):
        yield layout.RESULTS


def _columns(row: dict[str, Any]) -> list[str]:
    return [name for name in row if name in COLUMNS]


def _is_written_as(value: object, cell: str) -> bool:
    if value == "Infinity" or value == "-Infinity":
        return cell in (value, str(float(value)))
    if isinstance(value, bool):
        return cell == str(value).lower()
    text = "" if value is None else str(value)
    return cell in (text, f"'{text}")


def _documents(folder: Path) -> Iterator[str]:
    names = [name for name, mark in _MARKS.items() if _bears(folder / name, mark)]
    cards = sorted((folder / layout.CARDS).glob("*.md"))
    names += [f"{layout.CARDS}/{card.name}" for card in cards if _bears(card, _CARD_MARK)]
    if len(names) == 1 and not layout.is_run(folder):
        return  # One document by itself is somebody's copy.
    if layout.REPORT in names and _is_printed_report(folder / layout.PDF):
        names.append(layout.PDF)
    written = {name: (folder / name).stat().st_mtime for name in names}
    first = min(written.values(), default=0)
    yield from (name for name in names if written[name] - first < SECONDS_TO_RENDER)


def _is_printed_report(path: Path) -> bool:
    """Whether a browser printed a report to this file, and no program has saved it since."""
    if not path.is_file() or path.read_bytes().count(b"%%EOF") != 1:
        return False
    from pypdf import PdfReader  # Few folders need it.
    from pypdf.errors import PyPdfError

    try:
        pdf = PdfReader(path)
        producer = pdf.metadata.producer if pdf.metadata else None
        ending = "".join("".join(page.extract_text().split()) for page in pdf.pages[-2:])
    except PyPdfError:
        return False
    return str(producer).startswith("Skia/PDF") and "record.json.AuditID" in ending


def _anonymous_documents(folder: Path) -> Iterator[str]:
    return (f"{layout.ANONYMOUS}/{name}" for name in _documents(folder / layout.ANONYMOUS))


def _history(folder: Path) -> Iterator[str]:
    if _bears(folder / layout.HISTORY, _HISTORY_MARK):
        yield layout.HISTORY


def _scores(folder: Path) -> Iterator[str]:
    """Claim the table of scores if it has our columns, and only scores from the store beside it."""
    stored = {score for (score,) in _query(folder, "SELECT score FROM scores")}
    table = _text_table(folder / layout.SCORES)
    ends = [*table.columns[:5], table.columns[-1]]
    if ends != ["video", "detector", "score", "status", "faces", "detail"]:
        return
    if all(float(score) in stored for score in table["score"] if score):
        yield layout.SCORES


def _labels(folder: Path) -> Iterator[str]:
    """Claim the agreed labels if each is a vote or a decision in the workspace's store."""
    labels = _text_table(folder / layout.LABELS).melt("person")
    given = "SELECT person, attribute, value FROM"
    rows = _query(folder.parent, f"{given} answers UNION {given} decisions")
    known = {(person, attribute, value.casefold()) for person, attribute, value in rows}
    if all(
        value in ("", "unknown") or (person, attribute, value.casefold()) in known
        for person, attribute, value in labels.itertuples(index=False)
    ):
        yield layout.LABELS


def _checkpoints(folder: Path) -> Iterator[str]:
    if folder.name == layout.FINETUNED:
        names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        yield from (name for name in names if re.fullmatch(_CHECKPOINT_NAME, name))


def _demo_settings(folder: Path) -> Iterator[str]:
    if not (folder / layout.DEMO_MARKER).exists():
        return
    yield from _inputs_of_first_run(folder, folder, (layout.PEOPLE, layout.DEMO_WEIGHTS))
    if _is_demo_config(folder / layout.CONFIG, _record(layout.run_folders(folder)[0])):
        yield layout.CONFIG


def _is_demo_config(path: Path, record: dict[str, Any]) -> bool:
    """Whether it has only the keys that the demo writes, with the values of the first run."""
    config = tomllib.loads(path.read_text(encoding="utf-8"))
    policy = config.pop("policy")
    detectors = config.pop("detectors")
    written = {key: record["provenance"][key] for key in ("title", "about")}
    written |= {"format": 1, "videos": layout.DEMO_VIDEOS, "people": layout.PEOPLE}
    audited = record["policy"]["attributes"]
    return (
        config == written
        and list(detectors) == [detector["name"] for detector in record["detectors"]]
        and all(stated.keys() <= {"weights"} for stated in detectors.values())
        and policy.keys() <= {"attributes", "trained_on_train"}
        and policy["attributes"].keys() == audited.keys()
        and all(
            stated.items() <= audited[name].items() for name, stated in policy["attributes"].items()
        )
    )


def _demo_videos(folder: Path) -> Iterator[str]:
    if not (folder / layout.DEMO_MARKER).exists() or layout.is_workspace(folder):
        return
    from detectors.video.decode import probe  # Loads FFmpeg.

    for path in sorted(folder.glob("*/*.mp4")):
        name = path.relative_to(folder).as_posix()
        if re.fullmatch(_CLIP_NAME, name) and _bears(path, _ENCODER_MARK):
            with suppress(UnreadableVideo):
                if probe(path).frames == _CLIP_FRAMES:
                    yield name
    yield from _inputs_of_first_run(folder.parent, folder, (MANIFEST,))


def _inputs_of_first_run(workspace: Path, folder: Path, names: tuple[str, ...]) -> Iterator[str]:
    """Claim those of the demo's files that still have the hash which its own run recorded."""
    inputs = _record(layout.run_folders(workspace)[0])["provenance"]["inputs"]
    hashes = {file["sha256"] for file in inputs}
    present = (name for name in names if (folder / name).is_file())
    return (name for name in present if sha256_of(folder / name) in hashes)


def _text_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, na_filter=False)


def _query(workspace: Path, query: str) -> list[Any]:
    read_only = f"{(workspace / layout.STORE).resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(read_only, uri=True)) as database:
        return database.execute(query).fetchall()
