"""A detector's model card, in the nine sections of Mitchell et al. (2019)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from audit.documents.blocks import Answer, Block, Document, Items, Paragraph, Section
from audit.documents.context import DocumentContext
from audit.documents.formats.markdown import render_markdown
from audit.documents.report.follow_ups import list_follow_ups
from audit.documents.report.limits import show_group_limits
from audit.documents.summary.scope import describe_shared_people
from audit.documents.text import operating_points
from audit.documents.text.comparison_sentences import (
    format_estimate,
    format_interval,
    name_comparison,
)
from audit.documents.text.formatting import (
    capitalize_first,
    format_of_people,
    format_rate_interval,
    humanize,
    join_sentences,
)
from audit.documents.text.headlines import describe_shortcomings, state_conclusion
from audit.documents.text.next_steps import list_next_steps
from audit.documents.text.reading import describe_threshold
from audit.documents.text.tables import Cell, TextTable
from audit.documents.text.terms import RATE_TITLES, name_units
from audit.documents.wording import quote_statement
from audit.inputs.data import ALL
from audit.inputs.measures import MEASURES, NO_ANSWER
from audit.record.comparison import Comparison
from audit.record.explanations import GroupRate
from audit.record.schema import DetectorRecord, Record
from audit.text import plural
from model_cards.hub_header import render_header
from model_cards.questions import QUESTIONS, collect_answers

MOST_ROWS = 100
MOST_FINDINGS = 40
_REST_IN = "rates.csv, results.csv and record.json"


def compose_card(context: DocumentContext, detector: DetectorRecord) -> Document:
    return context.make_document(f"Model card: {detector.name}", _Card(context, detector).compose())


def render_card(context: DocumentContext, detector: DetectorRecord) -> str:
    """Render a card in Markdown, under a header for the Hugging Face Hub."""
    body = render_markdown(compose_card(context, detector))
    return f"{render_header(context.record, detector)}\n{body}"


@dataclass(frozen=True, eq=False)
class _Card:
    context: DocumentContext
    detector: DetectorRecord

    @property
    def record(self) -> Record:
        return self.context.record

    def compose(self) -> list[Block]:
        return [
            self._open(),
            Paragraph(self.record.provenance.about, style="aside"),
            Section("Model Details", [self._list_details()]),
            Section(
                "Intended Use", [Items(self._ask("intended_use", "intended_users", "out_of_scope"))]
            ),
            Section("Factors", self._describe_factors()),
            Section("Metrics", self._describe_metrics()),
            Section("Evaluation Data", [self._describe_set(), Items(self._ask("why_this_data"))]),
            Section("Training Data", [Items(self._ask("training_data"))]),
            Section("Quantitative Analyses", list(self._list_analyses())),
            Section("Ethical Considerations", self._list_harms()),
            Section("Caveats and Recommendations", [self._list_caveats()]),
        ]

    def _ask(self, *keys: str) -> list[Paragraph]:
        answers = collect_answers(self.context, self.detector.name)
        return [quote_statement(f"{QUESTIONS[key]}:", answers.get(key)) for key in keys]

    def _open(self) -> Answer:
        found = self.context.findings[self.detector.name]
        answers = collect_answers(self.context, self.detector.name)
        blank = "; ".join(text.lower() for key, text in QUESTIONS.items() if key not in answers)
        points = [
            Paragraph(f"From “{self.record.provenance.title}”, made by Evenface."),
            *map(Paragraph, describe_shortcomings(self.detector.fitness, self.record.nouns)),
        ]
        if blank:
            points.append(Paragraph(f"{blank}.", "Left blank in this card:"))
        return Answer(found.outcome, state_conclusion(found), points)

    def _list_details(self) -> Items:
        facts = self.record.facts(self.detector.name)
        known = {
            "How it works:": facts.method,
            "Model:": facts.model,
            "Revision:": facts.revision,
            "Source:": facts.source,
            "Run in:": facts.precision,
        }
        files = self.record.provenance.files_of(self.detector.name)
        return Items(
            [
                *self._ask("developer", "version", "licence", "contact"),
                *(Paragraph(text, lead) for lead, text in known.items() if text),
                *(Paragraph(f"{file.name}, SHA-256 {file.sha256}", "File:") for file in files),
            ]
        )

    def _describe_factors(self) -> list[Block]:
        overview = self.record.overview
        evaluated = []
        for each in overview.attributes:
            kind = f"that are {each.labelled}" if each.labelled else "of a kind that was not stated"
            lead = f"{capitalize_first(humanize(each.name))}:"
            evaluated.append(Paragraph(f"evaluated, with labels {kind}.", lead))
        swaps = (
            "In a face swap, the body is the person in the original recording and the face is the "
            "one shown. Videos are grouped both ways."
        )
        return [
            Items([*evaluated, *self._ask("relevant_factors")]),
            self.context.words.paragraph(swaps if len(overview.roles) > 1 else ""),
        ]

    def _describe_metrics(self) -> list[Block]:
        policy, say = self.record.policy, self.record.nouns.adapt
        flagged = f"{say('A video')} is flagged {describe_threshold(self.record, self.detector)}."
        if self.detector.score_kind == "decision":
            flagged = "The detector gave decisions and no scores."
        fate = f"taken as judged {policy.no_answer}"
        if policy.no_answer == "exclude":
            fate = "left out of the other rates"
        errors = say(
            "A false positive is a real video that is flagged, and a false negative is a fake that "
            f"is missed. Videos without a score are {fate}."
        )
        intervals = self.context.words.paragraph(
            f"In brackets are {100 * policy.confidence:g}% intervals. They take the person, not",
            "the video, as the unit of evidence. A group with too few people has none.",
        )
        return [Paragraph(join_sentences(flagged, errors)), intervals]

    def _describe_set(self) -> Paragraph:
        record = self.record
        whole = record.overview.splits[ALL]
        unlabelled = f", and {whole.unlabelled:,} without a label" if whole.unlabelled else ""
        return Paragraph(
            join_sentences(
                f"{record.provenance.dataset or 'The set'} has {whole.real:,} real and "
                f"{whole.fake:,} fake {record.nouns.items}{format_of_people(record)}{unlabelled}.",
                "The labelled ones are a sample, and every rate is weighted."
                if whole.stands_for
                else "",
                f"Findings come from {record.overview.primary_split} {record.nouns.items}.",
                describe_shared_people(record),
                "Its datasheet says more.",
            )
        )

    def _list_analyses(self) -> Iterator[Section]:
        record, detector = self.record, self.detector
        overview = record.overview
        categories = [each.name for each in overview.attributes if each.kind == "category"]
        rates = [rate for rate in detector.explanations.rates if rate.rate in RATE_TITLES]
        primary = [rate for rate in rates if rate.split == overview.primary_split]
        yield Section("Overall", [self._tabulate(r for r in rates if r.attribute is None)])
        yield Section("By group", [self._tabulate(r for r in primary if r.attribute in categories)])
        crossed = (rate for rate in primary if rate.attribute in overview.intersections)
        yield Section("By intersection", [self._tabulate(crossed)])
        yield Section("At other thresholds", [operating_points.tabulate_points(record, detector)])
        yield Section("Attacks", [Paragraph(operating_points.describe_attacks(record, detector))])
        gaps = self._tabulate_gaps() if detector.primary else Paragraph("No groups were compared.")
        yield Section("Gaps that were fixed in advance", [gaps])
        yield show_group_limits(record, detector, MOST_ROWS)
        yield from list_follow_ups(self.context, detector, in_card=True)

    def _tabulate(self, rates: Iterable[GroupRate]) -> TextTable:
        has_roles = len(self.record.overview.roles) > 1
        lines: dict[tuple[str, ...], dict[str, GroupRate]] = {}
        for rate in rates:
            whose = rate.attribute, rate.group, has_roles and self.record.nouns.name_role(rate.role)
            named = (each for each in whose if each and rate.attribute)
            lines.setdefault((rate.split, *named), {})[rate.rate] = rate
        first, cells = next(iter(lines.items()), ((), {}))
        names = [name for name in RATE_TITLES if name in cells]
        if self.detector.answered_everything:
            names = [name for name in names if name != NO_ANSWER.rate]
        headers = ["Split", "Attribute", "Group", "By"][: len(first)]
        headers += [name_units(self.record), *(RATE_TITLES[name] for name in names)]
        rows = [
            [
                *key,
                f"{max(rate.people for rate in line.values()):,}",
                *(format_rate_interval(name, line[name].figure) for name in names),
            ]
            for key, line in lines.items()
        ]
        return TextTable(headers, rows, rest_in=_REST_IN, is_dense=True).limit_rows(MOST_ROWS)

    def _tabulate_gaps(self) -> TextTable:
        rows = [row for row in self.detector.decisive if not row.is_moot]
        rows = [row for row in rows if not row.tests_scores or row.verdict == "fail"]
        if len(rows) > MOST_ROWS:
            rows.sort(key=lambda row: row.verdict != "fail")
        nouns = self.record.nouns
        columns: dict[str, list[str]] = {
            "Comparison": [name_comparison(row, nouns) for row in rows],
            "By": [nouns.name_role(row.role) for row in rows],
            "Gap": [_format_gap(row.as_judged) for row in rows],
            "Interval": [format_interval(row.as_judged) for row in rows],
            "Verdict": [Cell(str(row.verdict), tone=row.verdict or "") for row in rows],
        }
        if len(self.record.overview.roles) == 1:
            del columns["By"]
        lines = list(zip(*columns.values(), strict=True))
        return TextTable(list(columns), lines, rest_in=_REST_IN).limit_rows(MOST_ROWS)

    def _list_harms(self) -> list[Block]:
        own = [gap for gap in self.context.numbered if gap.detector is self.detector]
        told = [Paragraph(gap.describe(), f"{gap.title}.") for gap in own[:MOST_FINDINGS]]
        if more := len(own) - len(told):
            told.append(Paragraph(f"Left out: {plural(more, 'smaller finding')}. See tables.xlsx."))
        stakes = self.context.words.paragraph(
            "A false positive accuses a real person. A false negative leaves one unprotected from",
            "a fake.",
        )
        return [stakes, Items([*told, *self._ask("ethics")])]

    def _list_caveats(self) -> Items:
        found = self.context.findings[self.detector.name]
        caveats = [
            *self.record.warnings,
            *list_next_steps(self.record, {self.detector.name: found}),
        ]
        if found.inconclusive or found.untestable:
            caveats.insert(
                0, "Comparisons that are inconclusive or untestable do not clear the detector."
            )
        return Items([*map(Paragraph, caveats), *self._ask("caveats")])


def _format_gap(row: Comparison) -> str:
    if MEASURES[row.measure].is_ratio:
        return f"ratio {format_estimate(row)}"
    return f"{'difference' if row.group else 'Gini'} {format_estimate(row)}"
