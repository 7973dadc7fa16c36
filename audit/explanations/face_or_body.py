"""On swaps across groups: do missed fakes follow the face that is shown, or the body?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from audit.explanations.figure import Figure
from audit.groups import Grouping
from audit.measures import MEASURES
from audit.meters import Side, meter_for
from audit.model import Model, defined
from audit.sample import Sample
from audit.stats.contrasts import Difference
from audit.study import Study

Follows = Literal["face", "body", "both", "cannot tell", "too few swaps"]


class FaceOrBody(Model):
    """Miss rates over all splits, against fakes whose face and body are the reference's."""

    attribute: str
    group: str
    reference: str
    reference_rate: float | None
    face_swaps: int
    face_effect: Figure
    """Of the group's face on a reference body."""
    body_swaps: int
    body_effect: Figure
    """Of a reference face on the group's body."""
    follows: Follows


def face_or_body(study: Study, sample: Sample, grouping: Grouping) -> Iterator[FaceOrBody]:
    if "body" not in study.roles or MEASURES["fnr_ratio"] not in study.measures:
        return
    policy, reference = study.policy, grouping.reference
    cells = grouping.codes["face"] * len(grouping.groups) + grouping.codes["body"]
    meter = meter_for(MEASURES["fnr_ratio"], sample, cells)

    def swaps(face: str, body: str) -> Side:
        rows = sample.rows
        members = grouping.members(face, "face", rows) & grouping.members(body, "body", rows)
        return meter.side(members, "face")

    def effect(side: Side, base: Side) -> Figure:
        if side.estimate is None or base.estimate is None:
            return Figure()
        testable = min(side.support, base.support) >= policy.min_people
        gap = Difference.between(side.estimate, base.estimate)
        return Figure.of(gap, policy.alpha, testable=testable)

    neither = swaps(reference, reference)
    for group in grouping.compared:
        face, body = swaps(group, reference), swaps(reference, group)
        face_effect, body_effect = effect(face, neither), effect(body, neither)
        yield FaceOrBody(
            attribute=grouping.name,
            group=group,
            reference=reference,
            reference_rate=defined(neither.value),
            face_swaps=len(face.rows),
            face_effect=face_effect,
            body_swaps=len(body.rows),
            body_effect=body_effect,
            follows=_follows(face_effect, body_effect, between=effect(face, body)),
        )


def _follows(face: Figure, body: Figure, *, between: Figure) -> Follows:
    if face.low is None or body.low is None:
        return "too few swaps"
    if face.excludes(0) and body.excludes(0):
        return "both"
    # That one effect is significant and the other is not does not show that they differ.
    if between.excludes(0) and (face.excludes(0) or body.excludes(0)):
        return "face" if face.excludes(0) else "body"
    return "cannot tell"
