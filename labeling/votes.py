"""From annotators' answers to the votes that count, and how far the labelling has come."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from audit.inputs.agreement import (
    Agreement,
    find_majorities,
    mark_disputed,
    mark_tied,
    measure_agreement,
    tally,
)
from audit.inputs.data import UNKNOWN, VOTE_COLUMNS
from audit.record.provenance import NoticeWithExample
from labeling.annotations import parse_times
from labeling.scheme import CANNOT_TELL, SEVERAL_PEOPLE, Scheme

EDIT_COLUMNS = ("person", "annotator", "edited_by", "counted")
OWN_ANSWER = "their earlier answer"
NOTHING = "nothing"

_VOTER = ["person", "annotator"]


def select_votes(answers: pd.DataFrame) -> pd.DataFrame:
    """Keep each annotator's own latest answers. What somebody else edited is nobody's vote.

    “Cannot tell” and “Several people” are votes for unknown. A vote is marked `edited` if it
    stands in place of such an edit.
    """
    own = answers[answers["edited_by"] == ""]
    several = own["attribute"] == SEVERAL_PEOPLE
    voided = [
        own[several].assign(attribute=attribute, value=UNKNOWN)
        for attribute in own["attribute"][~several].unique()
    ]
    # Within one annotation the box comes last, and so wins over what was chosen before ticking it.
    votes = _sort_by_time(pd.concat([own[~several], *voided]))
    votes = votes.drop_duplicates(["person", "attribute", "annotator"], keep="last")
    unsure = votes["value"].str.replace("_", " ").str.casefold() == CANNOT_TELL.casefold()
    votes = votes.assign(
        value=votes["value"].mask(unsure, UNKNOWN),
        edited=_index_voters(votes).isin(_index_voters(list_edits(answers))),
    )
    kept = votes[["person", "attribute", "annotator", "value", "edited"]]
    return kept.sort_values(["person", "attribute", "annotator"], ignore_index=True)


def list_edits(answers: pd.DataFrame) -> pd.DataFrame:
    """List the answers that somebody else changed last, and what is counted in their place."""
    latest = _sort_by_time(answers).drop_duplicates(_VOTER, keep="last")
    edits = latest[latest["edited_by"] != ""]
    stands = _index_voters(edits).isin(_index_voters(answers[answers["edited_by"] == ""]))
    edits = edits.assign(counted=[OWN_ANSWER if own else NOTHING for own in stands])
    return edits[list(EDIT_COLUMNS)].astype("str").sort_values(_VOTER, ignore_index=True)


def describe_edits(edits: pd.DataFrame) -> str:
    """Say what became of edited answers, in words that name nobody."""
    notice = f"Annotations not counted because somebody else edited them: {len(edits):,}"
    if standing := (edits["counted"] == OWN_ANSWER).sum():
        notice += f". For {standing:,} of them, the author's own earlier answer counts"
    return notice


def pseudonymise_annotators(votes: pd.DataFrame) -> pd.DataFrame:
    numbers, _ = pd.factorize(votes["annotator"], sort=True)
    return votes.assign(annotator=pd.array([f"annotator {n + 1}" for n in numbers], dtype="str"))


def filter_votes(answers: pd.DataFrame, scheme: Scheme) -> tuple[pd.DataFrame, list[str]]:
    """Return the votes that count under today's scheme, and notices of the others."""
    kept = answers[~is_excluded(answers, scheme)]
    votes = select_votes(kept)
    pairs = zip(votes["attribute"], votes["value"], strict=True)
    valid = pd.Series([scheme.offers(*pair) for pair in pairs], votes.index, dtype=bool)
    notices: list[str] = []
    if not valid.all():
        first = votes[~valid].iloc[0]
        uncounted = (
            f"{(~valid).sum():,} votes are not counted because the scheme does not offer their "
            "answer"
        )
        example = f"{first['value']!r} for {first['attribute']}"
        notices.append(NoticeWithExample.of(uncounted, example))
    if len(kept) < len(answers) and (left_out := is_excluded(select_votes(answers), scheme).sum()):
        notices.append(f"{left_out:,} answers of excluded annotators are not counted.")
    if len(edits := list_edits(kept)):
        notices.append(f"{describe_edits(edits)}.")
    return votes[valid], notices


def is_excluded(answers: pd.DataFrame, scheme: Scheme) -> pd.Series[bool]:
    """Mark the answers of excluded annotators. Label Studio keeps addresses in lower case."""
    return answers["annotator"].str.casefold().isin([name.casefold() for name in scheme.exclude])


def _sort_by_time(answers: pd.DataFrame) -> pd.DataFrame:
    answers = answers.reset_index(drop=True)
    order = parse_times(answers["answered"]).sort_values(kind="stable", na_position="first")
    return answers.loc[order.index]


def _index_voters(answers: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(answers[_VOTER])


_DISPUTE_COLUMNS = ["person", "attribute", "votes", "label", "basis", "link"]


@dataclass(frozen=True, eq=False)
class LabelStatus:
    """How far the labelling has come, and where annotators disagree."""

    tasks: int
    """The number of people to label."""
    complete: int
    """The number of people who have as many annotators as were asked for."""
    labelling_link: str
    annotators: dict[str, int]
    """How many people each has labelled."""
    agreement: pd.DataFrame
    """A row for each attribute, with Krippendorff's `alpha`."""
    disputed: pd.DataFrame
    """A row for each disputed label and each decision of the auditor's. It has the `person`, the
    `attribute`, the `votes`, the `label`, its `basis` (tie, majority or decision), and a `link` to
    the person's pictures and votes."""
    edited: pd.DataFrame
    """The answers that somebody other than their annotator changed last. The columns are `person`,
    `annotator`, `edited_by` and `counted`, which is `their earlier answer` or `nothing`."""
    votes: pd.DataFrame
    """The votes that count, with the columns `person`, `attribute`, `annotator` and `value`."""
    page: Path | None = None
    """The page that shows the disputed people."""
    pairs: int = 0
    """The number of “Same person?” tasks, if people are estimated by matching."""
    pairs_decided: int = 0
    """The number of those tasks on which the annotators agree."""
    pairs_link: str = ""
    """The address of their queue."""


def build_status(
    votes: pd.DataFrame,
    decisions: Mapping[tuple[str, str], str],
    scheme: Scheme,
    tasks: int,
    labelling_link: str,
    edits: pd.DataFrame | None = None,
) -> LabelStatus:
    agreement = []
    disputes = []
    for name, question in scheme.questions.items():
        if (cast := votes[votes["attribute"] == name]).empty:
            continue
        found = measure_agreement(cast, question.choices if question.ordinal else None)
        agreement.append({"attribute": name, **found.model_dump()})
        counts = tally(cast)
        labels = find_majorities(cast)
        ties = mark_tied(counts)
        # A decision is listed even once all agree, since it still comes before their votes.
        settled = counts.index.isin([person for person, about in decisions if about == name])
        for person in counts.index[mark_disputed(counts) | settled]:
            split = ", ".join(f"{answer} ({n})" for answer, n in counts.loc[person].items() if n)
            decided = decisions.get((person, name))
            by_votes = "tie" if ties[person] else "majority"
            basis = "decision" if decided else by_votes
            disputes.append((person, name, split, decided or labels[person], basis, ""))
    disputes.sort(key=lambda dispute: dispute[4] != "tie")
    annotations = votes.drop_duplicates(["person", "annotator"])
    return LabelStatus(
        tasks=tasks,
        complete=int((annotations["person"].value_counts() >= scheme.annotators).sum()),
        labelling_link=labelling_link,
        annotators={str(k): int(n) for k, n in annotations["annotator"].value_counts().items()},
        agreement=pd.DataFrame(agreement, columns=["attribute", *Agreement.model_fields]),
        disputed=pd.DataFrame(disputes, columns=_DISPUTE_COLUMNS),
        edited=pd.DataFrame(columns=list(EDIT_COLUMNS)) if edits is None else edits,
        votes=votes[list(VOTE_COLUMNS)].reset_index(drop=True),
    )
