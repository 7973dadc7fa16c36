"""What a workspace's settings would run or send, which the user must first agree to.

A workspace may be a stranger's, so nothing in it can hold an agreement. The form carries a digest
of what its page showed, and work starts only while the settings still give that digest.
"""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from audit.documents.text.formatting import join_with_and
from detectors.builtin.catalogue import spec_of
from detectors.declaration import Declaration
from detectors.external.declarations import (
    ClassifierDeclaration,
    CommandDeclaration,
    FakeFinderDeclaration,
    NamedDeclaration,
    PythonDeclaration,
)
from detectors.services.declaration import HttpDeclaration, parse_host
from detectors.system.files import hash_file
from evenface.scoring.timing import is_ready_to_run
from evenface.web.jobs.state import Work
from evenface.workspace.config import Config

_MOST_BYTES_HASHED = 10 << 20


@dataclass(frozen=True)
class Agreement:
    code: list[str]
    """What would run on this machine with the user's rights."""
    leaving: list[str]
    """What would leave the machine."""
    digest: str

    @property
    def is_needed(self) -> bool:
        return bool(self.code or self.leaving)


def draft_agreement(folder: Path, config: Config, work: Work) -> Agreement:
    code = list(_list_code(config)) if work in ("run", "timing") else []
    leaving = list(_list_leaving(config, work))
    stated = config.model_dump_json(include={"detectors", "videos", "manifest", "scores", "sample"})
    programs = [hash_file(path) for path in _list_programs(folder, config)] if code else []
    digest = hashlib.sha256(repr((code, leaving, stated, programs)).encode()).hexdigest()
    return Agreement(code, leaving, digest)


def list_downloads(config: Config) -> Iterator[str]:
    """List the weights that a run would fetch. Nothing of the user's is sent for that."""
    for name, stated in config.detectors.items():
        kind = stated.kind or name
        if stated.weights or is_ready_to_run(name, stated):
            continue
        if isinstance(stated, NamedDeclaration) and spec_of(kind):
            yield f"The published weights of {name} are downloaded, once."
        elif isinstance(stated, ClassifierDeclaration) or "/" in kind:
            yield f"The model of {name} is downloaded from the Hugging Face Hub, once."
    if config.matching and not config.matching.weights:
        yield "The face matcher's weights are downloaded, if they are not here yet."


def _list_code(config: Config) -> Iterator[str]:
    for name, stated in config.detectors.items():
        if what := _name_code(name, stated):
            yield f"The detector {name} runs {what}."
    for metric in config.policy.permute:
        if ":" in metric:
            yield f"The policy runs the Python function {metric}."


def _name_code(name: str, stated: Declaration) -> str | None:
    kind = stated.kind or name
    if isinstance(stated, PythonDeclaration):
        interpreter = f", in {stated.python}" if stated.python else ""
        return f"the Python class {stated.object}{interpreter}"
    if isinstance(stated, CommandDeclaration):
        return f"the command {shlex.join(stated.command)}"
    if kind == "torch_export":
        return f"the exported program {stated.weights}, which can hold any code"
    if isinstance(stated, NamedDeclaration) and "/" not in kind and not spec_of(kind):
        return f"the installed plug-in {kind}"
    return None


def _list_programs(folder: Path, config: Config) -> Iterator[Path]:
    """List the files that declarations name as their code, so that a changed one is asked about."""
    for stated in config.detectors.values():
        words = stated.command if isinstance(stated, CommandDeclaration) else []
        if isinstance(stated, PythonDeclaration):
            words = [stated.object.rpartition(":")[0]]
        for path in (folder / word for word in words if len(word) < 250):
            if path.is_file() and path.stat().st_size <= _MOST_BYTES_HASHED:
                yield path


def _list_leaving(config: Config, work: Work) -> Iterator[str]:
    if work == "run":
        for name, stated in config.detectors.items():
            if isinstance(stated, HttpDeclaration | FakeFinderDeclaration):
                yield _describe_service(name, stated)
        if config.spark and not re.fullmatch(r"local(\[[\d*,]+\])?", config.spark):
            yield f"The scores and the table of people go to the Spark cluster {config.spark}."
    if config.ray not in (None, "local") and work in ("run", "timing", "match", "push"):
        yield f"The clips go to the Ray cluster {config.ray}."
    if config.labeling.url and work in ("push", "pull"):
        what = "Pictures of the people and your token go" if work == "push" else "Your token goes"
        yield f"{what} to the Label Studio at {parse_host(config.labeling.url)}."


def _describe_service(name: str, stated: HttpDeclaration | FakeFinderDeclaration) -> str:
    said = f"For {name}, the clips are uploaded to {parse_host(stated.url)}"
    if isinstance(stated, HttpDeclaration):
        said += ", or to the storage that it names" if stated.upload_to else ""
        if variables := sorted(set(re.findall(r"\$\{(\w+)\}", stated.model_dump_json()))):
            said += f", with what your environment has as {join_with_and(variables)}"
    return f"{said}. The service may charge for each."
