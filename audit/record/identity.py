"""An audit's ID, which follows from its policy and its figures and not from the shape of our code.

The ID is a hash of JSON. The fields of the first release are always in it, in the order below. A
later field is in it only where it differs from its default, so adding one changes no ID. For the
same reason, a later field's default must never change.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from audit.inputs.policy import Attribute, Limits, Policy, Use
from audit.record.comparison import Comparison
from audit.record.marks import RecordOnly

LENGTH = 12

_LIMITS = "level band gini score_gap auc_gap negligible_gap"
_FIRST_FIELDS: dict[type, str] = {
    Limits: _LIMITS,
    Attribute: f"{_LIMITS} kind reference labelled population order",
    Use: f"{_LIMITS} attributes",
    Policy: (
        f"{_LIMITS} attributes measures threshold target_fpr thresholds no_answer strata permute "
        "trained_on_train entropy_alpha atkinson_epsilon seed use uses primary confidence "
        "correction fail_on compare_with min_people"
    ),
    Comparison: (
        "detector split role attribute group reference measure value reference_value estimate low "
        "high p_value p_adjusted p_per_video videos people flag verdict note primary beyond_band "
        "provisional events reference_events reference_videos reference_people percent_gap "
        "band_low band_high worse_off harm more_people more_reference_people"
    ),
}


def audit_id(policy: Policy, comparisons: Sequence[Sequence[BaseModel]]) -> str:
    """Name an audit by its policy and by each detector's comparisons."""
    rows = [[_identifying_fields(row) for row in of_detector] for of_detector in comparisons]
    return _hash(_identifying_fields(policy), rows)


def audit_id_in_format_1(record: Mapping[str, Any]) -> str:
    """Work out the ID of a record that does not state it, from its JSON as it was stored."""
    return _hash(record["policy"], [detector["comparisons"] for detector in record["detectors"]])


def _hash(policy: object, comparisons: Sequence[object]) -> str:
    content = {"policy": policy, "detectors": [{"comparisons": rows} for rows in comparisons]}
    return hashlib.sha256(to_json(content)).hexdigest()[:LENGTH]


def _identifying_fields(model: BaseModel) -> dict[str, Any]:
    kind = type(model)
    first = next((_FIRST_FIELDS[base].split() for base in kind.mro() if base in _FIRST_FIELDS), [])
    later = [
        name
        for name in sorted(kind.model_fields.keys() - set(first))
        if RecordOnly() not in kind.model_fields[name].metadata
        if getattr(model, name) != kind.model_fields[name].get_default(call_default_factory=True)
    ]
    as_json = json.loads(model.model_dump_json())
    return {name: _identifying_value(getattr(model, name), as_json[name]) for name in first + later}


def _identifying_value(value: object, as_json: Any) -> object:
    if isinstance(value, BaseModel):
        return _identifying_fields(value)
    if isinstance(value, dict):
        return {key: _identifying_value(item, as_json[key]) for key, item in value.items()}
    return as_json
