"""Data and a policy in, a record out."""

from __future__ import annotations

import platform
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata

import pyarrow

from audit.description.cautions import list_cautions, warn_of_training
from audit.description.overview import build_overview
from audit.explanations.gather import explain
from audit.explanations.permutations import PermutationRequest
from audit.explanations.rates import count_statuses
from audit.follow_up.change_tests import analyse_experiments, estimate_stress
from audit.inference.operating_points import DetectorPoints
from audit.inference.performance import assess_performance
from audit.inputs.data import ALL, AuditData
from audit.inputs.measures import NO_ANSWER
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.model import Model
from audit.planning.recruitment import plan_recruitment
from audit.ranking.ranking import rank_detectors
from audit.record.identity import audit_id
from audit.record.provenance import Provenance
from audit.record.reading import find_scale
from audit.record.scales import OwnScale
from audit.record.schema import DetectorRecord, Record
from audit.verdicts.comparisons import Comparisons, compare_all

STATISTICS_VERSION = 6
"""Raise it when a change can give another figure or verdict for the same data and policy."""

_PACKAGES = ("evenface", "numpy", "scipy", "pandas", "torch", "av", "facenet-pytorch")


def make_record(
    data: AuditData,
    policy: Policy,
    provenance: Provenance,
    permutations: Sequence[PermutationRequest] = (),
) -> Record:
    study, reading = Study(data, policy), provenance.reading
    overview = build_overview(study)
    # Arrow keeps what reading and grouping have freed, and NumPy cannot use it.
    pyarrow.default_memory_pool().release_unused()
    judged = {name: compare_all(study, name) for name in data.detectors}
    detectors = [
        _detector_record(study, name, found, find_scale(reading, name), permutations)
        for name, found in judged.items()
    ]
    questions = [question for found in judged.values() for question in found.open_questions]
    primary = [row for each in detectors for row in each.primary]
    findings = [row for row in primary if row.verdict == "fail"]
    fitness = {each.name: each.fitness for each in detectors if each.fitness}
    return Record(
        audit_id=audit_id(policy, [_identifying_rows(policy, each) for each in detectors]),
        statistics_version=STATISTICS_VERSION,
        created=datetime.now(UTC).replace(microsecond=0),
        packages=read_package_versions(),
        provenance=provenance,
        policy=policy,
        overview=overview,
        warnings=[*list_cautions(study, provenance.reading), *warn_of_training(study, provenance)],
        detectors=detectors,
        recruitment=plan_recruitment(questions, primary),
        ranking=rank_detectors(study, fitness, findings, reading),
    )


def _identifying_rows(policy: Policy, detector: DetectorRecord) -> Sequence[Model]:
    """Without attributes there are no comparisons, and the overall rates tell audits apart."""
    return detector.comparisons if policy.attributes else detector.explanations.rates


@cache
def read_package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        # Auditing a table works without the packages that score videos.
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _detector_record(
    study: Study,
    detector: str,
    found: Comparisons,
    scale: OwnScale,
    permutations: Sequence[PermutationRequest],
) -> DetectorRecord:
    threshold, source = study.threshold(detector)
    points = DetectorPoints(study, detector, scale)
    return DetectorRecord(
        name=detector,
        score_kind=study.data.score_kind(detector),
        threshold=threshold,
        threshold_source=source,
        statuses=count_statuses(study, detector, study.predictions(detector, ALL, NO_ANSWER)),
        comparisons=found.rows,
        explanations=explain(study, detector, found.rows, permutations),
        stress=estimate_stress(study, detector),
        experiments=analyse_experiments(study, detector),
        fitness=assess_performance(study, detector),
        timeline=found.timeline,
        points=points.estimate(),
        det_curves=list(points.trace_det_curves()),
    )
