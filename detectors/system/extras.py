"""Importing a package that only an extra installs."""

from __future__ import annotations

import re
from importlib import import_module, metadata
from types import ModuleType

from detectors.errors import DetectorError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise DetectorError(
            f"This needs the extra `{extra}`. Install it with: {write_install_command(extra)}"
        ) from error


def write_install_command(extra: str) -> str:
    """Write the command that installs an extra's packages, in any folder.

    It names them and not Evenface, whose name on a package index may be somebody else's.
    """
    declared = (each.partition(";") for each in metadata.requires("evenface") or ())
    needed = [name.strip() for name, _, marker in declared if extra in re.findall(r"\w+", marker)]
    return "pip install " + " ".join(f'"{name}"' for name in needed)
