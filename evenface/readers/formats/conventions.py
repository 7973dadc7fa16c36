"""What the user has stated of how their tables are to be read, by flags or in `audit.toml`."""

from __future__ import annotations

import math
from collections.abc import Collection, Container, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat

from audit.model import Model
from audit.nouns import NOUNS, Medium, Nouns
from detectors.declaration import validate_scale
from evenface.errors import InputError, join_some
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.text import normalise_encoding

T = TypeVar("T")

FrameRule = Literal["mean", "median", "max", "share", "none"]
"""How a video's rows become one score. `none` says that numbered pictures are no frames."""
Check = Literal["confidence", "direction", "ids", "marks", "pile", "sampling", "scale", "spellings"]
"""The checks that `as_is` can answer. The others are answered by stating the reading."""

TOP_CLASS = "top-class"
EVERY_DETECTOR = ""
ANY_VALUE = "*"


def _listed(stated: Any) -> Any:
    is_several = isinstance(stated, Iterable) and not isinstance(stated, str | Mapping)
    return list(stated) if is_several else [stated]


def _split_by_detector(stated: Any) -> Any:
    """Turn one value, or several as `[DETECTOR=]VALUE`, into a value for each detector."""
    if isinstance(stated, Mapping):
        return stated
    found: dict[str, Any] = {}
    for each in _listed(stated):
        name, _, value = each.rpartition("=") if isinstance(each, str) else ("", "", each)
        found[name] = value  # The last counts, so that a flag can be added to a command.
    return found


def _split_headers(stated: Any) -> Any:
    """Take `a,b`, a list of names, or a list of several such headers."""
    given = _listed(stated)
    if given and all(isinstance(each, str) and "," not in each for each in given):
        return [given]
    return [each.split(",") if isinstance(each, str) else each for each in given]


def _check_headers(headers: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
    if len(set(map(len, headers))) < len(headers):
        raise ValueError("two have as many columns, so nothing tells whose each is. Keep one")
    return headers


def _check_scale(scale: str) -> str:
    return scale if scale == TOP_CLASS else validate_scale(scale)


def _check_threshold(stated: Any) -> Any:
    if str(stated).casefold() == "eer":
        return "eer"
    with suppress(TypeError, ValueError):
        if math.isfinite(float(stated)):
            return stated
    raise ValueError(f"{stated!r} should be a finite number on the detector's scale, or eer")


def _check_rule(rule: str) -> str:
    if "=" not in rule:
        raise ValueError(f"{rule!r} should be COLUMN=VALUE, as in score=-1 or faces=0")
    return rule


def _check_alias(alias: str) -> str:
    if "=" not in alias.partition(":")[2]:
        raise ValueError(f"{alias!r} should be ATTRIBUTE:SPELLING=GROUP, as in gender:F=Female")
    return alias


def _check_answer(answer: str) -> str:
    if answer.rpartition("=")[2] not in get_args(Check):
        raise ValueError(f"{answer!r} names no check. Use one of: {', '.join(get_args(Check))}")
    return answer


def _normalise_mapping(columns: dict[str, str]) -> dict[str, str]:
    return {normalise_column_name(k): normalise_column_name(v) for k, v in columns.items()}


Code = Annotated[str, Field(coerce_numbers_to_str=True)]
Several = Annotated[tuple[T, ...], BeforeValidator(_listed)]
ByDetector = Annotated[dict[str, T], BeforeValidator(_split_by_detector)]


class Conventions(Model):
    """Each field is a flag of `evenface audit`, an argument of it and a key of `audit.toml`."""

    # Of every table.
    medium: Medium = "video"
    encoding: Annotated[str, AfterValidator(normalise_encoding)] | None = None
    header: Annotated[
        tuple[tuple[str, ...], ...], BeforeValidator(_split_headers), AfterValidator(_check_headers)
    ] = ()
    columns: Annotated[dict[str, str], AfterValidator(_normalise_mapping)] = Field(
        default_factory=dict
    )
    """Our names for columns to the user's."""
    ignore: Several[Annotated[str, AfterValidator(normalise_column_name)]] = ()
    fake_label: Code | None = None
    all_real: bool = False
    unknown: Several[Code] = ()
    """Codes for what is not known, each as `VALUE`, `ATTRIBUTE=VALUE` or `ID_COLUMN=VALUE`."""
    alias: Several[Annotated[str, AfterValidator(_check_alias)]] = ()
    independent: bool = False
    as_is: Several[Annotated[str, AfterValidator(_check_answer)]] = ()
    """Each as `CHECK`, or as `SUBJECT=CHECK` for one detector or attribute."""

    # Of a table of scores.
    score_column: Several[str] = ()
    scale: ByDetector[Annotated[str, AfterValidator(_check_scale)]] = Field(default_factory=dict)
    threshold: ByDetector[
        Annotated[FiniteFloat | Literal["eer"], BeforeValidator(_check_threshold)]
    ] = Field(default_factory=dict)
    """On the detector's own scale, or `eer` for the one at which its two error rates are equal."""
    frames: FrameRule | None = None
    half_is_no_answer: bool = False
    no_answer_if: Several[Annotated[str, AfterValidator(_check_rule)]] = ()
    spark: str | None = None
    """The master on which a large one is reduced to cells."""
    keep_rows: bool = False
    """Whether it is read in memory, however large."""

    @property
    def nouns(self) -> Nouns:
        return NOUNS[self.medium]

    @property
    def pools_frames(self) -> bool:
        return self.frames not in (None, "none")

    def find_renames(self, headers: Container[str], role: str) -> dict[str, str]:
        """Map their names to ours. Only the score table has a score, whatever others are headed."""
        return {
            theirs: ours
            for ours, theirs in self.columns.items()
            if theirs in headers
            and (ours not in ("score", "prediction", "decision") or role == "scores")
        }

    def is_as_is(self, check: Check, subject: str = "") -> bool:
        """Tell whether the user has answered this check by saying that the file is meant."""
        answers = (answer.rpartition("=") for answer in self.as_is)
        meant = ("", normalise_column_name(subject))
        return any(said == check and normalise_column_name(of) in meant for of, _, said in answers)

    def list_unknown_codes(self, column: str) -> list[str]:
        """List the codes that are stated for this attribute or column alone."""
        stated = (each.rpartition("=") for each in self.unknown)
        return [code for name, _, code in stated if normalise_column_name(name) == column]


SCORE_KEYS = (
    *("score_column", "scale", "threshold", "frames", "half_is_no_answer", "no_answer_if"),
    *("spark", "keep_rows"),
)


def assign_to_detectors(
    stated: Mapping[str, T], detectors: Collection[str], flag: str
) -> dict[str, T]:
    """Give each detector the value stated for it, or else the one stated for all."""
    everyone = stated.get(EVERY_DETECTOR)
    found = {} if everyone is None else dict.fromkeys(detectors, everyone)
    for name, value in stated.items():
        if name == EVERY_DETECTOR:
            continue
        if (detector := match_detector(name, detectors)) is None:
            raise InputError(
                f"{flag} names the detector {name!r}, and the scores are of "
                f"{join_some(detectors)}. Correct the name."
            )
        found[detector] = value
    return found


def match_detector(name: str, detectors: Collection[str]) -> str | None:
    if name in detectors:
        return name
    alike = [d for d in detectors if normalise_column_name(d) == normalise_column_name(name)]
    return alike[0] if len(alike) == 1 else None
