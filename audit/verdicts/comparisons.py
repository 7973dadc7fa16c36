"""A detector's rows of results: each is built once, from its gap and its judgement."""

from __future__ import annotations

from dataclasses import dataclass, replace

from audit.inference.gap import Gap, conventional_flag
from audit.inputs.study import Study
from audit.model import defined
from audit.over_time.series import build_timeline
from audit.planning.recruitment import OpenQuestion
from audit.record.comparison import Comparison, ErrorRate
from audit.record.timeline import Timeline
from audit.verdicts.carrying_attack import find_carrying_attack
from audit.verdicts.caveats import Caveats
from audit.verdicts.confounding import name_confounders, pick_stratified_estimate
from audit.verdicts.decision import judge
from audit.verdicts.family import Family, Scope
from audit.verdicts.harms import name_supported_harm
from audit.verdicts.judgement import JudgedFamily, Judgement
from audit.verdicts.open_gaps import Advice, Adviser


@dataclass(frozen=True)
class Comparisons:
    rows: list[Comparison]
    open_questions: list[OpenQuestion]
    """The primary rows that more people would settle."""
    timeline: Timeline | None = None


def compare_all(study: Study, detector: str, *, advise: bool = True) -> Comparisons:
    """Compare and judge on every split. `advise` says why rows are open, and what would help."""
    family = Family(study, detector)
    timeline = build_timeline(family.periods, family.changes) if family.periods else None
    return replace(_compare(family, advise=advise), timeline=timeline)


def compare_primary(
    study: Study, detector: str, *, advise: bool = True, scope: Scope = "deciding"
) -> list[Comparison]:
    """Judge only the rows that make findings. They come out as they do from `compare_all`.

    A narrower `scope` is faster, and lets a pass stand that a gap outside it would stop.
    """
    rows = _compare(Family(study, detector, scope), advise=advise).rows
    return [row for row in rows if row.primary]


def _compare(family: Family, *, advise: bool) -> Comparisons:
    judged = judge(family, stratify_open_gaps=advise)
    caveats, adviser = Caveats(judged), Adviser(family)
    rows, questions = [], []
    for judgement in judged.judgements:
        advice = adviser.advise(judgement) if advise else Advice(judgement.reason)
        rows.append(row := _build_row(judgement, judged, caveats, advice))
        if advice.sample_size and row.is_decisive and not row.is_moot and not row.provisional:
            questions.append((row, advice.sample_size))
    answered = {row.question for row in rows if row.primary and row.verdict == "fail"}
    return Comparisons(rows, [each for each in questions if each[0].question not in answered])


def _build_row(
    judgement: Judgement, judged: JudgedFamily, caveats: Caveats, advice: Advice
) -> Comparison:
    gap, alpha = judgement.gap, judged.alpha
    group, reference, band = gap.group, gap.reference, gap.own_band
    low, high = gap.contrast.limits(alpha) if gap.contrast else (None, None)
    stratified = pick_stratified_estimate(judgement)
    adjusted_limits = stratified.contrast.limits(alpha) if stratified else None
    confirmed_by = judgement.confirmed_by if judgement.would_fail else None
    return Comparison(
        detector=gap.detector,
        split=gap.split,
        role=gap.role,
        attribute=gap.attribute,
        group=group.name if reference else None,
        reference=reference.name if reference else None,
        end=gap.end,
        subgroup=gap.is_subgroup,
        attack=gap.attack,
        within=gap.within if judgement.would_fail else (),
        measure=gap.measure.name,
        value=group.value,
        videos=group.videos,
        people=group.people,
        events=group.events,
        stands_for=group.stands_for,
        reference_value=reference.value if reference else None,
        reference_videos=reference.videos if reference else None,
        reference_people=reference.people if reference else None,
        reference_events=reference.events if reference else None,
        reference_stands_for=reference.stands_for if reference else None,
        estimate=gap.estimate,
        low=low,
        high=high,
        percent_gap=gap.percent_gap,
        ratio_at_same_mix=gap.ratio_at_same_mix,
        p_value=gap.p_value,
        p_adjusted=judgement.p_adjusted,
        p_per_video=gap.p_per_video,
        flag=conventional_flag(gap),
        primary=gap.primary,
        band_low=defined(band[0]) if band else None,
        band_high=defined(band[1]) if band else None,
        verdict=judgement.verdict,
        beyond_band=judgement.beyond_band,
        worse_off=gap.worse_off,
        harm=name_supported_harm(judgement, judged),
        error_rate=_error_rate(confirmed_by, alpha) if confirmed_by else None,
        carried_by=find_carrying_attack(judgement, judged),
        adjusted_estimate=defined(stratified.contrast.value) if stratified else None,
        adjusted_low=defined(adjusted_limits[0]) if adjusted_limits else None,
        adjusted_high=defined(adjusted_limits[1]) if adjusted_limits else None,
        adjusted_for=stratified.strata.columns if stratified else (),
        judged_among_like=gap.adjusted is not None,
        explained_by=name_confounders(judgement, judged),
        inseparable_from=judgement.stratified.without_overlap,
        provisional=gap.provisional or bool(caveats.overturning_matchings(judgement)),
        holds_if_stricter=caveats.holds_under("stricter", judgement),
        holds_if_looser=caveats.holds_under("looser", judgement),
        notes=(*gap.notes, *judgement.notes, *caveats.notes_on(judgement)),
        if_independent=judgement.if_independent,
        at_stricter_threshold=caveats.at_stricter_threshold.get(gap),
        reason=advice.reason,
        detectable_ratio=advice.detectable_ratio,
        widest_difference=advice.widest_difference,
        more_people=advice.more_people,
        more_reference_people=advice.more_reference_people,
    )


def _error_rate(gap: Gap, alpha: float) -> ErrorRate | None:
    if not (gap.judged_contrast and gap.band and gap.reference):
        return None
    low, high = gap.judged_contrast.limits(alpha)
    return ErrorRate(
        measure=gap.measure.name,
        value=gap.group.value,
        reference_value=gap.reference.value,
        estimate=gap.judged_contrast.value,
        low=low,
        high=high,
        band_low=gap.band[0],
        band_high=gap.band[1],
    )
