"""The headlines that sum up one detector's findings, or those of several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from audit.documents.text import terms
from audit.documents.text.comparison_sentences import (
    HARM_PHRASES,
    describe_stricter_gap,
    name_attack,
)
from audit.documents.text.findings import Findings, MergedComparison, grade_finding, rank_finding
from audit.documents.text.formatting import (
    format_rate,
    format_rate_interval,
    humanize,
    join_at_most,
    join_columns,
    join_sentences,
    join_with_and,
)
from audit.documents.text.usability import MANY
from audit.inputs.policy import Policy
from audit.nouns import VIDEOS, Nouns
from audit.record.comparison import Comparison, Verdict
from audit.record.performance import OverallPerformance
from audit.text import plural

MOST_NAMED = 2
_NO_BREACH = "A breach of the limit is not shown."


def state_conclusion(found: Findings) -> str:
    """Write one detector's whole headline."""
    all_gaps_pass = found.passed and not found.failed and not found.is_open
    shortcoming = ""
    if found.may_be_chance:
        shortcoming = "" if all_gaps_pass else "The detector is not shown to beat chance."
    elif found.usability.is_unusable or found.outcome == "pass":
        shortcoming = found.usability.describe()
    # A finding is the stronger statement, and comes first.
    gaps = "" if found.breached_for and not found.failed else summarise_gaps(found)
    both = [join_sentences(gaps, _summarise_limits(found)), shortcoming]
    return join_sentences(
        "Incomplete." if found.incomplete else "",
        "Provisional." if found.provisional else "",
        *(both if found.failed or found.breached_for else reversed(both)),
        "It performs below what the policy requires." if found.misses_requirements else "",
    )


def _summarise_limits(found: Findings) -> str:
    if found.breached_for:
        return f"The policy’s limit on each group is breached for {_list_some(found.breached_for)}."
    if found.open_limits and not found.failed and not found.is_open:
        limits = plural(found.open_limits, "limit on a group is", "limits on groups are")
        return f"{limits} not settled."
    return ""


def summarise_gaps(found: Findings) -> str:
    """Say what is known of one detector's gaps, whether or not it works."""
    if found.failed:
        return _summarise_findings(found)
    if found.possible:
        gaps = plural(len(found.possible), "gap shows", "gaps show")
        ids = f"{found.nouns.person} ids"
        return f"Possible bias: {gaps}, but without {ids} no finding can be made."
    if not found.inconclusive and not found.passed:
        obstacle = found.obstacle or "Nothing could be tested"
        return f"{obstacle}, so this audit makes no finding either way."
    if found.is_open:
        return "No bias is established, and it is not ruled out either."
    if found.may_be_chance:
        return "The detector is not shown to beat chance, so its even errors do not clear it."
    if found.is_unfit:
        return "No gap between groups is past the limits, but that does not clear it."
    stricter = warn_of_stricter((item.row for item in found.passed), found.nouns)
    return join_sentences(_state_pass(found), stricter, warn_of_subgroups(found))


def _state_pass(found: Findings) -> str:
    gaps = "gap between whole groups" if found.open_subgroups else "gap that was checked"
    within = f"Every {gaps} is within the limits"
    if found.adjusted_for:
        within += f" among {found.nouns.items} alike in {join_columns(found.adjusted_for)}"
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


def warn_of_stricter(rows: Iterable[Comparison], nouns: Nouns = VIDEOS) -> str:
    """Give the first gap that shows only at a stricter threshold, if there is one."""
    gaps = (describe_stricter_gap(row, nouns) for row in rows if row.at_stricter_threshold)
    return next(gaps, "")


def _summarise_findings(found: Findings) -> str:
    """Name the first harms. Only a gap in what the detector decides is called bias.

    A gap is past the limit only if its whole interval is.
    """
    ranked = sorted(found.failed, key=rank_finding)
    first = ranked[0].row
    alike = [item for item in ranked if grade_finding(item) == grade_finding(ranked[0])]
    if first.is_of_scores:
        text = _summarise_gaps_in_scores(alike)
    elif first.beyond_band:
        text = f"Bias found, past the limit: {_name_harms(alike)}."
    else:
        text = f"Bias found: {_name_harms(alike)}. {_NO_BREACH}"
    if all(item.row.explained_by for item in ranked):
        columns = [humanize(name) for item in ranked for name in item.row.explained_by]
        text += f" Most of that goes with {join_with_and(list(dict.fromkeys(columns)))}."
    return text


def _name_harms(items: Sequence[MergedComparison]) -> str:
    harms: dict[str, dict[str, None]] = {}
    for item in items:
        harm = HARM_PHRASES[item.row.harm] if item.row.harm else "treated differently"
        harms.setdefault(_name_harmed(item), {})[harm + name_attack(item.row)] = None
    told = [f"{who} are {join_at_most(list(how), MOST_NAMED)}" for who, how in harms.items()]
    if more := len(told[MOST_NAMED:]):
        told[MOST_NAMED:] = [f"{plural(more, 'more group is', 'more groups are')} harmed"]
    return "; ".join(told)


def _name_harmed(item: MergedComparison) -> str:
    return item.members or f"those of “{item.row.worse_off}”"


def _list_harmed(items: Iterable[MergedComparison]) -> str:
    return _list_some(map(_name_harmed, items))


def _list_some(groups: Iterable[str]) -> str:
    names = list(dict.fromkeys(groups))
    if more := len(names[MOST_NAMED:]):
        names[MOST_NAMED:] = [plural(more, "more group")]
    return join_with_and(names)


def _summarise_gaps_in_scores(items: Sequence[MergedComparison]) -> str:
    text = f"A gap in scores is found{_name_whom(items)}"
    if not items[0].is_past_limit:
        leans = all(item.row.tests_scores for item in items)
        return f"{text}{', and the errors lean the same way' if leans else ''}. {_NO_BREACH}"
    return f"{text}. It is past the limit on scores; no gap in errors is established."


def _name_whom(items: Sequence[MergedComparison]) -> str:
    """Only the caught fakes may be compared, so the lower scores can go with fewer errors."""
    if against := [item for item in items if not item.errs_less]:
        return f", against {_list_harmed(against)}"
    return f" for {_list_harmed(items)}, though their error rate was the lower one"


def is_established_among(row: Comparison, detectors: int, policy: Policy) -> bool:
    """Whether a finding stands when allowance is made for how many detectors were audited."""
    return row.p_adjusted is not None and row.p_adjusted * detectors < policy.alpha


def compose_headline(findings: Mapping[str, Findings], policy: Policy) -> tuple[Verdict, str]:
    """Sum several detectors up. Among many, one may fail by chance, and that is no headline."""
    every = list(findings.values())
    outcome: Verdict = "inconclusive"
    if any(found.failed for found in every):
        outcome, text = _name_failing_detectors(findings, policy)
    elif possible := sum(bool(found.possible) for found in every):
        text = (
            f"Possible bias in {possible} of {len(every)} detectors, but without "
            f"{every[0].nouns.person} ids no finding can be made."
        )
    elif all(found.outcome == "pass" for found in every):
        outcome, text = "pass", _state_joint_pass(every)
    elif all(found.outcome == "untestable" for found in every):
        text = summarise_gaps(every[0])
    else:
        text = "No bias is established, and not every detector is cleared."
    text = join_sentences(text, _warn_of_errors(findings, is_pass=outcome == "pass"))
    if breaching := [name for name, found in findings.items() if found.breached_for]:
        who = _list_some(who for found in every for who in found.breached_for)
        breach = (
            f"The policy’s limit on each group is breached by {join_at_most(breaching, 3)}, for "
            f"{who}."
        )
        text = f"{text} {breach}" if outcome == "fail" else f"{breach} {text}"
        outcome = "fail"
    if below := [name for name, found in findings.items() if found.misses_requirements]:
        outcome = "fail"
        text += f" Below what the policy requires: {join_at_most(below, 3)}."
    incomplete = "Incomplete." if any(found.incomplete for found in every) else ""
    provisional = "Provisional." if any(found.provisional for found in every) else ""
    return outcome, join_sentences(incomplete, provisional, text)


def list_firm_findings(findings: Mapping[str, Findings], policy: Policy) -> list[MergedComparison]:
    """List the findings that stand among this many detectors, in the order of the headline."""
    firm = (
        item
        for found in findings.values()
        for item in sorted(found.failed, key=rank_finding)
        if is_established_among(item.strongest, len(findings), policy)
    )
    return sorted(
        firm, key=lambda item: (not _is_bias(item, findings, policy), grade_finding(item))
    )


def _is_bias(item: MergedComparison, findings: Mapping[str, Findings], policy: Policy) -> bool:
    return not item.row.is_of_scores and is_established_among(item.row, len(findings), policy)


def _name_failing_detectors(
    findings: Mapping[str, Findings], policy: Policy
) -> tuple[Verdict, str]:
    failing = [name for name, found in findings.items() if found.failed]
    firm = list_firm_findings(findings, policy)
    if not firm:
        return "inconclusive", (
            f"No bias is established across these {len(findings)} detectors. Taken alone, "
            f"{len(failing)} would have a finding, which can happen by chance among so many."
        )
    biased = [item for item in firm if _is_bias(item, findings, policy)]
    names = list(dict.fromkeys(item.row.detector for item in biased or firm))
    on_whole = {item.row.detector for item in biased or firm if item.row.attack is None}
    told = [name if name in on_whole else f"{name} on some attacks" for name in names]
    text = (
        f"{'Bias found' if biased else 'A gap in scores is found'} in {len(names)} of "
        f"{len(findings)} detectors ({join_at_most(told, 3)}){_name_whom(biased or firm)}."
    )
    shown = {item.row.detector for item in firm}
    if len(shown) > len(names):
        text += f" A gap in scores is found in {len(shown) - len(names)} more."
    if len(failing) > len(shown):
        text += f" In {len(failing) - len(shown)} more, a finding could be chance among so many."
    return "fail", text


def _warn_of_errors(findings: Mapping[str, Findings], *, is_pass: bool) -> str:
    """Name the detectors that do not work, and in a pass also those that err often."""
    guessing = [name for name, found in findings.items() if found.may_be_chance]
    others = {name: found.usability for name, found in findings.items() if name not in guessing}
    unusable = [name for name, usability in others.items() if usability.is_unusable]
    poor = [name for name, usability in others.items() if usability.failures and is_pass]
    is_certain = all(others[name].is_certain for name in unusable)
    word = "Unusable" if is_certain else "Apparently unusable"
    warnings = {
        "Not shown to beat chance:": guessing,
        f"{word} at the audited threshold:": unusable,
        f"An error rate is over {MANY:.0%} for": poor,
    }
    return " ".join(f"{text} {join_at_most(who, 3)}." for text, who in warnings.items() if who)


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
    performance: OverallPerformance | None, nouns: Nouns = VIDEOS, *, strict: bool = False
) -> Iterator[str]:
    """Say what is wrong with a run or a detector, whatever its gaps."""
    if performance is None:
        return
    if performance.incomplete:
        yield (
            f"This audit is incomplete: the detector failed on {performance.errors:,} of "
            f"{performance.videos:,} {nouns.items}. Mend the cause, and score them again."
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
