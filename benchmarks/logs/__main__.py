"""Print the manual's table of large logs: whole commands, against DuckDB's plain scan."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from fairlearn import metrics

import evenface
from benchmarks.logs.generate import write_log
from benchmarks.memory import measure_with_processor

MILLION = 1_000_000
SIZES = {"base": (100, 1), "people": (100, 10), "rows": (1000, 1)}
"""Millions of rows, and of people."""
SCAN = (
    "SELECT sum(strlen(video)), sum(strlen(person)), sum(strlen(country)), sum(strlen(gender)), "
    "sum(strlen(label)), sum(score) FROM read_parquet(?)"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the logs, at 19 GB a billion rows")
    work = [*SIZES, "spark", "arrays"]
    parser.add_argument("--work", nargs="+", choices=work, default=["base", "people", "arrays"])
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    options = parser.parse_args()
    print("| Log | Plain scan | Audit | Times the scan | On the clock | Peak memory | NG's ratio |")
    print("|---" * 7 + "|")
    for name in options.work:
        if name == "arrays":
            _compare_with_metric_frame()
            continue
        rows, people = (MILLION * n // options.shrink for n in SIZES.get(name, SIZES["rows"]))
        log = write_log(options.folder / f"{rows}-rows-{people}-people", rows, people)
        flags = ["--spark", "local[*]"] if name == "spark" else []
        print(f"| {rows:,} rows of {people:,} people {' '.join(flags)} | {_audit(log, flags)} |")


def _audit(log: Path, flags: list[str]) -> str:
    scans = []
    for _ in range(2):  # The first may wait for the disk.
        started = time.process_time()
        duckdb.execute(SCAN, [str(log / "*.parquet")]).fetchall()
        scans.append(time.process_time() - started)
    with tempfile.TemporaryDirectory() as out:
        groups = ["--group", "country=US", "--group", "gender"]
        command = [sys.executable, "-m", "evenface", "audit", str(log), *groups, "--out", out]
        seconds, gigabytes, spent = measure_with_processor([*command, *flags])
        results = evenface.load_run(out).results()
    row = results[(results["group"] == "NG") & (results["measure"] == "fpr_ratio")].iloc[0]
    work = f"{spent:.0f} s | {spent / min(scans):.1f}"
    ratio = f"{row['estimate']:.6f} ({row['low']:.6f} to {row['high']:.6f})"
    return f"{min(scans):.1f} s | {work} | {seconds:.0f} s | {gigabytes:.1f} GB | {ratio}"


def _compare_with_metric_frame(rows: int = 100_000) -> None:
    rng = np.random.default_rng(0)
    person = rng.integers(rows // 20, size=rows)
    groups = pd.Series(np.array(list("ABCD"))[person % 4])
    fake = rng.integers(2, size=rows)
    scores = 1 / (1 + np.exp(1 - 2 * fake + rng.normal(size=rows)))
    rates = {"fpr": metrics.false_positive_rate, "fnr": metrics.false_negative_rate}
    rates["flagged"] = metrics.selection_rate
    work: dict[str, Callable[[], object]] = {
        "group_rates, nine rates with intervals": lambda: evenface.group_rates(
            fake, scores, sensitive_features=groups, person=person
        ),
        "MetricFrame, three rates without": lambda: metrics.MetricFrame(
            metrics=rates, y_true=fake, y_pred=(scores >= 0.5) * 1, sensitive_features=groups
        ),
    }
    for name, run in work.items():
        times = []
        for _ in range(4):
            started = time.perf_counter()
            run()
            times.append(time.perf_counter() - started)
        print(f"{name}, on {rows:,} rows: {min(times):.2f} s")


if __name__ == "__main__":
    main()
