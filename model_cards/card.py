"""A detector's model card, in the nine sections of Mitchell et al. (2019)."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from audit.documents.context import DocumentContext
from audit.documents.markdown import Markdown, format_table, render_markdown
from audit.documents.summary.scope import describe_threshold
from audit.documents.text import follow_ups
from audit.documents.text.comparison_sentences import (
    format_estimate,
    format_interval,
    name_comparison,
)
from audit.documents.text.formatting import format_rate_interval
from audit.documents.text.headlines import describe_shortcomings, state_conclusion
from audit.documents.text.next_steps import list_next_steps
from audit.documents.text.terms import RATE_TITLES
from audit.inputs.measures import MEASURES
from audit.record.comparison import Comparison
from audit.record.explanations import GroupRate
from audit.record.schema import DetectorRecord, Record
from audit.text import make_file_stems

CLAIMS_HEADING = "### Claims that others made of it"
MOST_ROWS = 100
MOST_METRICS = 250
"""The most metrics in the header for one split. More would make the card too long to open."""

QUESTIONS = {
    "developer": "Who made it",
    "version": "Version and date",
    "licence": "Licence",
    "contact": "Contact",
    "intended_use": "What it is for",
    "intended_users": "Who is meant to use it",
    "out_of_scope": "What it must not be used for",
    "relevant_factors": "Other factors that may matter",
    "why_this_data": "Why this set was chosen",
    "training_data": "What it was trained on",
    "ethics": "Other risks, and what is done about them",
    "caveats": "Further caveats",
}
"""The questions that only a person can answer, by their keys in `statements.toml`."""


def render_card(context: DocumentContext, detector: DetectorRecord) -> str:
    record = context.record
    facts = context.record.facts(detector.name)
    known = {
        "developer": facts.authors,
        "licence": facts.licence,
        "training_data": facts.training_data,
    }
    stated = context.statements.models.get(detector.name, {})
    found = context.findings[detector.name]
    rates = _select_rates(record, detector)
    crossed = record.overview.intersections
    single = record.policy.attributes
    body = render_markdown(
        "model_cards",
        "card.md.jinja",
        context,
        detector=detector,
        facts=facts,
        found=found,
        conclusion=state_conclusion(found),
        about_fitness=describe_shortcomings(detector.fitness),
        flagged=describe_threshold(context.record, detector),
        questions=QUESTIONS,
        answers=known | {key: text for key, text in stated.items() if text.strip()},
        overall=_build_rate_table(rate for rate in rates if rate.attribute is None),
        by_group=_build_rate_table(rate for rate in rates if rate.attribute in single),
        by_intersection=_build_rate_table(rate for rate in rates if rate.attribute in crossed),
        gaps=_build_gap_table(detector),
        follow_ups=follow_ups,
        sheet=lambda sheet: (
            format_table(sheet.headers, sheet.rows, MOST_ROWS) if sheet.rows else ""
        ),
        claims_heading=Markdown(CLAIMS_HEADING),
        next_steps=list_next_steps(record, {detector.name: found}),
    )
    header = yaml.safe_dump(_build_header(record, detector), sort_keys=False, width=10**6)
    return f"---\n{header}---\n\n{body.lstrip()}"


def name_card_files(detectors: Iterable[str]) -> dict[str, str]:
    return {name: f"{stem}.md" for name, stem in make_file_stems(detectors).items()}


def _select_rates(record: Record, detector: DetectorRecord) -> list[GroupRate]:
    """Pick everyone's rates, and each category's in the split that findings come from."""
    overview = record.overview
    numbers = [each.name for each in overview.attributes if each.kind == "number"]
    return [
        rate
        for rate in detector.explanations.rates
        if rate.attribute is None or rate.split == overview.primary_split
        if rate.attribute not in numbers and rate.rate in RATE_TITLES
    ]


def _build_rate_table(rates: Iterable[GroupRate]) -> Markdown | None:
    lines: dict[tuple[str, ...], dict[str, GroupRate]] = {}
    for rate in rates:
        whose = (rate.attribute, rate.group or "", rate.role) if rate.attribute else ()
        lines.setdefault((rate.split, *whose), {})[rate.rate] = rate
    if not lines:
        return None
    first, cells = next(iter(lines.items()))
    names = [name for name in RATE_TITLES if name in cells]
    headers = ["Split", "Attribute", "Group", "By"][: len(first)]
    headers += ["People", *(RATE_TITLES[name] for name in names)]
    rows = []
    for key, line in lines.items():
        figures = [format_rate_interval(name, line[name].figure) for name in names]
        rows.append([*key, max(rate.people for rate in line.values()), *figures])
    return format_table(headers, rows, MOST_ROWS)


def _build_gap_table(detector: DetectorRecord) -> Markdown:
    rows = [row for row in detector.decisive if not row.is_moot]
    rows = [row for row in rows if not row.tests_scores or row.verdict == "fail"]
    if len(rows) > MOST_ROWS:
        rows.sort(key=lambda row: row.verdict != "fail")
    headers = ["Comparison", "By", "Gap", "Interval", "Verdict"]
    cells = (
        [name_comparison(row), row.role, _format_gap(row), format_interval(row), row.verdict]
        for row in rows
    )
    return format_table(headers, cells, MOST_ROWS)


def _format_gap(row: Comparison) -> str:
    if MEASURES[row.measure].is_ratio:
        return f"ratio {format_estimate(row)}"
    return f"{'difference' if row.group else 'Gini'} {format_estimate(row)}"


def _build_header(record: Record, detector: DetectorRecord) -> dict[str, Any]:
    header: dict[str, Any] = {"pipeline_tag": "video-classification"}
    if licence := record.facts(detector.name).licence:
        header["license"] = licence.lower()
    header["tags"] = ["deepfake-detection", "bias-audit"]
    name = record.provenance.dataset or record.provenance.title
    results = [
        {
            "task": {"type": "video-classification", "name": "Deepfake detection"},
            "dataset": {"type": _make_hub_id(name), "name": name, "split": split},
            "metrics": metrics,
        }
        for split in record.overview.splits
        if (metrics := list(_list_metrics(record, detector, split))[:MOST_METRICS])
    ]
    if results:
        header["model-index"] = [{"name": detector.name, "results": results}]
    return header


def _make_hub_id(title: str) -> str:
    """Make a title into a data set's id, which the Hub takes only in ASCII."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    words = re.findall(r"\w+", plain.lower())
    return "-".join(words)[:96].strip("-") or "videos"


def _list_metrics(record: Record, detector: DetectorRecord, split: str) -> Iterator[dict[str, Any]]:
    """List a split's rates for the header.

    Intersections are in the tables alone. An undefined rate is left out.
    """
    crossed = record.overview.intersections
    for rate in _select_rates(record, detector):
        if rate.split == split and rate.figure.value is not None and rate.attribute not in crossed:
            title, whose = RATE_TITLES[rate.rate], {}
            if rate.attribute:
                title += f", {rate.attribute} {rate.group}, by {rate.role}"
                whose = rate.model_dump(include={"attribute", "group", "role"})
            figure = {k: round(v, 4) for k, v in rate.figure.model_dump(exclude_none=True).items()}
            yield {
                "type": rate.rate,
                "name": title,
                "value": figure.pop("value"),
                "args": whose | figure | {"people": rate.people, "videos": rate.videos},
            }
