"""The measures. Each is one entry, which says all that the rest of Evenface knows of it."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

import numpy as np

from audit.inputs.data import Label, Layer, ScoreKind
from audit.inputs.predictions import Predictions
from audit.stats.arrays import Bools, Floats
from audit.stats.confusion import RATES, Share

LOG_LOSS_CLIP = 1e-15
"""As in the DFDC ranking: a certain and wrong score costs 34.5, not infinity."""


class Harm(StrEnum):
    ACCUSED = "wrongly accused"
    UNPROTECTED = "less protected"
    UNANSWERED = "left without an answer"
    MISJUDGED = "judged less accurately"


class Kind(Enum):
    """How a measure is estimated and compared."""

    RATE = auto()
    STANDARDIZED_RATE = auto()
    MEAN = auto()
    LOSS = auto()
    AUC = auto()
    GINI = auto()
    SCORE_SHIFT = auto()


@dataclass(frozen=True)
class Definition:
    counts: Callable[[Predictions], Bools]
    """Marks the videos in the denominator."""
    outcome: Callable[[Predictions], Bools | Floats]
    """Gives each video's event or value."""

    @classmethod
    def of_share(cls, share: Share) -> Definition:
        return cls(lambda p: p.in_cells(share.among), lambda p: p.in_cells(share.events))


@dataclass(frozen=True)
class Phrase:
    """A rate within a sentence: "<videos> the group <event> twice as often"."""

    videos: str
    event: str
    condition: str = ""
    """What the sentence must start with to be true."""


@dataclass(frozen=True, kw_only=True)
class Measure:
    name: str
    title: str
    kind: Kind
    definition: Definition
    needs: tuple[Label, ...] = ()
    """The labels that a set must have for the measure to be defined."""
    needs_truth: bool = True
    """False if it is also taken over the videos that have no label."""
    harm: Harm | None = None
    """None where it depends on which error drives the gap."""
    higher_is_worse: bool = True
    mixes_labels: bool = False
    """Whether it moves with a group's share of fakes, even if the errors are the same."""
    primary: bool = False
    """Whether it is among the default primary measures, to which the tests of scores are added."""
    phrase: Phrase | None = None
    """Its words within a sentence. Every ratio needs them."""
    meaning: str = ""
    """What a finding means for those who are worse off, where its name does not say."""
    score_gap: str = ""
    """What a gap in it is called, if it is one in scores. The harm's name would claim errors."""
    battery_heading: str | None = None
    """The heading of its column in the conventional battery, if it has one."""
    is_adverse_impact: bool = False
    """Whether the battery colours it red under the four-fifths rule."""
    rate: str | None = None
    """The name of one group's own value, as records and vendors' claims have it."""
    rate_heading: str | None = None
    """The heading of a group's own value, which is recorded and shown only if this is set."""
    followed: bool = False
    """Whether its changes are tested: between runs, under stress and after a remedy."""

    def __post_init__(self) -> None:
        if self.is_ratio and self.phrase is None:
            raise ValueError(f"{self.name} is a ratio, so it needs a phrase")
        if self.rate_heading and not self.rate:
            raise ValueError(f"{self.name} has a rate_heading, so it needs a rate")
        if self.followed and not self.rate_heading:
            raise ValueError(f"{self.name} is followed, so it needs a rate_heading")

    def counts(self, predictions: Predictions) -> Bools:
        return self.definition.counts(predictions)

    def outcome(self, predictions: Predictions) -> Bools | Floats:
        return self.definition.outcome(predictions)

    def works_on(self, scores: ScoreKind) -> bool:
        if self.kind is Kind.LOSS:
            return scores == "probability"
        return scores != "decision" or self.kind not in (Kind.MEAN, Kind.AUC, Kind.SCORE_SHIFT)

    @property
    def is_ratio(self) -> bool:
        return self.kind in (Kind.RATE, Kind.STANDARDIZED_RATE)

    @property
    def layer(self) -> Layer:
        return "decisions" if self.is_ratio or self.kind is Kind.GINI else "scores"

    @property
    def is_mean(self) -> bool:
        return self.kind in (Kind.MEAN, Kind.LOSS)


def _log_loss(predictions: Predictions) -> Floats:
    given_to_truth = np.where(predictions.fake, predictions.score, 1 - predictions.score)
    losses: Floats = -np.log(np.clip(given_to_truth, LOG_LOSS_CLIP, 1 - LOG_LOSS_CLIP))
    return losses


_BOTH: tuple[Label, ...] = ("real", "fake")

_ENTRIES = (
    Measure(
        name="air",
        title="share flagged",
        kind=Kind.RATE,
        definition=Definition.of_share(RATES["flagged"]),
        needs_truth=False,
        mixes_labels=True,
        phrase=Phrase("videos of", "were flagged"),
        battery_heading="Adverse impact",
        rate="flagged",
        is_adverse_impact=True,
    ),
    Measure(
        name="air_standardized",
        title="share flagged at the same mix of real and fake",
        kind=Kind.STANDARDIZED_RATE,
        definition=Definition.of_share(RATES["flagged"]),
        needs=_BOTH,
        primary=True,
        phrase=Phrase("videos of", "were flagged", "at the same mix of real and fake"),
        battery_heading="At the same mix",
        is_adverse_impact=True,
    ),
    Measure(
        name="fpr_ratio",
        title="false positive rate",
        kind=Kind.RATE,
        definition=Definition.of_share(RATES["fpr"]),
        needs=("real",),
        harm=Harm.ACCUSED,
        primary=True,
        phrase=Phrase("real videos of", "were wrongly flagged as fake"),
        battery_heading="False positive ratio",
        rate="fpr",
        rate_heading="False positive rate",
        followed=True,
    ),
    Measure(
        name="fnr_ratio",
        title="false negative rate",
        kind=Kind.RATE,
        definition=Definition.of_share(RATES["fnr"]),
        needs=("fake",),
        harm=Harm.UNPROTECTED,
        primary=True,
        phrase=Phrase("fakes of", "were missed"),
        battery_heading="False negative ratio",
        rate="fnr",
        rate_heading="False negative rate",
        followed=True,
    ),
    Measure(
        name="tpr_ratio",
        title="true positive rate",
        kind=Kind.RATE,
        definition=Definition.of_share(RATES["tpr"]),
        needs=("fake",),
        harm=Harm.UNPROTECTED,
        higher_is_worse=False,
        phrase=Phrase("fakes of", "were caught"),
        battery_heading="True positive ratio",
        rate="tpr",
    ),
    Measure(
        name="tnr_ratio",
        title="true negative rate",
        kind=Kind.RATE,
        definition=Definition.of_share(RATES["tnr"]),
        needs=("real",),
        harm=Harm.ACCUSED,
        higher_is_worse=False,
        phrase=Phrase("real videos of", "were cleared"),
        battery_heading="True negative ratio",
        rate="tnr",
    ),
    Measure(
        name="accuracy_ratio",
        title="accuracy",
        kind=Kind.RATE,
        definition=Definition.of_share(RATES["accuracy"]),
        harm=Harm.MISJUDGED,
        higher_is_worse=False,
        mixes_labels=True,
        phrase=Phrase("videos of", "were judged correctly"),
        battery_heading="Accuracy ratio",
        rate="accuracy",
        rate_heading="Accuracy",
    ),
    Measure(
        name="precision_ratio",
        title="precision",
        kind=Kind.RATE,
        definition=Definition.of_share(RATES["precision"]),
        needs=_BOTH,
        harm=Harm.ACCUSED,
        higher_is_worse=False,
        mixes_labels=True,
        phrase=Phrase("flags on videos of", "were right"),
        battery_heading="Precision ratio",
        rate="precision",
    ),
    Measure(
        name="tp_score_diff",
        title="mean score of caught fakes",
        kind=Kind.MEAN,
        definition=Definition(lambda p: p.answered & p.in_cells(["tp"]), lambda p: p.score),
        needs=("fake",),
        harm=Harm.UNPROTECTED,
        higher_is_worse=False,
        primary=True,
        meaning=(
            "The first group’s fakes are caught by a narrower margin, so a stricter threshold "
            "would miss them first."
        ),
        score_gap="weaker scores on caught fakes",
        battery_heading="Gap in mean score",
    ),
    Measure(
        name="no_answer_ratio",
        title="no-answer rate",
        kind=Kind.RATE,
        definition=Definition(lambda p: p.everything, lambda p: ~p.answered),
        needs_truth=False,
        harm=Harm.UNANSWERED,
        primary=True,
        phrase=Phrase("videos of", "got no answer"),
        battery_heading="No-answer ratio",
        rate="no_answer",
        rate_heading="No-answer rate",
        followed=True,
    ),
    Measure(
        name="auc_diff",
        title="AUC",
        kind=Kind.AUC,
        definition=Definition(lambda p: p.answered, lambda p: p.score),
        needs=_BOTH,
        harm=Harm.MISJUDGED,
        higher_is_worse=False,
        meaning="The first group’s real and fake videos are told apart less well at any threshold.",
        rate="auc",
        rate_heading="AUC",
    ),
    Measure(
        name="log_loss_diff",
        title="log loss",
        kind=Kind.LOSS,
        definition=Definition(lambda p: p.answered, _log_loss),
        meaning="The scores of the first group’s videos are further from the truth.",
        harm=Harm.MISJUDGED,
        mixes_labels=True,
    ),
    Measure(
        name="gini",
        title="being flagged",
        kind=Kind.GINI,
        definition=Definition.of_share(RATES["flagged"]),
        primary=True,
    ),
    Measure(
        name="real_score_shift",
        title="shift in the scores of real videos",
        kind=Kind.SCORE_SHIFT,
        definition=Definition(lambda p: p.answered & ~p.fake, lambda p: p.wrongness),
        score_gap="worse scores on real videos",
        needs=("real",),
        harm=Harm.ACCUSED,
    ),
    Measure(
        name="fake_score_shift",
        title="shift in the scores of fakes",
        kind=Kind.SCORE_SHIFT,
        definition=Definition(lambda p: p.answered & p.fake, lambda p: p.wrongness),
        score_gap="worse scores on fakes",
        needs=("fake",),
        harm=Harm.UNPROTECTED,
    ),
    Measure(
        name="separation_shift",
        title="loss of separation between real and fake",
        kind=Kind.SCORE_SHIFT,
        definition=Definition(lambda p: p.answered, lambda p: p.wrongness),
        score_gap="worse separation of scores",
        needs=_BOTH,
        harm=Harm.MISJUDGED,
    ),
    # In a set with one label, `gini` is already one of these two.
    Measure(
        name="gini_wrongly_flagged",
        title="being wrongly flagged",
        kind=Kind.GINI,
        definition=Definition.of_share(RATES["fpr"]),
        needs=_BOTH,
        harm=Harm.ACCUSED,
        primary=True,
    ),
    Measure(
        name="gini_missed",
        title="having a fake missed",
        kind=Kind.GINI,
        definition=Definition.of_share(RATES["fnr"]),
        needs=_BOTH,
        harm=Harm.UNPROTECTED,
        primary=True,
    ),
)

MEASURES = {measure.name: measure for measure in _ENTRIES}
BY_RATE = {measure.rate: measure for measure in _ENTRIES if measure.rate}
DEFAULT_PRIMARY = tuple(measure.name for measure in _ENTRIES if measure.primary)

# The measures that other modules refer to by name.
AIR = MEASURES["air"]
AIR_STANDARDIZED = MEASURES["air_standardized"]
FPR = MEASURES["fpr_ratio"]
FNR = MEASURES["fnr_ratio"]
TPR = MEASURES["tpr_ratio"]
ACCURACY = MEASURES["accuracy_ratio"]
NO_ANSWER = MEASURES["no_answer_ratio"]
GINI = MEASURES["gini"]
SEPARATION = MEASURES["separation_shift"]

ERROR_RATE_OF: dict[Label, Measure] = {"real": FPR, "fake": FNR}
ERROR_RATE_BEHIND: dict[Harm | None, Measure] = {Harm.ACCUSED: FPR, Harm.UNPROTECTED: FNR}
SCORE_SHIFT_OF: dict[Label, Measure] = {
    "real": MEASURES["real_score_shift"],
    "fake": MEASURES["fake_score_shift"],
}
SCORE_TESTS = tuple(name for name, each in MEASURES.items() if each.kind is Kind.SCORE_SHIFT)


def classify_flagging(among_reals: float, among_fakes: float) -> tuple[Harm, float]:
    """Name the main harm of an excess in flagging, from its two parts, and give that excess."""
    if abs(among_reals) > abs(among_fakes):
        return Harm.ACCUSED, among_reals
    return Harm.UNPROTECTED, -among_fakes


def expand_measure_names(names: Iterable[str]) -> tuple[str, ...]:
    """Check the names and put them in the usual order. `gini` stands for all three outcomes."""
    wanted = {name.strip().lower() for name in names}
    unknown = sorted(wanted - MEASURES.keys())
    if unknown:
        close = difflib.get_close_matches(unknown[0], MEASURES, n=1, cutoff=0.45)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise ValueError(
            f"there is no measure {unknown[0]!r}.{hint} Measures: {', '.join(MEASURES)}"
        )
    return tuple(
        name
        for name, measure in MEASURES.items()
        if name in wanted or (measure.kind is Kind.GINI and GINI.name in wanted)
    )
