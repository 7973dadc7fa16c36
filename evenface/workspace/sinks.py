"""Sinks, which hold one recipe's results: they reuse the stored ones, and store the new ones.

Those of scores and of measurements are here. That of embeddings is in `match_tables`, and that of
a service's replies in `scoring.services`.
"""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

import pandas as pd

from audit.nouns import Nouns
from detectors.measurements.catalogue import MEASUREMENTS, MEASURING_RECIPE
from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from detectors.video.conditions import Condition
from evenface.errors import InputError

if TYPE_CHECKING:  # The store imports `match_tables`, which imports this.
    from evenface.workspace.store import Store

log = logging.getLogger("evenface")

ABSENT = Outcome(Status.UNREADABLE, detail="the file is missing or cannot be opened")

Results = TypeVar("Results")


class Sink(ABC, Generic[Results]):
    """The results of one recipe under one condition, by the hash of each video."""

    activity: ClassVar[str]
    """What the progress bar calls the work, as in "Scoring"."""

    def __init__(self, recipe: Recipe, condition: Condition | None) -> None:
        self.recipe = recipe
        self.condition = condition
        self._key = recipe.key, "" if condition is None else condition.key

    @abstractmethod
    def lacks(self, sha256: str) -> bool:
        """Say whether the recipe has yet to be run on this video."""

    @abstractmethod
    def add(self, path: Path, sha256: str, outcome: Outcome) -> None:
        """Take a video's new outcome, and store it if a later run may reuse it."""

    @abstractmethod
    def results(self, hashes: Sequence[str | None]) -> Results:
        """Return the results on these videos, in order. One without a hash could not be read."""

    def fetch(self) -> None:
        """Get the results that are made in this process, and not by a worker."""

    def announce(self, lacking: int, done: int, nouns: Nouns) -> None:
        """Log how many videos the sinks of this activity have left for the workers."""


class ScoreSink(Sink[list[Outcome]]):
    """The scores of a detector that the workers run.

    With `rescore`, no stored score is reused. `before_storing` is called before each new one.
    """

    activity = "Scoring"

    def __init__(
        self,
        store: Store,
        recipe: Recipe,
        condition: Condition | None,
        *,
        rescore: bool,
        before_storing: Callable[[], None],
    ) -> None:
        super().__init__(recipe, condition)
        self._store = store
        self._before_storing = before_storing
        stored = {} if rescore else store.outcomes(*self._key)
        self._known = {sha256: each for sha256, each in stored.items() if recipe.is_final(each)}

    def lacks(self, sha256: str) -> bool:
        return sha256 not in self._known

    def add(self, path: Path, sha256: str, outcome: Outcome) -> None:
        self._before_storing()
        self._require_same_weights()
        self._known[sha256] = outcome
        if self.recipe.is_final(outcome):
            self._store.save_outcome(*self._key, sha256, outcome)

    def results(self, hashes: Sequence[str | None]) -> list[Outcome]:
        return [self._known[sha256] if sha256 else ABSENT for sha256 in hashes]

    def announce(self, lacking: int, done: int, nouns: Nouns) -> None:
        log.info("%s to score, %d already scored.", nouns.count_items(lacking), done)

    def _require_same_weights(self) -> None:
        """Refuse changed weights. A restarted worker loads them, which would mix two models."""
        for path, sha256 in zip(self.recipe.weights, self.recipe.weight_hashes, strict=True):
            if not path.is_file() or self._store.hash_file(path) != sha256:
                raise InputError(
                    f"{path} was changed during scoring. Run this again, to score with it as it "
                    "is now."
                )


class MeasurementSink(Sink[pd.DataFrame]):
    """The videos' measurements. Its results have a column for each measurement."""

    activity = "Measuring"

    def __init__(self, store: Store, condition: Condition | None) -> None:
        super().__init__(MEASURING_RECIPE, condition)
        self._store = store
        self._known = store.read_measurements(*self._key)
        self._has_warned = False

    def lacks(self, sha256: str) -> bool:
        return sha256 not in self._known

    def add(self, path: Path, sha256: str, outcome: Outcome) -> None:
        if self.recipe.is_final(outcome):
            self._known[sha256] = dict(outcome.values)
            self._store.save_measurements(*self._key, sha256, self._known[sha256])
        elif not self._has_warned:
            log.warning("Some videos were not measured, such as %s: %s", path, outcome.detail)
            self._has_warned = True

    def results(self, hashes: Sequence[str | None]) -> pd.DataFrame:
        rows = [self._known.get(sha256 or "", {}) for sha256 in hashes]
        return pd.DataFrame(rows, range(len(rows)), list(MEASUREMENTS), dtype="float64")

    def announce(self, lacking: int, done: int, nouns: Nouns) -> None:
        if lacking:
            log.info("%s to measure.", nouns.count_items(lacking))
