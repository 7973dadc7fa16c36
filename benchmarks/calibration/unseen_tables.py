"""The worlds of an author who had not seen the rule, with the targets that were set beforehand."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import pandas as pd
from numpy.random import Generator

from audit.inputs.data import AuditData
from benchmarks.calibration import unseen_sets as sets
from benchmarks.calibration.challenge_tables import (
    BY_GENDER_TOO,
    is_cleared,
    is_cleared_without_a_word,
)
from benchmarks.calibration.designs import DETECTOR
from benchmarks.calibration.worlds import BY_GROUP, Rows, World, fails
from evenface.readers.audit_data import DataReader


def _read(make: Callable[[Generator], pd.DataFrame], rng: Generator) -> AuditData:
    return DataReader().scores(make(rng).assign(detector=DETECTOR))


def _names_c_as_wrongly_accused(rows: Rows) -> bool:
    return any(r.verdict == "fail" and (r.worse_off, r.measure) == ("C", "fpr_ratio") for r in rows)


def _fails_in_more_than_mean_scores(rows: Rows) -> bool:
    return fails([row for row in rows if row.measure != "tp_score_diff"])


def _names_b_or_d(rows: Rows) -> bool:
    return any(row.verdict == "fail" and row.group in ("B", "D") for row in rows)


_DECOY = partial(_read, sets.gap_beside_a_noisy_decoy)
_world = partial(World, policy=BY_GROUP)

UNSEEN: dict[str, list[World]] = {
    "In a world that was written without seeing the rule": [
        _world(
            "equal_rates_borne_by_a_few fails",
            partial(_read, sets.equal_rates_borne_by_a_few),
            fails,
            at_most=0.05,
        ),
        _world(
            "equal_rates_with_star_donors fails",
            partial(_read, sets.equal_rates_with_star_donors),
            fails,
            at_most=0.05,
            policy=BY_GENDER_TOO,
        ),
        _world(
            "equal_rates_with_star_donors fails, leaving out `tp_score_diff`",
            partial(_read, sets.equal_rates_with_star_donors),
            _fails_in_more_than_mean_scores,
            policy=BY_GENDER_TOO,
        ),
        _world(
            "harm_to_bodies_on_one_method is cleared",
            partial(_read, sets.harm_to_bodies_on_one_method),
            is_cleared,
            at_most=0.05,
            is_large=True,
        ),
        _world(
            "harm_to_a_thin_intersection is cleared",
            partial(_read, sets.harm_to_a_thin_intersection),
            is_cleared,
            at_most=0.05,
            policy=BY_GENDER_TOO,
            is_large=True,
        ),
        _world(
            "harm_to_a_thin_intersection is cleared, with no word of subgroups",
            partial(_read, sets.harm_to_a_thin_intersection),
            is_cleared_without_a_word,
            policy=BY_GENDER_TOO,
            is_large=True,
        ),
        _world("gap_beside_a_noisy_decoy is found", _DECOY, _names_c_as_wrongly_accused, 0.7),
        _world("gap_beside_a_noisy_decoy names a decoy", _DECOY, _names_b_or_d, at_most=0.05),
    ]
}
