"""Detectors whose reactions are known, from their videos to the cause that is named."""

import cv2
import numpy as np
import pandas as pd
import pytest

import evenface
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.gap_lists import number_findings
from benchmarks.probes import list_neutral_portraits, measure_shifts
from tests.support.clips import encode, portrait

pytestmark = pytest.mark.slow

SCRIPTS = """
import math

import cv2
import torch
from scipy.special import expit

from detectors.faces.mtcnn import Mtcnn


def first_frame(path):
    return cv2.cvtColor(cv2.VideoCapture(str(path)).read()[1], cv2.COLOR_BGR2RGB)


class Light:
    def score(self, path):
        corner = cv2.cvtColor(first_frame(path)[:16, :16], cv2.COLOR_RGB2GRAY)
        return expit((130 - corner.mean()) / 15)


class Warmth:
    def score(self, path):
        red, _, blue = first_frame(path)[:16, :16].mean(axis=(0, 1))
        return expit(30 * (red - blue) / (red + blue))


class Size:
    finder = Mtcnn(torch.device("cpu"))

    def score(self, path):
        faces = self.finder.find(first_frame(path))
        return expit(10 * math.log(100 / (faces[0].box[3] - faces[0].box[1]))) if faces else None
"""
CONFIG = """
videos = "."
people = "people.csv"
probes = true

[policy.attributes.site_group]
reference = "A"

[detectors.light]
kind = "python"
object = "scripts.py:Light"

[detectors.size]
kind = "python"
object = "scripts.py:Size"
"""


def write_real_videos(folder, people):
    videos = people[["person"]].assign(video=people["person"].astype(str) + ".mp4", label="real")
    videos.to_csv(folder / "manifest.csv", index=False)
    people.to_csv(folder / "people.csv", index=False)
    (folder / "scripts.py").write_text(SCRIPTS)


def test_a_detector_that_reacts_to_one_thing_is_diagnosed_as_such(tmp_path):
    """B's clips are both dimmer and smaller, so either could be blamed for either's gap."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"person": range(40), "site_group": ["A", "B"] * 20})
    for person, group in people.to_numpy():
        light, size = rng.uniform(0.8, 1.1, 2) - 0.28 * (group == "B")
        side = 2 * round(110 * size)
        pixels = cv2.resize(portrait(person), (side, side), interpolation=cv2.INTER_AREA)
        encode(tmp_path / f"{person}.mp4", [np.clip(pixels * light, 0, 255).astype(np.uint8)])
    write_real_videos(tmp_path, people)
    (tmp_path / "audit.toml").write_text(CONFIG)
    evenface.run(tmp_path)

    run = evenface.load_run(tmp_path)
    whys = {
        gap.detector.name: CauseExplanation(gap) for gap in reversed(number_findings(run.record))
    }
    shifts = pd.read_csv(run.folder / "stress.csv").query("attribute.isna()")
    shifts = shifts.query("measure == 'logit_shift'").set_index(["detector", "condition"])
    for name, cause, other, probe in (
        ("light", "brightness", "face_size", "probe_dimmer"),
        ("size", "face_size", "brightness", "probe_smaller"),
    ):
        found = {each.measurement: each for each in whys[name].cause.associations}
        assert whys[name].leading is found[cause]
        assert abs(found[cause].remaining.value) < 0.2
        assert found[cause].trial.result == "supports"
        assert (found[other].differs, found[other].accounts) == (True, False)
        assert found[other].trial.result == "too weak"
        own = shifts.loc[name, "estimate"]
        assert own[probe] > 10 * own.drop(probe).abs().max()
    # 70% of the size is 10 ln(1 / 0.7) logits, by the script.
    assert shifts.loc[("size", "probe_smaller"), "estimate"] == pytest.approx(3.57, abs=0.3)


def test_what_an_edit_refutes_excuses_nothing(tmp_path):
    """The detector reacts to warm light, and the dimmer rooms happen to have it."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"person": range(60), "site_group": ["A", "B"] * 30})
    for person, group in people.to_numpy():
        wall = np.clip(rng.normal(140 - 45 * (group == "B"), 28), 40, 200)
        warmth = rng.normal((120 - wall) / 400, 0.01)
        colour = wall * np.array([1 + warmth, 1, 1 - warmth])
        encode(tmp_path / f"{person}.mp4", [np.full((32, 32, 3), colour, np.uint8)])
    write_real_videos(tmp_path, people)
    config = CONFIG.partition("[detectors")[0].replace("probes = true", "")
    config += '[detectors.warmth]\nkind = "python"\nobject = "scripts.py:Warmth"\n'
    explained = []
    for stress in ("", "[stress]\ndim = { brightness = 0.6, sham = true }"):
        (tmp_path / "audit.toml").write_text(config + stress)
        explained.append(set(evenface.run(tmp_path)["explained_by"].dropna()) - {""})
    assert explained == [{"brightness"}, set()]
    why = CauseExplanation(number_findings(evenface.load_run(tmp_path).record)[0])
    assert why.text.endswith("has too little effect to make the gap. The cause is unknown.")


def test_mesonets_probes_come_in_the_order_of_the_known_answers(tmp_path, shared):
    """Those were made on the crops, and are +2.49, +1.50, +0.09 and -0.11."""
    portraits = list_neutral_portraits(shared / "data/portraits")
    shifts = measure_shifts(portraits, shared / "data/mesonet/Meso4_F2F.h5", tmp_path)
    assert shifts["estimate"].is_monotonic_decreasing
    assert list(shifts["estimate"]) == pytest.approx([2.49, 1.50, 0.09, -0.11], abs=0.2, rel=0.2)
