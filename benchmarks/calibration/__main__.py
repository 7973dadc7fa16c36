"""Print the calibration tables of the manual. Exits 1 if a target is missed."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks.calibration import confounded, group_limits, intervals, points, textbook
from benchmarks.calibration.causes import QUESTIONS, Question
from benchmarks.calibration.challenge_tables import CHALLENGES
from benchmarks.calibration.choices import CHOICES, Choice
from benchmarks.calibration.designs import DESIGNS
from benchmarks.calibration.log_tables import LOGS, LogWorld
from benchmarks.calibration.planned_limits import PLANNED, PlannedSet
from benchmarks.calibration.unseen_tables import UNSEEN
from benchmarks.calibration.worlds import TABLES, World

MOST_FALSE_ALARMS = 0.07
LEAST_COVERAGE = 0.92
LEAST_COVERAGE_AT_POINTS = 0.93
TRIALS_A_JOB = 10
TEXTBOOK_DESIGNS = ("DFDC preview", "few people", "very uneven videos", "rare errors")
Counted = World | Choice | Question | LogWorld | PlannedSet
SHARES: dict[str, Mapping[str, Sequence[Counted]]] = {
    "verdicts": TABLES,
    "challenges": CHALLENGES,
    "unseen": UNSEEN,
    "choices": CHOICES,
    "causes": QUESTIONS,
    "logs": LOGS,
    "planned": PLANNED,
}


def main() -> None:
    parts: dict[str, Callable[[Executor, int, str], Iterable[str]]] = {
        **{part: partial(_shares, part) for part in SHARES},
        "intervals": _intervals,
        "points": _points,
        "textbook": _textbook,
        "limits": _limits,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="default: all")
    parser.add_argument("--only", default="", help="the worlds or designs with this in their name")
    parser.add_argument("--audits", type=int, default=1000, help="for each figure")
    parser.add_argument("--jobs", type=int, default=None, help="default: every core")
    options = parser.parse_args()
    misses: list[str] = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in options.part or parts:
            misses += parts[name](pool, options.audits, options.only)
    print("\n" + ("\n".join(misses) or "Every target is met."))
    sys.exit(bool(misses))


def _shares(part: str, pool: Executor, audits: int, only: str) -> Iterator[str]:
    for title, worlds in SHARES[part].items():
        _start_table(title, "Share", "Trials", "Target")
        for number, world in enumerate(worlds):
            if only not in f"{title}: {world.name}":
                continue
            if world.needs_real_scores and not confounded.REAL_SCORES.exists():
                _row(world.name, "not run without the real scores", "0", _target(world))
                continue
            cost = 4 if isinstance(world, World) and world.is_large else world.together
            trials = range(max(audits // cost, 1))
            jobs = [trials[start : start + TRIALS_A_JOB] for start in trials[::TRIALS_A_JOB]]
            share = sum(pool.map(partial(_count, part, title, number), jobs)) / len(trials)
            _row(world.name, f"{share:.1%}", str(len(trials)), _target(world))
            if not world.at_least <= share <= world.at_most:
                yield f"Missed, at {share:.1%}: {title}: {world.name}."


def _count(part: str, title: str, number: int, trials: range) -> float:
    """A worker looks its world up, since one with a lambda in it cannot be pickled."""
    return SHARES[part][title][number].count(trials)


def _intervals(pool: Executor, audits: int, only: str) -> Iterator[str]:
    alarms = "False alarms: all tests", "worst test", "per video, worst"
    _start_table("Design", *alarms, "Per-video tests fail it", "Coverage: all", "worst")
    names = [name for name in DESIGNS if only in name]
    study = partial(intervals.calibrate, fair=audits, biased=audits // 2)
    for name, found in zip(names, pool.map(study, [DESIGNS[n] for n in names]), strict=True):
        worst_alarms = max(found.false_alarms.shares(audits // 4).values())
        worst_coverage = min(found.coverage.shares(audits // 4).values())
        figures = (
            found.false_alarms.overall,
            worst_alarms,
            max(found.per_video_false_alarms.shares(audits // 4).values()),
            np.mean(found.per_video_accused),
            found.coverage.overall,
            worst_coverage,
        )
        _row(name, *(f"{figure:.1%}" for figure in figures))
        if worst_alarms > MOST_FALSE_ALARMS:
            yield f"Missed: a test has {worst_alarms:.1%} false alarms in {name}."
        if worst_coverage < LEAST_COVERAGE:
            yield f"Missed: an interval has {worst_coverage:.1%} coverage in {name}."


def _points(pool: Executor, audits: int, only: str) -> Iterator[str]:
    _start_table("Design", "Point", *points.KINDS)
    designs = {name: design for name, design in points.DESIGNS.items() if only in name}
    study = partial(points.measure_coverage, trials=audits)
    for name, found in zip(designs, pool.map(study, designs.values()), strict=True):
        for point in dict.fromkeys(point for point, _ in found):
            shares = (found.get((point, kind)) for kind in points.KINDS)
            _row(name, point, *("" if share is None else f"{share:.1%}" for share in shares))
        if (worst := min(found.values())) < LEAST_COVERAGE_AT_POINTS:
            yield f"Missed: an operating point's interval has {worst:.1%} coverage with {name}."


def _limits(pool: Executor, audits: int, only: str) -> Iterator[str]:
    for title, (tally, worlds) in group_limits.TABLES.items():
        names = [name for name in worlds if only in f"{title}: {name}"]
        study = partial(group_limits.calibrate, tally, audits=audits)
        for number, shares in enumerate(pool.map(study, [worlds[name] for name in names])):
            if not number:
                _start_table(title, *shares)
            _row(names[number], *(f"{share:.1%}" for share in shares.values()))
            for figure, share in shares.items():
                if not group_limits.meets_target(tally, figure, share):
                    yield f"Missed, at {share:.1%}: {title}: {names[number]}: {figure}."


def _textbook(pool: Executor, audits: int, only: str) -> list[str]:
    _start_table("A fair detector fails", *textbook.METHODS)
    names = [name for name in TEXTBOOK_DESIGNS if only in name]
    study = partial(textbook.fair_detector_fails, trials=audits)
    for name, shares in zip(names, pool.map(study, [DESIGNS[n] for n in names]), strict=True):
        _row(name, *(f"{share:.1%}" for share in shares.values()))
    return []


def _target(world: Counted) -> str:
    if world.at_least:
        return f"at least {100 * world.at_least:g}%"
    return f"at most {world.at_most:.0%}" if world.at_most < 1 else "none"


def _start_table(*headers: str) -> None:
    print()
    _row(*headers)
    print("|---" * len(headers) + "|")


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
