"""A document as one HTML file, which has no script and needs no network."""

from __future__ import annotations

import base64
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.documents.blocks import Document
from audit.documents.figures.gallery import Gallery
from audit.documents.text.tables import Cell
from audit.text import reveal_controls


def render_html(document: Document, gallery: Gallery) -> str:
    template = _load_environment().get_template("page.html")
    return reveal_controls(template.render(document=document.prepare("screen"), gallery=gallery))


@cache
def _load_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("audit.documents.formats", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["cell"] = Cell.of
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment
