"""Filling in what a run lacks, if an earlier version of the statistics made it."""

from __future__ import annotations

from typing import Any

from audit import engine
from audit.inference.performance import assess_performance
from audit.inputs.study import Study
from audit.record.comparison import Comparison
from audit.record.performance import OverallPerformance
from audit.record.schema import Record
from audit.verdicts.comparisons import compare_primary
from evenface.workspace.finished import Audit


def rejudge_primary_rows(run: Audit, study: Study) -> list[Comparison]:
    """Give a run's primary rows as today's method judges them. `study` is the run's own."""
    if run.record.statistics_version == engine.STATISTICS_VERSION:
        return run.record.primary
    names = study.data.detectors
    return [row for name in names for row in compare_primary(study, name, advise=False)]


def list_later_parts(stored: Record) -> dict[str, Any]:
    """Name what a record cannot have for its age, as Pydantic's `exclude` takes it.

    A new audit that only adds these to it has reached the same conclusions.
    """
    if stored.statistics_version >= 6:
        return {}
    of_detector = {
        "points": True,
        "det_curves": True,
        "explanations": {"standards"},
        "comparisons": {"__all__": {"carried_by"}},
    }
    ranking = {"rate_choice", "at_rates", "shortlist"}
    return {"detectors": {"__all__": of_detector}, "ranking": ranking}


def read_performance(run: Audit) -> dict[str, OverallPerformance]:
    """Read each detector's overall performance, or work it out if the record is from before it."""
    return {
        each.name: each.fitness or assess_performance(run.study(), each.name)
        for each in run.record.detectors
    }
