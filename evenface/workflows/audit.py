"""A table of scores to a run: the record, its results and its report."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from audit.explanations.permutations import MetricFunction
from audit.record.comparison import as_table
from audit.record.provenance import Provenance, without_examples
from evenface.arguments import PathLike, listed
from evenface.errors import as_input_errors
from evenface.readers.audit_data import DataReader
from evenface.readers.policy_layers import (
    Groups,
    PolicySource,
    from_flags,
    layered,
    read_policy,
    with_orders,
)
from evenface.readers.scores import FrameRule, ScoreFormat
from evenface.readers.table import ColumnMap, TableSource, column_name
from evenface.readers.video_set import read_video_set
from evenface.steps.auditing import audit_data, save_run
from evenface.steps.rendering import document_names
from evenface.workspace.layout import is_workspace
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.stored_run import require_room_for_run
from labeling.scheme import DEFAULT_QUESTIONS
from model_cards.known import facts_of

log = logging.getLogger("evenface")


@as_input_errors()
def audit(
    scores: TableSource,
    *,
    groups: Groups = (),
    numeric: str | Iterable[str] = (),
    truth: TableSource | None = None,
    labels: TableSource | None = None,
    votes: TableSource | None = None,
    threshold: float | None = None,
    target_fpr: float | None = None,
    measures: str | Iterable[str] = (),
    no_answer: Literal["exclude", "real", "fake"] | None = None,
    strata: str | Iterable[str] = (),
    permute: Iterable[str | MetricFunction] = (),
    policy: PolicySource | None = None,
    use: str | None = None,
    columns: Mapping[str, str] | None = None,
    scale: str = "probability",
    frames: FrameRule | None = None,
    half_is_no_answer: bool = False,
    out: PathLike | None = None,
    report: bool = True,
) -> pd.DataFrame:
    """Audit a table of scores, and return the rows of `results.csv`.

    `groups` names the categorical attributes, as `["race=White", "gender"]` or as a mapping to
    their references, and `numeric` the numeric ones. The other arguments are the flags of
    `evenface audit`. Nothing is written without `out`.
    """
    metrics = [permute] if isinstance(permute, str) else list(permute)
    form = ScoreFormat(scale, frames, half_is_no_answer)
    flags = from_flags(
        groups,
        numeric,
        threshold=form.threshold(threshold),
        target_fpr=target_fpr,
        measures=listed(measures),
        no_answer=no_answer,
        strata=[column_name(name) for name in listed(strata)],
        permute=[metric for metric in metrics if isinstance(metric, str)],
        use=use,
    )
    settings = layered(read_policy(policy), flags)
    reader = DataReader(ColumnMap(columns))
    data = reader.scores(
        scores,
        None if truth is None else read_video_set(truth, reader.columns),
        form,
    )
    data = reader.with_labels(data, labels, votes, settings.attributes)
    settings = with_orders(settings, DEFAULT_QUESTIONS)
    for notice in reader.notices:
        log.info("%s", notice)
    provenance = Provenance(
        inputs=reader.inputs,
        notices=reader.notices,
        notices_without_examples=without_examples(reader.notices),
        dataset=reader.dataset,
        detectors={name: facts_of(name) for name in data.detectors},
    )
    folder = None if out is None else OwnedFolder(Path(out), [scores, truth, labels, votes, policy])
    if folder:
        require_room_for_run(folder, document_names(data.detectors) if report else ())
    record = audit_data(data, settings, provenance, [m for m in metrics if callable(m)])
    if folder:
        save_run(folder, record, data, report=report)
        if is_workspace(folder.path):
            log.warning(
                "%s is a workspace, and this audit is not one of its runs. To name this audit in "
                "other commands, give the path of its record.json.",
                out,
            )
    return as_table(record.comparisons)
