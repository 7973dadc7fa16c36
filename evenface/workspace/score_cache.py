"""Which stored outcomes are reused, and which new ones are stored."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from detectors.video.conditions import Condition
from evenface.errors import InputError
from evenface.workspace.store import Store

FILE_CHANGED = Outcome(Status.ERROR, detail="the file was changed during scoring; score it again")


class ScoreCache:
    """The outcomes of some recipes under one condition, by the hash of each video.

    The videos must have been hashed by this `store`. `afresh`, no stored outcome is reused.
    """

    def __init__(
        self,
        store: Store,
        recipes: Iterable[Recipe],
        condition: Condition | None,
        *,
        afresh: bool = False,
    ) -> None:
        self._store = store
        self._recipes = {recipe.key: recipe for recipe in recipes}
        self._condition = "" if condition is None else condition.key
        self._known = {
            key: {} if afresh else self._stored(recipe) for key, recipe in self._recipes.items()
        }

    def lacking(self, video_sha256: str) -> tuple[str, ...]:
        """Give the keys of the recipes that have yet to see a video."""
        return tuple(key for key, known in self._known.items() if video_sha256 not in known)

    def outcome(self, recipe: Recipe, video_sha256: str) -> Outcome:
        return self._known[recipe.key][video_sha256]

    def add(self, path: Path, video_sha256: str, outcomes: Mapping[str, Outcome]) -> None:
        """Take one video's new outcomes, by recipe, and store those that can be trusted later."""
        if self._store.touched_since_hashed(path):
            outcomes = dict.fromkeys(outcomes, FILE_CHANGED)
        lasting = {}
        for key, outcome in outcomes.items():
            self._require_same_weights(self._recipes[key])
            self._known[key][video_sha256] = outcome
            if self._recipes[key].is_final(outcome):
                lasting[key] = outcome
        self._store.save(video_sha256, lasting, self._condition)

    def _stored(self, recipe: Recipe) -> dict[str, Outcome]:
        stored = self._store.outcomes(recipe.key, self._condition)
        return {video: outcome for video, outcome in stored.items() if recipe.is_final(outcome)}

    def _require_same_weights(self, recipe: Recipe) -> None:
        """A restarted worker loads them anew, and one audit would then be of two models."""
        for path, sha256 in zip(recipe.weights, recipe.weight_hashes, strict=True):
            if not path.is_file() or self._store.content_hash(path) != sha256:
                raise InputError(
                    f"{path} was changed during scoring. Run this again, to score with it as it "
                    "is now."
                )
