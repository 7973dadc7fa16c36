"""Auditing a table of scores, which gives a run: the record, its results and its report."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from audit.explanations.permutations import MetricFunction
from audit.inputs.data import Period
from audit.nouns import Medium
from evenface.aggregation.entry import Tables, read_scores
from evenface.arguments import PathLike, as_list
from evenface.errors import InputError, as_input_errors
from evenface.publishing.auditing import audit_data, make_table_provenance, save_run
from evenface.readers.doubts import UnclearInput
from evenface.readers.formats.conventions import EVERY_DETECTOR, Conventions, FrameRule
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.table import TableSource
from evenface.readers.sets.video_set import read_video_set
from evenface.readers.settings import (
    BandsByAttribute,
    Groups,
    PolicySource,
    add_question_orders,
    merge_layers,
    read_flags,
    read_policy,
    validate_settings,
)
from evenface.workspace.finished import UnsavedAudit
from evenface.workspace.layout import MEASUREMENTS, is_workspace, list_documents
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.stored_run import require_room_for_run
from labeling.scheme import DEFAULT_QUESTIONS

log = logging.getLogger("evenface")


@as_input_errors()
def audit(
    scores: TableSource,
    *,
    groups: Groups = (),
    numeric: str | Iterable[str] = (),
    bands: BandsByAttribute = (),
    truth: TableSource | None = None,
    labels: TableSource | None = None,
    votes: TableSource | None = None,
    measurements: TableSource | None = None,
    threshold: float | str | Iterable[float | str] | Mapping[str, float] | None = None,
    target_fpr: float | None = None,
    measures: str | Iterable[str] = (),
    no_answer: Literal["exclude", "real", "fake"] | None = None,
    strata: str | Iterable[str] = (),
    every: Period | None = None,
    permute: Iterable[str | MetricFunction] = (),
    policy: PolicySource | None = None,
    use: str | None = None,
    medium: Medium = "video",
    columns: Mapping[str, str] | None = None,
    header: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    score_column: str | Iterable[str] = (),
    scale: str | Iterable[str] | Mapping[str, str] = "probability",
    frames: FrameRule | None = None,
    half_is_no_answer: bool = False,
    no_answer_if: str | Iterable[str] = (),
    fake_label: str | float | None = None,
    all_real: bool = False,
    unknown: str | float | Iterable[str | float] = (),
    alias: str | Iterable[str] = (),
    independent: bool = False,
    as_is: str | Iterable[str] = (),
    encoding: str | None = None,
    spark: str | None = None,
    keep_rows: bool = False,
    out: PathLike | None = None,
    report: bool = True,
) -> pd.DataFrame:
    """Audit a table of scores for gaps between groups of people.

    Parameters
    ----------
    scores : path or DataFrame
        A table with `video`, `label` and `score`. A pass or a fail also needs person ids, either in
        `person` or in both `face_id` and `body_id`. The table may be a folder or a glob of Parquet
        or CSV files, or a Spark DataFrame.
    groups : str, list of str or mapping
        The categorical attributes, as in `["race=White", "gender"]` or `{"race": "White"}`. The
        default reference is the group with the most people. Without any attribute, the audit
        gives only overall performance, in `results.run.rates()`.
    numeric : str or list of str
        The numeric attributes, such as `age`.
    bands : str, list of str or mapping
        The bands to compare an attribute in, as in `"age=18-30,31-45,46+"` or
        `{"skin_tone": ["1-3", "4-6", "7-10"]}`. A value outside every band counts as unknown.
    truth : path or DataFrame, optional
        A video set that gives labels, splits and ids to bare scores.
    labels : path or DataFrame, optional
        People's labels: `person`, and a column for each attribute.
    votes : path or DataFrame, optional
        Annotators' votes, as a table or a Label Studio export.
    measurements : path or DataFrame, optional
        The table that `evenface.measure` returned, or the folder that it wrote to. Scores from
        `evenface.score` include their measurements, and do not need this.
    threshold : float, str or mapping, optional
        Flag videos from this score, on the file's scale. A mapping gives one for each detector. By
        default it is where the file's own decisions change, or else the middle of the scale. With
        `"eer"` it is where the two error rates are equal.
    target_fpr : float, optional
        Set the threshold so that at most this share of real videos is flagged.
    measures : str or list of str
        Compute only these measures, such as `fpr_ratio`.
    no_answer : {"exclude", "real", "fake"}, optional
        How videos without a score count in the rates. By default they are left out.
    strata : str or list of str
        Columns of the videos, or other attributes of the people, within whose values the groups are
        also compared.
    every : {"day", "week", "month"}, optional
        The periods of a log that has a `date`. By default they follow from its length.
    permute : list of str or callable
        Metrics to add a permutation test for. See `permutation_test`.
    policy : path or mapping, optional
        A policy in TOML, or its keys. The other arguments override it.
    use : str, optional
        The NAME of the policy's table `[uses.NAME]` whose limits apply.
    medium : {"video", "image", "voice"}
        What was scored. It chooses the nouns in the documents, such as clips and speakers.
    columns : mapping, optional
        Maps Evenface's name for a column to your name, as in `{"video": "clip"}`.
    header : str or list of str
        The columns of a file that has no header line, as in `"video,method,label,score"`. If you
        give several headers, each goes to the file with the same number of columns.
    ignore : str or list of str
        Columns to leave out, whatever they are called or hold.
    score_column : str or list of str
        The score columns, if the table has a separate column for each detector.
    scale : str or mapping
        `probability`, `logit`, `logit-of-real`, or the two ends from real to fake, as in `0:100`.
        With `top-class`, a score is the confidence in the class that the detector answered. A
        mapping gives one for each detector.
    frames : {"mean", "median", "max", "share", "none"}, optional
        How the rows of one video become one score. With a `frame` column, or paths of frames, the
        default is `mean`. With `none`, numbered pictures are separate photographs.
    half_is_no_answer : bool
        Take a score exactly in the middle of the scale, such as 0.5, as no answer.
    no_answer_if : str or list of str
        Values that mark a failure, each as `COLUMN=VALUE`, such as `score=-1` or `faces=0`.
    fake_label : str or number, optional
        The label that means fake, where it is not `fake`, 1 or true.
    all_real : bool
        State that everything is genuine, so that no label column is needed.
    unknown : str, number or list of them
        Values that stand for a label that is not known, such as `-1`, or `asian=0` for one
        attribute.
    alias : str or list of str
        Spellings of one group, each as `ATTRIBUTE:SPELLING=GROUP`, such as `gender:F=Female`.
    independent : bool
        State that every video without ids shows a different person.
    as_is : str or list of str
        The checks of the input to overrule, such as `direction`, because the file is right as it
        stands. When a check stops the audit, the error message gives the name to pass here.
    encoding : str, optional
        The encoding of the tables that are not in UTF-8. By default it is Windows-1252.
    spark : str, optional
        The Spark master that aggregates a large log, as in `spark://host:7077` or `local[2]`. By
        default DuckDB aggregates it, in this process. A Spark DataFrame brings its own session.
    keep_rows : bool
        Do not aggregate a table of over a million rows, but read it into memory and keep its rows
        in the run.
    out : path, optional
        The folder to write the run to. Without it, nothing is written.
    report : bool
        Write the documents too: the summary, the report, the model cards and the rest.

    Returns
    -------
    DataFrame
        The rows of `results.csv`, one for each comparison. You can pass this table to `check`. Its
        attribute `run` gives the other tables, as in `results.run.rates()`.

    Examples
    --------
    >>> results = evenface.audit("scores.csv", labels="people.csv", groups="race=White")
    >>> findings = results[results["primary"] & (results["verdict"] == "fail")]
    >>> set(findings["worse_off"])
    {'Black'}
    """
    stated = read_policy(policy)
    metrics = [permute] if isinstance(permute, str) else list(permute)
    flags = read_flags(
        groups,
        numeric,
        bands,
        target_fpr=target_fpr,
        measures=as_list(measures),
        no_answer=no_answer,
        strata=[normalise_column_name(name) for name in as_list(strata)],
        permute=[metric for metric in metrics if isinstance(metric, str)],
        every=every,
        use=use,
    )
    settings = merge_layers(stated, flags)
    given = {
        "medium": medium,
        "encoding": encoding,
        "header": header,
        "columns": columns,
        "ignore": ignore,
        "fake_label": None if fake_label is None else str(fake_label),
        "all_real": all_real,
        "unknown": unknown,
        "alias": alias,
        "independent": independent,
        "as_is": as_is,
        "score_column": score_column,
        "scale": scale,
        "threshold": threshold,
        "frames": frames,
        "half_is_no_answer": half_is_no_answer,
        "no_answer_if": no_answer_if,
        "spark": spark,
        "keep_rows": keep_rows,
    }
    given = {key: value for key, value in given.items() if value is not None}
    conventions = validate_settings(Conventions, given, "The settings")
    if target_fpr is not None and EVERY_DETECTOR in conventions.threshold:
        raise InputError("The settings: give either threshold or target_fpr, not both.")
    tables = Tables(
        scores,
        labels,
        truth=None if truth is None else read_video_set(truth, conventions),
        votes=votes,
        measurements=_find_measurements_file(measurements),
    )
    read = read_scores(tables, conventions, add_question_orders(settings, DEFAULT_QUESTIONS))
    data, settled = read.data, read.settled
    if settled.doubts:
        raise UnclearInput.of(settled.doubts)
    provenance = make_table_provenance(read.reader, settled.reading)
    del read  # It holds the scores as they were written, which may be millions.
    inputs = scores, truth, labels, votes, measurements, policy
    folder = None if out is None else OwnedFolder(Path(out), inputs)
    if folder:
        require_room_for_run(folder, list_documents(data.detectors) if report else ())
    trusted = stated | flags if isinstance(policy, Mapping) else flags  # A file is only data.
    named = trusted.get("permute", ())
    functions = [metric for metric in metrics if callable(metric)]
    record = audit_data(data, settled.policy, provenance, functions, may_import=named)
    if folder is None:
        return UnsavedAudit(record, data).results()
    run = save_run(folder, record, data, report=report)
    if is_workspace(folder.path):
        log.warning(
            "%s is a workspace, and this audit is not one of its runs. To name this audit in "
            "other commands, give the path of its record.json.",
            out,
        )
    return run.results()


def _find_measurements_file(source: TableSource | None) -> TableSource | None:
    if isinstance(source, str | os.PathLike) and (Path(source) / MEASUREMENTS).exists():
        return Path(source) / MEASUREMENTS
    return source
