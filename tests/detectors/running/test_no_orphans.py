"""Whatever a detector starts ends with its worker. These are real worker processes."""

import json
import signal
import sys
from pathlib import Path

import pytest

from tests.support.clips import encode, grey_frames
from tests.support.disk import started, wait_until

BUSY = """
import os, subprocess, sys, time

class Busy:
    def score(self, path):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        print(os.getpid(), child.pid, file=open("started", "a"), flush=True)
        time.sleep(600)

if __name__ == "__main__":
    Busy().score(input())
"""
TABLES = {
    "command": f"command = {json.dumps([sys.executable, 'busy.py'])}",
    "python": 'object = "busy.py:Busy"',
}


def is_running(process):
    """One that has ended stays listed until its new parent collects it."""
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "stop"),
    [
        ("command", signal.SIGKILL),
        ("command", signal.SIGINT),
        ("command", "timeout"),
        ("python", signal.SIGKILL),
        ("python", "timeout"),
    ],
)
def test_a_busy_detector_and_its_children_end_with_the_worker(tmp_path, kind, stop):
    encode(tmp_path / "a.mp4", grey_frames(1))
    (tmp_path / "busy.py").write_text(BUSY)
    config = f'videos = "a.mp4"\n[detectors.busy]\nkind = "{kind}"\n{TABLES[kind]}'
    (tmp_path / "audit.toml").write_text(config)
    scoring = "score", "a.mp4", "--detector", "busy", "--out", "out"
    list_of_started = tmp_path / "started"
    with started(tmp_path, *scoring, "--timeout", 3 if stop == "timeout" else 600) as evenface:
        wait_until(lambda: list_of_started.exists() and list_of_started.read_text())
        if stop != "timeout":
            assert all(map(is_running, list_of_started.read_text().split()))
            evenface.send_signal(stop)
    wait_until(lambda: not any(map(is_running, list_of_started.read_text().split())), seconds=30)
