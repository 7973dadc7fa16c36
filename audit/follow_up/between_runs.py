"""What changed between two runs: of two detector versions, or of two batches of videos."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.follow_up.change_tests import estimate_changes
from audit.inputs.cells import CellData
from audit.inputs.data import ROLES, UNKNOWN, VIDEO_COLUMNS, WEIGHT, AuditData, Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import FPR, NO_ANSWER, Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.comparison import Comparison, drop_parts_of_findings
from audit.record.follow_ups import Change, CompositionChange, FindingChange, RunComparison
from audit.record.reading import Reading, find_scale
from audit.stats.clusters import Clusters

SAME_SCORE = 0.005
"""A smaller change in a score can come from half precision or from another device."""


def compare_runs(
    before: Study,
    after: Study,
    earlier_rows: Sequence[Comparison],
    later_rows: Sequence[Comparison],
    *,
    against: str,
    readings: tuple[Reading | None, Reading | None] = (None, None),
) -> RunComparison:
    """Compare two runs on their primary splits and rows, by the later one's policy."""
    pairs = _pair_detectors(before.data.detectors, after.data.detectors)
    joint = _JointRuns(before, after)
    found: list[Change] = []
    findings: list[FindingChange] = []
    notes = list(joint.notes())
    for old, new in pairs:
        labelled, whole = (joint.align_predictions((old, new), m) for m in (FPR, NO_ANSWER))
        found += estimate_changes(new, *labelled, joint.groupings(), after.policy, whole)
        findings += _compare_findings(
            [row for row in earlier_rows if row.detector == old],
            [row for row in later_rows if row.detector == new],
        )
        if old != new:
            notes.append(f"{new} is compared with {old}.")
        elif joint.has_rows:
            notes += _note_moved_scores(before.data, after.data, new)
        then, now = map(_state_threshold, (before, after), (old, new), readings)
        if then != now:
            notes.append(f"The threshold of {new} moved from {then:.6g} to {now:.6g}.")
    unpaired = {*before.data.detectors, *after.data.detectors} - {n for pair in pairs for n in pair}
    notes += [f"{name} is in one run only, and is not compared." for name in sorted(unpaired)]
    return RunComparison(
        against=against,
        paired=joint.paired,
        people_in_both=len(before.data.everyone & after.data.everyone) if joint.has_rows else None,
        notes=notes,
        uncompared=[
            name for name in after.data.detectors if name in unpaired or _is_untested(found, name)
        ],
        changes=found,
        findings=findings,
        makeup=list(_compare_composition(before, after)),
    )


def _state_threshold(study: Study, detector: str, reading: Reading | None) -> float:
    return find_scale(reading, detector).state(study.threshold(detector)[0])


def _note_moved_scores(before: AuditData, after: AuditData, detector: str) -> list[str]:
    """Say if the same videos score otherwise, which shows a new model before any rate does."""
    old, new = (
        data.scores[data.scores["detector"] == detector].set_index("video")["score"]
        for data in (before, after)
    )
    shifts = (new - old).abs().dropna()
    if not (moved := int((shifts > SAME_SCORE).sum())):
        return []
    return [
        f"The scores of {detector} have changed on {moved:,} of the "
        f"{after.nouns.count_items(len(shifts))} that both runs scored, by up to "
        f"{shifts.max():.2g}. If you changed neither the detector nor the files, its maker has "
        "changed the model."
    ]


def _is_untested(found: list[Change], detector: str) -> bool:
    errors = (c for c in found if c.detector == detector and c.measure != NO_ANSWER.rate)
    return {change.verdict for change in errors} == {"untestable"}


def _pair_detectors(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    pairs = [(name, name) for name in after if name in before]
    gone = [n for n in before if n not in after]
    come = [n for n in after if n not in before]
    if len(gone) == len(come) == 1:
        pairs.append((gone[0], come[0]))
    if pairs:
        return pairs
    raise AuditError(
        f"The runs share no detector: {', '.join(before)} against {', '.join(after)}. Give the two "
        "versions one name, or audit each by itself."
    )


class _JointRuns:
    """Two runs' videos under one numbering. The same videos are counted once."""

    def __init__(self, before: Study, after: Study) -> None:
        self._studies = before, after
        both = before.data, after.data
        self.has_rows = not any(data.is_reduced for data in both)
        self._rows = [np.arange(len(d.videos)) if d.is_reduced else d.primary_rows for d in both]
        self.paired = False
        if self.has_rows:
            old, new = (
                data.videos.iloc[rows].filter([*VIDEO_COLUMNS, WEIGHT]).drop(columns="split")
                for data, rows in zip(both, self._rows, strict=True)
            )
            self.paired = old.reset_index(drop=True).equals(new.reset_index(drop=True))
            videos = pd.concat([new] if self.paired else [old, new], ignore_index=True)
            self._clusters = AuditData(videos, pd.DataFrame()).clusters
        else:
            self._clusters = self._join_buckets()
        self._starts = 0, len(self._clusters) - len(self._rows[1])

    def _join_buckets(self) -> Clusters:
        """Number the clusters of runs that are not both of rows.

        Two logs put a person into the same bucket. A log and a set of rows count as strangers.
        """
        both = [study.data for study in self._studies]
        parts = [data.clusters[rows] for data, rows in zip(both, self._rows, strict=True)]
        counts = [
            data.reduction.buckets["decisions"] for data in both if isinstance(data, CellData)
        ]
        face, body = (
            np.concatenate([part.person(role) for part in parts]) % min(counts)
            if len(counts) == len(both)
            else np.concatenate([parts[0].person(role), parts[1].person(role) + parts[0].n_people])
            for role in ROLES
        )
        return Clusters.of(face, body)

    def align_predictions(
        self, detectors: tuple[str, str], measure: Measure
    ) -> tuple[Predictions, Predictions]:
        aligned = []
        for study, name, rows, start in zip(
            self._studies, detectors, self._rows, self._starts, strict=True
        ):
            own = study.primary_predictions(name, measure)
            places = start + rows.searchsorted(own.rows)
            clusters = replace(
                self._clusters[places], weights=own.weights, buckets=own.clusters.buckets
            )
            aligned.append(replace(own, rows=places, clusters=clusters))
        return aligned[0], aligned[1]

    def groupings(self) -> list[tuple[Grouping, Role]]:
        """Group the videos as the later run does, and by its labels if they are the same videos."""
        before, after = self._studies
        joined = []
        earlier = {grouping.name: grouping for grouping in before.groupings}
        for grouping, role in after.single_groupings():
            codes = grouping.codes[role][self._rows[1]]
            if not after.policy.tolerance(grouping.name).checked:
                continue
            if not self.paired:
                if grouping.name not in earlier:
                    continue
                labels = earlier[grouping.name].values(role).iloc[self._rows[0]]
                old = pd.Index(grouping.known).get_indexer(pd.Index(labels))
                codes = np.concatenate([np.where(old < 0, len(grouping.known), old), codes])
            joined.append((replace(grouping, codes={role: codes}), role))
        return joined

    def notes(self) -> Iterator[str]:
        before, after = self._studies
        say = after.data.nouns.adapt
        if not self.has_rows:
            yield say(
                "A large log keeps no videos to pair. If the runs have other videos, a change may "
                "come from them and not from the detector."
            )
        elif not self.paired:
            yield say(
                "The videos differ, so a change may come from them and not from the detector."
            )
        if not (before.data.identified.all() and after.data.identified.all()):
            yield say("Some videos name no person, so these verdicts are provisional.")
        names = [{grouping.name for grouping in study.groupings} for study in self._studies]
        for name in sorted(names[0] ^ names[1]):
            yield f"{name} is audited in one run only."


def _compare_findings(before: list[Comparison], after: list[Comparison]) -> Iterator[FindingChange]:
    old = _index_findings(before)
    new = _index_findings(after)
    for key, row in _index_findings(drop_parts_of_findings(after)).items():
        status = "new"
        if key in old:
            status = "grown" if _has_grown(old[key], row) else "remains"
        yield FindingChange(status=status, row=row)
    for (question, worse_off), row in _index_findings(drop_parts_of_findings(before)).items():
        if (question, worse_off) in new:
            continue
        now = [each for each in after if each.topic == question]
        passes = {each.verdict for each in now} == {"pass"}
        renamed = replaced(row, detector=after[0].detector) if after else row
        yield FindingChange(status="resolved" if passes else "no longer shown", row=renamed)


def _index_findings(rows: list[Comparison]) -> dict[tuple[object, str | None], Comparison]:
    """Key each finding by what it is about. Of several rows, take the first test of errors."""
    failing: dict[tuple[object, str | None], Comparison] = {}
    for row in sorted(rows, key=lambda row: row.tests_scores):
        if row.verdict == "fail":
            failing.setdefault(row.finding, row)
    return failing


def _has_grown(before: Comparison, after: Comparison) -> bool:
    """Whether a finding is clearly larger than it was, so that its two intervals do not meet.

    The test of a change cannot tell, since a ratio can multiply while the difference shrinks.
    """
    old, new = (row.error_rate or row.as_judged for row in (before, after))
    if old.low is None or old.high is None or new.low is None or new.high is None:
        return False
    return new.low > old.high if (old.estimate or 0) > (old.band_high or 0) else new.high < old.low


def _compare_composition(before: Study, after: Study) -> Iterator[CompositionChange]:
    def counts(study: Study, grouping: Grouping, group: str) -> tuple[int, float]:
        if group not in grouping.groups:
            return 0, 0.0
        rows = study.data.primary_rows
        members = {role: grouping.members(group, role, rows) for role in ROLES}
        people = study.data.count_people({role: rows[own] for role, own in members.items()})
        weights = study.data.weights[rows]
        whole = weights if study.data.labelled.all() else weights.unweighted()
        return people, whole.mean(members["face"])

    earlier = {grouping.name: grouping for grouping in before.groupings}
    for grouping in (grouping for grouping in after.groupings if grouping.name in earlier):
        groups = dict.fromkeys([*grouping.groups, *earlier[grouping.name].groups])
        for group in sorted(groups, key=lambda name: name == UNKNOWN):
            old = counts(before, earlier[grouping.name], group)
            new = counts(after, grouping, group)
            yield CompositionChange(
                attribute=grouping.name,
                group=group,
                people_before=old[0],
                people_after=new[0],
                share_before=old[1],
                share_after=new[1],
            )
