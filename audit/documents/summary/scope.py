"""The summary's answer on whether the audit is complete, and on what exactly was audited."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from audit.documents.blocks import Block, Link, Paragraph, Section
from audit.documents.context import DocumentContext
from audit.documents.summary.budget import SpaceBudget
from audit.documents.text.formatting import (
    count_labels,
    count_units,
    format_of_people,
    format_rough_count,
    humanize,
    join_at_most,
    join_sentences,
    truncate,
)
from audit.documents.text.reading import describe_threshold
from audit.documents.text.tables import TextTable
from audit.inputs.data import ALL, UNKNOWN
from audit.record.provenance import InputFile
from audit.record.schema import DetectorRecord, Record
from audit.text import plural

HASH_SHOWN = 12
FEW_UNLABELLED = 0.1


def answer_scope(context: DocumentContext, budget: SpaceBudget) -> Section:
    record = context.record
    blocks: list[Block] = [_describe_completeness(context)]
    blocks += [Paragraph(text, "Caution.") for text in record.warnings[: budget.sentences + 1]]
    if more := record.warnings[budget.sentences + 1 :]:
        text = f"The report has {plural(len(more), 'more caution')}."
        blocks.append(Paragraph(text, links=(Link("#cautions", "Cautions"),)))
    alike: dict[tuple[str, str], list[str]] = {}
    for each in context.by_rank:
        facts = describe_threshold(record, each), describe_model(context, each)
        alike.setdefault(facts, []).append(each.name)
    rows = [[join_at_most(names, 8), *facts] for facts, names in alike.items()]
    table = TextTable(["Detector", "Flags a video", "Model and weights"], rows)
    if len(rows) > 1 and len({model for _, model in alike}) == 1:
        table = TextTable(table.headers[:2], [row[:2] for row in rows])
        blocks.append(Paragraph(f"{rows[0][2]}.", "The models."))
    blocks.append(context.words.table(table, budget.detectors))
    return Section("Is the audit complete, and what was audited?", blocks, "scope")


def describe_model(context: DocumentContext, detector: DetectorRecord) -> str:
    """Name the model as exactly as the record and the auditor's statements can."""
    facts = context.record.facts(detector.name)
    files = context.record.provenance.files_of(detector.name)
    stated = context.statements.models.get(detector.name, {}).get("version", "").strip()
    parts = [facts.model, f"revision {facts.revision}" if facts.revision else ""]
    if files and not (facts.model and facts.revision):
        parts.append(_name_files(files))
    parts.append(f"{truncate(stated, 120)}, as the auditor states" if stated else "")
    if any(parts):
        return "; ".join(filter(None, parts))
    scores = [file for file in context.record.provenance.inputs if file.role == "scores"]
    return f"Not stated. The answers are from {_name_files(scores)}" if scores else "Not stated"


def describe_shared_people(record: Record) -> str:
    shared = record.overview.people_in_train_and_test
    if not shared:
        return ""
    return (
        f"The train and test splits share {count_units(record, shared)}, so the test split can "
        "flatter a detector that was trained on the other."
    )


def _name_files(files: Sequence[InputFile]) -> str:
    return join_at_most([f"{f.name} (SHA-256 {f.sha256[:HASH_SHOWN]})" for f in files], 2)


def _describe_completeness(context: DocumentContext) -> Paragraph:
    record = context.record
    several = len(record.detectors) > 1
    failures = [
        f"{detector.name if several else 'the detector'} failed on {fitness.errors:,} of "
        f"{fitness.videos:,} {record.nouns.items}"
        for detector in record.detectors
        if (fitness := detector.fitness) and fitness.incomplete
    ]
    unlabelled = list(_list_missing_labels(record))
    text = join_sentences(
        *_describe_set(record),
        f"There is no label for {join_at_most(unlabelled, 3)}." if unlabelled else "",
    )
    if failures:
        caveat = f"{join_at_most(failures, 3)}. Every figure below may change once they are scored."
        return Paragraph(f"{caveat} {text}", "This audit is incomplete:")
    failed = max(detector.statuses.get("error", 0) for detector in record.detectors)
    if failed:
        calls = record.nouns.count_items(failed)
        text += f" {'One' if several else 'The'} detector failed on {calls}."
    if any(detector.fitness is None for detector in record.detectors):
        return Paragraph(text)  # Completeness was not judged before version 3 of the statistics.
    lead = "Scoring is complete, and labels are missing." if unlabelled else "Scoring is complete."
    return Paragraph(text, lead)


def _describe_set(record: Record) -> Iterator[str]:
    overview = record.overview
    whole = overview.splits[ALL]
    who = format_of_people(record)
    sample = record.provenance.sampled_from
    yield (
        f"It covers {record.nouns.count_items(whole.videos)}{who} ({count_labels(whole)})"
        f"{f', sampled from {sample:,}' if sample else ''}."
    )
    if whole.stands_for:
        videos = format_rough_count(sum(whole.stands_for.values()))
        yield f"The labelled ones are a sample, and by their weights stand for about {videos}."
    if overview.primary_split != ALL:
        videos = record.nouns.count_items(overview.splits[overview.primary_split].videos)
        yield f"The figures here are from the {videos} of the {overview.primary_split} split."
    yield describe_shared_people(record)
    if names := [humanize(attribute.name) for attribute in overview.attributes]:
        yield f"{record.nouns.people.capitalize()} are compared by {join_at_most(names, 8)}."


def _list_missing_labels(record: Record) -> Iterator[str]:
    overview = record.overview
    for attribute in overview.attributes:
        counts = overview.count_by_face(attribute)
        everyone = sum(count.people for count in counts)
        lacking = sum(count.people for count in counts if count.group == UNKNOWN)
        if lacking > FEW_UNLABELLED * everyone:
            whole = count_units(record, everyone)
            yield f"the {humanize(attribute.name)} of {lacking:,} of {whole}"
