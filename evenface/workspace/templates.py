"""Writing the commented TOML files that users go on to edit."""

from __future__ import annotations

import json
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.nouns import NOUNS


def render_toml(name: str, **values: object) -> str:
    """Fill in the template of the file with this name."""
    environment = Environment(
        loader=PackageLoader("evenface.workspace", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _quote_string, "key": _quote_key}
    environment.globals["NOUNS"] = NOUNS
    return environment.get_template(f"{name}.jinja").render(**values)


def _quote_string(value: str | Path) -> str:
    text = value.as_posix() if isinstance(value, Path) else value
    # A JSON string is a TOML string.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _quote_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quote_string(name)
