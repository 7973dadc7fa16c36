"""Importing a package that only an extra installs."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from detectors.errors import DetectorError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise DetectorError(
            f'This needs {module}. In Evenface\'s folder, run: pip install ".[{extra}]"'
        ) from error
