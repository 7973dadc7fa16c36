"""The manual's examples run, and its reference names all that there is."""

import re
import shlex
from pathlib import Path

import pytest

import evenface
from audit.comparison import Comparison
from audit.measures import MEASURES
from audit.policy import Attribute, Policy
from detectors.outside.declarations import Classifier
from evenface.config import Config, read_config
from tests.support.clips import face_clip
from tests.support.tables import clustered

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_examples_of_auditing_and_gating_a_score_file(cli, capsys):
    table = clustered(people=(8, 6), each=4, shift=4, person_sd=0.1)
    people = table.groupby("face_id").agg(race=("face_race", "first"), age=("face_age", "first"))
    people = people.replace({"A": "White", "B": "Black"}).assign(gender=["F", "M"] * 7)
    people.rename_axis("person").to_csv("people.csv")
    table.drop(columns=["face_race", "face_age"]).to_csv("scores.csv")
    Path("policy.toml").write_text(blocks("policy.md", "toml")[0])

    commands = (blocks("scores.md", "sh")[0] + blocks("policy.md", "sh")[0]).splitlines()
    assert [cli(*shlex.split(line, comments=True)[1:])[0] for line in commands] == [0, 1, 1, 1]
    names = {}
    exec(blocks("scores.md", "python")[0] + blocks("methods.md", "python")[0], names)
    assert set(names["findings"]["worse_off"]) == {"Black"}
    assert "brier" in capsys.readouterr().out


def test_the_example_detectors_score_a_video():
    for source in blocks("own-detectors.md", "python"):
        assert len(source.splitlines()) < 30
        Path(source.splitlines()[0].removeprefix("# ")).write_text(source)
    Path("audit.toml").write_text('videos = "."\n' + "".join(blocks("own-detectors.md", "toml")))
    assert list(read_config(Path())[0].detectors) == ["acme", "blur", "legacy", "fakefinder"]
    scores = evenface.score(face_clip(Path("a.mp4")), ["blur", "legacy"])
    assert list(scores["status"]) == ["ok", "ok"]


def test_the_example_manifest_and_people_start_a_workspace():
    for name, content in zip(
        ("manifest.csv", "people.csv"), blocks("videos.md", "csv"), strict=True
    ):
        Path(name).write_text(content)
    evenface.init("manifest.csv")
    assert set(evenface.plan().gaps["attribute"]) == {"race", "gender"}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("reference.md", [*Comparison.model_fields, *Config.model_fields, *evenface.__all__]),
        ("policy.md", [*Policy.model_fields, *Attribute.model_fields]),
        ("methods.md", MEASURES),
        ("own-detectors.md", Classifier.model_fields),
    ],
)
def test_every_name_is_documented(page, names):
    words = set(re.findall(r"\w+", (DOCS / page).read_text()))
    assert set(names) <= words
