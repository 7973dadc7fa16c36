"""How every page's template is filled in."""

from __future__ import annotations

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.documents.text.formatting import capitalize_first
from audit.text import plural, reveal_controls

LOADER = PackageLoader("evenface.pages", ".")
OPTIONS: dict[str, Any] = {
    "autoescape": True,
    "undefined": StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
}
FILTERS = {"plural": plural, "sentence": capitalize_first, "thousands": "{:,}".format}


@cache
def load_environment() -> Environment:
    environment = Environment(loader=LOADER, **OPTIONS)
    environment.filters |= FILTERS
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render_page(template: str, **values: object) -> str:
    """Render a page that stands alone, as one file with its style."""
    return reveal_controls(load_environment().get_template(template).render(**values))


def read_source(name: str) -> str:
    """Read a script or a style sheet."""
    return LOADER.get_source(load_environment(), name)[0]
