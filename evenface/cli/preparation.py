"""The commands that come before any scoring."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import evenface
from evenface import cli
from evenface.cli import options as shared
from evenface.cli.serving import keep_serving
from evenface.cli.terminal import format_own_command, say

app = typer.Typer()


@app.command("open")
def open_app(
    folder: Annotated[
        Path, Argument(help="A workspace, a run, or the folder in which to keep a new audit.")
    ] = Path(),
    port: shared.Port = 0,
    browser: shared.Browser = True,
) -> None:
    """Set up, run, read and sign an audit in your browser. Ctrl-C ends it."""
    with evenface.open_app(folder, port=port) as served:
        keep_serving(served, "Evenface is open at", in_browser=browser)


@app.command()
def demo(
    portraits: Annotated[
        Path | None, Option(metavar="PEOPLE", help="A table of photographs: image, person, labels.")
    ] = None,
    detector: Annotated[
        str | None, Option(metavar="NAME", help="Audit this detector instead of training one.")
    ] = None,
    weights: shared.Weights = None,
    out: shared.Out = Path("evenface-demo"),
) -> None:
    """Make a small video set and run the whole audit, offline."""
    evenface.demo(portraits=portraits, detector=detector, weights=weights, out=out)
    cli.summaries.show_run(evenface.load_run(out))
    say(f"\nTo open it in your browser: {format_own_command('open', out)}")


@app.command()
def init(
    videos: shared.Videos,
    out: shared.Out = Path(),
    manifest: Annotated[
        Path | None, Option(metavar="FILE", help="The table that describes a folder's videos.")
    ] = None,
    match: Annotated[
        bool, Option("--match", help="Estimate who is in each video, by matching faces.")
    ] = False,
) -> None:
    """Write a commented audit.toml for a video set."""
    found = evenface.init(videos, out=out, manifest=manifest, match=match)
    cli.summaries.show_workspace(found, out, match=match)


@app.command()
def match(
    videos: shared.VideosOrWorkspace = Path(),
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write to. A workspace needs none.")
    ] = None,
    weights: Annotated[
        Path | None, Option(help="dlib's model or an ONNX embedder. Default: download dlib's.")
    ] = None,
    distance: Annotated[
        float | None, Option(help="Merge clips within it. Default: 0.45, or 0.9 with ONNX.")
    ] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"] | None, Option(help="Default: auto.")] = None,
    ray: shared.Ray = None,
    columns: shared.Columns = None,
) -> None:
    """Estimate who recurs in a set, into DIR/manifest.csv. Run it again to resume."""
    mapped = shared.parse_columns(columns)
    matches = evenface.match(
        videos, out=out, weights=weights, distance=distance, device=device, ray=ray, columns=mapped
    )
    cli.preparation_summaries.show_matches(matches)


@app.command()
def plan(
    videos: shared.VideosOrWorkspace = Path(),
    labels: shared.Labels = None,
    groups: shared.Groups = None,
    numeric: shared.Numeric = None,
    bands: shared.Bands = None,
    policy: shared.PolicyFile = None,
    columns: shared.Columns = None,
    error_rate: Annotated[float, Option(help="The assumed error rate, without a gap.")] = 0.1,
    likeness: Annotated[
        float, Option(help="The assumed correlation of errors on one person's videos.")
    ] = 0.1,
    power: Annotated[float, Option(help="The chance to find a gap or to clear a group.")] = 0.8,
    timing: Annotated[bool, Option(help="Time the detectors on a few videos.")] = True,
    detector: Annotated[
        list[str] | None, Option(metavar="NAME", help="Time it, whatever it takes. Repeatable.")
    ] = None,
    weights: shared.Weights = None,
) -> None:
    """Before any scoring: which gaps a set can detect, and the work it will take."""
    planned = evenface.plan(
        videos,
        labels=labels,
        groups=groups or (),
        numeric=numeric or (),
        bands=bands or (),
        policy=policy,
        columns=shared.parse_columns(columns),
        error_rate=error_rate,
        likeness=likeness,
        power=power,
        timing=timing,
        detector=detector or (),
        weights=weights,
    )
    cli.preparation_summaries.show_plan(planned)


@app.command()
def detectors(workspace: shared.Workspace = Path()) -> None:
    """List the detectors, with the state of their weights."""
    cli.summaries.show_table(evenface.list_detectors(workspace))


@app.command()
def doctor(
    workspace: shared.Workspace = Path(),
    detector: Annotated[
        list[str] | None, Option(metavar="NAME", help="Default: those of the workspace.")
    ] = None,
    weights: shared.Weights = None,
    videos: Annotated[Path | None, Option(help="Default: the workspace's, or drawn clips.")] = None,
    clips: Annotated[int, Option(min=1, help="How many to score.")] = 3,
) -> None:
    """Check this machine and your checkpoints, and GPU scores against CPU scores."""
    checkup = evenface.doctor(
        workspace, detector=detector or (), weights=weights, videos=videos, clips=clips
    )
    cli.summaries.show_checkup(checkup)


@app.command()
def datasheet(
    videos: shared.VideosOrWorkspace = Path(),
    out: shared.Out = Path(),
    labels: shared.Labels = None,
    groups: shared.Groups = None,
    numeric: shared.Numeric = None,
    policy: shared.PolicyFile = None,
    columns: shared.Columns = None,
    anonymous: shared.Anonymous = False,
) -> None:
    """Write a video set's datasheet, before any detector has run."""
    written = evenface.datasheet(
        videos,
        out=out,
        labels=labels,
        groups=groups or (),
        numeric=numeric or (),
        policy=policy,
        columns=shared.parse_columns(columns),
        anonymous=anonymous,
    )
    say(str(written))
