"""The report's card for each finding, and its part on what is not settled."""

from __future__ import annotations

from collections.abc import Iterator

from audit.documents.blocks import Beside, Block, Faces, Items, Link, Paragraph, Picture, Section
from audit.documents.context import DocumentContext
from audit.documents.report import audit_tables, explanations
from audit.documents.report.evidence import tabulate_counts
from audit.documents.report.selection import Selection
from audit.documents.statements import UNANSWERED, make_finding_key
from audit.documents.summary.compose import ALL_STEPS
from audit.documents.text import headlines, open_comparisons
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import Findings
from audit.documents.text.formatting import format_number, join_sentences
from audit.documents.text.next_steps import list_next_steps
from audit.documents.wording import FOLDED_ROWS
from audit.record.explanations import Drivers
from audit.record.scales import OwnScale
from audit.text import plural

_OUTCOMES = {
    "logit": "the logits of the scores",
    "error": "errors",
    "no answer": "videos without an answer",
}
_WITHOUT_THE_FIRST = {
    True: "the gap still shows in the counts",
    False: "the gap is not clear in the counts alone",
    None: "too little is left to test",
}


def compose_findings(context: DocumentContext, shown: Selection) -> Section:
    words = context.words
    blocks: list[Block] = []
    if context.numbered and len(context.record.overview.roles) > 1:
        blocks.append(
            words.caption(
                "In a face swap, the face is the one that is shown, and the body is the person who",
                "was filmed. Fakes are counted both ways.",
            )
        )
    if context.numbered and not (context.review or context.record.overview.reduction):
        where = words.note(
            "Whoever has the run’s folder can see the videos behind each finding, with",
            "“evenface open” or “evenface review”.",
        )
        blocks.append(Section("", [where], only_on="screen"))
    blocks += [_make_card(context, gap, pictured=True) for gap in shown.cards]
    if others := shown.other_findings:
        title = plural(len(others), "more finding")
        cards = [_make_card(context, gap, pictured=False) for gap in others]
        lines: list[Block] = [
            words.caption("Their counts, people and videos are in report.html."),
            audit_tables.tabulate_findings(others).limit_rows(shown.rows),
        ]
        blocks += [
            Section(f"{title}, without pictures", cards, style="folded"),
            Section(title, lines, only_on="paper"),
        ]
    return Section("Findings", blocks, "findings")


def _make_card(context: DocumentContext, gap: Disparity, *, pictured: bool) -> Section:
    counts = context.words.table(tabulate_counts(gap))
    picture = Picture("finding", "The figures of the table, as bars.", finding=gap.number)
    text = f"See these {context.record.nouns.items}"
    to_clips = Link(f"{context.review}{gap.number}", text, on_paper=False)
    blocks: list[Block] = [
        Paragraph(gap.describe(), links=(to_clips,) if context.review else (), style="caption"),
        Beside(counts, picture) if pictured and gap.has_picture else counts,
        *_explain(context, CauseExplanation(gap)),
    ]
    if drivers := gap.drivers:
        blocks += list_drivers(context, gap.detector.name, drivers, with_the_test=True)
    blocks += _list_responses(context, gap)
    return Section(f"Finding {gap.number}. {gap.full_title}", blocks, gap.anchor, "card")


def _explain(context: DocumentContext, why: CauseExplanation) -> Iterator[Block]:
    if why.text:
        yield Paragraph(why.text, "Why.")
    if why.cause and why.cause.associations:
        caption = context.words.caption(
            f"The sides’ values are medians. The gap is in {_OUTCOMES[why.cause.outcome]}: 100%",
            "left means that a measurement accounts for none of it. Measurements vary together, so",
            "their shares do not add up. Edits overlap too: dimming darkens the face, and a blur",
            "takes out texture.",
            "Forging changes texture and sharpness, so those are from each person’s real videos "
            "where the set has them."
            if why.cause.label == "fake"
            else "",
        )
        table = context.words.table(explanations.tabulate_associations(why), FOLDED_ROWS)
        yield Section("Each measurement against this gap", [caption, table], style="folded")


def list_drivers(
    context: DocumentContext, detector: str, drivers: Drivers, *, with_the_test: bool = False
) -> Iterator[Block]:
    """Name the people and the videos that contribute most to a gap."""
    record = context.record
    say = record.nouns.adapt
    units = say("people" if record.overview.unit == "person" else "clips")
    people = ", ".join(f"{each.person} ({each.share:.0%})" for each in drivers.people)
    test = f"Without the first of them, {_WITHOUT_THE_FIRST[drivers.survives]}."
    lead = f"The {units} with the largest share of the gap:"
    yield Paragraph(join_sentences(f"{people}.", test if with_the_test else ""), lead, style="note")
    pictured = (each.person for each in drivers.people if each.person in context.faces)
    yield Faces([(person, context.faces[person]) for person in pictured])
    scale = record.scale(detector)
    videos = [f"{each.video} ({_format_own_score(scale, each.score)})" for each in drivers.videos]
    if videos:
        lead = say("Videos to check, with their scores:")
        yield Paragraph(f"{', '.join(videos)}.", lead, style="note")


def _format_own_score(scale: OwnScale, score: float | None) -> str:
    return "no answer" if score is None else format_number(float(scale.to_own(score)))


def _list_responses(context: DocumentContext, gap: Disparity) -> Iterator[Paragraph]:
    response = context.response(gap.item.row)
    responses = {"Auditor:": response.auditor, "Counsel:": response.counsel}
    yield from (Paragraph(text, who, style="statement") for who, text in responses.items() if text)
    text = join_sentences(
        "" if any(responses.values()) else f"Auditor and counsel: {UNANSWERED}",
        f"Its key in statements.toml is “{make_finding_key(gap.item.row)}”.",
    )
    yield Paragraph(
        text, links=(Link("#harm", "Back to the summary", on_paper=False),), style="note"
    )


def compose_open_questions(
    context: DocumentContext, shown: Selection, *, with_steps: bool
) -> Section:
    record, words = context.record, context.words
    most = min(shown.rows, 12)
    blocks: list[Block] = [
        Paragraph(
            _summarise_open(context.findings[each.name]),
            f"{each.name}." if len(record.detectors) > 1 else "",
        )
        for each in shown.detectors
    ]
    if (possible := audit_tables.tabulate_possible(context.possible)).rows:
        caption = words.caption(
            "Each of these would be a finding if every video were of another person. Where people",
            "recur, a fair detector often shows such gaps, and their intervals are too narrow.",
        )
        blocks.append(Section("Possible bias", [caption, possible.limit_rows(most)], "possible"))
    if (likely := audit_tables.tabulate_likely(context.likely, record.nouns)).rows:
        caption = words.caption(
            "Each of these is outside the limits, and its own interval leaves out “equal”. A",
            "finding needs more than that.",
        )
        title = "Likely, and not established"
        blocks.append(Section(title, [caption, likely.limit_rows(most)], "likely"))
    if record.recruitment:
        caption = words.caption(
            "Each figure counts new people, and gives an 80% chance. A gap that seems large is",
            "confirmed with few, and ruling one out takes many more. The same people serve every",
            "line, so take the largest figure for each group and not the sum.",
        )
        goals = open_comparisons.tabulate_goals(record).limit_rows(min(most, 8))
        forecasts = record.recruitment.hundred_more[: min(most, 8)]
        text = join_sentences(*(open_comparisons.describe_forecast(record, f) for f in forecasts))
        blocks.append(Section("The recruitment plan", [caption, goals, Paragraph(text)]))
    if with_steps:
        steps = Items.of(list_next_steps(record, context.findings), numbered=True)
        blocks.append(Section("All steps", [steps], ALL_STEPS.target.removeprefix("#")))
    return Section("What is not settled", blocks, "not-settled")


def _summarise_open(found: Findings) -> str:
    if found.inconclusive or found.untestable:
        state = join_sentences(
            open_comparisons.explain_open(found), open_comparisons.describe_power(found)
        )
    elif not found.passed and not found.failed:
        state = headlines.summarise_gaps(found)
    else:
        which = "between whole groups" if found.open_subgroups else "that was checked"
        state = f"Every comparison {which} is settled."
    leads = plural(len(found.exploratory), "gap is", "gaps are")
    return join_sentences(
        state,
        f"In {len(found.passed)}, a gap is ruled out." if found.passed else "",
        headlines.warn_of_subgroups(found),
        f"Exploratory: {leads} clear only where this audit makes no finding, as on another split. "
        "Those are leads and not findings."
        if found.exploratory
        else "",
    )
