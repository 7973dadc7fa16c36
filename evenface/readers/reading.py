"""Settling a reading, by testing it against the values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.inputs.data import DATE, WEIGHT, AuditData
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.reading import Reading
from audit.stats.arrays import Ints
from evenface.errors import InputError
from evenface.readers.audit_data import DataReader
from evenface.readers.checks.ids import find_people_in_names, question_ids
from evenface.readers.checks.sampling import (
    question_left_out,
    question_sampling,
    question_unused_weights,
)
from evenface.readers.checks.score_checks import ScoreFindings, check_scores
from evenface.readers.description import describe_reading
from evenface.readers.doubts import Doubt
from evenface.readers.formats.conventions import EVERY_DETECTOR, Conventions
from evenface.readers.formats.header import OUR_COLUMNS
from evenface.readers.formats.unused_settings import question_column_names
from evenface.readers.scores.answers import Answers
from evenface.readers.scores.dates import DATE_COLUMN
from evenface.readers.scores.scales import Scale
from evenface.readers.settings import list_policy_columns


@dataclass(frozen=True)
class Settled:
    reading: Reading
    policy: Policy
    """With the thresholds and the groups that the tables and their flags give."""
    doubts: Sequence[Doubt]
    """Nothing may be audited while there are any."""


@dataclass(frozen=True)
class ReadScores:
    reader: DataReader
    data: AuditData
    settled: Settled


def settle_reading(
    reader: DataReader,
    data: AuditData,
    policy: Policy,
    *,
    will_match: bool = False,
    is_sample: bool = False,
) -> Settled:
    """Test all that a reader has read, and describe it.

    `will_match` if faces are to give ids. If the data `is_sample` of a log, it cannot show how the
    log's labelled videos were picked.
    """
    conventions, scores = reader.conventions, reader.score_table
    policy = _add_declared_groups(policy, reader)
    if scores:
        policy = _add_stated_thresholds(policy, scores.answers, conventions)
    study = Study(data, policy)
    used = list_policy_columns(policy) | {each.column for each in data.measurements}
    taken = (
        *OUR_COLUMNS,
        *used,
        WEIGHT,
        DATE,
        DATE_COLUMN,
        reader.weight_column and reader.weight_column.name,
    )
    unused = [name for name in data.videos.columns if name not in taken]
    doubts = [*question_column_names(conventions, used), *question_unused_weights(data, unused)]
    found = ScoreFindings()
    if scores and not scores.is_own:
        labels = next((each.label_values for each in reader.tables if each.label_values), {})
        found = check_scores(study, scores.table, scores.answers, conventions, labels)
    doubts += found.doubts
    likely_person = None
    if not (will_match or reader.dataset or (scores and scores.is_own)):
        attributes = _encode_attributes(study)
        doubts += question_ids(data, attributes, unused, conventions)
        likely_person = (
            None if conventions.is_as_is("ids") else find_people_in_names(data, attributes)
        )
    doubts += [doubt for values in reader.group_values.values() for doubt in values.doubts]
    reading = describe_reading(reader, data, policy, found.thresholds)
    reading = replaced(reading, likely_person=likely_person)
    if shown := [each for each in reading.detectors if each.name in found.thresholds]:
        converted = {
            each.name: Scale(each.scale).convert_threshold(found.thresholds[each.name][0])
            for each in shown
        }
        policy = replaced(policy, thresholds=policy.thresholds | converted)
    if scores and not is_sample:
        doubts[:0] = _question_labelling(data, policy, scores.answers, conventions)
    return Settled(reading, policy, doubts)


def _question_labelling(
    data: AuditData, policy: Policy, answers: Sequence[Answers], conventions: Conventions
) -> Iterator[Doubt]:
    """Check how the labelled videos were picked. A wrong pick misleads the other checks too."""
    left_out = [each for each in answers if each.rows["video"].hasnans]
    if data.labelled.all() and not left_out:
        return
    study = Study(data, policy)
    yield from question_sampling(study, conventions)
    for each in left_out:
        rows = each.rows.dropna(subset="score")
        flagged = (rows["score"] >= study.threshold(each.detector)[0]).to_numpy(dtype=bool)
        is_out = rows["video"].isna().to_numpy()
        yield from question_left_out(data, flagged[~is_out], flagged[is_out], conventions)


def _encode_attributes(study: Study) -> list[Ints]:
    codes = [
        np.where(each.codes["face"] < len(each.known), each.codes["face"], -1)
        for each in study.groupings
    ]
    of_people = (s for s in study.numeric_attributes if not study.data.measurement(s.name))
    return codes + [pd.factorize(each.values["face"])[0].astype(np.int64) for each in of_people]


def _add_declared_groups(policy: Policy, reader: DataReader) -> Policy:
    """Give each category the groups that its column declares, unless it states them."""
    declared = {name: each for table in reader.tables for name, each in table.declared.items()}
    listed = {}
    for name, stated in policy.attributes.items():
        values = reader.group_values[name]
        for column in (f"body_{name}", f"face_{name}", name):
            is_open = stated.kind == "category" and stated.groups is None and not stated.bands
            if is_open and column in declared:
                groups = [
                    g for g in declared[column] if g not in values.no_label | values.spellings
                ]
                listed[name] = replaced(stated, groups=groups)
    return replaced(policy, attributes=policy.attributes | listed) if listed else policy


def _add_stated_thresholds(
    policy: Policy, answers: Sequence[Answers], conventions: Conventions
) -> Policy:
    """Put the thresholds that are stated on detectors' own scales into the policy, from 0 to 1."""
    converted = {}
    for each in answers:
        if each.threshold is None:
            continue
        converted[each.detector] = each.scale.convert_threshold(each.threshold)
        if not 0 <= converted[each.detector] <= 1:
            raise InputError(
                f"The threshold {each.threshold:g} is outside the scale of {each.detector}, which "
                f"is {each.scale.name}. State it on that scale, or correct --scale."
            )
    if EVERY_DETECTOR not in conventions.threshold:
        return replaced(policy, thresholds=policy.thresholds | converted) if converted else policy
    if len(set(converted.values())) == 1:
        return replaced(policy, threshold=converted.popitem()[1], thresholds={}, target_fpr=None)
    return replaced(policy, threshold=None, thresholds=converted, target_fpr=None)
