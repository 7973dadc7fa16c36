"""A document for Word, in plain styles that an auditor can restyle."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence

import docx
from docx.document import Document as WordDocument
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.table import Table
from docx.text.paragraph import Paragraph as WordParagraph

from audit.documents.blocks import (
    Answer,
    Beside,
    Block,
    Document,
    Forest,
    Items,
    Paragraph,
    Picture,
    Pictures,
    Section,
)
from audit.documents.figures.gallery import Gallery
from audit.documents.text.formatting import join_sentences, truncate
from audit.documents.text.tables import Cell, TextTable
from audit.text import reveal_controls

PAGE_MM = 210, 297
MARGIN_MM = 12
BESIDE_MM = 72
MM_A_LETTER = 1.5
"""In a table."""
MM_AN_INCH = 21.5
"""Figures are set a little smaller than they are drawn."""
_TEXT_MM = PAGE_MM[0] - 2 * MARGIN_MM
_INK = RGBColor(0x1F, 0x29, 0x33)
_SOFT = RGBColor(0x52, 0x60, 0x6D)
_FINDING = RGBColor(0x7B, 0x2D, 0x8E)
_STYLES = {
    "Normal": (9.5, 0, 3),
    "Note": (8, 0, 3),
    "Table Text": (8, 1, 1),
    "List Bullet": (9.5, 0, 1),
    "List": (9.5, 0, 1),
    "Heading 1": (15, 0, 2),
    "Heading 2": (12, 8, 2),
    "Heading 3": (10.5, 7, 2),
    "Heading 4": (9.5, 5, 2),
}
"""The size of the type, and the space before and after, in points."""


def render_word(document: Document, gallery: Gallery) -> bytes:
    writer = _Writer(_start_file(document), gallery)
    if document.banner:
        writer.add_paragraph(Paragraph("", document.banner))
    writer.add_heading(document.title, 1)
    writer.add_paragraph(Paragraph(document.byline, document.standing, style="note"))
    writer.add_blocks(document.prepare("paper").blocks, 2)
    content = io.BytesIO()
    writer.file.save(content)
    return content.getvalue()


def _start_file(document: Document) -> WordDocument:
    file = docx.Document()
    properties = file.core_properties
    properties.title = truncate(reveal_controls(document.title), 255)
    properties.author = "Evenface"
    properties.comments = ""
    properties.created = properties.modified = document.created
    page = file.sections[0]
    page.page_width, page.page_height = map(Mm, PAGE_MM)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(MARGIN_MM)
    for name, (size, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = file.styles[name]
        style.font.name = "Arial"
        for key in ("w:asciiTheme", "w:hAnsiTheme"):  # A heading's theme would overrule the name.
            style.element.rPr.rFonts.attrib.pop(qn(key), None)
        style.font.size = Pt(size)
        style.font.color.rgb = _SOFT if name == "Note" else _INK
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
        style.paragraph_format.line_spacing = 1
    return file


class _Writer:
    def __init__(self, file: WordDocument, gallery: Gallery) -> None:
        self.file = file
        self._gallery = gallery
        # python-docx searches all styles each time that one is set by its name.
        self._style_ids = {name: file.styles[name].style_id for name in (*_STYLES, "Table Grid")}
        self._starts_a_page = False

    def add_blocks(self, blocks: Iterable[Block], level: int) -> None:
        for block in blocks:
            match block:
                case Section():
                    self._add_section(block, level)
                case Answer():
                    self.add_heading(join_sentences(block.headline, block.choice), 2)
                    self.add_blocks(block.points, level)
                case Paragraph():
                    self.add_paragraph(block)
                case Items():
                    self._add_items(block)
                case TextTable() | Forest():
                    self._add_text_table(block.as_table() if isinstance(block, Forest) else block)
                case Beside():
                    self._add_beside(block)
                case Pictures():
                    self._add_pictures(self._start("Normal"), block.pictures)

    def add_heading(self, title: str, level: int) -> None:
        heading = self._start(f"Heading {min(level, 4)}")
        heading.add_run(reveal_controls(title))
        heading.paragraph_format.page_break_before = self._starts_a_page or None
        self._starts_a_page = False

    def add_paragraph(self, block: Paragraph) -> None:
        paragraph = self._start("Note" if block.style in ("note", "aside") else "Normal")
        paragraph.paragraph_format.keep_with_next = block.style == "caption" or None
        _fill(paragraph, block)

    def _start(self, style: str) -> WordParagraph:
        return self._set_style(self.file.add_paragraph(), style)

    def _set_style(self, paragraph: WordParagraph, style: str) -> WordParagraph:
        paragraph._p.style = self._style_ids[style]
        return paragraph

    def _add_section(self, section: Section, level: int) -> None:
        is_summary = section.style == "summary"
        if section.title:
            self.add_heading(section.title, level)
        self.add_blocks(section.blocks, level + (is_summary or bool(section.title)))
        self._starts_a_page = is_summary

    def _add_items(self, block: Items) -> None:
        for number, item in enumerate(block.items, 1):
            paragraph = self._start("List" if block.numbered else "List Bullet")
            if block.numbered:  # Word's own numbers would run on from one list to the next.
                paragraph.add_run(f"{number}.\t")
            _fill(paragraph, item)

    def _add_pictures(
        self, paragraph: WordParagraph, pictures: Sequence[Picture], most_mm: float = _TEXT_MM
    ) -> None:
        for each in pictures:
            width = Mm(min(MM_AN_INCH * self._gallery.width(each), most_mm))
            shape = paragraph.add_run().add_picture(io.BytesIO(self._gallery.png(each)), width)
            shape._inline.docPr.set("descr", reveal_controls(each.description))

    def _add_beside(self, block: Beside) -> None:
        if isinstance(block.block, TextTable):
            self._add_text_table(block.block)
            self._add_pictures(self._start("Normal"), [block.picture], BESIDE_MM)
            return
        text, beside = self._add_table(1, [_TEXT_MM - BESIDE_MM - 4, BESIDE_MM + 4]).rows[0].cells
        _fill(text.paragraphs[0], block.block)
        self._add_pictures(beside.paragraphs[0], [block.picture], BESIDE_MM)

    def _add_text_table(self, block: TextTable) -> None:
        widths = [MM_A_LETTER * each for each in block.share_width(_TEXT_MM / MM_A_LETTER)]
        lines = [block.headers, *block.rows]
        table = self._add_table(len(lines), widths)
        table._tbl.tblStyle_val = self._style_ids["Table Grid"]
        for place, (row, line) in enumerate(zip(table.rows, lines, strict=True)):
            for setting in ("w:cantSplit",) if place else ("w:cantSplit", "w:tblHeader"):
                row._tr.get_or_add_trPr().append(OxmlElement(setting))
            for cell, text in zip(row.cells, map(Cell.of, line), strict=True):
                paragraph = self._set_style(cell.paragraphs[0], "Table Text")
                _fill_cell(paragraph, text, bold=not place, stacked=block.is_dense)
        self._start("Note").paragraph_format.line_spacing = Pt(2)  # A table has no margin.

    def _add_table(self, rows: int, widths_mm: Sequence[float]) -> Table:
        table: Table = self.file.add_table(rows, len(widths_mm))
        table.autofit = False
        # Word goes by the cells' widths, and LibreOffice by the columns'.
        for line in (table.columns, *(row.cells for row in table.rows)):
            for each, width in zip(line, widths_mm, strict=True):
                each.width = Mm(width)
        return table


def _fill(paragraph: WordParagraph, block: Paragraph) -> None:
    if block.lead:
        paragraph.add_run(reveal_controls(f"{block.lead} ")).bold = True
    paragraph.add_run(reveal_controls(block.text)).italic = block.style == "blank" or None


def _fill_cell(paragraph: WordParagraph, cell: Cell, *, bold: bool, stacked: bool) -> None:
    run = paragraph.add_run(reveal_controls(cell))
    if cell.tone in ("fail", "found"):
        run.font.color.rgb = _FINDING
    if bold or cell.tone in ("fail", "found"):
        run.bold = True
    if cell.small:
        small = f"\n{cell.small}" if stacked else f" ({cell.small})"
        paragraph.add_run(reveal_controls(small)).font.color.rgb = _SOFT
