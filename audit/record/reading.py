"""How the user's tables were read: what each column and each special value was taken for."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from audit.model import Model
from audit.record.fields import FileName, Public
from audit.record.scales import OwnScale


class TableReading(Model):
    role: Public
    name: FileName
    columns: dict[Public, Public]
    """What each column that is used was taken for, by the file's heading."""
    unused: tuple[Public, ...] = ()
    labels: dict[Public, Literal["real", "fake"]] = Field(default_factory=dict)
    """What each value of its label column means."""


class DetectorReading(Model):
    name: Public
    scale: Public
    """As `--scale` states it."""
    higher_means: Literal["fake", "real"]
    gives_decisions: bool
    threshold: float | None
    """On the detector's own scale. None if it is set by a false positive rate."""
    threshold_source: Literal["default", "stated", "target_fpr", "decisions", "eer"]
    decision_column: Public | None = None
    """The column that shows the threshold, or the class that the score is the confidence in."""
    no_answer_if: tuple[str, ...] = ()
    """The values that count as no answer, besides an empty score and a status that is not ok."""
    unanswered: int = 0


class AttributeReading(Model):
    name: Public
    groups: tuple[Public, ...] = ()
    """Empty for a number, and where there are so many that some are pooled."""
    no_label: dict[Public, int] = Field(default_factory=dict)
    """The values that count as no label, with the number of cells that have each."""
    spellings: dict[Public, Public] = Field(default_factory=dict)
    """The values that count as another."""


class Reading(Model):
    tables: tuple[TableReading, ...] = ()
    detectors: tuple[DetectorReading, ...] = ()
    attributes: tuple[AttributeReading, ...] = ()
    independent: bool = False
    """Whether the user states that every video without ids shows another person."""
    likely_person: Public | None = None
    """The word of the file names that seems to name the person, in a set without ids."""
    as_is: tuple[Public, ...] = ()
    """The checks of the reading that the user has overruled."""

    def detector(self, name: str) -> DetectorReading | None:
        return next((each for each in self.detectors if each.name == name), None)


def find_scale(reading: Reading | None, detector: str) -> OwnScale:
    """Give a detector's own scale. Without a reading, it is the one from 0 to 1."""
    read = reading.detector(detector) if reading else None
    return OwnScale(read.scale) if read else OwnScale()
