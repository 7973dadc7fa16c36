"""A kill, a full disk, and what an earlier release stored. Hangs and crashes: test_workers.py."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import evenface
from evenface.workspace.store import open_store
from tests.support.tables import clustered
from tests.support.workspaces import filmed_workspace

STORED = Path(__file__).parents[1] / "fixtures"

KILLED_WHILE_WRITING = """
import os, pathlib, sys, evenface

def write_half(path, text, **_):
    path.write_bytes(text.encode()[: len(text) // 2 if sys.argv[1] in path.name else None])
    if sys.argv[1] in path.name:
        os.kill(os.getpid(), 9)

pathlib.Path.write_text = write_half
evenface.audit("scores.csv", groups="race", measures="fpr_ratio", out="run")
"""


@pytest.mark.parametrize("name", ["record.json", "report.html"])
def test_a_kill_while_writing_leaves_no_half_of_a_file(tmp_path, name):
    clustered().to_csv(tmp_path / "scores.csv")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, name], cwd=tmp_path)
    assert killed.returncode == -9
    assert not (tmp_path / "run" / name).exists()
    evenface.audit(
        tmp_path / "scores.csv", groups="race", measures="fpr_ratio", out=tmp_path / "run"
    )
    assert not list(tmp_path.rglob("*.partial"))


def on_a_full_disk(folder, room, *arguments):
    """The kernel refuses to let any file grow past `room` bytes."""
    program = (
        "import resource, sys; from evenface.cli.app import main; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); main(sys.argv[1:])"
    )
    return subprocess.run(
        [sys.executable, "-B", "-c", program, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
    )


def test_a_full_disk_keeps_the_documents_that_there_were(tmp_path):
    evenface.audit(clustered(), groups="race", measures="fpr_ratio", out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    done = on_a_full_disk(tmp_path, 1000, "report", ".")
    assert (done.returncode, "disk's space" in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_a_full_disk_keeps_the_scores_that_there_were(tmp_path, cli):
    filmed_workspace(tmp_path, people=2)
    arguments = "score", "videos", "--detector", "tinynet", "--out", "."
    evenface.score(tmp_path / "videos", "tinynet", workspace=tmp_path, out=tmp_path, sample=3)
    done = on_a_full_disk(tmp_path, 1000, *arguments)
    assert (done.returncode, "so far are kept" in done.stderr) == (2, True)
    _, _, err = cli(
        "score", tmp_path / "videos", *arguments[2:4], "--workspace", tmp_path, "--out", tmp_path
    )
    assert "1 videos to score, 3 already scored" in err


def test_a_workspace_in_format_1_opens_whole(tmp_path, cli):
    """The fixture is never made again: every later release must read it as it is."""
    folder = shutil.copytree(STORED / "format-1", tmp_path / "moved")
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
