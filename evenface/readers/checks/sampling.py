"""Whether the labelled videos are an uneven sample, whose plain rates would be wrong."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from audit.inputs.data import ALL, WEIGHT, AuditData
from audit.inputs.measures import NO_ANSWER
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.weights import Weights
from evenface.readers.doubts import Choice, Doubt, choose
from evenface.readers.formats.cells import parse_numbers
from evenface.readers.formats.conventions import Conventions
from evenface.readers.scores.weights import RATE

_CHANCE = re.compile(r"(sampl\w*|inclusion|selection|review|label\w*)_(rate|prob\w*|fraction)")
_WEIGHT = re.compile(r"((sampl\w*|survey|design|row|ipw)_)?weights?|ipw")

ROUNDED_WEIGHT = 0.02
"""A column that is this near the weights restates them."""
Z_FOR_EVERYONE, Z_FOR_A_GROUP = 3.3, 4.0
"""An even sample is this many standard errors off in about one audit of 400."""
LEAST_DISTORTION = 0.05
"""A share that is off by less than this part of itself moves no verdict."""
LEAST_ENRICHMENT = 3.0
"""A ground truth that is one split also has other scores than the rest, but not by so much."""

_WHY = "The plain rates of such a sample can invent a gap or hide one."
_GIVE_RATES = f"Add a column {RATE} with each labelled video's chance of being labelled."


def question_unused_weights(data: AuditData, unused: Sequence[str]) -> Iterator[Doubt]:
    """Doubt a column that may hold weights, and is not read as any."""
    for name in unused:
        is_weight = bool(_WEIGHT.fullmatch(name))
        if not is_weight and not _CHANCE.fullmatch(name):
            continue
        numbers = parse_numbers(data.videos[name])[data.labelled]
        if numbers.nunique() < 2 or (not is_weight and numbers.max() > 100):
            continue
        if WEIGHT in data.videos:
            ratios = data.videos[WEIGHT][data.labelled] * numbers ** (-1 if is_weight else 1)
            if ratios.max() <= ratios.min() * (1 + ROUNDED_WEIGHT):
                continue
        meaning = "1 over each video's chance" if is_weight else "each video's chance"
        mapping = f"{'weight' if is_weight else RATE}={name}"
        yield Doubt(
            f"The rows differ in {name}, as they do where some videos were more likely to be "
            f"labelled than others. {_WHY}",
            [
                choose(f"If it is {meaning} of being labelled", columns=mapping),
                choose("If it is about something else", ignore=name),
            ],
        )


def question_sampling(study: Study, conventions: Conventions) -> Iterator[Doubt]:
    """Hold the labelled videos, by their weights, to the scores of all the videos."""
    data = study.data
    if data.labelled.all() or not data.labelled.any() or conventions.is_as_is("sampling"):
        return
    for detector in data.detectors:
        whole = study.predictions(detector, ALL, NO_ANSWER, "scores")
        splits = pd.factorize(data.videos["split"].iloc[whole.rows], use_na_sentinel=False)[0]
        alike = study.encode_profiles(whole.rows) * (splits.max() + 1) + splits
        groups = {
            f"{grouping.name} {group}": grouping.members(group, "face", whole.rows)
            for grouping in study.groupings
            for group in grouping.groups
        }
        labelled, weights = data.labelled[whole.rows], data.weights[whole.rows]
        if not (seen := find_distortion(whole, labelled, weights, alike, groups)):
            continue
        whose = f" by {detector}" if len(data.detectors) > 1 else ""
        if data.weights.is_sampled:
            cause = f"The weights do not account for the videos without a label{whose}"
            fix = "Correct the weights. If some rows without a label were dropped, drop them all."
        else:
            cause, fix = f"Whether a video has a label depends on its score{whose}", _GIVE_RATES
        yield Doubt(f"{cause}: {seen}. {_WHY} {fix}", [_choose_as_is()])
        return


def question_left_out(
    data: AuditData, flagged_in: Bools, flagged_out: Bools, conventions: Conventions
) -> Iterator[Doubt]:
    """Doubt a ground truth that holds mostly the flagged ones among the scored videos."""
    if data.weights.is_sampled or len(data.labels) < 2 or conventions.is_as_is("sampling"):
        return
    if not len(flagged_in) or not len(flagged_out):
        return
    both = np.concatenate([flagged_in, flagged_out])
    inside, everyone = float(flagged_in.mean()), float(both.mean())
    error = math.sqrt(everyone * (1 - everyone) * (1 / len(flagged_in) - 1 / len(both)))
    kept = [flagged_in.sum() / max(both.sum(), 1), (~flagged_in).sum() / max((~both).sum(), 1)]
    if inside - everyone > Z_FOR_A_GROUP * error and kept[0] > LEAST_ENRICHMENT * kept[1]:
        yield Doubt(
            f"Whether a video is in the ground truth depends on its score: {kept[0]:.1%} of the "
            f"flagged videos are, and {kept[1]:.1%} of the others. {_WHY} {_GIVE_RATES}",
            [_choose_as_is()],
        )


def _choose_as_is() -> Choice:
    return choose("If the score had no part in which videos were labelled", as_is="sampling")


def find_distortion(
    whole: Predictions, labelled: Bools, weights: Weights, alike: Ints, groups: Mapping[str, Bools]
) -> str | None:
    """Say how the labelled videos, by `weights`, differ in score from all that are `alike`."""
    scores = whole.histogram(whole.everything)
    if not scores.total:
        return None
    drawn = weights.weigh(labelled)
    heaviest = weights.heaviest if weights.is_sampled else 0.0
    bands = {"are flagged": whole.flagged} | {
        f"are among the highest {share:.0%} of scores": whole.score >= scores.threshold_for(share)
        for share in (0.1, 0.5)
    }
    for (band, inside), (name, members) in product(
        bands.items(), {"": whole.everything, **groups}.items()
    ):
        rows = members & whole.answered
        part = whole[rows], inside[rows], drawn[rows], alike[rows]
        if rows.any() and _is_distorted(*part, heaviest, Z_FOR_A_GROUP if name else Z_FOR_EVERYONE):
            of_labelled = drawn[rows] @ inside[rows] / drawn[rows].sum()
            return (
                f"{whole.share(inside, rows):.1%} of all videos{name and f' of {name}'} {band}, "
                f"and {of_labelled:.1%} of the labelled ones{', by weight' if heaviest else ''}"
            )
    return None


def _is_distorted(
    part: Predictions, inside: Bools, drawn: Floats, alike: Ints, heaviest: float, level: float
) -> bool:
    """Test whether the drawn videos have more or less than their share of a band, by person."""
    weights = part.weights
    sizes = np.maximum(weights.sum_by(alike), 1)
    residuals = inside - (weights.sum_by(alike, inside.astype(np.float64)) / sizes)[alike]
    expected = weights.weigh((np.bincount(alike, drawn) / sizes)[alike])
    by_person = np.bincount(part.clusters.face, (drawn - expected) * residuals)
    # A heavy video that was not drawn shows in no person's sum.
    variance = max(
        float(by_person @ by_person), heaviest * weights.sum(residuals**2 * ~part.flagged)
    )
    excess = abs(float(by_person.sum()))
    smaller_side = min(float(expected @ inside), float(expected @ ~inside))
    return excess > level * math.sqrt(variance) and excess > LEAST_DISTORTION * smaller_side
