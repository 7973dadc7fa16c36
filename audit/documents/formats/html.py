"""A document as one HTML file, which has no script and needs no network."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.documents.blocks import Block, Document, Picture
from audit.documents.figures.gallery import Gallery
from audit.documents.text.tables import Cell
from audit.text import reveal_controls


def render_html(document: Document, gallery: Gallery) -> str:
    def embed(picture: Picture) -> str:
        return f"data:image/svg+xml;base64,{_encode(gallery.svg(picture))}"

    body = render_blocks(document.prepare("screen").blocks, embed)
    template = _load_environment().get_template("page.html")
    return reveal_controls(template.render(document=document, body=body))


def render_blocks(blocks: Iterable[Block], locate: Callable[[Picture], str]) -> str:
    """Render blocks as a part of a page. `locate` gives each picture's address."""
    return _load_environment().get_template("blocks.html").render(content=blocks, locate=locate)


def render_block_style() -> str:
    return _load_environment().get_template("blocks.css").render()


def _encode(content: bytes) -> str:
    return base64.b64encode(content).decode()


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
    environment.filters["base64"] = _encode
    return environment
