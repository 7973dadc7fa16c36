"""Where an audit's inputs came from, which its tables do not tell."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from audit.model import Model
from audit.nouns import Medium
from audit.record.fields import FileName, Public, ShownAs
from audit.record.reading import Reading


class InputFile(Model):
    role: Public
    name: FileName
    sha256: Public
    detector: Public | None = None
    """The detector whose weights or code it is."""


class NoticeWithExample(str):
    """A notice that names a file or a person. No other kind of notice may."""

    without_example: str

    @classmethod
    def of(cls, statement: str, example: object) -> NoticeWithExample:
        return cls.in_two_forms(f"{statement}, such as {example}.", f"{statement}.")

    @classmethod
    def in_two_forms(cls, whole: str, without_example: str) -> NoticeWithExample:
        notice = cls(whole)
        notice.without_example = without_example
        return notice


def strip_examples(notices: Iterable[str]) -> list[str]:
    return [
        notice.without_example if isinstance(notice, NoticeWithExample) else notice
        for notice in notices
    ]


class DetectorFacts(Model):
    """Who made a detector, and how. A fact that is not known is empty."""

    kind: Public = ""
    authors: Public = ""
    licence: Public = ""
    source: Public = ""
    method: Public = ""
    training_data: Public = ""
    trained_on: tuple[Public, ...] = ()
    """Data sets, by the names under which Evenface recognises them."""
    precision: Public = ""
    model: Public = ""
    """Its published weights, its repository on the Hub, or its architecture."""
    revision: Public = ""


class Footage(Model):
    """What the video files themselves are like."""

    files: int
    megabytes: float
    formats: dict[Public, int]
    """Codec, size and rate, with the number of files."""
    duplicates: int
    """Files whose content is that of an earlier one."""
    duplicates_across_splits: int


class Provenance(Model):
    title: Public = "Bias audit"
    about: Public = ""
    """Shown at the top of every document: credits, or that the people are synthetic."""
    medium: Medium = "video"
    inputs: list[InputFile] = Field(default_factory=list)
    notices: Annotated[list[str], ShownAs("notices_without_examples")] = Field(default_factory=list)
    """What was left out, joined or assumed while reading."""
    notices_without_examples: list[Public] = Field(default_factory=list)
    reading: Reading | None = None
    """None in the records of releases that kept none."""
    dataset: Public | None = None
    """The name of the data set, if Evenface knows it."""
    sampled_from: int | None = None
    """The videos of the whole set, if only a sample was audited."""
    footage: Footage | None = None
    detectors: dict[Public, DetectorFacts] = Field(default_factory=dict)
    conditions: dict[Public, Public] = Field(default_factory=dict)
    """What each stress condition does to a video."""
    probes: tuple[Public, ...] = ()
    """The conditions that were made only to find causes, on a sample."""

    def files_of(self, detector: str) -> list[InputFile]:
        return [file for file in self.inputs if file.detector == detector]
