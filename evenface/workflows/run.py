"""Starting a workspace, and running what its `audit.toml` says."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from audit.engine import STATISTICS_VERSION, package_versions
from audit.inputs.data import STRESS_COLUMNS, VIDEO_COLUMNS, AuditData
from audit.inputs.policy import Attribute, Policy
from audit.inputs.study import Study, check_detector_names
from audit.inputs.video_columns import strata_columns
from audit.model import replaced
from audit.record.provenance import InputFile, Provenance, without_examples
from audit.record.schema import Record
from detectors.external.declarations import Named
from detectors.outcome import Status
from detectors.recipe import Recipe
from evenface.errors import InputError, as_input_errors
from evenface.readers.audit_data import DataReader
from evenface.readers.table import origin_of
from evenface.readers.video_set import read_video_set
from evenface.steps.footage import footage_of
from evenface.steps.rendering import documents_are_stale, write_documents
from evenface.workflows.audit import audit_data, permutation_requests, save_run
from evenface.workflows.score import PathLike, Scored, announce, score_set
from evenface.workspace.config import Config
from evenface.workspace.execution import Execution
from evenface.workspace.layout import (
    CONFIG,
    PEOPLE,
    SCORES,
    STATEMENTS,
    next_run_folder,
    run_folders,
)
from evenface.workspace.locks import alone
from evenface.workspace.opened import Workspace
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.statements_file import read_statements
from evenface.workspace.stored_run import Run
from evenface.workspace.tables import as_csv
from evenface.workspace.templates import render_config
from model_cards.known import facts_of

log = logging.getLogger("evenface")

_USUAL_ATTRIBUTES = ("race", "ethnicity", "gender", "sex", "skin_tone", "age_band")


@as_input_errors()
def init(videos: PathLike, *, out: PathLike = ".") -> pd.DataFrame:
    """Write a commented `audit.toml` for a video set into `out`, and return the videos found."""
    folder = Path(out)
    if (folder / CONFIG).exists():
        raise InputError(f"{folder / CONFIG} exists already. Edit it, or choose another --out.")
    video_set = read_video_set(videos)
    people = next((p for p in (folder / PEOPLE, video_set.root / PEOPLE) if p.is_file()), None)
    reader, columns = DataReader(), set(video_set.videos.columns) - set(VIDEO_COLUMNS)
    if people:
        columns |= set(reader.attribute_names(people))
    names = {name.removeprefix("face_").removeprefix("body_") for name in columns}
    usual = {name: Attribute() for name in _USUAL_ATTRIBUTES if name in names}
    config = Config(
        videos=relative_path(Path(videos), folder),
        people=people and relative_path(people, folder),
        detectors={"mesonet": Named()},
        policy=Policy(attributes=usual | dict(video_set.attributes)),
    )
    announce(video_set)
    OwnedFolder(folder).write({CONFIG: render_config(config, describe(video_set.videos))})
    return video_set.videos


@as_input_errors()
def run(
    workspace: PathLike = ".", *, sample: int | None = None, ray: str | None = None
) -> pd.DataFrame:
    """Score, audit and report as `audit.toml` says, and return the rows of `results.csv`.

    Only new or changed videos are scored. If nothing at all has changed, the latest run stands.
    """
    space = Workspace.open(workspace, sample)
    _check_before_scoring(space)
    folder = OwnedFolder(space.folder, space.inputs)
    folder.require_replaceable([SCORES])
    recipes, policy = space.detectors()
    check_detector_names(policy, recipes)
    with alone(space.folder, "working"):
        execution = replaced(space.config, ray=ray or space.config.ray)
        scored = score_set(space.video_set, recipes, execution, space.folder)
        folder.write({SCORES: as_csv(scored.table)})
        videos = space.video_set
        reader = DataReader(space.columns, list(videos.inputs), list(videos.notices))
        data = space.labelled(reader, reader.own_scores(space.folder / SCORES))
        if space.config.stress:
            data = replace(data, stressed=_stressed(space, data, recipes, execution))
            reader.inputs.append(
                origin_of("stress", data.stressed, data.stressed.to_csv().encode())
            )
        provenance = _provenance(space, reader, scored)
        return _current_run(space.folder, data, policy, provenance).results()


def _check_before_scoring(space: Workspace) -> None:
    """Find what is wrong with the labels, the policy or the statements, before hours of work."""
    study = Study(space.unscored(), space.policy)
    strata_columns(study)
    permutation_requests(space.policy)
    read_statements(space.folder / STATEMENTS)


def _current_run(workspace: Path, data: AuditData, policy: Policy, provenance: Provenance) -> Run:
    """Audit into a new run, unless the latest one stands. An upgrade alone ends no sign-off."""
    finished = run_folders(workspace)
    latest = Run.open(finished[-1]) if finished else None
    upgraded = latest is not None and not _made_by_this_software(latest.record)
    if latest and not upgraded and _has_these_inputs(latest.record, policy, provenance):
        log.info("Nothing has changed since %s.", latest.folder)
        return _with_fresh_documents(latest)
    record = audit_data(data, policy, provenance)
    if latest and upgraded and _substance(latest.record) == _substance(record):
        log.info(
            "Nothing has changed since %s: this version gives the same figures.", latest.folder
        )
        return _with_fresh_documents(latest)
    if latest and latest.record.statistics_version != STATISTICS_VERSION:
        log.info(
            "The statistics are now at version %d. %s keeps what version %d concluded.",
            STATISTICS_VERSION,
            latest.folder,
            latest.record.statistics_version,
        )
    return save_run(OwnedFolder(next_run_folder(workspace)), record, data)


def _with_fresh_documents(run: Run) -> Run:
    if documents_are_stale(run):
        write_documents(run)
    return run


def _stressed(
    space: Workspace, data: AuditData, recipes: Mapping[str, Recipe], execution: Execution
) -> pd.DataFrame:
    """Only the split that findings come from is scored again."""
    videos = data.videos.iloc[data.splits[data.primary_split]].reset_index(drop=True)
    part, tables = replace(space.video_set, videos=videos, notices=()), []
    for name, condition in space.config.stress.items():
        log.info("Under the condition %s: %s.", name, condition)
        scored = score_set(part, recipes, execution, space.folder, condition)
        tables.append(scored.table.assign(condition=name)[list(STRESS_COLUMNS)])
    return pd.concat(tables, ignore_index=True)


def _provenance(space: Workspace, reader: DataReader, scored: Scored) -> Provenance:
    weights = [
        InputFile(role=f"detector {name}", name=path.name, sha256=sha256, detector=name)
        for name, recipe in scored.recipes.items()
        for path, sha256 in zip(recipe.weights, recipe.weight_hashes, strict=True)
    ]
    facts = {}
    for name, recipe in scored.recipes.items():
        stated = space.config.detectors.get(name)
        known = facts_of(stated.kind or name if stated else name.rpartition(":")[2])
        # A detector from outside computes as it likes.
        precision = recipe.precision if isinstance(stated, Named) and known.kind else ""
        facts[name] = known.model_copy(update={"precision": precision})
    failed = set(scored.table["video"][scored.table["status"] == Status.ERROR])
    return Provenance(
        title=space.config.title,
        about=space.config.about,
        inputs=reader.inputs + weights,
        notices=reader.notices,
        notices_without_examples=without_examples(reader.notices),
        dataset=space.video_set.dataset,
        footage=footage_of(space.video_set, space.folder, failed),
        detectors=facts,
        conditions={name: str(condition) for name, condition in space.config.stress.items()},
    )


def describe(videos: pd.DataFrame) -> str:
    labels = videos["label"].fillna("without a label").value_counts().sort_index()
    people = pd.concat([videos["face_id"], videos["body_id"]]).nunique()
    counts = ", ".join(f"{count:,} {label}" for label, count in labels.items())
    return f"{len(videos):,} videos ({counts}) " + (
        f"of {people:,} people" if people else "with no person ids"
    )


def relative_path(path: Path, folder: Path) -> Path:
    """Relative if the two lie close together, and so are likely to be moved together."""
    relative = Path(os.path.relpath(path.resolve(), folder.resolve()))
    return relative if relative.parts.count("..") <= 1 else path.resolve()


def _made_by_this_software(record: Record) -> bool:
    return record.statistics_version == STATISTICS_VERSION and record.packages == package_versions()


def _has_these_inputs(record: Record, policy: Policy, provenance: Provenance) -> bool:
    return record.provenance == provenance and record.policy.model_dump() == policy.model_dump()


def _substance(record: Record) -> dict[str, Any]:
    """Give all that a record says of the detectors and the data, and nothing of the software."""
    content = record.model_dump(exclude={"created", "packages", "statistics_version", "follow_ups"})
    # Evenface writes the table of scores itself, and another version may spell it differently.
    inputs = content["provenance"]["inputs"]
    content["provenance"]["inputs"] = [file for file in inputs if file["role"] != "scores"]
    return content
