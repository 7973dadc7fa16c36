"""The rules read most of a set of varied sentences, and misread none."""

from pathlib import Path

import pytest

from benchmarks.claims import outcomes, reader_of_people

FILES = sorted(Path(__file__).parent.glob("sentences*.toml"))


@pytest.fixture(scope="module")
def found():
    reader = reader_of_people()
    return {path.name: outcomes(path, reader) for path in FILES}


def test_three_in_four_are_read(found):
    outcome = found["sentences.toml"]
    assert len(outcome["claims read rightly by rules"]) >= 30


@pytest.mark.parametrize("name", [path.name for path in FILES])
def test_none_is_misread(found, name):
    outcome = found[name]
    assert outcome["claims read wrongly by rules"] + outcome["traps read wrongly by rules"] == []
    assert outcome["traps not read"]
