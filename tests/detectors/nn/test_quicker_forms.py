"""Each quicker form of a network, against torch's plain one."""

import os
import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
from torch import nn

from benchmarks.stand_ins import seed_weights
from detectors.builtin.ntech.networks import _AlongTime
from detectors.nn.acceleration import Winograd, accelerate, optimise, use_winograd
from detectors.nn.tensors import stack_crops

CPU = torch.device("cpu")
GPU = torch.device("meta")  # It holds no data, and like CUDA it refuses tensors left on the CPU.


def small_network(along_time=False):
    model = timm.create_model("tf_efficientnet_b0", num_classes=3)
    for block in list(model.modules()):
        if along_time and hasattr(block, "conv_pwl"):
            block.conv_pw = _AlongTime(block.conv_pw.in_channels, block.conv_pw.out_channels)
    return seed_weights(model, gain=1.4, head_gain=100)


@pytest.mark.parametrize(("count", "along_time"), [(1, False), (7, True)])
def test_an_efficientnet_in_slices_computes_the_same(count, along_time):
    model, images = small_network(along_time), torch.randn(count, 3, 133, 160)
    with torch.no_grad():
        expected, of_others = model(images), model(images.flip(3))
    assert (expected - of_others).abs().max() > 1e-2, "the network must depend on what it sees"
    quick = accelerate(model, (count, 133, 160), CPU, "float32")
    torch.testing.assert_close(quick(images), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("count", "along_time"), [(1, False), (7, True)])
def test_an_efficientnet_in_pieces_gives_the_same_bits(count, along_time, monkeypatch):
    """Stored scores were made with whole graphs."""
    images, logits = torch.randn(count, 3, 64, 80), []
    for most_bytes in (10**9, 10**6):
        monkeypatch.setattr("detectors.nn.efficientnet_graph.PIECE_BYTES", most_bytes)
        quick = accelerate(small_network(along_time), (count, 64, 80), CPU, "float32")
        logits.append(quick(images))
    assert torch.equal(*logits)


def test_folded_batch_norms_compute_the_same():
    model, images = small_network(), torch.rand(2, 3, 33, 40)
    with torch.no_grad():
        expected = model.forward_features(images)
        folded = optimise(model, CPU).forward_features(images)
    torch.testing.assert_close(folded, expected, rtol=1e-4, atol=1e-5)


def test_on_a_gpu_a_network_takes_and_gives_float32_in_any_precision():
    batch = stack_crops([np.zeros((32, 32, 3), np.uint8)], GPU)
    model = small_network()
    logits = accelerate(model, (1, 32, 32), GPU, "float16")(batch)
    assert (logits.device, logits.dtype) == (GPU, torch.float32)
    assert model.conv_stem.weight.dtype == torch.float16


def test_the_convolution_along_time_is_the_originals_conv3d():
    ours, frames = _AlongTime(2, 3), torch.rand(14, 2, 4, 5)
    clips = frames.reshape(2, 7, 2, 4, 5).transpose(1, 2)
    expected = torch.conv3d(clips, ours.conv.weight[..., None], padding=(1, 0, 0))
    torch.testing.assert_close(ours(frames), expected.transpose(1, 2).flatten(0, 1))


@pytest.mark.parametrize("dilation", [1, 2])
@pytest.mark.parametrize("size", [(72, 128), (18, 32), (23, 41), (26, 22), (3, 5)])
def test_winograds_convolution_is_the_direct_one(size, dilation):
    model = seed_weights(nn.Sequential(nn.Conv2d(128, 24, 3, padding=dilation, dilation=dilation)))
    images = torch.randn(2, 128, *size)
    with torch.no_grad():
        expected = model(images)
        torch.testing.assert_close(use_winograd(model)(images), expected, rtol=0, atol=5e-5)
    assert isinstance(model[0], Winograd)


def test_onnx_runtime_is_told_not_to_report_before_it_loads():
    watcher = """
import os, sys
def hook(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(hook)
import detectors.system.onnx_runtime
"""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    said = subprocess.check_output([sys.executable, "-c", watcher], env=variables, text=True)
    assert said.split() == ["1"]
