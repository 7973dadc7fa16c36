"""Folders that were copied, cloned, saved in Excel or sent by a stranger."""

import errno
import json
import os
import re
import shutil
from pathlib import Path

import openpyxl
import pytest

import evenface
from tests.support.disk import contents, refused, visible, with_crlf, without_hidden_files
from tests.support.tables import clustered
from tests.support.workspaces import filmed_workspace, workspace_with_faces


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(workspace_with_faces(tmp_path / "workspace"))
    return Path()


@pytest.fixture(scope="module")
def made_today(tmp_path_factory):
    folder = workspace_with_faces(tmp_path_factory.mktemp("today") / "workspace")
    shutil.rmtree(folder / "runs")
    config = (folder / "audit.toml").read_text()
    (folder / "audit.toml").write_text(re.sub(r"(?s)\[detectors\.acme.*(?=\[matching)", "", config))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVENFACE_IN_PROCESS", "1")
        evenface.run(folder)
        evenface.review(folder, most=1)
    return folder


@pytest.fixture
def today(made_today, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made_today, tmp_path / "workspace"))
    return Path()


def saved_in_excel(path):
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.active["Z1"] = "my notes"
        book.save(path)
    else:
        path.write_text("\ufeff" + path.read_text().replace(",", ";"))
    return path.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("mishap", [without_hidden_files, with_crlf])
def test_every_command_works_on_a_copy_and_sets_nothing_aside(today, cli, mishap):
    mishap(today)
    for command in ("run", "report .", "review . --most 1", "match"):
        status, _, err = cli(*command.split())
        assert status == 0, err
    assert (len(list(today.glob("runs/*"))), list(today.rglob("set-aside/*"))) == (1, [])


def test_a_table_that_was_only_saved_another_way_starts_no_run(tmp_path, cli, monkeypatch):
    filmed_workspace(tmp_path, people=1, settings="measure = false")
    monkeypatch.setattr("evenface.publishing.auditing.render_documents", lambda context: {})
    monkeypatch.setattr("evenface.publishing.auditing.documents_are_stale", lambda run: False)
    evenface.run(tmp_path)
    with_crlf(tmp_path)
    assert "Nothing has changed" in cli("run", tmp_path)[2]
    manifest = tmp_path / "videos/manifest.csv"
    manifest.write_text(manifest.read_text().replace("person-0", "person-9"))
    assert "Nothing has changed" not in cli("run", tmp_path)[2]


@pytest.mark.slow
def test_an_edit_in_a_copy_without_hidden_files_is_not_lost(here, cli):
    notes = saved_in_excel(here / "runs/001/tables.xlsx")
    (sheet := here / "runs/001/datasheet.md").write_text(sheet.read_text() + "Consent was given.")
    without_hidden_files(here)
    status, _, err = cli("report", ".")
    assert (status, "runs/001/set-aside" in err) == (0, True)
    assert (here / "runs/001/set-aside/tables.xlsx").read_bytes() == notes
    assert "Consent was given." in (here / "runs/001/set-aside/datasheet.md").read_text()


@pytest.mark.slow
def test_tables_that_were_saved_in_excel_stop_nothing_and_are_not_lost(today, cli):
    names = "runs/001/tables.xlsx", "matching/pairs.csv", "matching/manifest.csv", "scores.csv"
    saved = {name: saved_in_excel(today / name) for name in names}
    statements = today / "statements.toml"
    statements.write_text(statements.read_text().replace('consent = ""', 'consent = "Given."'))
    status, _, err = cli("run")
    assert (status, "tables.xlsx has been edited" in err) == (0, True)
    assert "Given." in (today / "runs/001/datasheet.md").read_text()
    with (today / "matching/decisions.csv").open("a") as decisions:
        decisions.write("real/5a.mp4,real/5b.mp4,yes\n")
    assert cli("run")[0] == 0
    places = *names[:2], "matching/set-aside/manifest.csv", "set-aside/scores.csv"
    assert [(today / place).read_bytes() for place in places] == list(saved.values())


def test_a_clone_without_the_store_is_not_audited_without_its_votes(here, cli):
    (here / "evenface.sqlite").unlink()
    status, _, err = cli("run")
    assert (status, "was audited by votes" in err) == (2, True)


@pytest.fixture
def received(tmp_path):
    table = clustered(people=(8, 8), each=3, shift=4)
    evenface.audit(table, groups="race", measures="fpr_ratio", out=tmp_path / "run", report=False)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/thesis.txt").write_text("mine")
    return tmp_path / "run"


def interrupted(run):
    shutil.copy(run / ".evenface/files.json", run / ".evenface/next.json")
    return run / ".evenface/staged"


def replaced_by(path, make):
    path.unlink(missing_ok=True)
    make(path)


TRAPS = {
    "staged files": lambda run, mine: interrupted(run).symlink_to(mine),
    "a staged folder": lambda run, mine: (
        interrupted(run).mkdir(),
        (run / ".evenface/staged/rows").symlink_to(mine),
    ),
    "the lock": lambda run, mine: replaced_by(
        run / ".writing.lock", lambda path: path.symlink_to(mine / "thesis.txt")
    ),
    "statements": lambda run, mine: (run / "statements.toml").symlink_to(mine / "thesis.txt"),
    "the record": lambda run, mine: replaced_by(
        run / "record.json", lambda path: path.symlink_to(mine / "thesis.txt")
    ),
    "a pipe": lambda run, mine: replaced_by(run / "rows/videos.parquet", os.mkfifo),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_strangers_run_reaches_nothing_outside_it(received, tmp_path, cli, trap):
    TRAPS[trap](received, tmp_path / "mine")
    before = contents(tmp_path)
    assert cli("check", received)[0] == (2 if trap == "the record" else 1)
    assert contents(tmp_path) == before
    command = "mitigate" if trap == "a pipe" else "report"
    status, _, err = cli(command, received)
    assert (status, "link" in err or "not a file" in err) == (2, True)
    assert contents(tmp_path / "mine") == {"thesis.txt": b"mine"}


def test_check_reads_an_interrupted_change_and_leaves_it_unfinished(received, cli):
    ledger = json.loads((received / ".evenface/files.json").read_text())
    (received / ".evenface/next.json").write_text(json.dumps(ledger | {"files": {}}))
    before = visible(received)
    assert (cli("check", received)[0], visible(received)) == (1, before)


def test_a_policy_file_runs_no_code_that_the_user_has_not_named(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("planted.py").write_text(
        "open('ran', 'w')\ndef top(y_true, y_score): return y_score.max()"
    )
    Path("policy.toml").write_text('permute = ["planted:top"]\n[attributes.race]')
    clustered(people=(4, 4), each=2).to_csv("scores.csv")
    audit = "audit", "scores.csv", "--policy", "policy.toml", "--out", "run", "--no-report"
    assert "--permute planted:top" in refused(cli, tmp_path, *audit)
    folder = workspace_with_faces(tmp_path / "workspace")
    config = folder / "audit.toml"
    config.write_text('policy_file = "../policy.toml"\n' + config.read_text())
    Path("policy.toml").write_text('permute = ["planted:top"]')
    assert "would run that code" in cli("run", folder)[2]
    cli("check", folder, "--policy", "policy.toml")
    assert not Path("ran").exists()
    cli(*audit, "--group", "race", "--permute", "planted:top")
    assert Path("ran").exists()


@pytest.mark.parametrize("home", ["/home/ann lee/audits", "C:\\Users\\ann lee"])
def test_the_folders_above_the_videos_stay_out_of_the_record(tmp_path, home):
    table = clustered(people=(8, 8), each=3, shift=3).drop(
        columns=["face_id", "body_id"], errors="ignore"
    )
    numbers = table.groupby("label").cumcount().astype(str)
    table["video"] = f"{home}/" + table["label"] + "/" + numbers + ".mp4"
    truth = table.drop(columns="score").iloc[1:]
    evenface.audit(
        table[["video", "score"]], truth=truth, groups="race", out=tmp_path, report=False
    )
    record = (tmp_path / "record.json").read_text()
    assert ("ann lee" in record, '"video":"real/' in record) == (False, True)
    assert "left out, such as 0.mp4" in record


@pytest.mark.parametrize("number", ["ENOLCK", "EOPNOTSUPP"])
def test_a_mount_without_locks_is_named_as_the_cause(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(getattr(errno, number), "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(evenface.InputError, match="file system with locks"):
        evenface.audit(clustered(people=(2, 2), each=2), out=tmp_path, report=False)
