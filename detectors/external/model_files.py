"""What a model's files say without running it: its outputs, its labels and its weight files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from detectors.errors import DetectorError

USE_MAKERS_CODE = "Run it as a Python class or a command, with its maker's code."


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    if not (folder / name).is_file():
        return {}  # Loading the model says what is missing.
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise DetectorError(
            f"{folder} has a {name} that cannot be read. Download the model again."
        ) from error


def refuse_own_code(name: str, folder: Path, *, uses_its_processor: bool) -> None:
    """Refuse a model for which transformers would put a stock class in place of its maker's."""
    files = ["config.json", *["preprocessor_config.json"] * uses_its_processor]
    for file in files:
        for key in sorted({"auto_map", "custom_pipelines"} & read_config(folder, file).keys()):
            raise DetectorError(
                f"{name} needs its maker's own code ({key} in {file}), which Evenface does not "
                f"run. Without it, the scores would be another model's. {USE_MAKERS_CODE}"
            )


def read_labels(folder: Path) -> list[str]:
    labels = read_config(folder).get("id2label") or {}
    try:
        return [str(labels[number]) for number in sorted(labels, key=int)]
    except (ValueError, TypeError, LookupError) as error:
        raise DetectorError(
            f"{folder} has a config.json that cannot be read. Download the model again."
        ) from error


def read_output_kind(name: str, folder: Path) -> str:
    """Say what the model's outputs are, as transformers' own pipeline takes them."""
    problem_type = read_config(folder).get("problem_type")
    if problem_type == "regression":
        raise DetectorError(
            f"{name} is a regression model, whose output need not be a logit or a probability. "
            'If its maker says that it is one, declare it with kind = "huggingface" and '
            f'outputs = "logits" or "probabilities". Otherwise: {USE_MAKERS_CODE}'
        )
    return "multi_label" if problem_type == "multi_label_classification" else "logits"


_FAKE = (
    r"(deep ?)?fakes?|ai|ai generated|artificial|synthetic|generated|manipulated|forged|forgery"
    r"|spoof(ed)?|cloned|synthesi[sz]ed"
)
_REAL = r"reals?|realism|authentic|genuine|original|pristine|bona ?fide|human|natural|live"
_NOT = r"(not|non|no) ?"


def interpret_label(label: str) -> str | None:
    """Read `0_Fake images` as fake and `not-fake` as real. None for `LABEL_0` and the like."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", label).lower())
    said = " ".join(w for w in words if not re.fullmatch("(image|face|video|photo)s?", w))
    if re.fullmatch(f"{_FAKE}|{_NOT}({_REAL})", said):
        return "fake"
    return "real" if re.fullmatch(f"{_REAL}|{_NOT}({_FAKE})", said) else None


def infer_output(name: str, labels: list[str]) -> dict[str, int]:
    """Give `fake_output`, or `real_output` if there are several kinds of fake."""
    meanings = list(map(interpret_label, labels))
    if meanings.count("fake") == 1 and None not in meanings:
        return {"fake_output": meanings.index("fake")}
    if meanings.count("real") == 1 and None not in meanings:
        return {"real_output": meanings.index("real")}
    raise DetectorError(
        f"The labels of {name} do not say which output is real and which fake: {_quote(labels)}. "
        "Find out from its makers, and state it with --fake-output, or with fake_output in "
        "audit.toml."
    )


def check_output(name: str, labels: list[str], meaning: str, index: int) -> None:
    """Refuse a stated output that the labels contradict, which would reverse every finding."""
    meanings = list(map(interpret_label, labels))
    if index >= len(labels) or meanings[index] == meaning:
        return
    if meanings[index] is not None or (len(labels) == 2 and meaning in meanings):
        raise DetectorError(
            f"{name}: {meaning}_output = {index} contradicts the model's own labels, which are "
            f"{_quote(labels)}. Leave it out. If the labels are wrong, correct them in a copy of "
            "the model's folder, and name that as weights."
        )


def _quote(labels: list[str]) -> str:
    shown = ", ".join(f"{number}: {label[:40]!r}" for number, label in enumerate(labels[:6]))
    return (shown or "it has none") + (f" and {len(labels) - 6:,} more" if len(labels) > 6 else "")


def list_external_files(model: Path) -> list[Path]:
    """List every file that a model names, in any graph, constant or function."""
    names = set(_find_external_locations(_load_graph(model)))
    files = [model.parent / name for name in sorted(names)]
    for file in files:
        if not file.is_file():
            raise DetectorError(f"{model} keeps weights in {file}, which is missing. Put it there.")
    return files


def require_output(model: Path, stated: str | None) -> None:
    """Check the stated output without a runtime, which a run on stored scores never loads."""
    if names := [output.name for output in _load_graph(model).graph.output]:
        choose_output(model, names, stated)


def choose_output(model: Path, names: Sequence[str], stated: str | None) -> str:
    """Return the output to use. Among several none is guessed: the first is often features."""
    if stated in names or (stated is None and len(names) == 1):
        return stated or names[0]
    lacking = f"has no output {stated!r}" if stated else "has several outputs"
    raise DetectorError(
        f"{model} {lacking}. Name the one that is meant in audit.toml, as in "
        f'output = "{names[-1]}". It has: {", ".join(names[:12])}.'
    )


def _load_graph(model: Path) -> Any:
    import onnx  # Slow to import, and few runs need it.
    from google.protobuf.message import DecodeError

    try:
        return onnx.load_model(model, format="protobuf", load_external_data=False)
    except DecodeError:
        return onnx.ModelProto()  # The runtime has a format of its own, and says if it is neither.


def _find_external_locations(message: Any) -> Iterator[str]:
    if message.DESCRIPTOR.name == "TensorProto":
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            messages = [value] if hasattr(value, "ListFields") else value
            for inner in messages:
                yield from _find_external_locations(inner)
