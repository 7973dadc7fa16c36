"""Listing a run's errors, and filling in the review page, whose script lays them out."""

from __future__ import annotations

import base64
import hashlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Literal

import numpy as np
from jinja2 import Environment, StrictUndefined

from audit.documents.text.causes import CauseExplanation
from audit.documents.text.disparities import Disparity
from audit.documents.text.gap_lists import number_findings
from audit.inputs.groups import EVERYONE_ELSE
from audit.inputs.measures import Harm
from audit.inputs.study import Study
from audit.record.schema import Record
from audit.stats.arrays import Bools
from audit.text import reveal_controls
from evenface.publishing.review.media import PREVIEW_SECONDS, Media

Kind = Literal["wrongly flagged", "missed", "no answer"]

_KINDS_OF: dict[Harm | None, tuple[Kind, ...]] = {
    Harm.ACCUSED: ("wrongly flagged",),
    Harm.UNPROTECTED: ("missed",),
    Harm.UNANSWERED: ("no answer",),
    Harm.MISJUDGED: ("wrongly flagged", "missed"),
}


@dataclass(frozen=True)
class Case:
    """One detector's error on one video."""

    video: str
    detector: str
    kind: Kind
    score: float | None
    status: str
    margin: float
    """How far the score is on the wrong side of the threshold."""
    findings: list[int]
    row: int


def list_cases(record: Record, study: Study) -> list[Case]:
    """List every error, those of findings first, and then the furthest from the threshold."""
    findings = [(gap, _mark_worse_off(study, gap)) for gap in number_findings(record)]
    cases = [
        case
        for name in record.detector_names
        for case in _list_detector_cases(study, name, findings)
    ]
    return sorted(cases, key=lambda case: (not case.findings, -case.margin, case.video))


def _list_detector_cases(
    study: Study, detector: str, findings: list[tuple[Disparity, Bools]]
) -> Iterator[Case]:
    data = study.data
    answers = study.predictions(detector)
    videos = data.videos["video"].tolist()
    statuses = data.scores["status"][data.scores["detector"] == detector].tolist()
    is_wrong = answers.in_cells(("fp", "fn"))
    own = [(gap, members) for gap, members in findings if gap.detector.name == detector]
    for place in np.flatnonzero(~answers.answered | (answers.flagged != answers.fake)).tolist():
        row = int(answers.rows[place])
        score = float(answers.score[place]) if answers.answered[place] else None
        wrong: Kind = "missed" if answers.fake[place] else "wrongly flagged"
        kind: Kind = "no answer" if score is None else wrong
        # Where the policy counts silence as an answer, it can be a wrong one too.
        counts_as = {kind, wrong} if is_wrong[place] else {kind}
        numbers = [
            gap.number
            for gap, members in own
            if members[row] and counts_as.intersection(_KINDS_OF.get(gap.row.harm, ()))
        ]
        margin = 0.0 if score is None else abs(score - answers.threshold)
        yield Case(videos[row], detector, kind, score, statuses[row], margin, numbers, row)


def _mark_worse_off(study: Study, gap: Disparity) -> Bools:
    """Mark the videos of the side that a finding says is worse off."""
    row = gap.row
    members = np.zeros(len(study.data.videos), dtype=bool)
    rows = study.data.splits[row.split]
    side = gap.sides[0].group if gap.sides else row.worse_off
    for grouping in [*study.groupings, *study.ranges, *study.intersections]:
        if grouping.name == row.attribute_of_people:
            others = [group for group in grouping.known if group != row.group]
            groups = others if side == EVERYONE_ELSE else [side]
            members[rows] = grouping.values(row.role).isin(groups).to_numpy()[rows]
    if row.attack is not None and study.attacks:
        members &= study.attacks.mark(row.attack)
    return members


class Descriptions:
    """What the page shows of a video, whichever detector erred on it."""

    def __init__(self, study: Study) -> None:
        data = study.data
        groupings = [*study.groupings, *study.ranges]
        by = {role: f", by {role}" if len(study.roles) > 1 else "" for role in study.roles}
        self.facets = {
            (grouping.name + by[role]).replace("_", " "): grouping.values(role).tolist()
            for grouping in groupings
            if not data.measurement(grouping.name)
            for role in study.roles
        }
        if len(data.splits) > 1:
            self.facets["split"] = data.videos["split"].tolist()
        self._people = [data.videos[f"{role}_id"].fillna("").tolist() for role in ("face", "body")]
        self._values = {each: study.measured.own(each) for each in data.measurements}

    def describe(self, row: int) -> dict[str, object]:
        values = {each: float(column[row]) for each, column in self._values.items()}
        return {
            "people": [person for person in dict.fromkeys(p[row] for p in self._people) if person],
            "facets": [column[row] for column in self.facets.values()],
            "values": [None if math.isnan(value) else value for value in values.values()],
            "flags": [m.flags for m, value in values.items() if m.flags and value > m.flagged_over],
        }


def render_page(
    record: Record,
    study: Study,
    cases: Sequence[Case],
    media: Mapping[str, Media],
    with_own_crops: Collection[str],
    banner: str,
    *,
    is_of_sound: bool,
) -> str:
    described = Descriptions(study)
    content = {
        "detectors": {
            each.name: {"threshold": each.threshold, "hasOwnCrops": each.name in with_own_crops}
            for each in record.detectors
        },
        "findings": [
            {
                "number": gap.number,
                "title": gap.full_title,
                "text": f"{gap.counts_sentence} {CauseExplanation(gap).text}",
            }
            for gap in number_findings(record)
        ],
        "facets": list(described.facets),
        "measurements": [each.model_dump() for each in study.data.measurements],
        "previewSeconds": PREVIEW_SECONDS,
        "nouns": vars(record.nouns),
        "cases": [
            {
                **vars(case),
                **described.describe(case.row),
                **_list_media_files(case, media.get(case.video)),
            }
            for case in cases
        ],
    }
    files = resources.files(__package__)
    script = (files / "review.js").read_text("utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.from_string((files / "review.html").read_text("utf-8")).render(
        record=record,
        banner=banner,
        is_of_sound=is_of_sound,
        content=content,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return reveal_controls(page)


def _list_media_files(case: Case, media: Media | None) -> dict[str, object]:
    if media is None or not media.files:
        return {}
    files = {"poster": media.poster, "clip": media.clip, "crops": media.crops.get(case.detector)}
    return files | {"isOriginal": media.is_original}
