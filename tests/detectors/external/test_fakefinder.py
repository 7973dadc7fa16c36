import sqlite3
from contextlib import closing

import pytest

import evenface
from detectors.errors import DetectorError
from tests.support.clips import encode, grey_frames, portrait
from tests.support.contract import assert_keeps_the_contract
from tests.support.fakefinder import MODELS, serving
from tests.support.workspaces import declared, recipes


@pytest.fixture
def server():
    with serving() as running:
        yield running


def test_it_keeps_the_contract(server, tmp_path):
    detector = declared(tmp_path, f'kind = "fakefinder"\nurl = "{server.url}"\nmodels = ["ntech"]')
    assert_keeps_the_contract(detector, encode(tmp_path / "a.mp4", [portrait()]), tmp_path)


def test_a_server_brings_all_six_and_none_of_its_traps(server, tmp_path):
    for folder in ("real", "fake"):
        (tmp_path / "videos" / folder).mkdir(parents=True)
    encode(tmp_path / "videos/real/same.mp4", [portrait(1, "light")])
    encode(tmp_path / "videos/fake/same.mp4", [portrait(2, "dark")])
    encode(tmp_path / "videos/real/other.MKV", [portrait(1, "light")], format="matroska")
    encode(tmp_path / "videos/real/blank.mp4", grey_frames(1))
    recipes(tmp_path, f'kind = "fakefinder"\nurl = "{server.url}/"')
    scores = evenface.score(tmp_path / "videos", "mine", workspace=tmp_path).set_index(
        ["detector", "video"]
    )

    assert list(scores.index.unique("detector")) == [f"mine:{model}" for model in MODELS]
    assert server.received == 4
    assert "error" not in set(scores["status"])
    for model in MODELS:
        found = scores.loc[f"mine:{model}"]
        assert (
            found["score"]["real/same.mp4"]
            == found["score"]["real/other.MKV"]
            != found["score"]["fake/same.mp4"]
        )
        assert found["status"]["real/blank.mp4"] == "no_face"
    assert not (scores["score"] == 0.5).any()
    one = evenface.score(tmp_path / "videos", "mine:ntech", workspace=tmp_path)
    assert set(one["detector"]) == {"mine:ntech"}


def test_a_wrong_address_or_model_is_named(server, tmp_path):
    with pytest.raises(DetectorError, match="No FakeFinder API answers"):
        recipes(tmp_path, f'kind = "fakefinder"\nurl = "{server.url}/page"')
    with pytest.raises(DetectorError, match="It has selimsef, eighteen"):
        declared(tmp_path, f'kind = "fakefinder"\nurl = "{server.url}"\nmodels = ["selim"]')


@pytest.mark.parametrize("model", ["selimsef", "eighteen", "wm", "ntech"])
def test_a_failure_is_an_error_and_is_asked_again(server, tmp_path, model):
    clip = encode(tmp_path / "a.mp4", [portrait()])
    recipes(tmp_path, f'kind = "fakefinder"\nurl = "{server.url}"\nmodels = ["{model}"]')
    statuses = []
    for failing in ({model}, set(), set()):
        server.failing = failing
        statuses += list(evenface.score(clip, "mine", workspace=tmp_path, out=tmp_path)["status"])
    assert (statuses, server.asked) == (["error", "ok", "ok"], 2)


def test_a_half_that_the_first_release_stored_as_no_face_is_asked_again(server, tmp_path):
    for seed in range(2):
        encode(tmp_path / f"{seed}.mp4", [portrait(seed)])
    recipes(tmp_path, f'kind = "fakefinder"\nurl = "{server.url}"\nmodels = ["selimsef"]')
    right = evenface.score(tmp_path, "mine", workspace=tmp_path, out=tmp_path)
    with closing(sqlite3.connect(tmp_path / "evenface.sqlite")) as store, store:
        store.execute("UPDATE scores SET status = 'no_face', score = NULL WHERE rowid = 1")
    assert evenface.score(tmp_path, "mine", workspace=tmp_path, out=tmp_path).equals(right)
    assert server.asked == 3
