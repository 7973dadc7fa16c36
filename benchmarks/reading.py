"""Count how many clean score tables the checks of the reading stop, or read another way."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from audit.inputs.policy import DEFAULT_THRESHOLD, Attribute, Policy
from audit.stats.arrays import Bools, Floats
from evenface.readers.audit_data import DataReader
from evenface.readers.reading import settle_reading


def make_clean(seed: int) -> pd.DataFrame:
    """Make a table that means what it says, of any size, accuracy, saturation and rounding."""
    rng = np.random.default_rng(seed)
    people, each = rng.choice([6, 12, 30, 100, 400]), rng.choice([1, 2, 5, 12])
    person = np.repeat(np.arange(people), 2 * each)
    rows = len(person)
    fake = rng.random(rows) < rng.choice([0.15, 0.5, 0.5, 0.85])
    fake[:2] = False, True
    group = rng.permutation(np.arange(people) % rng.choice([2, 3, 5]))[person]
    accuracy = rng.choice([0, 0.3, 1, 2, 4, 8])
    logit = np.where(fake, accuracy, -accuracy) + rng.choice([0, 1]) * (group == 0)
    logit = logit + rng.choice([0, 1]) * rng.normal(0, 1, people)[person] + rng.normal(0, 1.3, rows)
    score = _write_scores(rng, expit(logit * rng.choice([0.5, 1, 1, 3, 10])), fake)
    table = pd.DataFrame(
        {
            "video": [f"{name:x}.mp4" for name in rng.choice(2**40, rows, replace=False)],
            "label": np.where(fake, "fake", "real"),
            "score": score,
            "person": [f"p{number}" for number in person],
            "race": np.take(["Asian", "Black", "White", "Latino", "Other"], group),
        }
    )
    harmless: dict[str, Any] = {
        "duration": rng.uniform(2, 60, rows).round(1),
        "fps": rng.choice([24, 25, 30], rows),
        "glasses": rng.integers(2, size=people)[person],
        "has_audio": rng.random(rows) < 0.8,
        "num_faces": rng.integers(1, 4, rows),
        "camera": rng.choice(list("abcdefgh"), rows),
        "sampling_rate": rng.choice([16000, 44100], rows),
        "notes": np.where(rng.random(rows) < 0.05, "checked", ""),
        "kind": table["label"],
        "attack": np.where(fake, rng.choice(["swap", "puppet"], rows), "-"),
        "prediction": np.where(score >= 0.5, "fake", "real"),
        "correct": (score >= 0.5) == fake,
        "percent": (100 * score).round(),
        "p_real": 1 - score,
        "race_code": group,
        "threshold": np.full(rows, 0.5),
        "method": np.where(fake, rng.choice(["faceswap", "wav2lip"], rows), "original"),
        "batch": np.arange(rows) // 7 % 3,
    }
    table = table.assign(**{k: v for k, v in harmless.items() if rng.random() < 0.4})
    return table.drop(columns="person") if rng.random() < 0.25 else table


def _write_scores(rng: np.random.Generator, score: Floats, fake: Bools) -> Floats:
    ways: list[Callable[[], Floats]] = [
        lambda: score,
        lambda: score.round(rng.choice([1, 2, 3, 4])),
        lambda: score.astype(np.float32).astype(float),
        lambda: score.astype(np.float16).astype(float),
        lambda: score.clip(0.01, 0.99),
        lambda: score.clip(0.05, 0.95).round(2),
        lambda: (1.4 * score - 0.2).clip(0, 1),
        lambda: np.where(rng.random(len(score)) < 0.3, score.round(), score),
        lambda: np.where(rng.random(len(score)) < 0.3, fake, score),
        lambda: (score >= 0.5).astype(float),
        lambda: rng.binomial(5, score) / 5,
        lambda: rng.binomial(frames := rng.integers(8, 33, len(score)), score) / frames,
    ]
    return ways[rng.integers(len(ways))]()


def list_objections(seed: int) -> list[str]:
    """List all that the checks make of one clean table, which should be nothing."""
    reader, policy = DataReader(), Policy(attributes={"race": Attribute()})
    data = reader.read_audit_data(make_clean(seed), policy, truth=None, labels=None, votes=None)
    settled = settle_reading(reader, data, policy)
    moved = set(settled.policy.thresholds.values()) - {DEFAULT_THRESHOLD}
    others = [moved, settled.reading.likely_person]
    return [doubt.evidence for doubt in settled.doubts] + [str(each) for each in others if each]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=10_000, help="the first seed")
    parser.add_argument("--tables", type=int, default=2_000)
    options = parser.parse_args()
    stopped = 0
    for seed in range(options.first, options.first + options.tables):
        if objections := list_objections(seed):
            stopped += 1
            print(seed, *objections, flush=True)
    print(f"{stopped:,} of {options.tables:,} clean tables were stopped or read another way.")


if __name__ == "__main__":
    main()
