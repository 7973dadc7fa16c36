"""Knowing Evenface's files by their content, in a folder that has no ledger.

The first release kept none, and a copy without hidden files has lost it. A mark shows that Evenface
made a file, and not that nobody has edited it. So the tables and pages that people edit get no
hash, and are set aside if they differ from what replaces them.
"""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from detectors.errors import UnreadableVideo
from detectors.system.files import hash_file
from evenface.readers.sets.video_set import MANIFEST
from evenface.workspace import layout, marks
from evenface.workspace.ledger import Entry
from evenface.workspace.marks import has_mark

_TABLES = ("videos", "scores", "people", "votes", "stressed")
_FIGURE_NAME = r"(finding|ranking|rates|scores|det|remedies|trend)(-.*)?\.(png|svg)"
_ENCODER_MARK = rb"(?s)x264 - core .{0,400} subme=2 .{0,200} threads=1 .{0,500} crf=20\.0 "
_CLIP_FRAMES = 5
_CHECKPOINT_NAME = r"\d+-.+-(reweighted|worst-group)(\.pt|/config\.json|/model\.safetensors)"
_CARD_MARK = rb"(?s)\A(?=.*\nAudit ID \w{12}[.,]).*, made by Evenface\.\r?\n"
_DOCUMENT_MARKS = {
    layout.REPORT: rb"(?s)record\.json\..{0,400}Audit ID \w{12}\.",
    layout.DATASHEET: rb"Figures are computed by Evenface; all other answers are the auditor",
    layout.CROISSANT: rb'"rai:personalSensitiveInformation": \[\s+"(faces|voices)"',
}
# A spreadsheet may have put quotes, other separators and a byte order mark into a table's header.
_OUTPUT_MARKS = {
    layout.HISTORY: rb"(?s): all runs</title>.*To test a change, use .{1,3}evenface compare",
    layout.DISPUTES: rb"<title>Disputed people</title>",
    layout.SCORES: rb"\A\W*video\W+detector\W+score\W+status\W+faces\W[^\n]*\bdetail\b",
    layout.MEASUREMENTS: rb"\A\W*video\W[^\n]*bits_per_pixel[^\n]*skin_lightness",
    layout.PAIRS: rb"\A\W*first\W+second\W+distance\W+doubt\b",
    layout.LEAKS: rb"\A\W*person\W+same_as\W+splits\b",
    layout.MATCHED: rb"\A\W*video\W[^\n]*id_source[^\n]*stricter_face_id",
}

_Finder = Callable[[Path], Iterator[str]]


def recognise(folder: Path) -> dict[str, Entry]:
    """Return a ledger's entries for the files that Evenface evidently made in `folder`."""
    editable = _run_finders(
        folder, _find_run_tables, _find_documents, _find_other_outputs, _find_labels
    )
    as_made = _run_finders(
        folder,
        _find_record_and_rows,
        _find_pdfs,
        _find_face_pages,
        _find_checkpoints,
        _find_demo_settings,
        _find_demo_videos,
    )
    hashes = dict.fromkeys(editable, "") | {name: hash_file(folder / name) for name in as_made}
    return {
        name: Entry(sha256=sha256, shows_faces=_shows_faces(folder / name))
        for name, sha256 in hashes.items()
    }


def _run_finders(folder: Path, *finders: _Finder) -> list[str]:
    names = []
    for finder in finders:
        # What is missing or cannot be read is not claimed.
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            for name in finder(folder):
                if (folder / name).is_file():
                    names.append(name)
    return names


def _shows_faces(path: Path) -> bool:
    if path.name == layout.REPORT:
        return has_mark(path, marks.THUMBNAIL)
    if path.name == layout.PDF:
        return marks.is_pdf_with_thumbnails(path)
    return path.suffix == ".mp4" or layout.is_contact_sheet(path.name)


def _read_record(folder: Path) -> dict[str, Any]:
    record: dict[str, Any] = json.loads((folder / layout.RECORD).read_bytes())
    if "evenface" not in record["packages"] or "provenance" not in record:
        raise ValueError("it is another program's record")
    return record


def _find_record_and_rows(folder: Path) -> Iterator[str]:
    _read_record(folder)
    yield layout.RECORD
    yield from map(layout.rows_file, _TABLES)
    if has_mark(folder / layout.FOLLOW_UPS, rb'\A\{"format":\d+,"record":"[0-9a-f]{64}"'):
        yield layout.FOLLOW_UPS


def _find_run_tables(folder: Path) -> Iterator[str]:
    _read_record(folder)
    always = layout.RESULTS, layout.RATES, layout.POINTS
    names = *always, layout.LIMITS, layout.RANKING, layout.STRESS
    return (name for name in names if has_mark(folder / name, rb"\A\W*detector\W"))


def _find_documents(folder: Path) -> Iterator[str]:
    yield from _find_document_set(folder)
    anonymous = _find_document_set(folder / layout.ANONYMOUS)
    yield from (f"{layout.ANONYMOUS}/{name}" for name in anonymous)


def _find_document_set(folder: Path) -> list[str]:
    names = [name for name, mark in _DOCUMENT_MARKS.items() if has_mark(folder / name, mark)]
    cards = sorted((folder / layout.CARDS).glob("*.md"))
    cards = [card for card in cards if has_mark(card, _CARD_MARK)]
    if len(names) + len(cards) == 1 and not layout.is_run(folder):
        return []  # One document by itself is somebody's copy.
    if cards or layout.REPORT in names:  # Only a whole set has these, which bear no mark.
        names += [layout.PDF, layout.REPORT_DOCX, layout.REPORT_MARKDOWN, layout.WORKBOOK]
        names += [layout.SUMMARY_PDF, layout.SUMMARY_DOCX]
        figures = (path.name for path in (folder / layout.FIGURES).glob("*"))
        names += [
            f"{layout.FIGURES}/{name}" for name in figures if re.fullmatch(_FIGURE_NAME, name)
        ]
    texts = [f"{layout.CARDS}/{card.name}" for card in cards]
    texts += [layout.DATASHEET] if layout.DATASHEET in names else []
    return [*names, *(name for text in texts for name in layout.in_every_format(text))]


def _find_pdfs(folder: Path) -> Iterator[str]:
    pdfs = (name for name in _find_documents(folder) if name.endswith(".pdf"))
    return (name for name in pdfs if marks.is_printed_by_us(folder / name))


def _find_face_pages(folder: Path) -> Iterator[str]:
    for path in folder.glob("*.html"):
        if layout.is_contact_sheet(path.name) and has_mark(path, marks.CONTACT_SHEET):
            yield path.name
    if has_mark(folder / layout.REVIEW, marks.REVIEW_PAGE):
        yield layout.REVIEW
    for path in folder.glob(layout.review_file("*")):
        if re.fullmatch(marks.REVIEW_MEDIA_NAME, path.name):
            yield layout.review_file(path.name)


def _find_other_outputs(folder: Path) -> Iterator[str]:
    return (name for name, mark in _OUTPUT_MARKS.items() if has_mark(folder / name, mark))


def _find_labels(folder: Path) -> Iterator[str]:
    if (folder / layout.SUBJECTS).is_dir() and has_mark(folder / layout.LABELS, rb"\A\W*person\W"):
        yield layout.LABELS


def _find_checkpoints(folder: Path) -> Iterator[str]:
    if folder.name == layout.FINETUNED:
        names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        yield from (name for name in names if re.fullmatch(_CHECKPOINT_NAME, name))


def _find_demo_settings(folder: Path) -> Iterator[str]:
    if not (folder / layout.DEMO_MARKER).exists():
        return
    yield from _find_first_run_inputs(folder, folder, (layout.PEOPLE, layout.DEMO_WEIGHTS))
    if _is_demo_config(folder / layout.CONFIG, _read_record(layout.list_runs(folder)[0])):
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


def _find_demo_videos(folder: Path) -> Iterator[str]:
    names = (path.relative_to(folder).as_posix() for path in sorted(folder.glob("*/*_?.mp4")))
    clips = [name for name in names if re.fullmatch(marks.DEMO_CLIP_NAME, name)]
    if not clips and not (folder / layout.DEMO_MARKER).exists():
        return
    from detectors.video.decode import probe  # Loads FFmpeg.

    for name in clips:
        if has_mark(path := folder / name, _ENCODER_MARK):
            with suppress(UnreadableVideo):
                if probe(path).frames == _CLIP_FRAMES:
                    yield name
    yield from _find_first_run_inputs(folder.parent, folder, (MANIFEST,))


def _find_first_run_inputs(workspace: Path, folder: Path, names: tuple[str, ...]) -> Iterator[str]:
    """List those of the demo's files that still have the hash which its first run recorded."""
    inputs = _read_record(layout.list_runs(workspace)[0])["provenance"]["inputs"]
    hashes = {file["sha256"] for file in inputs}
    present = (name for name in names if (folder / name).is_file())
    return (name for name in present if hash_file(folder / name) in hashes)
