"""Starting a workspace, and running what its `audit.toml` says."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from audit.data import STRESS_COLUMNS, VIDEO_COLUMNS, AuditData
from audit.engine import package_versions
from audit.files import write_csv
from audit.policy import Attribute, Policy
from audit.provenance import InputFile, Provenance
from audit.study import Study
from detectors.outcome import Status
from detectors.outside.declarations import Named
from detectors.recipe import Recipe
from evenface.errors import InputError, as_input_errors
from evenface.execution import Execution
from evenface.footage import footage_of
from evenface.readers.audit_data import DataReader
from evenface.readers.table import origin_of
from evenface.readers.video_set import read_video_set
from evenface.workflows.auditing import audit_data, save_run
from evenface.workflows.documents import write_documents
from evenface.workflows.runs import next_run_folder, run_folders
from evenface.workflows.scoring import SCORES, PathLike, Scored, announce, score_set
from evenface.workspace.config import CONFIG, Config
from evenface.workspace.opened import Workspace
from evenface.workspace.run import DATASHEET, REPORT, Run
from evenface.workspace.statements import STATEMENTS, read_statements, statements_path
from evenface.workspace.store import alone
from evenface.workspace.templates import write_config
from model_cards.known import facts_of

log = logging.getLogger("evenface")

PEOPLE = "people.csv"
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
    write_config(folder, config, describe(video_set.videos))
    return video_set.videos


@as_input_errors()
def run(
    workspace: PathLike = ".", *, sample: int | None = None, ray: str | None = None
) -> pd.DataFrame:
    """Score, audit and report as `audit.toml` says, and return the rows of `results.csv`.

    Only new or changed videos are scored. If nothing at all has changed, the latest run stands.
    """
    space = Workspace.open(workspace, sample)
    # Whatever is wrong with the labels or the statements must show before hours of scoring.
    Study(space.unscored(), space.policy)
    read_statements(space.folder / STATEMENTS)
    recipes, policy = space.detectors()
    with alone(space.folder, "working"):
        execution = space.config.model_copy(update={"ray": ray or space.config.ray})
        scored = score_set(space.video_set, recipes, execution, space.folder)
        write_csv(space.folder / SCORES, scored.table)
        videos = space.video_set
        reader = DataReader(space.columns, list(videos.inputs), list(videos.notices))
        data = space.labelled(reader, reader.own_scores(space.folder / SCORES))
        if space.config.stress:
            data = replace(data, stressed=_stressed(space, data, recipes, execution))
            reader.inputs.append(
                origin_of("stress", data.stressed, data.stressed.to_csv().encode())
            )
        provenance = _provenance(space, reader, scored)
        if latest := _latest_if_current(space.folder, policy, provenance):
            log.info("Nothing has changed since %s.", latest.folder)
            if _documents_are_stale(latest):
                write_documents(latest)
            return latest.results()
        record = audit_data(data, policy, provenance)
        return save_run(next_run_folder(space.folder), record, data).results()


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
        InputFile(role=f"detector {name}", name=path.name, sha256=sha256)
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
        dataset=space.video_set.dataset,
        footage=footage_of(space.video_set, space.folder, failed),
        detectors=facts,
        conditions={name: str(condition) for name, condition in space.config.stress.items()},
    )


def _documents_are_stale(run: Run) -> bool:
    last, statements = run.folder / DATASHEET, statements_path(run.folder)
    if not last.exists() or not (run.folder / REPORT).exists():
        return True
    return statements.exists() and statements.stat().st_mtime_ns > last.stat().st_mtime_ns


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


def _latest_if_current(workspace: Path, policy: Policy, provenance: Provenance) -> Run | None:
    if not (folders := run_folders(workspace)):
        return None
    latest = Run.open(folders[-1])
    record = latest.record
    unchanged = (record.provenance, record.packages, record.policy.model_dump()) == (
        provenance,
        package_versions(),
        policy.model_dump(),
    )
    return latest if unchanged else None
