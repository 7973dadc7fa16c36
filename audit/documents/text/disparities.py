"""A gap as the harm that it does to a group, in counts and in the reader's terms."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from audit.documents.text import terms
from audit.documents.text.carrying_attack import describe_carrying_attack
from audit.documents.text.compared_groups import ComparedGroups, GroupFigures
from audit.documents.text.comparison_sentences import (
    ERRORS_LEAN,
    Ratio,
    describe_gap,
    describe_overlap,
    describe_parts,
    describe_score_shift,
    describe_stratified_gap,
    format_estimate,
    format_gap,
    format_interval,
    name_harm,
)
from audit.documents.text.findings import MergedComparison, find_rates_behind
from audit.documents.text.formatting import (
    capitalize_first,
    count_units,
    format_number,
    format_shares,
    join_sentences,
    join_with_and,
)
from audit.documents.text.headlines import is_established_among
from audit.documents.text.volume import describe_volume
from audit.inputs.data import distinct_roles
from audit.inputs.measures import ERROR_RATE_BEHIND, MEASURES, Measure
from audit.inputs.policy import Tolerance
from audit.record.comparison import Comparison
from audit.record.explanations import Drivers
from audit.record.schema import DetectorRecord, Record

FEW_PEOPLE = 10


@dataclass(frozen=True, eq=False)
class Disparity:
    """A finding, or a gap that is only likely or possible, with all that the record says of it."""

    record: Record
    detector: DetectorRecord
    item: MergedComparison
    number: int = 0
    """Findings are numbered from 1 through the whole audit."""

    @property
    def anchor(self) -> str:
        return f"finding-{self.number}"

    @cached_property
    def row(self) -> Comparison:
        return self.item.row.as_judged

    @property
    def title(self) -> str:
        return name_harm(self.row, self.record.nouns)

    @property
    def full_title(self) -> str:
        """The title, with the detector's name if the audit has several."""
        return self.title + terms.name_detector(self.record, self.detector.name)

    @property
    def people_sentence(self) -> str:
        people = [side.people for side in self.sides]
        if not people:
            return ""
        few = f", only {min(people)} of them on one side" if min(people) < FEW_PEOPLE else ""
        if few or len(people) > 2:
            return f"It rests on {count_units(self.record, sum(people))}{few}."
        ours, theirs = (
            f"{side.people:,} {side.members}"
            if self.record.overview.unit == "person"
            else f"{count_units(self.record, side.people)} of {side.members}"
            for side in self.sides
        )
        return f"It rests on {ours} and {theirs}."

    @property
    def measure(self) -> Measure:
        """The measure of the figures. For a trend, it is the error rate in each range."""
        own = MEASURES[self.row.measure]
        return ERROR_RATE_BEHIND.get(self.row.harm, own) if self.row.group is None else own

    @property
    def sides(self) -> list[GroupFigures]:
        """Each group's figures, with the worse-off group first and its counterpart last."""
        return self._compared.sides

    @property
    def has_picture(self) -> bool:
        """Whether it is drawn. Plain rates would misstate a gap that was judged within strata."""
        return len(self.sides) > 1 and not self.row.judged_among_like and not self.row.tests_scores

    @property
    def drivers(self) -> Drivers | None:
        wanted = self.row.role, self.row.attribute, self.row.group, self.row.measure
        every = self.detector.explanations.drivers
        return next((d for d in every if (d.role, d.attribute, d.group, d.measure) == wanted), None)

    def name_briefly(self) -> str:
        """Name a finding beside another of the same harm, as in "acme (finding 2, 4.07 times)"."""
        ratio = self._ratio
        size = (
            f", {format_number(ratio.value)} times" if ratio and math.isfinite(ratio.value) else ""
        )
        return f"{self.detector.name} (finding {self.number}{size})"

    def describe(self, *, brief: bool = False) -> str:
        """Tell the gap as every document does. `brief` omits a check that changed nothing."""
        row = self.item.row
        is_routine = brief and not row.explained_by
        carried = describe_carrying_attack(self.record, row)
        also_on = join_with_and(self.item.also_on)
        return join_sentences(
            self.how_much,
            self.how_sure,
            self.role_sentence,
            carried,
            "" if is_routine else describe_stratified_gap(row, self.record.nouns),
            describe_overlap(row),
            "" if brief and carried else describe_parts(self.item.parts),
            f"It shows on {also_on} {self.record.nouns.items} too." if also_on else "",
            self.volume_sentence,
            self.standing,
        )

    @property
    def how_much(self) -> str:
        meaning = self.record.nouns.adapt(self.measure.meaning)
        sentences = self.counts_sentence, self.size_sentence, meaning
        return join_sentences(*sentences, self._describe_errors_behind())

    @property
    def how_sure(self) -> str:
        """Whether a finding shows a breach of the limit or only a gap, and on whom it rests."""
        if not self.number:
            return ""
        detectors = len(self.record.detectors)
        is_firm = is_established_among(self.item.row, detectors, self.record.policy)
        gap = "gap in scores" if self.row.is_of_scores else "gap"
        shown = f"The {gap} is established"
        caveat = ""
        if detectors > 1 and not is_firm:
            shown = f"An audit of this detector alone would establish the {gap}"
            caveat = f"With allowance for having tested {detectors} detectors, it could be chance."
        if self.row.tests_scores:
            verdict = f"{ERRORS_LEAN} It shows no breach of the limit on errors."
        elif self.row.beyond_band:
            verdict = f"{shown}, and its whole interval is past {self._name_limit()}."
        else:
            verdict = (
                f"{shown}. Its estimate is past {self._name_limit()}, but its interval reaches "
                "within it."
            )
        if self.row.is_of_scores and not self.row.tests_scores:
            caveat = join_sentences(caveat, "It does not establish a gap in errors.")
        return join_sentences(verdict, caveat, self.people_sentence)

    @property
    def counts_sentence(self) -> str:
        """What happens to whom: "Of 200 fakes of women, 74 were missed (37%); of 600 of men, …"."""
        record, row = self.record, self.row
        if row.tests_scores:
            return describe_score_shift(row, record.policy.confidence, record.nouns)
        if not self.has_picture:
            return describe_gap(self.item.row, record.policy.confidence, record.nouns)
        worse, other = self.sides[0], self.sides[-1]
        phrase = self.measure.phrase
        if phrase is None:
            return (
                f"The {self.measure.title} was {format_number(worse.value, 3)} for "
                f"{worse.members}, and {format_number(other.value, 3)} for {other.members}."
            )
        ours, theirs = format_shares(worse.value, other.value)
        videos = record.nouns.adapt(phrase.videos)
        condition = phrase.condition if row.attack is None else f"on the attack “{row.attack}”"
        if worse.is_counted and other.is_counted:
            start = f"{capitalize_first(condition)}, of" if condition else "Of"
            event = phrase.event.replace("were", "was") if worse.events == 1 else phrase.event
            return (
                f"{start} {worse.videos:,} {videos} {worse.members}, {worse.events:,} {event} "
                f"({ours}); of {other.videos:,} of {other.members}, {other.events:,} ({theirs})."
            )
        condition = condition or ("by the sample of labels" if record.overview.is_sampled else "")
        return (
            f"{f'{capitalize_first(condition)}, ' if condition else ''}{ours} of {videos} "
            f"{worse.members} {phrase.event}, against {theirs} of those of {other.members}."
        )

    @property
    def size_sentence(self) -> str:
        """How large the gap is, with its interval."""
        row = self.row
        if not self.has_picture or row.estimate is None or row.low is None or row.high is None:
            return ""
        if row.group is None:
            return (
                f"The trend’s strength (Gini) is {format_estimate(row)} (interval "
                f"{format_interval(row)})."
            )
        if self._ratio:
            return f"That is {self._ratio}."
        ends = sorted(math.copysign(1, row.estimate) * x for x in (row.low, row.high))
        size, low, high = (
            format_gap(row.measure, x, [row.band_high]) for x in (abs(row.estimate), *ends)
        )
        return f"The gap is {size} (interval {low} to {high})."

    @property
    def standing(self) -> str:
        """Why the finding is provisional, or that it holds under other matchings of faces."""
        row = self.item.row
        if row.depends_on_matching:
            ways = {"stricter": row.holds_if_stricter, "looser": row.holds_if_looser}
            undone = " or ".join(name for name, holds in ways.items() if not holds)
            return f"It is provisional, since it does not hold under {undone} matching of faces."
        if row.provisional:
            return self.record.nouns.adapt(
                "It is provisional, since some of its videos name no person."
            )
        if row.holds_if_looser:
            return "It holds under stricter and looser matching of faces."
        return ""

    @property
    def role_sentence(self) -> str:
        """Which person of a swap the gap is about, where the two can differ."""
        roles = distinct_roles(self.record.overview.roles, self.measure.needs)
        if len(roles) < 2 or len({row.evidence for row in self._by_role}) == 1:
            return ""
        both = ", and the gap shows both ways" if self.number and len(self.item.roles) > 1 else ""
        return self.record.nouns.adapt(f"Fakes are counted by {terms.ROLES[self.row.role]}{both}.")

    @property
    def volume_sentence(self) -> str:
        return describe_volume(self._compared) if self.has_picture else ""

    @cached_property
    def _compared(self) -> ComparedGroups:
        return ComparedGroups(self.record, self.detector, self.row, self.measure)

    @property
    def _by_role(self) -> list[Comparison]:
        """The gap's row in each role."""
        return [row for row in self.detector.primary if row.question == self.row.question]

    @property
    def _ratio(self) -> Ratio | None:
        """The ratio as the sentences give it, which is the worse-off side's over the other's."""
        row = self.row
        if not MEASURES[row.measure].is_ratio or row.estimate is None:
            return None
        band = row.band_low or 1, row.band_high or 1
        ratio = Ratio(row.estimate, row.low or 0, row.high or 0, band)
        return ratio.invert() if self.has_picture and row.worse_off == row.reference else ratio

    def _name_limit(self) -> str:
        """Give the limit, and say whose it is."""
        row = self.row
        policy = self.record.policy
        attributes = self.record.overview.intersections.get(
            row.attribute, [row.attribute_of_people]
        )
        is_default = policy.tolerance(*attributes) == Tolerance()
        size = (
            f"{self._ratio.limit:g} times"
            if self._ratio
            else format_gap(row.measure, row.band_high)
        )
        return f"{'Evenface’s default' if is_default else 'the policy’s'} limit of {size}"

    def _describe_errors_behind(self) -> str:
        """Give the error rates beside a gap in scores, which a reader cannot weigh by itself."""
        if not self.sides or not (rates := find_rates_behind(self.detector, self.row)):
            return ""
        measure = ERROR_RATE_BEHIND[self.row.harm]
        ours, theirs = format_shares(*rates)
        worse, other = (side.members for side in self.sides)
        title = terms.name_measure(measure.name)
        return f"The {title} was {ours} for {worse}, and {theirs} for {other}."
