"""The disputed people as an auditor sees them: their pictures, and who voted what."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from audit.inputs.data import UNKNOWN
from labeling.files import CLIP, STRIP
from labeling.form import format_title
from labeling.scheme import Scheme
from labeling.subjects import make_code
from labeling.votes import LabelStatus


@dataclass(frozen=True)
class Choice:
    value: str
    swatch: str
    voters: list[str]


@dataclass(frozen=True)
class Dispute:
    attribute: str
    title: str
    label: str
    basis: str
    choices: list[Choice]
    command: str
    withdrawal: str

    @property
    def votes_tie(self) -> bool:
        counts = [len(choice.voters) for choice in self.choices]
        return counts.count(max(counts)) > 1


@dataclass(frozen=True)
class DisputedPerson:
    id: str
    code: str
    strip: str | None
    clip: str | None
    """These two are paths within the folder of pictures, if the files are there."""
    disputes: list[Dispute]


@dataclass(frozen=True)
class Disputes:
    people: list[DisputedPerson]
    ties: int


def list_disputes(status: LabelStatus, scheme: Scheme, workspace: Path, media: Path) -> Disputes:
    """List the disputed people, the tied ones first. `media` has each person's pictures."""
    voters = status.votes.groupby(["person", "attribute", "value"])["annotator"].agg(list)
    by_answer = dict(voters.items())
    asked = list(scheme.questions)
    disputes: dict[str, list[Dispute]] = {}
    for row in sorted(
        status.disputed.to_dict("records"), key=lambda r: asked.index(r["attribute"])
    ):
        dispute = _build_dispute(row, by_answer, scheme, workspace)
        disputes.setdefault(row["person"], []).append(dispute)
    people = []
    for person, listed in sorted(disputes.items()):
        code = make_code(person)
        names = (f"{code}/{name}" for name in (STRIP, CLIP))
        strip, clip = (name if (media / name).is_file() else None for name in names)
        people.append(DisputedPerson(person, code, strip, clip, listed))
    # By the votes alone, so that nothing moves under the pointer when a decision is made.
    people.sort(key=lambda person: not any(each.votes_tie for each in person.disputes))
    return Disputes(people, int((status.disputed["basis"] == "tie").sum()))


def _build_dispute(
    row: Mapping[object, str], voters: Mapping[object, list[str]], scheme: Scheme, workspace: Path
) -> Dispute:
    person, attribute = row["person"], row["attribute"]
    question = scheme.questions[attribute]
    swatches = dict(zip(question.choices, question.swatches, strict=False))
    choices = [
        Choice(value, swatches.get(value, ""), voters.get((person, attribute, value), []))
        for value in (*question.choices, UNKNOWN)
    ]
    options = ["--workspace", str(workspace.resolve())]
    options += ["--"] if person.startswith("-") else []
    command = shlex.join(["evenface", "label", "resolve", *options, person, attribute, "VALUE"])
    withdrawal = shlex.join(["evenface", "label", "withdraw", *options, person, attribute])
    title = format_title(attribute, question)
    return Dispute(attribute, title, row["label"], row["basis"], choices, command, withdrawal)
