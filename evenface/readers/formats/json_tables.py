"""Finding the table in a JSON file: by row, by column, keyed by name, or under other keys."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import pandas as pd

from evenface.errors import InputError, join_some
from evenface.readers.formats.header import (
    FILE_NAME,
    HEAD_OF_THRESHOLD,
    Header,
    normalise_column_name,
)
from evenface.readers.formats.limits import MOST_COLUMNS

DEEPEST = 5
"""How many keys down a table is looked for."""


def load_json(text: str) -> Any:
    """Parse JSON or JSON Lines."""
    loads = json.JSONDecoder(parse_int=_parse_whole_number).decode
    try:
        content = loads(text)
    except json.JSONDecodeError as whole:
        try:
            return [loads(line) for line in text.split("\n") if line.strip()]
        except json.JSONDecodeError:
            raise whole from None
    # FakeFinder's API encodes its answer twice.
    return loads(content) if isinstance(content, str) else content


def _parse_whole_number(digits: str) -> int | Decimal:
    """Guard a long id from `json_normalize`, which rounds integers beside a gap to floats."""
    number = int(digits)
    return number if abs(number) <= 2**53 else Decimal(number)


class TooWide(Exception):
    """A table has too many columns. The arguments are its numbers of rows and columns."""


def _build_frame(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Build a table after checking its width, since rows with keys of their own multiply it."""
    _check_width(rows, len(rows))
    return pd.DataFrame(rows, dtype=object)


def _check_width(names: Iterable[Iterable[Hashable]], rows: int) -> None:
    if (columns := len(set().union(*names))) > MOST_COLUMNS:
        raise TooWide(rows, columns)


def find_table(content: Any, name: str, header: Header, notices: list[str]) -> pd.DataFrame:
    """Choose the table that has most of the columns wanted."""
    try:
        found = dict(_find_tables(content, header, ()))
    except UnicodeError:
        raise
    except ValueError as error:
        raise InputError(f"{name} has columns of different lengths. Export it again.") from error
    if not found and isinstance(content, dict) and content:
        # An object of plain values is one row, or else one value for each name.
        if header.count_known(content):
            found[()] = pd.DataFrame([content], dtype=object)
        else:
            found[()] = _read_keyed(content, header.key, header)
    if not found:
        raise InputError(f"{name} is not a table. In JSON, write a list with one object a row.")
    fits = {place: header.count_known(map(str, table.columns)) for place, table in found.items()}
    # A list of the worst few may have more columns than the results, but never more rows.
    best = max(found, key=lambda place: (min(fits[place], 2), len(found[place])))
    alike = [place for place, table in found.items() if {*table} == {*found[best]}]
    if len(alike) > 1:
        raise InputError(
            f"{name} has tables nested under {join_some('.'.join(place) for place in alike)}. Keep "
            "one of them, or join them into one."
        )
    if others := [".".join(place) for place in _find_sibling_lists(content, best)]:
        notices.append(
            f"The table under {'.'.join(best)} was read, and not the lists under "
            f"{join_some(others)}. What is only there counts if the truth lists it."
        )
    table = _flatten(found[best])
    stated = dict(_find_thresholds(content, best)) if "score" in header.keys else {}
    return table.assign(**{key: value for key, value in stated.items() if key not in table})


def _find_thresholds(content: Any, place: tuple[str, ...]) -> Iterator[tuple[str, float]]:
    """Find a threshold that stands once for all rows, beside the table or among its settings."""
    for step in place:
        settings = [each for key, each in content.items() if key != step and isinstance(each, dict)]
        for key, value in chain(content.items(), *(each.items() for each in settings)):
            is_named = re.fullmatch(HEAD_OF_THRESHOLD, normalise_column_name(key))
            if is_named and isinstance(value, int | float):
                yield key, value
        content = content[step]


def _find_sibling_lists(content: Any, place: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Find what stands next to the table on the way down to it, such as a list of failures."""
    for depth, step in enumerate(place):
        for key, value in content.items():
            is_listing = isinstance(value, list) or (
                isinstance(value, dict) and _is_keyed_by_file(value)
            )
            if key != step and is_listing and value:
                yield (*place[:depth], key)
        content = content[step]


def _find_tables(
    content: Any, header: Header, place: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], pd.DataFrame]]:
    """Find every table in the content, each with the keys that lead to it."""
    if (table := _read_known_shape(content, header)) is not None:
        yield place, table
    elif isinstance(content, dict) and len(place) < DEEPEST:
        inner = [
            found
            for key, value in content.items()
            for found in _find_tables(value, header, (*place, key))
        ]
        if not inner and _all_are(content, dict) and len(content) > 1:
            inner = [(place, _read_keyed(content, header.key, header))]
        if not inner and not header.count_known(content):
            bare = (key for key, value in content.items() if _is_of_numbers(value))
            inner = [((*place, key), _read_keyed(content[key], header.key, header)) for key in bare]
        yield from inner


def _is_of_numbers(content: Any) -> bool:
    return isinstance(content, dict) and _all_are(content, (int, float, Decimal, type(None)))


def _read_known_shape(content: Any, header: Header) -> pd.DataFrame | None:
    """Read the shapes that are a table for certain."""
    if isinstance(content, list) and _all_are(content, dict):
        if all(_is_keyed_by_file(item) or _is_by_column(item, header) for item in content):
            shapes = (_read_known_shape(item, header) for item in content)
            parts = [part for part in shapes if part is not None]
            _check_width((part.columns for part in parts), sum(map(len, parts)))
            return pd.concat(parts)
        return _build_frame(content)
    if not isinstance(content, dict):
        return None
    if _is_keyed_by_file(content):
        return _read_keyed(content, "video", header)
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return pd.DataFrame(content["data"], columns=content["columns"], dtype=object)
    lists = {key: value for key, value in content.items() if isinstance(value, list)}
    if _is_by_column(content, header):
        table = pd.DataFrame(content, dtype=object)
        return table if header.has_key(content) else table.assign(**{header.key: table.index})
    if len(content) > 1 and all(_is_row(value, header) for value in content.values()):
        return _read_keyed(content, header.key, header)
    if len(lists) > 1 and not any(_all_are(column, dict) for column in lists.values()):
        beside = {key: value for key, value in content.items() if not isinstance(value, dict)}
        return pd.DataFrame(beside, dtype=object) if header.count_known(lists) else None
    return None


def _is_row(content: Any, header: Header) -> bool:
    if not isinstance(content, dict):
        return False
    plain = [key for key, value in content.items() if not isinstance(value, dict | list)]
    return header.count_known(plain) > 0


def _is_keyed_by_file(content: Mapping[str, Any]) -> bool:
    return bool(content) and all(re.fullmatch(FILE_NAME, key) or "/" in key for key in content)


def _is_by_column(content: Mapping[str, Any], header: Header) -> bool:
    """Recognise what pandas writes by default: each column an object, keyed by row."""
    if not _all_are(content, dict) or not header.count_known(content) or len(content) < 2:
        return False
    first = next(iter(content.values()))
    return all(column.keys() == first.keys() for column in content.values())


def _read_keyed(content: Mapping[str, Any], key: str, header: Header) -> pd.DataFrame:
    """Read an object whose keys name the rows, and put those names in the column `key`."""
    rows = []
    for name, entry in content.items():
        # A list under a video's name is that of its frames or faces.
        for item in entry if isinstance(entry, list) and entry else [entry]:
            rows.append((name, item if isinstance(item, dict) else {header.value: item}))
    table = _build_frame([row for _, row in rows])
    is_row_number = all(name.isdecimal() for name in content) and header.has_key(table.columns)
    if key in table or is_row_number:
        return table
    return table.assign(**{key: [name for name, _ in rows]})


def _flatten(table: pd.DataFrame) -> pd.DataFrame:
    """Give each value in a cell's object a column, as `result.score`, and keep the cell as JSON."""
    table = table.reset_index(drop=True)
    parts = []
    for name, column in table.items():
        parts.append(_dump_nested_cells(column))
        if dict in map(type, column):
            objects = [cell if isinstance(cell, dict) else {} for cell in column]
            _check_width(map(_list_key_paths, objects), len(objects))
            inner = pd.json_normalize(objects).add_prefix(f"{name}.")
            parts += [_dump_nested_cells(cells) for _, cells in inner.items()]
    return pd.concat(parts, axis=1) if parts else table


def _list_key_paths(content: Any) -> list[tuple[str, ...]]:
    if not isinstance(content, dict):
        return [()]
    return [(key, *path) for key, value in content.items() for path in _list_key_paths(value)]


def _dump_nested_cells(column: pd.Series) -> pd.Series:
    dump = json.JSONEncoder(ensure_ascii=False, default=int).encode
    cells = [dump(cell) if isinstance(cell, dict | list) else cell for cell in column]
    return pd.Series(cells, name=column.name, dtype=object)


def _all_are(content: Any, kind: type | tuple[type, ...]) -> bool:
    items = content.values() if isinstance(content, dict) else content
    return bool(content) and all(isinstance(item, kind) for item in items)
