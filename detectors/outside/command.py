"""A program in an environment of its own, which stays alive across videos.

It reads a line `{"video": PATH}` for each video, and prints that object back with a `"score"` (a
number or null) or an `"error"` added. Whatever else it prints is kept only to explain a failure.
"""

from __future__ import annotations

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
import weakref
from collections import deque
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from detectors.errors import DetectorError
from detectors.outside.whole_file import FileDetector
from detectors.recipe import Recipe

if TYPE_CHECKING:
    import torch

Answer = dict[str, Any]


class CommandDetector(FileDetector):
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        super().__init__()
        self._command = recipe.settings["command"]
        self._folder, self._timeout = recipe.place["folder"], recipe.place["timeout"]
        try:
            self._program: _Program | None = _Program(self._command, self._folder)
        except OSError as error:
            raise DetectorError(
                f"Cannot start {self._command[0]}: {error.strerror}. Give the program and each "
                "argument as an item of its own; no shell is used."
            ) from error

    def score(self, path: Path) -> float | None:
        program = self._program or _Program(self._command, self._folder)
        # After a time-out or a crash it starts afresh, so a late answer cannot go to another video.
        self._program = None
        answer = program.ask({"video": str(path)}, self._timeout)
        self._program = program
        if answer.get("error") is not None:
            raise RuntimeError(answer["error"])
        score = answer.get("score")
        if score is not None and type(score) not in (int, float):
            raise TypeError(f"the score {score!r} is not a number")
        return score


class _Program:
    def __init__(self, command: list[str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self._stop = weakref.finalize(self, _stop, self._process)
        self._answers: queue.Queue[Answer | None] = queue.Queue()
        self._last_words: deque[bytes] = deque(maxlen=3)
        threading.Thread(
            target=_listen, args=(self._process.stdout, self._answers), daemon=True
        ).start()
        self._log = threading.Thread(
            target=self._last_words.extend, args=(self._process.stderr,), daemon=True
        )
        self._log.start()

    def ask(self, question: dict[str, str], timeout: float) -> Answer:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # If it has ended, that shows below.
            self._process.stdin.write(json.dumps(question).encode() + b"\n")
            self._process.stdin.flush()
        try:
            answer = self._answers.get(timeout=timeout) if self._process.poll() is None else None
        except queue.Empty:
            self._stop()
            raise TimeoutError(f"no answer in {timeout:g} s. Does it flush its output?") from None
        if answer is None:
            self._stop()
            self._log.join(timeout=1)
            said = b" ".join(line.strip() for line in self._last_words).decode(errors="replace")
            raise RuntimeError(f"the command ended without an answer: {said[-500:]}")
        if answer.get("video") != question["video"]:
            # A stray line must never become the score of the next video.
            self._stop()
            raise RuntimeError('the answer must repeat "video", and come once for each video')
        return answer


def _listen(output: IO[bytes], answers: queue.Queue[Answer | None]) -> None:
    for line in output:
        with contextlib.suppress(ValueError):
            if isinstance(said := json.loads(line), dict) and said.keys() & {"score", "error"}:
                answers.put(said)
    answers.put(None)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With its children: a launcher such as `conda run` is not the process that does the work."""
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()
