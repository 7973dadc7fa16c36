"""What to do next, going by a record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from audit.documents import wording
from audit.documents.findings import Findings
from audit.record.schema import Record

RELIABLE_ALPHA = 0.667
"""Krippendorff's lowest figure for tentative conclusions."""


def next_steps(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    if failing := [name for name, found in findings.items() if found.failed]:
        who = "this detector" if len(findings) == 1 else wording.listed(failing)
        yield (
            f"Do not let {who} decide alone about the groups that are worse off. Ask the makers "
            "for a remedy, or try some with “evenface mitigate”, and audit again."
        )
    if any(found.provisional for found in findings.values()):
        yield "Say who is in each video and audit again: until then the verdicts are provisional."
    if any(found.inconclusive or found.untestable for found in findings.values()):
        yield (
            "To settle what is open, add people to the smaller groups. More videos of the same "
            "people help little."
        )
    if any(
        d.threshold_source == "default" and d.score_kind != "decision" for d in record.detectors
    ):
        yield "Confirm the threshold that is used in practice. This audit assumed 0.5."
    for attribute in record.overview.attributes:
        alpha = attribute.agreement.alpha if attribute.agreement else None
        if alpha is not None and alpha < RELIABLE_ALPHA:
            yield (
                f"Check the labels for {wording.spaced(attribute.name)}: the votes agree poorly "
                f"(alpha {wording.number(alpha)})."
            )
    yield "Audit again whenever the detector, or the kind of video that it meets, changes."
