"""A run's clips: what each detector made of each, and which of them a finding rests on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import capitalize_first, format_measurement, humanize
from audit.documents.text.reading import describe_cut
from audit.inputs.data import MeasurementInfo
from audit.inputs.groups import EVERYONE_ELSE
from audit.inputs.measures import NO_ANSWER
from audit.inputs.study import Study
from audit.record.schema import Record
from audit.stats.arrays import Bools, Floats

WRONGLY_FLAGGED, MISSED, UNANSWERED = "wrongly flagged", "missed", "no answer"
OUTCOMES = (WRONGLY_FLAGGED, MISSED, UNANSWERED, "caught", "cleared", "flagged", "not flagged")
"""The last two are for clips of which the truth is not known."""


@dataclass(frozen=True, eq=False)
class Answers:
    """One detector's answers, with a value for each clip."""

    outcome: pd.Series[str]
    score: Floats
    """On the detector's own scale."""
    wrongness: Floats
    """How far the score lies on the wrong side of the threshold. It is 0 without an answer."""
    is_wrong: Bools
    """Where the policy counts silence as an answer, that can be a wrong one too."""
    status: pd.Series[str]


@dataclass(frozen=True, eq=False)
class Side:
    """The clips in the denominator of one side of a finding."""

    members: str
    clips: Bools


@dataclass(frozen=True)
class Clip:
    """One detector's answer on one clip, in words."""

    row: int
    name: str
    outcome: str
    score: str
    answer: str
    people: str
    groups: dict[str, str]
    measurements: dict[str, str]
    flags: list[str]


@dataclass(frozen=True)
class MediaLinks:
    """Where a card's pictures are. Without any, `missing` says why."""

    poster: str | None = None
    video: str | None = None
    sound: str | None = None
    crops: str | None = None
    crops_caption: str = ""
    note: str = ""
    missing: str = ""


def caption_crops(detector: str, *, are_its_own: bool) -> str:
    if are_its_own:
        return f"Crops that {detector} scored"
    return "Faces that Evenface found. What the detector saw is not known."


def name_measurement(measurement: MeasurementInfo) -> str:
    return f"{measurement.title} ({measurement.unit})"


class Clips:
    def __init__(self, record: Record, study: Study) -> None:
        data = study.data
        self.record = record
        self._study = study
        self._answers: dict[str, Answers] = {}
        self.names: pd.Series[str] = data.videos["video"]
        self.faces, self.bodies = (
            data.videos[f"{role}_id"].fillna("") for role in ("face", "body")
        )
        self.searched = self.names, self.faces, self.bodies
        self.values = {each: study.measured.own(each) for each in data.measurements}
        by = {role: f", by {record.nouns.name_role(role)}" for role in study.roles}
        self.groups = {
            humanize(grouping.name) + by[role] * (len(by) > 1): grouping.values(role)
            for grouping in (*study.groupings, *study.ranges)
            if not data.measurement(grouping.name)
            for role in study.roles
        }
        if study.attacks:
            self.groups.setdefault("attack", self._name_attacks())
        if len(data.splits) > 1:
            self.groups["split"] = data.videos["split"].fillna("")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def group_names(self) -> dict[str, list[str]]:
        """The values of each of `groups`, for a menu."""
        return {title: sorted(filter(None, of.unique())) for title, of in self.groups.items()}

    def answers(self, detector: str) -> Answers:
        if detector not in self._answers:
            self._answers[detector] = self._read_answers(detector)
        return self._answers[detector]

    def list_sides(self, gap: Disparity) -> list[Side]:
        """List the clips that a finding's figures count, for the side that is worse off first."""
        row, study = gap.row, self._study
        predictions = study.predictions(gap.detector.name, row.split, gap.measure)
        counted = np.zeros(len(self), dtype=bool)
        counted[predictions.rows] = gap.measure.counts(predictions)
        if row.attack is not None and study.attacks:
            counted &= study.attacks.mark(row.attack)
        every = *study.groupings, *study.ranges, *study.intersections
        grouping = next((each for each in every if each.name == row.attribute_of_people), None)
        if grouping is None or not gap.sides:
            return [Side(f"all {self.record.nouns.people}", counted)]
        sides = []
        for side in gap.sides:
            others = [group for group in grouping.known if group != row.group]
            groups = others if side.group == EVERYONE_ELSE else [side.group]
            members = grouping.values(row.role).isin(groups).to_numpy()
            sides.append(Side(side.members, counted & members))
        return sides

    def describe(self, row: int, detector: str) -> Clip:
        answers = self.answers(detector)
        values = {each: float(column[row]) for each, column in self.values.items()}
        score = "" if math.isnan(answers.score[row]) else f"{answers.score[row]:.6g}"
        return Clip(
            row=row,
            name=self.names.iloc[row],
            outcome=answers.outcome.iloc[row],
            score=score,
            answer=self._describe_answer(detector, score, answers.status.iloc[row]),
            people=self._describe_people(row),
            groups={title: of.iloc[row] for title, of in self.groups.items() if of.iloc[row]},
            measurements={
                name_measurement(each): "none" if math.isnan(value) else format_measurement(value)
                for each, value in values.items()
            },
            flags=[
                f"Among clips that {each.flags}."
                for each, value in values.items()
                if each.flags and value > each.flagged_over
            ],
        )

    def _read_answers(self, detector: str) -> Answers:
        data = self._study.data
        # Every clip counts in the share without an answer, so these are all of them.
        found = self._study.predictions(detector, measure=NO_ANSWER)
        flagged, fake, real = found.flagged, data.fake, data.labelled & ~data.fake
        cases = {
            UNANSWERED: ~found.answered,
            WRONGLY_FLAGGED: real & flagged,
            MISSED: fake & ~flagged,
            "caught": fake,
            "cleared": real,
            "flagged": flagged,
        }
        outcome = np.select(list(cases.values()), list(cases), "not flagged")
        towards_fake = np.nan_to_num(found.score - found.threshold)
        wrongness = np.select([real, fake], [towards_fake, -towards_fake], -np.inf)
        return Answers(
            pd.Series(outcome, dtype="str"),
            self.record.scale(detector).to_own(found.score),
            wrongness,
            found.decided & (cases[WRONGLY_FLAGGED] | cases[MISSED]),
            data.detector_column(detector, "status"),
        )

    def _name_attacks(self) -> pd.Series[str]:
        assert self._study.attacks is not None
        names = {code: name for name, code in self._study.attacks.present.items()}
        named = pd.Series(self._study.attacks.codes).map(names).where(self._study.data.fake)
        return named.fillna("").astype("str")

    def _describe_answer(self, name: str, score: str, status: str) -> str:
        if not score:
            return f"{name}: {humanize(status)}"
        detector = self.record.detector(name)
        if detector.score_kind == "decision":
            return f"{name} gives only its decision"
        cut = describe_cut(self.record, name, self.record.own_threshold(detector))
        return f"{name} scored {score}, and flags {cut}"

    def _describe_people(self, row: int) -> str:
        nouns, face, body = self.record.nouns, self.faces.iloc[row], self.bodies.iloc[row]
        if face == body:
            return face and f"{capitalize_first(nouns.person)}: {face}"
        named = {nouns.face: face, nouns.body: body}
        return capitalize_first("; ".join(f"{role}: {who}" for role, who in named.items() if who))
