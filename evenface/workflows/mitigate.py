"""Trying remedies on a finished run."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Sequence

from audit.documents.text.follow_ups import NEEDS_GROUP
from audit.documents.text.gap_lists import number_findings
from audit.follow_up.remedies import RemedyEvaluation, add_recommendation
from audit.inputs.groups import Grouping
from audit.inputs.study import Study
from audit.record.comparison import Comparison
from audit.record.follow_ups import FollowUps, Mitigation
from evenface.arguments import PathLike, as_list
from evenface.errors import InputError, as_input_errors
from evenface.publishing.rendering import add_to_documents, require_room_for_follow_up
from evenface.readers.formats.header import normalise_column_name
from evenface.workflows.load_run import choose_detector, load_run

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

    Parameters
    ----------
    run : path
        A folder that an audit wrote, or a workspace for its latest run.
    detector : str, optional
        Which of the run's detectors. It is needed if there are several.
    attribute : str, optional
        The categorical attribute whose gaps are to be closed. By default it is the attribute of the
        largest finding.
    finetune : str or list of str
        Also retrain with these losses, `reweighted` or `worst-group`. It needs the run's workspace.
    steps : int
        The steps of fine-tuning, with 32 crops each.
    learning_rate : float, optional
        The learning rate of fine-tuning. Evenface has a default for each kind of detector.
    report : bool
        Add the result to the run and its documents, unless the run is signed off.

    Returns
    -------
    Mitigation
        Each remedy's gaps and overall errors, on the people who were held out, and the name of
        the one that is `recommended`, if any.

    Examples
    --------
    >>> evenface.mitigate("run", report=False).results()["remedy"].tolist()[:2]
    ['as audited', 'one new threshold']
    """
    losses = as_list(finetune)
    sound_rate = learning_rate is None or 0 < learning_rate < math.inf
    if not set(losses) <= set(LOSSES) or steps < 10 or not sound_rate:
        raise InputError(
            f"Fine-tuning takes {' or '.join(LOSSES)}, at least 10 steps, and a learning rate "
            "above 0."
        )
    opened = load_run(run)
    opened.require_rows("trying remedies")
    if report:
        require_room_for_follow_up(opened)
    audited = choose_detector(opened, detector)
    study = opened.study()
    if audited.score_kind == "decision":
        raise InputError(f"{audited.name} gave only decisions. Remedies need its scores.")
    findings = [g.row for g in number_findings(opened.record) if g.detector is audited]
    grouping = _choose_grouping(study, findings, attribute)
    trial = RemedyEvaluation(study, audited.name, grouping, opened.record.scale(audited.name))
    remedies = list(trial.try_post_processing())
    if losses:
        from evenface.scoring.finetuning import finetune_detector  # Loads torch.

        remedies += finetune_detector(opened, trial, losses, steps, learning_rate)
    found = add_recommendation(trial.mitigation(remedies), findings)
    log.warning("%s", NEEDS_GROUP)
    if report:
        add_to_documents(opened, FollowUps(mitigations={audited.name: found}))
    return found


def _choose_grouping(
    study: Study, findings: Sequence[Comparison], attribute: str | None
) -> Grouping:
    """Choose the attribute to remedy: by default, that of the largest finding."""
    groupings = {grouping.name: grouping for grouping in study.groupings + study.intersections}
    failing = [row.attribute_of_people for row in findings]
    candidates = [normalise_column_name(attribute)] if attribute else [*failing, *groupings]
    for name in candidates:
        if name in groupings:
            return groupings[name]
    raise InputError(
        f"Remedies need a category as --attribute. The run has: {', '.join(groupings) or 'none'}."
    )
