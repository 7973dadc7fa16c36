"""Trying remedies on a finished run."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable

from audit.documents.follow_up_tables import NEEDS_GROUP
from audit.documents.statements import DocumentContext
from audit.follow_up.remedies import Trial
from audit.inputs.groups import Grouping
from audit.inputs.study import Study
from audit.record.follow_ups import FollowUps
from audit.record.mitigation import Mitigation
from evenface.arguments import PathLike, listed
from evenface.errors import InputError, as_input_errors
from evenface.readers.table import column_name
from evenface.steps.rendering import add_to_documents, require_room_for_follow_up
from evenface.workflows.load_run import detector_in, load_run
from evenface.workspace.stored_run import Run

log = logging.getLogger("evenface")

LOSSES = ("reweighted", "worst-group")


@as_input_errors()
def mitigate(
    run: PathLike = ".",
    *,
    detector: str | None = None,
    attribute: str | None = None,
    finetune: str | Iterable[str] = (),
    steps: int = 200,
    learning_rate: float | None = None,
    report: bool = True,
) -> Mitigation:
    """Fit remedies on half of a run's people, and judge them on the other half.

    `finetune` names losses, `reweighted` or `worst-group`, and needs the run's workspace. Unless
    `report` is false, the result is added to the run's documents.
    """
    losses = listed(finetune)
    sound_rate = learning_rate is None or 0 < learning_rate < math.inf
    if not set(losses) <= set(LOSSES) or steps < 10 or not sound_rate:
        raise InputError(
            f"Fine-tuning takes {' or '.join(LOSSES)}, at least 10 steps, and a learning rate "
            "above 0."
        )
    opened = load_run(run)
    if report:
        require_room_for_follow_up(opened)
    audited, study = detector_in(opened, detector), opened.study()
    if audited.score_kind == "decision":
        raise InputError(f"{audited.name} gave only decisions. Remedies need its scores.")
    trial = Trial(study, audited.name, _grouping(opened, study, audited.name, attribute))
    remedies = list(trial.without_retraining())
    if losses:
        from evenface.steps.finetuning import finetuned  # Loads torch.

        remedies += finetuned(opened, trial, losses, steps, learning_rate)
    found = trial.mitigation(remedies)
    log.warning("%s", NEEDS_GROUP)
    if report:
        add_to_documents(opened, FollowUps(mitigations={audited.name: found}))
    return found


def _grouping(run: Run, study: Study, detector: str, attribute: str | None) -> Grouping:
    """By default, that of the largest finding."""
    groupings = {grouping.name: grouping for grouping in study.groupings}
    failing = [item.row.attribute for item in DocumentContext(run.record).findings[detector].failed]
    for name in [column_name(attribute)] if attribute else [*failing, *groupings]:
        if name in groupings:
            return groupings[name]
    raise InputError(
        f"Remedies need a category as --attribute. The run has: {', '.join(groupings) or 'none'}."
    )
