"""The answers in a score table: one for each detector and video."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from audit.inputs.data import holds_numbers
from detectors.outcome import OF_A_VIDEO, Status
from evenface.errors import InputError, join_some
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import (
    ANY_VALUE,
    TOP_CLASS,
    Conventions,
    FrameRule,
    assign_to_detectors,
    match_detector,
)
from evenface.readers.formats.header import OUR_COLUMNS, normalise_column_name
from evenface.readers.formats.table import InputTable
from evenface.readers.scores.columns import ScoreColumn, find_owners
from evenface.readers.scores.scales import Scale
from evenface.readers.scores.top_class import convert_top_class
from evenface.readers.sets.true_labels import read_class

NO_SCORE = "no_score"
"""The status of an imported row that has no score and does not say why."""

_RULE_WORDS = {"": "empty", ANY_VALUE: "not empty"}
_TRUE_OR_FALSE = {"false": 0.0, "true": 1.0}
_SUCCESSES = ("success", "succeeded", "successful", "done", "complete", "completed", "finished")
_FAILURES = (*OF_A_VIDEO, NO_SCORE, "failed", "failure", "timeout", "timed_out")
_RULES = {
    "mean": "the mean of its frames' scores",
    "median": "the median of its frames' scores",
    "max": "the highest of its frames' scores",
    "share": "the share of its frames that the middle of the scale would flag",
}


@dataclass(frozen=True, eq=False)
class Answers:
    """One detector's answers as they were read, with what the checks hold them against."""

    detector: str
    heading: str
    scale: Scale
    threshold: float | None
    """On the detector's own scale, if the user has stated it."""
    rows: pd.DataFrame
    """`video`, `stated` (the score as it is written), `score` (from 0 to 1) and `status`."""
    others: pd.DataFrame
    """The same rows' columns that nothing uses, by the file's headings."""
    failure_rules: Sequence[tuple[str, str]] = ()
    """The headings and values that count as no answer."""
    class_heading: str | None = None
    """The column of the class, where the score is the confidence in it."""

    @property
    def is_in_words(self) -> bool:
        return bool(self.rows["stated"].isna().all())


def read_answers(
    table: InputTable,
    video: pd.Series[str],
    columns: Sequence[ScoreColumn],
    conventions: Conventions,
    used: Collection[str],
) -> list[Answers]:
    """Read each detector's answers. `video` is each row's cleaned name."""
    detectors = [each.detector for each in columns]
    scales = assign_to_detectors(conventions.scale, detectors, "--scale")
    given_thresholds = assign_to_detectors(conventions.threshold, detectors, "--threshold")
    thresholds = {name: each for name, each in given_thresholds.items() if each != "eer"}
    taken = {*OUR_COLUMNS, *used, *(each.column for each in columns)}
    unused = [name for name in table.rows.columns if name not in taken]
    owners = find_owners(table, columns)
    found = []
    for source in columns:
        of_others = {name for name, owner in owners.items() if owner != source.detector}
        own = table if source.rows is None else replace(table, rows=table.rows[source.rows])
        scale = Scale(scales.get(source.detector, "probability"))
        rules = _list_failure_rules(own, source, conventions, detectors, of_others)
        if conventions.half_is_no_answer or source.fails_with_half:
            rules.append((source.column, f"{scale.restore_threshold(0.5):g}"))
        failed = _mark_failures(own, rules)
        if failed.any():
            given = own.rows[source.column].mask(failed)
            own = replace(own, rows=own.rows.assign(**{source.column: given}))
        class_column = None
        if scale.name == TOP_CLASS:
            own, class_column = convert_top_class(own, source.column, conventions.fake_label)
        stated, score = _read_scores(own, source.column, scale)
        status = _read_statuses(own, source.column, score, failed.loc[score.index])
        rows = {
            "video": video.loc[score.index],
            "stated": stated,
            "score": score.where(status == Status.OK),
            "status": status.astype("category"),
        }
        others = own.rows[[name for name in unused if name not in (class_column, *of_others)]]
        found.append(
            Answers(
                source.detector,
                table.heading(source.column),
                scale,
                thresholds.get(source.detector),
                pd.DataFrame(rows),
                others.rename(columns=table.heading),
                [(table.heading(column), _RULE_WORDS.get(value, value)) for column, value in rules],
                class_column and table.heading(class_column),
            )
        )
    return found


def _list_failure_rules(
    table: InputTable,
    source: ScoreColumn,
    conventions: Conventions,
    detectors: Collection[str],
    of_others: Collection[str],
) -> list[tuple[str, str]]:
    """List the columns and values that say that this detector gave no answer."""
    rules = []
    for name, _, value in (rule.partition("=") for rule in conventions.no_answer_if):
        whose, _, heading = name.rpartition(":")
        detector = match_detector(name, detectors)
        if detector:
            heading = "score"
        elif (detector := match_detector(whose, detectors)) is None:
            heading = name
        column = source.column if heading == "score" else table.find_column(heading)
        if column is None:
            raise InputError(
                f"--no-answer-if names {name!r}, and {table.name} has no such column or detector. "
                f"Use one of: {join_some(table.headings)}."
            )
        if detector == source.detector or (detector is None and column not in of_others):
            rules.append((column, value))
    return rules


def _mark_failures(table: InputTable, rules: Sequence[tuple[str, str]]) -> pd.Series[bool]:
    failed = pd.Series(False, table.rows.index)
    for column, value in rules:
        given = cells.unwrap_arrays(table.rows[column])
        number = cells.parse_numbers(pd.Series([value], dtype="str")).iloc[0]
        if value == ANY_VALUE:
            failed |= cells.blank_missing(given).notna()
        elif not np.isnan(number):
            failed |= cells.parse_numbers(given) == number
        else:
            text = table.column(column).fillna("")
            failed |= cells.map_distinct(text, cells.normalise_text) == cells.normalise_text(value)
    return failed


def _read_scores(
    table: InputTable, column: str, scale: Scale
) -> tuple[pd.Series[float], pd.Series[float]]:
    """Read the scores as they are written, and from 0 to 1. Words are written as no number."""
    given = cells.blank_missing(table.rows[column])
    if (decisions := _read_decisions(given, scale)) is not None:
        return decisions.where(given.str.lower().isin(_TRUE_OR_FALSE)), decisions
    stated = cells.read_numbers(table, column, _advise_on_failures(table, column))
    # A percentage runs from 0 to 1 already, though on a reversed scale it does so backwards.
    is_percentage = cells.mark_percentages(given)
    score = (1 - stated if scale.is_reversed else stated).where(
        is_percentage, scale.to_unit(stated)
    )
    if is_percentage.any() and ":" in scale.name:
        stated = stated.mask(is_percentage, score.map(scale.restore_threshold))
    table.reject(
        (score < 0) | (score > 1),
        column,
        f"is outside the scale {'0:1' if scale.name == 'probability' else scale.name}, and the "
        f"scores run from {stated.min():g} to {stated.max():g}. For logits use --scale logit, or "
        "--scale logit-of-real if they are higher for real. For another scale give its ends from "
        f"real to fake, as in --scale 0:100. {_advise_on_failures(table, column)}",
    )
    return stated, score


def _advise_on_failures(table: InputTable, column: str) -> str:
    rule = shlex.quote(f"{table.heading(column)}=VALUE")
    return f"Leave the cell empty if it stands for a failure, or pass --no-answer-if {rule}."


def _read_decisions(given: pd.Series, scale: Scale) -> pd.Series[float] | None:
    """Read a column of words. Real and fake mean the same on any scale, and true does not."""
    if holds_numbers(given) or given.isna().all():
        return None
    meanings = {}
    for some in (given.head(20), given):  # Numbers are told by the first rows.
        for word in some.dropna().unique():
            if (said := word.lower()) in _TRUE_OR_FALSE:
                meanings[word] = abs(scale.is_reversed - _TRUE_OR_FALSE[said])
            elif label := read_class(word):
                meanings[word] = float(label == "fake")
            elif said != "undetermined":
                return None
    return given.map(meanings).astype(float)


def _read_statuses(
    table: InputTable, column: str, score: pd.Series[float], failed: pd.Series[bool]
) -> pd.Series[str]:
    """Read each row's status, and refuse one that contradicts its score."""
    status = cells.map_distinct(table.column("status"), _normalise_status)
    status = status.mask(failed & (status == Status.OK))
    status = status.mask(status.isna() & score.isna(), NO_SCORE).fillna(Status.OK.value)
    if column != "score":  # One status for several detectors cannot say which of them answered.
        status = status.mask((status == Status.OK) & score.isna(), NO_SCORE)
    ok = status == Status.OK
    table.reject(
        ok & score.isna(), column, "goes with the status ok. Give a score, or another status."
    )
    heading = shlex.quote(table.heading("status"))
    is_unclear = score.notna() & ~status.isin(_FAILURES)
    table.reject(
        is_unclear,
        "status",
        f"is not known, and the row has a score. Use one of {', '.join(OF_A_VIDEO)}. If it says "
        f"that the detector failed, pass --no-answer-if {heading}=VALUE for each of: "
        f"{join_some(table.column('status')[is_unclear].unique())}. If the column is the "
        f"detector's decision, pass --column decision={heading}, and if it is about something "
        f"else, --ignore {heading}.",
    )
    if ignored := int((~ok & score.notna()).sum()):
        table.notices.append(f"{ignored:,} scores were ignored because their status is not ok.")
    return status


def _normalise_status(text: str) -> str:
    status = normalise_column_name(text)
    return Status.OK.value if status in (*_SUCCESSES, "200") else status


def drop_failed_attempts(table: InputTable, answers: Answers) -> Answers:
    """Drop a row without a score whose video has another row, as where a call was tried again."""
    rows = answers.rows
    if not rows["score"].hasnans:
        return answers
    failed = rows["score"].isna()
    is_answered = cells.find_positions(rows["video"], rows["video"][~failed]) >= 0
    is_retried = failed & (is_answered | rows["video"].duplicated(keep="last"))
    if not is_retried.any():
        return answers
    table.notices.append(
        f"{is_retried.sum():,} rows without a score were left out, since another row has the same "
        f"{table.nouns.item} and detector."
    )
    return replace(answers, rows=rows[~is_retried], others=answers.others[~is_retried])


def combine_answers(
    table: InputTable, answers: Sequence[Answers], rule: FrameRule | None
) -> pd.DataFrame:
    """Give `video`, `detector`, `score` and `status`, with one row for each detector and video."""
    pools = rule != "none" and bool(rule or "frame" in table)
    for each in answers:
        video = each.rows["video"]
        if not pools:
            table.reject(
                video.duplicated(),
                "video",
                "is listed twice for one detector. If the rows are frames, say how to combine "
                "them, as in --frames mean. If they are different videos, give each its whole "
                "path. If they are several detectors' answers, name the column that tells those "
                "apart, as in --column detector=NAME. If they are one answer, keep one.",
            )
        elif rule is None:
            table.reject(
                video.to_frame().assign(frame=table.column("frame")).duplicated(),
                "frame",
                "is listed twice for one video. If a frame has several faces, pass --frames.",
            )
    rows = pd.concat((each.rows.drop(columns="stated") for each in answers), ignore_index=True)
    owners = np.repeat(np.arange(len(answers)), [len(each.rows) for each in answers])
    rows["detector"] = pd.Categorical.from_codes(owners, pd.Index(e.detector for e in answers))
    return _pool_frames(table, rows, rule or "mean") if pools else rows


def _pool_frames(table: InputTable, frames: pd.DataFrame, rule: FrameRule) -> pd.DataFrame:
    """Pool frames into videos. A video has an answer if any of its frames has."""
    if rule == "share":
        frames = frames.assign(
            score=(frames["score"] >= 0.5).where(frames["score"].notna()).astype(float)
        )
    # Sorted, so that the sum of a video's scores does not depend on the order of the rows.
    by_video = frames.sort_values(["score", "status"]).groupby(
        ["video", "detector"], as_index=False
    )
    videos = by_video.agg(
        score=("score", "mean" if rule == "share" else rule), status=("status", "first")
    )
    notice = (
        f"{len(frames):,} rows became {len(videos):,}: a video's score is {_RULES[rule]}."
        if len(videos) < len(frames)
        else "No frames were combined, since every row names a video of its own. If the rows "
        "are frames, map the column that names their video, as in --column video=NAME."
    )
    table.notices.append(table.nouns.adapt(notice))
    return videos


def refuse_copy_of_truth(table: InputTable, videos: pd.DataFrame, scored: pd.DataFrame) -> None:
    """Refuse a submission whose scores are exactly the true labels."""
    truth = scored["video"].map(videos.set_index("video")["label"]) == "fake"
    if (scored["score"] == truth.astype(float)).all():
        raise InputError(
            f"{table.name} has only the true labels, and no detector's answers. If they are a "
            "faultless detector's decisions, call the column decision."
        )


def refuse_no_scores(scores: pd.DataFrame) -> None:
    if scores["score"].isna().all():
        counts = scores["status"].value_counts()
        statuses = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
        raise InputError(
            f"No video has a score ({statuses}), so no detector is judged. Check the column of "
            "scores, and why the detector gave none."
        )
