"""`audit.toml`: what a workspace audits."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from audit.files import refuse_newer
from audit.model import Model
from audit.policy import Policy, Share
from evenface.errors import InputError
from evenface.readers.policy import Settings, read_policy
from evenface.readers.settings import read_toml, validated

CONFIG = "audit.toml"
FORMAT = 1


def _any_slashes(value: Any) -> Any:
    return Path(value.replace("\\", "/")).expanduser() if isinstance(value, str) else value


UserPath = Annotated[Path, BeforeValidator(_any_slashes)]
"""Relative to the workspace, so that it can be moved or copied."""


class DetectorConfig(Model):
    kind: str | None = None
    """A built-in detector. By default, the name of the table."""
    weights: UserPath | None = None
    threshold: Share | None = None


class Config(Model):
    format: Literal[1] = 1
    title: str = "Bias audit"
    about: str = ""
    videos: UserPath
    people: UserPath | None = None
    votes: UserPath | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    detectors: dict[str, DetectorConfig] = Field(default_factory=dict)
    policy_file: UserPath | None = None
    policy: Policy = Policy()

    def policy_layers(self, folder: Path) -> list[Settings]:
        layers = [
            read_policy(self.policy_file and folder / self.policy_file),
            read_policy(self.policy.model_dump(exclude_unset=True)),
        ]
        stated = layers[0].get("thresholds", {}) | layers[1].get("thresholds", {})
        own = {name: d.threshold for name, d in self.detectors.items() if d.threshold is not None}
        return [*layers, {"thresholds": stated | own}]


def read_config(workspace: Path) -> tuple[Config, Path]:
    """The config and its folder. `workspace` is that folder, or the file itself."""
    path = workspace if workspace.is_file() else workspace / CONFIG
    if not path.is_file():
        raise InputError(f"There is no {path}. Make one with `evenface init VIDEOS`.")
    values = read_toml(path)
    refuse_newer(path, values.get("format"), FORMAT)
    return validated(Config, values, str(path)), path.parent
