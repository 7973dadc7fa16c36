"""The commands that come after an audit."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import evenface
from detectors.system.progress import stderr
from evenface import cli
from evenface.cli import options as shared
from evenface.cli.exits import BAD_INPUT, ClosedGate
from evenface.cli.terminal import make_printable, say

app = typer.Typer()

Detector = Annotated[str | None, Option(metavar="NAME", help="Needed if the run has several.")]
Report = Annotated[bool, Option(help="Add the result to the run's report and model card.")]


@app.command()
def check(
    run: shared.RunFolder,
    policy: shared.PolicyFile = None,
    use: shared.Use = None,
    strict: Annotated[
        bool,
        Option(
            "--strict",
            help="Also reject what is inconclusive or untestable, and an unusable detector.",
        ),
    ] = False,
    against: Annotated[
        Path | None, Option(metavar="RUN", help="Also reject a worsening since this run.")
    ] = None,
    accept_known: Annotated[
        bool, Option("--accept-known", help="Let the findings of the --against run pass.")
    ] = False,
) -> None:
    """Policy gate for CI: exit 1 if a primary comparison fails or a limit is breached."""
    gate = evenface.check(
        run, policy=policy, use=use, strict=strict, against=against, accept_known=accept_known
    )
    cli.follow_up_summaries.show_gate(gate)
    if not gate.passed:
        raise ClosedGate


@app.command()
def compare(
    before: Annotated[Path, Argument(metavar="RUN", help="The earlier run.")],
    after: Annotated[Path, Argument(metavar="RUN", help="The later run.")],
    report: Report = True,
) -> None:
    """Say what changed between two detector versions, or two batches of videos."""
    cli.follow_up_summaries.show_comparison(evenface.compare(before, after, report=report))


@app.command()
def history(workspace: shared.Workspace = Path(), report: Report = True) -> None:
    """List a workspace's runs, and plot them in history.html."""
    cli.follow_up_summaries.show_history(
        evenface.history(workspace, report=report), workspace if report else None
    )


@app.command()
def mitigate(
    run: shared.RunFolder = Path(),
    detector: Detector = None,
    attribute: Annotated[str | None, Option(help="Default: that of the largest finding.")] = None,
    finetune: Annotated[
        list[str] | None,
        Option(metavar="LOSS", help="Also retrain: reweighted or worst-group. Repeatable."),
    ] = None,
    steps: Annotated[int, Option(help="Of fine-tuning, with 32 crops each.")] = 200,
    learning_rate: Annotated[float | None, Option(help="Default: the detector's own.")] = None,
    report: Report = True,
) -> None:
    """Try remedies on some people, and show their price on others."""
    found = evenface.mitigate(
        run,
        detector=detector,
        attribute=attribute,
        finetune=finetune or (),
        steps=steps,
        learning_rate=learning_rate,
        report=report,
    )
    cli.follow_up_summaries.show_mitigation(found)


@app.command()
def claims(
    card: Annotated[Path, Argument(metavar="CARD", help="A card in Markdown, or claims in TOML.")],
    run: shared.RunFolder,
    detector: Detector = None,
    report: Report = True,
    strict: Annotated[
        bool, Option("--strict", help="Exit 1, and not 2, if no claim could be checked.")
    ] = False,
    draft: Annotated[
        Path | None, Option(metavar="FILE", help="Write the claims as TOML, for you to confirm.")
    ] = None,
    llm: Annotated[
        str | None, Option(metavar="URL", help="An OpenAI-compatible API, to read the rest.")
    ] = None,
    llm_model: Annotated[str | None, Option(metavar="NAME", help="The model there.")] = None,
) -> None:
    """Check a vendor's model card against a run: exit 1 if a claim is contradicted.

    Exit 2 if the audit disagrees only with unconfirmed readings, or nothing could be checked.
    """
    checked = evenface.claims(
        card, run, detector=detector, report=report, draft=draft, llm=llm, llm_model=llm_model
    )
    cli.follow_up_summaries.show_claims(checked, card, draft)
    if checked.count("contradicted") or (strict and checked.checked_nothing):
        raise ClosedGate
    if not checked.passed:
        raise typer.Exit(BAD_INPUT)


@app.command()
def report(
    run: shared.RunFolder,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: RUN, or RUN/anonymous.")
    ] = None,
    anonymous: shared.Anonymous = False,
    faces: Annotated[
        bool, Option("--faces", help="Add thumbnails of the people behind gaps.")
    ] = False,
    videos: Annotated[Path | None, Option(help="For --faces, outside a workspace.")] = None,
) -> None:
    """Render the summary, the report and the other documents again from a run's record."""
    say(str(evenface.report(run, out=out, anonymous=anonymous, faces=faces, videos=videos)))


@app.command()
def review(
    run: shared.RunFolder,
    videos: Annotated[Path | None, Option(help="The video set, outside a workspace.")] = None,
    most: Annotated[
        int | None, Option(metavar="N", help="Make clips and crops of only so many videos.")
    ] = None,
) -> None:
    """Write RUN/review/index.html, on which to watch the errors."""
    say(str(evenface.review(run, videos=videos, most=most)))


@app.command()
def purge(
    workspace: shared.Workspace = Path(),
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete the face images, clips and embeddings that Evenface made. Scores and votes stay."""
    from evenface.workflows.purge import FacesRemain

    def confirm(places: list[str]) -> bool:
        stderr.print(make_printable("\n  ".join(["Faces that Evenface made are in:", *places])))
        try:
            return yes or typer.confirm("Delete them for good?", err=True)
        except typer.Abort:
            raise evenface.InputError("Nothing was deleted. To go on unasked, add --yes.") from None

    def tell(places: list[str]) -> None:
        for place in places:
            say(f"Deleted the faces in {place}")

    try:
        places = evenface.purge(workspace, confirm=confirm)
    except FacesRemain as remaining:
        tell(remaining.emptied)
        raise
    tell(places)
    if not places:
        say("Nothing was deleted.")
