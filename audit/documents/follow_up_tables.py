"""Follow-ups as rows of text, the same in the report, in the model card and on the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from audit.documents import wording
from audit.documents.wording import percent
from audit.record.changes import Change, RunComparison
from audit.record.follow_ups import ClaimCheck, PastRun
from audit.record.mitigation import AS_AUDITED, Mitigation, Remedy

NEEDS_GROUP = (
    "Remedies by group need each person's group at the moment of decision. Treating people "
    "differently by it may be unlawful: ask counsel first."
)
_OF_A_GAP = {"worse": "wider", "better": "narrower"}


@dataclass(frozen=True)
class Sheet:
    headers: Sequence[str]
    rows: list[list[str]]


class Alarming(str):
    """A cell that is bad news, and is shown as such."""

    __slots__ = ()


def _alarming_if(is_bad: bool, text: str) -> str:
    return Alarming(text) if is_bad else text


def points(value: float | None) -> str:
    if value is None:
        return wording.UNDEFINED
    return f"{100 * value:+.1f}" if abs(value) >= 0.0005 else "0.0"


def whose(change: Change) -> str:
    if change.attribute is None:
        return "everyone"
    against = f" minus “{change.reference}”" if change.reference else ""
    role = ", by body" if change.role == "body" else ""
    return f"{wording.spaced(change.attribute)} “{change.group}”{against}{role}"


def change_sheet(changes: Iterable[Change]) -> Sheet:
    def row(it: Change) -> list[str]:
        show = points if it.reference else percent
        limits = "" if it.low is None else f" ({points(it.low)} to {points(it.high)})"
        title = wording.RATE_TITLES[it.measure]
        verdict = _OF_A_GAP.get(it.verdict, it.verdict) if it.reference else it.verdict
        return [
            title,
            whose(it),
            show(it.before),
            show(it.after),
            points(it.change) + limits,
            _alarming_if(it.verdict == "worse", verdict),
        ]

    return Sheet(
        ["Rate", "Who", "Before", "After", "Change, in points", "Verdict"], list(map(row, changes))
    )


def stress_summary(changes: Sequence[Change]) -> str:
    """Say which rates rose under a condition, and for whom they rose faster."""
    if not changes:
        return "There were no errors, and every video got a score, with and without it."
    rose = [
        wording.RATE_TITLES[change.measure].lower()
        for change in changes
        if change.attribute is None and change.verdict == "worse"
    ]
    uneven = [
        _uneven_growth(change, change.change)
        for change in changes
        if change.reference and change.change and change.verdict in ("worse", "better")
    ]
    overall = "No overall rise is established."
    if rose:
        overall = f"Overall, the {wording.listed(rose)} rose."
    groups = "No group is shown to suffer faster than its reference."
    if uneven:
        groups = f"The {'; the '.join(uneven)}."
    return f"{overall} {groups}"


def _uneven_growth(change: Change, size: float) -> str:
    faster = change.group
    slower = change.reference
    if size < 0:
        faster, slower = slower, faster
    role = ", by body" if change.role == "body" else ""
    return (
        f"{wording.RATE_TITLES[change.measure].lower()} grew by {abs(size) * 100:.1f} points more "
        f"for “{faster}” than for “{slower}”{role}"
    )


def mitigation_summary(found: Mitigation) -> str:
    text = (
        f"By {wording.spaced(found.attribute)}, fitted on {wording.people(found.fitted_people)} "
        "and "
        f"judged on {found.judged_people:,} others "
        f"({wording.plural(found.judged_videos, 'video')})."
    )
    if found.left_out_videos:
        text += f" Swaps between the two halves were left out: {found.left_out_videos:,}."
    return f"{text} A gap runs from the lowest group's rate to the highest's."


def remedy_sheet(found: Mitigation, *, brief: bool = False) -> Sheet:
    """Set each remedy's gaps against its errors. `brief` leaves out units and intervals."""
    unit = "" if brief else ", in points"
    rows = []
    for number, remedy in enumerate(found.remedies):
        gaps = [points(gap).removeprefix("+") for gap in (remedy.fpr_gap, remedy.fnr_gap)]
        rates = {"accuracy": remedy.accuracy, "fpr": remedy.fpr, "fnr": remedy.fnr}
        shown = [
            percent(rate.value) if brief else wording.rate(name, rate)
            for name, rate in rates.items()
        ]
        rows.append([f"{number}. {remedy.name}", *gaps, *shown, _shown(remedy)])
    headers = ["Remedy", f"FPR gap{unit}", f"FNR gap{unit}", "Accuracy", "FPR", "FNR"]
    return Sheet([*headers, "Established"], rows)


def remedy_settings(remedy: Remedy) -> str:
    if remedy.checkpoint:
        return f"the checkpoint is {remedy.checkpoint}"
    if remedy.mappings:
        return "the mappings are in record.json"
    return ", ".join(f"{group} {value:.4g}" for group, value in remedy.thresholds.items())


def _shown(remedy: Remedy) -> str:
    effects = {
        (True, "better"): "a gap narrows",
        (True, "worse"): "a gap widens",
        (False, "better"): "some err less",
        (False, "worse"): "some err more",
    }
    seen = {(change.reference is not None, change.verdict) for change in remedy.changes}
    text = "; ".join(effect for key, effect in effects.items() if key in seen)
    return text or ("" if remedy.name == AS_AUDITED else "no clear change")


def comparison_summary(found: RunComparison) -> str:
    how = (
        "The videos are the same, so changes are paired; error rates are of videos that both "
        "scored."
        if found.paired
        else f"The runs share {wording.people(found.people_in_both)}."
    )
    return " ".join([f"Against audit {found.against}.", how, *found.notes])


def finding_sheet(found: RunComparison, detector: str) -> Sheet:
    rows = (each for each in found.findings if each.row.detector == detector)
    return Sheet(
        ["Finding", "Now"],
        [
            [wording.subject(it.row), _alarming_if(it.status in ("new", "grown"), it.status)]
            for it in rows
        ],
    )


def makeup_sheet(found: RunComparison) -> Sheet:
    return Sheet(
        ["Group", "People before", "After", "Share of videos before", "After"],
        [
            [
                f"{wording.spaced(it.attribute)} “{it.group}”",
                *(f"{count:,}" for count in (it.people_before, it.people_after)),
                *map(percent, (it.share_before, it.share_after)),
            ]
            for it in found.makeup
            if (it.people_before, it.share_before) != (it.people_after, it.share_after)
        ],
    )


def history_sheet(runs: Iterable[PastRun]) -> Sheet:
    headers = ["Run", "Date", "Detector", "Videos", "People", "Accuracy", "FPR", "FNR"]
    rows = [
        [
            past.run,
            f"{past.created:%Y-%m-%d}",
            past.detector,
            f"{past.videos:,}",
            f"{past.people:,}",
            *(percent(past.rate(name)) for name in ("accuracy", "fpr", "fnr")),
            _alarming_if(past.outcome == "fail", past.outcome),
            str(past.findings),
        ]
        for past in runs
    ]
    return Sheet([*headers, "Result", "Findings"], rows)


def claim_sheet(found: ClaimCheck) -> Sheet:
    order = ("contradicted", "not checkable", "supported").index
    claims = sorted(found.claims, key=lambda claim: order(claim.verdict))
    return Sheet(
        ["Claim", "Verdict", "Why"],
        [
            [it.text, _alarming_if(it.verdict == "contradicted", it.verdict), it.reason]
            for it in claims
        ],
    )
