"""What to do next, going by a record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from audit.documents.text.disparities import number_findings
from audit.documents.text.findings import Findings
from audit.documents.text.follow_ups import recommend
from audit.documents.text.formatting import format_number, humanize, join_at_most, join_with_and
from audit.documents.text.open_comparisons import (
    advise_on_missing_answers,
    advise_on_rare_errors,
    describe_first_goal,
)
from audit.inputs.data import ALL
from audit.inputs.groups import EVERYONE_ELSE
from audit.inputs.measures import MEASURES, Harm
from audit.record.comparison import Reason
from audit.record.schema import Record

HOW_TO_GET_PEOPLE = (
    "Say who is in each video, in a column “person”, or let “evenface match” estimate it, and "
    "audit again. If every video shows another person, state --independent. Until then there is no "
    "finding and no pass."
)
MOST_REMEDIES = 2
_TO_REVIEW: dict[Harm | None, str] = {
    Harm.ACCUSED: "flagged videos of",
    Harm.UNPROTECTED: "cleared videos of",
    Harm.UNANSWERED: "unanswered videos of",
    Harm.MISJUDGED: "videos of",
}
_STEP_FOR = {
    Reason.MISSING_LABELS: "Label the people who are in the set already, before looking for more.",
    Reason.OTHER_SPLIT: (
        "Read the report’s lead on the other split, and test on more videos of that kind."
    ),
    Reason.CHANGED: "Audit the time before the change, and the time since, each by itself.",
    Reason.FEW_LABELS: (
        "Label a larger share of the videos that are sampled least, such as the unflagged ones."
    ),
}
BARELY_WORKS = 0.65
"""An AUC under this is little better than chance."""


def list_next_steps(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    """List what to do, the most pressing first."""
    if any(found.incomplete for found in findings.values()):
        yield "Mend what made the detector fail, and score the missing videos before deciding."
    elif guessing := [name for name, found in findings.items() if found.may_be_chance]:
        yield (
            f"Do not rely on {_name_detectors(record, guessing)} until it is shown to beat chance."
        )
    yield from _advise_on_findings(record, findings)
    changes = (c for d in record.detectors if d.timeline for c in d.timeline.changes)
    if any(not change.provisional for change in changes):
        yield "Find out why a rate has changed: it may be the detector, the videos or the labels."
    if (whole := record.overview.splits[ALL]).unlabelled == whole.videos:
        yield "To learn of its errors, label a random sample of the videos as real or fake."
    if not record.policy.attributes:
        yield "To learn who is harmed, label the people in the videos and audit again."
    yield from _advise_on_identities(record, findings)
    if not all(map(_is_useless, findings.values())):
        yield from _advise_on_open_comparisons(record, findings)
    if any(
        d.threshold_source == "default" and d.score_kind != "decision" for d in record.detectors
    ):
        yield "Confirm the threshold that is used in practice. This audit assumed 0.5."
    for attribute in record.overview.attributes:
        if attribute.agreement and attribute.agreement.is_poor:
            yield (
                f"Check the labels for {humanize(attribute.name)}: the votes agree poorly "
                f"(alpha {format_number(attribute.agreement.alpha)})."
            )
    yield "Audit again whenever the detector, or the kind of video that it meets, changes."


def _advise_on_identities(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    lacks_ids = any(found.lacks_ids for found in findings.values())
    if record.overview.estimated is None:
        if lacks_ids:
            yield HOW_TO_GET_PEOPLE
    elif lacks_ids or any(row.verdict == "fail" and row.provisional for row in record.primary):
        yield (
            "Settle the doubtful pairs and the unmatched clips that “evenface match” shows, and "
            "audit again: some verdicts turn on who is who."
        )


def _name_detectors(record: Record, detectors: Sequence[str]) -> str:
    return "this detector" if len(record.detectors) == 1 else join_at_most(detectors, 3)


def _is_useless(found: Findings) -> bool:
    """Whether a detector is so near chance that settling its gaps is not worth more people."""
    auc = found.performance.auc if found.performance else None
    return found.may_be_chance and auc is not None and (auc.high or 1) < BARELY_WORKS


def _advise_on_findings(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    failed = {name: [item.row for item in found.failed] for name, found in findings.items()}
    failing = [name for name, rows in failed.items() if any(not row.explained_by for row in rows)]
    if failing:
        yield from _advise_human_review(record, failing)
        yield (
            "Before acting on a finding, watch the detector’s most confident errors. If the true "
            "labels are wrong more often for one group, that looks just like bias."
        )
    tried = {n: each for n, each in record.follow_ups.mitigations.items() if n in findings}
    for name, found in list(tried.items())[:MOST_REMEDIES]:
        whose = f"For {name}: " if len(record.detectors) > 1 else ""
        yield whose + recommend(found)
    untried = [name for name in failing if name not in tried and not findings[name].incomplete]
    if untried and record.overview.reduction is None:
        yield (
            f"No remedy has been tried for {_name_detectors(record, untried)} yet. “evenface "
            "mitigate” tries several, and says whether one helps."
        )
    causes = (row.explained_by for rows in failed.values() for row in rows if row.explained_by)
    columns = dict.fromkeys(humanize(name) for cause in causes for name in cause)
    if columns:
        yield (
            f"Look first at {join_with_and(list(columns))}, which most of a gap goes with. If the "
            "groups differ in it in real use too, the harm is real: have a person review the kinds "
            "of video that the detector gets wrong. If only this set differs, balance the set."
        )


def _advise_human_review(record: Record, failing: Sequence[str]) -> Iterator[str]:
    harmed: dict[Harm | None, dict[str, None]] = {}
    findings = number_findings(record)
    # That all but one group fare worse says the same as that some of them do, where that is found.
    named = [gap for gap in findings if gap.row.worse_off != EVERYONE_ELSE]
    for gap in named or findings:
        if gap.detector.name in failing and not gap.row.explained_by and gap.row.harm:
            trend = humanize(f"people of {gap.row.worse_off}")
            harmed.setdefault(gap.row.harm, {})[gap.sides[0].members if gap.sides else trend] = None
    cases = [f"{_TO_REVIEW[harm]} {join_at_most(list(who), 3)}" for harm, who in harmed.items()]
    what = f" Have a person review {'; and '.join(cases)}." if cases else ""
    yield f"Do not let {_name_detectors(record, failing)} decide alone.{what}"


def _advise_on_open_comparisons(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    items = [item for found in findings.values() for item in found.inconclusive + found.untestable]
    reasons = {item.row.reason for item in items}
    yield from (step for reason, step in _STEP_FOR.items() if reason in reasons)
    for advise in (advise_on_missing_answers, advise_on_rare_errors):
        yield from filter(None, [advise(*findings.values())])
    if reasons & {Reason.MIX, Reason.PLACES}:
        yield "Film each group in the same places and ways, or set adjust_for in the policy."
    errors = (item.row for item in items if MEASURES[item.row.measure].followed)
    if any(row.reason is Reason.UNEVEN_WEIGHT for row in errors):
        yield "Give each person a similar number of videos."
    if reasons & {Reason.MISSING_LABELS, Reason.FAILED_CALLS}:
        return
    if record.recruitment and reasons != {Reason.RARE_ERRORS}:
        yield describe_first_goal(record, record.recruitment)
    elif reasons & {Reason.FEW_PEOPLE, Reason.CORRECTION, None}:
        yield (
            "To settle what is open, add people to the smaller groups. More videos of the same "
            "people help little."
        )
