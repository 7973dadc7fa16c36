"""Patterns by which Evenface's files with faces are recognised. Released ones never change."""

from __future__ import annotations

import re
from pathlib import Path

THUMBNAIL = rb'<img class="face" src="data:image/jpeg;base64,[^"]*"[^>]*>'
CONTACT_SHEET = rb'(?s)<title>Estimated people</title>.*<button id="save"'
REVIEW_PAGE = rb'(?s)<title>Errors: .*(?:"previewSeconds"|<script id="evenface-cases")'
REVIEW_MEDIA_NAME = r"[0-9a-f]{20}\.(jpg|mp4)"
DEMO_CLIP_NAME = r"(real|fake)/\d{3,}_\d\.mp4"


def has_mark(path: Path, mark: bytes) -> bool:
    return path.is_file() and re.search(mark, path.read_bytes()) is not None


def is_printed_by_us(path: Path) -> bool:
    """Say whether this is a PDF that Evenface made, and that nothing has saved since."""
    if not path.is_file() or path.read_bytes().count(b"%%EOF") != 1:
        return False
    producer, text = _read_pdf(path)
    # Earlier releases printed with a browser.
    return producer.startswith(("Typst", "Skia/PDF")) and _names_an_audit(text)


def is_pdf_with_thumbnails(path: Path) -> bool:
    """Say whether a PDF is a report with photographs. Its figures are drawn, and hold none."""
    return has_mark(path, rb"/DCTDecode") and _names_an_audit(_read_pdf(path)[1])


def _names_an_audit(text: str) -> bool:
    return re.search(r"AuditID[0-9a-f]{12}", text) is not None


def _read_pdf(path: Path) -> tuple[str, str]:
    """Give a PDF's producer, and the text of its first and last two pages without spaces."""
    from pypdf import PdfReader  # Few folders need it.

    try:
        pdf = PdfReader(path)
        pages = [*pdf.pages[:2], *pdf.pages[2:][-2:]]
        text = "".join("".join(page.extract_text().split()) for page in pages)
        return str((pdf.metadata.producer or pdf.metadata.creator) if pdf.metadata else ""), text
    except Exception:  # It may be anybody's PDF, and a damaged one can raise nearly anything.
        return "", ""
