"""What changed over time, in words."""

from __future__ import annotations

from datetime import date

from audit.documents.text import terms
from audit.documents.text.formatting import format_number, format_shares, join_sentences
from audit.documents.text.tables import Cell, TextTable
from audit.inputs.data import Period
from audit.inputs.measures import BY_RATE
from audit.record.schema import Record
from audit.record.timeline import RateChange, Timeline
from audit.text import plural


def format_day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def name_period(start: date, every: Period) -> str:
    """Name a period with its preposition, as in "in the week of 2 November 2026"."""
    if every == "month":
        return f"in {start:%B %Y}"
    return f"{'on' if every == 'day' else 'in the week of'} {format_day(start)}"


def describe_change(record: Record, timeline: Timeline, change: RateChange) -> str:
    phrase = BY_RATE[change.rate].phrase
    assert phrase is not None
    before, after = format_shares(change.before, change.after, significant=2)
    videos = record.nouns.adapt(phrase.videos.removesuffix(" of"))
    who = _name_subject(record, change)
    rose = (change.ratio.value or 0) > 1
    verb = ("may have risen", "may have fallen") if change.provisional else ("rose", "fell")
    return join_sentences(
        f"The {terms.name_rate_in_sentence(change.rate)} of {who} {verb[not rose]} "
        f"{name_period(change.period, timeline.every)}.",
        f"Of their {videos}, {before} {phrase.event} before, and {after} after.",
        f"Without {record.nouns.person} ids, that is not established."
        if change.provisional
        else "",
    )


def summarise(record: Record, timeline: Timeline, most: int) -> str:
    """Describe the clearest changes, or say that there is none."""
    span = plural(len(timeline.periods), timeline.every)
    if len(timeline.periods) < 2:
        return f"All the {record.nouns.items} are of one {timeline.every}, so no change can show."
    if not timeline.changes:
        return f"No change in an error rate is established in these {span}."
    told = [describe_change(record, timeline, change) for change in timeline.changes[:most]]
    more = len(timeline.changes) - len(told)
    return join_sentences(
        *told,
        f"The report has {plural(more, 'more change')}." if more else "",
        f"The other figures are averages over all {span}.",
    )


def tabulate_changes(record: Record, timeline: Timeline) -> TextTable:
    rows = []
    for change in timeline.changes:
        value, low, high = (format_number(each) for each in vars(change.ratio).values())
        text = describe_change(record, timeline, change)
        rows.append([text, Cell(value, f"{low} to {high}")])
    return TextTable(["What changed", "Times as often"], rows)


def _name_subject(record: Record, change: RateChange) -> str:
    if change.attribute is None or change.group is None:
        return f"all {record.nouns.people} together"
    return terms.name_members(record, change.attribute, change.group)
