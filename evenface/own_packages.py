"""Our other packages have common names, and a user's `audit.py` must not stand in for one."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

PACKAGES = ("audit", "datasheets", "detectors", "labeling", "model_cards")
_HOME = str(Path(__file__).parents[1])


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [_HOME]) if name in PACKAGES else None


def prefer_own_packages() -> None:
    for name in PACKAGES:
        origin = getattr(sys.modules.get(name), "__file__", None)
        if name in sys.modules and not (origin and Path(origin).parents[1].samefile(_HOME)):
            raise ImportError(
                f"Evenface has a package called {name}, and another {name} is imported already "
                f"({origin}). Rename that one, or declare it as a class (docs/own-detectors.md)."
            )
    sys.meta_path.insert(0, _Finder)
