"""Making a loaded network quicker without changing what it computes.

It is for the architectures that ship with Evenface, whose modules are declared in the order in
which they run. The parity tests hold it to the originals.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import TypeVar

import torch
from timm.layers import Conv2dSame, pad_same  # type: ignore[attr-defined]
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

ModuleT = TypeVar("ModuleT", bound=nn.Module)

_ACTIVATIONS: dict[type, str] = {nn.Identity: "none", nn.SiLU: "swish", nn.ReLU: "relu"}


def for_inference(model: ModuleT, device: torch.device, precision: str = "float32") -> ModuleT:
    """Fuse a model's layers, and move it to a device and a precision.

    It then takes its input in that precision. It can no longer be trained or saved.
    """
    packing = device.type == "cpu" and _has_onednn()
    for parent in list(model.requires_grad_(False).modules()):
        parts = [(n, m) for n, m in parent.named_children() if not isinstance(m, nn.Identity)]
        for (name, part), (next_name, following) in pairwise(parts):
            if isinstance(following, nn.BatchNorm2d):
                # A convolution may lie inside a module that only reshapes for it.
                owner, key = (parent, name) if isinstance(part, nn.Conv2d) else (part, "conv")
                folded = fuse_conv_bn_eval(getattr(owner, key), following)
                activation = getattr(following, "act", nn.Identity())
                if packing:
                    folded = _Packed(folded, _ACTIVATIONS[type(activation)])
                setattr(owner, key, folded)
                setattr(parent, next_name, nn.Identity() if packing else activation)
    if packing:
        _pack_lone_convolutions(model)
    dtype = getattr(torch, precision)
    return model.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def _pack_lone_convolutions(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, part in parent.named_children():
            if type(part) is nn.Conv2d and part.kernel_size == (3, 3):
                setattr(parent, name, _Packed(part, "none"))


@cache
def _has_onednn() -> bool:
    """Try the operators out. They are private, so another torch may have changed them."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    with torch.inference_mode(), torch.random.fork_rng(devices=[]):
        convolution = nn.Conv2d(8, 8, 3, stride=2, padding=1, device="cpu")
        images = torch.randn(1, 8, 9, 9).contiguous(memory_format=torch.channels_last)
        try:
            return all(
                torch.allclose(
                    _Packed(convolution, name)(images), activation()(convolution(images)), atol=1e-4
                )
                for activation, name in _ACTIVATIONS.items()
            )
        except (AttributeError, RuntimeError, TypeError):
            return False


class _Packed(nn.Module):
    """A convolution and its activation in one pass, on weights that are laid out for it once.

    These are the operators that `torch.compile` would pick, without its need for a C++ compiler.
    """

    def __init__(self, convolution: nn.Conv2d, activation: str) -> None:
        super().__init__()
        self._weight = convolution.weight.detach()
        self._bias = None if convolution.bias is None else convolution.bias.detach()
        self._shape = (
            convolution.padding,
            convolution.stride,
            convolution.dilation,
            convolution.groups,
        )
        self._same = isinstance(convolution, Conv2dSame)
        self._activation = activation

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        weight = self._weight
        operators = torch.ops.mkldnn
        if self._same:
            images = pad_same(images, list(weight.shape[2:]), list(self._shape[1]))
        if not weight.is_mkldnn:  # The best layout depends on the input's size.
            weight = operators._reorder_convolution_weight(weight, *self._shape, images.shape)
            self._weight = weight
        result: torch.Tensor = operators._convolution_pointwise(
            images, weight, self._bias, *self._shape, self._activation, [], None
        )
        return result
