"""How far the labelling has come, and where annotators disagree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from audit.inputs.agreement import Agreement, agreement_of, disputed, majorities, tally, tied
from labeling.scheme import Scheme


@dataclass(frozen=True, eq=False)
class LabelStatus:
    tasks: int
    complete: int
    """People who have as many annotators as were asked for."""
    labelling_link: str
    annotators: dict[str, int]
    """How many people each has labelled."""
    agreement: pd.DataFrame
    """A row for each attribute, with Krippendorff's `alpha`."""
    disputed: pd.DataFrame
    """`person`, `attribute`, `votes`, `label`, and its `basis`: tie, majority or decision."""
    edited: pd.DataFrame
    """The `person` and `annotator` of annotations that somebody else changed last."""


def status_of(
    votes: pd.DataFrame,
    decisions: Mapping[tuple[str, str], str],
    scheme: Scheme,
    tasks: int,
    labelling_link: str,
) -> LabelStatus:
    agreement = []
    disputes = []
    for name, question in scheme.questions.items():
        if (cast := votes[votes["attribute"] == name]).empty:
            continue
        found = agreement_of(cast, question.choices if question.ordinal else None)
        agreement.append({"attribute": name, **found.model_dump()})
        counts = tally(cast)
        labels = majorities(cast)
        ties = tied(counts)
        for person in counts.index[disputed(counts)]:
            split = ", ".join(f"{answer} ({n})" for answer, n in counts.loc[person].items() if n)
            decided = decisions.get((person, name))
            by_votes = "tie" if ties[person] else "majority"
            basis = "decision" if decided else by_votes
            disputes.append((person, name, split, decided or labels[person], basis))
    disputes.sort(key=lambda dispute: dispute[-1] != "tie")
    annotations = votes.drop_duplicates(["person", "annotator"])
    return LabelStatus(
        tasks=tasks,
        complete=int((annotations["person"].value_counts() >= scheme.annotators).sum()),
        labelling_link=labelling_link,
        annotators={str(k): int(n) for k, n in annotations["annotator"].value_counts().items()},
        agreement=pd.DataFrame(agreement, columns=["attribute", *Agreement.model_fields]),
        disputed=pd.DataFrame(disputes, columns=["person", "attribute", "votes", "label", "basis"]),
        edited=votes.loc[votes["edited"], ["person", "annotator"]].drop_duplicates(),
    )
