"""Whether the table names its people somewhere else, and whether its ids are ids."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from audit.inputs.data import ROLES, AuditData
from audit.stats.arrays import Ints
from evenface.readers.doubts import Choice, Doubt, choose
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import split_path
from evenface.readers.sets.folders import are_pictures

CHANCE = 1e-6
"""An unrelated column keeps to one group in each of its values less often than this."""
FEWEST_TO_HOLD_A_LABEL = 10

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
    if data.videos["video"].str.contains("/", regex=False).any():
        folders = split_path(data.videos["video"], "folder")
        candidates |= {f"folder:{place}": column for place, column in folders.items()}
    groups = _cross(attributes)
    nesting = {name: each for name, each in candidates.items() if _nests(each, groups)}
    if nesting:
        yield _describe_nesting(data, nesting)


def _question_shared_ids(data: AuditData) -> Iterator[Doubt]:
    """Find an id that all videos of one label have, as a stand-in for "nobody" does."""
    videos = data.videos
    is_one_person = videos["face_id"].equals(videos["body_id"])
    names = {f"{role}_id": "person" if is_one_person else f"{role}_id" for role in ROLES}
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


def _cross(attributes: Sequence[Ints]) -> Ints:
    """Number each combination of labels, with -1 for a video that lacks any."""
    codes = pd.DataFrame(np.column_stack(attributes))
    crossed = codes.groupby(list(codes.columns)).ngroup()
    return np.asarray(crossed.mask((codes < 0).any(axis=1), -1), dtype=np.int64)


def _nests(column: pd.Series, groups: Ints) -> bool:
    """Tell whether a column's values recur, and each keeps to one group, beyond chance."""
    values, _ = pd.factorize(column)
    known = (values >= 0) & (groups >= 0)
    if known.sum() < len(values) / 2:
        return False
    pairs = pd.DataFrame({"value": values[known], "group": groups[known]}).value_counts()
    distinct, kinds = (pairs.index.get_level_values(level).nunique() for level in (0, 1))
    if len(pairs) > distinct or distinct < 2 * kinds:
        return False
    shares = np.bincount(groups[known]) / known.sum()
    # Each value's first video may be of any group, and the later ones have to follow it.
    log_chance = (pairs.to_numpy() - 1) @ np.log(shares[pairs.index.get_level_values(1)])
    return bool(log_chance < np.log(CHANCE))


def _describe_nesting(data: AuditData, nesting: Mapping[str, pd.Series]) -> Doubt:
    # A column comes before a folder, and of several the coarsest is the safest.
    name = min(nesting, key=lambda each: (each.startswith("folder:"), nesting[each].nunique()))
    column = nesting[name]
    is_folder = name.startswith("folder:")
    where = f"{name.replace(':', ' ')} of the paths" if is_folder else f"the column {name}"
    choices = [choose("If it names the person", columns=f"person={name}")]
    has_one_label = (data.videos["label"].groupby(column).nunique() == 1).all()
    if has_one_label and (not is_folder or are_pictures(data.videos["video"])):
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
