"""What all figures share: their style, their layout and how they are saved."""

from __future__ import annotations

import io
import logging
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.typing import LineStyleType

from audit.documents.text.formatting import truncate

BUNDLED_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
_END_OF_LATIN = 0x24F


def find_unprintable(text: str) -> str:
    """Give the characters that no installed font has."""
    return "".join(c for c in _list_beyond_latin(text) if _find_font(c) is None)


def register_fallback_fonts(text: str) -> list[str]:
    """Tell Matplotlib of the installed fonts that this text needs, and name them."""
    paths = sorted({path for c in _list_beyond_latin(text) if (path := _find_font(c))})
    return [_register(path) for path in paths]


@cache
def _register(path: str) -> str:
    font_manager.fontManager.addfont(path)  # Its own list is from its first start.
    logging.getLogger(font_manager.__name__).addFilter(_is_not_about_weight)
    return FT2Font(path).family_name


def _is_not_about_weight(record: logging.LogRecord) -> bool:
    """Many fallback fonts have no bold, which nobody can mend and needs no warning."""
    return "font weight" not in record.getMessage()


def _list_beyond_latin(text: str) -> list[str]:
    letters = (c for c in set(text) if ord(c) > _END_OF_LATIN)
    # Letters, marks and emoji. Evenface's own punctuation and shapes are in every font.
    return sorted(c for c in letters if unicodedata.category(c)[0] in "LM" or ord(c) > 0xFFFF)


def _find_font(character: str) -> str | None:
    return next((path for path, codes in _installed().items() if ord(character) in codes), None)


@cache
def _installed() -> dict[str, frozenset[int]]:
    fonts = {}
    for path in [str(BUNDLED_FONTS / "DejaVuSans.ttf"), *sorted(font_manager.findSystemFonts())]:
        with suppress(RuntimeError, OSError):  # FreeType cannot open every font.
            font = FT2Font(path)
            if font.scalable and "LastResort" not in font.family_name.replace(" ", ""):
                fonts[path] = frozenset(font.get_charmap())
    return fonts


INK = "#1f2933"
MARK = "#b8c4d0"
CALM = "#7b8b9a"
FINDING = "#7b2d8e"
COLOURS = ("#0072b2", "#d55e00", "#009e73", INK, "#cc79a7", "#8c6d00", "#56b4e9")
MARKERS = "osD^v"
LONGEST_LABEL = 26
INCHES_A_LETTER = 0.072
_DASHES: tuple[LineStyleType, ...] = ("-", (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5)))


class Chart(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return save(self, "png")


@contextmanager
def use_style(users_text: str = "") -> Iterator[None]:
    """Draw in the documents' style. Users' labels stay text: no mathtext between dollar signs."""
    with matplotlib.rc_context(
        {
            "text.parse_math": False,
            "font.size": 9,
            "font.family": ["DejaVu Sans", *register_fallback_fonts(users_text), "sans-serif"],
            "axes.titlesize": 9,
            "axes.titley": 1.0,
            "axes.spines.top": False,
            "axes.spines.right": False,
        }
    ):
        yield


def make_panels(
    count: int,
    width: float,
    height: float,
    *,
    left: float = 0.6,
    right: float = 0.2,
    title: str = "",
) -> tuple[Figure, list[Axes]]:
    """Make axes side by side, in inches. Fixed margins are much quicker than a layout engine."""
    figure = Chart(figsize=(width, height))
    between = 0.35
    each = (width - left - right - between * (count - 1)) / count
    top = 0.55 if title else 0.3
    if title:
        figure.text(
            0.05 / width, 1 - 0.06 / height, shorten_label(title, 90), va="top", weight="bold"
        )
    lefts = (left + place * (each + between) for place in range(count))
    box = 0.48 / height, each / width, 1 - (0.48 + top) / height
    return figure, [figure.add_axes((start / width, *box)) for start in lefts]


def shorten_label(text: str, most: int = LONGEST_LABEL) -> str:
    return truncate("".join(c if c.isprintable() else " " for c in text), most)


def estimate_margin(labels: Sequence[str]) -> float:
    longest = max((len(line) for text in labels for line in text.split("\n")), default=0)
    return 0.25 + INCHES_A_LETTER * longest


def choose_stroke(number: int) -> tuple[str, LineStyleType]:
    """Choose a line's colour and its dashes, so that colour is not all that tells it apart."""
    return COLOURS[number % len(COLOURS)], _DASHES[number % len(_DASHES)]


def draw_legend(axes: Axes, names: Sequence[str], lines: Sequence[Line2D] = ()) -> None:
    """Name these lines, or else the axes' own, to the right of the axes."""
    legend = axes.legend(
        lines or axes.lines,
        ["-"] * len(names),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
    )
    # Given to `legend` itself, a name that starts with an underscore would be dropped.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(shorten_label(name))


def save(figure: Figure, kind: Literal["svg", "png"]) -> bytes:
    """Save a figure so that the same one always gives the same bytes. Text in an SVG stays text."""
    content = io.BytesIO()
    with (
        matplotlib.rc_context({"svg.hashsalt": "evenface", "svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The run gives one warning.
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        if kind == "svg":
            figure.savefig(content, format=kind, metadata={"Date": None, "Creator": None})
        else:
            figure.savefig(content, format=kind, dpi=200, metadata={"Software": None})
    return content.getvalue()
