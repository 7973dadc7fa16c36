"""The forms that declare a detector, one for each kind."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from detectors.builtin.catalogue import BUILT_IN, spec_of
from detectors.declaration import Declaration
from evenface.readers.settings import Settings
from evenface.web.setup.edits import parse_value


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    example: str = ""
    kind: str = "text"
    """As `parse_value` takes it."""
    is_needed: bool = True

    def show(self, stated: Declaration) -> str:
        """Give the declared value as the field's text."""
        value = getattr(stated, self.key) if self.key in stated.model_fields_set else None
        if isinstance(value, dict):
            return "; ".join(f"{name}: {text}" for name, text in value.items())
        if isinstance(value, list | tuple):
            return shlex.join(value) if self.kind == "a command" else "; ".join(map(str, value))
        return "" if value is None else str(value)


@dataclass(frozen=True)
class DetectorForm:
    title: str
    fields: tuple[Field, ...]
    needs_pictures: bool = True

    def read(self, form: Mapping[str, str]) -> Settings:
        given = {each.key: parse_value(each.kind, form.get(each.key, "")) for each in self.fields}
        return {key: value for key, value in given.items() if value is not None}


THRESHOLD = Field("threshold", "Threshold, from 0 to 1", "0.5", "a number", is_needed=False)

FORMS: dict[str, DetectorForm] = {
    **{
        name: DetectorForm(
            f"{name}: {spec.about}",
            (
                Field(
                    "weights",
                    "File or folder of weights",
                    "the published ones" if spec.files else "",
                    is_needed=not spec.files,
                ),
            ),
        )
        for name, spec in BUILT_IN.items()
    },
    "huggingface": DetectorForm(
        "An image classifier on the Hugging Face Hub",
        (
            Field("model", "Repository", "organisation/model"),
            Field(
                "fake_output", "Output that means fake, from 0", "by its labels", "a number", False
            ),
        ),
    ),
    "onnx": DetectorForm(
        "An image classifier in an ONNX file",
        (
            Field("weights", "File", "model.onnx"),
            Field("size", "Side of its input, in pixels", "224", "a number"),
            Field("mean", "Mean of red, green and blue", "0.485; 0.456; 0.406", "numbers"),
            Field("std", "Their standard deviations", "0.229; 0.224; 0.225", "numbers"),
            Field("outputs", "It gives logits or probabilities", "logits"),
            Field("fake_output", "Output that means fake, from 0", "1", "a number"),
        ),
    ),
    "python": DetectorForm(
        "Your own Python class",
        (Field("object", "Class whose score(path) gives P(fake)", "mine.py:Detector"),),
        needs_pictures=False,
    ),
    "command": DetectorForm(
        "Your own program",
        (
            Field(
                "command",
                'Command that answers each line {"video": …} with {"video": …, "score": …}',
                "python3 serve.py",
                "a command",
            ),
        ),
        needs_pictures=False,
    ),
    "http": DetectorForm(
        "A vendor's service",
        (
            Field("url", "Address", "https://api.example.org/detect"),
            Field("file_field", "Form field that takes the file", "media"),
            Field("score", "Place of the score in its JSON reply", "result.score"),
            Field("scale", "Scale of that score", "probability, or such as 0:100", is_needed=False),
            Field(
                "headers",
                "Header, with ${NAME} for a key in your environment",
                "Authorization: Bearer ${KEY}",
                "a header",
                False,
            ),
            Field("max_calls", "Most calls in one run", "no limit", "a number", False),
        ),
        needs_pictures=False,
    ),
    "fakefinder": DetectorForm(
        "A FakeFinder server", (Field("url", "Address", "http://localhost:5000"),)
    ),
}


def list_editable_fields(name: str, stated: Declaration) -> list[Field]:
    """List a declared detector's fields. Headers are left out, since one may hold a key."""
    kind = stated.kind or name
    form = FORMS.get(kind.partition(":")[0].lower() if spec_of(kind) else kind)
    fields = form.fields if form else ()
    return [*(each for each in fields if each.key not in ("headers", "url")), THRESHOLD]
