import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import evenface
from detectors.running import scorer as runner
from evenface.workspace.locks import hold_lock
from tests.support.clips import encode, face_clip, grey_frames, portrait, tinynet_weights
from tests.support.workspaces import filmed_workspace, recipes


@pytest.fixture
def videos(tmp_path):
    for seed, name in enumerate(["real/a.mp4", "real/b.mp4", "Fake/deep/c.mp4"]):
        face_clip(tmp_path / "videos" / name, seed)
    return tmp_path / "videos"


@pytest.fixture
def score(tmp_path):
    weights = tinynet_weights(tmp_path / "w.pt")
    return lambda videos: evenface.score(videos, "tinynet", weights=weights, out=tmp_path / "out")


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that were really scored."""
    names, probe = [], runner.probe
    monkeypatch.setattr(runner, "probe", lambda path: names.append(path.name) or probe(path))
    return names


def test_every_video_ends_with_a_status(videos, score, tmp_path):
    Image.fromarray(portrait()).save(videos / "real" / "still.png")
    encode(videos / "real" / "wall.mp4", grey_frames(3, (96, 96)))
    encode(videos / "real" / "short.mp4", [portrait()])
    (videos / "broken.mp4").write_bytes(b"junk")
    (videos / "notes.txt").write_text("not a video")
    scores = score(videos)
    assert list(scores.columns[:6]) == ["video", "detector", "score", "status", "faces", "label"]
    assert scores[["video", "status", "faces", "label"]].fillna("").to_numpy().tolist() == [
        ["Fake/deep/c.mp4", "ok", 2, "fake"],
        ["broken.mp4", "unreadable", 0, ""],
        ["real/a.mp4", "ok", 2, "real"],
        ["real/b.mp4", "ok", 2, "real"],
        ["real/short.mp4", "ok", 1, "real"],
        ["real/still.png", "ok", 1, "real"],
        ["real/wall.mp4", "no_face", 0, "real"],
    ]
    assert list(scores["score"].notna()) == list(scores["status"] == "ok")
    written = pd.read_csv(tmp_path / "out" / "scores.csv")
    pd.testing.assert_frame_equal(written, scores, check_dtype=False, rtol=1e-14)


def test_a_manifest_gives_labels_splits_and_ids_and_a_missing_file_gets_a_status(videos, score):
    (videos / "list.csv").write_text(
        "video,label,split,face_id,body_id\nreal\\a.mp4,0,Train,007,007\ngone.mp4,1,test,007,8\n"
    )
    scores = score(videos / "list.csv")
    assert scores[
        ["video", "status", "label", "split", "face_id", "body_id"]
    ].to_numpy().tolist() == [
        ["gone.mp4", "unreadable", "fake", "test", "007", "8"],
        ["real/a.mp4", "ok", "real", "train", "007", "007"],
    ]


def test_one_video_or_a_dataframe_can_be_scored(videos, score):
    path = videos / "real" / "a.mp4"
    alone, listed = score(path), score(pd.DataFrame({"video": [path]}))
    assert (alone["video"][0], alone["score"][0]) == ("a.mp4", listed["score"][0])


def test_only_what_is_new_or_changed_is_scored(videos, score, decoded):
    before = score(videos).set_index("video")["score"]
    decoded.clear()
    (videos / "real" / "a.mp4").rename(videos / "real" / "moved.mp4")
    face_clip(videos / "real" / "b.mp4", seed=7)
    face_clip(videos / "real" / "new.mp4", seed=8)
    after = score(videos).set_index("video")["score"]
    assert sorted(decoded) == ["b.mp4", "new.mp4"]
    assert after["real/moved.mp4"] == before["real/a.mp4"]
    assert after["real/b.mp4"] != before["real/b.mp4"]


def test_a_change_that_keeps_the_size_and_the_date_is_noticed(videos, score):
    path = videos / "real" / "a.mp4"
    score(path)
    stat = path.stat()
    path.write_bytes(bytes(stat.st_size))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert score(path)["status"][0] == "unreadable"


def test_other_weights_under_the_same_name_give_new_scores(videos, score, tmp_path):
    before = score(videos)["score"]
    tinynet_weights(tmp_path / "w.pt", seed=1)
    assert (score(videos)["score"] != before).all()


def test_an_error_is_tried_again(videos, score, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runner, "decode", lambda *_: 1 / 0)
        assert set(score(videos)["status"]) == {"error"}
    assert set(score(videos)["status"]) == {"ok"}


def stored(folder, table="scores"):
    try:
        with closing(sqlite3.connect(f"file:{folder}/evenface.sqlite?mode=rw", uri=True)) as store:
            return store.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_scoring_resumes_after_being_stopped(score, tmp_path, decoded, stop, caplog):
    clip = face_clip(tmp_path / "many" / "0.mp4").read_bytes()
    for number in range(1, 40):
        (tmp_path / "many" / f"{number}.mp4").write_bytes(clip + bytes(number))
    command = [sys.executable, "-m", "evenface", "score", "many", "--detector", "tinynet"]
    with subprocess.Popen(
        [*command, "--weights", "w.pt", "--out", "out"],
        cwd=tmp_path,
        env=os.environ | {"EVENFACE_IN_PROCESS": ""},
        stderr=subprocess.PIPE,
    ) as process:
        while stored(tmp_path / "out") < 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    kept = stored(tmp_path / "out")
    assert 3 <= kept < 40
    # The stop may fall between a video's score and its measurements, which then need a decode.
    measured = stored(tmp_path / "out", "measurements")
    assert kept - measured in (0, 1)
    assert not (tmp_path / "out" / "scores.csv").exists()
    with caplog.at_level("INFO", "evenface"):
        assert list(score(tmp_path / "many")["status"]) == ["ok"] * 40
    assert f"{kept} already scored" in caplog.text
    assert len(decoded) == 40 - measured


def test_several_detectors_share_one_decode(videos, tmp_path, decoded):
    table = "".join(f'[detectors.{n}]\nkind = "tinynet"\nweights = "{n}.pt"\n' for n in "ab")
    (tmp_path / "audit.toml").write_text(f'videos = "videos"\n{table}')
    for seed, name in enumerate("ab"):
        tinynet_weights(tmp_path / f"{name}.pt", seed)
    assert evenface.score(videos, ["a", "b"], workspace=tmp_path)["score"].nunique() == 6
    assert sorted(decoded) == ["a.mp4", "b.mp4", "c.mp4"]


@pytest.mark.slow
def test_two_runs_cannot_share_a_store(videos, score, tmp_path):
    with hold_lock(tmp_path / "out", "working"):
        command = [sys.executable, "-m", "evenface", "score", "videos", "--detector", "tinynet"]
        second = subprocess.run(
            [*command, "--weights", "w.pt", "--out", "out"], cwd=tmp_path, capture_output=True
        )
    assert (second.returncode, b"Another Evenface" in second.stderr) == (2, True)
    assert set(score(videos)["status"]) == {"ok"}


def test_a_store_from_a_newer_version_is_refused(videos, score, tmp_path):
    score(videos)
    with closing(sqlite3.connect(tmp_path / "out" / "evenface.sqlite")) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(evenface.InputError, match="format 99"):
        score(videos)


def test_published_weights_are_taken_from_the_cache(shared, videos, tmp_path):
    shutil.copytree(shared / "data" / "mesonet", tmp_path / "cache" / "weights" / "mesonet")
    scores = evenface.score(videos / "real" / "a.mp4", ["mesonet", "mesonet:MesoInception_F2F"])
    assert list(scores["status"]) == ["ok", "ok"]
    assert scores["score"].nunique() == 2


def test_doctor_loads_the_checkpoint_and_scores_drawn_clips(cli, tmp_path):
    weights = tinynet_weights(tmp_path / "w.pt")
    trials = evenface.doctor(tmp_path, detector="tinynet", weights=weights).trials
    assert (trials["scored"] == 3).all()
    assert (trials["difference"] < 1e-4).all()
    weights.write_text("junk")
    status, _, err = cli("doctor", tmp_path, "--detector", "tinynet", "--weights", weights)
    assert (status, "w.pt is cut off" in err) == (2, True)


SWAPPING = """
from pathlib import Path

class Swapping:
    def score(self, path):
        order = path.with_name("swap")
        if not order.exists():
            return path.stat().st_size / 1e6
        target = path.with_name(order.read_text())
        order.unlink()
        original = target.read_bytes()
        target.write_bytes(original * 2)
        seen = path.stat().st_size / 1e6
        if target == path:
            target.write_bytes(original)
        return seen
"""


@pytest.mark.parametrize("swapped", ["a.mp4", "swapping.py"])
def test_nothing_is_stored_if_a_file_is_replaced_during_scoring(tmp_path, swapped):
    clip = face_clip(tmp_path / "a.mp4")
    (tmp_path / "swapping.py").write_text(SWAPPING)
    (tmp_path / "swap").write_text(swapped)
    recipes(tmp_path, 'kind = "python"\nobject = "swapping.py:Swapping"')
    if swapped == "a.mp4":
        assert (
            evenface.score(clip, "mine", workspace=tmp_path, out=tmp_path)["status"][0] == "error"
        )
    else:
        with pytest.raises(evenface.InputError, match=r"swapping\.py was changed during scoring"):
            evenface.score(clip, "mine", workspace=tmp_path, out=tmp_path)
    assert stored(tmp_path) == 0
    second = evenface.score(clip, "mine", workspace=tmp_path, out=tmp_path)
    assert (second["score"][0], stored(tmp_path)) == (clip.stat().st_size / 1e6, 1)


def test_the_command_exits_2_if_a_detector_fails_on_every_video(videos, tmp_path, cli):
    (tmp_path / "broken.py").write_text("class Broken:\n    def score(self, path): 1 / 0")
    (videos / "junk.mp4").write_text("junk")
    recipes(tmp_path, 'kind = "python"\nobject = "broken.py:Broken"')
    status, _, err = cli(
        "score", videos, "--detector", "mine", "--workspace", tmp_path, "--out", tmp_path
    )
    assert (status, "ZeroDivisionError" in err, "failed on every video" in err) == (2, True, True)
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 4


def test_what_is_odd_about_the_files_is_said(score, tmp_path, caplog):
    caplog.set_level("INFO", "evenface")
    videos = tmp_path / "videos"
    (frames := videos / "real" / "frames" / "clip").mkdir(parents=True)
    for number in range(2):
        Image.fromarray(portrait(number)).save(frames / f"{number:03}.png")
    encode(videos / "hdr.mp4", [portrait()], stated={"color_trc": 16})
    encode(videos / "wide.mp4", [portrait()], stated={"sample_aspect_ratio": Fraction(4, 3)})
    encode(videos / "pair.mp4", [np.hstack([portrait(1), portrait(2)])])
    cut = encode(videos / "cut.avi", [portrait()] * 20, codec="mjpeg", pix_fmt="yuvj420p")
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 4])
    (videos / "clip.braw").touch()
    rows = score(videos).set_index("video")
    assert set(rows["status"]) == {"ok"}
    assert rows.loc["real/frames/clip", ["label", "faces"]].tolist() == ["real", 2]
    with av.open(cut) as container:
        left = len(list(container.decode()))
    assert rows["detail"]["cut.avi"].startswith(f"cut off: {left} frames decoded of the 20 ")
    assert rows["detail"].count() == 1
    for said in (
        "HDR.*hdr.mp4",
        "anamorphic.*wide.mp4",
        "several faces.*pair.mp4",
        "out: clip.braw",
    ):
        assert re.search(f"1 .*{said}", caplog.text)

    Image.fromarray(portrait(3)).save(frames / "001.png")
    assert score(frames.parent)["score"][0] != rows["score"]["real/frames/clip"]


def test_a_set_without_any_face_gets_a_warning(score, tmp_path, caplog):
    assert score(encode(tmp_path / "wall.mp4", grey_frames(2, (96, 96))))["status"][0] == "no_face"
    assert "No video had a face" in caplog.text


def test_an_interrupted_rescore_goes_on_and_mixes_in_no_old_score(tmp_path, monkeypatch):
    filmed_workspace(tmp_path, people=2, settings="measure = false")
    evenface.score(tmp_path / "videos", "tinynet", workspace=tmp_path, out=tmp_path, measure=False)
    with monkeypatch.context() as patch:
        patch.setattr("evenface.scoring.loop.track", lambda results, *_: islice(results, 1))
        with pytest.raises(KeyError):  # The other three have no outcome.
            evenface.run(tmp_path, rescore=True)
    assert stored(tmp_path) == 1


def test_the_function_returns_the_statuses_where_the_command_exits_2(tmp_path, score, cli):
    (junk := tmp_path / "junk.mp4").write_text("junk")
    assert score(junk)["status"].tolist() == ["unreadable"]
    detector = "--detector", "tinynet", "--weights", tmp_path / "w.pt"
    status, _, err = cli("score", junk, *detector, "--out", tmp_path / "out")
    assert (status, "1 of 1 video could not be read" in err) == (2, True)


def test_a_manifests_column_may_have_the_name_of_an_outcomes_field(videos, score):
    (videos / "list.csv").write_text("video,thumbnail,values\nreal/a.mp4,a.jpg,few\n")
    scores = score(videos / "list.csv")
    assert scores[["thumbnail", "values"]].to_numpy().tolist() == [["a.jpg", "few"]]


def test_two_names_for_one_recipe_both_get_its_scores(videos, tmp_path, decoded):
    table = "".join(f'[detectors.{n}]\nkind = "tinynet"\nweights = "w.pt"\n' for n in "ab")
    (tmp_path / "audit.toml").write_text(f'videos = "videos"\n{table}')
    tinynet_weights(tmp_path / "w.pt")
    scores = evenface.score(videos, ["a", "b"], workspace=tmp_path, out=tmp_path, measure=False)
    assert (
        scores.groupby("video")["score"].agg(["count", "nunique"]).to_numpy().tolist()
        == [[2, 1]] * 3
    )
    assert (len(decoded), stored(tmp_path)) == (3, 3)
