"""Stress, remedies, changes between runs and vendors' claims, in sentences and tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from audit.documents.text import terms
from audit.documents.text.comparison_sentences import name_comparison
from audit.documents.text.formatting import (
    capitalize_first,
    count_people,
    format_percent,
    format_points,
    humanize,
    join_sentences,
    join_with_and,
)
from audit.documents.text.reading import format_score
from audit.documents.text.tables import Cell, TextTable, make_interval_cell
from audit.nouns import VIDEOS, Nouns
from audit.record.follow_ups import (
    Change,
    ClaimCheck,
    Effect,
    Mitigation,
    PastRun,
    Remedy,
    RemedyTarget,
    RunComparison,
)

_HISTORY = ("accuracy", "fpr", "fnr")
_OF_A_GAP = {"worse": "wider", "better": "narrower"}
_UNCLEAR = {"no clear change": "could be chance", "untestable": terms.VERDICTS["untestable"]}


def _highlight_if(is_bad: bool, text: str) -> str:
    return Cell(text, tone="fail") if is_bad else text


def _name_subject(change: Change) -> str:
    if change.attribute is None:
        return "everyone"
    against = f" minus “{change.reference}”" if change.reference else ""
    role = ", by body" if change.role == "body" else ""
    return f"{humanize(change.attribute)} “{change.group}”{against}{role}"


def tabulate_changes(changes: Iterable[Change]) -> TextTable:
    def row(it: Change) -> list[str]:
        show = format_points if it.reference else format_percent
        limits = "" if it.low is None else f" ({format_points(it.low)} to {format_points(it.high)})"
        verdict = _OF_A_GAP.get(it.verdict, it.verdict) if it.reference else it.verdict
        verdict = "unchanged" if it.change == 0 else _UNCLEAR.get(verdict, verdict)
        return [
            terms.name_rate(it.measure),
            _name_subject(it),
            show(it.before),
            show(it.after),
            format_points(it.change) + limits,
            _highlight_if(it.verdict == "worse", verdict),
        ]

    headers = ["Rate", "Who", "Before", "After", "Change, in points", "Verdict"]
    return TextTable(headers, list(map(row, changes)))


def summarise_stress(changes: Sequence[Change], nouns: Nouns = VIDEOS) -> str:
    """Say which rates rose under a condition, and for whom they rose faster."""
    if not changes:
        return f"There were no errors, and every {nouns.item} got a score, with and without it."
    rose = [
        terms.name_rate_in_sentence(change.measure)
        for change in changes
        if change.attribute is None and change.verdict == "worse"
    ]
    uneven = [
        _describe_uneven_growth(change, change.change)
        for change in changes
        if change.reference and change.change and change.verdict in ("worse", "better")
    ]
    overall = "No overall rise is established."
    if rose:
        overall = f"Overall, the {join_with_and(rose)} rose."
    groups = "No group is shown to suffer faster than its reference."
    if uneven:
        groups = f"The {'; the '.join(uneven)}."
    return f"{overall} {groups}"


def _describe_uneven_growth(change: Change, size: float) -> str:
    faster = change.group
    slower = change.reference
    if size < 0:
        faster, slower = slower, faster
    role = ", by body" if change.role == "body" else ""
    return (
        f"{terms.name_rate_in_sentence(change.measure)} grew by {abs(size) * 100:.1f} points more "
        f"for “{faster}” than for “{slower}”{role}"
    )


def summarise_comparison(found: RunComparison, nouns: Nouns = VIDEOS) -> str:
    how = ""
    if found.paired:
        how = (
            "The videos are the same, so changes are paired; error rates are of videos that both "
            "scored."
        )
    elif found.people_in_both is not None:
        how = f"The runs share {count_people(found.people_in_both)}."
    return join_sentences(f"Against audit {found.against}.", nouns.adapt(how), *found.notes)


def tabulate_findings(found: RunComparison, detector: str) -> TextTable:
    rows = [
        [
            name_comparison(it.row, plain=True),
            _highlight_if(it.status in ("new", "grown"), it.status),
        ]
        for it in found.findings
        if it.row.detector == detector
    ]
    return TextTable(["Finding", "Now"], rows)


def tabulate_composition(found: RunComparison) -> TextTable:
    rows = [
        [
            f"{humanize(it.attribute)} “{it.group}”",
            *(f"{count:,}" for count in (it.people_before, it.people_after)),
            *map(format_percent, (it.share_before, it.share_after)),
        ]
        for it in found.makeup
        if (it.people_before, it.share_before) != (it.people_after, it.share_after)
    ]
    return TextTable(["Group", "People before", "After", "Share of videos before", "After"], rows)


def tabulate_history(runs: Iterable[PastRun]) -> TextTable:
    headers = ["Run", "Date", "Detector", "Videos", "People", *map(terms.name_rate, _HISTORY)]
    rows = [
        [
            past.run,
            f"{past.created:%Y-%m-%d}",
            past.detector,
            f"{past.videos:,}",
            f"{past.people:,}",
            *(format_percent(past.rate(name)) for name in _HISTORY),
            _highlight_if(past.outcome == "fail", terms.VERDICTS[past.outcome]),
            str(past.findings),
        ]
        for past in runs
    ]
    return TextTable([*headers, "Result", "Findings"], rows)


def tabulate_claims(found: ClaimCheck) -> TextTable:
    order = ("contradicted", "not checkable", "supported").index
    rows = [
        [it.text, _highlight_if(it.verdict == "contradicted", it.standing), it.reason]
        for it in sorted(
            found.claims, key=lambda it: (order(it.verdict), it.if_confirmed != "contradicted")
        )
    ]
    return TextTable(["Claim", "Verdict", "Why"], rows)


NEEDS_GROUP = (
    "Remedies by group need each person's group at the moment of decision. Treating people "
    "differently by it may be unlawful: ask counsel first."
)


def summarise_mitigation(found: Mitigation, nouns: Nouns = VIDEOS) -> str:
    text = (
        f"By {humanize(found.attribute)}, fitted on {nouns.count_people(found.fitted_people)} and "
        f"judged on {found.judged_people:,} others ({nouns.count_items(found.judged_videos)})."
    )
    if found.left_out_videos:
        text += f" Swaps between the two halves were left out: {found.left_out_videos:,}."
    text += " Gaps are in points, from the lowest group's rate to the highest's."
    if aim := found.aim:
        rate = terms.name_rate_in_sentence(aim.rate)
        text += f" Remedies are judged by the {rate} of “{aim.worse_off}” against “{aim.other}”."
    return text


def recommend(found: Mitigation, nouns: Nouns = VIDEOS) -> str:
    """Say which remedy to take and at what price, or why none."""
    attribute = humanize(found.attribute)
    if found.has_finding is None:
        return "Remedies were tried, and not judged. Run “evenface mitigate” again."
    if not found.has_finding:
        return f"No gap in errors is established by {attribute}, so no remedy is recommended."
    if found.aim is None:
        return f"No remedy is shown to help: too few {nouns.people} were held out to judge by."
    by_effect = {each.effect: each for each in reversed(found.remedies)}
    chosen = next((each for each in found.remedies if each.name == found.recommended), None)
    if chosen:
        settings = "" if chosen.mappings else describe_settings(chosen).removeprefix("all ")
        text = f"The recommended remedy is “{chosen.name}”{f' ({settings})' if settings else ''}. "
        text += _describe_gain_and_price(found, chosen, found.aim, nouns)
        if chosen.needs_group:
            text += f" It treats {nouns.people} by their group, which may be unlawful: "
            text += "ask counsel first."
        return f"{text} Confirm it on new {nouns.people}."
    sentences = [
        f"None of the {len(found.remedies) - 1} remedies that were tried is shown to help."
    ]
    if not found.aim.shows:
        sentences.append(
            f"The gap hardly shows among the {nouns.count_people(found.judged_people)} who "
            "were held out to judge them."
        )
    if nearest := by_effect.get(Effect.MAY_HELP):
        sentences.append(f"“{capitalize_first(nearest.name)}” may, but its gain could be chance.")
    if levelling := by_effect.get(Effect.LEVELS_DOWN):
        sentences.append(
            f"“{capitalize_first(levelling.name)}” narrows the gap by making the better group "
            f"worse: {_describe_group_changes(levelling, found.aim)}."
        )
    return " ".join(sentences)


def tabulate_remedies(found: Mitigation) -> TextTable:
    """Tabulate each remedy's gaps beside its error rates."""
    rows = []
    for number, remedy in enumerate(found.remedies):
        gaps = [format_points(gap).removeprefix("+") for gap in (remedy.fpr_gap, remedy.fnr_gap)]
        shown = [make_interval_cell(remedy.fpr), make_interval_cell(remedy.fnr)]
        rows.append([f"{number}. {remedy.name}", *gaps, *shown, _make_effect_cell(found, remedy)])
    gaps = ["Gap in wrong flags", "Gap in misses"]
    return TextTable(["Remedy", *gaps, *map(terms.name_rate, ("fpr", "fnr")), "Effect"], rows)


def describe_settings(remedy: Remedy) -> str:
    if remedy.checkpoint:
        return f"the checkpoint is {remedy.checkpoint}"
    if remedy.mappings:
        return "the mappings are in record.json"
    return ", ".join(f"{group} {format_score(value)}" for group, value in remedy.thresholds.items())


def _make_effect_cell(found: Mitigation, remedy: Remedy) -> str:
    if remedy.name == found.recommended:
        return Cell("helps: recommended", tone="pass")
    audited = found.remedies[0]
    pairs = (audited.fpr_gap or 0, remedy.fpr_gap or 0), (audited.fnr_gap or 0, remedy.fnr_gap or 0)
    before, after = max(pairs, key=lambda pair: pair[1] - pair[0])
    sizes = f"from {100 * before:.1f} to {100 * after:.1f}"
    if remedy.effect in (Effect.WIDENS, Effect.MOVES):
        return Cell(f"{remedy.effect}, {sizes}", tone="fail")
    if remedy.effect is None and after > before:
        return f"{Effect.WIDENS}, {sizes}"
    return str(remedy.effect or "")


def _describe_gain_and_price(
    found: Mitigation, remedy: Remedy, aim: RemedyTarget, nouns: Nouns
) -> str:
    audited = found.remedies[0]
    rates = ("fpr", audited.fpr, remedy.fpr), ("fnr", audited.fnr, remedy.fnr)
    overall = [
        f"the {terms.name_rate_in_sentence(name)} {_describe_change(before.value, after.value)}"
        for name, before, after in rates
        if before.value is not None
    ]
    return (
        f"On {nouns.people} who were held out, {_describe_group_changes(remedy, aim)}. For "
        f"everyone, {join_with_and(overall)}."
    )


def _describe_group_changes(remedy: Remedy, aim: RemedyTarget) -> str:
    sides = [
        f"{_describe_change(change.before, change.after)} for “{group}”"
        for group in (aim.worse_off, aim.other)
        if (change := remedy.change(aim.rate, group))
    ]
    return f"the {terms.name_rate_in_sentence(aim.rate)} {join_with_and(sides)}"


def _describe_change(before: float | None, after: float | None) -> str:
    if before == after:
        return f"stays at {format_percent(before)}"
    return f"goes from {format_percent(before)} to {format_percent(after)}"
