"""What the front door knows of an audit's inputs, and the tables do not."""

from __future__ import annotations

from pydantic import Field

from audit.model import Model


class InputFile(Model):
    role: str
    name: str
    sha256: str


class DetectorFacts(Model):
    """What is not known is empty."""

    kind: str = ""
    authors: str = ""
    licence: str = ""
    source: str = ""
    method: str = ""
    training_data: str = ""
    trained_on: tuple[str, ...] = ()
    """Data sets, by the names under which Evenface recognises them."""
    precision: str = ""


class Footage(Model):
    """What the video files themselves are like."""

    files: int
    megabytes: float
    formats: dict[str, int]
    """Codec, size and rate, with the number of files."""
    duplicates: int
    """Files whose content is that of an earlier one."""
    duplicates_across_splits: int


class Provenance(Model):
    title: str = "Bias audit"
    about: str = ""
    """Shown at the top of every document: credits, or that the people are synthetic."""
    inputs: list[InputFile] = Field(default_factory=list)
    notices: list[str] = Field(default_factory=list)
    """What was left out, joined or assumed while reading."""
    dataset: str | None = None
    """If it is a known one."""
    footage: Footage | None = None
    detectors: dict[str, DetectorFacts] = Field(default_factory=dict)
    conditions: dict[str, str] = Field(default_factory=dict)
    """What each stress condition does to a video."""
