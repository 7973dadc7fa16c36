"""Sound files of tones and noise, and a detector that goes by their pitch."""

import io

import av
import numpy as np
from PIL import Image

CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "libmp3lame", ".m4a": "aac", ".aac": "aac"}
CODECS |= {".ogg": "vorbis", ".opus": "libopus"}
_MUXERS = {".m4a": "mp4", ".weba": "webm"}

PITCH = """
import numpy as np

class Pitch:
    def score(self, samples):
        if not samples.any():
            return None
        return np.abs(np.fft.rfft(samples)).argmax() * 16000 / len(samples) / 1000
"""
"""Scores a tone at its pitch in kHz."""


def write_tone(
    path, hertz=250, *, rate=16000, gains=(0.5,), seconds=0.5, codec=None, cover=False, noise=0
):
    """Write a tone, with a channel for each gain."""
    wave = np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)
    wave += np.random.default_rng(0).normal(0, noise, len(wave))
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(gains)]
    frame = av.AudioFrame.from_ndarray(np.outer(gains, wave).astype("f4"), "fltp", layout)
    frame.rate = rate
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format=_MUXERS.get(path.suffix)) as container:
        codec = codec or CODECS[path.suffix.lower()]
        sound = container.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
        sound.bit_rate = 64_000
        if cover:
            _add_cover(container)
        container.mux([*sound.encode(frame), *sound.encode(None)])
    return path


def _add_cover(container):
    art = container.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
    art.disposition = av.stream.Disposition.attached_pic
    Image.new("RGB", (64, 64), "teal").save(jpeg := io.BytesIO(), "JPEG")
    packet = av.Packet(jpeg.getvalue())
    packet.stream, packet.pts, packet.dts = art, 0, 0
    container.mux(packet)


def declare_pitch(folder, more=""):
    (folder / "pitch.py").write_text(PITCH)
    table = f'kind = "python"\nobject = "pitch.py:Pitch"\nsample_rate = 16000\n{more}'
    with (folder / "audit.toml").open("a") as config:
        config.write(f"\n[detectors.pitch]\n{table}\n")
