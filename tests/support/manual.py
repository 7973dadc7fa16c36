"""The manual's pages, whose examples and figures the tests hold to the product."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def read_page(page):
    return (DOCS / f"{page}.md").read_text()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read_page(page), re.DOTALL)


def declared_detectors(page):
    """The keys of each detector that the page declares, by its name."""
    return dict(re.findall(r"\[detectors\.(\w+)\]\n(.*?)```\n", read_page(page), re.DOTALL))


def commands(page):
    """The arguments of each `evenface` command on a page."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("evenface ")]


def assert_printed(shown, printed, *, same_figures=True):
    """Hold a page's output to what was printed. A line `...` stands for a cut."""

    def plain(text):
        return " ".join((text if same_figures else re.sub(r"\d[\d.,]*", "0", text)).split())

    rest = plain(printed)
    for part in filter(None, map(plain, re.split(r"(?m)^\.\.\.$", shown))):
        assert part in rest
        rest = rest.partition(part)[2]
