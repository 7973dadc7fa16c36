"""How the tables were read, in a few lines for the terminal and the report."""

from __future__ import annotations

from collections.abc import Iterator

from audit.documents.text.formatting import (
    format_percent,
    join_at_most,
    join_sentences,
    join_with_and,
)
from audit.record.reading import AttributeReading, DetectorReading, Reading, TableReading
from audit.record.schema import DetectorRecord, Record
from audit.text import plural

MOST_LISTED = 12

_SCALES = {
    "probability": "the probability of fake",
    "logit": "a logit, higher for fake",
    "logit-of-real": "a logit, higher for real",
}


def describe_reading(reading: Reading) -> list[str]:
    lines = [*map(_describe_table, reading.tables), *_describe_detectors(reading)]
    for attribute in reading.attributes:
        named = join_with_and([f"“{group}”" for group in attribute.groups])
        groups = f"The groups of {attribute.name} are {named}." if len(attribute.groups) > 1 else ""
        lines += filter(None, [join_sentences(groups, _describe_attribute(attribute))])
    if reading.independent:
        lines.append("The auditor states that each video without ids shows another person.")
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


def describe_flagging(detector: DetectorReading) -> str:
    """Say from which score a video is flagged, on the detector's own scale."""
    if detector.higher_means == "real":
        return f"at a score of {detector.threshold:.8g} or less"
    of_what = "probability of fake" if detector.scale == "top-class" else "score"
    return f"from a {of_what} of {detector.threshold:.8g}"


def name_threshold(record: Record, detector: DetectorRecord) -> str:
    """Name the threshold at which a verdict holds, on the detector's own scale where known."""
    if detector.score_kind == "decision":
        return "the detector’s own threshold"
    named = f"a threshold of {format_threshold(record, detector)}"
    if detector.threshold_source == "target_fpr":
        return f"{named}, set to flag {format_percent(record.policy.target_fpr)} of real videos"
    return named


def format_threshold(record: Record, detector: DetectorRecord) -> str:
    read = record.provenance.reading and record.provenance.reading.detector(detector.name)
    if read and read.threshold is not None:
        return f"{read.threshold:.8g}"
    is_converted = detector.score_kind == "scale" or (read and read.scale != "probability")
    return f"{detector.threshold:.4g}{' on a scale of 0 to 1' if is_converted else ''}"


def name_threshold_source(detector: DetectorReading) -> str:
    return {
        "default": "Evenface’s default",
        "stated": "as stated",
        "eer": "where its two error rates are equal",
        "decisions": f"as the column {detector.decision_column} shows",
    }[detector.threshold_source]


def _describe_table(table: TableReading) -> str:
    columns = [
        heading if heading == meaning else f"{heading} ({meaning})"
        for heading, meaning in table.columns.items()
    ]
    labels = [f"{value} is {label}" for value, label in table.labels.items() if value != label]
    return join_sentences(
        f"Read from {table.name}: {join_at_most(columns, MOST_LISTED)}." if columns else "",
        f"The label {join_with_and(sorted(labels))}." if labels else "",
        f"Not used: {join_at_most(table.unused, MOST_LISTED)}." if table.unused else "",
    )


def _describe_detectors(reading: Reading) -> Iterator[str]:
    """Describe the detectors that are read alike in one line."""
    alike: dict[str, list[str]] = {}
    for detector in reading.detectors:
        alike.setdefault(_describe_detector(detector), []).append(detector.name)
    for text, names in alike.items():
        yield f"{join_at_most(names, MOST_LISTED)}: {text}"


def _describe_detector(detector: DetectorReading) -> str:
    if detector.gives_decisions:
        reversed_codes = ", and 1 means real" if detector.higher_means == "real" else ""
        answers = f"The answers are decisions{reversed_codes}."
    elif detector.threshold is None:
        answers = (
            f"The score {_describe_scale(detector)}. A false positive rate sets the threshold."
        )
    else:
        answers = (
            f"The score {_describe_scale(detector)}. A video is flagged "
            f"{describe_flagging(detector)}, {name_threshold_source(detector)}."
        )
    rules = " or ".join(detector.no_answer_if)
    return join_sentences(
        answers,
        f"There is no answer where {rules}." if rules else "",
        f"{plural(detector.unanswered, 'video has', 'videos have')} no answer."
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
