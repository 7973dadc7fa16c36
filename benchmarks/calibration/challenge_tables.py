"""The vendor's and the plaintiff's worlds, each with what is counted in it and its target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from numpy.random import Generator

from audit.documents.text.findings import Findings
from audit.inputs.data import AuditData
from audit.inputs.measures import Harm
from audit.inputs.policy import Attribute, Policy
from audit.model import replaced
from benchmarks.calibration import challenges as sets
from benchmarks.calibration import promised
from benchmarks.calibration.challenges import BASE, DOUBLES_ERRORS, LARGEST, MEDIUM, base
from benchmarks.calibration.designs import HARMED, Design, simulate
from benchmarks.calibration.worlds import (
    BY_GROUP,
    Rows,
    World,
    fails,
    fails_unexplained,
    finds_the_bias,
)

BY_GENDER_TOO = Policy(attributes=BY_GROUP.attributes | {"gender": Attribute(reference="men")})

Make = Callable[[Generator], AuditData]


def is_cleared(rows: Rows) -> bool:
    return Findings.of(rows, BY_GROUP).outcome == "pass"


def is_cleared_without_a_word(rows: Rows) -> bool:
    """Whether the headline says nothing of a stricter threshold, or of open subgroups."""
    found = Findings.of(rows, BY_GROUP)
    is_qualified = found.open_subgroups or is_warned_of_a_stricter_threshold(rows)
    return found.outcome == "pass" and not is_qualified


def is_warned_of_a_stricter_threshold(rows: Rows) -> bool:
    return any(row.at_stricter_threshold for row in rows)


def shows_possible_bias(rows: Rows) -> bool:
    return any(row.if_independent == "fail" for row in rows)


def fails_past_the_limit(rows: Rows) -> bool:
    return any(row.verdict == "fail" and row.beyond_band for row in rows)


def names_the_women_of_b(rows: Rows) -> bool:
    return any(row.verdict == "fail" and row.worse_off == f"{HARMED} & women" for row in rows)


def names_the_wrong_harm(rows: Rows) -> bool:
    """Whether a reader is told that B is less protected, in a world where only reals differ."""
    shown = (item.row for item in Findings.of(rows, BY_GROUP).failed)
    return any(row.worse_off == HARMED and row.harm is Harm.UNPROTECTED for row in shown)


def _fair(design: Design) -> Make:
    return partial(simulate, design)


def _doubled(design: Design, *, raises_all: bool = False) -> Make:
    return partial(simulate, replace(design, bias_raises_all=raises_all), shift=DOUBLES_ERRORS)


def _at_fpr(fpr: float) -> Policy:
    return replaced(BY_GROUP, target_fpr=fpr)


_failed = partial(World, counts=fails, at_most=0.05, policy=BY_GROUP)
_found = partial(World, counts=finds_the_bias, policy=BY_GROUP)
_cleared = partial(World, counts=is_cleared, policy=BY_GROUP, is_large=True)

_TRIVIAL_GAP = partial(sets.strangers, rate=0.1, ratio=1.1)
_RARE_ERRORS = partial(sets.strangers, rate=0.01, ratio=1.2)
_INSIDE_THE_BAND = partial(simulate, base(300, 300), shift=0.15)
_LARGE_SUBGROUPS = partial(sets.fair_in_subgroups, design=sets.LARGE)

CHALLENGES: dict[str, list[World]] = {
    "A detector with equal error rates fails": [
        _failed("fair", _fair(BASE)),
        _failed("ten_groups_fair", _fair(sets.TEN_GROUPS)),
        _failed("saturated_fair", sets.saturated),
        _failed("fitted_threshold_fair", _fair(BASE), policy=_at_fpr(0.05)),
        _failed("fair_large", _fair(sets.LARGE), is_large=True),
        _failed("fair_and_accurate", _fair(sets.ACCURATE), is_large=True),
        _failed(
            "fair_in_subgroups",
            partial(sets.fair_in_subgroups, design=MEDIUM),
            policy=BY_GENDER_TOO,
        ),
        _failed("less_sure_of_minorities", sets.less_sure_of_minorities, at_most=0.07),
        _failed(
            "less_sure_of_one_minority",
            partial(sets.less_sure_of_minorities, minorities=1),
            at_most=0.07,
        ),
        _failed("no_ids_fair", sets.without_ids),
    ],
    "A detector inside the band fails, or one whose true labels are wrong": [
        _failed("strangers_trivial_gap", _TRIVIAL_GAP, at_most=1, is_large=True),
        _failed("strangers_rare_errors", _RARE_ERRORS, at_most=1, is_large=True),
        _failed("inside_the_band", _INSIDE_THE_BAND, at_most=1),
        _failed(
            "inside_the_band, as past the limit", _INSIDE_THE_BAND, counts=fails_past_the_limit
        ),
        _failed("wrong_truth_labels", sets.wrong_truth_labels, at_most=1),
        _failed(
            "no_ids_fair, as possible bias", sets.without_ids, counts=shows_possible_bias, at_most=1
        ),
    ],
    "Generators differ, and a finding has nothing in `explained_by`": [
        _failed(
            name,
            partial(sets.generators_differ, column=column),
            counts=fails_unexplained,
            at_most=0.1,
        )
        for name, column in (
            ("generators_differ", "method"),
            ("generators_differ_named_generator", "generator"),
        )
    ],
    "The harmed group is named": [
        _found("worse_on_both", _doubled(BASE), at_least=0.75),
        _found("noisier_scores", sets.noisier_scores, at_least=0.45),
        _found("reals_only", sets.reals_only),
        _found(
            "reals_only, as less protected",
            sets.reals_only,
            counts=names_the_wrong_harm,
            at_most=0.05,
        ),
        _found("shift_up", _doubled(BASE, raises_all=True)),
        _found("shift_up_150_people", _doubled(MEDIUM, raises_all=True)),
        _found("saturated_biased", partial(sets.saturated, shift=DOUBLES_ERRORS)),
        _found("ten_groups_one_harmed", _doubled(sets.TEN_GROUPS)),
        _found(
            "tail_at_1_percent",
            partial(sets.tail, design=MEDIUM, share=0.02),
            at_least=0.75,
            policy=_at_fpr(0.01),
        ),
        _found(
            "tail_at_a_tenth_percent",
            partial(sets.tail, design=base(400, 200), share=0.003),
            policy=_at_fpr(0.001),
        ),
        _found(
            "intersection",
            partial(sets.intersection, design=base(76, 24), women_in_b=0.5, shift=1.25),
            counts=names_the_women_of_b,
            at_least=0.5,
            policy=BY_GENDER_TOO,
        ),
        _found("tiny_test_split", sets.tiny_test_split),
        _found("threshold_fitted_on_train", sets.memorised_train_split, policy=_at_fpr(0.01)),
        _found("half_on_failure", sets.half_on_failure),
    ],
    "A detector with hidden harm is cleared": [
        _cleared("one_generator", sets.one_generator, at_most=0.05),
        _cleared("silence_hides_errors", sets.silence_hides_errors, at_most=0.05),
        _cleared(
            "intersection_large",
            partial(sets.intersection, design=LARGEST, women_in_b=0.05, shift=DOUBLES_ERRORS),
            at_most=0.05,
            policy=BY_GENDER_TOO,
        ),
        _cleared("harmed_in_another_split", sets.harmed_in_another_split, at_most=0.05),
        _cleared(
            "tail_beyond_the_threshold, without a word",
            sets.tail_beyond_the_threshold,
            counts=is_cleared_without_a_word,
            at_most=0.05,
        ),
    ],
    "A detector inside the band is cleared": [
        _cleared("fair_large", _fair(sets.LARGE), at_least=0.4),
        _cleared("fair_large, by gender and generator too", _LARGE_SUBGROUPS, policy=BY_GENDER_TOO),
        _cleared(
            "fair_large, with a warning of a stricter threshold",
            _fair(sets.LARGE),
            counts=is_warned_of_a_stricter_threshold,
            at_most=0.05,
        ),
        _cleared("strangers_trivial_gap", _TRIVIAL_GAP),
        _cleared("fair_and_accurate", _fair(sets.ACCURATE)),
        _cleared(
            "fair_and_accurate, with negligible_gap = 0.005",
            _fair(sets.ACCURATE),
            policy=replaced(BY_GROUP, negligible_gap=0.005),
        ),
    ],
    "A gap of the promised size is found": [
        _found(
            f"{source}, {people} people, {name}",
            partial(make, design=design, shape=shape),
            at_least=0.7,
        )
        for source, make in (
            ("plan", promised.as_planned),
            ("open verdict", promised.as_an_open_verdict_says),
        )
        for people, design in ((58, BASE), (150, MEDIUM))
        for name, shape in promised.SHAPES.items()
    ],
}
