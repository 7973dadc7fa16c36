"""Status 1 and a false result mean a closed gate, and nothing else does."""

import os
import subprocess
import sys

import pytest

import evenface
from tests.support.clips import encode, grey_frames
from tests.support.tables import clustered
from tests.support.workspaces import filmed_workspace

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 12345\n"


@pytest.mark.parametrize(("shift", "is_open"), [(4, False), (0, True)])
def test_a_gate_and_a_check_of_claims_are_true_only_if_they_pass(tmp_path, shift, is_open):
    table = clustered(people=(10, 10), each=4, shift=shift, person_sd=0.1)
    evenface.audit(table, groups="race=A", measures="fpr_ratio", out=tmp_path, report=False)
    (tmp_path / "card.md").write_text(
        "False positive rates do not differ by race. Accuracy is above 50%."
    )
    assert bool(evenface.check(tmp_path)) is is_open
    assert bool(evenface.claims(tmp_path / "card.md", tmp_path, report=False)) is is_open


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path, n: path.write_text(LFS_POINTER.format(n)), "2 of 2 videos could not be read"),
        (lambda path, n: encode(path, grey_frames(1 + n)), "no face in 2 of 2 videos"),
    ],
)
def test_a_run_in_which_nothing_is_scored_judges_nothing(tmp_path, cli, spoil, cause):
    filmed_workspace(tmp_path, people=1)
    for number, path in enumerate(tmp_path.glob("videos/*/*.mp4")):
        spoil(path, number)
    status, out, err = cli("run", tmp_path)
    assert (status, out, cause in err, (tmp_path / "runs").exists()) == (2, "", True, False)
    assert ("Git LFS pointer" in err) == ("read" in cause)
    for command in (("score", "--detector", "tinynet", "--workspace", tmp_path), ("measure",)):
        status = cli(*command, tmp_path / "videos", "--out", tmp_path)[0]
        assert status == (2 if "read" in cause else 0)


@pytest.mark.parametrize("failure", [KeyError("x"), MemoryError(), SystemExit(1), SystemExit("no")])
def test_an_unexpected_failure_exits_3(cli, monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(evenface, "check", fail)
    assert cli("check", "run")[0] == 3


def test_a_broken_installation_exits_3(tmp_path):
    (tmp_path / "typer.py").write_text("raise ImportError('broken')")
    command = [sys.executable, "-m", "evenface", "check", "run"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": tmp_path}, capture_output=True)
    assert (done.returncode, b"broken" in done.stderr) == (3, True)
