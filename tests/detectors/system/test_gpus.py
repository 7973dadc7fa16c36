"""A card that cannot be used gets one message with the fix, and never a silent CPU."""

import pytest

import evenface
from detectors.errors import DetectorError
from detectors.running.local import ThisMachine
from detectors.system import gpus
from tests.support.clips import tinynet_weights
from tests.support.pretend_gpu import report_cards

H100, V100 = ("NVIDIA H100", (9, 0)), ("Tesla V100", (7, 0))


@pytest.mark.parametrize(
    ("card", "machine", "said"),
    [
        (H100, {"driver": (12, 4)}, "up to 12.4, but this torch is built for CUDA 13.0.*cu126"),
        (H100, {"driver": (11, 4)}, "Update the driver"),
        (H100, {"built_for": None}, "built without CUDA.*cu130"),
        (V100, {}, "no kernels for GPU 0, Tesla V100.*cu126"),
        (H100, {"driver": None}, "its driver is not found"),
    ],
)
def test_it_is_told_once_with_the_torch_to_install(
    tmp_path, monkeypatch, caplog, card, machine, said
):
    (slot := tmp_path / "0000:01:00.0").mkdir()
    (slot / "vendor").write_text("0x10de\n")
    (slot / "class").write_text("0x030200\n")
    monkeypatch.setattr(gpus, "PCI_DEVICES", tmp_path)
    report_cards(monkeypatch, [card], **machine)
    assert [ThisMachine(name).device for name in ("auto", "auto", "cpu")] == ["cpu"] * 3
    (warning,) = caplog.messages
    assert "The CPU is used" in warning
    with pytest.raises(DetectorError, match=said):
        ThisMachine("cuda")
    assert evenface.doctor(tmp_path, clips=1).machine["unusable GPUs"] in warning


@pytest.mark.parametrize(
    ("precision", "difference", "same_status", "advice"),
    [
        ("float16", 0.005, True, None),
        ("float16", 0.02, True, 'precision = "float32"'),
        ("float32", 0.005, True, 'device = "cpu"'),
        ("float32", float("nan"), False, 'device = "cpu"'),
    ],
)
def test_doctor_warns_of_a_gpu_that_disagrees_with_the_cpu(
    monkeypatch, caplog, tmp_path, precision, difference, same_status, advice
):
    trial = {"precision": precision, "difference": difference, "same_status": same_status}
    monkeypatch.setattr("evenface.workflows.doctor.compare_devices", lambda *_: [trial])
    weights = tinynet_weights(tmp_path / "w.pt")
    evenface.doctor(tmp_path, detector="tinynet", weights=weights, clips=1)
    warnings = [message for message in caplog.messages if "scores differently" in message]
    assert [advice in warning for warning in warnings] == ([True] if advice else [])


def test_every_usable_gpu_gets_a_worker_and_a_share_of_the_cores(monkeypatch, caplog):
    report_cards(monkeypatch, [H100, V100, ("RTX 4090", (8, 9))])
    monkeypatch.setattr("detectors.running.local.usable_cores", lambda: 8)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,4,3")
    monkeypatch.delenv("EVENFACE_IN_PROCESS")
    specs = [worker.spec for worker in ThisMachine("auto").workers((), jobs=100)]
    assert [(spec.gpu, spec.cores) for spec in specs] == [("5", 4), ("3", 4)]
    assert "Tesla V100" in caplog.text


def test_a_mac_says_that_it_uses_the_cpu_and_hidden_gpus_say_nothing(monkeypatch, caplog):
    report_cards(monkeypatch, [], driver=None, built_for=None)
    monkeypatch.setattr(gpus, "_has_an_nvidia_card", lambda: False)
    monkeypatch.setattr(gpus, "_has_a_non_nvidia_gpu", lambda: True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (ThisMachine("auto").device, caplog.text) == ("cpu", "")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert (ThisMachine("auto").device, "is not NVIDIA's" in caplog.text) == ("cpu", True)
