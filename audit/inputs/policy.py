"""What to check, and how large a gap may be. The levels follow Pega's ethical bias policy."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from audit.inputs.bands import Bands
from audit.inputs.data import Period
from audit.inputs.measures import BY_RATE, DEFAULT_PRIMARY, SCORE_TESTS, expand_measure_names
from audit.model import Model

DEFAULT_THRESHOLD = 0.5
MOST_ATTRIBUTES = 20

LevelName = Literal["none allowed", "very light", "light", "heavy", "very heavy", "all allowed"]

LEVELS: dict[LevelName, tuple[tuple[float, float], float]] = {
    "none allowed": ((1.0, 1.0), 0.0),
    "very light": ((0.9, 1.11), 0.1),
    "light": ((0.8, 1.25), 0.2),
    "heavy": ((0.66, 1.5), 0.5),
    "very heavy": ((0.5, 2.0), 0.7),
}
"""The band for rate ratios and the limit for Gini."""


def _normalise_level(value: object) -> object:
    return value.strip().lower().replace("_", " ") if isinstance(value, str) else value


def _check_band(band: tuple[float, float]) -> tuple[float, float]:
    if not 0 < band[0] <= 1 <= band[1]:
        raise ValueError("a band is [low, high] with 1 between them, such as [0.8, 1.25]")
    return band


def _check_rate_name(name: str) -> str:
    if name not in BY_RATE:
        raise ValueError(f"{name!r} is no rate. Use one of: {', '.join(BY_RATE)}")
    return name


def _check_limited_rate(allowed: tuple[str, ...], name: str) -> str:
    if name not in allowed:
        raise ValueError(f"this limit cannot be on {name!r}. Use one of: {', '.join(allowed)}")
    return name


def _check_multiple(times: float) -> float:
    if times <= 1:
        raise ValueError("give a multiple above 1, such as 1.25 for 25% worse than everyone")
    return times


RateName = Annotated[str, AfterValidator(_check_rate_name)]
RateOfHarm = Annotated[
    str, AfterValidator(partial(_check_limited_rate, ("fpr", "fnr", "no_answer")))
]
RateOfSuccess = Annotated[
    str, AfterValidator(partial(_check_limited_rate, ("tpr", "tnr", "accuracy")))
]
Multiple = Annotated[float, Field(allow_inf_nan=False), AfterValidator(_check_multiple)]
Level = Annotated[LevelName, BeforeValidator(_normalise_level)]
Proportion = Annotated[float, Field(ge=0, le=1)]
MeasureNames = Annotated[tuple[str, ...], AfterValidator(expand_measure_names), Field(min_length=1)]


@dataclass(frozen=True)
class Tolerance:
    """The limits in force for one attribute."""

    checked: bool = True
    band: tuple[float, float] = LEVELS["light"][0]
    gini: float = LEVELS["light"][1]
    score_gap: float = 0.10
    auc_gap: float = 0.05
    negligible_gap: float | None = None


_STATED_TOLERANCES = [field.name for field in fields(Tolerance) if field.name != "checked"]

LimitKind = Literal["at_most", "at_least", "times_everyone"]


@dataclass(frozen=True)
class RateLimit:
    """A limit that each group of an attribute is held to."""

    rate: str
    kind: LimitKind
    limit: float


class Limits(Model):
    """Limits as a file states them. What is not stated comes from the more general table."""

    level: Level | None = None
    band: Annotated[tuple[float, float], AfterValidator(_check_band)] | None = None
    gini: Proportion | None = None
    score_gap: Proportion | None = None
    """For `tp_score_diff` and `log_loss_diff`, as a share of the reference's mean."""
    auc_gap: Proportion | None = None
    negligible_gap: Proportion | None = None
    """Two rates that are shown to differ by less than this pass, whatever their ratio."""
    each_group_at_most: dict[RateOfHarm, Proportion] = Field(default_factory=dict)
    each_group_at_least: dict[RateOfSuccess, Proportion] = Field(default_factory=dict)
    each_group_times_everyone: dict[RateOfHarm, Multiple] = Field(default_factory=dict)
    """The most that a group's rate may be, as a multiple of everyone's."""

    def changes(self) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        if (self.level, self.band, self.gini) != (None, None, None):
            changes["checked"] = self.level != "all allowed"
        if self.level in LEVELS:
            changes["band"], changes["gini"] = LEVELS[self.level]
        stated = {name: getattr(self, name) for name in _STATED_TOLERANCES}
        return changes | {name: value for name, value in stated.items() if value is not None}


class Attribute(Limits):
    kind: Literal["category", "number"] = "category"
    reference: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    labelled: Literal["perceived", "self-reported", "scripted"] | None = None
    population: dict[str, Annotated[float, Field(ge=0)]] | None = None
    """The groups' sizes or shares in the population that the set should resemble."""
    order: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] | None = None
    """The groups from least to most, if they have an order. It makes agreement ordinal."""
    groups: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] | None = None
    """Groups to list in this order, even if nobody is in them."""
    bands: Bands | None = None
    """The bands to compare, in place of the attribute's single values or its default ranges."""


class Use(Limits):
    attributes: dict[str, Limits] = Field(default_factory=dict)


class Volume(Model):
    """How many videos the detector meets in a month."""

    real: Annotated[int, Field(ge=0)] | None = None
    fake: Annotated[int, Field(ge=0)] | None = None


class Policy(Limits):
    # What is measured.
    attributes: dict[str, Attribute] = Field(default_factory=dict)
    measures: MeasureNames | None = None
    threshold: Proportion | None = None
    target_fpr: Annotated[float, Field(ge=0, lt=1)] | None = None
    thresholds: dict[str, Proportion] = Field(default_factory=dict)
    """By detector; these come before `threshold` and `target_fpr`."""
    no_answer: Literal["exclude", "real", "fake"] = "exclude"
    strata: tuple[str, ...] = ()
    permute: tuple[str, ...] = ()
    every: Period | None = None
    """The periods of a log with dates. By default they follow from its length."""
    trained_on_train: tuple[str, ...] = ()
    """The detectors that were trained on this set's train split."""
    entropy_alpha: float = 2.0
    atkinson_epsilon: Annotated[float, Field(ge=0)] = 0.5
    seed: Annotated[int, Field(ge=0)] = 0

    # How it is judged.
    use: str | None = None
    uses: dict[str, Use] = Field(default_factory=dict)
    primary: MeasureNames = DEFAULT_PRIMARY
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    correction: Literal["bh", "holm"] = "bh"
    fail_on: Literal["estimate", "interval"] = "estimate"
    compare_with: Literal["reference", "rest", "highest"] = "reference"
    min_people: Annotated[int, Field(ge=2)] = 3
    adjust_for: tuple[str, ...] = ()
    """Columns or attributes. Gaps are then judged among the videos that are alike in them."""
    retests: Annotated[int, Field(ge=1)] = 1
    """How many audits are planned in all. False alarms are held to alpha over all of them."""

    # What the detector must do for everyone.
    max_error_share: Proportion = 0.05
    """A run with a larger share of videos in `error` is incomplete."""
    at_least: dict[RateName, Proportion] = Field(default_factory=dict)
    at_most: dict[RateName, Proportion] = Field(default_factory=dict)

    # How it would be used.
    common_fpr: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The false positive rate at which detectors are compared with each other."""
    volume: Volume = Volume()

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.threshold is not None and self.target_fpr is not None:
            raise ValueError("give either threshold or target_fpr, not both")
        if len(self.attributes) > MOST_ATTRIBUTES:
            raise ValueError(f"at most {MOST_ATTRIBUTES} attributes can be audited at once")
        if self.use is not None and self.use not in self.uses:
            known = ", ".join(self.uses) or "none"
            raise ValueError(f"the use {self.use!r} has no [uses.{self.use}] table; uses: {known}")
        return self

    @property
    def named_columns(self) -> set[str]:
        """The attributes, and the columns that are strata or are adjusted for."""
        return {*self.attributes, *self.strata, *self.adjust_for}

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence, 12)

    @property
    def primary_measures(self) -> tuple[str, ...]:
        """The measures that make findings. The default ones include the tests of scores."""
        return self.primary + SCORE_TESTS if self.primary == DEFAULT_PRIMARY else self.primary

    def has_enough(self, *people: int) -> bool:
        """Whether each of these counts of people is enough to test on."""
        return min(people) >= self.min_people

    def tolerance(self, *attributes: str) -> Tolerance:
        """Work out the limits in force for an attribute.

        Each of these overrides the one before: the policy, the attribute, the use, the attribute in
        the use.

        An intersection takes the general limits, and is checked only if all its attributes are.
        """
        if len(attributes) == 1:
            return Tolerance(**_merge_limits(self._list_layers(*attributes)))
        checked = all(self.tolerance(name).checked for name in attributes)
        return replace(Tolerance(**_merge_limits([self, self._use])), checked=checked)

    def group_limits(self, attribute: str) -> list[RateLimit]:
        """List the limits on each group of an attribute. They override each other rate by rate.

        `all allowed` lifts those of the more general tables, and never one that stands beside it.
        """
        limits: dict[tuple[str, LimitKind], float] = {}
        for layer in self._list_layers(attribute):
            if layer.level == "all allowed":
                limits.clear()
            for kind in get_args(LimitKind):
                stated = getattr(layer, f"each_group_{kind}")
                limits |= {(rate, kind): limit for rate, limit in stated.items()}
        return [RateLimit(rate, kind, limit) for (rate, kind), limit in limits.items()]

    @property
    def _use(self) -> Use:
        return self.uses[self.use] if self.use else Use()

    def _list_layers(self, attribute: str) -> list[Limits]:
        use = self._use
        return [self, self.attributes[attribute], use, use.attributes.get(attribute, Limits())]


MEASURING_SETTINGS = (
    *("attributes", "measures", "threshold", "target_fpr", "thresholds", "no_answer"),
    *("strata", "permute", "every", "trained_on_train"),
    *("entropy_alpha", "atkinson_epsilon", "seed"),
)
"""The settings that say what is measured, as against how it is judged."""


def _merge_limits(layers: list[Limits]) -> dict[str, Any]:
    return {name: value for layer in layers for name, value in layer.changes().items()}
