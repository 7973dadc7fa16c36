"""What to do next, going by a record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain

from audit.documents.text.detector_choice import advise_on_choice
from audit.documents.text.findings import Findings
from audit.documents.text.follow_ups import recommend
from audit.documents.text.formatting import (
    format_number,
    humanize,
    join_at_most,
    join_sentences,
    join_with_and,
)
from audit.documents.text.gap_lists import list_likely_gaps
from audit.documents.text.open_comparisons import (
    advise_on_missing_answers,
    advise_on_rare_errors,
    describe_first_goal,
)
from audit.documents.text.operating_points import suggest_threshold
from audit.documents.text.reading import format_threshold
from audit.inputs.data import ALL
from audit.inputs.measures import MEASURES, Harm
from audit.nouns import NOUNS, Nouns
from audit.record.comparison import Reason
from audit.record.schema import Record

MOST_REMEDIES = 2
_TO_REVIEW = {
    Harm.ACCUSED: ("flags", "flag"),
    Harm.UNPROTECTED: ("clears", "clear"),
    Harm.UNANSWERED: ("cannot judge", "cannot judge"),
}
"""What a detector does with the videos to review, and what several do."""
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
    """List what to do about these detectors, given by rank. The most pressing comes first."""
    say = record.nouns.adapt
    first = next(iter(findings.values()))
    steps = [_advise_on_shortcomings(record, findings), _advise_on_findings(record, findings)]
    # That a detector far down the ranking does not work is not the first thing to act on.
    is_pressing = (
        first.is_unfit or first.breached_for or any(f.incomplete for f in findings.values())
    )
    yield from chain(*(steps if is_pressing else reversed(steps)))
    changes = (c for d in record.detectors if d.timeline for c in d.timeline.changes)
    if any(not change.provisional for change in changes):
        yield say(
            "Find out why a rate has changed: it may be the detector, the videos or the labels."
        )
    whole = record.overview.splits[ALL]
    if whole.unlabelled == whole.videos:
        yield say("To learn of its errors, label a random sample of the videos as real or fake.")
    if not record.policy.attributes:
        yield say("To learn who is harmed, label the people in the videos and audit again.")
    yield from _advise_on_identities(record, findings)
    if not all(map(_is_useless, findings.values())):
        yield from _advise_on_open_comparisons(record, findings)
    yield from _advise_on_default_thresholds(record, findings)
    if whole.real and not whole.fake:
        yield "Test it on fakes too. Without them, a detector that flags nothing looks perfect."
    for attribute in record.overview.attributes:
        if attribute.agreement and attribute.agreement.is_poor:
            yield (
                f"Check the labels for {humanize(attribute.name)}: the votes agree poorly "
                f"(alpha {format_number(attribute.agreement.alpha)})."
            )
    yield say("Audit again whenever the detector, or the kind of video that it meets, changes.")


def _advise_on_shortcomings(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    if any(found.incomplete for found in findings.values()):
        yield record.nouns.adapt(
            "Mend what made the detector fail, and score the missing videos before deciding."
        )
        return
    guessing = [name for name, found in findings.items() if found.may_be_chance]
    if guessing:
        which = _name_detectors(record, guessing)
        yield f"Do not rely on {which} until it is shown to beat chance."
    unusable = [
        n for n, found in findings.items() if found.usability.is_unusable and n not in guessing
    ]
    if unusable:
        only = (each for each in record.detectors if [each.name] == unusable)
        yield join_sentences(
            f"Do not use {_name_detectors(record, unusable)} at the audited threshold.",
            *(
                suggest_threshold(record, each)
                for each in only
                if findings[each.name].usability.errs_often
            ),
        )
    failing = [
        n for n, found in findings.items() if found.breached_for or found.misses_requirements
    ]
    if failing:
        yield f"Do not accept {_name_detectors(record, failing)} under this policy."


def _advise_on_default_thresholds(
    record: Record, findings: Mapping[str, Findings]
) -> Iterator[str]:
    assumed = dict.fromkeys(
        format_threshold(record, each)
        for each in record.detectors
        if each.name in findings and each.threshold_source == "default"
        if each.score_kind != "decision"
    )
    if assumed:
        which = next(iter(assumed)) if len(assumed) == 1 else "the middle of each scale"
        yield f"Confirm the threshold that is used in practice. This audit assumed {which}."


def advise_on_getting_ids(nouns: Nouns) -> str:
    matching = "" if nouns is NOUNS["voice"] else " or let “evenface match” estimate it,"
    return nouns.adapt(
        f"Say who is in each video, in a column “person”,{matching} and audit again. If every "
        "video is of another person, state --independent. Until then there is no finding and no "
        "pass."
    )


def _advise_on_identities(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    lacks_ids = any(found.lacks_ids for found in findings.values())
    if record.overview.estimated is None:
        if lacks_ids:
            yield advise_on_getting_ids(record.nouns)
    elif lacks_ids or any(row.verdict == "fail" and row.provisional for row in record.primary):
        yield record.nouns.adapt(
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
        harms = {row.harm for name in failing for row in failed[name] if not row.explained_by}
        yield _advise_human_review(record, failing, harms)
    if len(findings) > 1:
        yield from filter(None, [advise_on_choice(record, findings)])
    if failing:
        yield (
            "Before you call a detector biased to others, check its most confident errors. If the "
            "true labels are wrong more often for one group, that looks just like bias."
        )
    tried = {n: each for n, each in record.follow_ups.mitigations.items() if n in findings}
    for name, found in list(tried.items())[:MOST_REMEDIES]:
        whose = f"For {name}: " if len(record.detectors) > 1 else ""
        yield whose + recommend(found, record.nouns)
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
            f"of {record.nouns.item} that the detector gets wrong. If only this set differs, "
            "balance the set."
        )


def _advise_human_review(record: Record, failing: Sequence[str], harms: Set[Harm | None]) -> str:
    """Advise a review of everyone's videos. To pick them by group would be a bias of its own."""
    they = "it" if len(failing) == 1 else "they"
    verbs = [verbs[len(failing) > 1] for harm, verbs in _TO_REVIEW.items() if harm in harms]
    which = f"the {record.nouns.items} that {they} {' or '.join(verbs)}"
    if not verbs or {Harm.ACCUSED, Harm.UNPROTECTED} <= harms:
        which = f"{'its' if len(failing) == 1 else 'their'} answers"
    return (
        f"Do not let {_name_detectors(record, failing)} decide alone. Have a person review "
        f"{which}, for every group alike."
    )


def _advise_on_open_comparisons(record: Record, findings: Mapping[str, Findings]) -> Iterator[str]:
    items = [item for found in findings.values() for item in found.inconclusive + found.untestable]
    reasons = {item.row.reason for item in items}
    say = record.nouns.adapt
    yield from (say(step) for reason, step in _STEP_FOR.items() if reason in reasons)
    for advise in (advise_on_missing_answers, advise_on_rare_errors):
        yield from filter(None, [advise(*findings.values())])
    if reasons & {Reason.MIX, Reason.PLACES}:
        yield "Record each group in the same places and ways, or set adjust_for in the policy."
    errors = (item.row for item in items if MEASURES[item.row.measure].followed)
    if any(row.reason is Reason.UNEVEN_WEIGHT for row in errors):
        yield say("Give each person a similar number of videos.")
    if reasons & {Reason.MISSING_LABELS, Reason.FAILED_CALLS}:
        return
    if record.recruitment and reasons != {Reason.RARE_ERRORS}:
        yield describe_first_goal(record, record.recruitment, list_likely_gaps(record, findings))
    elif reasons & {Reason.FEW_PEOPLE, Reason.CORRECTION, None}:
        yield say(
            "To settle what is open, add people to the smaller groups. More videos of the same "
            "people help little."
        )
