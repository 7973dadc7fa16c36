"""What people take into documents of their own: Word, Excel, figures, and the same from Python."""

import io
import re
import shutil
import subprocess
import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from pypdf import PdfReader

import evenface
from audit.documents.figures import canvas
from tests.support.tables import clustered, one, rivals

pytestmark = pytest.mark.all_formats

FORMULA = '=HYPERLINK("x")&<b>\x1b'
SHOWN = '=HYPERLINK("x")&<b>␛'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = rivals(people=(30, 20), **{"#N/A!": (2.5, 2, 0), "_other": (1, 0, 0)})
    number = table["video"].str[1:].astype(int)
    table = table.replace({"face_race": {"B": FORMULA}}).assign(
        split=np.where(number % 3, "test", "train"),
        method=np.where(table["label"] == "fake", np.where(number % 2, "swap", "puppet"), None),
        video="secret-" + table["video"],
        face_id="who-" + table["face_id"],
        body_id="who-" + table["body_id"],
    )
    folder = tmp_path_factory.mktemp("run")
    evenface.audit(table, groups="race=A", out=folder)
    return evenface.load_run(folder)


def test_rates_has_every_group_in_every_split_and_agrees_with_the_results(run):
    rates = pd.read_csv(run.folder / "rates.csv")
    assert (
        " ".join(rates) == "detector split role attribute group rate value low high videos people"
    )
    assert len(rates) == len(run.rates()) == 2 * 3 * 3 * 5
    row = one(run.results(), "fnr_ratio", FORMULA, detector="_other", split="train")
    found = rates.query("detector == '_other' and split == 'train' and rate == 'fnr'")
    assert found["group"].fillna("").tolist() == ["", "A", f"'{SHOWN}"]
    assert found["value"].tolist()[1:] == pytest.approx([row.reference_value, row.value])


def test_the_workbook_has_numbers_as_numbers_and_users_text_as_text(run):
    book = openpyxl.load_workbook(run.folder / "tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n", "b"}
    title, _, headers, line = list(book["IQT tables"].values)[:4]
    assert (title[0], line[1]) == ("#N/A!, on test videos", SHOWN)
    row = one(run.results(), "air", FORMULA, detector="#N/A!", split="test")
    assert line[headers.index("Adverse impact")] == pytest.approx(row.estimate)
    assert "theil_t" in {cell for row in book["Specialist indices"].values for cell in row}
    assert "Theil" not in (run.folder / "report.html").read_text()


def test_misses_by_attack_are_those_of_the_test_split(run):
    data = run.data()
    scores = data.scores[data.scores["detector"] == "_other"]["score"].to_numpy()
    swaps = (data.videos["method"] == "swap") & (data.videos["split"] == "test")
    sheet = pd.read_excel(run.folder / "tables.xlsx", "Misses by attack")
    found = sheet.set_index(["Detector", "Kind of attack"])["Missed"]
    assert found["_other", "swap"] == pytest.approx((scores[swaps] < 0.5).mean())
    assert set(sheet["Kind of attack"]) == {"swap", "puppet"}


def test_the_word_file_has_the_five_answers_and_a_picture_of_each_main_finding(run):
    document = docx.Document(run.folder / "summary.docx")
    questions = [p.text for p in document.paragraphs if p.style.name == "Heading 3"]
    assert [question[0] for question in questions] == list("12345")
    beside = [table.cell(0, 0).text for table in document.tables if len(table.rows) == 1]
    assert len(beside) == len(document.inline_shapes) > 0
    assert all(SHOWN in text for text in beside)


def test_each_figure_is_there_as_svg_and_as_png(run):
    svgs = sorted((run.folder / "figures").glob("*.svg"))
    assert {"finding-1", "ranking", "rates-_other-race"} <= {path.stem for path in svgs}
    assert all(Image.open(path.with_suffix(".png")).width > 600 for path in svgs)


@pytest.mark.slow
def test_anonymous_office_files_and_figures_name_nobody(run, tmp_path):
    evenface.report(run.folder, anonymous=True, out=tmp_path)
    parts = [path.read_bytes() for path in tmp_path.glob("figures/*")]
    for name in ("summary.docx", "tables.xlsx"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            parts += map(archive.read, archive.namelist())
    assert len(parts) > 20
    assert not any(re.search(rb"secret-|who-p", part) for part in parts)


@pytest.mark.parametrize(
    "kind", ["rates", "finding", "ranking", "scores", "roc", "det", "thresholds"]
)
def test_plots_are_matplotlib_figures(run, kind):
    figure = run.plot(kind)
    assert isinstance(figure, Figure)
    figure.savefig(io.BytesIO(), format="pdf")


def test_a_plot_draws_the_records_figures_and_a_wrong_name_lists_the_right_ones(run):
    rates = run.rates().query("detector == '_other' and split == 'test' and rate == 'fpr'")
    (dots,) = run.plot(detector="_other").axes[0].lines
    assert list(dots.get_xdata()) == rates["value"].tolist()
    with pytest.raises(evenface.InputError, match=r"no attribute 'sex'\. This run has: race"):
        run.plot(attribute="sex")


def test_histograms_share_one_scale(tmp_path):
    table = clustered(people=(20, 20))
    table.loc[table["face_race"] == "B", "score"] = 0.3
    evenface.audit(table, groups="race=A", as_is="pile", out=tmp_path, report=False)
    spread, piled = evenface.load_run(tmp_path).plot("scores").axes[0].patches
    areas = [(each.get_data().values - each.get_data().baseline).sum() for each in (spread, piled)]
    assert areas[0] == pytest.approx(areas[1])


def test_a_run_prints_briefly_and_a_notebook_shows_its_summary(run):
    assert "Bias found" in repr(run)
    assert max(len(repr(each)) for each in (run, run.record, evenface.check(run.folder))) < 400
    assert "Who is harmed?" in run._repr_html_()
    assert "<b>" not in run._repr_html_()


def test_a_script_without_a_font_gets_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(canvas, "_installed", dict)
    table = clustered(people=(4, 4), each=2).replace({"face_race": {"B": "हिन्दी"}})
    evenface.audit(table, groups="race=A", out=tmp_path)
    assert "No installed font has the characters" in caplog.text
    assert "ह" in caplog.text


@pytest.mark.slow
def test_a_users_own_figures_stay_and_an_edited_summary_is_not_overwritten(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/mine.png").write_text("mine")
    evenface.audit(clustered(people=(4, 4), each=2), groups="race=A", out=tmp_path)
    (tmp_path / "summary.docx").write_text("edited")
    evenface.report(tmp_path)
    assert (tmp_path / "summary.docx").read_text() == "edited"
    evenface.audit(clustered(), groups="race=A", out=tmp_path, report=False)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.png"]


def crowded(detectors, attributes, groups):
    table = rivals(
        people=(150, 150), each=2, **{f"a long name {n}": (2.5, 2, n / 4) for n in range(detectors)}
    )
    person = table["face_id"].str[1:].astype(int)
    rng = np.random.default_rng(0)
    for number in range(attributes):
        code = (np.arange(300) * groups // 300 + rng.integers(0, number + 1, 300)) % groups
        table[f"face_trait_{number}"] = [f"group number {each}" for each in code[person]]
    return table, [f"trait_{number}" for number in range(attributes)]


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "most"), [((6, 3, 4), 26), ((2, 6, 10), 14)])
def test_a_large_audit_has_a_short_report_that_says_what_it_left_out(tmp_path, shape, most):
    table, attributes = crowded(*shape)
    evenface.audit(table, groups=attributes, out=tmp_path, policy={"volume": {"fake": 1000}})
    pages = [page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages]
    assert len(pages) <= most
    assert "The evidence by trait" in "".join(pages)
    assert len(PdfReader(tmp_path / "summary.pdf").pages) <= 2
    if shutil.which("soffice"):
        command = ["soffice", "--headless", "--convert-to", "pdf", "--outdir", tmp_path / "office"]
        subprocess.run([*command, tmp_path / "summary.docx"], check=True, timeout=120)
        assert len(PdfReader(tmp_path / "office/summary.pdf").pages) <= 2
