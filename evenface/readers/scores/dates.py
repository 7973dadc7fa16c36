"""The day on which each video was scored."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from audit.inputs.data import DATE, AuditData, as_names
from audit.inputs.policy import Policy
from evenface.errors import InputError, elide_middle
from evenface.readers.formats import cells

DATE_COLUMN = "date"
EARLIEST, LATEST = pd.Timestamp("1990-01-01"), pd.Timestamp("2200-01-01")
"""A date outside these stands for none, as 1970-01-01 and 9999-12-31 do, or was misread."""
EPOCH_DECIMALS = {whole + part: part for whole in (9, 10) for part in (0, 3, 6, 9)}
"""By the digits of a time since 1970, how many of them are parts of a second."""

_PACKED = r"^(\d{4})(\d\d)(\d\d)($|T)"
_YEAR_FIRST = r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:$|[T ])"
_YEAR_LAST = r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4}|\d\d)(?:$|[T, ])"
_ADVICE = "Write dates as 2026-11-30. If they are not needed, pass --ignore date."


def follows_dates(policy: Policy) -> bool:
    """A `date` that is audited, or is a stratum, may hold years or seasons, and is left to that."""
    return policy.every is not None or DATE_COLUMN not in policy.named_columns


def add_dates(data: AuditData, policy: Policy, notices: list[str]) -> AuditData:
    if DATE_COLUMN not in data.videos or not follows_dates(policy):
        return data
    days = parse_days(data.videos[DATE_COLUMN])
    if days.isna().all():
        return data
    if missing := int(days.isna().sum()):
        notices.append(
            f"{missing:,} {data.nouns.items} have no date, and are left out of the rates over time."
        )
    return replace(data, videos=data.videos.assign(**{DATE: days}))


def parse_days(column: pd.Series) -> pd.Series:
    """Read the day as it is written, or in UTC from a time since 1970. An empty cell has none."""
    codes, distinct = pd.factorize(cells.blank_missing(as_names(column)))
    text = pd.Series(distinct, dtype="str")
    days = _join_parts(
        text.str.replace(_PACKED, r"\1-\2-\3\4", regex=True).str.extract(_YEAR_FIRST)
    )
    for read in (_read_epochs, _read_year_last):
        if days.hasnans:
            days = days.fillna(read(text[days.isna()]))
    if len(wrong := text[~days.between(EARLIEST, LATEST)]):
        shown = elide_middle(wrong.iloc[0], 40)
        raise InputError(f"The column date has {shown!r}, which is no day of scoring. {_ADVICE}")
    return pd.Series(days.array.take(codes, allow_fill=True), column.index)


def _join_parts(parts: pd.DataFrame) -> pd.Series:
    text = parts["year"] + "-" + parts["month"] + "-" + parts["day"]
    return pd.to_datetime(text, format="%Y-%m-%d", errors="coerce").astype("datetime64[s]")


def _read_epochs(text: pd.Series[str]) -> pd.Series:
    whole = text.str.extract(r"^(\d+)(?:\.\d+)?$")[0]
    # Cut to whole seconds as text, since a float cannot hold nanoseconds.
    seconds = pd.Series(float("nan"), text.index)
    for digits, decimals in EPOCH_DECIMALS.items():
        fits = whole.str.len() == digits
        seconds[fits] = whole[fits].str[: digits - decimals].astype(float)
    return pd.to_datetime(seconds // 86400, unit="D").astype("datetime64[s]")


def _read_year_last(text: pd.Series[str]) -> pd.Series:
    """Read dates such as 30/11/2026, where only one order of day and month fits them all."""
    parts = text.str.extract(_YEAR_LAST).dropna()
    parts["year"] = parts["year"].str.replace(r"^(\d\d)$", r"20\1", regex=True)
    day_first, month_first = (
        _join_parts(parts.rename(columns=dict(zip(("first", "second"), order, strict=True))))
        for order in (("day", "month"), ("month", "day"))
    )
    if not (day_first.hasnans or month_first.hasnans or day_first.equals(month_first)):
        example = text[parts.index[day_first != month_first][0]]
        raise InputError(
            f"In the column date, {example!r} may have the day first or the month. {_ADVICE}"
        )
    return day_first if day_first.count() >= month_first.count() else month_first
