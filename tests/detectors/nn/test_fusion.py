import copy

import pytest
import torch
from torch import nn

from detectors.nn import fusion
from detectors.nn.seeded import seeded


def wrong_signature(self, images):
    raise RuntimeError("expected at most 9 arguments")


def wrong_answer(self, images):
    return torch.zeros(1, 8, 5, 5)


@pytest.mark.parametrize("operator", [fusion._Packed.forward, wrong_signature, wrong_answer])
def test_a_model_computes_the_same_whatever_became_of_the_private_operators(operator, monkeypatch):
    monkeypatch.setattr(fusion._Packed, "forward", operator)
    monkeypatch.setattr(fusion, "_has_onednn", fusion._has_onednn.__wrapped__)
    model = seeded(nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.Conv2d(8, 4, 3)))
    images = torch.rand(2, 3, 16, 16)
    fused = fusion.for_inference(copy.deepcopy(model), torch.device("cpu"))
    with torch.inference_mode():
        assert torch.allclose(fused(images), model(images), atol=1e-5)
