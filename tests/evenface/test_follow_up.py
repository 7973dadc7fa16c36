"""Stress, history and fine-tuning, in a workspace with real clips."""

import shutil

import numpy as np
import pytest
import timm
import torch

import evenface
from detectors.video.conditions import Condition
from detectors.video.decode import probe, read_frames
from detectors.video.encode import degrade
from tests.support.clips import encode, portrait
from tests.support.tables import clustered
from tests.support.workspaces import filmed_workspace

PEOPLE = 'people = "people.csv"\n[policy.attributes.tone]\nreference = "light"\n'
LIGHT_METER = """
import cv2

class Meter:
    def score(self, path):
        return None if cv2.VideoCapture(str(path)).read()[1].mean() < 50 else 0.1
"""


def with_people(folder, count):
    rows = "".join(f"person-{n},{('light', 'dark')[n % 2]}\n" for n in range(count))
    (folder / "people.csv").write_text(f"person,tone\n{rows}")


def test_each_condition_does_what_it_says(tmp_path):
    source = encode(tmp_path / "a.mp4", (np.roll(portrait(), n, axis=1) for n in range(25)))

    def under(**condition):
        degrade(source, Condition(**condition), copy := tmp_path / "copy.mp4")
        video = probe(copy)
        return video, next(read_frames(video, lambda number: True))[1]

    plain, compressed = (under(crf=crf)[1].astype(float) for crf in (17, 40))
    assert np.abs(compressed - portrait()).mean() > 1.5 * np.abs(plain - portrait()).mean()
    assert under(scale=0.33)[1].shape == (52, 52, 3)
    assert (under(fps=10)[0].frames, under(fps=10)[0].fps, under(fps=60)[0].frames) == (10, 10, 25)
    assert under(brightness=0.4)[1].mean() == pytest.approx(0.4 * plain.mean(), abs=2)


@pytest.mark.slow
def test_stress_shows_whose_no_answers_grow_and_history_lists_the_runs(tmp_path, cli):
    for number in range(24):
        frame = np.full((32, 32, 3), (200, 90)[number % 2] + number, dtype=np.uint8)
        encode(tmp_path / f"{number}.mp4", [frame])
    rows = "".join(f"{n}.mp4,real,person-{n}\n" for n in range(24))
    (tmp_path / "manifest.csv").write_text(f"video,label,person\n{rows}")
    (tmp_path / "meter.py").write_text(LIGHT_METER)
    with_people(tmp_path, 24)
    config = (
        f'videos = "."\n{PEOPLE}[detectors.meter]\nkind = "python"\nobject = "meter.py:Meter"\n'
    )
    (tmp_path / "audit.toml").write_text(config)
    plain = evenface.run(tmp_path)
    (tmp_path / "audit.toml").write_text(
        config + "[stress]\ndim = { brightness = 0.4 }\nsmall = { scale = 0.5 }"
    )
    assert evenface.run(tmp_path).equals(plain)
    run = evenface.load_run(tmp_path)
    stress = run.record.detectors[0].stress
    (gap,) = [change for change in stress["dim"] if change.reference]
    assert (gap.measure, gap.group, gap.change, gap.verdict) == ("no_answer", "dark", 1, "worse")
    assert stress["small"] == []
    assert "Nothing has changed" in cli("run", tmp_path)[2]

    assert list(evenface.history(tmp_path)["run"]) == ["001", "002"]
    assert "history.html" in cli("history", tmp_path)[1]
    assert "<img" in (tmp_path / "history.html").read_text()
    for document in ("report.html", "model-cards/meter.md"):
        text = (run.folder / document).read_text()
        assert "grew by 100.0 points more for “dark”" in text
        assert "Earlier runs" in text


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["timm", "huggingface", "mesonet"])
def test_a_fine_tuned_classifier_is_saved_in_a_form_that_scores(tmp_path, kind):
    filmed_workspace(tmp_path, people=12, settings=PEOPLE)
    with_people(tmp_path, 12)
    table = f'kind = "{kind}"\nweights = "model"\n'
    if kind != "mesonet":
        table += "size = 32\nmean = [0, 0, 0]\nstd = [1, 1, 1]\nreal_output = 0\nframes = 1\n"
    if kind == "timm":
        table += 'model = "test_resnet"'
        torch.save(timm.create_model("test_resnet", num_classes=2).state_dict(), tmp_path / "model")
    elif kind == "mesonet":
        from detectors.builtin.mesonet.model import untrained_model

        torch.save(untrained_model(inception=True).state_dict(), tmp_path / "model")
    else:
        from transformers import ResNetConfig, ResNetForImageClassification

        config = ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1], num_labels=2)
        ResNetForImageClassification(config).save_pretrained(tmp_path / "model")
    settings = (tmp_path / "audit.toml").read_text().partition("[detectors")[0]
    (tmp_path / "audit.toml").write_text(f"{settings}[detectors.mine]\n{table}")
    evenface.run(tmp_path)
    tuned = evenface.mitigate(tmp_path, finetune="worst-group", steps=10).remedies[-1]
    before, after = (
        evenface.score(
            tmp_path / "videos", "mine", workspace=tmp_path, weights=tmp_path / weights, sample=2
        )
        for weights in ("model", tuned.checkpoint)
    )
    assert set(after["status"]) == {"ok"}
    assert (before["score"] != after["score"]).all()


@pytest.mark.parametrize("rate", ["0", "-1", "nan", "inf"])
def test_a_learning_rate_that_cannot_train_is_refused(cli, rate):
    status, _, err = cli("mitigate", "--finetune", "reweighted", "--learning-rate", rate)
    assert (status, "learning rate above 0" in err) == (2, True)


def test_follow_ups_lie_beside_a_record_that_never_changes(tmp_path):
    def audit(seed):
        evenface.audit(clustered(people=(4, 4), seed=seed), groups="race", out=run, report=False)

    run = tmp_path / "run"
    audit(0)
    record = (run / "record.json").read_bytes()
    found = evenface.compare(run, run)
    assert (run / "record.json").read_bytes() == record
    assert evenface.load_run(run).record.follow_ups.comparison == found

    stored = (run / "follow-ups.json").read_bytes()
    shutil.rmtree(run / ".evenface")
    audit(1)
    assert not (run / "follow-ups.json").exists()
    (run / "follow-ups.json").write_bytes(stored)
    assert evenface.load_run(run).record.follow_ups.comparison is None, "it is another record's"
    (run / "follow-ups.json").write_text("{")
    with pytest.raises(evenface.InputError, match=r"follow-ups\.json is damaged"):
        evenface.load_run(run)
