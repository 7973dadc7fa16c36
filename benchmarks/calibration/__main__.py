"""Print the calibration table of docs/methods.md. Exits 1 if a target is missed."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks.calibration.designs import DESIGNS
from benchmarks.calibration.study import Calibration, Cell, calibrate

MOST_FALSE_ALARMS = 0.07
MOST_ACCUSED = 0.05
LEAST_COVERAGE = 0.92
LEAST_POWER = 0.85
POWER_DESIGN = "DFDC preview"
"""The design for which the power target is set. Power follows the number of people."""

HEADER = """\
| Design | False alarms: all tests | worst test | per video, worst | Fair detector fails \
| per video | Coverage: all | worst | Planted bias found |
|---|---|---|---|---|---|---|---|---|"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS), metavar="DESIGN")
    parser.add_argument(
        "--audits", type=int, default=1000, help="of a fair detector; half as many of a biased one"
    )
    parser.add_argument("--jobs", type=int, default=None, help="default: every core")
    options = parser.parse_args()
    study = partial(calibrate, fair=options.audits, biased=options.audits // 2)
    print(HEADER)
    misses = []
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(study, [DESIGNS[name] for name in options.designs])
        for name, result in zip(options.designs, results, strict=True):
            misses += _report(name, result, at_least=options.audits // 4)
    print("\n" + ("\n".join(misses) or "Every target is met."))
    sys.exit(bool(misses))


def _report(name: str, result: Calibration, at_least: int) -> list[str]:
    alarms = result.false_alarms.shares(at_least)
    coverage = result.coverage.shares(at_least)
    accused = float(np.mean(result.accused))
    caught = float(np.mean(result.caught))
    figures = (
        result.false_alarms.overall,
        max(alarms.values()),
        max(result.per_video_false_alarms.shares(at_least).values()),
        accused,
        float(np.mean(result.per_video_accused)),
        result.coverage.overall,
        min(coverage.values()),
        caught,
    )
    print(f"| {name} | " + " | ".join(f"{figure:.1%}" for figure in figures) + " |", flush=True)
    misses = [f"false alarms {_at(c, s)}" for c, s in alarms.items() if s > MOST_FALSE_ALARMS]
    misses += [f"coverage {_at(c, s)}" for c, s in coverage.items() if s < LEAST_COVERAGE]
    if accused > MOST_ACCUSED:
        misses.append(f"a fair detector fails in {accused:.1%} of audits")
    if name == POWER_DESIGN and caught < LEAST_POWER:
        misses.append(f"the planted bias is found in {caught:.1%} of audits")
    return [f"Missed in {name}: {miss}" for miss in misses]


def _at(cell: Cell, share: float) -> str:
    return f"{share:.1%} for {cell[0]}, group {cell[1]}"


if __name__ == "__main__":
    main()
