"""The rules read most of a set of varied sentences, and misread none."""

import tomllib
from pathlib import Path

import pytest

from model_cards.claims.claim import Claim
from model_cards.claims.phrases import Reader
from tests.support.tables import counted, record_of

WRITTEN = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    groups = [f"{sex} {race}" for sex in ("Female", "Male") for race in ("White", "Black", "Asian")]
    table = counted(**dict.fromkeys(groups, (1, 4, 1, 4)))
    table[["gender", "race"]] = table["race"].str.split(expand=True)
    options = {"groups": ["gender=Male", "race=White"], "measures": "fpr_ratio"}
    return Reader(record_of(tmp_path_factory.mktemp("run"), table, **options).overview)


def meaning(stated):
    """Leave out what does not change the claim: of two genders, either names the one gap."""
    kept = {k: round(v, 9) if isinstance(v, float) else v for k, v in stated.items()}
    kept.pop("rounding", None)
    if kept.keys() & {"no_gap", "gap_at_most", "four_fifths"}:
        if kept.get("attribute") == "gender":
            kept.pop("group", None)
        if kept.get("attribute") == "*":
            del kept["attribute"]
    return sorted(kept.items())


def read(reader, text):
    return sorted(meaning(c.stated) for c in reader.claims_in(text) if isinstance(c, Claim))


def test_three_in_four_are_read_and_none_is_misread(reader):
    unread, misread = [], []
    for each in WRITTEN["sentences"]:
        found = read(reader, each["text"])
        if not found:
            unread.append(each["text"])
        elif found != sorted(map(meaning, each["claims"])):
            misread.append((each["text"], found))
    print(*unread, sep="\n")
    assert misread == []
    assert len(unread) <= len(WRITTEN["sentences"]) / 4, unread


def test_what_is_no_claim_of_this_detector_is_not_read_as_one(reader):
    assert [text for text in WRITTEN["traps"] if read(reader, text)] == []
