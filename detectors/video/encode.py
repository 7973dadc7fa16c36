"""Write H.264 clips that browsers play."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import av

from detectors.video.decode import Pixels


def write_clip(path: Path, frames: Iterable[Pixels], *, fps: int = 25, crf: int = 20) -> None:
    """Encode RGB frames of one even size. The same frames always give the same bytes."""
    remaining = iter(frames)
    first = next(remaining)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w") as container:
        # x264's output depends on its number of threads.
        options = {"crf": str(crf), "preset": "veryfast", "threads": "1"}
        stream = container.add_stream("libx264", rate=fps, options=options)
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = "yuv420p"
        for pixels in chain([first], remaining):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
