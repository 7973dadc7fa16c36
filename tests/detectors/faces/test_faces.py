import cv2
import numpy as np
import pytest
import torch
from facenet_pytorch import MTCNN
from PIL import Image

from detectors.faces.face import Face, aligned_crop
from detectors.faces.mtcnn import Cascade, CpuNetworks, GpuNetworks, Mtcnn
from detectors.faces.resampling import resize_like_pillow
from detectors.video.decode import probe, read_frames
from detectors.video.resizing import resize
from tests.support.clips import portrait

CPU = torch.device("cpu")


def test_faces_come_largest_first_in_the_full_frames_pixels():
    frame = np.full((320, 480, 3), 180, np.uint8)
    frame[:160, :160], frame[:, 160:] = portrait(1), resize(portrait(2), 320, 320)
    for finder in (Mtcnn(CPU), Mtcnn(CPU, longest_side=240)):
        centres = [(face.box[:2] + face.box[2:]) / 2 for face in finder.find(frame)]
        assert np.array(centres) == pytest.approx(np.array([[320, 165], [80, 82]]), abs=14)


@pytest.mark.parametrize("shape", [(1, 1), (8, 900), (100, 100)])
def test_a_blank_or_tiny_frame_has_no_face(shape):
    assert Mtcnn(CPU).find(np.zeros((*shape, 3), np.uint8)) == []


def test_the_aligned_crop_is_centred_on_the_nose_with_the_eyes_level():
    upright = np.array([[-20, -15], [20, -15], [0, 0], [-12, 15], [12, 15]], float)
    cos, sin = np.cos(0.5), np.sin(0.5)
    landmarks = upright @ np.array([[cos, sin], [-sin, cos]]) + (130, 90)
    frame = np.zeros((200, 240, 3), np.uint8)
    for point, colour in zip(landmarks, np.eye(3) * 255, strict=False):
        cv2.circle(frame, np.rint(point).astype(int), 3, colour, -1)
    crop = aligned_crop(frame, Face(np.zeros(4), 1.0, landmarks), span=2.5, size=200)
    spots = [np.argwhere(crop[..., channel] > 128).mean(axis=0)[::-1] for channel in range(3)]
    assert np.array(spots) == pytest.approx(2 * upright[:3] + 99.5, abs=1.5)


@pytest.mark.cuda
def test_cuda_finds_the_faces_that_the_cpu_finds():
    from detectors.nn.device import choose_device

    on_cpu, on_gpu = (Mtcnn(choose_device(name)).find(portrait())[0] for name in ("cpu", "cuda"))
    assert on_gpu.landmarks == pytest.approx(on_cpu.landmarks, abs=0.1)


def same_faces_as_the_library(pixels):
    thresholds = (0.6, 0.7, 0.7)
    faces = Mtcnn(CPU, thresholds).find(pixels)
    theirs = MTCNN(thresholds=thresholds).detect(pixels, landmarks=True)
    for face, box, confidence, landmarks in zip(faces, *theirs, strict=True):
        assert np.array_equal(face.box, box)
        assert np.array_equal(face.confidence, confidence)
        assert np.array_equal(face.landmarks, landmarks)
    return faces


@pytest.mark.slow
@pytest.mark.parametrize("name", ["yes.mkv", "head-pose-face-detection-female-and-male.gif"])
def test_real_faces_are_those_of_the_library(shared, name):
    for _, pixels in read_frames(probe(shared / "data/clips" / name), range(0, 60, 6).__contains__):
        assert same_faces_as_the_library(pixels)


@pytest.mark.parametrize(("seed", "tone"), [(0, "light"), (1, "medium"), (2, "dark")])
def test_drawn_faces_are_those_of_the_library(seed, tone):
    frame = np.hstack([resize(portrait(seed, tone), 240, 240), resize(portrait(9), 200, 240)])
    assert len(same_faces_as_the_library(frame)) == 2


@pytest.mark.parametrize("shape", [(1080, 1920), (640, 360), (1080, 200), (6, 900), (91, 120)])
def test_a_halved_frame_is_pillows_to_the_bit(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)
    size = shape[1] // 2, shape[0] // 2
    assert np.array_equal(resize_like_pillow(pixels, *size), Image.fromarray(pixels).resize(size))


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(GpuNetworks, "TILES_AT_ONCE", 8)
    monkeypatch.setattr(GpuNetworks, "PATCHES_AT_ONCE", (64, 16))
    return GpuNetworks(CPU)


@pytest.mark.parametrize("size", [(12, 12), (13, 139), (138, 267), (301, 140)])
def test_tiles_give_what_the_whole_level_gives(as_on_a_gpu, size):
    level = torch.rand(1, 3, *size) * 2 - 1
    with torch.inference_mode():
        torch.testing.assert_close(as_on_a_gpu.propose([level]), CpuNetworks().propose([level]))


def test_on_a_gpu_frames_of_any_size_meet_three_shapes_and_give_the_same_faces(as_on_a_gpu):
    shapes = set()
    frames = [resize(portrait(seed), 160 + 31 * seed, 170 + 27 * seed) for seed in range(4)]

    def note(module, inputs):
        if isinstance(module, torch.nn.Conv2d) and module.in_channels == 3:
            shapes.add(inputs[0].shape)

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        found = [Cascade(as_on_a_gpu).find(frame, (0.6, 0.7, 0.7), 20) for frame in frames]
    assert len(shapes) == 3
    for frame, (face,) in zip(frames, found, strict=True):
        assert face.box == pytest.approx(Mtcnn(CPU).find(frame)[0].box, abs=0.01)
