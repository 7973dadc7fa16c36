"""The manual's pages, whose examples and figures the tests hold to the product."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def read_page(page):
    return (DOCS / f"{page}.md").read_text()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read_page(page), re.DOTALL)


def declared_detectors(page):
    """The keys of each detector that the page declares, by its name."""
    return dict(re.findall(r"\[detectors\.(\w+)\]\n(.*?)```\n", read_page(page), re.DOTALL))
