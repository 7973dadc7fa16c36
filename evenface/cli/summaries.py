"""What each command prints on standard output."""

from __future__ import annotations

import math
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from audit.documents.summary.performance import PerformanceText
from audit.documents.text import causes, detector_choice, open_comparisons, over_time
from audit.documents.text.carrying_attack import describe_carrying_attack
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.comparison_sentences import (
    describe_gap,
    describe_overlap,
    describe_parts,
    describe_stratified_gap,
    name_comparison,
    name_worse_off,
)
from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import Findings, MergedComparison, find_all
from audit.documents.text.formatting import (
    UNDEFINED,
    capitalize_first,
    count_people,
    format_number,
    join_sentences,
)
from audit.documents.text.group_limits import describe_limit, summarise_limits, worst_first
from audit.documents.text.headlines import compose_headline, describe_shortcomings, state_conclusion
from audit.documents.text.next_steps import advise_on_getting_ids
from audit.documents.text.operating_points import describe_attacks, describe_points
from audit.model import defined
from audit.nouns import NOUNS, VIDEOS, Nouns
from audit.record.schema import DetectorRecord, Record
from audit.text import plural
from evenface.cli.terminal import say, say_table
from evenface.readers.sets.medium import infer_medium, infer_nouns
from evenface.readers.sets.video_set import NAME_THE_SPEAKERS, describe_videos
from evenface.workspace.document_folder import DocumentFolder
from evenface.workspace.layout import (
    CONFIG,
    MEASUREMENTS,
    RATES,
    REPORT,
    RESULTS,
    SCORES,
    SUMMARY_PDF,
)
from evenface.workspace.stored_run import Run
from labeling.votes import LabelStatus

if TYPE_CHECKING:
    from evenface.workflows.doctor import Checkup  # Loads torch.

MOST_FINDINGS = 8


def show_run(run: Run) -> None:
    record = run.record
    if record.provenance.about:
        say(wrapped(record.provenance.about) + "\n")
    findings = find_all(record)
    if len(findings) > 1:
        say(wrapped(compose_headline(findings, record.policy)[1]) + "\n")
    for detector in record.detectors:
        _show_detector(record, detector, findings[detector.name])
    if record.ranking:
        sentences = [
            detector_choice.describe_conditions(record),
            *detector_choice.list_reasons(record, findings),
        ]
        say("\n" + wrapped(" ".join(filter(None, sentences))))
        say(wrapped(detector_choice.state_choice(record, findings)))
    say(f"\nResults: {run.folder / (RESULTS if record.policy.attributes else RATES)}")
    present = DocumentFolder(run.folder, run.folder).present()
    for name, file in (("Summary:", SUMMARY_PDF), ("Report: ", REPORT)):
        if file in present:
            say(f"{name} {run.folder / file}")


def _show_detector(record: Record, detector: DetectorRecord, found: Findings) -> None:
    say(wrapped(f"{detector.name}: {state_conclusion(found)}"))
    for text in describe_shortcomings(detector.fitness, record.nouns):
        say(wrapped(text, "  ! "))
    _show_findings(record, detector, found)
    limits = detector.fitness.group_limits if detector.fitness else []
    for limit in worst_first(each for each in limits if each.would_breach)[:MOST_FINDINGS]:
        say(wrapped(describe_limit(limit, record.nouns, record.policy.confidence), "  - "))
    figures = describe_points(record, detector), describe_attacks(record, detector)
    for text in filter(None, [summarise_limits(limits), *figures]):
        say(wrapped(text, "  "))
    if detector.timeline:
        say(wrapped(f"Over time: {over_time.summarise(record, detector.timeline, 3)}", "  "))
    if not record.policy.attributes:
        say(wrapped(" ".join(PerformanceText(record, detector).describe_errors()), "  "))
        if trend := causes.find_leading_trend(detector):
            say(wrapped(causes.describe_trend(record, detector, trend), "  "))
        return
    say(
        f"  Primary comparisons, on {record.overview.primary_split} {record.nouns.items}: "
        f"{len(found.failed)} fail, {len(found.passed)} pass, "
        f"{len(found.inconclusive)} inconclusive, {len(found.untestable)} untestable."
    )
    if found.inconclusive or found.untestable:
        say(wrapped(open_comparisons.explain_open(found), "  "))
        show_what_would_settle(found, "  ")
    if found.exploratory:
        gaps = plural(len(found.exploratory), "gap")
        say(f"  Exploratory: {gaps} clear only in other splits, measures or intersections.")


def show_what_would_settle(found: Findings, indent: str = "") -> None:
    lines = (
        advise_on_getting_ids(found.nouns) if found.lacks_ids else "",
        open_comparisons.describe_power(found),
        open_comparisons.advise_on_missing_answers(found),
        open_comparisons.advise_on_rare_errors(found),
    )
    for line in filter(None, lines):
        say(wrapped(line, indent))


def _show_findings(record: Record, detector: DetectorRecord, found: Findings) -> None:
    said = set()
    for item in found.failed[:MOST_FINDINGS]:
        show_item(item, record.policy.confidence, record.nouns)
        if carried := describe_carrying_attack(record, item.row):
            say(wrapped(carried, "    "))
        harm = item.row.attribute, item.row.worse_off, item.row.harm
        if harm not in said and (why := CauseExplanation(Disparity(record, detector, item)).text):
            say(wrapped(f"Why: {why}", "    "))
            said.add(harm)
    if len(found.failed) > MOST_FINDINGS:
        say(f"  ... and {len(found.failed) - MOST_FINDINGS} more.")
    for item in found.possible[:MOST_FINDINGS]:
        gap = Disparity(record, detector, item)
        say(wrapped(f"Possible: {gap.title}. {gap.counts_sentence}", "  - "))
    for each in detector.explanations.slices or ():
        if not each.restates_a_finding:
            described = causes.describe_slice(record, each)
            say(wrapped(f"Not asked about: {described}", "  - "))


def show_scores(scores: pd.DataFrame, folder: Path) -> None:
    nouns = infer_nouns(scores["video"])
    for detector, rows in scores.groupby("detector", sort=False):
        counts = ", ".join(f"{n:,} {status}" for status, n in rows["status"].value_counts().items())
        say(f"{detector}: {nouns.count_items(len(rows))}: {counts}")
    say(f"Scores: {folder / SCORES}")


def show_measurements(table: pd.DataFrame, folder: Path) -> None:
    count = infer_nouns(table["video"]).count_items(len(table))
    say(f"Measurements of {count}: {folder / MEASUREMENTS}")
    say(f"To join them to scores: evenface audit SCORES --measurements {folder / MEASUREMENTS}")


def show_workspace(videos: pd.DataFrame, folder: Path, *, match: bool) -> None:
    say(f"Found {describe_videos(videos)}.")
    is_voice = infer_medium(videos["video"]) == "voice"
    if videos["face_id"].isna().any() and not match:
        by_faces = f"To have the people estimated by their faces, switch on [matching] in {CONFIG}."
        say(NAME_THE_SPEAKERS if is_voice else by_faces)
    step = "Declare a detector in it" if is_voice else "Check its people, attributes and detectors"
    say(f"Wrote {folder / CONFIG}. {step}, then: evenface run")


def show_progress(status: LabelStatus) -> None:
    say(f"{plural(status.tasks, 'task')}; {status.complete:,} have all their votes.")
    say(f"Annotators label here: {status.labelling_link}")
    if status.pairs:
        say(
            f"“Same person?” tasks: {status.pairs:,}, of which {status.pairs_decided:,} are agreed."
        )
        say(f"Annotators answer those here: {status.pairs_link}")


def show_votes(status: LabelStatus) -> None:
    show_progress(status)
    for annotator, count in status.annotators.items():
        say(f"  {annotator}: {count_people(count)}")
    if len(status.edited):
        say("\nAnswers that somebody else edited, which are nobody's vote:")
        show_table(status.edited)
    if status.agreement.empty:
        return
    agreement = status.agreement.assign(
        alpha=[format_number(defined(a)) for a in status.agreement["alpha"].astype(float)],
        scale=status.agreement["ordinal"].map({True: "ordinal", False: "nominal"}),
    )
    say("\nAgreement, as Krippendorff's alpha (1 is perfect, 0 is chance):")
    show_table(
        agreement[["attribute", "alpha", "scale", "votes", "abstentions", "disputed", "tied"]]
    )
    if len(status.disputed):
        say("\nDisputed or decided. Each link shows the person's pictures and who voted what:")
        show_table(status.disputed)
        say("\nA tie is unknown until you settle it, with a click or by name:")
        say("  evenface label settle\n  evenface label resolve PERSON ATTRIBUTE VALUE")
    if (status.disputed["basis"] == "decision").any():
        say("A decision comes before the votes until you take it back:")
        say("  evenface label withdraw PERSON ATTRIBUTE")


def show_checkup(checkup: Checkup) -> None:
    for name, state in checkup.machine.items():
        say(f"{name + ':':19} {state}")
    if (trials := checkup.trials).empty:
        say("\nTo check a detector, run this in a workspace or pass --detector.")
        return
    say("\nThe checkpoints load. Seconds are for one clip; differences are from the CPU's scores.")
    differences = [UNDEFINED if math.isnan(d) else f"{d:.1e}" for d in trials["difference"]]
    show_table(trials.assign(seconds=trials["seconds"].round(2), difference=differences))


def show_table(table: pd.DataFrame) -> None:
    say_table(list(table.columns), table.astype(str).to_numpy().tolist())


def show_item(item: MergedComparison, confidence: float, nouns: Nouns = VIDEOS) -> None:
    row = item.row
    what = name_worse_off(row, nouns) if row.verdict == "fail" else name_comparison(row, nouns)
    sentences = [] if row.verdict == "untestable" else [describe_gap(row, confidence, nouns)]
    if row.verdict == "fail":
        sentences.append(describe_stratified_gap(row, nouns))
        sentences += describe_overlap(row), describe_parts(item.parts)
    elif row.note:
        sentences.append(f"{capitalize_first(row.word_notes(nouns))}.")
    by = (
        ""
        if nouns is NOUNS["voice"] and item.roles == ("face",)
        else f", by {nouns.adapt(item.by)}"
    )
    say(wrapped(join_sentences(f"{what}{by}.", *sentences), "  - "))


def wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        text, 100, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
