"""What a reader must know before trusting the verdicts."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from audit.inputs.cells import CellData
from audit.inputs.data import ALL, UNKNOWN, AuditData
from audit.inputs.groups import MAX_CATEGORIES, POOLED, Grouping
from audit.inputs.measures import NO_ANSWER, Kind
from audit.inputs.predictions import INVERTED_AUC
from audit.inputs.study import Study
from audit.record.provenance import Provenance
from audit.record.reading import Reading, find_scale
from audit.record.scales import OwnScale
from audit.rule import MOST_UNNAMED
from audit.stats.roc import auc

MANY_FLAGGED = 0.05
"""Under this share, flagged clips are counted in the report and make no caution."""


def list_cautions(study: Study, reading: Reading | None = None) -> list[str]:
    """List the cautions. The `reading` gives the scales on which scores are stated."""
    found = [*_warn_of_people(study), *_warn_of_measures(study), *_warn_of_clips(study)]
    found += map(study.data.nouns.adapt, _warn_of_log(study.data))
    for detector in study.data.detectors:
        found += _warn_of_scores(study, detector, find_scale(reading, detector))
    return found


def warn_of_training(study: Study, provenance: Provenance) -> Iterator[str]:
    """Warn of detectors that were trained on the videos that they are judged on."""
    items = study.data.nouns.items
    for name in study.data.detectors:
        facts = provenance.detectors.get(name)
        if facts and provenance.dataset in facts.trained_on:
            yield (
                f"{provenance.dataset} is among the training data of {name}. On {items} that it "
                "has seen, its errors and their gaps will look smaller than they are."
            )
        elif name in study.policy.trained_on_train and study.data.primary_split != "test":
            yield f"{name} was trained on some of these {items}, and there is no test split."


def _warn_of_people(study: Study) -> Iterator[str]:
    data = study.data
    if data.detectors and not study.policy.attributes:
        yield (
            "No attribute was named, so this audit gives overall performance and says nothing of "
            "bias. Name one, as in --group race, or as [policy.attributes.race] in audit.toml."
        )
    yield from _warn_of_matching(study) if data.is_estimated else _warn_of_ids(data)
    for grouping in study.groupings:
        if grouping.pooled:
            yield (
                f"{grouping.name} has more than {MAX_CATEGORIES} values. The {grouping.pooled:,} "
                f"rarest are pooled as '{POOLED}'. If it is a number, audit it with --numeric."
            )
        if grouping.outside:
            outside = data.nouns.count_items(grouping.outside)
            yield (
                f"{grouping.name} is outside every band in {outside}. Those count in the overall "
                f"rates and in the group {UNKNOWN}, which gets no verdict. To have them judged, "
                "add a band."
            )
        if len(grouping.known) == 1 or (
            grouping.name in study.bandings and _has_one_group(grouping)
        ):
            yield f"{grouping.name} has one group only, {grouping.reference}: nothing to compare."
    for name in study.label_proxies:
        yield (
            f"{name} determines the label: each of its values has only real {data.nouns.items} or "
            "only fakes. It cannot be a group, and was not compared. To compare groups of "
            f"{data.nouns.people} within each of its values, pass --strata {name}."
        )


def _has_one_group(grouping: Grouping) -> bool:
    """Tell whether everyone is in one band, as where the bands are on another scale."""
    reference = grouping.groups.index(grouping.reference)
    others = ((c != reference) & (c < len(grouping.known)) for c in grouping.codes.values())
    return not any(each.any() for each in others)


def _warn_of_matching(study: Study) -> Iterator[str]:
    data = study.data
    more = ""
    if unmatched := int(data.videos["face_id"].isna().sum()):
        more += f" The face is unmatched in {unmatched:,} of {len(data.videos):,} videos."
    if not data.identified.all():
        more += " In the tests, a clip without a person counts as one."
    if data.fake.any() and "body" not in study.roles:
        more += " Fakes are counted by the face that is shown, since no body is known."
    yield data.nouns.adapt(
        "The people are estimated, by matching faces within this set. Face matchers confuse people "
        "of some groups, Black people among them, far more often than White people. So clips were "
        "merged strictly, and a finding that stricter or looser matching would undo is "
        f"provisional.{more}"
    )


def _warn_of_ids(data: AuditData) -> Iterator[str]:
    total = data.count_videos(np.ones(len(data.videos), dtype=bool))
    rule = f"Where over {MOST_UNNAMED:.0%} of a group's videos name nobody, it gets no verdict."
    has_faces = data.medium != "voice"
    if unclustered := data.count_videos(data.unclustered):
        add = "Add face_id and body_id, or person, or estimate them with `evenface match`."
        yield data.nouns.adapt(
            f"{unclustered:,} of {total:,} videos name no person, and each is counted as one. If "
            f"people recur in them, the intervals are too narrow. {rule} "
            f"{add if has_faces else 'Add a column speaker.'} If each video does show another "
            "person, pass --independent."
        )
    if by_source := data.count_videos(~data.identified & ~data.unclustered):
        roles = ", and face and body could not be told apart" if has_faces else ""
        yield data.nouns.adapt(
            f"{by_source:,} of {total:,} videos name no person, so their original clip stands in "
            f"for one{roles}. If one person is in several originals, the intervals are too "
            f"narrow. {rule}"
        )


def _warn_of_log(data: AuditData) -> Iterator[str]:
    """Say what the sampling of labels, and the size of a log, leave out of its audit."""
    if data.weights.is_sampled:
        yield (
            "Labels were sampled, and one labelled video stands for up to "
            f"{data.weights.heaviest:,.0f}. These cannot use weights, and are left out: tests of "
            "scores, tests that take videos as independent, permutation tests, the check that "
            "counts each person once, the people behind a gap, causes and slices."
        )
    if isinstance(data, CellData):
        kept = data.reduction
        sample = (
            f" Causes and slices are from a sample of {kept.sampled_people:,} people, with "
            f"{kept.sampled_videos:,} videos."
        )
        yield (
            "This log was reduced to counts. Rates are exact, and intervals leave out one of "
            f"{kept.buckets['decisions']:,} random buckets of people at a time. Ranks and AUCs are "
            f"from {kept.bins:,} bins of scores. Permutation tests and the people behind a gap "
            f"need rows, and are left out.{'' if data.weights.is_sampled else sample}"
        )


def _warn_of_clips(study: Study) -> Iterator[str]:
    total, nouns = len(study.data.videos), study.data.nouns
    for each in study.data.measurements:
        if (flagged := study.measured.flagged(each)) >= MANY_FLAGGED * total:
            yield nouns.adapt(f"{flagged:,} of {total:,} videos {each.flags}.")
        if each.of_skin and each.column in study.policy.attributes:
            yield nouns.adapt(
                f"{each.title.capitalize()} is measured from each clip, and depends on the light "
                "and the camera. It is nobody's race, and a finding on it is no finding on race."
            )


def _warn_of_measures(study: Study) -> Iterator[str]:
    labels, nouns = list(study.data.labels), study.data.nouns
    if not labels:
        yield nouns.adapt(
            "No video has a label, so this audit says nothing of errors. A gap in the share "
            "flagged may be one in the share of fakes."
        )
    if len(labels) == 1:
        yield (
            f"The set has only {labels[0]} {nouns.items}, so measures that need both kinds are "
            "left out."
        )
    if study.policy.measures is None:
        return
    computed = {measure.name for measure in study.measures}
    skipped = [
        measure.name
        for measure in study.supported_measures
        if measure.name in study.policy.primary
        and measure.name not in computed
        and (study.numeric_attributes if measure.kind is Kind.GINI else study.groupings)
    ]
    if skipped:
        yield f"Only some measures were asked for. These were not checked: {', '.join(skipped)}."


def _warn_of_scores(study: Study, detector: str, scale: OwnScale) -> Iterator[str]:
    predictions = study.predictions(
        detector, ALL, None if study.data.labels else NO_ANSWER, "scores"
    )
    scores = predictions.score[predictions.answered]
    fake = predictions.fake[predictions.answered]
    nouns = study.data.nouns
    if len(scores) == 0:
        yield f"{detector} gave no score for any {nouns.item}."
        return
    if len(scores) > 1 and np.ptp(scores) == 0:
        yield f"{detector} gave every {nouns.item} the same score, {scale.state(scores[0]):g}."
    elif (area := auc(scores, fake, predictions.weights[predictions.answered])) < INVERTED_AUC:
        yield (
            f"{detector} ranks real {nouns.items} above fakes (AUC {area:.2f}). Check that its "
            "score is the probability of fake, and that label 1 means fake."
        )
    threshold = predictions.threshold
    has_both = fake.any() and not fake.all()
    if has_both and np.ptp(scores) > 0 and not scores.min() < threshold <= scores.max():
        yield (
            f"{detector} flags {'every' if scores.min() >= threshold else 'no'} {nouns.item} at "
            f"the threshold {scale.state(threshold):g}, so its error rates are the same for all "
            "groups and show nothing. Check the threshold, and that its score is the probability "
            "of fake."
        )
