"""From annotations to the votes that count, and from those to each person's labels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from audit.inputs.data import UNKNOWN
from audit.record.provenance import NoticeWithExample
from labeling.scheme import CANNOT_TELL, SEVERAL_PEOPLE, Scheme

ANSWER_COLUMNS = ("person", "attribute", "annotator", "value", "answered", "edited_by")
"""An answer as it was given. `answered` is a time, and `edited_by` is empty or somebody else."""


def answers_in(tasks: Iterable[Mapping[str, Any]], names: Mapping[int, str]) -> pd.DataFrame:
    """Read the answers in Label Studio's tasks. Skips and drafts are no answers."""

    def name(user: Any) -> str:
        number = user["id"] if isinstance(user, dict) else user
        return names.get(number, str(number))

    rows = []
    for task in tasks:
        for annotation in task["annotations"]:
            if annotation.get("was_cancelled"):  # A skip can carry partial answers.
                continue
            author = name(annotation["completed_by"])
            editor = name(annotation.get("updated_by") or annotation["completed_by"])
            stamp = annotation.get("updated_at") or "", "" if editor == author else editor
            for item in annotation["result"]:
                if item.get("type") == "choices" and (choices := item["value"]["choices"]):
                    answer = item["from_name"], author, " + ".join(map(str, choices))
                    rows.append((str(task["data"]["subject_id"]), *answer, *stamp))
    return pd.DataFrame(rows, columns=list(ANSWER_COLUMNS), dtype="str")


def as_votes(answers: pd.DataFrame) -> pd.DataFrame:
    """Keep each annotator's latest answers.

    “Cannot tell” and “Several people” are votes for unknown.
    """
    several = answers["attribute"] == SEVERAL_PEOPLE
    voided = [
        answers[several].assign(attribute=attribute, value=UNKNOWN)
        for attribute in answers["attribute"][~several].unique()
    ]
    # Within one annotation the box comes last, and so wins over what was chosen before ticking it.
    votes = pd.concat([answers[~several], *voided], ignore_index=True)
    times = pd.to_datetime(votes["answered"], format="ISO8601", utc=True, errors="coerce")
    votes = votes.loc[times.sort_values(kind="stable", na_position="first").index]
    votes = votes.drop_duplicates(["person", "attribute", "annotator"], keep="last")
    unsure = votes["value"].str.replace("_", " ").str.casefold() == CANNOT_TELL.casefold()
    votes = votes.assign(
        value=votes["value"].mask(unsure, UNKNOWN), edited=votes["edited_by"] != ""
    )
    kept = votes[["person", "attribute", "annotator", "value", "edited"]]
    return kept.sort_values(["person", "attribute", "annotator"], ignore_index=True)


def under_pseudonyms(votes: pd.DataFrame) -> pd.DataFrame:
    numbers, _ = pd.factorize(votes["annotator"], sort=True)
    return votes.assign(annotator=pd.array([f"annotator {n + 1}" for n in numbers], dtype="str"))


def counted(answers: pd.DataFrame, scheme: Scheme) -> tuple[pd.DataFrame, list[str]]:
    """Return the votes that count under today's scheme, and notices of the others."""
    excluded = answers["annotator"].isin(scheme.exclude)
    votes = as_votes(answers[~excluded])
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
    if excluded.any():
        notices.append(f"{excluded.sum():,} answers of excluded annotators are not counted.")
    return votes[valid], notices
