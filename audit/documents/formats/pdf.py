"""A document as a tagged PDF, set by Typst.

The blocks reach the template as JSON, so no text is ever read as Typst's markup. Nothing is written
to the disk, where the faces of a report could be left behind.
"""

from __future__ import annotations

import io
import json
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path

import typst
from pypdf import PdfReader

from audit.documents.blocks import Document, Picture
from audit.documents.figures.canvas import BUNDLED_FONTS, register_fallback_fonts
from audit.documents.figures.gallery import Gallery
from audit.documents.text.tables import Cell
from audit.text import reveal_controls

_TEMPLATE = Path(__file__).with_name("page.typ")
_FONTS = "Libertinus Serif", "DejaVu Sans"
"""The first comes with Typst and the second with Matplotlib, so pages break alike everywhere."""


def render_pdf(document: Document, gallery: Gallery) -> bytes:
    content = json.dumps(_make_plain(document.prepare("paper"), gallery), ensure_ascii=False)
    # Left to itself, Typst may choose Matplotlib's font of placeholders over one that has a letter.
    fonts = json.dumps([*_FONTS, *register_fallback_fonts(content)])
    return typst.compile(
        _TEMPLATE,
        font_paths=_load_fonts(),
        sys_inputs={"document": content, "fonts": fonts},
        timestamp=document.created,
    )


def count_pages(pdf: bytes) -> int:
    return len(PdfReader(io.BytesIO(pdf)).pages)


@cache
def _load_fonts() -> typst.Fonts:
    return typst.Fonts(font_paths=[BUNDLED_FONTS])


def _make_plain(value: object, gallery: Gallery) -> object:
    """Turn blocks into what JSON holds. Each has its class's name as its `kind`."""
    match value:
        case Cell():
            small = reveal_controls(value.small)
            return vars(value) | {"text": reveal_controls(value), "small": small}
        case str():
            return reveal_controls(value)
        case bytes():
            return list(value)
        case list() | tuple():
            return [_make_plain(each, gallery) for each in value]
        case Picture():
            return {
                "svg": gallery.svg(value).decode(),
                "inches": gallery.width(value),
                "description": reveal_controls(value.description),
            }
        case _ if is_dataclass(value):
            fields = {name: _make_plain(each, gallery) for name, each in vars(value).items()}
            return fields | {"kind": type(value).__name__}
    return value if isinstance(value, int | float) else None
