"""A kill, a full disk, and two commands at once. Workers' hangs and crashes: test_workers.py."""

import os
import signal
import subprocess
import sys

import pytest

import evenface
from evenface.workflows import mitigate as mitigating
from evenface.workspace.owned import OwnedFolder
from tests.support.disk import contents, visible
from tests.support.tables import clustered
from tests.support.workspaces import filmed_workspace, stored_workspace

AUDIT = {"groups": "race", "measures": "fpr_ratio"}

KILLED_IN_TYPST = """
import os, signal, sys, typst, evenface
typst.compile = lambda *given, **named: os.kill(os.getpid(), signal.SIGKILL)
evenface.run(sys.argv[1])
"""

KILLED_AT_EACH_STEP = """
import itertools, os, shutil, sys, evenface
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.stored_run import write_run

evenface.audit("scores.csv", groups="race", measures="fpr_ratio", out="before")
for step in itertools.count():
    shutil.copytree("before", f"killed/{step}")
    if os.fork() == 0:
        steps = itertools.count()

        def kill_before_a_change(event, _):
            if event in ("os.rename", "os.remove") and next(steps) == step:
                os.kill(os.getpid(), 9)

        run = evenface.load_run("after")
        data = run.data()
        sys.addaudithook(kill_before_a_change)
        write_run(OwnedFolder(run.folder.with_name("killed") / str(step)), run.record, data, {})
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_the_earlier_run_or_the_new_one(tmp_path):
    clustered().to_csv(tmp_path / "scores.csv")
    evenface.audit(clustered(seed=1, each=3), out=tmp_path / "after", report=False, **AUDIT)
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP], cwd=tmp_path, check=True)
    before, after = visible(tmp_path / "before"), visible(tmp_path / "after")
    after["statements.toml"] = before["statements.toml"]
    outcomes = []
    for folder in (tmp_path / "killed").iterdir():
        opened = evenface.load_run(folder)
        seen = opened.sha256(), len(opened.data().videos)
        OwnedFolder(folder).finish_interrupted()
        assert seen == (opened.sha256(), len(opened.data().videos))
        outcomes.append([before, after].index(visible(folder)))
        evenface.audit(clustered(each=2), out=folder, report=False, **AUDIT)
        assert os.listdir(folder / ".evenface") == ["files.json"]  # noqa: PTH208
    assert (outcomes.count(0), outcomes.count(1) > 10) == (1, True)


@pytest.mark.parametrize("stage", ["a new run", "new documents"])
@pytest.mark.slow
def test_after_a_kill_while_the_pdf_is_set_the_next_run_makes_it(tmp_path, cli, stage):
    folder = stored_workspace(tmp_path / "workspace")
    (folder / "runs").rename(tmp_path / "earlier")
    if stage == "new documents":
        evenface.run(folder)
        (folder / "runs/001/report.pdf").unlink()
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_TYPST, folder], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert cli("run", folder)[0] == 0
    assert list(folder.glob("runs/*/report.pdf")) == [folder / "runs/001/report.pdf"]
    (folder / "runs/001/report.pdf").unlink()
    assert "Nothing has changed" in cli("run", folder)[2]
    assert (folder / "runs/001/report.pdf").exists()


def meanwhile(monkeypatch, other_command):
    """Run another command after `mitigate` has opened its run, and before it writes."""
    add = mitigating.add_to_documents
    monkeypatch.setattr(
        mitigating, "add_to_documents", lambda *given: (other_command(), add(*given))
    )


@pytest.mark.slow
def test_a_follow_up_is_refused_if_its_run_was_audited_again(tmp_path, monkeypatch):
    evenface.audit(clustered(), out=tmp_path, **AUDIT)
    stale, newer = evenface.load_run(tmp_path), {}

    def audit_again():
        evenface.audit(clustered(seed=1), out=tmp_path, **AUDIT)
        newer.update(contents(tmp_path))

    meanwhile(monkeypatch, audit_again)
    for use in (lambda: evenface.mitigate(tmp_path), stale.data):
        with pytest.raises(evenface.InputError, match="audited again"):
            use()
    assert contents(tmp_path) == newer


@pytest.mark.slow
def test_two_follow_ups_at_once_are_both_kept(tmp_path, monkeypatch):
    run = tmp_path / "run"
    evenface.audit(clustered(), out=run, **AUDIT)
    (tmp_path / "card.md").write_text("Accuracy is above 99%.")
    meanwhile(monkeypatch, lambda: evenface.claims(tmp_path / "card.md", run))
    evenface.mitigate(run)
    card = (run / "model-cards/detector.md").read_text()
    assert ("### Remedies" in card, "above 99%" in card) == (True, True)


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


@pytest.mark.parametrize(
    ("room", "command", "what"),
    [
        (1000, "report run", "the workbook's sheets"),
        (30_000, "mitigate run", "run/summary.pdf"),
        (30_000, "audit scores.csv --group race --out run", "run/re"),
    ],
)
@pytest.mark.slow
def test_a_full_disk_keeps_the_run_that_there_was(tmp_path, room, command, what):
    evenface.audit(clustered(), out=tmp_path / "run", **AUDIT)
    clustered(seed=1).to_csv(tmp_path / "scores.csv")
    before = contents(tmp_path / "run")
    done = on_a_full_disk(tmp_path, room, *command.split())
    assert done.returncode == 2
    assert f"Cannot write {what}" in done.stderr
    assert contents(tmp_path / "run") == before


@pytest.mark.slow
def test_a_full_disk_keeps_the_scores_that_there_were(tmp_path, cli):
    filmed_workspace(tmp_path, people=2)
    arguments = "score", "videos", "--detector", "tinynet", "--out", "."
    evenface.score(tmp_path / "videos", "tinynet", workspace=tmp_path, out=tmp_path, sample=3)
    done = on_a_full_disk(tmp_path, 1000, *arguments)
    assert (done.returncode, "so far are kept" in done.stderr) == (2, True)
    _, _, err = cli(
        "score", tmp_path / "videos", *arguments[2:4], "--workspace", tmp_path, "--out", tmp_path
    )
    assert "1 video to score, 3 already scored" in err
