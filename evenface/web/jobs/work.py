"""What each kind of job does, and the command that does the same."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import evenface
from evenface.arguments import format_command
from evenface.web.jobs.state import Work
from evenface.workspace import layout

Result = dict[str, str | int]
"""A task fills it in as it goes, and its page shows it."""


@dataclass(frozen=True)
class Task:
    title: str
    command: tuple[str, ...]
    do: Callable[..., None]
    """Takes the folder, the result to fill in, and the job's arguments."""

    def format_command(self, folder: Path) -> str:
        return format_command(*self.command, folder)


def _run(folder: Path, result: Result, **arguments: Any) -> None:
    before = layout.list_runs(folder)
    evenface.run(folder, **arguments)
    latest = layout.list_runs(folder)[-1]
    result.update(run=latest.name, is_new=latest not in before)


def _time(folder: Path, result: Result) -> None:
    from evenface.workspace.config import read_config

    names = list(read_config(folder)[0].detectors)
    result["time"] = evenface.plan(folder, timing=True, detector=names).describe_time()


def _match(folder: Path, result: Result) -> None:
    result["people"] = evenface.match(folder).people


def _report(folder: Path, result: Result, run: str) -> None:
    statements, rendered = layout.statements_path(folder / run), None
    # A sign-off that is withdrawn meanwhile must not stay in documents that look current.
    while rendered != (current := statements.read_bytes() if statements.exists() else b""):
        evenface.report(folder / run / layout.RECORD)
        rendered = current


def _push(folder: Path, result: Result) -> None:
    _note_progress(evenface.label_push(folder), result)


def _pull(folder: Path, result: Result) -> None:
    _note_progress(evenface.label_pull(folder), result)


def _note_progress(status: evenface.LabelStatus, result: Result) -> None:
    names = "tasks", "complete", "labelling_link", "pairs", "pairs_decided", "pairs_link"
    result.update({name: getattr(status, name) for name in names})


def _serve(folder: Path, result: Result, port: int) -> None:
    with evenface.label_serve(folder, port=port) as server:
        result.update(invitation_link=server.invitation_link, labelling_link=server.labelling_link)
        server.wait()
    raise evenface.InputError("Label Studio has stopped. The end of its server.log says why.")


TASKS: dict[Work, Task] = {
    "run": Task("The audit", ("run",), _run),
    "timing": Task("Timing", ("plan",), _time),
    "match": Task("Matching", ("match",), _match),
    "report": Task("Writing the documents", ("report",), _report),
    "push": Task("Sending the tasks", ("label", "push"), _push),
    "pull": Task("Fetching the votes", ("label", "pull"), _pull),
    "serve": Task("Label Studio", ("label", "serve"), _serve),
}
