"""The reader's terms for verdicts, rates and groups. The manual maps them to technical ones."""

from __future__ import annotations

from audit.documents.text.formatting import humanize
from audit.inputs.data import Role
from audit.inputs.groups import EVERYONE_ELSE
from audit.inputs.measures import ACCURACY, AIR, BY_RATE, FNR, FPR, MEASURES, NO_ANSWER
from audit.record.comparison import Comparison, Verdict
from audit.record.schema import Record

VERDICTS: dict[Verdict | None, str] = {
    "fail": "finding",
    "pass": "ruled out",
    "inconclusive": "not settled",
    "untestable": "not tested",
    None: "no verdict",
}
ROLES: dict[Role, str] = {"face": "the face that is shown", "body": "the person who was filmed"}

_ACCURACY_FIRST = sorted(BY_RATE.items(), key=lambda item: item[1] is not ACCURACY)
RATE_TITLES = {rate: each.rate_heading for rate, each in _ACCURACY_FIRST if each.rate_heading}

_TITLES = {FPR.name: "rate of wrong flags", FNR.name: "miss rate"}
_HEADINGS = {
    FPR.name: "Wrongly flagged",
    FNR.name: "Missed",
    NO_ANSWER.name: "No answer",
    AIR.name: "Flagged",
}
_BY_GENDER = {
    **dict.fromkeys(("female", "f", "woman", "women"), "women"),
    **dict.fromkeys(("male", "m", "man", "men"), "men"),
}


def name_measure(measure: str) -> str:
    """Name a measure within a sentence."""
    return _TITLES.get(measure, MEASURES[measure].title)


def name_rate_in_sentence(rate: str) -> str:
    return name_measure(BY_RATE[rate].name)


def name_rate(rate: str) -> str:
    """Name a rate such as `fpr` at the top of a column."""
    measure = BY_RATE[rate]
    return _HEADINGS.get(measure.name, measure.rate_heading or measure.title)


def name_members(record: Record, attribute: str, group: str, *, in_full: bool = False) -> str:
    """Name the people of a group, as "women" in "fakes of women".

    A headline names them `in_full`, since “dark” or “10” says little without its attribute.
    """
    people = record.nouns.people
    if measurement := record.overview.measurement(attribute):
        return f"{record.nouns.adapt('people in clips')} where {measurement.title} is {group}"
    if group == EVERYONE_ELSE:
        return f"{people} of the other groups"
    stated = record.policy.attributes.get(attribute)  # An intersection has no entry.
    if stated and (stated.kind == "number" or stated.bands):
        name = humanize(attribute)
        return (
            f"{people} aged {group}" if attribute == "age" else f"{people} whose {name} is {group}"
        )
    if attribute in ("gender", "sex") and group.casefold() in _BY_GENDER:
        return _BY_GENDER[group.casefold()]
    if in_full:
        return f"{people} whose {humanize(attribute)} is “{group}”"
    return f"{people} in the “{group}” group"


def name_side(record: Record, row: Comparison, group: str) -> str:
    """Name the people on one side of a comparison."""
    if group == EVERYONE_ELSE:
        return f"{record.nouns.people} outside the “{row.group}” group"
    return name_members(record, row.attribute_of_people, group)


def name_worse_off_side(record: Record, row: Comparison) -> str:
    if row.group is None:
        return f"{record.nouns.people} of {humanize(str(row.worse_off))}"
    group = row.worse_off or row.group
    if group == EVERYONE_ELSE:
        return (
            f"{record.nouns.people} whose {humanize(row.attribute_of_people)} is not “{row.group}”"
        )
    return name_members(record, row.attribute_of_people, group, in_full=True)


def name_role(record: Record, role: Role | None) -> str:
    """Give the words to append to a group, as in ", by body", where a set has two roles."""
    is_needed = role is not None and len(record.overview.roles) > 1
    return f", by {record.nouns.name_role(str(role))}" if is_needed else ""


def name_subject(
    record: Record, attribute: str | None, group: str | None, role: Role | None
) -> str:
    """Name a group in a table."""
    if attribute is None:
        return "everyone"
    return humanize(attribute) + (f": {group}" if group else "") + name_role(record, role)


def name_units(record: Record) -> str:
    """Head a column that counts the pieces of evidence."""
    overview = record.overview
    if overview.estimated:
        return "Estimated people"
    return record.nouns.adapt("People" if overview.unit == "person" else "Clips")


def name_detector(record: Record, name: str) -> str:
    """Give the words to append to a statement about one detector, if the audit has several."""
    return f" ({name})" if len(record.detectors) > 1 else ""
