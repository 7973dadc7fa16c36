"""The summary's answer on whether each detector works at all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from audit.documents.summary.blocks import Answer, Block, Paragraph, SpaceBudget
from audit.documents.text.formatting import (
    UNDEFINED,
    FrequencyScale,
    format_frequency,
    format_number,
    format_rough_count,
    join_sentences,
    join_with_and,
)
from audit.documents.text.headlines import describe_requirements
from audit.documents.text.next_steps import BARELY_WORKS
from audit.documents.text.tables import Cell, TextTable
from audit.record.fields import Interval
from audit.record.schema import DetectorRecord, Record

MOST = 0.5
_KINDS = {"fnr": "fakes", "fpr": "real videos"}
_FATES = {"fnr": "missed", "fpr": "wrongly flagged"}


def answer_performance(record: Record, budget: SpaceBudget) -> Answer:
    overall = [PerformanceText(record, detector) for detector in record.detectors]
    if len(overall) == 1:
        (only,) = overall
        text = join_sentences(
            *only.describe_errors(),
            only.compare_with_chance(),
            only.describe_volume(),
            *only.list_missed_requirements(),
        )
        verdict = f"{only.state_verdict()}."
        return Answer("Does the detector work at all?", [Paragraph(text, verdict)])
    headers = ["Detector", "Does it work?", "Fakes missed", "Real videos wrongly flagged"]
    sheet = TextTable([*headers, "No answer", "AUC"], [each.make_row() for each in overall])
    note = "Each is at its own threshold here. The AUC is 0.5 for a coin flip, and 1 at best."
    blocks: list[Block] = [sheet.limit_rows(budget.detectors), Paragraph(note)]
    notes = [
        (each.name, join_sentences(each.describe_volume(), *each.list_missed_requirements()))
        for each in overall
    ]
    notes = [(name, text) for name, text in notes if text]
    blocks += [Paragraph(text, f"{name}.") for name, text in notes[: budget.detectors]]
    return Answer("Do the detectors work at all?", blocks)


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
        self._missed, self._flagged, self._unanswered = (
            self._find_rate(rate).value for rate in ("fnr", "fpr", "no_answer")
        )
        self._auc = (detector.fitness and detector.fitness.auc) or self._find_rate("auc")

    def state_verdict(self) -> str:
        auc = self._auc
        if "ok" not in self._detector.statuses:
            return "Cannot tell: it gave no score"
        if auc.value is None:
            return "Cannot tell without both real and fake videos"
        if auc.high is not None and auc.high < 0.5:
            return "No: it does worse than chance"
        if auc.low is None or auc.low <= 0.5:
            is_tight = auc.high is not None and auc.high < BARELY_WORKS
            return f"{'No' if is_tight else 'Cannot tell'}: it is not shown to beat chance"
        if self._detector.fitness and self._detector.fitness.missed_requirements:
            return "Not as well as the policy requires"
        return self._say_how_well(auc.value)

    def describe_errors(self) -> Iterator[str]:
        errors = []
        for name, fate in _FATES.items():
            if (count := self._count_errors(name)) != UNDEFINED:
                interval = f" ({count.small})" if count.small else ""
                errors.append(f"{fate} {count} {_KINDS[name]}{interval}")
        if errors:
            start = "By a sample of labels, it" if self._record.overview.is_sampled else "It"
            yield f"{start} {join_with_and(errors)}."
        if not self._unanswered or not errors:
            return
        rule = self._record.policy.no_answer
        if rule != "exclude":
            lost = format_frequency(self._unanswered)
            yield f"It gave no answer for {lost} videos, which count as judged {rule}."
            return
        shares = [(1 - self._find_answered_share(rate), kind) for rate, kind in _KINDS.items()]
        lost_by_kind = [f"{format_frequency(share)} {kind}" for share, kind in shares if share]
        lost = join_with_and(lost_by_kind)
        yield f"It gave no answer for {lost}, which are left out of those counts."

    def compare_with_chance(self) -> str:
        if self._auc.value is None:
            return ""
        interval = f", interval {self._limits}" if self._limits else ""
        return (
            f"It scores a fake above a real video in {self._auc.value:.0%} of pairs (AUC "
            f"{format_number(self._auc.value)}{interval}), where a coin flip would in 50%."
        )

    def describe_volume(self) -> str:
        volume = self._record.policy.volume
        errors = []
        for name, stated in (("fnr", volume.fake), ("fpr", volume.real)):
            if stated and (rate := self._find_rate(name).value) is not None:
                answered = self._find_answered_share(name)
                count = format_rough_count(stated * answered * rate)
                text = f"about {count} of {stated:,} {_KINDS[name]} would be {_FATES[name]}"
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

    def make_row(self) -> list[str]:
        lost = UNDEFINED if self._unanswered is None else format_frequency(self._unanswered)
        auc = Cell(format_number(self._auc.value), self._limits)
        return [self.name, self.state_verdict(), *map(self._count_errors, _FATES), lost, auc]

    def _count_errors(self, name: str) -> Cell:
        rate = self._find_rate(name).value
        if rate is None:
            return Cell(UNDEFINED)
        limits = self._find_sampled_limits(name)
        scale = FrequencyScale.choose(rate, *limits[1:])
        return Cell(f"{scale.count(rate)} of {scale.whole}", _word_range(map(scale.count, limits)))

    def _find_sampled_limits(self, name: str) -> tuple[float, ...]:
        """With sampled labels a count alone misleads, since a drawn miss stands for many."""
        figure = self._find_rate(name)
        if not self._record.overview.is_sampled or figure.low is None or figure.high is None:
            return ()
        return figure.low, figure.high

    def _say_how_well(self, auc: float) -> str:
        if auc < BARELY_WORKS:
            return "Barely: it does a little better than chance"
        if (self._missed or 0) > MOST:
            return "Better than chance, but it misses most fakes"
        if (self._flagged or 0) > MOST:
            return "Better than chance, but it flags most real videos"
        for rate, kind in _KINDS.items():
            if self._find_answered_share(rate) < MOST:
                return f"Better than chance, but most {kind} got no answer"
        return "Yes, it does better than chance"

    @property
    def _limits(self) -> str:
        auc = self._auc
        return "" if auc.low is None else f"{format_number(auc.low)} to {format_number(auc.high)}"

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
