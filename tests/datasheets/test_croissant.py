import hashlib
import json

import mlcroissant
import pytest

import evenface
from tests.support.tables import clustered

# From the Croissant 1.0 specification, "Dataset-level information".
REQUIRED = {
    *("@context", "@type", "conformsTo", "description", "license", "name"),
    *("url", "creator", "datePublished", "distribution"),
}


@pytest.fixture
def run(tmp_path):
    clustered(people=(6, 6), each=2).to_csv(tmp_path / "scores.csv", index=False)
    evenface.audit(tmp_path / "scores.csv", groups="race", out=tmp_path / "run")
    return tmp_path / "run"


def test_required_fields_are_there_and_placeholders_are_called_that(run):
    content = json.loads((run / "croissant.json").read_text())
    assert content.keys() >= REQUIRED
    assert content["description"].endswith("placeholder: url, creator, license, datePublished.")
    _, table = mlcroissant.Dataset(run / "croissant.json").metadata.distribution
    assert table.sha256 == hashlib.sha256((run.parent / "scores.csv").read_bytes()).hexdigest()


def test_the_auditors_answers_take_the_placeholders_place(run):
    (run / "statements.toml").write_text(
        '[dataset]\nurl = "https://example.org/set"\ncreators = "A lab"\n'
        'licence = "CC-BY-4.0"\npublished = "2020-06-12"\n'
    )
    evenface.report(run)
    metadata = mlcroissant.Dataset(run / "croissant.json").metadata
    assert (metadata.url, metadata.creators[0].name) == ("https://example.org/set", "A lab")
    assert f"{metadata.date_published:%Y-%m-%d}" == "2020-06-12"
    assert "placeholder" not in metadata.description
