"""Print the auditing table of docs/methods/performance.md: whole commands, against Fairlearn."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn import metrics
from scipy.special import expit

from benchmarks.memory import measured

RATES = ["--measure", "fpr_ratio", "--measure", "fnr_ratio", "--measure", "air", "--no-report"]
RESAMPLES = 1000
WORK = ("rates", "documents", "votes", "scale")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORK, default=WORK)
    options = parser.parse_args()
    print("| Work | Fairlearn | Evenface | Times as fast | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for work, videos, flags in (("rates", 50_000, RATES), ("documents", 5_000, [])):
            if work in options.work:
                table = _scores(videos)
                ours, gigabytes = _audit(table, folder, flags)
                theirs = _fairlearn(table)
                figures = (
                    f"{theirs:.0f} s | {ours:.1f} s | {theirs / ours:.1f} | {gigabytes:.1f} GB"
                )
                print(f"| {work}, {videos:,} videos | {figures} |", flush=True)
        if "votes" in options.work:
            _with_votes(_scores(50_000), folder)
        if "scale" in options.work:
            for videos in (1_000_000, 10_000_000):
                seconds, gigabytes = _audit(_scores(videos), folder, RATES)
                figures = f"| {seconds:.1f} s | | {gigabytes:.1f} GB"
                print(f"| rates, {videos:,} videos | {figures} |", flush=True)


def _scores(videos: int) -> pd.DataFrame:
    """People have 80 videos each, as in the DFDC preview, and every fake is a swap."""
    rng = np.random.default_rng(0)
    people = videos // 80
    race = pd.Categorical.from_codes(
        rng.choice(4, people, p=[0.6, 0.2, 0.1, 0.1]), pd.Index(list("ABCD"))
    )
    fake = rng.random(videos) < 0.75
    body = rng.integers(people, size=videos)
    face = np.where(fake, rng.integers(people, size=videos), body)
    logit = np.where(fake, 2.2, -2.5) + rng.normal(size=people)[face] + rng.normal(0, 1.5, videos)
    return pd.DataFrame(
        {
            "video": pd.Series(np.arange(videos)).astype("str") + ".mp4",
            "label": pd.Categorical.from_codes(fake.astype(int), pd.Index(["real", "fake"])),
            "score": expit(logit).round(6),
            "face_id": face,
            "body_id": body,
            "face_race": race[face],
            "body_race": race[body],
        }
    )


def _audit(table: pd.DataFrame, folder: Path, flags: list[str]) -> tuple[float, float]:
    table.to_csv(folder / "scores.csv", index=False)
    command = [sys.executable, "-m", "evenface", "audit", str(folder / "scores.csv")]
    return measured([*command, "--group", "race", "--out", str(folder / "run"), *flags])


def _with_votes(table: pd.DataFrame, folder: Path) -> None:
    """Time a full audit with stated labels, and with five scripted votes, a tenth at random."""
    rng = np.random.default_rng(1)
    people = table[["body_id", "body_race"]].drop_duplicates().set_axis(["person", "race"], axis=1)
    votes = people.merge(pd.DataFrame({"annotator": range(5)}), how="cross")
    at_random = rng.choice(people["race"].unique(), len(votes))
    value = votes.pop("race").mask(rng.random(len(votes)) < 0.1, at_random)
    bare = table.drop(columns=["face_race", "body_race"])
    for name, labels in (
        ("labels", people),
        ("votes", votes.assign(attribute="race", value=value)),
    ):
        labels.to_csv(folder / "labels.csv", index=False)
        seconds, gigabytes = _audit(bare, folder, ["--labels", str(folder / "labels.csv")])
        figures = f"| {seconds:.1f} s | | {gigabytes:.1f} GB"
        print(f"| documents, {len(table):,} videos, {name} | {figures} |", flush=True)


def _fairlearn(table: pd.DataFrame) -> float:
    """Three rates by face alone, on a table that is in memory already."""
    started = time.perf_counter()
    metrics.MetricFrame(
        metrics={
            "fpr": metrics.false_positive_rate,
            "fnr": metrics.false_negative_rate,
            "flagged": metrics.selection_rate,
        },
        y_true=(table["label"] == "fake").astype(int),
        y_pred=(table["score"] >= 0.5).astype(int),
        sensitive_features=table["face_race"].astype("str"),
        n_boot=RESAMPLES,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
