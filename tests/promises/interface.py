"""All that a program can depend on: Python signatures, flags and output columns.

`python -m tests.promises.interface` adds what is new to `released.json`. It never takes anything
out, so a promise cannot be withdrawn by running it.
"""

import dataclasses
import inspect
import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from pydantic import BaseModel
from typer.main import get_command

import evenface
from evenface.cli.app import app
from labeling.scheme import Scheme
from labeling.status import status_of

SNAPSHOT = Path(__file__).with_name("released.json")
FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
REQUIRED = "required"


def released():
    return json.loads(SNAPSHOT.read_text())


def python_interface():
    """By dotted name. A function has its parameters, and an attribute has none."""
    found = {}
    for name in evenface.__all__:
        value = getattr(evenface, name)
        if not inspect.isclass(value):
            found[name] = _parameters(value)
            continue
        found[name] = {}
        for member in _members(value):
            method = getattr(value, member, None)
            found[f"{name}.{member}"] = _parameters(method) if inspect.isroutine(method) else {}
    return found


def command_interface(command=None, name="evenface"):
    """By command, then by flag or by the position of an argument."""
    command = command or get_command(app)
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each.param_type_name == "option"]
    entries = {f"argument {place}": _usage(each) for place, each in enumerate(arguments, start=1)}
    for option in options:
        for flag in (*option.opts, *option.secondary_opts):
            entries[flag] = _usage(option)
    found = {name: entries}
    for child, subcommand in getattr(command, "commands", {}).items():
        found |= command_interface(subcommand, f"{name} {child}")
    return found


def column_interface(scratch):
    """By file or function, the columns of every table that Evenface gives out."""
    workspace = shutil.copytree(FIXTURE, scratch / "workspace")
    videos, run = workspace / "videos", scratch / "run"
    scores = evenface.score(videos, "meter", workspace=workspace, out=scratch / "scored")
    people = evenface.load_run(workspace).data().people
    results = evenface.audit(scores, labels=people, groups="tone", out=run, report=False)
    (scratch / "card.md").write_text("Accuracy is above 90%.")
    votes = evenface.load_run(workspace).data().votes
    status = status_of(votes, {}, Scheme(), 0, "")
    tables = {
        "scores.csv": pd.read_csv(scratch / "scored/scores.csv"),
        "results.csv": pd.read_csv(run / "results.csv"),
        "score": scores,
        "audit": results,
        "init": evenface.init(videos, out=scratch / "new"),
        "list_detectors": evenface.list_detectors(workspace),
        "history": evenface.history(workspace, report=False),
        "permutation_test": evenface.permutation_test(run, "fpr", n_resamples=9),
        "Plan.gaps": evenface.plan(workspace).gaps,
        "Checkup.trials": evenface.doctor(workspace, clips=1).trials,
        "Gate.results": evenface.check(run).results(),
        "RunComparison.results": evenface.compare(run, run, report=False).results(),
        "Mitigation.results": evenface.mitigate(run, report=False).results(),
        "ClaimCheck.results": evenface.claims(scratch / "card.md", run, report=False).results(),
        "LabelStatus.agreement": status.agreement,
        "LabelStatus.disputed": status.disputed,
        "LabelStatus.edited": status.edited,
    }
    return {name: dict.fromkeys(table.columns, "a column") for name, table in tables.items()}


def broken_promises(promised, offered):
    """What was promised and is gone or changed, and what a caller would newly have to give."""
    broken = []
    for name, entries in promised.items():
        if name not in offered:
            broken.append(f"{name} is gone")
            continue
        for key, usage in entries.items():
            now = offered[name].get(key, "gone")
            if not _still_works(usage, now):
                broken.append(f"{name}: {key} was {usage}, and is {now}")
        for key, usage in offered[name].items():
            if key not in entries and usage.endswith(REQUIRED):
                broken.append(f"{name}: {key} is new and required")
    return broken


def _still_works(promised, offered):
    """What was required may get a default."""
    if promised.endswith(REQUIRED):
        return offered.startswith(promised.removesuffix(REQUIRED))
    return offered == promised


def _members(kind):
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    else:
        names = list(getattr(kind, "model_fields", ()))
    inherited = {*dir(BaseModel), *dir(ValueError)}
    names += [name for name in dir(kind) if not name.startswith("_") and name not in inherited]
    return dict.fromkeys(names)


def _parameters(function):
    found = {}
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if parameter.kind is parameter.VAR_KEYWORD:
            found["**"] = "any keyword"
            continue
        passed = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {place}"
        if parameter.default is parameter.empty:
            found[name] = f"{passed}, {REQUIRED}"
        elif callable(parameter.default):
            found[name] = f"{passed}, default a function"
        else:
            found[name] = f"{passed}, default {parameter.default!r}"
    return found


def _usage(parameter):
    if getattr(parameter, "is_flag", False):
        takes = "no value"
    else:
        takes = "repeatable" if parameter.multiple else "one value"
    return f"{takes}, {REQUIRED if parameter.required else f'default {parameter.default}'}"


def main():
    snapshot = released() if SNAPSHOT.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        offered = {
            "python": python_interface(),
            "commands": command_interface(),
            "columns": column_interface(Path(scratch)),
        }
    for part, interface in offered.items():
        for name, entries in interface.items():
            known = snapshot.setdefault(part, {}).setdefault(name, {})
            for key, usage in entries.items():
                known.setdefault(key, usage)
    SNAPSHOT.write_text(json.dumps(snapshot, indent=1) + "\n")


if __name__ == "__main__":
    main()
