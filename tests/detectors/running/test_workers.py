"""Real worker processes and a real Ray, with detectors that hang, crash and get killed."""

import os
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import evenface
from detectors.builtin.catalogue import recipe_for
from detectors.errors import GpuFault
from detectors.matching.spec import Matcher
from detectors.measurements.catalogue import MEASURING_RECIPE
from detectors.running.jobs import Job
from detectors.running.local import ThisMachine
from detectors.system.gpus import read_driver_version
from tests.support.clips import face_clip, tinynet_weights
from tests.support.workspaces import recipes

FAULTY = """
import ctypes, logging, os, signal, time
from pathlib import Path

class Faulty:
    def __init__(self):
        print("Loading...")
        logging.getLogger("evenface").warning("It is slow here.")
        with open(Path(__file__).with_name("starts"), "a") as starts:
            print(os.getpid(), file=starts)

    def score(self, path):
        if path.stem == "hang":
            time.sleep(600)
        if path.stem == "crash":
            ctypes.string_at(0)
        if path.stem == "kill" and not path.with_suffix(".killed").exists():
            path.with_suffix(".killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if path.stem.startswith("cuda"):
            raise RuntimeError("CUDA error: no kernel image is available")
        return 0.25
"""


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.delenv("EVENFACE_IN_PROCESS")
    (tmp_path / "faulty.py").write_text(FAULTY)
    tinynet_weights(tmp_path / "w.pt")
    (tmp_path / "audit.toml").write_text(
        'videos = "videos"\n[detectors.tinynet]\nweights = "w.pt"\n'
        '[detectors.faulty]\nkind = "python"\nobject = "faulty.py:Faulty"'
    )

    def run(*names, **options):
        for seed, name in enumerate(names):
            face_clip(tmp_path / "videos" / f"{name}.mp4", seed)
        both = ["tinynet", "faulty"]
        return evenface.score(tmp_path / "videos", both, workspace=tmp_path, **options)

    return run


@pytest.mark.parametrize(
    ("cores", "jobs", "has_own_code", "shares"),
    [
        (2, 500, False, [1, 1]),
        (16, 500, False, [4, 4, 4, 4]),
        (6, 500, False, [2, 2, 2]),
        (16, 99, False, [16]),
        (16, 500, True, [16]),
    ],
)
def test_only_small_detectors_on_many_videos_divide_the_cores(
    tmp_path, monkeypatch, cores, jobs, has_own_code, shares
):
    monkeypatch.delenv("EVENFACE_IN_PROCESS")
    monkeypatch.setattr("detectors.running.local.usable_cores", lambda: cores)
    (tmp_path / "faulty.py").write_text(FAULTY)
    own = recipes(tmp_path, 'kind = "python"\nobject = "faulty.py:Faulty"').values()
    small = recipe_for("tinynet", tinynet_weights(tmp_path / "w.pt")), MEASURING_RECIPE
    small += (Matcher(weights="w.pt").recipe(tmp_path),)
    workers = ThisMachine("cpu").workers((*small, *own) if has_own_code else small, jobs)
    assert [worker.spec.cores for worker in workers] == shares


def workers_started(folder):
    return [int(line) for line in (folder / "starts").read_text().split()]


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "detail"), [("hang", "no result in 5 s"), ("crash", "crashed")])
def test_a_hang_or_a_crash_costs_one_detector_one_video(score, tmp_path, caplog, fault, detail):
    scores = score("a", fault, "y", "z", timeout=5)
    (failed,) = scores[scores["status"] != "ok"].itertuples()
    assert (failed.video, failed.detector, failed.status) == (f"{fault}.mp4", "faulty", "error")
    assert detail in failed.detail
    assert "It is slow here." in caplog.text
    for process in workers_started(tmp_path):
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


@pytest.mark.slow
def test_a_gpus_fault_comes_back_from_a_worker_with_its_reason(tmp_path, score):
    (recipe,) = recipes(tmp_path, 'kind = "python"\nobject = "faulty.py:Faulty"').values()
    (worker,) = ThisMachine("cpu").workers((recipe,), jobs=1)
    try:
        worker.start()
        error = worker.submit(Job(face_clip(tmp_path / "cuda.mp4"), (recipe.key,))).exception()
    finally:
        worker.stop()
    assert (type(error), str(error)) == (GpuFault, "CUDA error: no kernel image is available")


@pytest.mark.slow
def test_a_detector_that_cannot_load_is_an_input_error(score, tmp_path):
    (tmp_path / "w.pt").write_text("junk")
    with pytest.raises(evenface.InputError, match=r"w\.pt is cut off"):
        score("a")


@pytest.mark.slow
def test_on_ray_a_killed_worker_loses_nothing_and_scores_equal_the_local_ones(
    score, tmp_path, caplog, monkeypatch
):
    import ray

    names = "a", "b", "kill", "x", "y", "z"
    init, mishaps = ray.init, [ConnectionAbortedError("Initialization failure from server")]

    def join(*arguments, **options):
        if mishaps:
            raise mishaps.pop()
        init(*arguments, num_gpus=1, **options)  # Ray counts Apple's and AMD's chips as GPUs too.

    monkeypatch.setattr(ray, "init", join)
    device = "auto" if read_driver_version() is None else "cpu"
    on_ray = score(*names, ray="local", out=tmp_path / "out", device=device)
    assert ("has NVIDIA's driver" in caplog.text) == (device == "auto")
    assert len(workers_started(tmp_path)) >= 2
    assert "It is slow here." in caplog.text
    assert set(on_ray["status"]) == {"ok"}
    with closing(sqlite3.connect(tmp_path / "out" / "evenface.sqlite")) as store:
        assert store.execute("SELECT count(*) FROM scores").fetchone() == (12,)
    pd.testing.assert_frame_equal(on_ray, score(device="cpu"), check_exact=True)


@pytest.mark.cuda
def test_a_worker_on_the_gpu_agrees_with_one_on_the_cpu(score):
    on_gpu, on_cpu = score("a", "b", "c", device="cuda"), score(device="cpu")
    assert list(on_gpu["score"]) == pytest.approx(list(on_cpu["score"]), abs=1e-4)


@pytest.mark.slow
def test_doctor_leaves_the_callers_settings_alone(tmp_path, monkeypatch):
    import cv2

    monkeypatch.delenv("EVENFACE_IN_PROCESS", raising=False)
    cv2.setNumThreads(3)
    weights = tinynet_weights(tmp_path / "w.pt")
    checkup = evenface.doctor(tmp_path, detector="tinynet", weights=weights, clips=1)
    assert (checkup.trials["scored"][0], cv2.getNumThreads()) == (1, 3)
