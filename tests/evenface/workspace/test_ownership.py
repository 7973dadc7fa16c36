"""Evenface overwrites and deletes only what it made, and never an input."""

import json
import shutil

import pytest

import evenface
from tests.support.clips import face_clip
from tests.support.disk import contents, refused, visible
from tests.support.tables import clustered
from tests.support.workspaces import small_demo, stored_workspace

AUDIT = "audit", "in.csv", "--group", "race", "--measure", "fpr_ratio", "--measure", "fnr_ratio"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    folder = tmp_path / "here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    clustered(people=(8, 8), each=3, shift=3).to_csv("in.csv")
    return folder


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_an_audit_without_documents_leaves_the_users_own_alone(here, cli):
    names = "report.pdf", "report.html", "datasheet.md", "croissant.json", "model-cards/a.md"
    own = [put(here / name, "\nAudit ID 0123456789ab.") for name in names]
    for _ in range(2):
        status, out, _ = cli(*AUDIT, "--out", ".", "--no-report")
        assert (status, "Report:" in out) == (0, False)
    assert cli("mitigate", ".")[0] == 0
    assert {path.read_text() for path in own} == {"\nAudit ID 0123456789ab."}


@pytest.mark.parametrize(
    "name",
    ["report.pdf", "datasheet.md", "record.json", "results.csv", "rows/votes.parquet", "rows"],
)
def test_an_audit_refuses_to_replace_a_file_of_the_users(here, cli, name):
    put(here / name)
    assert f"{name} is" in refused(cli, here, *AUDIT, "--out", ".")


@pytest.mark.slow
def test_documents_go_beside_the_users_files_and_never_over_them(here, cli):
    cli(*AUDIT, "--out", "run")
    put(here / "docs/notes.md")
    for _ in range(2):
        assert cli("report", "run", "--out", "docs")[0] == 0
    assert (here / "docs/notes.md").read_text() == "mine"
    put(here / "other/model-cards/detector.md")
    assert "detector.md" in refused(cli, here, "report", "run", "--out", "other")
    shutil.copy(here / "run/datasheet.md", put(here / "copied/datasheet.md"))
    assert "datasheet.md" in refused(cli, here, "report", "run", "--out", "copied")


@pytest.mark.parametrize(
    ("command", "place"),
    [
        (("mitigate", "run"), "run/datasheet.md"),
        ((*AUDIT, "--out", "run", "--no-report"), "run/set-aside/datasheet.md"),
    ],
)
def test_an_edited_document_is_kept_and_never_beside_another_audit(here, cli, command, place):
    cli(*AUDIT, "--out", "run")
    put(here / "run/datasheet.md")
    status, _, err = cli(*command)
    assert (status, "datasheet.md" in err) == (0, True)
    assert [path.read_text() for path in here.rglob("datasheet.md")] == ["mine"]
    assert (here / place).exists()


def test_a_link_is_never_written_through(here, cli):
    cli(*AUDIT, "--out", "first")
    (here / "second").mkdir()
    (here / "second/model-cards").symlink_to(here / "first/model-cards")
    assert "a link" in refused(cli, here, *AUDIT, "--out", "second")


def test_a_ledger_cannot_name_a_file_elsewhere(here, cli):
    cli(*AUDIT, "--out", "run")
    ledger = json.loads((here / "run/.evenface/files.json").read_text())
    ledger["files"]["model-cards/../../in.csv"] = ledger["files"]["results.csv"]
    put(here / "run/.evenface/files.json", json.dumps(ledger))
    assert "files.json is damaged" in refused(cli, here, "report", "run")
    (here / "run/.evenface/files.json").unlink()
    assert cli("mitigate", "run", "--no-report")[0] == 0


def test_an_input_is_never_written_over(here, cli):
    shutil.copy("in.csv", "results.csv")
    assert "is an input" in refused(cli, here, "audit", "results.csv", *AUDIT[2:], "--out", ".")
    workspace = stored_workspace(here / "workspace")
    scoring = "--detector", "meter", "--workspace", workspace, "--out", workspace / "videos"
    assert cli("score", workspace / "videos", *scoring)[0] == 0
    own_table = workspace / "videos/scores.csv"
    assert "is an input" in refused(cli, here, "score", own_table, *scoring)


@pytest.mark.parametrize(("command", "name"), [("run", "scores.csv"), ("history", "history.html")])
def test_a_workspaces_files_are_guarded_too(here, cli, command, name):
    put(stored_workspace(here / "workspace") / name, "video,score\n")
    assert name in refused(cli, here, command, "workspace")


def test_agreed_labels_that_were_corrected_by_hand_are_kept(here, cli):
    workspace = stored_workspace(here / "workspace")
    resolving = "label", "resolve", "p1", "tone", "light", "--workspace", workspace
    assert cli(*resolving)[0] == cli(*resolving)[0] == 0
    put(workspace / "labeling/labels.csv")
    assert "labels.csv has been edited" in cli(*resolving)[2]
    assert (workspace / "labeling/labels.csv").read_text() == "mine"


@pytest.mark.slow
def test_documents_never_lie_beside_another_audits_record(here, cli):
    cli(*AUDIT, "--out", "first")
    cli(*AUDIT, "--out", "second", "--threshold", "0.7")
    cli("report", "first", "--anonymous")
    assert "anonymous/report.pdf" in visible(here / "first")
    for out in ("first", "first/anonymous"):
        assert "another run" in refused(cli, here, "report", "second", "--out", out)
        assert "another run" in refused(cli, here, "datasheet", "in.csv", "--out", out)
    put(here / "first/anonymous/letter.txt")
    cli(*AUDIT, "--out", "first", "--threshold", "0.6", "--no-report")
    left = {name for name in visible(here / "first") if not name.startswith("rows/")}
    assert left == {
        "record.json",
        "results.csv",
        "rates.csv",
        "operating_points.csv",
        "limits.csv",
        "statements.toml",
        "anonymous/letter.txt",
    }


def test_a_stray_audit_does_not_open_a_workspaces_gate(here, cli):
    workspace = stored_workspace(here / "workspace")
    clustered(people=(8, 8), each=3).to_csv("in.csv")
    status, out, err = cli(*AUDIT, "--out", workspace, "--no-report")
    assert (status, "No bias is established" in out, "not one of its runs" in err) == (
        0,
        True,
        True,
    )
    assert cli("check", workspace)[0] == cli("check", workspace / "audit.toml")[0] == 1
    assert cli("check", workspace / "record.json")[0] == 0


@pytest.mark.slow
def test_purge_and_demo_touch_only_this_demos_own_clips(here, cli):
    demo = small_demo(here / "portraits")
    assert cli(*demo, "--out", "demo")[0] == 0
    copy = shutil.copytree(here / "demo", here / "copy")
    nested = shutil.copytree(here / "demo", copy / "evenface-demo")
    (copy / "linked").symlink_to(here / "demo/videos")
    mine = face_clip(copy / "videos/real/900_1.mp4").read_bytes()
    others = contents(nested), contents(here / "demo")

    assert cli(*demo, "--out", copy)[0] == 0
    replaced = face_clip(copy / "videos/real/001_1.mp4", seed=9).read_bytes()
    assert "001_1.mp4 has changed" in refused(cli, here, *demo, "--out", copy)
    with pytest.raises(evenface.InputError, match="belongs to another workspace") as raised:
        evenface.purge(copy)
    assert raised.value.emptied == [str(copy / "videos")]
    left = visible(copy / "videos")
    assert (left.pop("real/900_1.mp4"), left.pop("real/001_1.mp4")) == (mine, replaced)
    assert list(left) == ["manifest.csv"]
    assert (contents(nested), contents(here / "demo")) == others

    put(here / "demo/audit.toml", 'videos = "mine"')
    assert "audit.toml has changed" in refused(cli, here, *demo, "--out", "demo")
