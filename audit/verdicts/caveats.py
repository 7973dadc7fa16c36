"""Caveats on a primary verdict, which leave the verdict as it is."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from audit.inference.gap import Gap
from audit.inputs.agreement import measure_attribute_agreement
from audit.inputs.data import OTHER_MATCHINGS, Matching
from audit.record.comparison import StricterGap
from audit.record.notes import Note, NoteCode
from audit.verdicts.decision import judge
from audit.verdicts.family import Family
from audit.verdicts.judgement import JudgedFamily, Judgement
from audit.verdicts.stricter_thresholds import find_gaps_at_stricter_thresholds


class Caveats:
    """Finds where a verdict turns on doubtful labels, the threshold or the matching of faces."""

    def __init__(self, judged: JudgedFamily) -> None:
        self._judged = judged
        self._study = judged.family.study

    def notes_on(self, judgement: Judgement) -> Iterator[Note]:
        gap = judgement.gap
        if gap.primary and judgement.verdict == "pass" and gap.attribute in self._poorly_labelled:
            yield Note.of(NoteCode.POOR_AGREEMENT)
        if stricter := self.at_stricter_threshold.get(gap):
            yield Note.of(NoteCode.STRICTER_THRESHOLD, fpr=stricter.fpr, ratio=stricter.estimate)
        if judgement.if_independent == "fail":
            yield Note.of(NoteCode.POSSIBLE_BIAS)
        for matching in self.overturning_matchings(judgement):
            yield Note.of(NoteCode.OTHER_MATCHING, matching=matching)

    @cached_property
    def at_stricter_threshold(self) -> dict[Gap, StricterGap]:
        return find_gaps_at_stricter_thresholds(self._judged)

    def holds_under(self, matching: Matching, judgement: Judgement) -> bool | None:
        """Whether a primary verdict is the same under another matching. None if there is none."""
        if not judgement.gap.primary or matching not in self._conclusions:
            return None
        return _conclusion(judgement) in self._conclusions[matching]

    def overturning_matchings(self, judgement: Judgement) -> list[Matching]:
        """List the matchings under which a pass or a fail does not hold."""
        if judgement.verdict not in ("pass", "fail"):
            return []
        return [each for each in OTHER_MATCHINGS if self.holds_under(each, judgement) is False]

    @cached_property
    def _conclusions(self) -> dict[Matching, set[tuple[object, ...]]]:
        """What the audit concludes with faces matched more strictly, and more loosely."""
        conclusions = {}
        for matching in OTHER_MATCHINGS:
            if data := self._study.data.matched(matching):
                study = self._study.recluster(data)
                family = Family(study, self._judged.family.detector, "deciding")
                judged = judge(family, stratify_open_gaps=False)
                conclusions[matching] = set(map(_conclusion, judged.primary))
        return conclusions

    @cached_property
    def _poorly_labelled(self) -> set[str]:
        data, attributes = self._study.data, self._study.policy.attributes
        passed = {each.gap.attribute for each in self._judged.primary if each.verdict == "pass"}
        voted = (name for name in passed & attributes.keys() if not data.deciding_votes(name).empty)
        agreements = {
            name: measure_attribute_agreement(data, name, attributes[name]) for name in voted
        }
        return {name for name, agreement in agreements.items() if agreement and agreement.is_poor}


def _conclusion(judgement: Judgement) -> tuple[object, ...]:
    """Sum a verdict up. A finding is the same whichever role or test establishes it."""
    gap = judgement.gap
    subject = gap.attribute, gap.end or gap.group.name, gap.attack
    if judgement.verdict != "fail":
        return judgement.verdict, *subject, gap.measure.name, gap.role
    # The names of a numeric attribute's ranges change with the people in them.
    worse_off = gap.worse_off == gap.group.name if gap.end else gap.worse_off
    return "fail", *subject, (judgement.confirmed_by or gap).measure.name, worse_off
