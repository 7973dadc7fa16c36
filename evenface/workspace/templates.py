"""Writing the commented TOML files that users go on to edit."""

from __future__ import annotations

import json
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.files import write_text
from evenface.workspace.config import CONFIG, Config


def write_config(folder: Path, config: Config, found: str) -> None:
    """`found` says in a line what the video set holds."""
    write_toml(folder / CONFIG, config=config, found=found)


def write_toml(path: Path, **values: object) -> None:
    """From the template of that name."""
    environment = Environment(
        loader=PackageLoader("evenface.workspace", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _text, "key": _key}
    write_text(path, environment.get_template(f"{path.name}.jinja").render(**values))


def _text(value: str | Path) -> str:
    # A JSON string is a TOML string.
    return json.dumps(
        value.as_posix() if isinstance(value, Path) else value, ensure_ascii=False
    ).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _text(name)
