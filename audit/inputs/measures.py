"""The measures: which videos each one counts, and what a gap in it means for people."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from audit.inputs.data import ScoreKind
from audit.inputs.predictions import Predictions
from audit.stats.arrays import Bools, Floats

ACCUSED = "wrongly accused"
UNPROTECTED = "less protected"
UNANSWERED = "left without an answer"
MISJUDGED = "judged less accurately"

LOG_LOSS_CLIP = 1e-15
"""As in the DFDC ranking: a certain and wrong score costs 34.5, not infinity."""


class Kind(Enum):
    RATE = auto()
    STANDARDIZED_RATE = auto()
    MEAN = auto()
    LOSS = auto()
    AUC = auto()
    GINI = auto()


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    kind: Kind
    counts: Callable[[Predictions], Bools]
    """The videos in its denominator."""
    outcome: Callable[[Predictions], Bools | Floats]
    needs: tuple[str, ...] = ()
    """The labels without which it says nothing."""
    harm: str | None = None
    """None where it depends on which error drives the gap."""
    higher_is_worse: bool = True

    @property
    def mixes_labels(self) -> bool:
        """It moves with a group's share of fakes, even if the errors are the same."""
        return self.name in ("air", "accuracy_ratio", "precision_ratio", "log_loss_diff")

    def works_on(self, scores: ScoreKind) -> bool:
        if self.kind is Kind.LOSS:
            return scores == "probability"
        return scores != "decision" or self.kind not in (Kind.MEAN, Kind.AUC)

    @property
    def is_ratio(self) -> bool:
        return self.kind in (Kind.RATE, Kind.STANDARDIZED_RATE)


def _decided(predictions: Predictions) -> Bools:
    return predictions.decided


def _reals(predictions: Predictions) -> Bools:
    return predictions.decided & ~predictions.fake


def _fakes(predictions: Predictions) -> Bools:
    return predictions.decided & predictions.fake


def _flagged(predictions: Predictions) -> Bools:
    return predictions.flagged


def _passed(predictions: Predictions) -> Bools:
    return ~predictions.flagged


def _log_loss(predictions: Predictions) -> Floats:
    given_to_truth = np.where(predictions.fake, predictions.score, 1 - predictions.score)
    losses: Floats = -np.log(np.clip(given_to_truth, LOG_LOSS_CLIP, 1 - LOG_LOSS_CLIP))
    return losses


_REAL, _FAKE, _BOTH = ("real",), ("fake",), ("real", "fake")

# fmt: off
MEASURES = {measure.name: measure for measure in (
    Measure("air", "share flagged", Kind.RATE, _decided, _flagged),
    Measure("air_standardized", "share flagged at the same mix of real and fake",
            Kind.STANDARDIZED_RATE, _decided, _flagged, _BOTH),
    Measure("fpr_ratio", "false positive rate", Kind.RATE, _reals, _flagged, _REAL, ACCUSED),
    Measure("fnr_ratio", "false negative rate", Kind.RATE, _fakes, _passed, _FAKE, UNPROTECTED),
    Measure("tpr_ratio", "true positive rate", Kind.RATE, _fakes, _flagged, _FAKE, UNPROTECTED,
            higher_is_worse=False),
    Measure("tnr_ratio", "true negative rate", Kind.RATE, _reals, _passed, _REAL, ACCUSED,
            higher_is_worse=False),
    Measure("accuracy_ratio", "accuracy", Kind.RATE, _decided, lambda s: s.flagged == s.fake,
            harm=MISJUDGED, higher_is_worse=False),
    Measure("precision_ratio", "precision", Kind.RATE, lambda s: s.decided & s.flagged,
            lambda s: s.fake, _BOTH, ACCUSED, higher_is_worse=False),
    Measure("tp_score_diff", "mean score of caught fakes", Kind.MEAN,
            lambda s: s.answered & s.fake & s.flagged, lambda s: s.score, _FAKE, UNPROTECTED,
            higher_is_worse=False),
    Measure("no_answer_ratio", "no-answer rate", Kind.RATE, lambda s: s.everything,
            lambda s: ~s.answered, harm=UNANSWERED),
    Measure("auc_diff", "AUC", Kind.AUC, lambda s: s.answered, lambda s: s.score, _BOTH, MISJUDGED,
            higher_is_worse=False),
    Measure("log_loss_diff", "log loss", Kind.LOSS, lambda s: s.answered, _log_loss,
            harm=MISJUDGED),
    Measure("gini", "being flagged", Kind.GINI, _decided, _flagged),
    # In a set with one label, `gini` is already one of these two.
    Measure("gini_wrongly_flagged", "being wrongly flagged", Kind.GINI, _reals, _flagged, _BOTH,
            ACCUSED),
    Measure("gini_missed", "having a fake missed", Kind.GINI, _fakes, _passed, _BOTH, UNPROTECTED),
)}
# fmt: on


def flagging_harm(among_reals: float, among_fakes: float) -> tuple[str, float]:
    """From the two parts of an excess in flagging: the main harm, and its excess."""
    if abs(among_reals) > abs(among_fakes):
        return ACCUSED, among_reals
    return UNPROTECTED, -among_fakes


def expand_measure_names(names: Iterable[str]) -> tuple[str, ...]:
    """Check the names and put them in the usual order. `gini` stands for all three outcomes."""
    wanted = {name.strip().lower() for name in names}
    for name in sorted(wanted - MEASURES.keys()):
        close = difflib.get_close_matches(name, MEASURES, n=1, cutoff=0.45)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise ValueError(f"there is no measure {name!r}.{hint} Measures: {', '.join(MEASURES)}")
    return tuple(
        name
        for name, measure in MEASURES.items()
        if name in wanted or (measure.kind is Kind.GINI and "gini" in wanted)
    )


DEFAULT_PRIMARY = expand_measure_names(
    ["fpr_ratio", "fnr_ratio", "air_standardized", "no_answer_ratio", "tp_score_diff", "gini"]
)
