"""The files of a run that the app hands out."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePosixPath

from evenface.workspace import layout
from evenface.workspace.stored_run import Run

_FORMATS = {
    ".pdf": "PDF",
    ".docx": "Word",
    ".html": "HTML",
    ".md": "Markdown",
    ".xlsx": "Excel",
    ".csv": "CSV",
    ".json": "JSON",
}


@dataclass(frozen=True)
class Download:
    title: str
    about: str
    files: dict[str, str]
    """The name of each file within the run, by its format."""

    @property
    def is_document(self) -> bool:
        """Whether it is written from the statements too, and so can be out of date."""
        return any(map(layout.is_document, self.files.values()))


def list_downloads(run: Run) -> list[Download]:
    cards = layout.name_cards(run.record.detector_names)
    offered = [
        ("Summary", "The answer, on one or two pages.", [layout.SUMMARY_PDF, layout.SUMMARY_DOCX]),
        (
            "Report",
            "The summary, with the evidence and the method.",
            layout.in_every_format(layout.REPORT_MARKDOWN),
        ),
        *(
            (f"Model card of {name}", "How this detector did.", layout.in_every_format(card))
            for name, card in cards.items()
        ),
        ("Datasheet", "What the set holds, and how it was made.", list(layout.DATASHEET_FILES)),
        ("Tables", "The report’s figures, for a spreadsheet.", [layout.WORKBOOK]),
        ("Results", "A row for each comparison.", [layout.RESULTS]),
        ("Rates", "A row for each rate of each group.", [layout.RATES]),
        ("Operating points", "The rates at other thresholds.", [layout.POINTS]),
        ("Record", "All that the documents are made from. It is what is signed.", [layout.RECORD]),
    ]
    downloads = []
    for title, about, names in offered:
        present = {
            PurePosixPath(name).suffix: name for name in names if (run.folder / name).exists()
        }
        if files := {
            kind: present[suffix] for suffix, kind in _FORMATS.items() if suffix in present
        }:
            downloads.append(Download(title, about, files))
    return downloads
