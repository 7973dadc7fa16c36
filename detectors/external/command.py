"""A program in an environment of its own, which stays alive across videos.

It reads a line `{"video": PATH}` for each video, and prints that object back with a `"score"` (a
number or null) or an `"error"` added. Whatever else it prints is kept only to explain a failure.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

from detectors.errors import DetectorError
from detectors.external.command_output import Answer, ProgramOutput
from detectors.external.whole_file import FileDetector
from detectors.recipe import Recipe
from detectors.system.processes import ProcessGroup, users_environment

if TYPE_CHECKING:
    import torch


class CommandDetector(FileDetector):
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        super().__init__()
        self._command = recipe.settings["command"]
        self._folder = recipe.place["folder"]
        self._timeout = recipe.place["timeout"]
        try:
            self._program: _Program | None = _Program(self._command, self._folder)
        except OSError as error:
            raise DetectorError(
                f"Cannot start {self._command[0]}: {error.strerror}. Give the program and each "
                "argument as an item of its own; no shell is used."
            ) from error

    def score(self, path: Path) -> float | None:
        return self.ask(str(path))

    def ask(self, video: str) -> float | None:
        program = self._program or _Program(self._command, self._folder)
        # After a time-out or a crash it starts afresh, so a late answer cannot go to another video.
        self._program = None
        answer = program.ask(video, self._timeout)
        self._program = program
        if answer.get("error") is not None:
            raise RuntimeError(answer["error"])
        score = answer.get("score")
        if score is not None and type(score) not in (int, float):
            raise TypeError(f"the score {score!r} is not a number")
        return score


class _Program:
    def __init__(self, command: list[str], folder: Path) -> None:
        # A bare `python` may use Evenface's libraries. Any other has an environment of its own.
        environment = None if command[0] in ("python", "python3") else users_environment()
        pipe = subprocess.PIPE
        group = ProcessGroup(
            command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
        self._process = group.leader
        self._stop = weakref.finalize(self, group.kill)
        self._output = ProgramOutput(self._process)

    def ask(self, video: str, timeout: float) -> Answer:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # If it has ended, that shows below.
            self._process.stdin.write(json.dumps({"video": video}).encode() + b"\n")
            self._process.stdin.flush()
        try:
            answer = self._output.next_answer(video, timeout)
        except TimeoutError:
            self._stop()
            raise TimeoutError(f"no answer in {timeout:g} s. Does it flush its output?") from None
        if answer is None:
            self._stop()
            raise RuntimeError(f"the command ended without an answer: {self._output.last_words()}")
        if answer.get("video") != video:
            # A stray line must never become the score of the next video.
            self._stop()
            raise RuntimeError('the answer must repeat "video", and come once for each video')
        return answer
