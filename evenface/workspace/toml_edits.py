"""Changing values in a TOML file of the user's, and leaving its comments and its order."""

from __future__ import annotations

import copy
import difflib
import os
import shutil
import tomllib
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from evenface.errors import InputError
from evenface.readers.formats.text import read_text
from evenface.readers.settings import Settings, read_toml
from evenface.workspace.locks import hold_lock
from labeling.files import write_atomically

_TABLES = (
    "detectors",
    "policy",
    "matching",
    "labeling",
    "sign_off",
    "dataset",
    "models",
    "findings",
)
"""The keys that are written as tables. Other mappings, such as `columns`, take one line."""


@contextmanager
def edit_toml(path: Path, check: Callable[[Settings], object]) -> Iterator[Settings]:
    """Yield a file's values, and save those that were changed, unless `check` raises on them."""
    if path.is_symlink():  # The folder may be a stranger's.
        raise InputError(f"{path} is a link, so it is not changed. Put a copy in its place.")
    with hold_lock(path.parent, "writing"):
        before = read_toml(path)
        after = copy.deepcopy(before)
        yield after
        if after == before:
            return
        check(after)
        text = _rewrite(read_text(path).replace("\r\n", "\n"), before, after)
        if text is None:
            raise InputError(
                f"{path} is laid out in a way that Evenface cannot edit. Edit it by hand."
            )
        newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        with write_atomically(path) as partial:
            with partial.open("w", encoding="utf-8", newline=newline) as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(path, partial)


def _rewrite(text: str, before: Settings, after: Settings) -> str | None:
    """Give the text with the new values, or None if it would not be read as just those."""
    with suppress(TOMLKitError, ValueError):
        document = tomlkit.parse(text)
        _apply(document, before, after, ())
        edited = _restore_comments(text, tomlkit.dumps(document))
        if tomllib.loads(edited) == after:
            return edited
    return None


def _apply(
    table: MutableMapping[str, Any], before: Settings, after: Settings, place: tuple[str, ...]
) -> None:
    for key in before.keys() - after.keys():
        del table[key]
    for key, value in after.items():
        is_table = isinstance(value, dict) and value and isinstance(before.get(key), dict)
        # An inline table is written anew, since TOML Kit would add to it without spaces.
        if is_table and not isinstance(table[key], tomlkit.items.InlineTable):
            _apply(table[key], before[key], value, (*place, key))
        elif key not in before or before[key] != value:
            is_inline = isinstance(table.get(key), tomlkit.items.InlineTable)
            table[key] = _make_item(value, (*place, key), is_inline=is_inline)


def _make_item(value: object, place: tuple[str, ...], *, is_inline: bool) -> object:
    if isinstance(value, str):
        return tomlkit.string(value, multiline="\n" in value and value == value.strip())
    if not isinstance(value, dict):
        return value
    is_table = place[0] in _TABLES and (
        len(place) == 1 or place[0] != "policy" or "attributes" in place[-2:]
    )
    is_inline = is_inline or not is_table or (len(place) > 2 and place[0] != "policy")
    table = tomlkit.inline_table() if is_inline else tomlkit.table()
    for key, inner in value.items():
        table[key] = _make_item(inner, (*place, key), is_inline=is_inline)
    return table


def _restore_comments(old: str, new: str) -> str:
    """Put back the comments of deleted keys and tables, which TOML Kit deletes with them."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    lines: list[str] = []
    changes = difflib.SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes()
    for change, old_start, old_end, new_start, new_end in changes:
        if change != "equal":
            comments = (_find_comment(old_lines, number) for number in range(old_start, old_end))
            lines += [each for each in comments if each and new.count(each) < old.count(each)]
        lines += new_lines[new_start:new_end]
    return "\n".join(lines)


def _find_comment(lines: list[str], number: int) -> str | None:
    """Find a line's comment: what follows a `#` and can be cut off without changing a value."""
    line, values = lines[number], tomllib.loads("\n".join(lines))
    for place in (place for place, letter in enumerate(line) if letter == "#"):
        with suppress(tomllib.TOMLDecodeError):
            if (
                tomllib.loads("\n".join([*lines[:number], line[:place], *lines[number + 1 :]]))
                == values
            ):
                return line[place:]
    return None


def set_value(values: Settings, place: list[str], value: object) -> None:
    """Set a key within its tables, or with None take it out."""
    *tables, key = place
    for name in tables:
        if value is None and name not in values:
            return
        values = values.setdefault(name, {})
    if value is None:
        values.pop(key, None)
    else:
        values[key] = value
