"""One detector's answers beside all that can speak for or against the way they were read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from audit.inputs.data import as_names
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.p_values import fisher_p
from audit.stats.weights import Weights
from evenface.readers.doubts import Choice, choose
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Check, Conventions
from evenface.readers.scores.answers import Answers
from evenface.readers.scores.columns import split_heading

MOST_LEVELS = 4
"""A column with more values than this holds no decision and no truth."""
RELATED = 1e-4
"""An unrelated column goes with the label less often than this."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Every array covers the rows that have a score and are of a labelled video in the audit."""

    answers: Answers
    table_name: str
    conventions: Conventions
    is_one_of_several: bool
    threshold: float | None
    """From 0 to 1, if the user has stated it."""
    has_target_fpr: bool
    stated: Floats
    score: Floats
    fake: Bools
    weights: Weights
    video: Ints
    person: Ints
    groups: Mapping[str, Bools]
    """The members of each audited group, by a phrase such as `gender F`."""
    others: pd.DataFrame

    @property
    def subject(self) -> str:
        """The scores, as a message names them."""
        whose = f"{self.answers.detector}'s" if self.is_one_of_several else "the"
        return f"{whose} scores in {self.table_name}"

    def scoped(self, value: str) -> str:
        """Write a setting so that it holds for this detector alone."""
        return f"{self.answers.detector}={value}" if self.is_one_of_several else value

    def choose_failure(self, condition: str, heading: str, values: Iterable[str]) -> Choice:
        """Offer to take these values of another column for this detector's failures."""
        whose = f"{self.answers.detector}:" if self.is_one_of_several else ""
        return Choice(condition, [("no_answer_if", f"{whose}{heading}={each}") for each in values])

    def is_headed(self, heading: str, pattern: str) -> bool:
        """Match a heading, without the keys above it or the words that name this detector."""
        own = split_heading(self.answers.heading) if self.is_one_of_several else ()
        last = heading.rpartition(".")[2]
        bare = "_".join(word for word in last.split("_") if word not in own)
        return bool(re.fullmatch(pattern, last) or re.fullmatch(pattern, bare))

    def is_as_is(self, check: Check) -> bool:
        return self.conventions.is_as_is(check, self.answers.detector)

    def choose_as_is(self, check: Check, condition: str) -> Choice:
        return choose(condition, as_is=self.scoped(check))

    @cached_property
    def few_valued(self) -> dict[str, pd.Series[str]]:
        """The unused columns that could hold a decision or the truth, as text."""
        found: dict[str, pd.Series[str]] = {}
        for heading, column in self.others.items():
            if column.head(1000).nunique() <= 5 * MOST_LEVELS:  # Each may have a few spellings.
                text = as_names(cells.unify_spellings(column))
                found |= {str(heading): text} if 2 <= text.nunique() <= MOST_LEVELS else {}
        return found

    def follows_label(self, column: pd.Series[str]) -> bool:
        """Tell whether each of a column's values is only real or only fake."""
        return bool((pd.Series(self.fake).groupby(column).nunique() == 1).all())

    def goes_with_label(self, column: pd.Series[str]) -> bool:
        """Tell whether a column of two values goes with the label beyond chance."""
        counts = pd.crosstab(column, self.fake).to_numpy()
        if counts.shape != (2, 2):
            return False
        fakes, videos = counts[:, 1].tolist(), counts.sum(axis=1).tolist()
        return fisher_p(fakes[0], videos[0], fakes[1], videos[1]) < RELATED
