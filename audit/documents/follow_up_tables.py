"""Follow-ups as rows of text, the same in the report, in the model card and on the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from audit.documents import wording
from audit.documents.wording import percent
from audit.follow_up.between_runs import RunComparison
from audit.follow_up.changes import Change
from audit.follow_up.remedies import AS_AUDITED, Mitigation, Remedy
from audit.record.follow_ups import ClaimCheck, PastRun

_OF_A_GAP = {"worse": "wider", "better": "narrower"}


@dataclass(frozen=True)
class Sheet:
    headers: Sequence[str]
    rows: list[list[str]]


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
            verdict,
        ]

    return Sheet(
        ["Rate", "Who", "Before", "After", "Change, in points", "Verdict"], list(map(row, changes))
    )


def stress_summary(changes: Sequence[Change]) -> str:
    if not changes:
        return "There were no errors, and every video got a score, with and without it."
    rose = [
        wording.RATE_TITLES[c.measure].lower()
        for c in changes
        if c.attribute is None and c.verdict == "worse"
    ]
    uneven = [
        f"{wording.RATE_TITLES[c.measure].lower()} grew by {abs(c.change) * 100:.1f} points more "
        "for "
        + (
            f"“{c.group}” than for “{c.reference}”"
            if c.change > 0
            else f"“{c.reference}” than for “{c.group}”"
        )
        + (", by body" if c.role == "body" else "")
        for c in changes
        if c.reference and c.change and c.verdict in ("worse", "better")
    ]
    overall = (
        f"Overall, the {wording.listed(rose)} rose." if rose else "No overall rise is established."
    )
    groups = (
        f"The {'; the '.join(uneven)}."
        if uneven
        else "No group is shown to suffer faster than its reference."
    )
    return f"{overall} {groups}"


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


def remedy_sheet(found: Mitigation) -> Sheet:
    def row(number: int, it: Remedy) -> list[str]:
        rates = (wording.rate(name, getattr(it, name)) for name in ("accuracy", "fpr", "fnr"))
        gaps = (points(gap).removeprefix("+") for gap in (it.fpr_gap, it.fnr_gap))
        return [f"{number}. {it.name}", *gaps, *rates, _shown(it)]

    headers = [
        "Remedy",
        "FPR gap, in points",
        "FNR gap, in points",
        "Accuracy",
        "FPR",
        "FNR",
        "Established",
    ]
    return Sheet(headers, [row(number, it) for number, it in enumerate(found.remedies)])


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
    return Sheet(["Finding", "Now"], [[wording.subject(it.row), it.status] for it in rows])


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
    return Sheet(
        [
            "Run",
            "Date",
            "Detector",
            "Videos",
            "People",
            "Accuracy",
            "FPR",
            "FNR",
            "Result",
            "Findings",
        ],
        [
            [
                *(
                    it.run,
                    f"{it.created:%Y-%m-%d}",
                    it.detector,
                    f"{it.videos:,}",
                    f"{it.people:,}",
                ),
                *(percent(it.rate(name)) for name in ("accuracy", "fpr", "fnr")),
                *(it.outcome, str(it.findings)),
            ]
            for it in runs
        ],
    )


def claim_sheet(found: ClaimCheck) -> Sheet:
    order = ("contradicted", "not checkable", "supported").index
    claims = sorted(found.claims, key=lambda claim: order(claim.verdict))
    return Sheet(["Claim", "Verdict", "Why"], [[it.text, it.verdict, it.reason] for it in claims])
