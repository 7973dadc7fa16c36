"""Splitting a card into phrases: from its `model-index` header, its tables and its prose."""

from __future__ import annotations

import html
import re
from collections.abc import Container, Iterator
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from model_cards.claims import vocabulary as words
from model_cards.claims.claim import Claim, Unread
from model_cards.claims.phrases import Reader, looks_like_a_claim, plain

Found = Iterator[Claim | Unread]

_HEADER = re.compile(r"\A\s*---\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIGURE = re.compile(r"[<>≤≥~≈=]*\s*\d*[.,]?\d+\s*%?")
_LABEL_COLUMNS = {"group": "group", "by": "by", "attribute": "", "split": ""}
"""Headers of columns that say whose a row is, with the word that marks their cells."""


def names_in(card: str) -> list[str]:
    """What the card calls its model."""
    title = re.findall(r"(?im)^# +(?:model card(?: for|:)? +)?(.+?)(?: +model card)? *$", card)[:1]
    return [*title, *re.findall(r"(?m)^model-index:\s*- name: *['\"]?(.+?)['\"]? *$", card)]


def claims_in(card: str, reader: Reader, settled: Container[int] = ()) -> Found:
    """Lines whose numbers are `settled` are passed over."""
    if header := _HEADER.match(card):
        lines = range(header[0].count("\n"))
        if not all(line in settled for line in lines):
            yield from _from_header(header[1], reader)
        card = "\n" * len(lines) + card[header.end() :]
    yield from _Body(reader, settled).read(SyntaxTreeNode(MarkdownIt().enable("table").parse(card)))


def _from_header(header: str, reader: Reader) -> Found:
    try:
        models = (yaml.safe_load(header) or {}).get("model-index") or []
        results = [result for model in models for result in model["results"]]
        found = [c for r in results for m in r["metrics"] for c in _from_metric(m, r, reader)]
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError):
        found = [Unread(text="The card's header", reason="It is not a model-index in valid YAML.")]
    yield from found


def _from_metric(metric: dict[str, Any], result: dict[str, Any], reader: Reader) -> Found:
    dataset, arguments = result.get("dataset") or {}, metric.get("args")
    whose = arguments if isinstance(arguments, dict) else {}
    groups = [f"group {group}" for group in str(whose.get("group", "")).split(" & ") if group]
    # A subset is often the only place that says whose figure it is.
    about = f"{dataset.get('name', '')} {dataset.get('config', '')}"
    groups += [f"group {group}" for group in reader.groups_named(about)]
    role = [f"by {whose['role']}"] if "role" in whose else []
    split = [dataset["split"]] if dataset.get("split") in ("train", "test") else []
    name, value = metric.get("name") or metric["type"], metric["value"]
    figure = f"{value:.10f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
    phrase = " ".join(
        [str(metric["type"]), str(name).replace(",", " "), *groups, *role, *split, figure]
    )
    shown = f"model-index: {name} = {value}"
    known = (name for name, pattern in words.DATASETS.items() if re.search(pattern, plain(about)))
    stated = {"dataset": next(known, dataset.get("name"))}
    if dataset.get("split") in reader.overview.splits:
        stated["split"] = dataset["split"]
    unread = Unread(text=shown, reason="It does not name one measure that Evenface computes.")
    for claim in reader.claims_in(phrase, shown) or [unread]:
        yield claim.model_copy(update=stated) if isinstance(claim, Claim) else claim


class _Body:
    def __init__(self, reader: Reader, settled: Container[int]) -> None:
        self._reader, self._settled = reader, settled
        self._heading = self._lead = ""

    def read(self, node: SyntaxTreeNode) -> Found:
        for child in node.children:
            if child.type == "table":
                yield from self._table(child)
            elif child.type in ("paragraph", "heading", "html_block", "fence", "code_block"):
                yield from self._prose(child)
            else:
                yield from self.read(child)

    def _prose(self, node: SyntaxTreeNode) -> Found:
        text = _text(node)
        in_list = node.parent is not None and node.parent.type == "list_item"
        if node.type == "heading":
            self._heading = self._lead = text
        elif not in_list:
            self._lead = text if text.endswith(":") else self._heading
        if self._is_settled(node):
            return
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z“\"(\d])|\n", text):
            if node.type != "heading" or re.search(r"\d ?%", sentence):
                yield from self._claims(
                    sentence, sentence.strip(), self._lead if in_list else self._heading
                )

    def _table(self, table: SyntaxTreeNode) -> Found:
        head, *rows = (node for node in table.walk() if node.type == "tr")
        headers = [_text(cell) for cell in head.children]
        for row in (row for row in rows if not self._is_settled(row)):
            cells = list(zip(headers, map(_text, row.children), strict=True))
            figures = [
                place
                for place, (header, cell) in enumerate(cells)
                if place and _FIGURE.match(cell) and plain(header) not in _LABEL_COLUMNS
            ]
            labels = [pair for place, pair in enumerate(cells) if place not in figures and pair[1]]
            if not figures:
                whole = " ".join(cell for _, cell in cells)
                yield from self._claims(whole, whole, self._lead)
            for header, cell in (cells[place] for place in figures):
                if not re.fullmatch(rf"(?:# ?|number of )?(?:{words.COUNTS})", plain(header)):
                    yield from self._cell(labels, header, cell)

    def _cell(self, labels: list[tuple[str, str]], header: str, cell: str) -> Found:
        about = " ".join([*(self._label(*pair) for pair in labels), self._label("", header)])
        # What follows the figure in brackets or after ± is the vendor's own interval.
        figure = re.sub(r"\s*(?:[(\[±]|\+/-).*", "", cell).replace(",", ".")
        figure += "%" * ("%" in about and "%" not in figure)
        if not re.search("|".join(words.MEASURES.values()), plain(about)):
            about += f" {self._lead}" * looks_like_a_claim(
                plain(f"{self._lead} {figure}".replace("%", ""))
            )
        shown = f"{', '.join([*(text for _, text in labels), header])}: {cell}"
        yield from self._claims(f"{about.replace('%', '')} {figure}", shown, self._lead)

    def _label(self, header: str, cell: str) -> str:
        if plain(cell) in ("all", "total", "overall") and plain(header) != "split":
            return "overall"
        if plain(cell) == "n/a" or plain(header) == "attribute":
            return ""
        if plain(header) == "by":
            return f"by {cell}"
        marked = " ".join(f"group {part}" for part in cell.split(" & "))
        return marked if self._reader.groups_named(marked) else cell

    def _claims(self, phrase: str, shown: str, context: str) -> Found:
        """Under a heading that names a group, a figure is not that of everyone."""
        if not self._reader.groups_named(phrase) and looks_like_a_claim(plain(phrase)):
            phrase = "".join(f"group {g} " for g in self._reader.groups_named(context)) + phrase
        yield from self._reader.claims_in(phrase, shown)

    def _is_settled(self, node: SyntaxTreeNode) -> bool:
        return node.map is not None and all(line in self._settled for line in range(*node.map))


def _text(node: SyntaxTreeNode) -> str:
    if node.type == "html_block":
        by_row = re.sub(r"(?i)</(?:tr|p|li|div|h\d)>", "\n", " ".join(node.content.split()))
        return html.unescape(re.sub(r"(?s)<!--.*?-->|</?\w[^>]*>", " ", by_row))
    leaves = (leaf for leaf in node.walk() if not leaf.children and leaf.type != "html_inline")
    return "".join(" " if leaf.type.endswith("break") else leaf.content for leaf in leaves).strip()
