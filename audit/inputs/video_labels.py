"""Each video's value of an attribute, by face and by body, from whichever table gives it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import pandas as pd

from audit.errors import AuditError
from audit.inputs.data import (
    MATCHING_COLUMNS,
    ROLES,
    UNKNOWN,
    VIDEO_COLUMNS,
    AuditData,
    Role,
    as_names,
)

Conversion = Callable[[pd.Series], pd.Series]
"""`as_names` or `as_floats`."""


def label_videos(
    data: AuditData, attribute: str, convert: Conversion = as_names
) -> dict[Role, pd.Series]:
    """Label each video by role: from the table of people, and where that has none, the videos."""
    if data.measurement(attribute):  # It describes the video, whoever is in it.
        return dict.fromkeys(ROLES, convert(data.videos[attribute]))
    own = _read_video_labels(data, attribute, convert)
    if attribute in data.people.columns[1:]:
        by_person = convert(data.people.set_index("person")[attribute])
        listed = {role: _look_up(data.person(role), by_person) for role in ROLES}
        return {role: listed[role].fillna(own[role]) for role in ROLES} if own else listed
    if not own:
        raise AuditError(
            f"There is no attribute {attribute!r}. {_describe_available_attributes(data)}"
        )
    return own


def find_label_columns(data: AuditData, attribute: str) -> dict[Role, str]:
    """Find the columns of the videos that give an attribute. A bare column describes the face."""
    names = {role: f"{role}_{attribute}" for role in ROLES}
    if names["face"] not in data.videos and attribute not in VIDEO_COLUMNS:
        names["face"] = attribute
    return {
        r: name for r, name in names.items() if name in data.videos and not data.measurement(name)
    }


def _read_video_labels(
    data: AuditData, attribute: str, convert: Conversion
) -> dict[Role, pd.Series]:
    """Read an attribute from the videos' own columns. A person's label holds in both roles."""
    columns = find_label_columns(data, attribute)
    given = {role: convert(data.videos[name]) for role, name in columns.items()}
    if not given:
        return {}
    if data.is_reduced:  # That was settled before its people went into buckets.
        return given
    by_person = _collect_person_labels(data, attribute, given)
    # Without ids, face and body cannot be told apart, so one column serves for both.
    either = next(iter(given.values())).mask(data.identified | (data.fake & data.is_estimated))
    return {
        role: _look_up(data.videos[f"{role}_id"], by_person).fillna(given.get(role, either))
        for role in ROLES
    }


def _look_up(people: pd.Series[str], labels: pd.Series) -> pd.Series:
    """Label each video as `people.map(labels)` would, but look each person up only once."""
    codes, names = pd.factorize(people, use_na_sentinel=False)
    return labels.reindex(names).take(codes).reset_index(drop=True)


def _collect_person_labels(
    data: AuditData, attribute: str, given: Mapping[Role, pd.Series]
) -> pd.Series:
    """Turn a column of the videos into a label for each person that it covers."""
    seen = pd.concat(
        pd.DataFrame({"person": data.videos[f"{role}_id"], "value": column.mask(column == UNKNOWN)})
        for role, column in given.items()
    )
    seen = seen.dropna().drop_duplicates()
    torn = seen[seen.duplicated("person", keep=False)]
    if data.is_estimated:
        # Matching has merged two people, or misplaced a fake. Their clips keep their own labels.
        seen = seen[~seen["person"].isin(torn["person"])]
    elif len(torn):
        person = torn["person"].iloc[0]
        first, second = as_names(torn["value"][torn["person"] == person]).iloc[:2]
        item, one = data.nouns.item, data.nouns.person
        of_body = f"describes the body, call it body_{attribute}; if it " * (data.medium != "voice")
        raise AuditError(
            f"{one.capitalize()} {person!r} has two values for {attribute!r}: {first!r} and "
            f"{second!r}. Give each {one} one. If the column {of_body}describes the {item} and not "
            f"the {one}, use --strata {attribute}."
        )
    return seen.set_index("person")["value"]


def _describe_available_attributes(data: AuditData) -> str:
    of_videos = [name for name in data.videos.columns if name not in VIDEO_COLUMNS]
    of_videos = [name for name in of_videos if name not in MATCHING_COLUMNS and " " not in name]
    names = {
        name if data.measurement(name) else name.removeprefix("face_").removeprefix("body_")
        for name in of_videos
    }
    names |= set(data.people.columns[1:])
    if not names:
        return "Give a table of people with --labels, or add the column to the scores."
    return f"The tables have: {', '.join(sorted(names))}."
