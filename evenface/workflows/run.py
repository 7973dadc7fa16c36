"""Running what a workspace's `audit.toml` says."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from audit.inputs.strata import build_stratifications
from audit.inputs.study import check_detector_names
from audit.model import replaced
from detectors.recipe import Recipe
from detectors.services.declaration import get_service
from evenface.arguments import PathLike
from evenface.errors import as_input_errors
from evenface.people.matching.matching import match_while_scoring, update_people
from evenface.publishing.auditing import (
    announce_reading,
    keep_or_audit,
    list_permutation_requests,
    make_provenance,
    make_table_provenance,
)
from evenface.readers.audit_data import DataReader
from evenface.readers.doubts import UnclearInput
from evenface.readers.formats.table import describe_input
from evenface.readers.reading import settle_reading
from evenface.scoring.footage import require_a_score
from evenface.scoring.loop import Scoring
from evenface.scoring.services import Services
from evenface.scoring.stress import score_under_stress
from evenface.workspace.faces import restore_privacy
from evenface.workspace.layout import SCORES, STATEMENTS
from evenface.workspace.locks import hold_lock
from evenface.workspace.lost_store import require_earlier_votes
from evenface.workspace.opened import Workspace
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.statements_file import read_statements
from evenface.workspace.stored_run import Run
from evenface.workspace.tables import as_csv
from evenface.workspace.upgrades.earlier_readings import was_audited_untested

log = logging.getLogger("evenface")


@as_input_errors()
def run(
    workspace: PathLike = ".",
    *,
    sample: int | None = None,
    ray: str | None = None,
    rescore: bool = False,
    resend: bool = False,
) -> pd.DataFrame:
    """Score, audit and report as `audit.toml` says.

    Only new or changed videos are scored. If nothing at all has changed, the latest run stands.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.
    sample : int, optional
        Take only so many videos, balanced over people.
    ray : str, optional
        The address of a Ray cluster to score on, or `local`.
    rescore : bool
        Score every video again, as when a service may have changed its model.
    resend : bool
        Send a service again the videos that it may already have charged for: those that are held
        without a usable reply, those that an earlier model answered, and those whose stored replies
        are lost.

    Returns
    -------
    DataFrame
        The rows of `results.csv`, one for each comparison.

    Examples
    --------
    >>> results = evenface.run("workspace")
    >>> set(results["attribute"])
    {'tone'}
    """
    space = Workspace.open(workspace, sample, to_audit=True)
    if space.config.scores:
        return _audit_score_table(space, space.config.scores).results()
    folder = OwnedFolder(space.folder, space.inputs)
    folder.require_replaceable([SCORES])
    require_earlier_votes(space)
    _check_before_scoring(space)
    restore_privacy(space.folder)
    recipes, policy = space.detectors()
    check_detector_names(policy, recipes)
    with hold_lock(space.folder, "working"):
        execution = replaced(space.config, ray=ray or space.config.ray)
        measure, services = space.config.measure, Services(resend)
        scoring = Scoring(recipes, execution, space.folder, measure, rescore, services)
        with match_while_scoring(space) as embeddings:
            scored = scoring.score_set(space.video_set, beside=embeddings)
        if embeddings:
            space = space.reopened()
            scored = replace(scored, video_set=space.video_set)
        written = as_csv(scored.table)
        folder.write({SCORES: written})
        require_a_score(scored.table, space.folder / SCORES, space.video_set.nouns)
        reader = DataReader(space.config)
        origin = describe_input("scores", SCORES, written)
        data = reader.read_own_scores(space.video_set, scored.table, origin, _list_scales(recipes))
        reader.notices += scored.notices
        data = space.labelled(reader, data, scored.measured)
        if space.config.stress or space.config.probes:
            stressed = score_under_stress(space, data, scoring)
            data = replace(data, stressed=stressed)
            reader.inputs.append(describe_input("stress", stressed, stressed.to_csv().encode()))
        settled = settle_reading(reader, data, policy)
        announce_reading(settled.reading, space.config.nouns)
        provenance = make_provenance(space, reader, settled.reading, scored)
        return keep_or_audit(space, data, settled.policy, provenance).results()


def _audit_score_table(space: Workspace, scores: Path) -> Run:
    require_earlier_votes(space)
    space = update_people(space)
    read = space.read_score_table(scores)
    reader, data, settled = read.reader, read.data, read.settled
    if settled.doubts:
        raise UnclearInput.of(settled.doubts, in_workspace=True)
    title, about = space.config.title, space.config.about
    provenance = make_table_provenance(reader, settled.reading, title=title, about=about)
    with hold_lock(space.folder, "working"):
        return keep_or_audit(space, data, settled.policy, provenance)


def _list_scales(recipes: Mapping[str, Recipe]) -> dict[str, str]:
    services = {name: get_service(recipe) for name, recipe in recipes.items()}
    return {name: each.scale if each else "probability" for name, each in services.items()}


def _check_before_scoring(space: Workspace) -> None:
    """Find what is wrong with the labels, the policy or the statements, before hours of work."""
    reader = DataReader(space.config)
    data = space.unscored(reader)
    doubts = settle_reading(
        reader, data, space.policy, will_match=bool(space.config.matching)
    ).doubts
    if doubts and not was_audited_untested(space.folder, reader.inputs):
        raise UnclearInput.of(doubts, in_workspace=True)
    for doubt in doubts:
        log.warning("%s Until then it is read as before.", doubt.describe(in_workspace=True))
    build_stratifications(data, space.policy)
    list_permutation_requests(space.policy, may_import=space.config.policy.permute)
    read_statements(space.folder / STATEMENTS)
