"""How the tables were read, in a few lines for the terminal and the report."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from audit.documents.text.formatting import (
    format_share,
    join_at_most,
    join_sentences,
    join_with_and,
)
from audit.nouns import VIDEOS, Nouns
from audit.record.reading import AttributeReading, DetectorReading, Reading, TableReading
from audit.record.schema import DetectorRecord, Record
from audit.text import plural

MOST_LISTED = 12

_SCALES = {
    "probability": "the probability of fake",
    "logit": "a logit, higher for fake",
    "logit-of-real": "a logit, higher for real",
}


def describe_reading(reading: Reading, nouns: Nouns = VIDEOS) -> list[str]:
    lines = [
        *map(partial(_describe_table, nouns), reading.tables),
        *_describe_detectors(reading, nouns),
    ]
    for attribute in reading.attributes:
        named = join_with_and([f"“{group}”" for group in attribute.groups])
        groups = f"The groups of {attribute.name} are {named}." if len(attribute.groups) > 1 else ""
        lines += filter(None, [join_sentences(groups, _describe_attribute(attribute))])
    if reading.independent:
        stated = "The auditor states that each video without ids is of another person."
        lines.append(nouns.adapt(stated))
    if reading.likely_person:
        lines.append(
            "No column was read as the person, though a word of the file names recurs within "
            f"groups. If it names the person, pass --column person={reading.likely_person}."
        )
    if reading.as_is:
        lines.append(f"The auditor overruled these checks: {', '.join(reading.as_is)}.")
    return lines


def describe_attributes(reading: Reading | None) -> list[str]:
    return list(filter(None, map(_describe_attribute, reading.attributes if reading else ())))


def format_score(score: float) -> str:
    """Format a threshold with all the digits that the record gives it, which reproduce it."""
    return repr(score).removesuffix(".0")


def describe_flagging(detector: DetectorReading, threshold: float | None) -> str:
    """Say from which score a video is flagged, on the detector's own scale."""
    score = format_score(threshold or 0.0)
    if detector.higher_means == "real":
        return f"at a score of {score} or less"
    return (
        f"from a {'probability of fake' if detector.scale == 'top-class' else 'score'} of {score}"
    )


def describe_cut(record: Record, detector: str, threshold: float) -> str:
    read = record.provenance.reading and record.provenance.reading.detector(detector)
    if read:
        return describe_flagging(read, threshold)
    return f"from a score of {format_score(threshold)}"


def describe_threshold(record: Record, detector: DetectorRecord) -> str:
    """Say when a video is flagged, and who set that threshold."""
    if detector.score_kind == "decision":
        return "by its own decision"
    read = record.provenance.reading and record.provenance.reading.detector(detector.name)
    if read and read.threshold is not None:
        return f"{describe_flagging(read, read.threshold)}, {name_threshold_source(read)}"
    source = _name_fitted_source(record, detector) or (
        "as stated" if detector.threshold_source == "stated" else "Evenface’s default"
    )
    cut = describe_cut(record, detector.name, record.own_threshold(detector))
    return f"{cut}{_name_unknown_scale(record, detector)}, {source}"


def name_threshold(record: Record, detector: DetectorRecord) -> str:
    """Name the threshold at which a verdict holds."""
    if detector.score_kind == "decision":
        return "the detector’s own threshold"
    named = f"a threshold of {format_threshold(record, detector)}"
    return ", ".join(filter(None, [named, _name_fitted_source(record, detector)]))


def format_threshold(record: Record, detector: DetectorRecord) -> str:
    read = record.provenance.reading and record.provenance.reading.detector(detector.name)
    if read and read.threshold is not None:
        return format_score(read.threshold)
    return format_score(record.own_threshold(detector)) + _name_unknown_scale(record, detector)


def _name_unknown_scale(record: Record, detector: DetectorRecord) -> str:
    """The records of earlier releases do not keep a detector's own scale."""
    is_unknown = record.provenance.reading is None and detector.score_kind == "scale"
    return " on a scale of 0 to 1" if is_unknown else ""


def _name_fitted_source(record: Record, detector: DetectorRecord) -> str:
    if detector.threshold_source != "target_fpr":
        return ""
    return f"set to flag {format_share(record.policy.target_fpr)} of real {record.nouns.items}"


def name_threshold_source(detector: DetectorReading) -> str:
    return {
        "default": "Evenface’s default",
        "stated": "as stated",
        "eer": "where its two error rates are equal",
        "decisions": f"as the column {detector.decision_column} shows",
    }[detector.threshold_source]


def _describe_table(nouns: Nouns, table: TableReading) -> str:
    columns = [
        heading
        if heading in (meaning, nouns.adapt(meaning))
        else f"{heading} ({nouns.adapt(meaning)})"
        for heading, meaning in table.columns.items()
    ]
    labels = [f"{value} is {label}" for value, label in table.labels.items() if value != label]
    return join_sentences(
        f"Read from {table.name}: {join_at_most(columns, MOST_LISTED)}." if columns else "",
        f"The label {join_with_and(sorted(labels))}." if labels else "",
        f"Not used: {join_at_most(table.unused, MOST_LISTED)}." if table.unused else "",
    )


def _describe_detectors(reading: Reading, nouns: Nouns) -> Iterator[str]:
    """Describe the detectors that are read alike in one line."""
    alike: dict[str, list[str]] = {}
    for detector in reading.detectors:
        alike.setdefault(_describe_detector(detector, nouns), []).append(detector.name)
    for text, names in alike.items():
        yield f"{join_at_most(names, MOST_LISTED)}: {text}"


def _describe_detector(detector: DetectorReading, nouns: Nouns) -> str:
    if detector.gives_decisions:
        reversed_codes = ", and 1 means real" if detector.higher_means == "real" else ""
        answers = f"The answers are decisions{reversed_codes}."
    elif detector.threshold is None:
        answers = (
            f"The score {_describe_scale(detector)}. A false positive rate sets the threshold."
        )
    else:
        answers = (
            f"The score {_describe_scale(detector)}. {nouns.adapt('A video')} is flagged "
            f"{describe_flagging(detector, detector.threshold)}, {name_threshold_source(detector)}."
        )
    rules = " or ".join(detector.no_answer_if)
    return join_sentences(
        answers,
        f"There is no answer where {rules}." if rules else "",
        nouns.adapt(f"{plural(detector.unanswered, 'video has', 'videos have')} no answer.")
        if detector.unanswered
        else "",
    )


def _describe_scale(detector: DetectorReading) -> str:
    if detector.scale == "top-class":
        return f"is the confidence in the class that {detector.decision_column} names"
    if detector.scale in _SCALES:
        return f"is {_SCALES[detector.scale]}"
    real, fake = detector.scale.split(":")
    return f"runs from {real} for real to {fake} for fake"


def _describe_attribute(attribute: AttributeReading) -> str:
    marks = [f"“{value}” ({plural(n, 'cell')})" for value, n in attribute.no_label.items()]
    spelt = [f"“{value}” as “{group}”" for value, group in attribute.spellings.items()]
    verb = "counts" if len(marks) == 1 else "count"
    return join_sentences(
        f"In {attribute.name}, {join_at_most(marks, MOST_LISTED)} {verb} as no label."
        if marks
        else "",
        f"In {attribute.name}, Evenface reads {join_at_most(spelt, MOST_LISTED)}." if spelt else "",
    )
