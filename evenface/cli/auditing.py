"""The commands that score videos and audit scores."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import evenface
from evenface import cli
from evenface.cli import options as shared

app = typer.Typer()


@app.command()
def run(
    workspace: shared.Workspace = Path(),
    sample: shared.Sample = None,
    ray: shared.Ray = None,
    rescore: Annotated[
        bool, Option("--rescore", help="Score every video again. A service is paid again.")
    ] = False,
    resend: shared.Resend = False,
) -> None:
    """Score, audit and report as audit.toml says. Repeats only what changed."""
    evenface.run(workspace, sample=sample, ray=ray, rescore=rescore, resend=resend)
    cli.summaries.show_run(evenface.load_run(workspace))


@app.command()
def score(
    videos: shared.Videos,
    detector: Annotated[
        list[str],
        Option(
            metavar="NAME", help="See `evenface detectors`, or org/model on the Hub. Repeatable."
        ),
    ],
    out: shared.Out,
    weights: shared.Weights = None,
    device: shared.Device = "auto",
    precision: Annotated[
        Literal["auto", "float32", "float16"], Option(help="auto is float16 on CUDA.")
    ] = "auto",
    ray: shared.Ray = None,
    timeout: Annotated[float, Option(help="In seconds, for one video.")] = 3600,
    columns: shared.Columns = None,
    sample: shared.Sample = None,
    workspace: Annotated[
        Path, Option(help="Whose audit.toml declares your own detectors.")
    ] = Path(),
    measure: Annotated[bool, Option(help="Also measure brightness, face size and so on.")] = True,
    fake_output: Annotated[
        int | None, Option(metavar="N", help="The output that means fake, if no label says so.")
    ] = None,
    resend: shared.Resend = False,
) -> None:
    """Score videos into DIR/scores.csv. Run it again to resume."""
    from evenface.scoring.footage import require_a_score
    from evenface.workspace.layout import SCORES

    scores = evenface.score(
        videos,
        detector,
        weights=weights,
        device=device,
        precision=precision,
        ray=ray,
        timeout=timeout,
        out=out,
        columns=shared.parse_columns(columns),
        sample=sample,
        workspace=workspace,
        measure=measure,
        fake_output=fake_output,
        resend=resend,
    )
    cli.summaries.show_scores(scores, out)
    require_a_score(scores, out / SCORES, is_for_an_audit=False)


@app.command()
def measure(
    videos: shared.Videos,
    out: shared.Out,
    device: shared.Device = "auto",
    ray: shared.Ray = None,
    columns: shared.Columns = None,
    sample: shared.Sample = None,
) -> None:
    """Measure videos into DIR/measurements.csv, to join to a vendor's scores."""
    mapped = shared.parse_columns(columns)
    table = evenface.measure(videos, out=out, device=device, ray=ray, columns=mapped, sample=sample)
    cli.summaries.show_measurements(table, out)


@app.command()
def audit(
    scores: Annotated[
        Path,
        Argument(
            metavar="SCORES",
            help="A table with video, label and score, or a folder or a quoted glob of them.",
        ),
    ],
    out: shared.Out,
    groups: shared.Groups = None,
    numeric: shared.Numeric = None,
    bands: shared.Bands = None,
    labels: shared.Labels = None,
    truth: Annotated[
        Path | None, Option(metavar="VIDEOS", help="Labels, splits and ids for bare scores.")
    ] = None,
    votes: Annotated[
        Path | None, Option(metavar="FILE", help="A table: person, attribute, annotator, value.")
    ] = None,
    measurements: Annotated[
        Path | None, Option(metavar="FILE", help="What `evenface measure` wrote of the videos.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(
            metavar="[DETECTOR=]SCORE", help="Flag from this score, on the file's scale, or eer."
        ),
    ] = None,
    target_fpr: Annotated[
        float | None, Option(help="Set the threshold by the overall false positive rate.")
    ] = None,
    measures: Annotated[
        list[str] | None, Option("--measure", metavar="NAME", help="Only this measure. Repeatable.")
    ] = None,
    no_answer: Annotated[
        Literal["exclude", "real", "fake"] | None,
        Option(help="How videos without a score count. Default: exclude."),
    ] = None,
    strata: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Also compare within this video column.")
    ] = None,
    every: Annotated[
        Literal["day", "week", "month"] | None,
        Option(help="The periods of a log with a date. Default: by its length."),
    ] = None,
    permute: Annotated[
        list[str] | None,
        Option(metavar="METRIC", help="Add a permutation test: fpr, auc, module:function..."),
    ] = None,
    policy: shared.PolicyFile = None,
    use: shared.Use = None,
    medium: Annotated[
        Literal["video", "image", "voice"],
        Option(help="What was scored, which gives the documents their words."),
    ] = "video",
    columns: shared.Columns = None,
    header: Annotated[
        list[str] | None,
        Option(metavar="A,B,...", help="The columns of a file that has no header line."),
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave this column out. Repeatable.")
    ] = None,
    score_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column with one detector's scores. Repeatable."),
    ] = None,
    scale: Annotated[
        list[str] | None,
        Option(
            metavar="[DETECTOR=]SCALE",
            help="probability (the default), logit, logit-of-real, top-class, or the ends from "
            "real to fake, as in 0:100.",
        ),
    ] = None,
    frames: Annotated[
        Literal["mean", "median", "max", "share", "none"] | None,
        Option(help="How a video's rows become one score. Default for frames: mean."),
    ] = None,
    half_is_no_answer: Annotated[
        bool, Option("--half-is-no-answer", help="Take a score of exactly 0.5 as no answer.")
    ] = False,
    no_answer_if: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="What marks a failure, as in score=-1. Repeatable."),
    ] = None,
    fake_label: Annotated[
        str | None, Option(metavar="VALUE", help="The label that means fake. Default: 1.")
    ] = None,
    all_real: Annotated[
        bool, Option("--all-real", help="Everything is genuine, so no label column is needed.")
    ] = False,
    unknown: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="A code for no label, as in -1 or asian=0. Repeatable."),
    ] = None,
    alias: Annotated[
        list[str] | None,
        Option(metavar="ATTRIBUTE:SPELLING=GROUP", help="As in gender:F=Female. Repeatable."),
    ] = None,
    independent: Annotated[
        bool, Option("--independent", help="Every row is another person, so no ids are needed.")
    ] = False,
    as_is: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]CHECK", help="Overrule the check that an error names. Repeatable."),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of tables that are not UTF-8, as in cp1251.")
    ] = None,
    spark: Annotated[
        str | None,
        Option(metavar="URL", help="Reduce a large log on this Spark master, or on local[2]."),
    ] = None,
    keep_rows: Annotated[
        bool, Option("--keep-rows", help="Read over a million rows in memory, and keep them.")
    ] = False,
    report: Annotated[bool, Option(help="Write the summary and other documents.")] = True,
) -> None:
    """Audit a table of scores. Needs no video, torch or config."""
    evenface.audit(
        scores,
        groups=groups or (),
        numeric=numeric or (),
        bands=bands or (),
        truth=truth,
        labels=labels,
        votes=votes,
        measurements=measurements,
        threshold=threshold,
        target_fpr=target_fpr,
        measures=measures or (),
        no_answer=no_answer,
        strata=strata or (),
        every=every,
        permute=permute or (),
        policy=policy,
        use=use,
        medium=medium,
        columns=shared.parse_columns(columns),
        header=header or (),
        ignore=ignore or (),
        score_column=score_column or (),
        scale=scale or (),
        no_answer_if=no_answer_if or (),
        alias=alias or (),
        independent=independent,
        as_is=as_is or (),
        frames=frames,
        half_is_no_answer=half_is_no_answer,
        fake_label=fake_label,
        all_real=all_real,
        unknown=unknown or (),
        encoding=encoding,
        spark=spark,
        keep_rows=keep_rows,
        out=out,
        report=report,
    )
    cli.summaries.show_run(evenface.Run.open(out))
