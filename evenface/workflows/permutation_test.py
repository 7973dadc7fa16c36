"""A permutation test of any metric on a finished run."""

from __future__ import annotations

import pandas as pd

from audit.explanations.permutations import MetricFunction, PermutationRequest, run_permutations
from audit.inference.categorical import group_primary_predictions
from audit.record.explanations import PermutationMethod
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.publishing.auditing import resolve_metric
from evenface.workflows.load_run import load_run


@as_input_errors()
def permutation_test(
    run: PathLike,
    metric: str | MetricFunction,
    *,
    n_resamples: int = 999,
    method: PermutationMethod = "people",
) -> pd.DataFrame:
    """Test each group's gap in any metric against its reference, by permuting people.

    Parameters
    ----------
    run : path
        A folder that an audit wrote, or a workspace for its latest run.
    metric : str or callable
        One of `fpr`, `fnr`, `tpr`, `tnr`, `accuracy`, `precision`, `flagged`, `auc` and
        `mean_score`. It may also be a function of the labels (true for fake) and the scores, or the
        name of such a function as `module:function`.
    n_resamples : int
        How many permutations to draw.
    method : {"people", "lift"}
        `lift` permutes videos, as the LinkedIn Fairness Toolkit (LiFT) does. Use it only to compare
        with that tool, since its p-values are too small if a person has several videos.

    Returns
    -------
    DataFrame
        One row for each detector, role and group, with an uncorrected `p_value`.

    Examples
    --------
    >>> tested = evenface.permutation_test("run", "fpr", n_resamples=99)
    >>> bool(tested["p_value"].iloc[0] < 0.05)
    True
    """
    if method not in ("people", "lift") or n_resamples < 1:
        raise InputError("method is 'people' or 'lift', and n_resamples is at least 1.")
    opened = load_run(run)
    opened.require_rows("a permutation test")
    if opened.record.overview.is_sampled:
        raise InputError(
            "This run's labels were sampled, and a permutation test cannot use weights. The "
            "intervals in results.csv do."
        )
    study = opened.study()
    resolved = resolve_metric(metric) if isinstance(metric, str) else metric
    request = PermutationRequest(resolved, n_resamples, method)
    return pd.DataFrame(
        {"detector": detector, **test.model_dump()}
        for detector in study.data.detectors
        for view in group_primary_predictions(study, detector, study.groupings)
        for test in run_permutations(view, request)
    )
