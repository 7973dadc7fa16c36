"""A detector's recipe: how to build it, and the key under which its scores are stored."""

from __future__ import annotations

import hashlib
import json
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from detectors.outcome import Outcome, Status
from detectors.system.files import hash_file

if TYPE_CHECKING:
    import torch

    from detectors.base import Detector

Precision = Literal["float32", "float16"]

PIPELINE_VERSION = 1
"""Raise it when a change to decoding, face finding or cropping moves any score."""


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a detector's scores.

    Cheap to make and to send to a worker: a run with nothing new to score loads no torch.
    """

    identity: str
    """Names this kind of detector in its scores' keys, and so must never change."""
    factory: str
    """`module:callable`, which takes this recipe and a device and returns the detector."""
    version: int
    """Raise it when a change to the detector's own code moves its scores."""
    weights: tuple[Path, ...] = ()
    """Every file whose content decides the scores."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    place: Mapping[str, Any] = field(default_factory=dict)
    """Settings that cannot move a score, such as paths and time limits."""
    supports_float16: bool = False
    """The detector's classifier works in half precision. Faces are always found in single."""
    is_small: bool = False
    """The detector takes little memory and keeps no state, so several processes may load it."""
    precision: Precision = "float32"
    known_hashes: tuple[str, ...] = ()
    hides_failures: bool = False
    """The detector may answer that there is no face when it has failed."""
    model: str = ""
    revision: str = ""
    """`model` and `revision` name the detector in documents. Neither is part of the key."""

    def is_final(self, outcome: Outcome) -> bool:
        """Whether an outcome may be reused. A failure can pass, so its video is tried again."""
        if outcome.status is Status.NO_FACE:
            return not self.hides_failures
        return outcome.status is not Status.ERROR

    def at(self, precision: Precision) -> Recipe:
        return replace(self, precision=precision) if self.supports_float16 else self

    def with_place(self, **more: Any) -> Recipe:
        return replace(self, place={**self.place, **more})

    def hashed(self, hash_of: Callable[[Path], str]) -> Recipe:
        """Copy the recipe with cached hashes, since hashing weights is most of an idle run."""
        return replace(self, known_hashes=tuple(map(hash_of, self.weights)))

    @cached_property
    def weight_hashes(self) -> tuple[str, ...]:
        return self.known_hashes or tuple(map(hash_file, self.weights))

    @cached_property
    def key(self) -> str:
        """The key of the scores in the store. It covers the weights' content, not their paths."""
        parts = [PIPELINE_VERSION, self.identity, self.version, self.weight_hashes, self.settings]
        parts.append(self.precision)
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def build(self, device: torch.device) -> Detector:
        detector: Detector = pkgutil.resolve_name(self.factory)(self, device)
        return detector
