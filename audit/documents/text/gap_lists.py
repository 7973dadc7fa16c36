"""The gaps that documents tell of, in the order in which they tell them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import (
    Findings,
    MergedComparison,
    find_all,
    grade_finding,
    rank_finding,
)
from audit.documents.text.headlines import is_established_among
from audit.record.schema import Record


def number_findings(
    record: Record, findings: Mapping[str, Findings] | None = None
) -> list[Disparity]:
    """List every finding. Detectors take turns, beginning with the one that has the gravest."""
    findings = findings or find_all(record)

    def may_be_chance(item: MergedComparison) -> bool:
        detectors = len(record.detectors)
        return detectors > 1 and not is_established_among(item.row, detectors, record.policy)

    by_detector = []
    for name, found in findings.items():
        detector, failed = record.detector(name), sorted(found.failed, key=rank_finding)
        if failed:
            by_detector.append([(detector, item) for item in sorted(failed, key=may_be_chance)])
    by_detector.sort(key=lambda pairs: (may_be_chance(pairs[0][1]), grade_finding(pairs[0][1])))
    in_turn = (pair for turn in zip_longest(*by_detector) for pair in turn if pair)
    return [Disparity(record, detector, item, n) for n, (detector, item) in enumerate(in_turn, 1)]


def list_likely_gaps(record: Record, findings: Mapping[str, Findings]) -> list[Disparity]:
    """List the gaps that are likely and not established, the clearest first.

    A gap that repeats the harm of a finding or of a clearer gap is left out.
    """
    gaps = [
        Disparity(record, record.detector(name), item)
        for name, found in findings.items()
        for item in found.likely
    ]
    gaps.sort(key=lambda gap: (not gap.measure.followed, gap.row.p_value or 0))
    firsts = (gap for gap, _ in group_by_harm([*number_findings(record, findings), *gaps]))
    return [gap for gap in firsts if not gap.number]


def list_possible_gaps(record: Record, findings: Mapping[str, Findings]) -> list[Disparity]:
    """List the gaps that would be findings if each video showed another person, one a harm."""
    gaps = [
        Disparity(record, record.detector(name), item)
        for name, found in findings.items()
        for item in sorted(found.possible, key=rank_finding)
    ]
    return [gap for gap, _ in group_by_harm(gaps)]


def group_by_harm(gaps: list[Disparity]) -> Iterator[tuple[Disparity, list[Disparity]]]:
    """Pair the first gap of each harm to a group with the later gaps that repeat it."""
    alike: dict[object, list[Disparity]] = {}
    for gap in gaps:
        row = gap.row
        worse_off = gap.sides[0].group if gap.sides else row.worse_off
        harm = row.harm, row.is_of_scores
        alike.setdefault((row.detector, row.attribute, worse_off, harm), []).append(gap)
    return ((first, others) for first, *others in alike.values())
