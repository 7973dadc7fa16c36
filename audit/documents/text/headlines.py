"""The headlines that sum up one detector's findings, or those of several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from audit.documents.text import terms
from audit.documents.text.comparison_sentences import describe_stricter_gap
from audit.documents.text.findings import Findings
from audit.documents.text.formatting import (
    format_rate,
    format_rate_interval,
    humanize,
    join_columns,
    join_sentences,
    join_with_and,
)
from audit.inputs.policy import Policy
from audit.record.comparison import Comparison, Verdict
from audit.record.performance import OverallPerformance
from audit.text import plural

_NO_BREACH = "a breach of the limit is not shown"


def state_conclusion(found: Findings) -> str:
    """Write one detector's whole headline."""
    sentences = [
        "Incomplete." if found.incomplete else "",
        "Provisional." if found.provisional else "",
        summarise_gaps(found),
    ]
    all_gaps_pass = found.passed and not found.failed and not found.is_open
    if found.may_be_chance and not all_gaps_pass:
        # A finding is the stronger statement, and comes first.
        place = len(sentences) - (not found.failed)
        sentences.insert(place, "The detector is not shown to beat chance.")
    if found.misses_requirements:
        sentences.append("It performs below what the policy requires.")
    return join_sentences(*sentences)


def summarise_gaps(found: Findings) -> str:
    """Say what is known of one detector's gaps, whether or not it works."""
    if found.failed:
        return _summarise_findings([item.row for item in found.failed])
    if found.possible:
        gaps = plural(len(found.possible), "gap shows", "gaps show")
        return f"Possible bias: {gaps}, but without person ids no finding can be made."
    if not found.inconclusive and not found.passed:
        obstacle = found.obstacle or "Nothing could be tested"
        return f"{obstacle}, so this audit makes no finding either way."
    if found.is_open:
        return "No bias is established, and it is not ruled out either."
    if found.may_be_chance:
        return "The detector is not shown to beat chance, so its even errors do not clear it."
    if found.is_unfit:
        return "No gap between groups was found."
    stricter = warn_of_stricter(item.row for item in found.passed)
    return join_sentences(_state_pass(found), stricter, warn_of_subgroups(found))


def _state_pass(found: Findings) -> str:
    gaps = "gap between whole groups" if found.open_subgroups else "gap that was checked"
    within = f"Every {gaps} is within the limits"
    if found.adjusted_for:
        within += f" among videos alike in {join_columns(found.adjusted_for)}"
    if found.threshold:
        within += f", at {found.threshold}"
    if found.poorly_labelled:
        names = join_columns(found.poorly_labelled)
        return f"{within}, but the labels for {names} agree poorly, which can hide a gap."
    return f"{within}."


def warn_of_subgroups(found: Findings) -> str:
    if not found.open_subgroups:
        return ""
    rows = plural(found.open_subgroups, "comparison")
    return f"In {rows} of subgroups, a gap is neither shown nor ruled out."


def warn_of_stricter(rows: Iterable[Comparison]) -> str:
    """Give the first gap that shows only at a stricter threshold, if there is one."""
    return next((describe_stricter_gap(row) for row in rows if row.at_stricter_threshold), "")


def _summarise_findings(rows: Sequence[Comparison]) -> str:
    """Sum findings up. Only a gap in what the detector decides is called bias."""
    in_scores = [row for row in rows if row.is_of_scores]
    if in_decisions := [row for row in rows if not row.is_of_scores]:
        text = _summarise_bias(in_decisions)
        if in_scores:
            text += f" There {'is' if len(in_scores) == 1 else 'are'} also {_count(in_scores)}."
    else:
        text = _summarise_gaps_in_scores(in_scores)
    if all(row.explained_by for row in rows):
        columns = [humanize(name) for row in rows for name in row.explained_by]
        text += f" Most of that goes with {join_with_and(list(dict.fromkeys(columns)))}."
    return text


def _summarise_bias(rows: Sequence[Comparison]) -> str:
    """A gap is past the limit only if its whole interval is."""
    gaps = plural(len(rows), "gap")
    past = sum(row.beyond_band for row in rows)
    if past == len(rows):
        return f"Bias found: {gaps} past the limit."
    if past:
        return f"Bias found: {gaps} established, {past} of them past the limit."
    return (
        f"Bias found: {'a gap is' if len(rows) == 1 else f'{gaps} are'} established; {_NO_BREACH}."
    )


def _summarise_gaps_in_scores(rows: Sequence[Comparison]) -> str:
    text = f"{_count(rows).capitalize()} {'is' if len(rows) == 1 else 'are'} found"
    if all(row.tests_scores for row in rows):
        text += ", and the errors lean the same way"
    if past := sum(row.beyond_band and not row.tests_scores for row in rows):
        which = "" if past == len(rows) else f" {past} of them"
        return f"{text},{which} past the limit on scores; no gap in errors is established."
    return f"{text}; {_NO_BREACH}."


def _count(rows: Sequence[Comparison]) -> str:
    return "a gap in scores" if len(rows) == 1 else f"{len(rows):,} gaps in scores"


def is_established_among(row: Comparison, detectors: int, policy: Policy) -> bool:
    """Whether a finding stands when allowance is made for how many detectors were audited."""
    return row.p_adjusted is not None and row.p_adjusted * detectors < policy.alpha


def compose_headline(findings: Mapping[str, Findings], policy: Policy) -> tuple[Verdict, str]:
    """Sum several detectors up. Among many, one may fail by chance, and that is no headline."""
    every = list(findings.values())
    outcome: Verdict = "inconclusive"
    if any(found.failed for found in every):
        outcome, text = _count_failing_detectors(every, policy)
    elif possible := sum(bool(found.possible) for found in every):
        text = (
            f"Possible bias in {possible} of {len(every)} detectors, but without person ids no "
            "finding can be made."
        )
    elif all(found.outcome == "pass" for found in every):
        outcome, text = "pass", _state_joint_pass(every)
    elif all(found.outcome == "untestable" for found in every):
        text = summarise_gaps(every[0])
    else:
        text = "No bias is established, and not every detector is cleared."
    if guessing := sum(found.may_be_chance for found in every):
        text += f" {guessing} {'is' if guessing == 1 else 'are'} not shown to beat chance."
    if below := sum(found.misses_requirements for found in every):
        outcome = "fail"
        text += f" The policy's floors for overall performance are missed by {below}."
    incomplete = "Incomplete." if any(found.incomplete for found in every) else ""
    provisional = "Provisional." if any(found.provisional for found in every) else ""
    return outcome, join_sentences(incomplete, provisional, text)


def _count_failing_detectors(every: Sequence[Findings], policy: Policy) -> tuple[Verdict, str]:
    failing = [found for found in every if found.failed]

    def has_firm(found: Findings, *, in_decisions: bool) -> bool:
        rows = [
            item.row if in_decisions else item.strongest
            for item in found.failed
            if not (in_decisions and item.row.is_of_scores)
        ]
        return any(is_established_among(row, len(every), policy) for row in rows)

    firm = sum(has_firm(found, in_decisions=False) for found in failing)
    biased = sum(has_firm(found, in_decisions=True) for found in failing)
    if not firm:
        return "inconclusive", (
            f"No bias is established across these {len(every)} detectors. Taken alone, "
            f"{len(failing)} would have a finding, which can happen by chance among so many."
        )
    text = f"A gap in scores is found in {firm} of {len(every)} detectors."
    if biased:
        more = f", and a gap in scores in {firm - biased} more" if firm > biased else ""
        text = f"Bias found in {biased} of {len(every)} detectors{more}."
    if len(failing) > firm:
        text += f" In {len(failing) - firm} more, a finding could be chance among so many."
    return "fail", text


def _state_joint_pass(every: Sequence[Findings]) -> str:
    first = replace(every[0], open_subgroups=sum(found.open_subgroups for found in every))
    if len({found.threshold for found in every}) > 1:
        first = replace(first, threshold="each detector’s own threshold")
    rows = (item.row for found in every for item in found.passed)
    names = list(dict.fromkeys(row.detector for row in rows if row.at_stricter_threshold))
    stricter = (
        f"At a stricter threshold, a gap is clear for {join_with_and(names)}." if names else ""
    )
    return join_sentences(_state_pass(first), stricter, warn_of_subgroups(first))


def describe_shortcomings(
    performance: OverallPerformance | None, *, strict: bool = False
) -> Iterator[str]:
    """Say what is wrong with a run or a detector, whatever its gaps."""
    if performance is None:
        return
    if performance.incomplete:
        yield (
            f"This audit is incomplete: the detector failed on {performance.errors:,} of "
            f"{performance.videos:,} videos. Mend the cause, and score them again."
        )
    if performance.auc and performance.may_be_chance:
        area = format_rate_interval("auc", performance.auc)
        yield f"It is not shown to beat chance: its AUC is {area}, and chance is 0.5."
    yield from describe_requirements(performance, strict=strict)


def describe_requirements(
    performance: OverallPerformance, *, strict: bool = False
) -> Iterator[str]:
    """Name each minimum requirement that is missed, or under `strict` is not assured."""
    for required in performance.floors:
        if required.is_missed or (strict and not required.is_assured):
            title = terms.name_rate_in_sentence(required.rate)
            yield (
                f"Its {title} is {format_rate_interval(required.rate, required.figure)}, and "
                f"the policy requires at {'most' if required.is_upper else 'least'} "
                f"{format_rate(required.rate, required.limit)}."
            )
