"""A table of scores to a run: the record, its results and its report."""

from __future__ import annotations

import logging
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from audit.engine import make_record
from audit.explanations.permutations import MetricFunction, PermutationRequest
from audit.inputs.data import AuditData
from audit.inputs.policy import Policy
from audit.record.comparison import as_table
from audit.record.provenance import Provenance, without_examples
from audit.record.schema import Record
from evenface.errors import InputError, as_input_errors
from evenface.readers.audit_data import DataReader
from evenface.readers.policy_layers import (
    Groups,
    PolicySource,
    from_flags,
    layered,
    listed,
    read_policy,
    with_orders,
)
from evenface.readers.scores import FrameRule, ScoreFormat
from evenface.readers.table import ColumnMap, TableSource, column_name
from evenface.readers.video_set import read_video_set
from evenface.steps.rendering import context_to_save, document_names, render_documents
from evenface.workflows.score import PathLike
from evenface.workspace.layout import is_workspace, statements_path
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.statements_file import offer_statements
from evenface.workspace.stored_run import Run, require_room_for_run, write_run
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


def audit_data(
    data: AuditData,
    policy: Policy,
    provenance: Provenance,
    own_metrics: Sequence[MetricFunction] = (),
) -> Record:
    record = make_record(data, policy, provenance, permutation_requests(policy, own_metrics))
    for warning in record.warnings:
        log.warning("%s", warning)
    return record


def permutation_requests(
    policy: Policy, own_metrics: Sequence[MetricFunction] = ()
) -> list[PermutationRequest]:
    metrics = [*map(resolve_metric, policy.permute), *own_metrics]
    return [PermutationRequest(metric) for metric in metrics]


def save_run(folder: OwnedFolder, record: Record, data: AuditData, *, report: bool = True) -> Run:
    """Write a run with its documents. Whatever fails, an earlier run in the folder stays whole."""
    documents = {}
    if report:
        documents = render_documents(context_to_save(folder.path, record))
        offer_statements(statements_path(folder.path), record)
    return write_run(folder, record, data, documents)


def resolve_metric(name: str) -> str | MetricFunction:
    """A built-in metric's name as it is, or the function that `module:function` names."""
    if ":" not in name:
        return name
    try:
        function: MetricFunction = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import the metric {name} ({error}). Put its folder on PYTHONPATH."
        ) from error
    return function
