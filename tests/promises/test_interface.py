"""A program that was written against a release keeps working."""

import pytest

from tests.promises.interface import (
    broken_promises,
    column_interface,
    command_interface,
    python_interface,
    released,
)

INTERFACES = {
    "python": lambda scratch: python_interface(),
    "commands": lambda scratch: command_interface(),
    "columns": column_interface,
}


@pytest.mark.parametrize("part", INTERFACES)
def test_the_interface_only_grows(part, tmp_path):
    promised, offered = released()[part], INTERFACES[part](tmp_path)
    assert broken_promises(promised, offered) == []
    unrecorded = [
        f"{name}: {key}"
        for name, entries in offered.items()
        for key in entries
        if key not in promised.get(name, {})
    ]
    unrecorded += [name for name in offered if name not in promised]
    assert unrecorded == [], "record these with: python -m tests.promises.interface"


@pytest.mark.parametrize(
    ("offered", "breaks"),
    [
        ({"f": {"a": "position 0, required", "b": "keyword, default 1"}}, 0),
        ({"f": {"a": "position 0, default 2", "b": "keyword, default 1", "c": "keyword"}}, 0),
        ({"f": {"a": "position 1, required", "b": "keyword, default 1"}}, 1),
        ({"f": {"a": "position 0, required", "b": "keyword, default 2"}}, 1),
        ({"f": {"a": "position 0, required", "c": "keyword, required"}}, 2),
        ({}, 1),
    ],
)
def test_what_counts_as_a_break(offered, breaks):
    promised = {"f": {"a": "position 0, required", "b": "keyword, default 1"}}
    assert len(broken_promises(promised, offered)) == breaks
