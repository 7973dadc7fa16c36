"""Stand-ins for the files that take long to render, and that few tests open."""

import io
import zipfile

from pypdf import PdfWriter


def _make_blank_pdf():
    writer, content = PdfWriter(), io.BytesIO()
    writer.add_blank_page(1, 1)
    writer.write(content)
    return content.getvalue()


def _make_empty_archive():
    content = io.BytesIO()
    zipfile.ZipFile(content, "w").close()
    return content.getvalue()


def use_stand_ins(patch):
    """Every document is still composed, and every figure drawn. Only saving them is left out."""
    pdf = _make_blank_pdf()
    patch.setattr("evenface.publishing.documents.render_pdf", lambda *_: pdf)
    patch.setattr("evenface.publishing.documents.render_word", lambda *_: _make_empty_archive())
    patch.setattr("audit.documents.figures.canvas.save", lambda *_: b"<svg/>")
