"""The arguments and flags that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

Videos = Annotated[Path, Argument(metavar="VIDEOS", help="A folder, a manifest or one video.")]
VideosOrWorkspace = Annotated[
    Path, Argument(metavar="[VIDEOS]", help="A workspace, a folder or a manifest.")
]
Anonymous = Annotated[bool, Option("--anonymous", help="Leave out file names and person ids.")]
RunFolder = Annotated[
    Path, Argument(metavar="RUN", help="A folder that an audit wrote, or a workspace.")
]
Workspace = Annotated[Path, Argument(help="The folder that holds audit.toml.")]
InWorkspace = Annotated[Path, Option(help="The folder that holds audit.toml.")]
Sample = Annotated[
    int | None, Option(metavar="N", help="Only so many videos, balanced over people.")
]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto prefers CUDA.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Score on this Ray cluster, or local.")]
Resend = Annotated[
    bool,
    Option("--resend", help="Pay a service again for videos without an answer that can be used."),
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Weights = Annotated[
    Path | None, Option(help="A weight file or folder. Default: download the published weights.")
]
Groups = Annotated[
    list[str] | None,
    Option(
        "--group",
        metavar="ATTRIBUTE[=REFERENCE]",
        help="A category to audit by. Default reference: the group with most people. Repeatable.",
    ),
]
Numeric = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE", help="A number to audit by, such as age.")
]
Bands = Annotated[
    list[str] | None,
    Option(
        metavar="ATTRIBUTE=A,B,...",
        help="The bands to compare, as in age=18-30,31-45,46+ or skin=I-III,IV-VI. Repeatable.",
    ),
]
Labels = Annotated[
    Path | None, Option(metavar="PEOPLE", help="A table: person, then a column for each attribute.")
]
PolicyFile = Annotated[Path | None, Option(metavar="FILE", help="A policy in TOML.")]
Use = Annotated[str | None, Option(metavar="NAME", help="Apply the policy's limits for this use.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="OURS=YOURS", help="Map a column, as in score=p_fake. Repeatable."),
]


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise BadParameter(f"{pair!r} should look like score=p_fake.", param_hint="--column")
    return dict(pair.split("=", 1) for pair in pairs or ())


Port = Annotated[int, Option(help="On loopback. 0 is any free one.")]
Browser = Annotated[bool, Option(help="Open the address in your browser.")]
