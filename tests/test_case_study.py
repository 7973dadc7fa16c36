"""The case study's commands, on the authors' scores, give its output and its tables."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

from tests.support.manual import assert_printed, blocks, commands, read_page

pytestmark = pytest.mark.slow

PAGE = "tutorial/case-study"
DETECTORS = ("rawgat_mul", "rawgat_add", "ocsoftmax", "softmax")


@pytest.fixture(autouse=True)
def downloaded(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voice = shared / "data/voice"
    as_published = {
        "rawgat_mul": "rawgat_mul",
        "rawgat_add": "rawgat_add",
        "speakers": "ocsoftmax_2019_eval",
        "asvspoof5": "ocsoftmax_5_dev_real",
    }
    for name, source in as_published.items():
        Path(f"{name}.txt").write_bytes(gzip.decompress((voice / f"{source}.txt.gz").read_bytes()))
    joined = pd.read_csv(voice / "four-detectors.csv.gz")
    for name in ("ocsoftmax", "softmax"):
        table = joined[["video", "attack", "label", name]]
        table.to_csv(f"{name}.txt", sep=" ", header=False, index=False)


def run_example(cli, number):
    status, printed, _ = cli(*commands(PAGE)[number], "--no-report")
    assert status == 0
    assert_printed(blocks(PAGE, "text")[number], printed)


def test_one_detector(cli):
    run_example(cli, 0)


def test_four_detectors(cli):
    exec(blocks(PAGE, "python")[0], {})
    run_example(cli, 1)
    text = read_page(PAGE)
    results = pd.read_csv("voices/results.csv").query("primary and not subgroup")
    ratios = results[results["measure"].isin(["fpr_ratio", "fnr_ratio"])]
    assert len(ratios) == 8
    for row in ratios.itertuples():
        start = (
            f"| `{row.detector}` | {row.measure[:3].upper()} | {row.value:.2%} "
            f"| {row.reference_value:.2%} | {row.estimate:.2f} ({row.low:.2f} to {row.high:.2f}) | "
        )
        p_value, verdict, _ = text.partition(start)[2].split("|", 2)
        assert float(p_value) == pytest.approx(row.p_per_video, rel=0.25, abs=0)
        assert verdict.strip() == row.verdict
    points = pd.read_csv("voices/operating_points.csv")
    overall = points.query("rate == 'fnr' and group.isna() and method.isna()")
    missed = overall.pivot_table("value", "point", "detector")[list(DETECTORS)]
    for point, digits in (("eer", 2), ("fpr=0.01", 2), ("fpr=0.001", 1)):
        assert " | ".join(f"{share:.{digits}%}" for share in missed.loc[point]) in text


def test_the_intervals_on_asvspoof_5(cli):
    run_example(cli, 2)
    rates = pd.read_csv("asvspoof5/rates.csv").query("rate == 'fpr' and group.notna()")
    assert len(rates) == 2
    for row in rates.itertuples():
        assert f"| {row.low:.2%} to {row.high:.2%} |" in read_page(PAGE)
