"""The commands under `evenface label`."""

from __future__ import annotations

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import evenface
from evenface import cli
from evenface.cli import options as shared
from evenface.cli.serving import keep_serving
from evenface.cli.terminal import say

app = typer.Typer(help="Have annotators label the people in Label Studio.", no_args_is_help=True)


@app.command()
def serve(
    workspace: shared.Workspace = Path(),
    port: Annotated[int, Option(help="On loopback.")] = 8080,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="Where colleagues reach it, through a proxy.")
    ] = None,
) -> None:
    """Start Label Studio, installing it on first use. Ctrl-C stops it."""
    from evenface.workspace.config import read_config
    from evenface.workspace.label_home import find_labelling_home

    # Left to itself, this signal would end Evenface and leave the server running.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with evenface.label_serve(workspace, port=port, public_url=public_url) as server:
        say(f"Label Studio is running at {server.url}. In another terminal: evenface label push")
        say(f"Annotators sign up here:  {server.invitation_link}")
        say(f"and then label here:      {server.labelling_link}")
        sys.stdout.flush()
        server.wait()
    log = find_labelling_home(read_config(workspace)[1]).log
    raise evenface.InputError(f"Label Studio has stopped. The end of {log} says why.")


@app.command()
def push(
    workspace: shared.Workspace = Path(),
    sample: Annotated[int | None, Option(metavar="N", help="Only so many people.")] = None,
) -> None:
    """Make one task for each person. Pushing again adds only what is missing."""
    cli.summaries.show_progress(evenface.label_push(workspace, sample=sample))


@app.command()
def status(workspace: shared.Workspace = Path()) -> None:
    """Show progress and agreement."""
    cli.summaries.show_votes(evenface.label_status(workspace))


@app.command()
def pull(workspace: shared.Workspace = Path()) -> None:
    """Store the votes for `evenface run`, and write the agreed labels to labeling/labels.csv."""
    cli.summaries.show_votes(evenface.label_pull(workspace))


@app.command()
def settle(
    workspace: shared.Workspace = Path(),
    port: shared.Port = 0,
    browser: shared.Browser = True,
) -> None:
    """Pull the votes, and settle disputes in your browser, beside the pictures. Ctrl-C ends it."""
    with evenface.label_settle(workspace, port=port) as page:
        keep_serving(page, "Settle disputes here:", in_browser=browser)


@app.command()
def resolve(
    person: str,
    attribute: str,
    value: Annotated[str, Argument(help="One of the question's choices, or unknown.")],
    workspace: shared.InWorkspace = Path(),
) -> None:
    """Record your decision on a disputed person."""
    evenface.label_resolve(person, attribute, value, workspace=workspace)
    say(f"The {attribute} of {person} is now {value}, whatever later pulls bring.")


@app.command()
def withdraw(person: str, attribute: str, workspace: shared.InWorkspace = Path()) -> None:
    """Take back your decision on a person."""
    evenface.label_withdraw(person, attribute, workspace=workspace)
    say(f"The {attribute} of {person} now goes by the votes.")
