"""What the commands that come after an audit print."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from audit.documents.text import follow_ups, group_limits
from audit.documents.text.comparison_sentences import name_comparison
from audit.documents.text.findings import Findings, merge_findings, merge_repeats
from audit.documents.text.formatting import format_percent, join_sentences, join_with_and
from audit.documents.text.headlines import (
    describe_shortcomings,
    warn_of_stricter,
    warn_of_subgroups,
)
from audit.gate import Gate
from audit.model import defined
from audit.record.follow_ups import Change, ClaimCheck, Mitigation, RunComparison
from audit.text import plural
from evenface.cli.summaries import show_item, show_table, show_what_would_settle, wrapped
from evenface.cli.terminal import say, say_table
from evenface.workflows.history import RATES
from evenface.workspace.layout import HISTORY

MOST_SUPPORTED = 20


def show_gate(gate: Gate) -> None:
    for name, fitness in gate.fitness.items():
        shortcomings = describe_shortcomings(fitness, gate.nouns, strict=gate.strict)
        for text in filter(None, [*shortcomings, gate.unusable.get(name)]):
            say(wrapped(f"{'UNFIT' if name in gate.unfit else 'NOTE'} {name}: {text}"))
    items = merge_findings(gate.blocking, ())
    for verdict in ("inconclusive", "untestable"):
        items += merge_repeats(gate.blocking, verdict)
    for item in items:
        row = item.row
        say(f"{str(row.verdict).upper()} {row.detector} {row.attribute} {row.measure}")
        show_item(item, gate.policy.confidence, gate.nouns)
    _show_limits(gate)
    for attribute in gate.uncompared:
        say(f"UNTESTABLE {attribute}: it has no primary comparison.")
    if gate.worsened:
        say("WORSE than in the earlier run:")
        _show_changes(gate.worsened)
    _show_outcome(gate)


def _show_limits(gate: Gate) -> None:
    """Name the limits that close the gate, and those whose estimate is past without proof."""
    for name, fitness in gate.fitness.items():
        suspect = [row for row in fitness.open_limits if row.seems_past]
        rows = gate.blocking_limits.get(name, []) + ([] if gate.strict else suspect)
        for row in group_limits.worst_first(rows):
            say(f"{row.standing.upper()} {name} {row.attribute} {row.rate}")
            said = group_limits.describe_limit(row, gate.nouns, gate.policy.confidence)
            say(wrapped(said, "  - "))
        if summary := group_limits.summarise_limits(fitness.group_limits):
            say(wrapped(f"{name}: {summary}"))


def _show_outcome(gate: Gate) -> None:
    found = replace(Findings.of(gate.comparisons, gate.policy), nouns=gate.nouns)
    unsettled = len(found.inconclusive) + len(found.untestable) + len(gate.uncompared)
    provisional = ""
    if found.provisional and (found.failed or not found.lacks_ids):
        why = (
            "some videos name no person"
            if found.lacks_ids
            else "they turn on how faces are matched"
        )
        provisional = gate.nouns.adapt(f" Verdicts are provisional: {why}.")
    if not gate.passed:
        say(f"The gate is closed.{provisional}")
    elif gate.accepted:
        say(f"The gate is open, with {plural(len(gate.accepted), 'known finding')} let pass.")
    elif not gate.comparisons and not gate.group_limits:
        say("The gate is open: this policy checks no attribute.")
    elif found.outcome == "untestable" and not gate.tests_limits:
        say("The gate is open, but only because nothing could be tested; --strict rejects that.")
    elif shortcoming := _name_shortcoming(gate):
        say(f"The gate is open, but a detector is {shortcoming}; --strict rejects that.")
    elif doubt := _describe_unsettled(gate, unsettled):
        say(f"The gate is open: {doubt}{provisional}")
    else:
        passes = f"The gate is open: {_state_pass(gate, found)}, at {_name_thresholds(gate)}."
        say(wrapped(join_sentences(passes, warn_of_subgroups(found)) + provisional))
    if stricter := warn_of_stricter(gate.comparisons, gate.nouns):
        say(wrapped(stricter))
    if unsettled and not found.failed:
        show_what_would_settle(found)


def _name_shortcoming(gate: Gate) -> str:
    if any(fitness.may_be_chance for fitness in gate.fitness.values()):
        return "not shown to beat chance"
    return "unusable at its threshold" if gate.unusable else ""


def _describe_unsettled(gate: Gate, comparisons: int) -> str:
    """Say why an open gate does not clear the detector, if it does not."""
    if limits := sum(len(fitness.open_limits) for fitness in gate.fitness.values()):
        counts = {"limit": limits, "comparison": comparisons}
        left = join_with_and([plural(count, noun) for noun, count in counts.items() if count])
        return f"no breach is shown. That does not clear the detector: --strict rejects {left}."
    if not comparisons:
        return ""
    return (
        f"no primary comparison fails. That does not clear the detector, as {comparisons} are not "
        "settled; --strict rejects those too."
    )


def _state_pass(gate: Gate, found: Findings) -> str:
    rows = "comparison of whole groups" if found.open_subgroups else "primary comparison"
    parts = [f"every {rows} passes"] if gate.comparisons else []
    return join_with_and(parts + (["every group meets its limits"] if gate.group_limits else []))


def _name_thresholds(gate: Gate) -> str:
    if len(set(gate.thresholds.values())) == 1:
        return next(iter(gate.thresholds.values()))
    return join_with_and([f"{threshold} for {name}" for name, threshold in gate.thresholds.items()])


def show_comparison(found: RunComparison) -> None:
    say(wrapped(follow_ups.summarise_comparison(found)))
    clear = [change for change in found.changes if change.verdict in ("worse", "better")]
    say(
        f"\n{len(found.worsened)} of {len(found.changes)} rates and gaps are clearly worse, and "
        f"{len(clear) - len(found.worsened)} better."
    )
    _show_changes([change for change in found.changes if change in clear or not change.attribute])
    for each in found.findings:
        say(f"Finding {each.status}: {each.row.detector}, {name_comparison(each.row)}")
    if (makeup := follow_ups.tabulate_composition(found)).rows:
        say("\nWho is in the data has shifted:")
        say_table(makeup.headers, makeup.rows)


def show_history(runs: pd.DataFrame, plotted_in: Path | None) -> None:
    rates = {name: [format_percent(defined(x)) for x in runs[name].astype(float)] for name in RATES}
    show_table(runs.assign(created=runs["created"].dt.strftime("%Y-%m-%d %H:%M"), **rates))
    if plotted_in:
        say(f"\nPlots: {plotted_in / HISTORY}")


def show_mitigation(found: Mitigation) -> None:
    say(wrapped(follow_ups.summarise_mitigation(found)) + "\n")
    table = follow_ups.tabulate_remedies(found)
    say_table(table.headers, table.rows)
    say()
    for number, remedy in enumerate(found.remedies):
        if settings := follow_ups.describe_settings(remedy):
            say(f"{number}: {settings}")
    say("\n" + wrapped(follow_ups.recommend(found)))


def show_claims(checked: ClaimCheck, card: Path, draft: Path | None) -> None:
    brief = checked.count("supported") > MOST_SUPPORTED
    for text, verdict, reason in follow_ups.tabulate_claims(checked).rows:
        if verdict != "supported" or not brief:
            word, bracket, note = verdict.partition(" (")
            say(f"{word.upper()}{bracket}{note}: {text}")
            say(wrapped(reason, "    "))
    say(wrapped(checked.summary))
    is_open = checked.checked_nothing or any(claim.is_unconfirmed for claim in checked.claims)
    if draft:
        say(f"Confirm or correct the claims in {draft}, then check that file in place of the card.")
    elif checked.claims and all(claim.understood for claim in checked.claims) and is_open:
        say("This audit cannot settle them. To see how they were read, add --draft claims.toml.")
    elif is_open and card.suffix.lower() == ".toml":
        say(f"To confirm a reading, delete its line `unconfirmed` in the draft {card}.")
    elif is_open:
        say("Add --draft claims.toml, confirm or write out the claims there, and check that file.")


def _show_changes(changes: Sequence[Change]) -> None:
    for detector in dict.fromkeys(change.detector for change in changes):
        say(f"\n{detector}")
        table = follow_ups.tabulate_changes(c for c in changes if c.detector == detector)
        say_table(table.headers, table.rows)
        say()
