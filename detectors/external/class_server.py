"""Serves a user's class as a command, in an interpreter that need not have Evenface.

It imports nothing of ours, and runs on Python 3.7 and later. Its argument is JSON: `object`,
`options`, `weights`, `device`, `takes_samples`, and the `home` and `packages` of Evenface.
"""

from __future__ import annotations

import inspect
import json
import sys
from importlib import import_module, util
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any


class UserPackageFinder:
    """An import finder that prefers the user's packages to Evenface's of the same name."""

    def __init__(self, home: str, packages: list[str]) -> None:
        self._home = Path(home)
        self._packages = packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._packages:
            return None
        return PathFinder.find_spec(name, [p for p in sys.path if Path(p).resolve() != self._home])


def select_arguments(kind: Any, weights: Path | None, device: Any) -> dict[str, Any]:
    """Choose which of `weights` and `device` to pass, by the class's parameters."""
    asked = inspect.signature(kind).parameters
    if weights and "weights" not in asked:
        raise TypeError("weights are given, and it has no parameter called weights")
    offered = {"weights": weights, "device": device}
    return {key: value for key, value in offered.items() if key in asked and value}


def load_file(path: Path) -> ModuleType:
    spec = util.spec_from_file_location(f"evenface_detector_{path.stem}", path.absolute())
    assert spec is not None
    sys.modules[spec.name] = loaded = util.module_from_spec(spec)
    # Compiled afresh: cached bytecode goes by the second, and could outlive a quick edit.
    exec(compile(path.read_bytes(), path, "exec"), vars(loaded))
    return loaded


def _set_up(stated: dict[str, Any]) -> Any:
    module, _, attribute = stated["object"].rpartition(":")
    is_file = module.endswith(".py")
    # In place of this file's folder, as if the user's file were the script.
    sys.path[0] = str(Path(module).resolve().parent if is_file else Path.cwd())
    sys.meta_path.insert(0, UserPackageFinder(stated["home"], stated["packages"]))
    kind = attrgetter(attribute)(load_file(Path(module)) if is_file else import_module(module))
    torch = sys.modules.get("torch")
    device = torch.device(stated["device"]) if torch else stated["device"]
    weights = Path(stated["weights"]) if stated["weights"] else None
    return kind(**select_arguments(kind, weights, device), **stated["options"]).score


def main() -> None:
    stated = json.loads(sys.argv.pop())
    read = import_module("numpy").load if stated["takes_samples"] else Path
    score = None
    for line in sys.stdin:
        answer = json.loads(line)
        try:
            score = score or _set_up(stated)
            # An empty name asks only whether it is ready.
            found = score(read(answer["video"])) if answer["video"] else None
            answer["score"] = None if found is None else float(found)
        except (Exception, SystemExit) as error:
            answer["error"] = f"{type(error).__name__}: {error}"
        print("\n" + json.dumps(answer), file=sys.__stdout__, flush=True)


if __name__ == "__main__":
    main()
