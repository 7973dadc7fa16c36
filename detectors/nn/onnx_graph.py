"""Writing a network for ONNX Runtime node by node, in a fraction of the time of an export."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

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

    def node(self, operator: str, *inputs: Value, **attributes: Any) -> Value:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, array: NDArray[Any]) -> Value:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, tensor: torch.Tensor) -> Value:
        """Add a constant that is handed over as it is, since serialising would copy it twice."""
        name = f"constant{len(self._constants)}"
        stub = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=tensor.shape)
        stub.data_location = TensorProto.EXTERNAL
        stub.external_data.add(key="location", value="memory")
        self._constants.append(stub)
        self._weights[name] = onnxruntime.OrtValue.ortvalue_from_numpy(tensor.contiguous().numpy())
        return name

    def compiled(self, output: Value) -> Network:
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
