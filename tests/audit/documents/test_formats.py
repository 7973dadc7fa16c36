"""One document, in each of the four formats."""

import html
import io
import re
from datetime import UTC, datetime

import docx
import numpy as np
import openpyxl
import pytest
from markdown_it import MarkdownIt
from pypdf import PdfReader

import evenface
from audit.documents import blocks
from audit.documents.formats.html import render_html
from audit.documents.formats.markdown import render_markdown
from audit.documents.formats.pdf import render_pdf
from audit.documents.formats.word import render_word
from audit.documents.text.tables import Cell, TextTable
from tests.support.tables import rivals

pytestmark = pytest.mark.all_formats

MARKUP = [
    '#read("/etc/hostname") #panic() $x^2$ <label> @ref',
    "*a* _b_ `c` = d // e /* f */ \\u{41} ~ -- ... 'g' \"h\"",
    "<b>x</b> &amp; [y](z) | {{ 1 }} ]] }",
]


def strip_tags(page):
    return html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", page))


def read_pdf(content):
    return " ".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)


def read_word(content):
    return " ".join(docx.Document(io.BytesIO(content)).element.xpath("//w:t/text()"))


def read_markdown(text):
    return strip_tags(MarkdownIt().enable("table").render(text))


def read_workbook(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    cells = (cell for sheet in book for row in sheet.values for cell in row)
    # The columns of the CSV files keep their names.
    return " ".join(cell for cell in cells if isinstance(cell, str) and " " in cell)


READERS = {
    "html": lambda document: strip_tags(render_html(document, None)),
    "pdf": lambda document: read_pdf(render_pdf(document, None)),
    "word": lambda document: read_word(render_word(document, None)),
    "markdown": lambda document: read_markdown(render_markdown(document)),
}
FILE_READERS = {
    ".html": lambda content: strip_tags(content.decode()),
    ".md": lambda content: read_markdown(content.decode().rpartition("\n---\n")[2]),
    ".svg": lambda content: strip_tags(content.decode()),
    ".pdf": read_pdf,
    ".docx": read_word,
    ".xlsx": read_workbook,
}


def document_of(*content, title="Title"):
    return blocks.Document(title, datetime(2026, 1, 1, tzinfo=UTC), content)


@pytest.mark.parametrize("text", MARKUP)
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_users_text_stays_text_in_every_block(read, text):
    line = blocks.ForestLine(text, "1", Cell("open"), (40, 60), (30, 70), 50)
    content = [
        blocks.Answer("fail", text, [blocks.Paragraph(text)]),
        blocks.Items([blocks.Paragraph(text, text)]),
        TextTable([text], [[Cell(text, text)]]),
        blocks.Forest([(50, "equal")], [("Rate", [line])]),
    ]
    shown = read(document_of(blocks.Section(text, content)))
    assert "".join(shown.split()).count("".join(text.split())) == 9


@pytest.mark.parametrize(("name", "read"), READERS.items())
def test_paper_leaves_out_what_is_folded_and_no_format_keeps_an_empty_section(name, read):
    link = blocks.Link("#folded", "there")
    shown = read(
        document_of(
            blocks.Paragraph("See", links=(link,)),
            blocks.Section("Details", [blocks.Paragraph("tucked")], "folded", "folded"),
            blocks.Section("Hollow", [TextTable(["a"], []), blocks.Paragraph("")]),
            TextTable(["a"], [["1"], ["2"], ["3"]]).limit_rows(1),
        )
    )
    assert ["tucked" in shown, "there" in shown] == [name == "html"] * 2
    assert "Hollow" not in shown
    assert "Left out: 2 more rows" in shown


def test_a_pdf_is_tagged_titled_and_the_same_each_time():
    document = document_of(blocks.Paragraph("a\x00b\ud800" + "x" * 300), title="Prüfung")
    pdf = render_pdf(document, None)
    reader = PdfReader(io.BytesIO(pdf))
    assert (reader.metadata.title, "/StructTreeRoot" in reader.root_object) == ("Prüfung", True)
    assert max(map(len, reader.pages[0].extract_text().splitlines())) < 200
    assert render_pdf(document, None) == pdf


@pytest.mark.slow
def test_a_voice_audit_has_every_file_and_none_speaks_of_videos(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    table = rivals(people=(30, 20), **{"a": (2.5, 2, 0), "b": (1, 0, 0)}).drop(columns="body_id")
    number = table["video"].str[1:].astype(int)
    table = table.assign(
        split=np.where(number % 3, "test", "train"),
        attack=np.where(table["label"] == "fake", np.where(number % 2, "A1", "A2"), None),
        score=table["score"].mask(number % 50 == 0),
    ).rename(columns={"video": "utterance", "face_id": "speaker", "face_race": "accent"})
    table = table.drop(columns="face_age").replace({"accent": {"B": "video people"}})
    policy = {"each_group_at_most": {"fpr": 0.1}, "volume": {"fake": 1000}}
    evenface.audit(table, groups="accent=A", medium="voice", policy=policy, out=tmp_path)
    evenface.mitigate(tmp_path, detector="a")

    names = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    for stem in ("report", "datasheet", "model-cards/a", "model-cards/b"):
        assert {f"{stem}.{kind}" for kind in ("html", "pdf", "docx", "md")} <= names
    assert len(PdfReader(tmp_path / "report.pdf").pages) <= 14
    assert set(re.findall(r"\]\((.*?)\)", (tmp_path / "report.md").read_text())) < names
    for path in filter(lambda path: path.suffix in FILE_READERS, tmp_path.rglob("*")):
        text = " ".join(FILE_READERS[path.suffix](path.read_bytes()).split())
        if path.stem == "report":
            assert "“video people”" in text
            assert ("In the terms of ISO/IEC 30107-3" in text, "conforms" in text) == (True, False)
        ours = re.sub(
            "video people|Have a person review|NIST’s face|AI-Face-FairnessBench", "", text
        )
        assert not re.findall(r"(?i).{0,30}\b(?:videos?|people|faces?|filmed)\b.{0,30}", ours), path
