"""What to do next, going by a record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from audit.documents import wording
from audit.documents.findings import Findings
from audit.documents.unsettled import first_goal
from audit.record.comparison import Reason
from audit.record.schema import Record


def next_steps(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    """List what to do, the most pressing first."""
    if any(found.incomplete for found in findings.values()):
        yield "Mend what made the detector fail, and score the missing videos before deciding."
    yield from _on_findings(findings)
    if any(found.provisional for found in findings.values()):
        yield "Say who is in each video and audit again: until then the verdicts are provisional."
    yield from _on_open_comparisons(record, findings)
    if any(
        d.threshold_source == "default" and d.score_kind != "decision" for d in record.detectors
    ):
        yield "Confirm the threshold that is used in practice. This audit assumed 0.5."
    for attribute in record.overview.attributes:
        if attribute.agreement and attribute.agreement.is_poor:
            yield (
                f"Check the labels for {wording.spaced(attribute.name)}: the votes agree poorly "
                f"(alpha {wording.number(attribute.agreement.alpha)})."
            )
    yield "Audit again whenever the detector, or the kind of video that it meets, changes."


def _on_findings(findings: Mapping[str, Findings]) -> Iterator[str]:
    failed = {name: [item.row for item in found.failed] for name, found in findings.items()}
    failing = [name for name, rows in failed.items() if any(not row.explained_by for row in rows)]
    if failing:
        who = "this detector" if len(findings) == 1 else wording.listed(failing)
        yield (
            f"Do not let {who} decide alone about the groups that are worse off. Ask the makers "
            "for a remedy, or try some with “evenface mitigate”, and audit again."
        )
    causes = (row.explained_by for rows in failed.values() for row in rows if row.explained_by)
    columns = dict.fromkeys(wording.spaced(name) for cause in causes for name in cause.split("; "))
    if columns:
        yield (
            f"Look first at {wording.listed(list(columns))}, which most of a gap goes with. If the "
            "groups differ in it in real use too, the harm is real: have a person review the kinds "
            "of video that the detector gets wrong. If only this set differs, balance the set."
        )


def _on_open_comparisons(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    items = (item for found in findings.values() for item in found.inconclusive + found.untestable)
    reasons = {item.row.reason for item in items}
    if Reason.MISSING_LABELS in reasons:
        yield "Label the people who are in the set already, before looking for more."
    if reasons & {Reason.MIX, Reason.PLACES}:
        yield "Film each group in the same places and ways, or set adjust_for in the policy."
    if Reason.UNEVEN_WEIGHT in reasons:
        yield "Give each person a similar number of videos."
    if reasons & {Reason.MISSING_LABELS, Reason.FAILED_CALLS}:
        return
    if record.recruitment:
        yield first_goal(record.recruitment)
    elif reasons & {Reason.FEW_PEOPLE, Reason.CORRECTION, None}:
        yield (
            "To settle what is open, add people to the smaller groups. More videos of the same "
            "people help little."
        )
