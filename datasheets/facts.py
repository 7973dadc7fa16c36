"""The answers that follow from a record, worded for both the datasheet and the Croissant file."""

from __future__ import annotations

from collections.abc import Iterator

from audit.documents.text.formatting import (
    count_labels,
    count_units,
    format_number,
    format_of_people,
    format_percent,
    humanize,
    join_with_and,
)
from audit.documents.text.reading import describe_attributes
from audit.documents.text.terms import name_role
from audit.inputs.data import ALL, UNKNOWN
from audit.record.dataset import AttributeOverview, Count
from audit.record.schema import Record
from audit.text import plural

UNEVEN = 0.10
"""A group's share of fakes is called uneven if it is this far from the whole set's."""


def share_fake(count: Count) -> float | None:
    fake, real = count.estimate("fake"), count.estimate("real")
    return fake / (fake + real) if fake + real else None


def describe_size(record: Record) -> str:
    whole = record.overview.splits[ALL]
    unnamed = record.overview.unidentified_videos
    who = format_of_people(record)
    who += f". {unnamed:,} name no {record.nouns.person}" if unnamed else ""
    weighted = " Labels were sampled, so shares of fakes are weighted." if whole.stands_for else ""
    return f"{record.nouns.count_items(whole.videos)} ({count_labels(whole)}){who}.{weighted}"


def describe_balance(record: Record, attribute: AttributeOverview) -> str:
    if attribute.kind == "number":
        return "It is a number, so only those for whom it is known are counted."
    overall = share_fake(record.overview.splits[ALL]) or 0
    if overall in (0, 1):
        return f"Every {record.nouns.item} is {'fake' if overall else 'real'}."
    uneven = [
        f"“{count.group}”{name_role(record, count.role).lstrip(',')} ({format_percent(share)})"
        for count in attribute.counts
        if count.split == ALL and (share := share_fake(count)) is not None
        if abs(share - overall) > UNEVEN
    ]
    start = f"Fakes are {format_percent(overall)} of all {record.nouns.items}"
    if not uneven:
        return f"{start}, and every group is within {100 * UNEVEN:.0f} points of that."
    return f"{start}, but not of {join_with_and(uneven)}. That alone moves plain adverse impact."


def describe_leaks(record: Record) -> Iterator[str]:
    overview = record.overview
    footage = record.provenance.footage
    if {"train", "test"} <= overview.splits.keys():
        shared = overview.people_in_train_and_test
        is_known = overview.unit == "person"
        unit = record.nouns.count_people(shared) if is_known else plural(shared, "original")
        yield f"In both train and test: {unit}."
    if footage is None:
        yield "The files were not at hand, so duplicates were not looked for."
    else:
        yield (
            f"Files that are exact copies of another: {footage.duplicates:,}, of which "
            f"{footage.duplicates_across_splits:,} lie in another split."
        )


def describe_labelling(record: Record, attribute: AttributeOverview) -> str:
    name = humanize(attribute.name).capitalize()
    text = f"{name}: {attribute.labelled or 'not stated whether perceived or self-reported'}."
    if found := attribute.agreement:
        text += (
            f" {plural(found.annotators, 'annotator')} gave {found.votes:,} votes on "
            f"{count_units(record, found.people)}, resolved by majority. "
            "Krippendorff's alpha is "
            f"{format_number(found.alpha)} ({'ordinal' if found.ordinal else 'nominal'}); "
            f"{found.disputed:,} were disputed, and {found.tied:,} tied."
        )
    return text


def describe_missing(record: Record) -> Iterator[str]:
    for attribute in record.overview.attributes:
        for count in attribute.counts:
            if (count.split, count.role, count.group) == (ALL, "face", UNKNOWN) and count.videos:
                name = humanize(attribute.name)
                whose = record.nouns.face if len(record.overview.roles) > 1 else record.nouns.person
                videos = record.nouns.count_items(count.videos)
                yield f"The {whose}’s {name} is unknown in {videos}."
    yield from describe_attributes(record.provenance.reading)


def describe_small_groups(record: Record) -> Iterator[str]:
    split = record.overview.primary_split
    policy = record.policy
    for attribute in record.overview.attributes:
        thin = [
            f"“{count.group}”"
            for count in attribute.counts
            if (count.split, count.role) == (split, "face")
            if not policy.has_enough(count.people) and count.group != UNKNOWN
        ]
        if thin:
            yield (
                f"In {split} {record.nouns.items}, {humanize(attribute.name)} "
                f"{join_with_and(thin)} has under {policy.min_people} {record.nouns.people}, too "
                "few to test."
            )
