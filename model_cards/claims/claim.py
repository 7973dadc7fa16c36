"""A claim, as it is read from a card or written out in TOML."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from audit.inputs.data import Role
from audit.inputs.policy import Proportion
from audit.model import Model
from audit.record.follow_ups import ReadBy
from model_cards.claims.figures import METRICS

RELATIONS = ("at_least", "at_most", "equals", "gap_at_most", "no_gap", "four_fifths")


def _validate_figure(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"{name!r} is no rate. Use one of: {', '.join(METRICS)}")
    return name


class Claim(Model):
    text: str = ""
    measure: Annotated[str, AfterValidator(_validate_figure)] | None = None
    """With `no_gap`, None means all primary measures. `four_fifths` has none."""
    or_measure: Annotated[str, AfterValidator(_validate_figure)] | None = None
    """What the words may mean instead. The claim is contradicted only if it is false of both."""
    attribute: str | None = None
    """Without a group, every one of its groups is meant. `*` is every attribute."""
    group: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    role: Role | None = None
    split: str | None = None
    dataset: str | None = None
    at_least: Proportion | None = None
    at_most: Proportion | None = None
    equals: Proportion | None = None
    rounding: Proportion = 0.0005
    """Half a unit in the last digit of `equals`."""
    gap_at_most: Proportion | None = None
    no_gap: Literal[True] | None = None
    four_fifths: Literal[True] | None = None
    unconfirmed: str | None = None
    """Why this reading may not be what the text means. Until that is removed, it has no verdict."""
    read_by: ReadBy = "rules"

    @model_validator(mode="after")
    def _require_one_relation(self) -> Self:
        if sum(getattr(self, name) is not None for name in RELATIONS) != 1:
            raise ValueError(f"give exactly one of {', '.join(RELATIONS)}")
        if self.four_fifths and self.measure:
            raise ValueError("four_fifths is of the share flagged, so name no measure")
        if self.measure is None and not (self.no_gap or self.four_fifths):
            raise ValueError("name the measure")
        if self.group is not None and self.attribute is None:
            raise ValueError("name the group's attribute")
        return self

    @property
    def stated(self) -> dict[str, Any]:
        """The claim's keys and values, as they are written in TOML."""
        return self.model_dump(exclude={"text", "unconfirmed", "read_by"}, exclude_defaults=True)


class Unread(Model):
    """Text that looks like a claim, but has no likely reading."""

    text: str
    reason: str
    measures: tuple[str, ...] = ()
    """The measures that the text names, whose audited figures are shown beside it."""
    is_prose: bool = False
    """The text stands alone: it is no table cell, and no heading narrows it."""


class ClaimFile(Model):
    claims: Annotated[list[Claim], Field(min_length=1)]
