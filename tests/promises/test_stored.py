"""What each release stored opens whole, and can be run, re-rendered, re-audited and purged."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import evenface
from audit import engine
from detectors.builtin.catalogue import BUILT_IN
from detectors.external.declarations import CommandDeclaration
from detectors.recipe import Recipe
from detectors.video.conditions import Condition
from evenface.web.signing import withdraw_sign_off
from evenface.workspace.store import open_store
from evenface.workspace.upgrades.outdated_scores import drop_outdated
from evenface.workspace.upgrades.store_schema import STEPS
from tests.support.clips import encode, face_clip, portrait, with_a_tone
from tests.support.disk import contents, visible
from tests.support.release import FIRST_RELEASE, SECOND_RELEASE, unpack_release
from tests.support.workspaces import small_demo, stored_workspace, workspace_with_faces


@pytest.mark.slow
def test_a_workspace_in_format_1_opens_whole(tmp_path, cli):
    """The fixture is never made again: every later release must read it as it is."""
    folder = stored_workspace(tmp_path / "moved")
    old = evenface.load_run(folder / "runs/001")
    stored = pd.read_csv(old.folder / "results.csv")
    assert list(old.results()["estimate"]) == pytest.approx(list(stored["estimate"]), nan_ok=True)
    later = old.record.follow_ups
    assert all(
        [
            later.mitigations,
            later.claims,
            later.comparison,
            later.history,
            old.record.detectors[0].stress,
        ]
    )
    with open_store(folder) as store:
        assert (len(store.answers()), store.decisions()) == (24, {("p0", "tone"): "light"})
    assert "A scripted answer." in evenface.report(old.folder).read_text()
    assert "Signed off" in (old.folder / "datasheet.md").read_text()
    assert not evenface.check(old.folder, policy=folder / "policy.toml", use="triage").passed

    status, _, err = cli("run", folder)
    assert (status, err.count("0 videos to score, 24 already scored")) == (0, 2)
    assert not evenface.compare(old.folder, folder, report=False).worsened


@pytest.mark.slow
def test_a_workspace_in_store_format_4_and_record_format_2_opens_whole(tmp_path, cli):
    """Its service's key is not set, so any call would fail."""
    folder = workspace_with_faces(tmp_path / "moved")
    old = evenface.load_run(folder)
    assert (old.record.audit_id, old.sha256()[:16]) == ("e8dd04454f66", "91a246c10f452aa0")
    stored = pd.read_csv(old.folder / "results.csv")
    assert list(old.results()["estimate"]) == pytest.approx(list(stored["estimate"]), nan_ok=True)
    scores = pd.read_csv(folder / "scores.csv")

    status, _, err = cli("run", folder)
    assert status == 0, err
    assert "0 videos to score, 18 already scored" in err
    assert "0 videos to send to 127.0.0.1:9, 18 already answered" in err
    pd.testing.assert_frame_equal(pd.read_csv(folder / "scores.csv"), scores)
    with open_store(folder) as store:
        assert (len(store.answers()), list(store.decisions().values())) == (20, ["dark"])
    people = evenface.load_run(folder).data().videos.set_index("video")["face_id"]
    assert people["real/1a.mp4"] == people["real/1b.mp4"] == "person-44aca4fb1b3a"
    assert "Signed off by A script." in evenface.report(old.folder).read_text()

    # One video is tagged BT.709, and its edited copy was not. That alone is done again.
    assert "1 video to score, 17 already scored" in err
    assert "may have charged for 1 edited video" in err
    assert "1 video to score" not in cli("run", folder)[2]


def test_only_what_the_colours_or_the_sound_change_is_outdated(tmp_path):
    paths = {
        "plain": face_clip(tmp_path / "plain.mp4"),
        "tagged": encode(tmp_path / "tagged.mp4", [portrait()], tag=1),
        "sound": with_a_tone(tmp_path / "sound.mp4"),
    }
    recipes = {name: Recipe(spec.identity, "", 1) for name, spec in BUILT_IN.items()}
    recipes["command"] = Recipe(CommandDeclaration.identity, "", 1)
    conditions = {"": None, Condition(crf=30).key: Condition(crf=30)}
    with closing(sqlite3.connect(tmp_path / "evenface.sqlite")) as old, old:
        old.executescript(";".join(STEPS[:4]) + "PRAGMA user_version = 4")
        rows = product(paths, (recipe.key for recipe in recipes.values()), conditions)
        old.executemany("INSERT INTO scores VALUES (?, ?, ?, 'ok', 0.5, 1, '')", rows)
    with open_store(tmp_path) as store:
        for condition in conditions.values():
            drop_outdated(store, recipes, condition, paths)
        outdated = {
            name: [sorted(paths.keys() - store.outcomes(recipe.key, key)) for key in conditions]
            for name, recipe in recipes.items()
        }
    assert outdated == {
        "selimsef": [["tagged"], ["tagged"]],
        "ntech": [["tagged"], ["tagged"]],
        "mesonet": [[], ["tagged"]],
        "tinynet": [[], ["tagged"]],
        "command": [[], ["sound", "tagged"]],
    }


@pytest.mark.slow
def test_a_changed_method_makes_a_new_run_only_if_it_changes_a_figure(tmp_path, cli, monkeypatch):
    folder = stored_workspace(tmp_path / "workspace")
    shutil.rmtree(folder / "runs")
    evenface.run(folder)
    first = contents(folder / "runs/001")
    monkeypatch.setattr(engine, "STATISTICS_VERSION", 99)
    assert "this version gives the same figures" in cli("run", folder)[2]

    compare = engine.compare_all
    monkeypatch.setattr(
        engine,
        "compare_all",
        lambda *given: replace(found := compare(*given), rows=found.rows[:3]),
    )
    assert "The statistics are now at version 99" in cli("run", folder)[2]
    assert evenface.load_run(folder).record.statistics_version == 99
    assert contents(folder / "runs/001") == first
    assert len(evenface.history(folder, report=False)) == 2


@pytest.mark.slow
def test_a_run_of_record_format_2_stands_after_an_upgrade(tmp_path, cli, monkeypatch):
    """Its notes are text and its ID was made from them, and neither is a change of figures."""
    folder = stored_workspace(tmp_path / "workspace")
    shutil.rmtree(folder / "runs")
    # With several measures, today's shares of alpha do change a figure: the corrected p-value.
    config = (folder / "audit.toml").read_text()
    (folder / "audit.toml").write_text(
        config.replace("[policy]", '[policy]\nmeasures = ["fpr_ratio"]')
    )
    (code := tmp_path / "code").mkdir()
    variables = os.environ | {"PYTHONPATH": str(unpack_release(SECOND_RELEASE, code))}
    subprocess.run([sys.executable, "-m", "evenface", "run"], cwd=folder, env=variables, check=True)
    record = (folder / "runs/001/record.json").read_bytes()
    assert json.loads(record)["format"] == 2
    monkeypatch.setattr(engine, "read_package_versions", lambda: {"evenface": "99"})
    assert "this version gives the same figures" in cli("run", folder)[2]
    assert [path.name for path in (folder / "runs").glob("0*")] == ["001"]
    assert (folder / "runs/001/record.json").read_bytes() == record


@pytest.fixture(scope="module")
def made_by_the_release(tmp_path_factory):
    """A demo that the released code made and followed up, with a PDF and a sign-off."""
    folder, code = tmp_path_factory.mktemp("released"), tmp_path_factory.mktemp("code")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    unpack_release(FIRST_RELEASE, code)

    def released(*arguments):
        variables = {"PYTHONPATH": str(code)}
        command = [sys.executable, "-m", "evenface", *arguments]
        subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)

    demo = small_demo(folder / "portraits")
    released(*demo, "--out", "demo")
    released("history", "demo")
    released("report", "demo", "--anonymous")
    statements, digest = (
        folder / "demo/statements.toml",
        evenface.load_run(folder / "demo").sha256(),
    )
    signed = statements.read_text().replace('name = ""', 'name = "A script"')
    statements.write_text(signed.replace('record = ""', f'record = "{digest}"'))
    released("report", "demo")
    assert not list(folder.rglob(".evenface"))
    return folder, demo


@pytest.fixture
def old(made_by_the_release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made_by_the_release[0], tmp_path / "copy"))
    return Path("demo")


@pytest.mark.slow
def test_the_releases_demo_runs_with_no_video_scored_and_its_sign_off_intact(old, cli):
    record = (old / "runs/001/record.json").read_bytes()
    status, _, err = cli("run", old)
    assert (status, "0 videos to score" in err) == (0, True)
    assert "runs/001 keeps what version 1 concluded" in err
    assert cli("history", old)[0] == 0
    for flags in ((), ("--anonymous",)):
        assert cli("report", old / "runs/001", *flags)[0] == 0
    assert "Signed off by A script" in (old / "runs/001/report.html").read_text()
    assert (old / "runs/001/record.json").read_bytes() == record


@pytest.mark.slow
def test_the_releases_run_is_audited_again_and_none_of_its_documents_stays(old, cli):
    run, released_id = old / "runs/001", evenface.load_run(old).record.audit_id
    audit = "audit", old / "scores.csv", "--labels", old / "people.csv", "--group", "gender"
    (run / "model-cards/mine.md").write_text("mine")
    status, _, err = cli(*audit, "--out", run, "--no-report")
    assert (status, "signed off" in err) == (2, True)
    withdraw_sign_off(evenface.load_run(run))
    assert cli(*audit, "--out", run, "--no-report", "--threshold", "0.4")[0] == 0
    assert evenface.load_run(run).record.audit_id != released_id
    tables = "results.csv", "rates.csv", "operating_points.csv", "limits.csv"
    left = {name for name in visible(run) if not name.startswith(("rows/", "set-aside/"))}
    assert left == {*tables, "record.json", "model-cards/mine.md"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("runs/001/datasheet.md", "report demo"),
        ("runs/001/report.pdf", "audit demo/scores.csv --labels demo/people.csv --group gender"),
        ("runs/001/results.csv", "audit demo/scores.csv --labels demo/people.csv --group gender"),
        ("scores.csv", "run demo"),
    ],
)
def test_what_a_user_changed_among_the_releases_files_is_kept(old, cli, name, command):
    if command.startswith("audit"):
        withdraw_sign_off(evenface.load_run(old))
    path = old / name
    edits = {".md": (b"Not answered", b"Mine"), ".pdf": (b"Skia/PDF", b"Mine/PDF")}
    mine = path.read_bytes().replace(*edits.get(path.suffix, (b",0.", b",0.1")))
    path.write_bytes(mine)
    out = ("--out", "demo/runs/001", "--no-report") if command.startswith("audit") else ()
    assert cli(*command.split(), *out)[0] == 0
    assert (path.parent / "set-aside" / path.name).read_bytes() == mine


@pytest.mark.slow
def test_the_releases_demo_is_purged_and_made_again_around_the_users_videos(
    old, cli, made_by_the_release
):
    nested = shutil.copytree(old, "other")
    before = contents(nested := Path(nested).rename(old / "evenface-demo"))
    mine = face_clip(old / "videos/real/holiday.mp4").read_bytes()
    status, _, err = cli("purge", old, "--yes")
    assert (status, f"run: evenface purge {nested.resolve()}" in err) == (2, True)
    assert visible(old / "videos").keys() == {"manifest.csv", "real/holiday.mp4"}
    assert cli(*made_by_the_release[1], "--out", old)[0] == 0
    assert (old / "videos/real/holiday.mp4").read_bytes() == mine
    assert contents(nested) == before
