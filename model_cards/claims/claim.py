"""A claim, as it is read from a card or written out in TOML."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from audit.inputs.data import Role
from audit.inputs.policy import RateName, Share
from audit.model import Model

RELATIONS = ("at_least", "at_most", "equals", "gap_at_most", "no_gap")


class Claim(Model):
    text: str = ""
    measure: RateName | None = None
    """None only with `no_gap`, and then all primary measures are meant."""
    attribute: str | None = None
    """Without a group, every one of its groups is meant. `*` is every attribute."""
    group: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    role: Role | None = None
    split: str | None = None
    dataset: str | None = None
    at_least: Share | None = None
    at_most: Share | None = None
    equals: Share | None = None
    rounding: Share = 0.0005
    """Half a unit in the last digit of `equals`."""
    gap_at_most: Share | None = None
    no_gap: Literal[True] | None = None

    @model_validator(mode="after")
    def _one_relation(self) -> Self:
        if sum(getattr(self, name) is not None for name in RELATIONS) != 1:
            raise ValueError(f"give exactly one of {', '.join(RELATIONS)}")
        if self.measure is None and not self.no_gap:
            raise ValueError("name the measure")
        if self.group is not None and self.attribute is None:
            raise ValueError("name the group's attribute")
        return self


class Unread(Model):
    """Text that looks like a claim, but whose meaning would have to be guessed."""

    text: str
    reason: str


class ClaimFile(Model):
    claims: Annotated[list[Claim], Field(min_length=1)]
