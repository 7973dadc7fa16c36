"""Stress, remedies, earlier runs and vendors' claims, for the report and the model card."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from audit.documents.blocks import Block, Document, Paragraph, Picture, Pictures, Section
from audit.documents.context import DocumentContext
from audit.documents.text import follow_ups
from audit.documents.text.formatting import humanize
from audit.documents.wording import FOLDED_ROWS, PRINTED_ROWS
from audit.record.follow_ups import ClaimCheck, Mitigation, PastRun, RunComparison
from audit.record.schema import DetectorRecord

CLAIMS_TITLE = "Claims that others made of it"
MOST_LISTED = 15
Details = Literal["plain", "folded"]


def list_follow_ups(
    context: DocumentContext, detector: DetectorRecord, *, in_card: bool = False
) -> Iterator[Section]:
    """List a detector's follow-ups. A card has no figures, and folds no table away."""
    later = context.record.follow_ups
    details: Details = "plain" if in_card else "folded"
    yield _show_stress(context, detector, details)
    if detector.name in later.mitigations:
        yield _show_remedies(context, later.mitigations[detector.name], in_card=in_card)
    if later.comparison:
        summary = Paragraph(follow_ups.summarise_comparison(later.comparison, context.record.nouns))
        changes = show_changes(context, later.comparison, detector.name, details)
        yield Section("Against an earlier run", [summary, *changes])
    if runs := [run for run in later.history if run.detector == detector.name]:
        table, pictures = _show_runs(context, runs)
        yield Section("Earlier runs", [table] if in_card else [table, pictures], style=details)
    if detector.name in later.claims:
        yield _show_claims(later.claims[detector.name], details)


def compose_history(context: DocumentContext) -> Document:
    """Compose the page of a workspace's runs, from the history in a record."""
    record = context.record
    history = record.follow_ups.history
    blocks: list[Block] = [
        context.words.note(
            "Each run’s rates, on the split that its findings come from. To test a change, use",
            "“evenface compare”.",
        )
    ]
    for name in dict.fromkeys(run.detector for run in history):
        runs = [run for run in history if run.detector == name]
        blocks.append(Section(name, _show_runs(context, runs)))
    return Document(f"{record.provenance.title}: all runs", record.created, blocks)


def _show_stress(context: DocumentContext, detector: DetectorRecord, details: Details) -> Section:
    record = context.record
    blocks: list[Block] = []
    for name, changes in detector.stress.items():
        if name not in record.provenance.probes:
            experiment = detector.experiments.get(name)
            sham = "; against a sham" if experiment and experiment.baseline == "sham" else ""
            summary = follow_ups.summarise_stress(changes, record.nouns)
            table = follow_ups.tabulate_changes(changes).limit_rows(FOLDED_ROWS)
            blocks += [
                Paragraph(f"({record.provenance.conditions[name]}{sham}). {summary}", name),
                Section(f"Each group under “{name}”", [table], style=details),
            ]
    if blocks:
        caption = context.words.caption(
            "The videos were degraded and scored again. Error rates are of videos that got a score",
            "both times.",
        )
        blocks.insert(0, caption)
    return Section("Under stress", blocks)


def _show_remedies(context: DocumentContext, tried: Mitigation, *, in_card: bool) -> Section:
    nouns = context.record.nouns
    description = "Each remedy’s larger gap against its overall error."
    details: list[Block] = [Pictures([Picture("remedies", description, tried.detector)])]
    for number, remedy in enumerate(tried.remedies[1:], 1):
        title = ": ".join(filter(None, [remedy.name, follow_ups.describe_settings(remedy)]))
        table = follow_ups.tabulate_changes(remedy.changes).limit_rows(PRINTED_ROWS)
        details.append(Section(f"{number}. {title}", [table]))
    caution = nouns.adapt(
        f"{follow_ups.NEEDS_GROUP} The best of several remedies looks better than it is, so audit "
        "the chosen one on new people."
    )
    blocks: list[Block] = [
        Paragraph("", follow_ups.recommend(tried, nouns)),
        Paragraph(follow_ups.summarise_mitigation(tried, nouns), style="caption"),
        follow_ups.tabulate_remedies(tried),
        Paragraph(caution, "Caution.", style="aside"),
    ]
    if not in_card:
        title = "Each remedy’s settings, and its effect on each group"
        blocks.append(Section(title, details, style="folded"))
    return Section("Remedies and their price", blocks)


def show_changes(
    context: DocumentContext, found: RunComparison, detector: str, details: Details
) -> list[Block]:
    changes = [change for change in found.changes if change.detector == detector]
    # Everyone's rates are always shown, or a clear loss would hide the unclear gain beside it.
    clear = (it for it in changes if it.verdict in ("worse", "better") or it.attribute is None)
    every = follow_ups.tabulate_changes(changes).limit_rows(FOLDED_ROWS)
    return [
        follow_ups.tabulate_findings(found, detector).limit_rows(MOST_LISTED),
        follow_ups.tabulate_changes(clear).limit_rows(MOST_LISTED),
        context.words.table(follow_ups.tabulate_composition(found), 10),
        Section("All changes", [every], style=details),
    ]


def _show_runs(context: DocumentContext, runs: Sequence[PastRun]) -> list[Block]:
    attributes = dict.fromkeys(r.attribute for run in runs for r in run.rates if r.attribute)
    pictures = [
        Picture(
            "history",
            f"The errors of each group of {humanize(attribute)}, in each run.",
            runs[0].detector,
            attribute,
        )
        for attribute in attributes
    ]
    table = context.words.table(follow_ups.tabulate_history(runs), FOLDED_ROWS)
    return [table, Pictures(pictures)]


def _show_claims(checked: ClaimCheck, details: Details) -> Section:
    table = follow_ups.tabulate_claims(checked).limit_rows(FOLDED_ROWS)
    is_short = len(checked.claims) <= MOST_LISTED
    listed = table if is_short else Section("Each claim", [table], style=details)
    return Section(CLAIMS_TITLE, [Paragraph(checked.summary), listed])
