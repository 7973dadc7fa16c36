"""Writing a commented `audit.toml`."""

from __future__ import annotations

import json
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.files import write_text
from evenface.config import CONFIG, Config


def write_config(folder: Path, config: Config, found: str) -> None:
    """`found` says in a line what the video set holds."""
    environment = Environment(
        loader=PackageLoader("evenface", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _text, "key": _key}
    template = environment.get_template("audit.toml.jinja")
    write_text(folder / CONFIG, template.render(config=config, found=found))


def _text(value: str | Path) -> str:
    # A JSON string is a TOML string.
    return json.dumps(value.as_posix() if isinstance(value, Path) else value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _text(name)
