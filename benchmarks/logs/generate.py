"""Writing a log of any size, with a known truth, as a folder of Parquet files."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.compute
import pyarrow.parquet
from numpy.typing import NDArray
from scipy import special

ROWS_A_FILE = 2_000_000
COUNTRIES = {"US": 0.4, "BR": 0.3, "NG": 0.2, "IS": 0.1}
GENDERS = ("female", "male")
FPR = {"US": 0.02, "BR": 0.02, "NG": 0.04, "IS": 0.02}
TPR = 0.9
SHARE_FAKE = 0.05
PERSON_SHARE = 0.1
"""The share of a real video's variance that is its person's."""


def write_log(folder: Path, rows: int, people: int, *, seed: int = 0) -> Path:
    """Write the log, unless it is there. NG's real videos are flagged twice as often."""
    done = folder / "_SUCCESS"
    if done.exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    country = rng.choice(len(COUNTRIES), people, p=list(COUNTRIES.values()))
    gender = rng.integers(len(GENDERS), size=people)
    usual = special.ndtri(list(FPR.values()))[country]
    usual += np.sqrt(PERSON_SHARE) * rng.normal(size=people)
    for start in range(0, rows, ROWS_A_FILE):
        count = min(ROWS_A_FILE, rows - start)
        person = rng.integers(people, size=count)
        fake = rng.random(count) < SHARE_FAKE
        noise = rng.normal(size=count)
        of_real = usual[person] + np.sqrt(1 - PERSON_SHARE) * noise
        logit = 1.5 * np.where(fake, special.ndtri(TPR) + noise, of_real)
        columns = {
            "video": _number("v", np.arange(start, start + count)),
            "person": _number("u", person),
            "country": pyarrow.array(list(COUNTRIES)).take(country[person]),
            "gender": pyarrow.array(GENDERS).take(gender[person]),
            "label": pyarrow.array(["real", "fake"]).take(fake.astype(np.int8)),
            "score": special.expit(logit),
        }
        pyarrow.parquet.write_table(pyarrow.table(columns), folder / f"part-{start:011d}.parquet")
    done.touch()
    return folder


def _number(prefix: str, numbers: NDArray[np.int64]) -> pyarrow.Array:
    digits = pyarrow.array(numbers).cast(pyarrow.string())
    return pyarrow.compute.binary_join_element_wise(prefix, digits, "")
