"""Reading the arrays of a notebook: labels, scores, groups, people and weights, by position."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from audit.inputs.data import UNKNOWN, as_floats, as_names
from audit.inputs.groups import intersection_name
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.weights import Weights
from evenface.errors import InputError
from evenface.readers.scores.weights import SAME_WEIGHT
from evenface.readers.sets.true_labels import read_class_or_code


@dataclass(frozen=True, eq=False)
class Feature:
    """A sensitive feature, or several crossed."""

    name: str
    groups: list[str]
    codes: Ints


def as_column(values: Any, name: str, rows: int | None = None) -> pd.Series:
    """Take one value for each row. A pandas index is not used, as in scikit-learn."""
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = pd.DataFrame(values).iloc[:, 0]
    if np.ndim(values) != 1:
        raise InputError(
            f"{name} has the shape {np.shape(values)}. Give one value for each row: of the two "
            "columns of predict_proba, that of the fakes."
        )
    if rows is not None and len(values) != rows:
        raise InputError(f"{name} has {len(values):,} values, and y_true has {rows:,}.")
    is_listed = isinstance(values, pd.Series | pd.Categorical | list | tuple)
    return pd.Series(values if is_listed else np.asarray(values)).reset_index(drop=True)


def read_truth(y_true: Any) -> tuple[Bools, Bools]:
    """Mark the fakes, and the rows that have a label."""
    codes, distinct = pd.factorize(as_column(y_true, "y_true"))
    if not len(codes):
        raise InputError("y_true is empty.")
    said = {str(value): read_class_or_code(str(value)) for value in distinct}
    if wrong := [value for value, label in said.items() if label is None and value.strip()]:
        raise InputError(
            f"y_true has {wrong[0]!r}. Use 1 or 'fake' for a fake, 0 or 'real' for a real video, "
            "and NaN or None where the truth is not known."
        )
    labels = np.array([*(said[str(value)] for value in distinct), None])
    return (labels == "fake")[codes], pd.notna(labels)[codes]


def read_numbers(values: Any, name: str, rows: int) -> Floats:
    column = as_column(values, name, rows)
    try:
        numbers = column if column.dtype == np.float32 else pd.to_numeric(column).astype(np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error
    if np.isinf(numbers).any():
        raise InputError(f"{name} has an infinite value. Give NaN where there is none.")
    return np.asarray(as_floats(numbers), dtype=np.float64)


def read_weights(sample_weight: Any, labelled: Bools) -> Weights:
    if sample_weight is None or not labelled.any():
        return Weights(len(labelled))
    weights = read_numbers(sample_weight, "sample_weight", len(labelled))
    if (wrong := labelled & ~(weights > 0)).any():
        raise InputError(
            f"Row {wrong.argmax()} has a label, and its sample_weight is {weights[wrong][0]:g}. "
            "Give each labelled row 1 over its chance of being labelled, which is above 0."
        )
    lightest = weights[labelled].min()
    if weights[labelled].max() <= lightest * (1 + SAME_WEIGHT):
        return Weights(len(labelled))
    weights = np.where(labelled, weights / min(lightest, 1), 1)
    return Weights(len(weights), totals=weights, squares=weights**2)


def read_people(person: Any, rows: int) -> Ints:
    """Number the people. A row without one is a person of its own."""
    if person is None:
        return np.arange(rows)
    numbers = pd.factorize(as_column(person, "person", rows))[0]
    return np.where(numbers < 0, numbers.max() + np.cumsum(numbers < 0), numbers)


def read_features(given: Any, rows: int) -> list[Feature]:
    """Read each feature, and where there are several, add the crossing of them all."""
    if isinstance(given, Mapping | pd.DataFrame):
        columns = {str(name): values for name, values in given.items()}
    elif np.ndim(given) == 2:
        columns = {f"sensitive_feature_{n}": each for n, each in pd.DataFrame(given).items()}
    else:
        columns = {str(getattr(given, "name", None) or "sensitive_feature_0"): given}
    features = [_encode(name, as_column(each, name, rows)) for name, each in columns.items()]
    return [*features, _cross(features)] if len(features) > 1 else features


def _encode(name: str, column: pd.Series) -> Feature:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    names = as_names(pd.Series(list(distinct))).fillna(UNKNOWN)
    places, groups = pd.factorize(names, sort=True)
    return Feature(name, list(groups), places[codes])


def _cross(features: list[Feature]) -> Feature:
    codes = np.zeros_like(features[0].codes)
    for each in features:
        codes = pd.factorize(codes * len(each.groups) + each.codes, sort=True)[0]
    firsts = np.unique(codes, return_index=True)[1]
    groups = [intersection_name(*(f.groups[f.codes[row]] for f in features)) for row in firsts]
    return Feature(intersection_name(*(each.name for each in features)), groups, codes)
