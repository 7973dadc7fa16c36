"""What annotators' votes come to, and how well they agree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from audit.inputs.bands import Banding
from audit.inputs.data import UNKNOWN, AuditData
from audit.inputs.policy import Attribute
from audit.model import Model, defined
from audit.stats.krippendorff import krippendorff_alpha

RELIABLE_ALPHA = 0.667
"""Krippendorff's lowest figure for tentative conclusions."""


class Agreement(Model):
    """How well the annotators agree on one attribute."""

    alpha: float | None
    """Votes for unknown are left out of it."""
    ordinal: bool
    people: int
    annotators: int
    votes: int
    abstentions: int
    disputed: int
    """People whose votes are not all the same."""
    tied: int
    edited: int
    """Votes that stand as their author last gave them, in place of somebody else's edit."""

    @property
    def is_poor(self) -> bool:
        return self.alpha is not None and self.alpha < RELIABLE_ALPHA


def tally(votes: pd.DataFrame) -> pd.DataFrame:
    """Count one attribute's votes, with a row for each person and a column for each answer."""
    return votes.groupby(["person", "value"]).size().unstack(fill_value=0)


def mark_tied(counts: pd.DataFrame) -> pd.Series[bool]:
    """Mark the people whose commonest answers have the same count."""
    return counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1


def mark_disputed(counts: pd.DataFrame) -> pd.Series[bool]:
    """Mark the people who were given more than one answer."""
    return (counts > 0).sum(axis=1) > 1


def find_majorities(votes: pd.DataFrame) -> pd.Series[str]:
    """Find each person's commonest answer on one attribute. A tie is unknown."""
    counts = tally(votes)
    return counts.idxmax(axis=1).astype("str").mask(mark_tied(counts), UNKNOWN)


def measure_agreement(votes: pd.DataFrame, order: Sequence[str] | None) -> Agreement:
    """Measure agreement on one attribute, as ordinal if `order` has a place for every answer."""
    counts = tally(votes)
    answers = [answer for answer in counts.columns if answer != UNKNOWN]
    places = {answer.casefold(): place for place, answer in enumerate(order or ())}
    ordinal = bool(places) and all(answer.casefold() in places for answer in answers)
    answers.sort(key=lambda answer: places.get(answer.casefold(), 0))
    return Agreement(
        alpha=defined(krippendorff_alpha(counts[answers].to_numpy(np.float64), ordinal=ordinal)),
        ordinal=ordinal,
        people=len(counts),
        annotators=votes["annotator"].nunique(),
        votes=len(votes),
        abstentions=int((votes["value"] == UNKNOWN).sum()),
        disputed=int(mark_disputed(counts).sum()),
        tied=int(mark_tied(counts).sum()),
        edited=int(votes["edited"].sum()),
    )


def resolve_labels(
    stated: pd.Series[str],
    decided: Mapping[str, str],
    votes: pd.DataFrame,
    *,
    is_number: bool = False,
    banding: Banding | None = None,
) -> pd.Series[str]:
    """Label each person by the table of people, or else the auditor's decision, or else votes."""
    voted = find_majorities(votes)
    if is_number:
        # Three people who guess an age seldom agree, and that makes it no less known.
        medians = votes["number"].groupby(votes["person"]).median().dropna()
        spelt = medians.map("{:g}".format).reindex(voted.index).astype("str")
        voted = voted.mask(mark_tied(tally(votes)) & spelt.notna(), spelt)
    elif banding:
        tied = mark_tied(tally(votes))
        middles = _find_middle_votes(votes, banding).reindex(voted.index)
        voted = voted.mask(tied & middles.notna(), middles)
    return stated.fillna(dict(decided)).fillna(voted)


def _find_middle_votes(votes: pd.DataFrame, banding: Banding) -> pd.Series[str]:
    """Find each person's median vote, if most of the votes on them are in its band."""
    cast = votes.assign(band=banding.label(votes["value"]))
    alike = cast.groupby(["person", "band"])["value"].transform("size")
    has_majority = 2 * alike > cast.groupby("person")["value"].transform("size")
    cast = cast[(cast["value"] != UNKNOWN) & has_majority]
    places = {value: banding.locate(value).low for value in cast["value"].unique()}
    ordered = cast.assign(place=cast["value"].map(places)).sort_values(["place", "value"])
    return ordered.groupby("person")["value"].agg(lambda own: own.iloc[(len(own) - 1) // 2])


def measure_attribute_agreement(
    data: AuditData, attribute: str, stated: Attribute
) -> Agreement | None:
    """Measure agreement on an attribute of an audit. None if nobody voted on it."""
    votes = data.votes[data.votes["attribute"] == attribute]
    if votes.empty:
        return None
    order = stated.order
    if stated.bands:  # The groups are what must be agreed on.
        banding = Banding.of(attribute, stated.bands, order)
        values = votes["number" if stated.kind == "number" else "value"]
        votes, order = votes.assign(value=banding.label(values)), banding.names
    elif stated.kind == "number":
        numbers = votes["number"].dropna().sort_values()
        order = tuple(votes["value"][numbers.index].unique())
    return measure_agreement(votes, order)
