import os
import subprocess
import sys

WRITE = """
import sys
from pathlib import Path
import numpy as np
from detectors.video.encode import write_clip

rng = np.random.default_rng(0)
for number in range(20):
    blocks = rng.integers(0, 256, (20, 20, 3), dtype=np.uint8).repeat(8, 0).repeat(8, 1)
    write_clip(Path(sys.argv[1], f"{number}.mp4"), (np.roll(blocks, n, 1) for n in range(5)))
"""


def test_the_same_frames_give_the_same_bytes_whatever_was_in_memory(tmp_path):
    def clips(filler):
        environment = os.environ | {"MALLOC_PERTURB_": filler}  # glibc fills new memory by it.
        subprocess.run([sys.executable, "-c", WRITE, tmp_path], env=environment, check=True)
        return [(tmp_path / f"{number}.mp4").read_bytes() for number in range(20)]

    assert clips("77") == clips("255")
