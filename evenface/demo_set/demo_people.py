"""The people that a demo set is made of."""

from __future__ import annotations

from dataclasses import dataclass

from audit.inputs.policy import Attribute
from detectors.video.decode import Pixels


@dataclass(frozen=True, eq=False)
class Subject:
    person: str
    portraits: list[Pixels]
    labels: dict[str, str]
    split: str | None = None


@dataclass(frozen=True, eq=False)
class DemoPeople:
    subjects: list[Subject]
    attributes: dict[str, Attribute]
    title: str
    about: str
    clips_each: int
    """How many real clips show each person, and how many fakes use each as the body."""
