"""One exact score that stands out from continuous ones, as a failure written as a score does."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy  # Its submodules load on first use, and most tables have no pile to test.

from audit.inputs.data import as_names
from audit.stats.arrays import Bools, Floats, Ints
from evenface.readers.checks.evidence import Evidence
from evenface.readers.doubts import Doubt, choose
from evenface.readers.formats import cells

FEW_VALUES = 15
"""Scores with no more values than this are grades or votes, and each of them is a pile."""
LEAST_SHARE = 0.01
FEWEST = 3
MOST_MARKS = 5
NEIGHBOURS = 10
"""The distinct scores on each side that a pile is held against."""
TALLER = 3
"""A pile is this many times as tall as the scores beside it, and as the lumps elsewhere."""
LEANS = 0.05
"""The level at which a group's other scores count as nearer to an end of the scale."""
CHANCE = 1e-5
CHANCE_WITH_A_HINT = 3e-3
"""The level where the value, or a gap beside it, already suggests a failure."""


def question_piles(evidence: Evidence) -> Doubt | None:
    if evidence.is_as_is("pile") or evidence.answers.is_in_words:
        return None
    values, counts = np.unique(evidence.stated, return_counts=True)
    if len(values) <= FEW_VALUES or counts.max() < FEWEST:
        return None
    for value in values[np.argsort(-counts, kind="stable")[:3]]:
        if doubt := _question_other_columns(evidence, float(value)):
            return doubt
    # The frames of a still scene score alike, and make no pile.
    once = (
        ~pd.DataFrame({"video": evidence.video, "score": evidence.stated}).duplicated().to_numpy()
    )
    for name, members in {"": once, **evidence.groups}.items():
        for value in _find_piles(evidence, members & once):
            return _describe_pile(evidence, value, name, members)
    return None


def _describe_pile(evidence: Evidence, value: float, group: str, members: Bools) -> Doubt:
    members = members if group else np.ones_like(members)
    count = int((evidence.stated[members] == value).sum())
    failed = "If the detector writes that when it fails"
    if evidence.is_one_of_several or evidence.answers.scale.convert_threshold(value) != 0.5:
        whose = evidence.answers.detector if evidence.is_one_of_several else "score"
        choice = choose(failed, no_answer_if=f"{whose}={_spell(value)}")
    else:
        choice = choose(failed, half_is_no_answer="")
    return Doubt(
        f"Of {evidence.subject}{f' for {group}' if group else ''}, {count:,} of {members.sum():,} "
        f"are exactly {_spell(value)}, which stands out from the rest. A failure that counts as a "
        "score makes errors that the detector never made.",
        [choice, evidence.choose_as_is("pile", "If they are real scores")],
    )


def _spell(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")


def _find_piles(evidence: Evidence, members: Bools) -> Iterator[float]:
    values, counts = np.unique(evidence.stated[members], return_counts=True)
    if len(values) <= FEW_VALUES:
        return
    tall = np.flatnonzero(counts >= max(FEWEST, LEAST_SHARE * members.sum()))
    if not len(tall):
        return
    beside = np.array([1, 1, 1, 0, 1, 1, 1], dtype=bool)
    heights = counts / scipy.ndimage.maximum_filter(counts, footprint=beside, mode="constant")
    # Scores that are clipped pile up just inside a failure's 0, so two places count as an end.
    inner = slice(2, -2)
    lumps = np.sort(np.maximum(heights[inner], 1))[-3]
    if _are_shares(values):
        lumps *= TALLER  # A half is 1 frame of 2, and 2 of 4, so it is commoner than all beside it.
    for place in tall[np.argsort(-counts[tall], kind="stable")]:
        value = float(values[place])
        if place in range(len(values))[inner]:
            is_middle = evidence.answers.scale.convert_threshold(value) == 0.5
            level = (
                CHANCE_WITH_A_HINT if is_middle and not _are_round(values) else CHANCE / len(tall)
            )
            if heights[place] >= TALLER * lumps and _compute_chance(counts, place) < level:
                yield value
        elif _compute_chance(counts, place) < CHANCE and _is_no_saturation(
            evidence, members, values, counts, int(place)
        ):
            yield value


def _are_round(values: Floats) -> bool:
    return np.allclose(values, values.round(3), rtol=0, atol=1e-9)


def _are_shares(values: Floats) -> bool:
    """Tell whether scores are shares of a few frames or votes, to four decimals."""
    some = values[:: len(values) // 100 + 1, None]
    frames = np.arange(1, 101)
    is_share = (np.abs(some - (some * frames).round() / frames) < 5.1e-5).any(axis=1)
    return bool(is_share.all()) and not _are_round(values)


def _compute_chance(counts: Ints, place: int) -> float:
    """Compute how often the repeats among neighbouring scores would gather on one like this."""
    repeats = counts[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS + 1] - 1
    return float(scipy.special.bdtrc(counts[place] - 2, repeats.sum(), 1 / len(repeats)))


def _is_no_saturation(
    evidence: Evidence, members: Bools, values: Floats, counts: Ints, place: int
) -> bool:
    """Tell a failure at an end of the scale from saturation, which is right most often."""
    if place > 1:
        values, counts, place = values[::-1], counts[::-1], len(values) - 1 - place
    in_pile = evidence.stated == values[place]
    chance = _compute_chance_of_errors(evidence, in_pile & members, members)
    gap, span = np.abs(np.diff(values[[place, place + 1, place + 1 + NEIGHBOURS]]))
    is_alone = gap > span and _compute_chance(counts, len(counts) - 1) >= CHANCE_WITH_A_HINT
    if not is_alone or _are_shares(values):
        return chance < CHANCE
    groups = evidence.groups.values()
    return chance < CHANCE_WITH_A_HINT or any(_falls_on(each, in_pile, evidence) for each in groups)


def _falls_on(group: Bools, in_pile: Bools, evidence: Evidence) -> bool:
    """Tell whether a group has more of a pile, without its other scores leaning that way too."""
    if _compare_shares(in_pile, group, ~group) >= CHANCE:
        return False
    distance = np.abs(evidence.score - evidence.score[in_pile][0])
    near = ~in_pile & (distance < 0.5)
    own, others = distance[near & group], distance[near & ~group]
    if not len(own) or not len(others):
        return True
    return bool(scipy.stats.mannwhitneyu(own, others, alternative="less").pvalue > LEANS)


def _compute_chance_of_errors(evidence: Evidence, in_pile: Bools, among: Bools) -> float:
    """Compute the chance that a pile is so much more often wrong than its half of the scale."""
    is_high = evidence.score >= 0.5
    beside = among & ~in_pile & (is_high == is_high[in_pile][0])
    wrong = is_high != evidence.fake
    # A failure strikes both labels, so it is wrong about as often as the other label occurs.
    if wrong[in_pile].mean() < (evidence.fake[among] != is_high[in_pile][0]).mean() / 2:
        return 1.0
    return _compare_shares(wrong, in_pile, beside)


def _compare_shares(marked: Bools, these: Bools, those: Bools) -> float:
    """Give Fisher's one-sided p-value that these are more often marked, or 1 unless twice as."""
    if not these.any() or not those.any() or marked[these].mean() < 2 * marked[those].mean():
        return 1.0
    both = these | those
    in_all, marked_in_all = both.sum(), marked[both].sum()
    return float(
        scipy.stats.hypergeom.sf(marked[these].sum() - 1, in_all, marked_in_all, these.sum())
    )


def _question_other_columns(evidence: Evidence, value: float) -> Doubt | None:
    """Find a value of another column, such as 0 faces, whose rows all have this one score."""
    in_pile = evidence.stated == value
    if evidence.others.empty or in_pile.sum() < FEWEST:
        return None
    is_high = evidence.score >= 0.5
    # Without other scores in its half of the scale, a column of decisions goes with it too.
    beside = len(np.unique(evidence.stated[~in_pile & (is_high == is_high[in_pile][0])]))
    for heading, column in evidence.others.items():
        names = as_names(column).fillna("")
        only_here = names[in_pile][~names[in_pile].isin(names[~in_pile].unique())]
        counts = only_here.value_counts()
        marks = list(counts.index[counts >= FEWEST][:MOST_MARKS])
        marked = names.isin(marks).to_numpy()
        is_chance = in_pile.mean() ** (marked.sum() - len(marks)) > CHANCE
        if is_chance or _tracks_score(column[~in_pile], evidence.stated[~in_pile]):
            continue
        # One easy attack may saturate the score, and is then right every time.
        is_whole = marked.sum() == in_pile.sum() and beside >= NEIGHBOURS
        is_wrong = (
            _compute_chance_of_errors(evidence, marked, marked | ~in_pile) < CHANCE_WITH_A_HINT
        )
        if is_whole or is_wrong:
            named = " or ".join(mark or "empty" for mark in marks)
            return Doubt(
                f"All of {evidence.subject} whose {heading} is {named} are exactly "
                f"{_spell(value)}, in {marked.sum():,} rows. A failure that counts as a score "
                "makes errors that the detector never made.",
                [
                    evidence.choose_failure(
                        "If the detector failed on those rows", str(heading), marks
                    ),
                    evidence.choose_as_is("pile", "If they are real scores"),
                ],
            )
    return None


def _tracks_score(column: pd.Series, stated: Floats) -> bool:
    """Tell a column that restates the score, such as a percentage or a count of flagged frames."""
    numbers = cells.parse_numbers(column).reset_index(drop=True)
    return numbers.nunique() > 1 and abs(numbers.corr(pd.Series(stated), "spearman")) > 0.5
