"""The rules read most of a set of varied sentences plainly, and no trap."""

import tomllib
from pathlib import Path

import pytest

from benchmarks.claims import outcomes, reader_of_people

pytestmark = pytest.mark.slow

FILES = sorted(Path(__file__).parent.glob("sentences*.toml"))
PLAIN = "claims read rightly by rules"


@pytest.fixture(scope="module")
def found():
    reader = reader_of_people()
    return {path.name: outcomes(path, reader) for path in FILES}


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("sentences.toml", 40),
        ("sentences_harder.toml", 49),
        ("sentences_plain_traps.toml", 40),
        ("sentences_praised.toml", 62),
        ("sentences_cards.toml", 47),
        ("sentences_brands.toml", 38),
        ("sentences_counts.toml", 28),
    ],
)
def test_as_many_are_read_as_the_manual_says(found, name, least):
    assert len(found[name][PLAIN]) >= least


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_three_in_four_are_read_plainly_and_no_misreading_gets_a_verdict(found, path):
    read = found[path.name]
    assert len(read[PLAIN]) >= 0.75 * len(tomllib.loads(path.read_text())["sentences"])
    assert read["claims read wrongly by rules"] + read["traps read wrongly by rules"] == []
    assert read["traps unconfirmed"]
