"""Text for the terminal."""

from __future__ import annotations

import re
import shlex
import shutil
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evenface.arguments import format_command

_ANY_WIDTH = 100_000


def make_printable(text: str) -> str:
    """Replace control characters.

    Names come from users' files, and control characters in them would drive the terminal.
    """
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def say(text: str = "") -> None:
    print(make_printable(text))


def format_own_command(*arguments: str | Path) -> str:
    """Write out a command that works in this shell, even if `evenface` is not on its PATH."""
    own = Path(sysconfig.get_path("scripts"), "evenface")
    if shutil.which("evenface") or not own.exists():
        return format_command(*arguments)
    program = own.relative_to(Path.cwd()) if own.is_relative_to(Path.cwd()) else own
    return shlex.join(map(str, (program, *arguments)))


def say_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print aligned columns. No cell is wrapped or cut, so that the output can be searched."""
    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(Text(make_printable(header)))
    for row in rows:
        table.add_row(*(Text(make_printable(cell)) for cell in row))
    console = Console(width=_ANY_WIDTH, color_system=None)
    with console.capture() as captured:
        console.print(table)
    for line in captured.get().splitlines():
        say(line.rstrip())
