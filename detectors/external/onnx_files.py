"""The files in which an ONNX model keeps its weights, apart from itself."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from detectors.errors import DetectorError


def external_files(model: Path) -> list[Path]:
    """List every file that a model names, in any graph, constant or function."""
    import onnx  # Slow to import, and few runs need it.
    from google.protobuf.message import DecodeError

    try:
        content = onnx.load_model(model, format="protobuf", load_external_data=False)
    except DecodeError:
        return []  # The runtime has a format of its own too, and will say if it is neither.
    files = [model.parent / name for name in sorted(set(_locations(content)))]
    for file in files:
        if not file.is_file():
            raise DetectorError(f"{model} keeps weights in {file}, which is missing. Put it there.")
    return files


def _locations(message: Any) -> Iterator[str]:
    if message.DESCRIPTOR.name == "TensorProto":
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            messages = [value] if hasattr(value, "ListFields") else value
            for inner in messages:
                yield from _locations(inner)
