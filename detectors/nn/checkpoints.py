"""Loading torch checkpoints: without running their code, and with every weight accounted for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from detectors.errors import DetectorError

State = dict[str, torch.Tensor]
ModuleT = TypeVar("ModuleT", bound=nn.Module)

_SCALAR = np.float64(0).__reduce__()[0]
# Training scripts store their best loss as a NumPy number, under NumPy 1's or 2's module name.
_NUMPY_NUMBERS: list[Any] = [
    _SCALAR,
    (_SCALAR, "numpy.core.multiarray.scalar"),
    np.dtype,
    np.dtypes.Float64DType,
    np.dtypes.Float32DType,
]
_UNPICKLING = threading.Lock()
"""Torch keeps one list of what may be unpickled, for all threads."""


def read_state(path: Path) -> State:
    """Read the tensors of a checkpoint, out of any `state_dict` wrapper and `module.` prefix."""
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            stored: Any = load_file(path)
        else:
            with _UNPICKLING, torch.serialization.safe_globals(_NUMPY_NUMBERS):
                stored = torch.load(path, map_location="cpu", weights_only=True)
        state = stored.get("state_dict", stored)
        return {name.removeprefix("module."): tensor for name, tensor in state.items()}
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise DetectorError(
            f"{path} is cut off, or is not a checkpoint of plain weights. Get the file again. "
            "Evenface does not load checkpoints that hold code: save the state_dict alone."
        ) from error


class _SkipInitialisation(TorchFunctionMode):
    """Skips drawing weights. Torch emulates that even on the meta device, and slowly."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if getattr(func, "__module__", None) == nn.init.__name__ and kwargs:
            return kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def _build_without_weights(build: Callable[[], ModuleT]) -> ModuleT:
    with torch.device("meta"), _SkipInitialisation():
        return build()


def load_into(
    build: Callable[[], ModuleT],
    path: Path,
    what: str,
    adapt: Callable[[State], Mapping[str, torch.Tensor]] = dict,
    *,
    quick: bool = True,
) -> ModuleT:
    """Load the model in evaluation mode and float32. Nothing keeps a random initial value.

    `quick` builds it without weights, which only works if its checkpoint holds all its buffers.
    """
    state = dict(adapt(read_state(path)))
    model = _build_without_weights(build) if quick else build()
    expected = model.state_dict()
    # Batch counters take no part in inference, and files cast to fp16 may have overflowed them.
    state |= {k: torch.tensor(0) for k in expected if k.endswith("num_batches_tracked")}
    shapes = {name: getattr(value, "shape", None) for name, value in state.items()}
    problems = {
        "lacks": expected.keys() - state.keys(),
        "has the unexpected": state.keys() - expected.keys(),
        "has another shape for": {
            k for k, v in expected.items() if shapes.get(k, v.shape) != v.shape
        },
    }
    for problem, names in problems.items():
        if names:
            more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            raise DetectorError(f"{path} is not {what}: it {problem} {min(names)}{more}.")
    model.load_state_dict({k: v.to(expected[k].dtype) for k, v in state.items()}, assign=True)
    return model.eval()
