"""Phone pictures, animations and folders of frames are read whole."""

import shutil

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from detectors.errors import UnreadableVideo
from detectors.video.decode import probe, read_frames
from detectors.video.formats import reader_version
from tests.support.clips import portrait

SHADES = [0, 80, 160, 240]


def shades_in(path, wanted=lambda number: True):
    return {n: round(pixels.mean(), -1) for n, pixels in read_frames(probe(path), wanted)}


def grey(shade):
    return Image.new("RGB", (32, 32), (shade,) * 3)


@pytest.fixture
def tiled_heic(tmp_path):
    picture = Image.fromarray(portrait()).resize((256, 256))
    pillow_heif.from_pillow(picture).save(tmp_path / "a.heic", quality=90, tile_size=128)
    assert b"grid" in (tmp_path / "a.heic").read_bytes()
    return tmp_path / "a.heic", np.asarray(picture)


@pytest.mark.parametrize("suffix", [".HEIC", ".jpg"])
def test_a_heic_in_tiles_is_one_picture(tiled_heic, suffix):
    path, expected = tiled_heic
    copy = shutil.copy(path, path.with_name(f"b{suffix}"))
    ((_, pixels),) = read_frames(probe(copy), lambda number: True)
    assert np.abs(pixels.astype(int) - expected).mean() < 3
    assert reader_version(copy) == 2


def test_a_heic_named_as_a_video_is_unreadable_and_never_one_tile(tiled_heic):
    path, _ = tiled_heic
    with pytest.raises(UnreadableVideo, match="HEIC"):
        probe(path.rename(path.with_suffix(".mov")))


@pytest.mark.parametrize("suffix", [".webp", ".png", ".avif"])
def test_an_animation_gives_every_frame(tmp_path, suffix):
    first, *others = map(grey, SHADES)
    path = tmp_path / f"a{suffix}"
    first.save(path, save_all=True, append_images=others, duration=100)
    assert shades_in(path) == dict(enumerate(SHADES))
    assert shades_in(path, {1, 3}.__contains__) == {1: 80, 3: 240}
    assert (probe(path).fps, reader_version(path)) == (10, 2)


@pytest.mark.parametrize("suffix", [".jfif", ".png", ".webp"])
def test_a_plain_still_keeps_the_key_of_its_stored_scores(tmp_path, suffix):
    grey(80).save(path := tmp_path / f"a{suffix}")
    assert (shades_in(path), reader_version(path)) == ({0: 80}, 1)


def test_a_folder_of_frames_is_read_in_the_order_of_their_numbers(tmp_path):
    for number, shade in zip((2, 9, 10, 100), SHADES, strict=True):
        grey(shade).save(tmp_path / f"frame{number}.png")
    assert shades_in(tmp_path) == dict(enumerate(SHADES))
