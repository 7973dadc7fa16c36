"""The summary's answer on whether each detector works at all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from audit.documents.blocks import Block, Link, Paragraph, Section
from audit.documents.context import DocumentContext
from audit.documents.summary.budget import SpaceBudget
from audit.documents.text import operating_points
from audit.documents.text.formatting import (
    UNDEFINED,
    format_limits,
    format_rough_count,
    format_share,
    format_shares,
    join_sentences,
    join_with_and,
)
from audit.documents.text.headlines import describe_requirements
from audit.documents.text.next_steps import BARELY_WORKS
from audit.documents.text.tables import Cell, TextTable, make_share_cell
from audit.documents.text.usability import MOST, Usability
from audit.record.fields import Interval
from audit.record.schema import DetectorRecord, Record

_FATES = {"fnr": "missed", "fpr": "wrongly flagged"}
_BEATS_CHANCE = "Yes, it does better than chance"
_IN_A_TABLE = {_BEATS_CHANCE: "Better than chance"}
"""A column of “yes” would read as “fit to buy”."""


def answer_performance(context: DocumentContext, budget: SpaceBudget) -> Section:
    record = context.record
    overall = [PerformanceText(record, detector) for detector in context.by_rank]
    if len(overall) == 1:
        return Section("Does the detector work at all?", _describe_one(record, *overall), "works")
    shown = overall[: budget.detectors]
    cells = [each.make_cells() for each in overall]
    headers = [name for name in cells[0] if any(row[name] != UNDEFINED for row in cells)]
    rows = [[row[name] for name in headers] for row in cells]
    table = TextTable(headers, rows, is_dense=True)
    caption = "Each is at its own audited threshold here."
    if "Equal error rate" in headers:
        caption += " The equal error rate is at the threshold where the two rates are equal."
    blocks: list[Block] = [
        Paragraph(caption, style="caption"),
        context.words.table(table, budget.detectors),
    ]
    for each in shown:
        if text := join_sentences(each.describe_volume(), *each.list_missed_requirements()):
            blocks.append(Paragraph(text, f"{each.name}."))
    return Section("Do the detectors work at all?", blocks, "works")


def _describe_one(record: Record, only: PerformanceText) -> list[Block]:
    (detector,) = record.detectors
    text = join_sentences(
        *only.describe_errors(),
        only.compare_with_chance(),
        only.describe_volume(),
        *only.list_missed_requirements(),
    )
    points = operating_points.describe_points(record, detector)
    attacks = operating_points.describe_attacks(record, detector)
    link = Link("#points-1", "Operating points")
    return [
        Paragraph(text, f"{only.state_verdict()}."),
        Paragraph(points, "At other thresholds." if points else "", (link,)),
        Paragraph(attacks, "Attacks." if attacks else ""),
    ]


def _word_range(ends: Iterable[str]) -> str:
    """Word an interval, unless there is none or its ends round alike."""
    distinct = list(dict.fromkeys(ends))
    return f"from {distinct[0]} to {distinct[1]}" if len(distinct) > 1 else ""


class PerformanceText:
    """One detector's performance for everyone, in words."""

    def __init__(self, record: Record, detector: DetectorRecord) -> None:
        self._record = record
        self._detector = detector
        self.name = detector.name
        self._kinds = {"fnr": "fakes", "fpr": f"real {record.nouns.items}"}
        self._auc = (detector.fitness and detector.fitness.auc) or self._find_rate("auc")

    def state_verdict(self) -> str:
        auc = self._auc
        usability = Usability.of(self._record, self._detector)
        if "ok" not in self._detector.statuses:
            return "Cannot tell: it gave no score"
        if auc.value is None:
            if usability.is_unusable:
                return f"No: it {usability.verdict}"
            return f"Cannot tell without both real and fake {self._record.nouns.items}"
        if auc.high is not None and auc.high < 0.5:
            return "No: it does worse than chance"
        if auc.low is None or auc.low <= 0.5:
            is_tight = auc.high is not None and auc.high < BARELY_WORKS
            return f"{'No' if is_tight else 'Cannot tell'}: it is not shown to beat chance"
        if usability.is_unusable:
            return f"It beats chance, but {usability.verdict}"
        if self._detector.fitness and self._detector.fitness.missed_requirements:
            return "Not as well as the policy requires"
        return self._say_how_well(auc.value, usability)

    def describe_errors(self) -> Iterator[str]:
        errors = [
            f"{fate} {count}"
            for name, fate in _FATES.items()
            if (count := self._count_errors(name))
        ]
        if errors:
            start = "By a sample of labels, it" if self._record.overview.is_sampled else "It"
            yield f"{start} {join_with_and(errors)}."
        unanswered = self._find_rate("no_answer").value
        if not unanswered or not errors:
            return
        rule = self._record.policy.no_answer
        if rule != "exclude":
            lost = f"{format_share(unanswered)} of {self._record.nouns.items}"
            yield f"It gave no answer for {lost}, which count as judged {rule}."
            return
        shares = {kind: 1 - self._find_answered_share(rate) for rate, kind in self._kinds.items()}
        lost = join_with_and([f"{format_share(x)} of {kind}" for kind, x in shares.items() if x])
        yield f"It gave no answer for {lost}, which are left out of those counts."

    def compare_with_chance(self) -> str:
        """Give the AUC in a reader's words, where it is what the verdict rests on."""
        auc = self._auc
        if auc.value is None or (auc.low or 0) >= BARELY_WORKS:
            return ""
        (share,) = format_shares(auc.value, significant=2)
        interval = f" (interval {limits})" if (limits := format_limits(auc)) else ""
        return (
            f"It scores a fake above a real {self._record.nouns.item} in {share} of pairs"
            f"{interval}, where a coin flip would in 50%."
        )

    def describe_volume(self) -> str:
        volume = self._record.policy.volume
        errors = []
        for name, stated in (("fnr", volume.fake), ("fpr", volume.real)):
            if stated and (rate := self._find_rate(name).value) is not None:
                answered = self._find_answered_share(name)
                count = format_rough_count(stated * answered * rate)
                text = f"about {count} of {stated:,} {self._kinds[name]} would be {_FATES[name]}"
                ends = (stated * answered * end for end in self._find_sampled_limits(name))
                asides = [_word_range(map(format_rough_count, ends))]
                if answered < 1:
                    lost = format_rough_count(stated * (1 - answered))
                    asides.append(f"and {lost} get no answer")
                aside = ", ".join(filter(None, asides))
                errors.append(f"{text} ({aside})" if aside else text)
        return f"In a month, {join_with_and(errors)}." if errors else ""

    def list_missed_requirements(self) -> list[str]:
        return list(describe_requirements(self._detector.fitness)) if self._detector.fitness else []

    def make_cells(self) -> dict[str, str]:
        """Give its line in the table of detectors, by the columns' headings."""
        detector = self._detector
        verdict = self.state_verdict()
        equal = detector.point("eer")
        unanswered = self._find_rate("no_answer").value
        is_silent = not all(each.answered_everything for each in self._record.detectors)
        return {
            "Detector": self.name,
            "Does it work?": _IN_A_TABLE.get(verdict, verdict),
            "Missed": self._make_error_cell("fnr"),
            "Wrongly flagged": self._make_error_cell("fpr"),
            "No answer": format_share(unanswered) if is_silent else UNDEFINED,
            "Equal error rate": make_share_cell(equal.eer) if equal and equal.eer else UNDEFINED,
            "Worst attack": operating_points.make_attack_cell(detector),
            "Worst group and attack": operating_points.make_pair_cell(self._record, detector),
        }

    def _count_errors(self, name: str) -> str:
        """Give true counts, as in "7 of 10 fakes (70%, interval 35% to 93%)"."""
        figure = self._find_rate(name)
        if figure.value is None:
            return ""
        share, limits = format_share(figure.value), format_limits(figure)
        if counts := self._format_counts(name):
            return (
                f"{counts} {self._kinds[name]} ({share}{f', interval {limits}' if limits else ''})"
            )
        return f"{share} of {self._kinds[name]}{f' (interval {limits})' if limits else ''}"

    def _make_error_cell(self, name: str) -> str:
        figure = self._find_rate(name)
        if figure.value is None:
            return UNDEFINED
        return Cell(format_share(figure.value), self._format_counts(name) or format_limits(figure))

    def _format_counts(self, name: str) -> str:
        """With sampled labels a count misleads, since a drawn miss stands for many."""
        rate = self._detector.rate(name, self._record.overview.primary_split)
        if rate is None or rate.figure.value is None or self._record.overview.is_sampled:
            return ""
        return f"{round(rate.figure.value * rate.videos):,} of {rate.videos:,}"

    def _find_sampled_limits(self, name: str) -> tuple[float, ...]:
        figure = self._find_rate(name)
        if not self._record.overview.is_sampled or figure.low is None or figure.high is None:
            return ()
        return figure.low, figure.high

    def _say_how_well(self, auc: float, usability: Usability) -> str:
        if auc < BARELY_WORKS:
            return "Barely: it does a little better than chance"
        for rate, kind in self._kinds.items():
            if self._find_answered_share(rate) < MOST:
                return f"Better than chance, but most {kind} got no answer"
        if usability.errs_often:
            return "Better than chance, but it often errs"
        return _BEATS_CHANCE

    def _find_answered_share(self, rate: str) -> float:
        """Give the share of the fakes, or of the real videos, that count in this rate."""
        split = self._record.overview.primary_split
        whole = self._record.overview.splits[split]
        videos = whole.estimate("fake" if rate == "fnr" else "real")
        counted = self._detector.rate(rate, split)
        return round(counted.total / videos, 9) if counted and videos else 1.0

    def _find_rate(self, name: str) -> Interval:
        rate = self._detector.rate(name, self._record.overview.primary_split)
        return rate.figure if rate else Interval()
