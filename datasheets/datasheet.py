"""A set's datasheet, in the seven sections of Gebru et al. (2021)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from audit.documents.blocks import Block, Document, Items, Paragraph, Section
from audit.documents.context import DocumentContext
from audit.documents.text.formatting import (
    capitalize_first,
    format_number,
    format_percent,
    humanize,
    join_columns,
    join_sentences,
)
from audit.documents.text.tables import TextTable
from audit.documents.wording import quote_statement
from audit.inputs.data import ALL
from audit.record.dataset import AttributeOverview, Count
from audit.record.schema import Record
from audit.text import plural
from datasheets import facts, questions

MOST_ROWS = 300


def compose_datasheet(context: DocumentContext) -> Document:
    record = context.record
    computed = {
        questions.COMPOSITION: _describe_composition,
        questions.LABELLING: _describe_labelling,
        questions.USES: _describe_limits,
    }
    blocks: list[Block] = [
        Paragraph("Figures are computed by Evenface; all other answers are the auditor’s."),
        _warn_of_blanks(context),
        Paragraph(record.provenance.about, style="aside"),
    ]
    for title, asked in questions.SECTIONS.items():
        figures = computed[title](record) if title in computed else ()
        stated = (
            quote_statement(record.nouns.adapt(question), context.statements.dataset.get(key))
            for key, question in asked.items()
        )
        blocks.append(Section(title, [*figures, *stated]))
    name = record.provenance.dataset or record.provenance.title
    return context.make_document(f"Datasheet: {name}", blocks)


def list_blanks(context: DocumentContext) -> list[str]:
    """List the keys of the questions that nobody has answered."""
    answers = context.statements.dataset
    return [key for key in questions.QUESTIONS if not answers.get(key, "").strip()]


def _warn_of_blanks(context: DocumentContext) -> Paragraph:
    blanks = list_blanks(context)
    if not blanks:
        return Paragraph("")
    consent = f"One is whether the {context.record.nouns.people} in it consented."
    lead = f"{len(blanks)} of its {len(questions.QUESTIONS)} questions are left blank."
    return Paragraph(consent if "consent" in blanks else "", lead)


def _describe_composition(record: Record) -> Iterator[Block]:
    overview, nouns = record.overview, record.nouns
    is_partly = overview.splits[ALL].unlabelled
    labels = "A label says real or fake." if is_partly else "Each is labelled real or fake."
    yield Paragraph(
        f"{facts.describe_size(record)} {labels}", "What does it hold?", style="caption"
    )
    yield _tabulate_counts(record, ["Split"], (([name], n) for name, n in overview.splits.items()))
    for column, kinds in overview.kinds.items():
        heading = capitalize_first(humanize(column))
        yield _tabulate_counts(record, [heading], (([name], n) for name, n in kinds.items()))
    for attribute in overview.attributes:
        yield from _describe_attribute(record, attribute)
    leaks = join_sentences(*facts.describe_leaks(record))
    yield Paragraph(leaks, "Is anything on both sides of a split?")
    missing = join_sentences(*facts.describe_missing(record), *record.provenance.notices)
    yield Paragraph(missing or "Nothing was noticed.", "Is anything missing?")
    if footage := record.provenance.footage:
        size = f"{plural(footage.files, 'file')}, {footage.megabytes:,.1f} MB in all."
        yield Paragraph(size, "What are the files like?", style="caption")
        formats = [[name, f"{count:,}"] for name, count in footage.formats.items()]
        yield TextTable(["Format", "Files"], formats, rest_in="record.json").limit_rows(MOST_ROWS)
    else:
        yield Paragraph("They were not at hand.", "What are the files like?")
    is_sound = record.provenance.medium == "voice"
    names = join_columns(each.name for each in overview.attributes)
    yield Paragraph(
        join_sentences(
            f"The {nouns.items} {'hold voices' if is_sound else 'show faces'}.",
            f"The labels give each {nouns.person}’s {names}." if names else "",
        ),
        f"Can {nouns.people} be recognised, and is any of it sensitive?",
    )


def _describe_attribute(record: Record, attribute: AttributeOverview) -> Iterator[Block]:
    question = f"Who is in it, by {humanize(attribute.name)}?"
    yield Paragraph(facts.describe_balance(record, attribute), question, style="caption")
    by = len(record.overview.roles) > 1
    counts = (
        ([n.split, *([record.nouns.name_role(n.role)] * by), n.group], n) for n in attribute.counts
    )
    yield _tabulate_counts(record, ["Split", *(["By"] * by), "Group"], counts)
    if distance := attribute.distance:
        origin = "equal groups" if attribute.population == "uniform" else "the stated population"
        yield Paragraph(
            f"Distance from {origin}: total variation "
            f"{format_number(distance.total_variation, 3)}, Jensen-Shannon "
            f"{format_number(distance.js_divergence, 3)} bits, Kullback-Leibler "
            f"{format_number(distance.kl_divergence, 3)} bits."
        )


def _tabulate_counts(
    record: Record, headers: Sequence[str], counts: Iterable[tuple[Sequence[str], Count]]
) -> TextTable:
    unit = record.nouns.people.capitalize() if record.overview.unit == "person" else "Originals"
    rows = [
        [
            *names,
            *(f"{x:,}" for x in (n.people, n.real, n.fake)),
            format_percent(facts.share_fake(n)),
        ]
        for names, n in counts
    ]
    table = TextTable([*headers, unit, "Real", "Fake", "Share fake"], rows, rest_in="record.json")
    return table.limit_rows(MOST_ROWS)


def _describe_labelling(record: Record) -> Iterator[Block]:
    attributes = record.overview.attributes
    text = "Evenface infers nothing from a face." + (
        "" if attributes else " No labels of people were given."
    )
    yield Paragraph(record.nouns.adapt(text), f"How were {record.nouns.people} labelled?")
    yield Items.of(facts.describe_labelling(record, each) for each in attributes)


def _describe_limits(record: Record) -> Iterator[Block]:
    small = facts.describe_small_groups(record)
    text = join_sentences(*small, "“evenface plan” says which gaps it can detect.")
    yield Paragraph(text, "What in its make-up limits its use?")
