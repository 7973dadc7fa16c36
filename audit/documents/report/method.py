"""The report's part on the data, the policy and the method."""

from __future__ import annotations

from audit.documents.blocks import Block, Items, Paragraph, Section
from audit.documents.context import DocumentContext
from audit.documents.report import audit_tables, explanations
from audit.documents.report.selection import Selection
from audit.documents.summary.compose import LONGEST_ABOUT
from audit.documents.text.formatting import count_people, join_columns, join_sentences
from audit.documents.text.reading import describe_reading
from audit.documents.wording import FOLDED_ROWS, PRINTED_ROWS
from audit.inputs.data import ALL

_CANNOT_SHOW = (
    "It covers these attributes and this kind of video. A detector may do differently on other "
    "people, equipment and fakes.",
    "People are taken as independent draws from their group. Those filmed by one crew may share "
    "errors, which is checked only where the set names a site, studio or session.",
    "The true labels are taken as given. If they are wrong more often for one group, that looks "
    "just like bias.",
    "A verdict holds at the audited threshold. The same scores can be even at one threshold and "
    "uneven at another.",
    "A gap is an association. It does not show the cause, and it is no finding of law.",
)


def compose_method(context: DocumentContext, shown: Selection) -> Section:
    record, words = context.record, context.words
    provenance = record.provenance
    reading = describe_reading(provenance.reading, record.nouns) if provenance.reading else []
    composition = words.table(audit_tables.tabulate_composition(record.overview))
    use = f", for the use “{record.policy.use}”" if record.policy.use else ""
    is_cut = len(provenance.about) > LONGEST_ABOUT
    blocks: list[Block] = [
        Paragraph(provenance.about if is_cut else "", style="aside"),
        Section("Cautions", [Items.of(record.warnings)], "cautions"),
        Section("How the tables were read", [Items.of(reading)], "reading"),
        Section("Who is in the set", [composition, Items.of(provenance.notices)]),
        _describe_estimated_people(context),
        _describe_measurements(context),
        _describe_agreement(context),
        Section(f"Limits in force{use}", [Items.of(audit_tables.list_limits(record))]),
        Section("The words of this report", [_describe_tests(context), _define_words(context)]),
        Section("What this audit cannot show", [words.items(_CANNOT_SHOW)]),
        _list_left_out(context, shown),
        _describe_reproduction(context),
    ]
    return Section("Data, policy and method", blocks, "method")


def _describe_estimated_people(context: DocumentContext) -> Section:
    record = context.record
    estimated = record.overview.estimated
    if estimated is None:
        return Section("", [])
    counted = ""
    if estimated.people:
        under = (f"{count:,} under {name} matching" for name, count in estimated.people.items())
        same = sum(bool(row.holds_if_stricter and row.holds_if_looser) for row in record.primary)
        people = count_people(record.overview.splits[ALL].people)
        counted = (
            f"That gives {people}: {', and '.join(under)}. "
            f"{same} of {len(record.primary)} verdicts are the same under both."
        )
    unmatched = ", ".join(f"{count:,} ({reason})" for reason, count in estimated.reasons.items())
    text = context.words.paragraph(
        "Clips that probably show one person were grouped by their faces, which names nobody.",
        counted,
        "At its makers’ threshold, the built-in matcher took 28% of pairs of Black people for one",
        "person, and 0.3% of pairs of White people, among 102 portraits. At Evenface’s default it",
        "took none, though that was chosen on the same portraits.",
        f"Unmatched: {unmatched}." if unmatched else "",
    )
    table = context.words.table(audit_tables.tabulate_unmatched(estimated))
    return Section("Estimated people", [text, table])


def _describe_measurements(context: DocumentContext) -> Section:
    overview = context.record.overview
    if not overview.measurements:
        return Section("", [])
    text = context.words.paragraph(
        "Measurements describe a clip. How light skin looks depends on the lighting and the camera",
        "too, and is nobody’s race.",
        *explanations.list_warnings(overview),
    )
    table = context.words.table(explanations.tabulate_measurements(overview), FOLDED_ROWS)
    listed = Section("The measurements in this set", [table], style="folded")
    return Section("What was measured", [text, listed])


def _describe_agreement(context: DocumentContext) -> Section:
    table = audit_tables.tabulate_agreement(context.record.overview)
    text = context.words.paragraph(
        "Krippendorff’s alpha is 1 for full agreement and 0 for chance; under 0.67 is commonly",
        "taken as poor. A perceived label says how a person appears to others, not who they are.",
        "Agreement means little if annotators could see each other’s answers.",
    )
    blocks: list[Block] = [context.words.table(table), text] if table.rows else []
    return Section("How well the labels agree", blocks)


def _describe_tests(context: DocumentContext) -> Paragraph:
    record = context.record
    policy = record.policy
    method = "Benjamini and Hochberg’s" if policy.correction == "bh" else "Holm’s"
    planned = f", over {policy.retests} planned audits" if policy.retests > 1 else ""
    sentences = [
        "A detector’s errors follow the person, so a thousand clips of ten people are evidence "
        "about ten people. Intervals and tests here ask whether a gap would hold for other people "
        "of the same groups. The comparisons that can make a finding were fixed in advance and "
        f"corrected together by {method} method at {100 * policy.alpha:g}%{planned}."
    ]
    if any(row.tests_scores for row in record.comparisons):
        sentences.append(
            "Scores say more than counts of errors do, so a gap in scores can be a finding too, if "
            "the errors lean the same way. It is called that, and establishes no gap in an error "
            "rate."
        )
    if any(row.subgroup for row in record.primary):
        sentences.append(
            "The error rates of intersections, and of a group on one attack, can make a finding "
            "too. They need not all pass for the detector to be cleared."
        )
    fate = f"count as judged {policy.no_answer}"
    if policy.no_answer == "exclude":
        fate = "are left out of the other measures"
    text = record.nouns.adapt(join_sentences(*sentences, f"Videos without a score {fate}."))
    if policy.adjust_for:
        alike = join_columns(policy.adjust_for)
        text += f" Gaps are judged among {record.nouns.items} that are alike in {alike}."
    return Paragraph(text)


def _define_words(context: DocumentContext) -> Items:
    policy = context.record.policy
    what = "its best estimate" if policy.fail_on == "estimate" else "its whole interval"
    definitions = {
        "Wrongly flagged.": (
            "A real video that the detector calls fake: a false positive. The people in such "
            "videos are wrongly accused."
        ),
        "Missed.": (
            "A fake that gets through: a false negative. The people in such videos are less "
            "protected."
        ),
        "Finding.": (
            f"A gap is established, and {what} is outside the limits. It is called past the limit "
            "only if its whole interval is. Otherwise the groups differ, and the true gap may be "
            "within the limit. In results.csv it is “fail”."
        ),
        "Ruled out.": (
            "The whole interval is inside the limits, so there is no gap past them (“pass”). "
            "Nothing is ruled out while the group has a gap in a subgroup or on another split, or "
            "while missing answers could hide one."
        ),
        "Not settled.": (
            "Neither (“inconclusive”). Unless another reason is given, there are too few people. "
            "This is usual even for a fair detector, since ruling out a gap in a rare error takes "
            "about a thousand people a group. A likely gap is one of these whose own interval "
            "leaves out “equal”."
        ),
        "Not tested.": (
            f"A figure is undefined, or a side has fewer than {policy.min_people} people "
            "(“untestable”)."
        ),
        "AUC.": (
            "How often a fake scores above a real video, whatever the threshold. It is 0.5 for a "
            "coin flip, and 1 at best."
        ),
    }
    return Items([context.words.paragraph(text, lead=word) for word, text in definitions.items()])


def _list_left_out(context: DocumentContext, shown: Selection) -> Section:
    rates = "Every rate is in rates.csv." if context.record.statistics_version > 1 else ""
    indices = join_sentences("Specialist indices, which are in tables.xlsx.", rates)
    folded = Paragraph(
        "On paper, it also leaves out what report.html folds away: charts of scores, other "
        "splits, intersections, exploratory gaps and the tests’ details."
    )
    blocks: list[Block] = [
        Items.of([*shown.left_out, indices]),
        Section("", [folded], only_on="paper"),
    ]
    return Section("What this document leaves out", blocks)


def _describe_reproduction(context: DocumentContext) -> Section:
    record = context.record
    packages = ", ".join(f"{name} {version}" for name, version in record.packages.items())
    facts = record.provenance.detectors.items()
    versions = join_sentences(
        f"Statistics version {record.statistics_version}; seed {record.policy.seed}; {packages}.",
        *(f"{name} ran in {each.precision}." for name, each in facts if each.precision),
        "Every comparison is in results.csv, and every figure of this report in record.json.",
        f"Audit ID {record.audit_id}.",
    )
    how = "To sign off, enter it with your name in statements.toml and run “evenface report”."
    standing = join_sentences(
        context.standing,
        f"The record’s hash is {context.short_hash}.",
        "" if context.signed else how,
    )
    blocks: list[Block] = [
        audit_tables.tabulate_inputs(record).limit_rows(PRINTED_ROWS),
        Paragraph(versions, style="note"),
        Paragraph(standing, style="note"),
    ]
    return Section("To reproduce this run", blocks)
