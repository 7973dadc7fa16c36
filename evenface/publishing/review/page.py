"""Listing a run's errors, and writing them into a page that needs no server."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from audit.documents.context import DocumentContext
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.disparities import Disparity
from audit.inputs.measures import Harm
from audit.model import defined
from audit.stats.arrays import Bools
from evenface.pages.environment import load_environment, read_source, render_page
from evenface.publishing.review.clips import UNANSWERED, Clips, MediaLinks

WORST_SCORES = 24
"""A gap in scores may rest on no error, so the page has this many of its worst scores too."""


@dataclass(frozen=True)
class Case:
    """One detector's answer on one video."""

    row: int
    video: str
    detector: str
    status: str
    findings: tuple[int, ...]


def list_cases(clips: Clips, findings: Sequence[Disparity]) -> list[Case]:
    """List every error, those of findings first, and then the furthest from the threshold."""
    cases = [
        case
        for name in clips.record.detector_names
        for case in _list_detector_cases(clips, name, findings)
    ]

    def rank(case: Case) -> tuple[bool, float, str]:
        return not case.findings, -clips.answers(case.detector).wrongness[case.row], case.video

    return sorted(cases, key=rank)


def _list_detector_cases(
    clips: Clips, detector: str, findings: Sequence[Disparity]
) -> Iterator[Case]:
    answers = clips.answers(detector)
    own = {
        gap.number: _mark_harmed(clips, gap) for gap in findings if gap.detector.name == detector
    }
    unanswered = (answers.outcome == UNANSWERED).to_numpy()
    listed = np.any([answers.is_wrong, unanswered, *own.values()], axis=0)
    for row in np.flatnonzero(listed).tolist():
        numbers = tuple(number for number, marked in own.items() if marked[row])
        yield Case(row, clips.names.iloc[row], detector, answers.status.iloc[row], numbers)


def _mark_harmed(clips: Clips, gap: Disparity) -> Bools:
    """Mark the clips that show a finding's harm, among those of the side that is worse off."""
    answers, counted = clips.answers(gap.detector.name), clips.list_sides(gap)[0].clips
    if gap.row.harm is Harm.UNANSWERED:
        return counted & (answers.outcome == UNANSWERED).to_numpy()
    harmed = counted & answers.is_wrong
    if gap.row.is_of_scores:
        rows = np.flatnonzero(counted)
        harmed[rows[np.argsort(-answers.wrongness[rows], kind="stable")[:WORST_SCORES]]] = True
    return harmed


def render_review(
    context: DocumentContext,
    clips: Clips,
    cases: Mapping[Case, MediaLinks],
    report: str,
    *,
    is_of_sound: bool,
) -> str:
    """Render the page. `report` is the address of the run's report, if it has one."""
    record, script = context.record, read_source("review.js")
    card = vars(load_environment().get_template("clip.html").module)["card"]
    described = []
    for case, links in cases.items():
        clip = clips.describe(case.row, case.detector)
        described.append(
            {
                "card": card(clip, links, unfolded=True),
                "findings": case.findings,
                "detector": case.detector,
                "kind": clip.outcome,
                "flags": clip.flags,
                "groups": [each.iloc[case.row] for each in clips.groups.values()],
                "values": {m.column: defined(each[case.row]) for m, each in clips.values.items()},
                "names": "\n".join(each.iloc[case.row] for each in clips.searched),
            }
        )
    rows = [case.row for case in cases]
    menus = [
        (
            "finding",
            "finding",
            [(g.number, f"{g.number}. {g.full_title}") for g in context.numbered],
        ),
        ("detector", "detector", _list_options(record.detector_names, fewest=2)),
        ("kind", "outcome", _list_options(each["kind"] for each in described)),
        *(
            (f"group{place}", title, _list_options(values.iloc[rows]))
            for place, (title, values) in enumerate(clips.groups.items())
        ),
        ("flag", "caution", _list_options(flag for each in described for flag in each["flags"])),
    ]
    return render_page(
        "review.html",
        title=record.provenance.title,
        audit_id=record.audit_id,
        nouns=record.nouns,
        banner=context.statements.banner,
        report=report,
        is_of_sound=is_of_sound,
        menus=menus,
        measurements=[(each.column, each.title) for each in clips.values],
        findings={gap.number: _introduce(gap) for gap in context.numbered},
        cases=described,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _list_options(values: Iterable[str], fewest: int = 1) -> list[tuple[str, str]]:
    distinct = sorted(set(filter(None, values)))
    return [(value, value) for value in distinct] if len(distinct) >= fewest else []


def _introduce(gap: Disparity) -> str:
    shown = "worst scores" if gap.row.is_of_scores else "errors"
    below = f"Below are the {shown} of the side that is worse off."
    return f"{gap.counts_sentence} {CauseExplanation(gap).text} {below}"
