"""`purge` goes by the faces that are on the disk, and never reports success while some remain."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from pypdf import PdfReader

import evenface
from detectors.system.files import scratch_folder
from evenface.workspace.faces import FaceSearch
from evenface.workspace.layout import EMBEDDINGS
from tests.support.disk import contents, refused, with_crlf, without_hidden_files
from tests.support.workspaces import small_demo, workspace_with_faces

SIGNS = (b"JFIF", b"ftypisom", b"data:image/jpeg", b"CREATE TABLE sightings", b"/DCTDecode")


def faces_in(folder):
    """Find pictures, clips and embeddings by their bytes, apart from the set's own videos."""
    files = contents(folder).items()
    found = {name for name, data in files if any(sign in data for sign in SIGNS)}
    return {name for name in found if "videos/" not in name}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(workspace_with_faces(tmp_path / "workspace"))
    assert len(faces_in(Path())) == 30
    return Path()


def edited(path):
    path.write_bytes(path.read_bytes() + b"my notes")


def moved_and_linked(path):
    path.symlink_to(path.rename(Path(f"../elsewhere-{path.name}").resolve()))


def with_leftovers(run):
    shutil.copytree(run / "review/media", run / ".evenface/scratch")


MISHAPS = {
    "none": lambda: None,
    "no hidden files": lambda: without_hidden_files(Path()),
    "no hidden files and no report": lambda: (
        without_hidden_files(Path()),
        Path("runs/001/report.html").unlink(),
    ),
    "other line ends": lambda: with_crlf(Path()),
    "matching is a link": lambda: moved_and_linked(Path("matching")),
    "the runs are a link": lambda: moved_and_linked(Path("runs")),
    "a saved workbook": lambda: edited(Path("runs/001/tables.xlsx")),
    "a copy of the run": lambda: shutil.copytree("runs/001", "runs/001-sent"),
    "a renamed page of errors": lambda: Path("runs/001/review").rename("for counsel"),
    "a damaged ledger": lambda: Path("runs/001/.evenface/files.json").write_text("{"),
    "a damaged record": lambda: Path("runs/001/record.json").write_text("{"),
    "a killed review": lambda: with_leftovers(Path("runs/001")),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_no_face_remains_and_nothing_else_goes(here, cli, tmp_path, mishap):
    MISHAPS[mishap]()
    before = contents(tmp_path)
    status, out, err = cli("purge", "--yes")
    assert (status, faces_in(tmp_path)) == (0, set()), err
    assert "Deleted the faces in matching" in out
    gone = before.keys() - contents(tmp_path).keys()
    assert all(
        name.endswith("index.html") or any(s in before[name] for s in SIGNS) for name in gone
    )
    assert len(list(here.glob("videos/*/*.mp4"))) == 18
    assert cli("purge", "--yes")[:2] == (0, "Nothing was deleted.\n")


def test_an_edited_report_keeps_its_edits_and_loses_its_thumbnails(here, cli):
    edited(report := here / "runs/001/report.html")
    assert cli("purge", "--yes")[0] == 0
    assert (faces_in(here), report.read_text().endswith("my notes")) == (set(), True)


DOUBTS = {
    "matching/contact-sheet.html": edited,
    "runs/001/review/media/8bd3604afb9afbb69a30.jpg": moved_and_linked,
    "sheet for Ann.html": lambda path: shutil.copy("matching/contact-sheet.html", path),
    "sent.zip": lambda path: shutil.make_archive(path.stem, "zip", "runs"),
    "backup": workspace_with_faces,
}


@pytest.mark.parametrize("name", DOUBTS)
def test_what_cannot_safely_go_is_named_and_the_rest_goes(here, cli, name):
    DOUBTS[name](here / name)
    status, out, err = cli("purge", "--yes")
    assert (status, name in err.partition("Faces remain in:")[2]) == (2, True)
    assert "Deleted the faces in runs/001/report.html" in out
    assert (here / name).exists()
    assert all(left.startswith(name) for left in faces_in(here))


def test_a_server_that_cannot_be_reached_is_named_after_the_files_have_gone(here, cli):
    config = here / "audit.toml"
    url = '[labeling]\nurl = "http://127.0.0.1:1"'
    config.write_text(config.read_text().replace("[labeling]", url))
    status, _, err = cli("purge", "--yes")
    assert (status, "the tasks on http://127.0.0.1:1: " in err, faces_in(here)) == (2, True, set())


def test_without_an_answer_nothing_goes_and_no_gate_seems_closed(here, cli, monkeypatch):
    with Path(os.devnull).open() as nothing:
        monkeypatch.setattr(sys, "stdin", nothing)
        status, _, err = cli("purge")
    assert (status, "add --yes" in err, len(faces_in(here))) == (2, True, 30)


def test_copies_that_a_killed_process_left_in_the_temporary_folder_go(here, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path / "tmp"))
    temporary.mkdir()
    killed = (
        "import os; from detectors.system.files import scratch_folder\n"
        "with scratch_folder() as here: (here / 'degraded.mp4').touch(); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", killed], env=os.environ | {"TMPDIR": str(temporary)})
    assert len(list(temporary.glob("*/degraded.mp4"))) == 1
    with scratch_folder() as in_use:
        evenface.purge()
        assert (list(temporary.glob("*/degraded.mp4")), in_use.exists()) == ([], True)
    assert list(temporary.iterdir()) == []


@pytest.mark.slow
@pytest.mark.all_formats
def test_pdfs_and_a_report_that_was_written_elsewhere(here, cli, tmp_path):
    evenface.report(".", faces=True)
    evenface.report(".", faces=True, out=tmp_path / "sent")
    assert {"sent/report.pdf", "workspace/runs/001/report.pdf"} < faces_in(tmp_path)
    copy = shutil.copy(tmp_path / "sent/report.pdf", here / "signed.pdf")
    status, _, err = cli("purge", "--yes")
    assert (status, "signed.pdf" in err, faces_in(tmp_path)) == (2, True, {f"workspace/{copy}"})
    assert not any(page.images for page in PdfReader(here / "runs/001/report.pdf").pages)


@pytest.mark.slow
def test_the_demos_clips_are_private_and_go_from_a_copy_without_hidden_files(tmp_path, cli):
    demo = tmp_path / "demo"
    assert cli(*small_demo(tmp_path / "portraits"), "--out", demo)[0] == 0
    assert not [name for name in seen_by_git(demo) if name.endswith(".mp4")]
    without_hidden_files(demo)
    assert cli("purge", demo, "--yes")[0] == 0
    assert not list(demo.rglob("*.mp4"))


def seen_by_git(folder):
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=folder)
    return set(listed.decode().splitlines())


def is_open_to_others(path):
    return all(each.stat().st_mode & 0o044 for each in (path, *path.parents[:-1]))


@pytest.mark.slow
@pytest.mark.parametrize("has_hidden_files", [True, False])
def test_faces_and_addresses_are_private_and_ignored_by_git(here, has_hidden_files):
    if not has_hidden_files:
        without_hidden_files(here)
    (here / ".gitignore").write_text("mine")
    evenface.run()
    addresses = {name for name, data in contents(here).items() if b"a@example.org" in data}
    private = faces_in(here) | addresses
    assert {"evenface.sqlite", "runs/001/report.html", f"matching/{EMBEDDINGS}"} < private
    assert not (here / "matching/contact-sheet.html").exists()
    assert not private & seen_by_git(here)
    assert not [name for name in private if is_open_to_others(here / name)]
    assert (here / ".gitignore").read_text().startswith("mine\n")
    assert {"audit.toml", "runs/001/record.json", "matching/decisions.csv"} < seen_by_git(here)
    if has_hidden_files:
        evenface.purge()
        assert "runs/001/report.html" in seen_by_git(here)


@pytest.mark.slow
def test_an_edited_contact_sheet_is_set_aside_by_matching_and_stays_private(here):
    edited(here / "matching/contact-sheet.html")
    evenface.match(here)
    (sheet,) = here.glob("matching/set-aside/**/contact-sheet.html")
    assert sheet.read_bytes().endswith(b"my notes")
    assert sheet.as_posix() not in seen_by_git(here)
    assert not is_open_to_others(sheet)


def link_gitignore(folder):
    folder.mkdir(exist_ok=True)
    Path("../my-ignores").write_text("mine\n")
    (folder / ".gitignore").unlink(missing_ok=True)
    (folder / ".gitignore").symlink_to(Path("../my-ignores").resolve())


@pytest.fixture
def drawn_thumbnails(monkeypatch):
    """Spare a report with faces the search for them."""
    monkeypatch.setattr("labeling.media.make_thumbnail", lambda paths: b"a picture")


@pytest.mark.parametrize(
    ("folder", "command"),
    [
        ("runs/001", "review . --most 1"),
        ("sent", "report . --faces --out sent"),
        ("matching", "match"),
        (".", "run"),
    ],
)
def test_no_face_is_written_beside_a_gitignore_that_is_a_link(
    here, cli, drawn_thumbnails, folder, command
):
    evenface.purge()
    link_gitignore(here / folder)
    status, _, err = cli(*command.split())
    assert (status, ".gitignore is a link" in err, faces_in(here)) == (2, True, set()), err
    assert Path("../my-ignores").read_text() == "mine\n"


def test_faces_beside_a_gitignore_that_is_a_link_stop_a_run_and_can_be_purged(here, cli):
    link_gitignore(here / "runs/001")
    status, _, err = cli("run")
    assert (status, "001/.gitignore is a link" in err) == (2, True)
    assert (cli("purge", "--yes")[0], faces_in(here)) == (0, set())


def test_a_read_only_run_gives_no_copy_with_faces(
    here, cli, tmp_path, monkeypatch, drawn_thumbnails
):
    access, run = os.access, (here / "runs/001").resolve()
    # Permissions would not hold back root, who may be running the tests.
    monkeypatch.setattr(
        os, "access", lambda p, *a, **k: Path(p).resolve() != run and access(p, *a, **k)
    )
    err = refused(cli, tmp_path, "report", ".", "--faces", "--out", tmp_path / "sent")
    assert "read-only" in err
    assert cli("report", ".", "--out", tmp_path / "sent")[0] == 0


def test_the_folder_is_searched_to_delete_and_once_more_to_check(here, monkeypatch):
    searches, files = [], FaceSearch.files
    monkeypatch.setattr(FaceSearch, "files", lambda self: searches.append(1) or files(self))
    evenface.purge()
    assert (len(searches), faces_in(here)) == (2, set())
