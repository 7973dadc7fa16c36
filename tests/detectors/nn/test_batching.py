from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import timm
import torch

from detectors.builtin.ntech.networks import _AlongTime
from detectors.nn.batching import Batcher
from detectors.nn.fusion import for_inference
from detectors.nn.tensors import as_batch
from detectors.recipe import Recipe
from detectors.system.threads import on_device

GPU = torch.device("meta")  # It holds no data, and like CUDA it refuses tensors left on the CPU.


def test_crops_share_batches_of_one_size_which_halves_when_memory_runs_out():
    sizes = []

    def predict(crops):
        sizes.append(len(crops))
        if len(crops) > 2:
            raise torch.OutOfMemoryError
        return np.array(crops, dtype=float)

    batcher = Batcher(predict, GPU, 8)
    futures = [batcher.submit([number]) for number in range(5)]
    batcher.flush()
    assert [future.result().item() for future in futures] == [0, 1, 2, 3, 4]
    assert sizes == [8, 4, 2, 2, 2]


def test_memory_that_runs_out_on_one_crop_is_that_crops_error():
    def predict(crops):
        raise torch.OutOfMemoryError

    batcher = Batcher(predict, GPU, 2)
    futures = [batcher.submit([number]) for number in range(2)]
    assert all(isinstance(future.exception(), torch.OutOfMemoryError) for future in futures)


def small_network():
    torch.manual_seed(0)
    model = timm.create_model("tf_efficientnet_b0", num_classes=1)
    with torch.no_grad():
        for _ in range(3):  # So that the batch norms have something to fold.
            model(torch.rand(4, 3, 33, 40))
    return model.eval()


@pytest.mark.parametrize("packed", [True, False])
def test_a_fused_network_computes_the_same(monkeypatch, packed):
    if not packed:
        monkeypatch.setattr("detectors.nn.fusion._has_onednn", lambda: False)
    model, images = small_network(), torch.rand(2, 3, 33, 40)
    with torch.inference_mode():
        expected = model.forward_features(images)
    with torch.no_grad():
        fused = for_inference(model, torch.device("cpu")).forward_features(images)
    torch.testing.assert_close(fused, expected, rtol=1e-4, atol=1e-5)


def test_a_network_follows_the_device_and_the_precision_that_it_is_given():
    batch = as_batch([np.zeros((32, 32, 3), np.uint8)], GPU).half()
    logits = for_inference(small_network(), GPU, "float16")(batch)
    assert (logits.device, logits.dtype) == (GPU, torch.float16)


def test_the_convolution_along_time_is_the_originals_conv3d():
    ours, frames = _AlongTime(2, 3), torch.rand(14, 2, 4, 5)
    clips = frames.reshape(2, 7, 2, 4, 5).transpose(1, 2)
    expected = torch.conv3d(clips, ours.conv.weight[..., None], padding=(1, 0, 0))
    torch.testing.assert_close(ours(frames), expected.transpose(1, 2).flatten(0, 1))


def test_half_precision_is_part_of_the_key_of_detectors_that_use_it():
    halving, other = Recipe("a", "a:b", 1, can_halve=True), Recipe("a", "a:b", 1)
    assert halving.at("float16").key != halving.key == other.at("float16").key


def test_many_videos_share_a_gpus_thread_and_batches_and_each_gets_its_own_scores():
    batcher = Batcher(lambda crops: np.array(crops, dtype=float), GPU, 32)

    def video(number):
        crops = [on_device(GPU.type, lambda n=n: 100 * number + n) for n in range(45)]
        futures = [batcher.submit([crop]) for crop in crops]
        batcher.flush()
        return [future.result(timeout=60).item() for future in futures]

    with ThreadPoolExecutor(16) as lanes:
        found = list(lanes.map(video, range(40)))
    assert found == [list(range(100 * number, 100 * number + 45)) for number in range(40)]
