"""Reading a card: splitting it into phrases, or checking its figures if it has this audit's ID."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from audit.documents.context import DocumentContext
from audit.documents.report.follow_ups import CLAIMS_TITLE
from audit.errors import AuditError
from audit.inputs.groups import AND
from audit.model import replaced
from audit.record.follow_ups import CheckedClaim
from audit.record.schema import DetectorRecord, Record
from detectors.external.model_files import interpret_label
from model_cards.card import render_card
from model_cards.claims import vocabulary as words
from model_cards.claims.claim import Claim, Unread
from model_cards.claims.doubts import doubt_words, sets_the_scene
from model_cards.claims.paraphrases import fold
from model_cards.claims.phrases import ClaimReader, looks_like_a_claim

_REPORT_HEADER = re.compile(r"precision +recall +f1-score +support", re.IGNORECASE)
_REPORT_ROW = re.compile(r" *(?P<name>\S.*?)(?P<figures>(?: +[01]\.\d+){1,3}) +\d+ *")
_REPORT_COLUMNS = ("precision", "recall", "f1-score")
_REPORT_AVERAGES = {
    ("macro avg", "recall"): "balanced accuracy",
    ("weighted avg", "recall"): "accuracy",
}


def split_report(text: str) -> tuple[list[tuple[str, str]], str]:
    """Give each figure of a report as a phrase and as it is to be quoted, and the other text."""
    lines = _REPORT_HEADER.sub("", text).expandtabs().split("\n")
    rows = [_REPORT_ROW.fullmatch(line) for line in lines]
    figures = [
        figure for row in rows if row for figure in _read_report_row(row["name"], row["figures"])
    ]
    return figures, "\n".join(line for line, row in zip(lines, rows, strict=True) if not row)


def _read_report_row(name: str, cells: str) -> Iterator[tuple[str, str]]:
    values = cells.split()
    if len(values) < len(_REPORT_COLUMNS):
        yield f"{name} {values[-1]}", f"{name}: {values[-1]}"
        return
    for column, value in zip(_REPORT_COLUMNS, values, strict=True):
        if name.endswith(" avg"):
            # The others are averages of figures that have rows of their own.
            if measure := _REPORT_AVERAGES.get((name, column)):
                yield f"{measure} {value}", f"{name}, {column}: {value}"
        else:
            # A class called 0 or 1 may be either, and stays unread.
            whose = interpret_label(name) or f"unnamed class {name}"
            yield f"{column} on {whose} videos {value}", f"{name}, {column}: {value}"


Found = Iterator[Claim | Unread]

_HEADER = re.compile(r"\A\s*---\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!vs\.)\s+(?=[A-Z“\"(\d])|\n")
_FIGURE = re.compile(r"[<>≤≥~≈=]*\s*\d*[.,]?\d+\s*%?")
_OWN_ARGUMENTS = ("attribute", "group", "role", "low", "high", "people", "videos")
_COUNTS = (
    r"n|count|size|samples?|support|people|subjects?|videos?|clips?|images?|real|fake|date|version"
)
"""Headers of table columns that hold no claim."""
_LABEL_COLUMNS = {"group": "group", "by": "by", "attribute": "", "split": "", "threshold": ""}
"""Headers of columns that say whose a row is, with the word that marks their cells."""


def find_model_names(card: str) -> list[str]:
    """Find what the card calls its model."""
    title = re.findall(r"(?im)^# +(?:model card(?: for|:)? +)?(.+?)(?: +model card)? *$", card)[:1]
    return [*title, *re.findall(r"(?m)^model-index:\s*- name: *['\"]?(.+?)['\"]? *$", card)]


def calls_itself_by_name(card: str) -> bool:
    """Whether the card's title is its model's name, and no mere heading such as “Results”."""
    return any(
        len(re.findall(rf"\b{re.escape(name.split()[0])}\b", card)) > 1
        for name in find_model_names(card)
        if name.strip()
    )


def read_card_claims(card: str, reader: ClaimReader, settled: Container[int] = ()) -> Found:
    """Read a card's claims. Lines whose numbers are `settled` are passed over."""
    if header := _HEADER.match(card):
        lines = range(header[0].count("\n"))
        if not all(line in settled for line in lines):
            yield from _read_header(header[1], reader)
        card = "\n" * len(lines) + card[header.end() :]
    tree = SyntaxTreeNode(MarkdownIt().enable("table").parse(card))
    yield from _BodyReader(reader, settled).read(tree)


def _read_header(header: str, reader: ClaimReader) -> Found:
    try:
        # Every value as text, so that 0.90 keeps its last digit.
        models = (yaml.load(header, yaml.BaseLoader) or {}).get("model-index") or []
        results = [result for model in models for result in model["results"]]
        found = [c for r in results for m in r["metrics"] for c in _read_metric(m, r, reader)]
    except RecursionError:
        raise AuditError(
            "The card's header is nested too deeply to be read. Remove it, and check the rest."
        ) from None
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError):
        found = [Unread(text="The card's header", reason="It is not a model-index in valid YAML.")]
    yield from found


def _read_metric(metric: dict[str, Any], result: dict[str, Any], reader: ClaimReader) -> Found:
    dataset = result.get("dataset") or {}
    arguments = metric.get("args")
    whose = arguments if isinstance(arguments, dict) else {}
    groups = [f"group {group}" for group in str(whose.get("group", "")).split(AND) if group]
    # A subset or an argument is often the only place that says whose figure it is.
    about = str(dataset.get("name", ""))
    config = dataset.get("config") or "default"
    groups += [f"group {group}" for group in reader.find_groups(about)]
    groups += [
        f"group {v}" if reader.find_groups(f"group {v}") else f"{k} {v}"
        for k, v in whose.items()
        if k not in _OWN_ARGUMENTS
    ]
    if config != "default":
        groups.append(str(config))
    role = [f"by {whose['role']}"] if "role" in whose else []
    split = [dataset["split"]] if dataset.get("split") in ("train", "test") else []
    name = metric.get("name") or metric["type"]
    value = metric["value"]
    phrase = " ".join([metric["type"], name.replace(",", " "), *groups, *role, *split, value])
    shown = f"model-index: {name} = {value}"
    named = reader.mark(fold(about))
    doubt_words(named, is_label=True)
    known = dict(named.values("W")).get("dataset")
    stated = {"dataset": known or about or None}
    if reader.dataset is None and (known or named.doubts):
        stated["unconfirmed"] = f"It is of {about}, which the audit may not be."
    if dataset.get("split") in reader.overview.splits:
        stated["split"] = dataset["split"]
    unread = Unread(text=shown, reason="It does not name a measure that Evenface computes.")
    for claim in reader.claims_in(phrase, shown) or [unread]:
        yield replaced(claim, **stated) if isinstance(claim, Claim) else claim


class _BodyReader:
    def __init__(self, reader: ClaimReader, settled: Container[int]) -> None:
        self._reader = reader
        self._settled = settled
        self._in_report = False
        """Outside a fence, a classification report falls into several blocks."""
        self._above: dict[int, str] = {}
        """The text above a block, by level: headings, then a bold line, then a lead-in."""

    def read(self, node: SyntaxTreeNode, parents: tuple[str, ...] = ()) -> Found:
        for child in node.children:
            if child.type == "table":
                yield from self._read_table(child)
            elif child.type in ("paragraph", "heading", "html_block", "fence", "code_block"):
                yield from self._read_prose(child, parents)
            elif node.type == "list_item" and child.previous_sibling:
                yield from self.read(child, (*parents, _extract_text(child.previous_sibling)))
            else:
                yield from self.read(child, parents)

    def _read_prose(self, node: SyntaxTreeNode, parents: tuple[str, ...]) -> Found:
        text = _extract_text(node)
        in_list = node.parent is not None and node.parent.type == "list_item"
        if node.type == "heading":
            self._set_context(int(node.tag[1]), text if node.tag != "h1" else "")
        elif not in_list:
            parts = [
                part for each in node.children for part in each.children if _extract_text(part)
            ]
            if [part.type for part in parts] == ["strong"] and not looks_like_a_claim(fold(text)):
                self._set_context(7, text)
            self._set_context(8, "")
        context = list(parents)
        if (starts := _REPORT_HEADER.search(text)) or self._in_report:
            source = node.children[0].content if node.children else node.content
            figures, rest = split_report(source)
            for phrase, shown in figures:
                yield from self._read_claims(phrase, shown, *context)
            self._in_report = bool(starts or figures)
            text = rest if self._in_report else text
        sentences = [] if self._is_settled(node) else re.split(_SENTENCE_END, text)
        stated = [each for each in sentences if node.type != "heading" or re.search(r"\d ?%", each)]
        yield from self._read_sentences(stated, context)
        if node.type == "paragraph" and not in_list and text.endswith(":"):
            self._set_context(8, re.split(_SENTENCE_END, text)[-1])

    def _read_sentences(self, sentences: list[str], context: list[str]) -> Found:
        """Read a paragraph, in which one sentence can narrow the others."""
        # “These figures are for studio footage” can come before them or after.
        asides = [each for each in sentences if not looks_like_a_claim(fold(each))]
        scenes = [each for each in asides if sets_the_scene(fold(each), is_doubted=False)]
        of_groups = [each for each in scenes if self._reader.find_groups(each)]
        context = [*context, *(each for each in scenes if each not in of_groups)]
        carried = None
        for sentence in sentences:
            found = self._read_claims(sentence, sentence.strip(), *context)
            if not found and self._reader.find_groups(sentence):
                context.append(sentence)
            if re.search(r"(?i)\b(?:we|our|overall)\b", sentence):
                carried = None
            near = carried or next((each for each in of_groups if each not in context), None)
            doubted = any(isinstance(each, Claim) and each.unconfirmed for each in found)
            for each in found:
                yield _doubted(each, f"Near it, “{near.strip()}” may narrow it.") if near else each
            if doubted and sets_the_scene(fold(sentence), is_doubted=True):
                carried = sentence

    def _set_context(self, level: int, text: str) -> None:
        self._above = {k: v for k, v in self._above.items() if k < level} | {level: text}

    def _read_table(self, table: SyntaxTreeNode) -> Found:
        head, *rows = (node for node in table.walk() if node.type == "tr")
        headers = [_extract_text(cell) for cell in head.children]
        found: list[Claim | Unread] = []
        for row in (row for row in rows if not self._is_settled(row)):
            cells = list(zip(headers, map(_extract_text, row.children), strict=True))
            figures = [
                (header, cell)
                for place, (header, cell) in enumerate(cells)
                if _FIGURE.match(cell) and fold(header) not in _LABEL_COLUMNS
                if place or looks_like_a_claim(fold(f"{header} {cell}"))
            ]
            labels = [pair for pair in cells if pair not in figures and pair[1]]
            if not figures:
                whole = " ".join(cell for _, cell in cells)
                found += self._read_claims(whole, whole)
            for header, cell in figures:
                counting = re.fullmatch(rf"(?:# ?|number of )?(?:{_COUNTS})", fold(header))
                if not counting or re.search(r"%|^0?\.\d", cell):
                    found += self._read_cell(labels, header, cell)
        # Rows of epochs or of settings give one thing several figures, and no label says why.
        labelled = Counter(text.rpartition(":")[0] for text in {each.text for each in found})
        for each in found:
            label = each.text.rpartition(":")[0]
            is_rivalled = label and labelled[label] > 1
            yield _doubted(each, "Another row gives it another figure.") if is_rivalled else each

    def _read_cell(self, labels: list[tuple[str, str]], header: str, cell: str) -> Found:
        about = " ".join(self._normalise_label(*pair) for pair in [*labels, ("", header)])
        figure = re.sub(r"^(\W*\d+),(?=\d)", r"\1.", fold(cell))
        if "%" in about and "%" not in figure:
            figure = re.sub(r"\d*\.?\d+", r"\g<0>%", figure, count=1)
        if not looks_like_a_claim(fold(f"{about} {figure}")):
            # A bare figure is a claim only under a heading that names a measure.
            above = fold(self._join_context())
            named = (re.search(rf"\b(?:{each})\b", above) for each in words.MEASURES.values())
            about = " ".join([about, *(found[0] for found in named if found)])
        shown = f"{', '.join([*(text for _, text in labels), header])}: {cell}"
        yield from self._read_claims(f"{about.replace('%', '')} {figure}", shown)

    def _normalise_label(self, header: str, cell: str) -> str:
        if fold(cell) in ("all", "total", "overall") and fold(header) != "split":
            return "overall"
        if fold(cell) == "n/a" or fold(header) == "attribute":
            return ""
        if fold(header) == "by":
            return f"by {cell}"
        marked = " ".join(f"group {part}" for part in cell.split(AND))
        return marked if self._reader.find_groups(marked) else cell

    def _read_claims(self, phrase: str, shown: str, *nearer: str) -> list[Claim | Unread]:
        return self._reader.claims_in(phrase, shown, self._join_context(*nearer))

    def _join_context(self, *nearer: str) -> str:
        return "; ".join([*self._above.values(), *nearer])

    def _is_settled(self, node: SyntaxTreeNode) -> bool:
        return node.map is not None and all(line in self._settled for line in range(*node.map))


def _doubted(found: Claim | Unread, why: str) -> Claim | Unread:
    if isinstance(found, Unread):
        return found
    return replaced(found, unconfirmed=found.unconfirmed or why)


def _extract_text(node: SyntaxTreeNode) -> str:
    if node.type == "html_block":
        by_row = re.sub(r"(?i)</(?:tr|p|li|div|h\d)>", "\n", " ".join(node.content.split()))
        return html.unescape(re.sub(r"(?s)<!--.*?-->|</?\w[^>]*>", " ", by_row))
    leaves = (leaf for leaf in node.walk() if not leaf.children and leaf.type != "html_inline")
    text = "".join("\r" if leaf.type.endswith("break") else leaf.content for leaf in leaves)
    # A line that starts like “FPR:” stands by itself; other breaks are only wrapping.
    return re.sub(r"\r(?=[\w -]{1,30}:)", "\n", text).replace("\r", " ").strip()


_QUOTED_VALUE = (
    r"[-+≈]?[\d.,]*\d(?:e-\d+)?%?|unbounded|n/a|\b(?:fail|pass|inconclusive|untestable)\b"
)
_RESULT = re.compile(r"\|.*\d|\s+- \{type: |- \*\*.*\binterval ")
_OTHERS_CLAIMS = re.compile(rf"(?ms)^### {CLAIMS_TITLE}$.*?(?=^## )")


def check_quotes(
    card: str, record: Record, detector: DetectorRecord
) -> tuple[list[CheckedClaim], set[int]]:
    """Check the card's quotes. Return them, and the numbers of the lines that are dealt with."""
    if f"Audit ID {record.audit_id}" not in card:
        return [], set()
    theirs, ours = (
        _OTHERS_CLAIMS.sub(lambda section: "\n" * section[0].count("\n"), text).split("\n")
        for text in (card, render_card(DocumentContext(record), detector))
    )
    settled = {number for number, line in enumerate(theirs) if not line.strip()}
    their_shapes, our_shapes = (
        [re.sub(_QUOTED_VALUE, "#", line) for line in lines] for lines in (theirs, ours)
    )
    checked = []
    matcher = SequenceMatcher(None, their_shapes, our_shapes, autojunk=False)
    for start, other, size in matcher.get_matching_blocks():
        for number, original in enumerate(ours[other : other + size], start):
            settled.add(number)
            text = theirs[number].strip(" |").removeprefix("- ")
            if theirs[number] != original:
                reason = f"The record has: {original.strip(' |')}"
                checked.append(CheckedClaim(text=text, verdict="contradicted", reason=reason))
            elif _RESULT.match(original):
                reason = "It is the record's own figure."
                checked.append(CheckedClaim(text=text, verdict="supported", reason=reason))
    return checked, settled
