"""An EfficientNet as a graph for ONNX Runtime, written in a fraction of the time of an export.

On a CPU much of its time goes to memory, since each block widens the image sixfold. So ONNX Runtime
takes the wide channels in slices that stay in the cache from the expansion to the pooling.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from detectors.nn.tensors import Network
from detectors.system.onnx_runtime import onnxruntime

Value = str
"""The name of a node's output, or of a constant."""

INPUT: Value = "images"
_OPSET = 17
_IR_VERSION = 8


class Graph:
    def __init__(self, input_shape: Sequence[int]) -> None:
        self._input = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, input_shape)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._weights: dict[Value, Any] = {}

    @property
    def weight_bytes(self) -> int:
        return sum(4 * math.prod(weight.shape()) for weight in self._weights.values())

    def add_node(self, operator: str, *inputs: Value, **attributes: Any) -> Value:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_constant(self, array: NDArray[Any]) -> Value:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def add_weight(self, tensor: torch.Tensor) -> Value:
        """Add a constant that is handed over as it is, since serialising would copy it twice."""
        name = f"constant{len(self._constants)}"
        stub = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=tensor.shape)
        stub.data_location = TensorProto.EXTERNAL
        stub.external_data.add(key="location", value="memory")
        self._constants.append(stub)
        self._weights[name] = onnxruntime.OrtValue.ortvalue_from_numpy(tensor.contiguous().numpy())
        return name

    def compile(self, output: Value) -> Network:
        """Make a network that runs in the thread that calls it. Many threads may, at once."""
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "network", [self._input], [result], self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # In the order written, so that a node finds its input still in the cache.
        options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
        # Each network would otherwise keep scratch memory of its own for every thread.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.add_external_initializers(list(self._weights), list(self._weights.values()))
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

        def run(images: torch.Tensor) -> torch.Tensor:
            pixels = np.ascontiguousarray(images.numpy())
            return torch.from_numpy(session.run(None, {INPUT: pixels})[0])

        return run


SLICE_BYTES = 600_000
CHANNEL_STEP = 32
"""ONNX Runtime's kernels take channels in blocks."""
PIECE_BYTES = 16_000_000
"""ONNX Runtime holds three more copies of a graph's weights while it compiles them. In pieces,
each reuses the memory of the last, and touching new memory is most of the time of loading."""


@dataclass(frozen=True)
class _Features:
    value: Value
    size: tuple[int, ...]
    """Height and width."""


class Translator:
    """Translates a model whose batch norms are folded into a graph. Modules go by timm's names."""

    def __init__(self, shape: tuple[int, int, int]) -> None:
        self._count, *size = shape
        self._images = _Features(INPUT, tuple(size))
        self._graph = Graph([self._count, 3, *size])

    def translate(self, model: Any) -> Network:
        """Translate a model, and free its weights on the way."""
        pieces = []
        features = self._swish(self._apply(self._images, model.conv_stem))
        for block in chain(*model.blocks):
            if self._graph.weight_bytes > PIECE_BYTES:
                pieces.append(self._graph.compile(features.value))
                features = self._start_piece(block.conv_pw, features.size)
            features = self._add_block(features, block)
            block.to("meta")
        features = self._pool(self._swish(self._apply(features, model.conv_head)))
        head = model.classifier
        logits = self._convolve(features, head.weight[..., None, None], head.bias)
        pieces.append(self._graph.compile(self._graph.add_node("Flatten", logits.value)))
        return lambda images: reduce(lambda features, piece: piece(features), pieces, images)

    def _start_piece(self, first_layer: Any, size: tuple[int, ...]) -> _Features:
        channels = getattr(first_layer, "conv", first_layer).in_channels
        self._graph = Graph([self._count, channels, *size])
        # This pooling changes no value. It puts the input into ONNX Runtime's own layout, in
        # which a skip connection is added within the convolution, and rounds as in a whole graph.
        return _Features(self._graph.add_node("MaxPool", INPUT, kernel_shape=[1, 1]), size)

    def _add_block(self, given: _Features, block: Any) -> _Features:
        """Expand, convolve each channel, squeeze and excite, and project."""
        if hasattr(block, "conv_pwl"):
            projection, slices = (
                block.conv_pwl,
                self._slice_channels(given, block.conv_dw.out_channels),
            )
            expanded = self._expand(given, block.conv_pw, slices)
        else:
            projection, slices, expanded = block.conv_pw, [slice(None)], iter([given])
        wide, means = [], []
        for some, part in zip(slices, expanded, strict=True):
            wide.append(self._swish(self._apply(part, block.conv_dw, some)))
            means.append(self._pool(wide[-1]).value)

        squeezed = _Features(self._graph.add_node("Concat", *means, axis=1), (1, 1))
        squeezed = self._swish(self._apply(squeezed, block.se.conv_reduce))
        total = given.value if block.has_skip else None
        bias = projection.bias
        # Backwards, since the last slices are still in the cache.
        for some, part in zip(slices[::-1], wide[::-1], strict=True):
            excited = self._gate(part, self._apply(squeezed, block.se.conv_expand, some))
            share = self._convolve(excited, projection.weight[:, some], bias).value
            total = self._graph.add_node("Add", share, total) if total else share
            bias = None
        assert total is not None
        return _Features(total, wide[0].size)

    def _slice_channels(self, features: _Features, channels: int) -> list[slice]:
        fitting = SLICE_BYTES // (4 * self._count * math.prod(features.size))
        step = max(fitting // CHANNEL_STEP, 1) * CHANNEL_STEP
        return [slice(start, start + step) for start in range(0, channels, step)]

    def _expand(self, given: _Features, layer: Any, slices: list[slice]) -> Iterator[_Features]:
        """Write each slice's expansion only when it is asked for, since nodes run in that order."""
        if isinstance(layer, nn.Conv2d):
            weight: Tensor = layer.weight
        else:  # It runs along time.
            given, layer = self._add_neighbours(given), layer.conv
            weight = torch.cat(layer.weight.split(1, dim=2), dim=1)
        for some in slices:
            yield self._swish(self._convolve(given, weight[some], layer.bias[some]))

    def _add_neighbours(self, frames: _Features) -> _Features:
        """Give each frame the channels of the one before it, its own, and those of the next."""
        graph = self._graph
        before, after = (
            graph.add_node(
                "Pad", frames.value, graph.add_constant(np.array([by, 0, 0, 0, -by, 0, 0, 0]))
            )
            for by in (1, -1)
        )
        return _Features(graph.add_node("Concat", before, frames.value, after, axis=1), frames.size)

    def _apply(self, features: _Features, layer: Any, some: slice = slice(None)) -> _Features:
        """Compute some of a convolution's output channels."""
        weight = layer.weight[some]
        groups = len(weight) if layer.groups > 1 else 1
        return self._convolve(features, weight, layer.bias[some], layer.stride[0], groups)

    def _convolve(
        self,
        features: _Features,
        weight: Tensor,
        bias: Tensor | None,
        stride: int = 1,
        groups: int = 1,
    ) -> _Features:
        """Convolve with TensorFlow's padding, whose odd pixel goes at the end."""
        size = tuple(math.ceil(side / stride) for side in features.size)
        lacking = [
            max((after - 1) * stride + weight.shape[2] - before, 0)
            for before, after in zip(features.size, size, strict=True)
        ]
        pads = [lack // 2 for lack in lacking] + [lack - lack // 2 for lack in lacking]
        constants = [self._graph.add_weight(each) for each in (weight, bias) if each is not None]
        value = self._graph.add_node(
            "Conv", features.value, *constants, strides=[stride] * 2, group=groups, pads=pads
        )
        return _Features(value, size)

    def _swish(self, features: _Features) -> _Features:
        gate = self._graph.add_node("Sigmoid", features.value)
        return _Features(self._graph.add_node("Mul", features.value, gate), features.size)

    def _pool(self, features: _Features) -> _Features:
        return _Features(self._graph.add_node("GlobalAveragePool", features.value), (1, 1))

    def _gate(self, features: _Features, logits: _Features) -> _Features:
        # To broadcast, ONNX Runtime would take the features out of their layout and back again.
        graph = self._graph
        gates = graph.add_node(
            "Resize",
            graph.add_node("Sigmoid", logits.value),
            "",
            graph.add_constant(np.array([1, 1, *features.size], dtype=np.float32)),
            coordinate_transformation_mode="asymmetric",
            nearest_mode="floor",
        )
        return _Features(graph.add_node("Mul", features.value, gates), features.size)
