"""Holding a finished run to a policy."""

from __future__ import annotations

import logging
from dataclasses import replace

import pandas as pd

from audit.description.cautions import list_cautions
from audit.documents.text.reading import format_score, name_threshold
from audit.documents.text.usability import FAILURES, Usability
from audit.gate import (
    Gate,
    apply_baseline,
    require_comparisons,
    require_labels,
    require_people,
    require_scores,
)
from audit.inference.performance import assess_performance, estimate_overall_rate
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.record.schema import Record
from audit.verdicts.comparisons import compare_primary
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.readers.settings import (
    PolicySource,
    extract_measured_settings,
    merge_layers,
    read_flags,
    read_policy,
)
from evenface.workflows.compare import compare_with_run
from evenface.workflows.load_run import load_run
from evenface.workspace.finished import Audit, find_audit
from evenface.workspace.upgrades.old_runs import read_performance, rejudge_primary_rows

log = logging.getLogger("evenface")


@as_input_errors()
def check(
    run: PathLike | pd.DataFrame | Audit,
    *,
    policy: PolicySource | None = None,
    use: str | None = None,
    strict: bool = False,
    against: PathLike | pd.DataFrame | Audit | None = None,
    accept_known: bool = False,
) -> Gate:
    """Hold a run's primary comparisons and its groups' rates to a policy, without changing the run.

    Parameters
    ----------
    run : path, DataFrame or Run
        A folder that an audit wrote, or a workspace for its latest run. It may also be the results
        that `audit` returned, whether or not it saved them.
    policy : path or mapping, optional
        A policy to apply in place of the run's own. The run's stored data is judged again. A large
        log keeps only counts, so a policy that needs other counts is refused.
    use : str, optional
        The NAME of the policy's table `[uses.NAME]` whose limits apply.
    strict : bool
        Also reject what is inconclusive or untestable, any limit not shown to be met, and a
        detector that flags most real videos, misses most fakes or leaves most videos unanswered.
    against : path, DataFrame or Run, optional
        An earlier run. A significant worsening since then closes the gate too.
    accept_known : bool
        Let the findings of that earlier run pass, unless they have grown.

    Returns
    -------
    Gate
        Whether it `passed`, the comparisons that are `blocking`, and the `blocking_limits`.

    Examples
    --------
    >>> evenface.check("run").passed
    False
    """
    if accept_known and against is None:
        raise InputError("--accept-known needs --against, to say which findings are known.")
    opened = _open(run)
    record = opened.record
    require_scores(record)
    require_labels(record, opened.name)
    thresholds = {each.name: name_threshold(record, each) for each in record.detectors}
    if policy is None and use is None:
        gate = Gate(record.primary, record.policy, strict, fitness=read_performance(opened))
        warnings = record.warnings
        usability = {each.name: Usability.of(record, each) for each in record.detectors}
    else:
        study = opened.study(_policy_to_apply(record.policy, policy, use))
        rows = [row for name in study.data.detectors for row in compare_primary(study, name)]
        fitness = {name: assess_performance(study, name) for name in study.data.detectors}
        gate = Gate(rows, study.policy, strict, fitness=fitness)
        warnings = list_cautions(study, record.provenance.reading)
        usability = {name: _assess_usability(study, name) for name in study.data.detectors}
        thresholds |= _name_moved_thresholds(record, study)
    batches_lack_ids = False
    if against is not None:
        earlier = _open(against)
        later = opened.study(gate.policy)
        if policy is None and use is None:
            gate = replace(gate, comparisons=rejudge_primary_rows(opened, later))
        since = compare_with_run(earlier, later, gate.comparisons, record.provenance.reading)
        gate = apply_baseline(gate, since, earlier.name, accept_known=accept_known)
        warnings = warnings + since.notes
        if since.worsened and not since.paired:
            both = earlier.data(), later.data
            batches_lack_ids = any(data.lacks_ids(data.primary_rows) for data in both)
    require_comparisons(gate, opened.name)
    require_people(gate, record, opened.name, batches_lack_ids=batches_lack_ids)
    for warning in warnings:
        log.warning("%s", warning)
    unusable = {name: each.describe() for name, each in usability.items() if each.is_unusable}
    return replace(gate, thresholds=thresholds, nouns=record.nouns, unusable=unusable)


def _assess_usability(study: Study, detector: str) -> Usability:
    figures = {rate: estimate_overall_rate(study, detector, rate) for rate in FAILURES}
    return Usability.of_rates(figures, study.data.nouns)


def _open(run: PathLike | pd.DataFrame | Audit) -> Audit:
    if isinstance(run, Audit):
        return run
    return find_audit(run) if isinstance(run, pd.DataFrame) else load_run(run)


def _name_moved_thresholds(record: Record, study: Study) -> dict[str, str]:
    now = {name: study.threshold(name)[0] for name in record.detector_names}
    moved = (each.name for each in record.detectors if now[each.name] != each.threshold)
    return {
        name: f"a threshold of {format_score(record.scale(name).state(now[name]))}"
        for name in moved
    }


def _policy_to_apply(audited: Policy, policy: PolicySource | None, use: str | None) -> Policy:
    inherited = audited.model_dump() if policy is None else extract_measured_settings(audited)
    stated = read_policy(policy)
    if "primary" in stated:
        inherited["measures"] = None  # What the run left out must not narrow the new family.
    return merge_layers(inherited, stated, read_flags(use=use))
