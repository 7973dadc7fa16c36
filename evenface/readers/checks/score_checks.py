"""Running the checks of each detector's scores, in the order in which they explain each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from audit.inputs.data import UNKNOWN
from audit.inputs.study import Study
from evenface.readers.checks.confidence import question_confidence
from evenface.readers.checks.decisions import find_threshold, question_decisions
from evenface.readers.checks.direction import question_direction, question_scale
from evenface.readers.checks.evidence import Evidence
from evenface.readers.checks.failures import question_failures
from evenface.readers.checks.labels import question_label
from evenface.readers.checks.piles import question_piles
from evenface.readers.checks.steps import list_step_columns
from evenface.readers.doubts import Doubt
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import InputTable
from evenface.readers.scores.answers import Answers


@dataclass
class ScoreFindings:
    doubts: list[Doubt] = field(default_factory=list)
    thresholds: dict[str, tuple[float, str]] = field(default_factory=dict)
    """By detector: the threshold on its own scale, and the column of decisions that shows it."""


def check_scores(
    study: Study,
    table: InputTable,
    answers: Sequence[Answers],
    conventions: Conventions,
    labels: Mapping[str, str],
) -> ScoreFindings:
    """Check each detector, and keep its first doubt. `labels` are the label column's values."""
    found = ScoreFindings()
    gathered = [_gather(study, table, each, conventions, len(answers) > 1) for each in answers]
    steps = {each: list_step_columns(each) for each in gathered if len(each.score)}
    decided = {column.heading for columns in steps.values() for column in columns}
    exact = {column.heading for columns in steps.values() for column in columns if column.is_exact}
    heading = table.heading("label") if table.label_values else None
    for evidence, columns in steps.items():
        outcome = (
            question_piles(evidence)
            or question_failures(evidence)
            or question_scale(evidence)
            or question_confidence(evidence, columns)
            or question_direction(evidence, columns, labels)
            or question_label(evidence, heading, study.data.videos["video"], exact)
            or question_decisions(evidence, decided)
            or find_threshold(evidence, columns)
        )
        if isinstance(outcome, Doubt):
            found.doubts.append(outcome)
        elif outcome:
            found.thresholds[evidence.answers.detector] = outcome
    return found


def _gather(
    study: Study, table: InputTable, answers: Answers, conventions: Conventions, is_one_of: bool
) -> Evidence:
    data, policy = study.data, study.policy
    positions = cells.find_positions(answers.rows["video"], data.videos["video"])
    kept = (positions >= 0) & answers.rows["score"].notna().to_numpy()
    kept &= data.labelled[positions]
    video = positions[kept]
    groups = {
        f"{grouping.name} {group}": grouping.members(group, "face", video)
        for grouping in (*study.groupings, *study.ranges)
        for group in grouping.groups
        if group != UNKNOWN
    }
    return Evidence(
        answers,
        table.name,
        conventions,
        is_one_of_several=is_one_of,
        threshold=policy.thresholds.get(answers.detector, policy.threshold),
        has_target_fpr=policy.target_fpr is not None,
        stated=answers.rows["stated"].to_numpy(np.float64)[kept],
        score=answers.rows["score"].to_numpy(np.float64)[kept],
        fake=data.fake[video],
        weights=data.weights[video],
        video=video,
        person=data.clusters.face[video],
        groups=groups,
        others=answers.others[kept].reset_index(drop=True),
    )
