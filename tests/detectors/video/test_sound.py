import wave

import av
import numpy as np
import pytest

from detectors.errors import UnreadableVideo
from detectors.video.formats import is_sound
from detectors.video.sound import check_sound, describe_sound, read_samples
from tests.support.sounds import write_tone

STEREO = (0.8, 0.2)


@pytest.mark.parametrize(
    ("name", "settings", "described"),
    [
        ("a.wav", {"rate": 8000, "codec": "pcm_mulaw"}, "pcm_mulaw, 8 kHz, mono"),
        (
            "a.wav",
            {"rate": 96000, "codec": "pcm_s24le", "gains": STEREO},
            "pcm_s24le, 96 kHz, stereo",
        ),
        ("a.WAV", {"codec": "pcm_f32le", "gains": STEREO * 3}, "pcm_f32le, 16 kHz, 6 channels"),
        ("a.flac", {"rate": 22050}, "flac, 22.05 kHz, mono"),
        ("a.mp3", {"rate": 44100, "gains": STEREO, "cover": True}, "mp3, 44.1 kHz, stereo"),
        ("a.m4a", {"rate": 44100, "cover": True}, "aac, 44.1 kHz, mono"),
        ("a.aac", {"rate": 48000}, "aac, 48 kHz, mono"),
        ("a.ogg", {"rate": 44100, "gains": STEREO}, "vorbis, 44.1 kHz, stereo"),
        ("a.opus", {"rate": 48000}, "opus, 48 kHz, mono"),
        ("a.aiff", {"codec": "pcm_s16be"}, "pcm_s16be, 16 kHz, mono"),
        ("a.wma", {"codec": "wmav2", "rate": 44100}, "wmav2, 44.1 kHz, mono"),
        ("a.weba", {"codec": "libopus", "rate": 48000}, "opus, 48 kHz, mono"),
    ],
)
def test_every_format_gives_the_tone_at_its_pitch_and_level(tmp_path, name, settings, described):
    path = write_tone(tmp_path / name, 440, **settings)
    with av.open(str(path)) as container:
        assert len(container.streams.video) == settings.get("cover", 0)
    assert (is_sound(path), check_sound(path), describe_sound(path)) == (True, "", described)
    samples = read_samples(path, 16000)
    assert (samples.dtype, samples.ndim) == (np.float32, 1)
    assert len(samples) == pytest.approx(8000, abs=800)  # AAC and WMA come in whole frames.
    middle = samples[2000:6000]
    assert np.abs(np.fft.rfft(middle)).argmax() * 4 == 440
    assert middle.std() * 2**0.5 == pytest.approx(0.5, abs=0.03)


def write_wav(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return path


def test_at_its_own_rate_a_file_gives_exactly_the_mean_of_its_channels(tmp_path):
    stored = np.random.default_rng(0).integers(-32768, 32768, (5001, 2))
    samples = read_samples(write_wav(tmp_path / "a.wav", stored), 16000)
    assert samples.tolist() == (stored.mean(axis=1) / 32768).tolist()


def test_files_that_were_joined_keep_both_parts(tmp_path):
    first = write_tone(tmp_path / "1.mp3", 300, rate=44100, gains=STEREO).read_bytes()
    second = write_tone(tmp_path / "2.mp3", 700).read_bytes()
    (joined := tmp_path / "a.mp3").write_bytes(first + second)
    samples = read_samples(joined, 16000)
    parts = samples[2000:6000], samples[-6000:-2000]
    assert [np.abs(np.fft.rfft(part)).argmax() * 4 for part in parts] == [300, 700]


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg"])
@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b"<html>Not found</html>" * 50, "sound.* can be read"),
        (np.random.default_rng(0).bytes(20_000), "sound.* can be read"),
    ],
    ids=["empty", "pointer", "page", "random"],
)
def test_a_file_that_is_not_sound_says_why(tmp_path, suffix, content, why):
    (path := tmp_path / f"a{suffix}").write_bytes(content)
    with pytest.raises(UnreadableVideo, match=why):
        check_sound(path)
    assert describe_sound(path) is None


def test_a_header_without_samples_is_unreadable(tmp_path):
    with pytest.raises(UnreadableVideo, match="holds no samples"):
        check_sound(write_wav(tmp_path / "a.wav", np.empty((0, 2))))


def test_a_file_that_was_cut_off_says_how_much_is_left(tmp_path):
    path = write_tone(tmp_path / "a.flac", seconds=2, noise=0.1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    left = len(read_samples(path, 16000)) / 16000
    assert 0.6 < left < 1
    assert check_sound(path) == f"cut off: {left:.1f} s decoded of the 2.0 that the header states"


def test_an_old_video_in_ogg_is_no_sound_file(tmp_path):
    (path := tmp_path / "a.ogg").write_bytes(b"OggS" + bytes(24) + b"\x80theora")
    assert not is_sound(path)
