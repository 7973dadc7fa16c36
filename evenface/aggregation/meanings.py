"""What the readers made of the sample, carried over to every kind of row and every person."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.inputs.bands import Banding
from audit.inputs.cells import NAMED
from audit.inputs.census import MOST_SPLITS
from audit.inputs.data import ROLES, UNKNOWN, AuditData, Role, as_floats
from audit.inputs.ranges import find_quartile_tops
from audit.inputs.strata import Stratification
from audit.inputs.study import Study
from audit.inputs.video_labels import label_videos
from audit.stats.arrays import Floats, Ints
from evenface.aggregation.columns import LogColumns
from evenface.aggregation.engine import NotInPlace
from evenface.aggregation.survey import HAS_SOURCE, NO_BODY, NO_FACE, NO_WEIGHT

NUMBER_BANDS = 16
"""A numeric attribute is kept in about so many bands, whose edges include its quartiles."""


@dataclass(frozen=True, eq=False)
class ReadSample:
    study: Study
    rows: pd.DataFrame
    """What the engine says of each row, with the `place` of its video in the study's data."""

    @property
    def data(self) -> AuditData:
        return self.study.data


def describe_videos(columns: LogColumns, kinds: pd.DataFrame, sample: ReadSample) -> pd.DataFrame:
    """Give each kind's `label`, `split`, strata and whether it is `NAMED`, and its `place`."""
    data = sample.data
    places = sample.rows.drop_duplicates("kind").set_index("kind")["place"].reindex(kinds["kind"])
    if places.hasnans:
        raise NotInPlace("rows that changed while it was read")
    place = places.to_numpy(np.int64)
    described = data.videos[["label", "split"]].iloc[place].reset_index(drop=True)
    for strata in sample.study.strata:
        if _is_of_videos(strata, columns, data):
            described[strata.name] = pd.array(strata.names, "str").take(strata.codes["face"][place])
    described[NAMED] = data.identified[place]
    _require_read_alike(columns, kinds, described, data)
    return described.assign(place=place)


def _is_of_videos(strata: Stratification, columns: LogColumns, data: AuditData) -> bool:
    return strata.name in columns.strata and strata.name not in data.people.columns[1:]


def _require_read_alike(
    columns: LogColumns, kinds: pd.DataFrame, described: pd.DataFrame, data: AuditData
) -> None:
    """Refuse to go on where the readers have made more of a row than the engine's SQL does."""
    traits = kinds["traits"].to_numpy(np.int64)
    no_face, no_body = traits & NO_FACE > 0, traits & NO_BODY > 0
    is_labelled = described["label"].notna().to_numpy()
    if data.is_estimated:
        raise NotInPlace("people that were estimated by matching")
    if (no_body & (traits & HAS_SOURCE > 0)).any():
        raise NotInPlace("originals in place of ids")
    if ((no_face != no_body) & (described["label"] != "real").to_numpy()).any():
        raise NotInPlace("videos with a face_id or a body_id, but not both")
    if (
        not columns.ids["face"]
        and (data.videos["face_id"] != data.videos["video"])[data.identified].any()
    ):
        raise NotInPlace("its ids in the names of its videos")
    if (is_labelled & (traits & NO_WEIGHT > 0)).any():
        raise NotInPlace("weights that are no plain numbers")
    if len(data.splits) - 1 > MOST_SPLITS:
        raise NotInPlace(f"more than {MOST_SPLITS} splits")


def describe_people(
    columns: LogColumns, signatures: pd.DataFrame, sample: ReadSample
) -> pd.DataFrame:
    """Give each signature's labels under `face_` and `body_`, as its first person has them."""
    engine = columns.table.engine
    engine.put("firsts", signatures[["signature", "first_lot"]])
    firsts = engine.fetch(
        "SELECT id, p.signature FROM people p JOIN firsts f "
        "ON p.signature = f.signature AND lot = first_lot"
    )
    places: dict[Role, Ints] = {}
    for role in ROLES:
        found = firsts.merge(sample.rows[[role, "place"]], left_on="id", right_on=role)
        by_signature = found.drop_duplicates("signature").set_index("signature")["place"]
        places[role] = by_signature.reindex(signatures["signature"]).fillna(-1).to_numpy(np.int64)
    if ((places["face"] < 0) & (places["body"] < 0)).any():
        raise NotInPlace("rows that changed while it was read")
    described = {}
    for name, labels in _list_labels(columns, sample.study).items():
        taken = {role: labels[role].iloc[places[role]].reset_index(drop=True) for role in ROLES}
        for role, other in zip(ROLES, ROLES[::-1], strict=True):
            described[f"{role}_{name}"] = taken[role].where(places[role] >= 0, taken[other])
    table = pd.DataFrame(described, index=signatures.index)
    for scale in sample.study.numeric_attributes:
        names = [f"{role}_{scale.name}" for role in ROLES]
        edges = _choose_edges(table[names[0]].to_numpy(), signatures["people"].to_numpy())
        if banding := sample.study.bandings.get(scale.name):
            edges = np.union1d(edges, _find_band_tops(table[names].to_numpy().ravel(), banding))
        table[names] = table[names].apply(_band, edges=edges)
    for name, banding in sample.study.bandings.items():
        if sample.study.policy.attributes[name].kind == "category":
            names = [f"{role}_{name}" for role in ROLES]
            table[names] = table[names].apply(_keep_one_value_a_band, banding=banding)
    return table


def _list_labels(columns: LogColumns, study: Study) -> dict[str, Mapping[Role, pd.Series]]:
    data = study.data
    found: dict[str, Mapping[Role, pd.Series]] = {}
    for strata in study.strata:
        is_named = strata.name in (*study.policy.strata, *study.policy.adjust_for)
        if is_named and not _is_of_videos(strata, columns, data):
            names = pd.Series(strata.names, dtype="str")
            found[strata.name] = {role: names.take(strata.codes[role]) for role in ROLES}
    for name, stated in study.policy.attributes.items():
        if data.measurement(name):
            raise NotInPlace(f"the measurement {name} among its attributes")
        is_number = stated.kind == "number"
        found[name] = label_videos(data, name, as_floats) if is_number else label_videos(data, name)
    return found


def _choose_edges(numbers: Floats, people: Ints) -> Floats:
    """Choose the top of each band, so that the quartiles' ranges keep both of their ends."""
    known = ~np.isnan(numbers)
    distinct = np.unique(numbers[known])
    if len(distinct) <= NUMBER_BANDS:
        return np.asarray(distinct)
    each = np.repeat(numbers[known], np.ceil(people[known] / (people.sum() // 1e6 + 1)).astype(int))
    tops = find_quartile_tops(each)
    bottoms = distinct[[0, *distinct.searchsorted(tops[:-1], "right")]]
    evenly = np.quantile(each, np.arange(1, NUMBER_BANDS) / NUMBER_BANDS, method="lower")
    return np.asarray(np.unique(np.concatenate([tops, bottoms, evenly])))


def _find_band_tops(numbers: Floats, banding: Banding) -> Floats:
    """Find the highest number in each band, and in each gap beside one."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    is_last = np.diff(banding.place_numbers(distinct), append=len(banding.names)) != 0
    return np.asarray(distinct[is_last])


def _keep_one_value_a_band(values: pd.Series, banding: Banding) -> pd.Series:
    """Let one value stand for each band, and one for those outside, so that cells stay few."""
    known = values.mask(values == UNKNOWN)
    return known.groupby(banding.label(known)).transform("min").where(known.notna())


def _band(numbers: pd.Series, edges: Floats) -> pd.Series:
    if not len(edges):
        return numbers
    tops = edges.take(edges.searchsorted(numbers.to_numpy()), mode="clip")
    return numbers.where(numbers.isna(), tops)
