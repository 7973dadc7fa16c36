"""ONNX Runtime, kept from reporting to its maker. Import it from here and nowhere else."""

import os

# Its official builds send usage events by default, and read this only as they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()  # Older builds for Windows ignore the variable.

__all__ = ["onnxruntime"]
