"""The notes on a comparison. A record holds their codes and values, and not their wording."""

from __future__ import annotations

import re
from enum import StrEnum, auto
from functools import cache

from pydantic import Field

from audit.model import Model
from audit.nouns import Nouns

SEPARATOR = "; "
"""Between the items of a list in one cell of `results.csv`."""


class NoteCode(StrEnum):
    NOT_CHECKED = auto()
    UNLABELLED = auto()
    TOO_FEW_PEOPLE = auto()
    NO_VIDEOS = auto()
    ONE_LABEL = auto()
    ZERO_IN_BOTH = auto()
    CONSTANT_WITHIN_GROUPS = auto()
    CONSTANT_SCORES = auto()
    ATTRIBUTE_UNKNOWN = auto()
    CONSTANT_ATTRIBUTE = auto()
    OUTCOME_ALWAYS = auto()
    OUTCOME_NEVER = auto()
    FAKES_FOLLOW_ATTRIBUTE = auto()
    NEGLIGIBLE = auto()
    SHARE_OF_FAKES = auto()
    VIDEOS_AS_PEOPLE = auto()
    ORIGINALS_AS_PEOPLE = auto()
    STRATIFIED = auto()
    NO_OVERLAP = auto()
    UNCONFIRMED = auto()
    UNEQUAL_VARIANCE = auto()
    SITE_EFFECTS = auto()
    HIDDEN_BY_STRATA = auto()
    EQUAL_WEIGHTS = auto()
    BANDS_DIFFER = auto()
    GAP_ON_SPLIT = auto()
    GAP_IN_SUBGROUP = auto()
    GAP_FOR_A_TIME = auto()
    HIDDEN_BY_SILENCE = auto()
    STRICTER_THRESHOLD = auto()
    POSSIBLE_BIAS = auto()
    POOR_AGREEMENT = auto()
    OTHER_MATCHING = auto()
    STORED_TEXT = auto()
    """What a record of format 1 or 2 said, which held its notes as sentences."""


WORDING = {
    NoteCode.NOT_CHECKED: "not checked under this policy",
    NoteCode.UNLABELLED: "people without a label get no verdict",
    NoteCode.TOO_FEW_PEOPLE: "too few people: {side} rests on {people}, and {needed} are needed",
    NoteCode.NO_VIDEOS: "undefined: {side} has no videos that count",
    NoteCode.ONE_LABEL: "undefined: {side} lacks real or fake videos",
    NoteCode.ZERO_IN_BOTH: "undefined: the {rate} is 0 in both groups",
    NoteCode.CONSTANT_WITHIN_GROUPS: "the scores do not vary within either group",
    NoteCode.CONSTANT_SCORES: "the scores of {label} videos do not vary",
    NoteCode.ATTRIBUTE_UNKNOWN: "undefined: no video that counts has a known {attribute}",
    NoteCode.CONSTANT_ATTRIBUTE: "everyone has the same {attribute}",
    NoteCode.OUTCOME_ALWAYS: "undefined: it happened to all of the videos",
    NoteCode.OUTCOME_NEVER: "undefined: it happened to none of the videos",
    NoteCode.FAKES_FOLLOW_ATTRIBUTE: (
        "the share of fakes itself goes with {attribute}, so a perfect detector would show this "
        "too: read gini_wrongly_flagged and gini_missed"
    ),
    NoteCode.NEGLIGIBLE: "the gap is under {size:g}",
    NoteCode.SHARE_OF_FAKES: (
        "explained by the groups' shares of fakes: at the same mix it is {ratio:.2f}"
    ),
    NoteCode.VIDEOS_AS_PEOPLE: "provisional: no person ids, so videos were taken as independent",
    NoteCode.ORIGINALS_AS_PEOPLE: (
        "provisional: no person ids, so each original was taken for another person"
    ),
    NoteCode.STRATIFIED: "judged among videos alike in {strata}",
    NoteCode.NO_OVERLAP: "the groups hardly overlap in {strata}, so the two cannot be told apart",
    NoteCode.UNCONFIRMED: "the scores differ, but the error rates do not confirm it",
    NoteCode.UNEQUAL_VARIANCE: (
        "its people differ widely, and by their own spread the gap is not clear"
    ),
    NoteCode.SITE_EFFECTS: (
        "errors differ by {strata} within the groups, by enough to give this gap"
    ),
    NoteCode.HIDDEN_BY_STRATA: "among videos alike in {strata} it seems past the limit",
    NoteCode.EQUAL_WEIGHTS: "with each person counted once it is {estimate:.2f}, and no pass",
    NoteCode.BANDS_DIFFER: "there is no steady trend, but the bands differ",
    NoteCode.GAP_ON_SPLIT: "no pass, since the group shows a gap on {split} videos",
    NoteCode.GAP_IN_SUBGROUP: "no pass, since part of the group shows a gap, by {by}",
    NoteCode.GAP_FOR_A_TIME: "no pass, since a rate changed on {period}, with a gap on one side",
    NoteCode.HIDDEN_BY_SILENCE: "no pass, since the videos without an answer could hide a gap",
    NoteCode.STRICTER_THRESHOLD: (
        "at a stricter threshold, with a false positive rate of {fpr:g}, it is clearly {ratio:.2f}"
    ),
    NoteCode.POSSIBLE_BIAS: "possible bias: it would fail if each video showed another person",
    NoteCode.POOR_AGREEMENT: "the votes agree poorly, and wrong labels can hide a gap",
    NoteCode.OTHER_MATCHING: "provisional: not so under {matching} matching",
    NoteCode.STORED_TEXT: "{text}",
}


class Note(Model):
    """Why a figure is missing, or what a reader should know about it."""

    code: NoteCode
    values: dict[str, int | float | str] = Field(default_factory=dict)

    @classmethod
    def of(cls, code: NoteCode, **values: float | str) -> Note:
        return cls(code=code, values=values)

    def __str__(self) -> str:
        return self.word(Nouns())

    def word(self, nouns: Nouns) -> str:
        return _adapt_wording(WORDING[self.code], nouns).format(**self.values)


@cache
def _adapt_wording(wording: str, nouns: Nouns) -> str:
    """Put the nouns into a wording, and leave the names of its values as they are."""
    parts = re.split(r"(\{.*?\})", wording)
    return "".join(part if part.startswith("{") else nouns.adapt(part) for part in parts)
