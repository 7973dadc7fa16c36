"""Users' text stays text, in every file and message."""

import io
import zipfile
from xml.etree.ElementTree import fromstring

import pandas as pd
import pytest
from pypdf import PdfReader

import evenface
from evenface.readers.formats.table import read_table
from evenface.workspace.tables import as_csv
from labeling.form import build_form, list_form_answers
from labeling.scheme import Scheme
from tests.support.disk import visible
from tests.support.tables import clustered
from tests.support.workspaces import stored_workspace

ESCAPE = "\x1b[2J"


def test_guarded_cells_and_headers_come_back_as_they_were(tmp_path):
    names = ["=1+1.mp4", "-abc.mp4", "+x", "@x", "'=quoted", "'tis", "-1", f"a{ESCAPE}"]
    table = pd.DataFrame({"video": names, "=header": "x"})
    (tmp_path / "a.csv").write_bytes(as_csv(table))
    written = pd.read_csv(tmp_path / "a.csv", header=None, dtype=str).stack()
    assert [cell for cell in written if cell[0] in "=+-@"] == ["-1"]
    read = read_table(tmp_path / "a.csv", "videos", ["video"]).rows
    assert read.to_dict("list") == table.to_dict("list")


@pytest.mark.slow
def test_a_video_named_like_a_formula_is_scored_guarded_and_audited(tmp_path):
    folder = stored_workspace(tmp_path / "workspace")
    before = evenface.run(folder)
    (folder / "videos/0.mp4").rename(folder / "videos/=1+1.mp4")
    manifest = folder / "videos/manifest.csv"
    manifest.write_text(manifest.read_text().replace("\n0.mp4", "\n=1+1.mp4"))
    pd.testing.assert_frame_equal(evenface.run(folder), before)
    assert "\n'=1+1.mp4," in (folder / "scores.csv").read_text()
    assert "=1+1.mp4" in set(evenface.load_run(folder).data().videos["video"])


@pytest.mark.all_formats
def test_control_characters_reach_no_file(tmp_path):
    table = clustered(people=(6, 6), each=3, shift=4).replace({"face_race": {"B": f"B{ESCAPE}"}})
    table = table.assign(video=table["video"] + ESCAPE, detector=f"d{ESCAPE}\x9b")
    evenface.audit(table, groups="race=A", out=tmp_path)
    files = {name: data for name, data in visible(tmp_path).items() if "rows/" not in name}
    texts = {name: data for name, data in files.items() if not name.endswith((".png", "x"))}
    for name in (name for name in files if name.endswith(".pdf")):
        pages = PdfReader(io.BytesIO(files[name])).pages
        texts[name] = "".join(page.extract_text() for page in pages).encode()
    for name in (name for name in files if name.endswith("x")):
        with zipfile.ZipFile(io.BytesIO(files[name])) as archive:
            texts[name] = b"".join(
                archive.read(n) for n in archive.namelist() if n.endswith(".xml")
            )
    assert [name for name, data in texts.items() if b"\x1b" in data] == []
    assert all("B␛[2J" in files[name].decode() for name in ("report.html", "results.csv"))


def test_control_characters_leave_the_form_valid_and_its_answers_countable():
    scheme = Scheme(questions={"q": {"title": ESCAPE, "choices": [f"a{ESCAPE}", "b"]}})
    assert fromstring(build_form(scheme)).tag == "View"
    assert ("q", "a␛[2J") in list_form_answers(build_form(scheme))
    assert scheme.offers("q", "a␛[2J")


@pytest.mark.parametrize(
    ("column", "fix"),
    [("score", "Leave the cell empty"), ("label", "Use real or fake"), ("age", "--group age")],
)
def test_an_error_quotes_only_the_ends_of_a_huge_cell(column, fix):
    table = clustered(each=1).drop(columns=["face_id", "body_id"]).assign(age="3").astype(str)
    table.loc[0, column] = "x y" * 500_000
    with pytest.raises(evenface.InputError, match=fix) as error:
        evenface.audit(table.drop(columns="face_age"), numeric="age")
    assert len(str(error.value)) < 1600
