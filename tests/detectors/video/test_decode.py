import json
import socket
import struct
import weakref
import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from detectors.errors import UnreadableVideo
from detectors.video.decode import probe, read_frames
from tests.support.clips import encode, grey_frames, portrait

# Its corners all differ, so that any turn or mirroring shows.
CORNERS = np.kron(np.array([[30, 100], [170, 240]], np.uint8), np.ones((24, 32), np.uint8))
CORNERS = np.dstack([CORNERS] * 3)


def decoded(path):
    return [pixels for _, pixels in read_frames(probe(path), lambda number: True)]


def assert_alike(found, expected):
    assert found.shape == expected.shape
    assert np.abs(found.astype(int) - expected).mean() < 3


def test_only_the_wanted_frames_come_and_in_order(tmp_path):
    video = probe(encode(tmp_path / "a.mp4", grey_frames(40)))
    frames = dict(read_frames(video, {0, 7, 39}.__contains__))
    assert (video.frames, video.fps, list(frames)) == (40, 25, [0, 7, 39])
    assert [pixels.mean() for pixels in frames.values()] == pytest.approx([20, 34, 98], abs=2)


def test_frames_are_not_kept_once_they_have_been_seen(tmp_path):
    video = probe(encode(tmp_path / "a.mp4", grey_frames(60)))
    seen = []
    for _, pixels in read_frames(video, lambda number: True):
        seen.append(weakref.ref(pixels))
        assert sum(frame() is not None for frame in seen) == 1


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_metadata_is_honoured(tmp_path, turns, mirrored):
    (frame,) = decoded(encode(tmp_path / "a.mp4", [CORNERS], matrix=(90 * turns, mirrored)))
    shown = np.rot90(CORNERS, turns)
    assert_alike(frame, shown[:, ::-1] if mirrored else shown)


def test_rotation_agrees_with_opencv(tmp_path):
    import cv2

    path = encode(tmp_path / "a.mp4", [CORNERS], matrix=(-90, False))
    assert_alike(decoded(path)[0], cv2.VideoCapture(str(path)).read()[1])


def test_a_photographs_exif_orientation_is_honoured(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(CORNERS)).save(tmp_path / "a.JPG", exif=exif)
    (frame,) = decoded(tmp_path / "a.JPG")
    assert_alike(frame, CORNERS)


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(CORNERS[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert_alike(decoded(tmp_path / "a.png")[0], CORNERS)


def test_ten_bit_colour_comes_out_as_eight_bit_rgb(tmp_path):
    orange = np.full((48, 64, 3), (230, 120, 40), np.uint8)
    (frame,) = decoded(encode(tmp_path / "a.mkv", [orange], pix_fmt="yuv420p10le"))
    assert frame.dtype == np.uint8
    assert_alike(frame, orange)


def test_a_variable_frame_rate_neither_adds_nor_loses_frames(tmp_path):
    path = encode(tmp_path / "a.mkv", grey_frames(6), times=[0, 10, 20, 900, 2500, 2540])
    assert probe(path).frames == len(decoded(path)) == 6


def test_a_stream_without_a_frame_count_is_counted(tmp_path):
    video = probe(encode(tmp_path / "a.h264", grey_frames(17)))
    assert (video.stated_frames, video.frames) == (0, 17)


def test_a_wrong_frame_count_in_the_header_is_not_believed(tmp_path):
    path = encode(tmp_path / "a.avi", grey_frames(12), codec="mpeg4")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"strh") + 40, 5000)
    path.write_bytes(data)
    assert (probe(path).stated_frames, probe(path).frames, len(decoded(path))) == (5000, 12, 12)


def test_a_file_that_was_cut_off_gives_the_frames_that_it_has(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(60, 48, 64, 3), dtype=np.uint8)
    path = encode(tmp_path / "a.mp4", noise, options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 15 < len(decoded(path)) < 45


def test_a_colon_in_a_name_is_not_a_protocol(tmp_path, monkeypatch):
    encode(tmp_path / "a.mp4", grey_frames(2)).rename(tmp_path / "take:1.mp4")
    monkeypatch.chdir(tmp_path)
    assert len(decoded(tmp_path.relative_to(tmp_path) / "take:1.mp4")) == 2


@pytest.mark.parametrize("name", ["a.mp4", "a.png"])
@pytest.mark.parametrize("content", [b"", b"not a video" * 100, None])
def test_what_is_no_video_is_unreadable(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableVideo):
        decoded(tmp_path / name)


def test_a_playlist_opens_no_address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        (tmp_path / "a.m3u8").write_text(playlist)
        with pytest.raises(UnreadableVideo):
            decoded(tmp_path / "a.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_real_clips_decode_to_the_pixels_and_counts_that_opencv_gave(shared):
    recorded = json.loads((shared / "parity" / "expected.json").read_text())["selimsef"]
    for name, expected in recorded.items():
        video = probe(shared / "data" / name)
        _, first = next(read_frames(video, lambda number: True))
        assert zlib.crc32(first.tobytes()) == expected["first_frame_rgb_crc32"]
        assert video.stated_frames == expected["reported_frame_count"]


def test_skipping_frames_that_are_not_wanted_changes_no_pixel(tmp_path):
    moving = (np.roll(portrait(), number, axis=1) for number in range(60))
    video = probe(encode(tmp_path / "a.mp4", moving))
    assert video.times is not None
    every = dict(read_frames(replace(video, times=None), lambda number: True))
    some = dict(read_frames(video, range(2, 60, 7).__contains__))
    assert list(some) == list(range(2, 60, 7))
    assert all(np.array_equal(pixels, every[number]) for number, pixels in some.items())


@pytest.mark.parametrize(
    ("limit", "message"), [("MOST_FRAMES", "over 9 frames"), ("MOST_PIXELS", "larger than")]
)
def test_a_video_past_a_limit_is_refused_before_it_is_decoded(
    tmp_path, monkeypatch, limit, message
):
    monkeypatch.setattr(f"detectors.video.decode.{limit}", 9)
    with pytest.raises(UnreadableVideo, match=message):
        probe(encode(tmp_path / "a.mp4", grey_frames(10)))


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = encode(tmp_path / "a.mp4", grey_frames(2))
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert probe(path).frames == 2


@pytest.mark.parametrize("tag", [2, 5, 6, 8, 10, 11, 14])
def test_untagged_bt601_and_rare_colour_spaces_give_opencvs_pixels(tmp_path, tag):
    import cv2

    path = encode(tmp_path / "a.mp4", [portrait()], tag=tag)
    assert np.array_equal(decoded(path)[0], cv2.VideoCapture(str(path)).read()[1][..., ::-1])
