"""Whether the table names its people somewhere else, and whether its ids are ids."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from audit.inputs.data import ROLES, AuditData
from audit.stats.arrays import Ints
from evenface.readers.doubts import Choice, Doubt, choose
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import split_path

CHANCE = 1e-6
"""An unrelated column keeps to one group in each of its values less often than this."""
STRAYS = 0.02
"""The share of recurring videos that may have another label, as by an annotator's slip."""
MOST_CROSSED = 8
"""Two attributes with more values than this tell people apart by themselves."""
FEWEST_TO_HOLD_A_LABEL = 10
MOST_PATHS = 200_000
"""Splitting paths is slow, so of more videos an even sample is looked at."""

_OF_GROUPS = re.compile(
    r"(?:^|_)(?:age|race|ethnic\w*|gender|sex|skin\w*|tone|fitzpatrick|monk|country|nationality"
    r"|language|accent|region|demographic\w*|(?:sub)?group)(?:$|_)(?!id)"
)
"""A finer attribute nests a coarser one, as `age` does `age_band`, and names nobody."""


def question_ids(
    data: AuditData, attributes: Sequence[Ints], unused: Sequence[str], conventions: Conventions
) -> Iterator[Doubt]:
    """`attributes` has each video's code in each audited attribute, and -1 for no label."""
    if conventions.is_as_is("ids"):
        return
    yield from _question_shared_ids(data)
    if data.identified.any() or conventions.independent or not attributes:
        return
    candidates = {name: data.videos[name] for name in unused if not _OF_GROUPS.search(name)}
    nesting = {name: each for name, each in candidates.items() if _nests(each, attributes)}
    if nesting := nesting or _find_nesting_parts(data, attributes, "folder"):
        yield _describe_nesting(data, nesting)


def find_people_in_names(data: AuditData, attributes: Sequence[Ints]) -> str | None:
    """Find the word of the file names that seems to name the person, as `--column` takes it.

    Such a word is as often a batch or an original clip, so it stops a gate and not the audit.
    """
    if data.identified.any() or not attributes:
        return None
    nesting = _find_nesting_parts(data, attributes, "name")
    return min(nesting, key=lambda name: nesting[name].nunique(), default=None)


def _find_nesting_parts(
    data: AuditData, attributes: Sequence[Ints], part: Literal["folder", "name"]
) -> dict[str, pd.Series]:
    some = slice(None, None, len(data.videos) // MOST_PATHS + 1)
    parts = split_path(data.videos["video"][some], part).items()
    sampled = [codes[some] for codes in attributes]
    return {f"{part}:{place}": each for place, each in parts if _nests(each, sampled)}


def _question_shared_ids(data: AuditData) -> Iterator[Doubt]:
    """Find an id that all videos of one label have, as a stand-in for "nobody" does."""
    videos = data.videos
    is_one_person = videos["face_id"].equals(videos["body_id"])
    names = {"face_id": "person"} if is_one_person else {f"{r}_id": f"{r}_id" for r in ROLES}
    for column, name in (names | {"source_video": "source_video"}).items():
        for label, rows in (("real", ~data.fake), ("fake", data.fake)):
            ids, others = videos[column][rows], videos[column][~rows]
            if len(ids) < FEWEST_TO_HOLD_A_LABEL or not (ids == ids.iloc[0]).all():
                continue
            if others.nunique() > 2 and not (others == ids.iloc[0]).any():
                yield Doubt(
                    f"All {len(ids):,} {label} videos have {ids.iloc[0]!r} as their {name}, so "
                    "they would count as one person.",
                    [
                        choose("If it says that there is none", unknown=f"{name}={ids.iloc[0]}"),
                        choose("If they do show one person", as_is="ids"),
                    ],
                )


def _nests(column: pd.Series, attributes: Sequence[Ints]) -> bool:
    """Tell whether a column's values recur, and keep to one group of some attribute."""
    values = pd.factorize(column)[0]
    # A column may only restate two attributes, as `Black female` does.
    restates = (_is_determined(values, pair) for pair in combinations(attributes, 2))
    return any(_keeps_to_groups(values, groups) for groups in attributes) and not any(restates)


def _is_determined(values: Ints, pair: Sequence[Ints]) -> bool:
    are_categories = all(codes.max() < MOST_CROSSED for codes in pair)
    return are_categories and pd.Series(values).groupby(list(pair)).nunique().max() == 1


def _keeps_to_groups(values: Ints, groups: Ints) -> bool:
    known = (values >= 0) & (groups >= 0)
    if known.sum() < len(values) / 2:
        return False
    pairs = pd.DataFrame({"value": values[known], "group": groups[known]}).value_counts()
    usual = pairs[~pairs.index.get_level_values("value").duplicated()]
    strays = known.sum() - usual.sum()
    if strays > STRAYS * (known.sum() - len(usual)) or len(usual) < 2 * len(
        np.unique(groups[known])
    ):
        return False
    shares = np.bincount(groups[known]) / known.sum()
    if 1 - shares.max() < 5 * STRAYS and strays:  # Nearly any column keeps to so large a group.
        return False
    # Each value's first video may be of any group, and the later ones have to follow it.
    log_chance = (usual.to_numpy() - 1) @ np.log(shares[usual.index.get_level_values("group")])
    return bool(log_chance + strays * np.log(known.sum()) < np.log(CHANCE))


def _describe_nesting(data: AuditData, nesting: Mapping[str, pd.Series]) -> Doubt:
    name = min(nesting, key=lambda each: nesting[each].nunique())  # The coarsest is the safest.
    column = nesting[name]
    is_folder = name.startswith("folder:")
    where = f"{name.replace(':', ' ')} of the paths" if is_folder else f"the column {name}"
    choices = [choose("If it names the person", columns=f"person={name}")]
    has_one_label = (data.videos["label"].groupby(column).nunique() == 1).all()
    if has_one_label and not is_folder:
        settings = [("columns", f"video={name}"), ("frames", "mean")]
        choices.append(Choice("If it names the video, and the rows are its frames", settings))
    choices.append(choose("If every row is another person", independent=""))
    choices.append(choose("If it names neither, and the people are not known", as_is="ids"))
    return Doubt(
        f"No column was read as the person, but {where} has {column.nunique():,} values in "
        f"{len(column):,} rows, such as {column.dropna().iloc[0]}, and each keeps to one group. "
        "Videos of one person that count as different people make small gaps look certain.",
        choices,
    )
