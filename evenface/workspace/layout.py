"""Where everything lies in a workspace and in a run. No other module spells these names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from audit.text import make_file_stems

# In a workspace.
CONFIG = "audit.toml"
STATEMENTS = "statements.toml"
STORE = "evenface.sqlite"
SCORES = "scores.csv"
MEASUREMENTS = "measurements.csv"
HISTORY = "history.html"
PEOPLE = "people.csv"
RUNS = "runs"
FINETUNED = "finetuned"
MATCHING = "matching"
LABELLING = "labeling"
LABELLING_IF_TAKEN = "evenface-labeling"
JOBS = ".evenface/jobs"

# In its folder for labelling.
LABELS = "labels.csv"
DISPUTES = "disputes.html"
SECRETS = "secrets.json"
SERVER_DATA = "server"
SERVER_EXPORTS = (f"{SERVER_DATA}/export", f"{SERVER_DATA}/media/export")
SERVER_LOG = "server.log"
MEDIA = "media"
SUBJECTS = f"{MEDIA}/subjects"

# In its folder for matching, and in one that `match` writes to.
MATCHED = "manifest.csv"
PAIRS = "pairs.csv"
LEAKS = "leaks.csv"
ANY_DECISIONS = "decisions*.csv"
EMBEDDINGS = ".evenface/embeddings.sqlite"

# In the demo's workspace.
DEMO_MARKER = ".evenface-demo"
DEMO_VIDEOS = "videos"
DEMO_WEIGHTS = "tinynet.pt"

# In a run.
RECORD = "record.json"
FOLLOW_UPS = "follow-ups.json"
RESULTS = "results.csv"
RATES = "rates.csv"
POINTS = "operating_points.csv"
LIMITS = "limits.csv"
RANKING = "ranking.csv"
STRESS = "stress.csv"
TREND = "trend.csv"
ROWS = "rows"
CELLS = "cells"
REPORT = "report.html"
PDF = "report.pdf"
REPORT_DOCX = "report.docx"
REPORT_MARKDOWN = "report.md"
SUMMARY_PDF = "summary.pdf"
SUMMARY_DOCX = "summary.docx"
WORKBOOK = "tables.xlsx"
FIGURES = "figures"
DATASHEET = "datasheet.md"
CROISSANT = "croissant.json"
CARDS = "model-cards"
ANONYMOUS = "anonymous"
REVIEW = "review/index.html"
COPIES_WITH_FACES = ".evenface/copies-with-faces.txt"

# In every folder that Evenface writes to.
HIDDEN = ".evenface"
LEDGER = ".evenface/files.json"
NEXT_LEDGER = ".evenface/next.json"
STAGED = ".evenface/staged"
SCRATCH = ".evenface/scratch"
SET_ASIDE = "set-aside"
GITIGNORE = ".gitignore"


def lock_file(folder: Path, doing: str) -> Path:
    return folder / f".{doing}.lock"


def rows_file(table: str) -> str:
    return f"{ROWS}/{table}.parquet"


def cells_file(table: str) -> str:
    return f"{CELLS}/{table}.parquet"


def review_file(name: str) -> str:
    return f"review/media/{name}"


def is_review_file(name: str) -> bool:
    return name.startswith("review/")


def is_contact_sheet(name: str) -> bool:
    """Say whether this is a page of faces that an earlier release's matching wrote."""
    return re.fullmatch(r"contact-sheet(-\d+)?\.html", name) is not None


def name_cards(detectors: Iterable[str]) -> dict[str, str]:
    """Name each detector's model card in Markdown."""
    return {name: f"{CARDS}/{stem}.md" for name, stem in make_file_stems(detectors).items()}


def in_every_format(markdown: str) -> list[str]:
    """Name a document's files: its Markdown, and then its HTML, PDF and Word."""
    return [markdown.removesuffix(".md") + suffix for suffix in (".md", ".html", ".pdf", ".docx")]


DATASHEET_FILES = *in_every_format(DATASHEET), CROISSANT
_SINGLE_DOCUMENTS = (
    SUMMARY_PDF,
    SUMMARY_DOCX,
    *in_every_format(REPORT_MARKDOWN),
    WORKBOOK,
    *DATASHEET_FILES,
)


def list_documents(detectors: Iterable[str]) -> list[str]:
    """List the documents of a run of these detectors, apart from the figures."""
    cards = name_cards(detectors).values()
    return [*_SINGLE_DOCUMENTS, *(name for card in cards for name in in_every_format(card))]


def is_document(name: str) -> bool:
    """Say whether a name within a folder is one of the documents rendered from a record."""
    return name in _SINGLE_DOCUMENTS or name.startswith((f"{CARDS}/", f"{FIGURES}/"))


def is_output(name: str) -> bool:
    """Say whether a name is a table or a page that people open, and that can be made again."""
    tables = SCORES, MEASUREMENTS, LABELS, MATCHED, PAIRS, LEAKS, RESULTS, RATES, RANKING, STRESS
    return (
        name in (*tables, POINTS, LIMITS, TREND, HISTORY, DISPUTES)
        or is_document(name.removeprefix(f"{ANONYMOUS}/"))
        or is_contact_sheet(name)
        or is_review_file(name)
    )


def is_workspace(folder: Path) -> bool:
    return (folder / CONFIG).is_file()


def is_run(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def find_workspace(run: Path) -> Path | None:
    """Find the workspace that has this folder among its runs."""
    runs = run.resolve().parent
    return runs.parent if runs.name == RUNS and is_workspace(runs.parent) else None


def statements_path(run: Path) -> Path:
    """Find a run's statements. A workspace's runs share one file, unless a run has its own."""
    own = run / STATEMENTS
    return own if own.exists() else (find_workspace(run) or run) / STATEMENTS


def list_runs(workspace: Path) -> list[Path]:
    """List a workspace's finished runs, oldest first."""
    finished = [
        folder
        for folder in _list_numbered_folders(workspace)
        if is_run(folder) or (folder / NEXT_LEDGER).exists()
    ]
    return sorted(finished, key=lambda folder: int(folder.name))


def next_run_folder(workspace: Path) -> Path:
    """Name the folder of a new run. One that a failed attempt left without files is used again."""
    taken = [
        folder
        for folder in _list_numbered_folders(workspace)
        if folder.is_file() or any(folder.glob("[!.]*"))
    ]
    last = max((int(folder.name) for folder in taken + list_runs(workspace)), default=0)
    return workspace / RUNS / f"{last + 1:03}"


def _list_numbered_folders(workspace: Path) -> list[Path]:
    return [folder for folder in (workspace / RUNS).glob("*") if folder.name.isdecimal()]
