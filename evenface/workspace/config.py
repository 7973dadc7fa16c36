"""`audit.toml`: what a workspace audits."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from audit.inputs.data import Period
from audit.inputs.policy import Policy
from audit.model import Model
from detectors.declaration import Declaration, UserPath
from detectors.external.declarations import (
    KINDS,
    ClassifierDeclaration,
    CommandDeclaration,
    FakeFinderDeclaration,
    NamedDeclaration,
    PythonDeclaration,
)
from detectors.matching.spec import Matcher
from detectors.recipe import Precision, Recipe
from detectors.running.jobs import Machines
from detectors.running.local import ThisMachine
from detectors.services.declaration import HttpDeclaration
from detectors.video.conditions import Condition
from evenface.arguments import PathLike
from evenface.errors import InputError, refuse_newer
from evenface.readers.audit_data import DataReader
from evenface.readers.doubts import UnclearInput
from evenface.readers.formats.conventions import SCORE_KEYS, Conventions
from evenface.readers.sets.spreadsheets import read_described_folder
from evenface.readers.sets.video_set import VideoSet, read_video_set
from evenface.readers.settings import Settings, read_toml, validate_settings
from evenface.workspace.layout import CONFIG, is_workspace
from evenface.workspace.toml_edits import edit_toml
from labeling.scheme import Scheme


class Execution(Model):
    """Where scoring runs, and how. A command outside a workspace takes these from its flags."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "float16"] = "auto"
    ray: str | None = None
    timeout: Annotated[float, Field(gt=0)] = 3600
    """In seconds, for one video."""

    @contextmanager
    def machines(self) -> Iterator[Machines]:
        if self.ray is None:
            yield ThisMachine(self.device)
            return
        from detectors.running.cluster import connect_to_ray

        with connect_to_ray(self.ray, self.device) as cluster:
            yield cluster

    def precision_on(self, device: str) -> Precision:
        if self.precision == "auto":
            return "float16" if device == "cuda" else "float32"
        return self.precision


FORMAT = 1

DECLARE_FOR_SOUND = (
    f"declare a Python class, a command or a service in {CONFIG}, such as [detectors.mine] with "
    'kind = "python" and object = "mine.py:Detector".'
)

KEYS_FOR_FLAGS = (
    f"In a workspace, such a flag is a key at the top of {CONFIG}, as in "
    'fake_label = "0", no_answer_if = ["score=-1"] or columns = { video = "clip" }.'
)


@contextmanager
def advise_on_keys() -> Iterator[None]:
    """Make an error about reading a table name keys of `audit.toml`, where it names flags."""
    try:
        yield
    except UnclearInput as error:
        raise UnclearInput.of(error.doubts, in_workspace=True) from error
    except InputError as error:
        flags = ["--column", *(f"--{key.replace('_', '-')}" for key in Conventions.model_fields)]
        if not any(flag in str(error) for flag in flags) or KEYS_FOR_FLAGS in str(error):
            raise
        raise InputError(f"{error} {KEYS_FOR_FLAGS}") from error


def _tag_declaration(stated: Any) -> str:
    kind = stated.get("kind") if isinstance(stated, dict) else getattr(stated, "kind", None)
    return KINDS.get(str(kind), NamedDeclaration).__name__


AnyDetector = Annotated[
    Annotated[NamedDeclaration, Tag("NamedDeclaration")]
    | Annotated[ClassifierDeclaration, Tag("ClassifierDeclaration")]
    | Annotated[PythonDeclaration, Tag("PythonDeclaration")]
    | Annotated[CommandDeclaration, Tag("CommandDeclaration")]
    | Annotated[FakeFinderDeclaration, Tag("FakeFinderDeclaration")]
    | Annotated[HttpDeclaration, Tag("HttpDeclaration")],
    Discriminator(_tag_declaration),
]


class Config(Execution, Conventions):
    format: Literal[1] = 1
    title: str = "Bias audit"
    about: str = ""
    videos: UserPath | None = None
    manifest: UserPath | None = None
    """A table that describes the videos of the folder `videos`."""
    scores: UserPath | None = None
    """A table of scores to audit, in place of detectors."""
    sample: int | None = None
    people: UserPath | None = None
    votes: UserPath | None = None
    detectors: dict[str, AnyDetector] = Field(default_factory=dict)
    stress: dict[str, Condition] = Field(default_factory=dict)
    probes: bool = False
    measure: bool = True
    matching: Matcher | None = None
    labeling: Scheme = Scheme()
    every: Period | None = None
    policy_file: UserPath | None = None
    policy: Policy = Policy()

    @model_validator(mode="before")
    @classmethod
    def _find_scores_in_manifest(cls, stated: Any) -> Any:
        """Take `score_column` to be about the table named as `videos`, if there is no other."""
        if isinstance(stated, dict) and stated.get("score_column") and "scores" not in stated:
            return stated | {"scores": stated.get("videos"), "videos": None}
        return stated

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if self.videos is None and (self.scores is None or self.manifest or self.matching):
            raise ValueError("videos is missing. Add it")
        if self.scores is None and (stray := [key for key in SCORE_KEYS if getattr(self, key)]):
            raise ValueError(
                f"{stray[0]} says how to read a table of scores, and none is named as scores. A "
                "detector's own threshold goes under [detectors.NAME] or [policy]"
            )
        of_scoring = ("detectors", "stress", "probes", "sample")
        if self.scores and (stray := [key for key in of_scoring if getattr(self, key)]):
            raise ValueError(
                f"{stray[0]} is for scoring videos, and this workspace audits the table named as "
                "scores. Keep one of the two"
            )
        return self

    @advise_on_keys()
    def read_video_set(self, folder: Path) -> VideoSet:
        """Read the whole set. Without `videos`, it is what the table of scores lists."""
        is_settled = "medium" in self.model_fields_set or self.videos is None
        return replace(self._read_videos(folder), stated_medium=self.medium if is_settled else None)

    def _read_videos(self, folder: Path) -> VideoSet:
        if self.videos and self.manifest:
            return read_described_folder(folder / self.videos, folder / self.manifest, self)
        if self.videos:
            return read_video_set(folder / self.videos, self)
        path = folder / str(self.scores)
        reader = DataReader(self)
        videos = reader.scores(path).videos
        inputs, notices = tuple(reader.inputs), tuple(reader.notices)
        return VideoSet(path.parent, videos, inputs, notices, table=reader.tables[0])


def read_config(workspace: Path) -> tuple[Config, Path]:
    """Read the config and its folder. `workspace` is that folder, or the file itself."""
    path = workspace if workspace.is_file() else workspace / CONFIG
    if not path.is_file():
        raise InputError(f"There is no {path}. Make one with `evenface init VIDEOS`.")
    return _validate_config(path, read_toml(path)), path.parent


def edit_config(workspace: Path) -> AbstractContextManager[Settings]:
    """Yield the values of `audit.toml`, and save the changes to them if they leave it valid."""
    return edit_toml(workspace / CONFIG, partial(_validate_config, Path(CONFIG)))


def _validate_config(path: Path, values: Settings) -> Config:
    refuse_newer(path, values.get("format"), FORMAT)
    return validate_settings(Config, values, str(path))


def read_declarations(workspace: Path) -> tuple[Mapping[str, Declaration], Path]:
    """Return the detectors of a workspace and its folder; none if there is no config there."""
    if not workspace.is_file() and not is_workspace(workspace):
        return {}, workspace
    config, folder = read_config(workspace)
    return config.detectors, folder


def make_relative(path: Path, folder: Path) -> Path:
    """Make a path relative if it lies close to the folder, and so is likely to move with it."""
    relative = Path(os.path.relpath(path.resolve(), folder.resolve()))
    return relative if relative.parts.count("..") <= 1 else path.resolve()


def require_fit(
    video_set: VideoSet, names: Iterable[str], declared: Mapping[str, Declaration]
) -> None:
    """Refuse detectors of pictures on a set of sound files, before any weights are fetched."""
    for name in names:
        stated = declared.get(name) or declared.get(name.partition(":")[0]) or NamedDeclaration()
        if stated.needs_pictures(name):
            video_set.require_pictures(f"The detector {name}", f"In its place, {DECLARE_FOR_SOUND}")


def find_recipes(
    names: Iterable[str], weights: PathLike | None, workspace: Path, fake_output: int | None = None
) -> dict[str, Recipe]:
    """Find detectors by name: first among the workspace's own, then among the built-in ones."""
    declared, home = read_declarations(workspace)
    recipes: dict[str, Recipe] = {}
    for name in names:
        family, _, model = name.partition(":")
        server = declared.get(family)
        if name not in declared and isinstance(server, FakeFinderDeclaration):
            recipes |= server.only(model).recipes(family, home)
            continue
        stated = declared.get(name, NamedDeclaration())
        if weights is not None:
            stated = stated.with_weights(Path(weights).absolute())
        if fake_output is not None:
            if not isinstance(stated, NamedDeclaration | ClassifierDeclaration) or fake_output < 0:
                raise InputError(
                    f"--fake-output {fake_output} is no output of {name}. Leave it out."
                )
            unset = {"real_output": None} if isinstance(stated, ClassifierDeclaration) else {}
            stated = stated.changed(fake_output=fake_output, **unset)
        recipes |= stated.recipes(name, home)
    return recipes
