"""A detector at other thresholds and on each kind of attack, in sentences and tables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from audit.documents.text import terms
from audit.documents.text.formatting import (
    UNDEFINED,
    count_units,
    format_limits,
    format_share,
    format_share_interval,
    format_shares,
    join_sentences,
)
from audit.documents.text.reading import describe_cut, format_score
from audit.documents.text.tables import Cell, TextTable, make_share_cell
from audit.inputs.data import UNKNOWN
from audit.record.explanations import AttackRate
from audit.record.points import TARGET_FPRS, FalsePositives, OperatingPoint, PointRate
from audit.record.schema import DetectorRecord, Record

TOO_FEW = "too few to rely on"
LEAST_WORTH_TELLING = 5
"""At a threshold that fewer false positives set, only the table of points has a figure."""


def name_point(point: OperatingPoint) -> str:
    if point.name in TARGET_FPRS:
        return f"{format_share(TARGET_FPRS[point.name])} flagged"
    return "As audited" if point.name == "audited" else "Equal errors"


def count_false_positives(record: Record, found: FalsePositives) -> str:
    """Say what sets a threshold, as in "7 real clips of 2 speakers"."""
    videos = f"{found.videos:,} real {record.nouns.item}{'' if found.videos == 1 else 's'}"
    if record.overview.unit != "person" or not found.videos:
        return videos
    at_least = "at least " if record.overview.reduction else ""
    return f"{videos} of {at_least}{count_units(record, found.people)}"


def is_thinly_set(point: OperatingPoint) -> bool:
    """Whether the set's own videos set the threshold, and too few of them."""
    flagged = point.false_positives
    return point.name != "audited" and flagged is not None and not flagged.are_enough


def describe_points(record: Record, detector: DetectorRecord) -> str:
    """Give the equal error rate, and the misses at the false positive rates that buyers use."""
    sentences, beyond_reach = [], []
    for point in detector.points:
        missed, flagged = point.rate("fnr"), point.false_positives
        thin = ""
        if flagged and flagged.videos and is_thinly_set(point):
            thin = f"; that threshold rests on {count_false_positives(record, flagged)}, {TOO_FEW}"
        if point.eer and point.eer.value is not None:
            rate = format_share_interval(point.eer)
            sentences.append(
                f"Its equal error rate, where misses and wrong flags are equally likely, is "
                f"{rate}{thin}."
            )
        elif point.name in TARGET_FPRS and missed:
            target = format_share(TARGET_FPRS[point.name])
            if _is_beyond_reach(point):
                beyond_reach.append(target)
                continue
            sentences.append(
                f"Set to flag {target} of real {record.nouns.items}, it misses "
                f"{format_share_interval(missed.figure)} of fakes{thin}."
            )
    if beyond_reach:
        sentences.append(
            f"Too few real {record.nouns.items} would set a threshold that flags "
            f"{' or '.join(beyond_reach)} of them, so its misses there are not known."
        )
    return " ".join(sentences)


def suggest_threshold(record: Record, detector: DetectorRecord) -> str:
    """Name a threshold to try in place of one at which the detector is unusable."""
    for point in (detector.point("fpr=0.01"), detector.point("eer")):
        if point is None or point.threshold is None:
            continue
        flagged, missed = point.rate("fpr"), point.rate("fnr")
        if flagged is None or (point.name != "eer" and is_thinly_set(point)):
            continue
        cost = f"{format_share(flagged.figure.value)} of real {record.nouns.items}"
        price = ". It may then miss most fakes, which this set cannot show"
        if missed:
            price = f" and miss {format_share(missed.figure.value)} of fakes"
        cut = describe_cut(record, detector.name, point.threshold)
        return f"As a threshold to test, flagging {cut} would wrongly flag {cost}{price}."
    return ""


def tabulate_points(record: Record, detector: DetectorRecord) -> TextTable:
    rows = []
    for point in detector.points:
        flagged = point.false_positives
        setters: str = count_false_positives(record, flagged) if flagged else UNDEFINED
        if is_thinly_set(point):
            setters = Cell(setters, TOO_FEW)
        threshold = UNDEFINED if point.threshold is None else format_score(point.threshold)
        rates = (_make_cell(point.rate(name)) for name in ("fpr", "fnr"))
        name: str = name_point(point)
        if point.eer:
            name = Cell(f"{name}, {format_share(point.eer.value)}", format_limits(point.eer))
        rows.append([name, threshold, *rates, setters])
    headers = ["Operating point", "Threshold", *map(terms.name_rate, ("fpr", "fnr")), "It flags"]
    return TextTable(headers, rows if len(rows) > 1 else [])


def tabulate_groups_at_points(
    record: Record, detector: DetectorRecord, attributes: list[str]
) -> TextTable:
    """Give each group's error rates at the other points that the set can tell anything of."""
    points = [point for point in detector.points if point.name != "audited"]
    points = [point for point in points if point.eer or not _is_beyond_reach(point)]
    columns: dict[tuple[str, str], str] = {}
    lines: dict[str, dict[tuple[str, str], str]] = {}
    for point in points:
        for rate in point.rates:
            if rate.attribute in attributes and rate.method is None and rate.group != UNKNOWN:
                column = point.name, rate.rate
                columns[column] = f"{name_point(point)}: {terms.name_rate(rate.rate).lower()}"
                who = terms.name_subject(record, rate.attribute, rate.group, rate.role)
                lines.setdefault(who, {})[column] = make_share_cell(rate.figure)
    rows = [[who, *(line.get(column, "") for column in columns)] for who, line in lines.items()]
    headers = ["Group", *columns.values()]
    return TextTable(headers, rows, rest_in="operating_points.csv", is_dense=len(points) > 2)


def _is_beyond_reach(point: OperatingPoint) -> bool:
    return point.false_positives is None or point.false_positives.videos < LEAST_WORTH_TELLING


def _make_cell(rate: PointRate | None) -> str:
    return make_share_cell(rate.figure) if rate else UNDEFINED


@dataclass(frozen=True)
class WorstPair:
    """The group and the attack with the most misses, and the group that has fewest on it."""

    worst: PointRate
    best: PointRate | None
    among: int
    """The number of pairs that have enough people to be compared."""


def list_attacks_worst_first(detector: DetectorRecord) -> list[AttackRate]:
    attacks = (each for each in detector.explanations.attacks if each.missed.value is not None)
    return sorted(attacks, key=lambda each: -(each.missed.value or 0))


def find_worst_attack(detector: DetectorRecord) -> AttackRate | None:
    """Find the attack that is missed most, if there are several and any is missed."""
    attacks = list_attacks_worst_first(detector)
    return attacks[0] if len(attacks) > 1 and attacks[0].missed.value else None


def find_worst_pair(detector: DetectorRecord) -> WorstPair | None:
    audited = detector.point("audited")
    pairs = [
        rate
        for rate in (audited.rates if audited else ())
        if rate.method and rate.group not in (None, UNKNOWN) and rate.figure.low is not None
    ]
    pairs.sort(key=lambda rate: -(rate.figure.value or 0))
    if find_worst_attack(detector) is None or not pairs or not pairs[0].figure.value:
        return None
    worst, *others = pairs
    same = worst.attribute, worst.role, worst.method
    alike = [rate for rate in others if (rate.attribute, rate.role, rate.method) == same]
    return WorstPair(worst, alike[-1] if alike else None, len(pairs))


def describe_attacks(record: Record, detector: DetectorRecord) -> str:
    attack = find_worst_attack(detector)
    if attack is None:
        return ""
    tied = [
        each
        for each in list_attacks_worst_first(detector)
        if each.missed.value == attack.missed.value
    ]
    limits, count = format_limits(attack.missed), len(detector.explanations.attacks)
    return join_sentences(
        f"Of {count} attacks (ways of faking), “{attack.attack}” is the "
        f"worst: {format_share(attack.missed.value)} of its fakes were missed "
        f"({f'interval {limits}' if limits else f'of only {attack.videos:,}'}).",
        f"{len(tied) - 1} more did as badly." if len(tied) > 1 else "",
        _describe_worst_pair(record, find_worst_pair(detector)),
    )


def make_attack_cell(detector: DetectorRecord) -> str:
    attack = find_worst_attack(detector)
    if attack is None:
        return UNDEFINED
    return Cell(attack.attack, f"{format_share(attack.missed.value)} missed")


def make_pair_cell(record: Record, detector: DetectorRecord) -> str:
    pair = find_worst_pair(detector)
    if pair is None:
        return UNDEFINED
    worst = pair.worst
    who = f"{worst.group}{terms.name_role(record, worst.role)}"
    return Cell(f"{who}, on {worst.method}", _compare_pair(pair, lambda rate: str(rate.group)))


def _describe_worst_pair(record: Record, pair: WorstPair | None) -> str:
    if pair is None:
        return ""
    name = partial(_name_members, record)
    return (
        f"The worst of {pair.among:,} pairs of group and attack is {name(pair.worst)} on "
        f"“{pair.worst.method}”, with {_compare_pair(pair, name)}."
    )


def _compare_pair(pair: WorstPair, name: Callable[[PointRate], str]) -> str:
    ours = pair.worst.figure.value or 0
    if pair.best is None:
        return f"{format_share(ours)} missed"
    worst, best = format_shares(ours, pair.best.figure.value or 0)
    return f"{worst} missed, against {best} for {name(pair.best)}"


def _name_members(record: Record, rate: PointRate) -> str:
    members = terms.name_members(record, str(rate.attribute), str(rate.group))
    return members + (f" (by {record.nouns.body})" if rate.role == "body" else "")
