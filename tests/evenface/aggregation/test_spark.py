"""Spark gives what DuckDB gives. A master, its workers and their Java are all real."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

import evenface
from benchmarks.calibration.logs import by_country, unless_flagged
from evenface import InputError
from tests.support.cluster import wait_until
from tests.support.logs import GROUPS, make_log
from tests.support.proxy import free_port
from tests.support.spark import start_master

AS_IF_LARGE = """
import evenface.aggregation.entry, evenface.aggregation.sample, evenface.aggregation.spark_engine
evenface.aggregation.entry.MOST_ROWS_KEPT = 500
evenface.aggregation.sample.SAMPLED_VIDEOS = 1500
evenface.aggregation.sample.FOR_SMALL_GROUPS = 600
"""
COMMAND = "import sys; from evenface.cli.app import main; main(sys.argv[1:])"


def start(program, *arguments):
    """Each session is a process of its own, since Java cannot be started twice in one."""
    return subprocess.Popen(
        [sys.executable, "-c", AS_IF_LARGE + program, *map(str, arguments)],
        env=os.environ | {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def assert_alike(ours, theirs, place="record"):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), place
        for key in ours:
            assert_alike(ours[key], theirs[key], f"{place}.{key}")
    elif isinstance(ours, list):
        assert len(ours) == len(theirs), place
        for number, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_alike(*pair, f"{place}[{number}]")
    else:
        assert ours == (pytest.approx(theirs, abs=1e-6) if type(ours) is float else theirs), place


def assert_same_figures(*folders):
    records = [json.loads((folder / "record.json").read_text()) for folder in folders]
    assert records[0]["overview"]["reduction"]
    for part in ("overview", "detectors", "warnings"):
        assert_alike(*(record[part] for record in records), part)


@pytest.mark.slow
def test_two_workers_give_duckdbs_figures_though_one_is_killed_and_none_get_a_message(tmp_path):
    log = make_log(sampling_rate=unless_flagged(by_country(US=0.3, BR=0.3, NG=0.1)), weeks=2)
    log[["person", "country", "gender"]].drop_duplicates().to_csv(
        tmp_path / "people.csv", index=False
    )
    log = log.drop(columns=["country", "gender"]).assign(date=log["date"].dt.strftime("%F"))
    log.loc[::60, "score"] = np.nan
    pyarrow.parquet.write_to_dataset(pyarrow.Table.from_pandas(log), tmp_path / "log", ["date"])
    audit = ["audit", tmp_path / "log", "--labels", tmp_path / "people.csv", "--no-report"]
    audit += ["--group", GROUPS[0], "--group", GROUPS[1], "--target-fpr", 0.05]
    with start_master(tmp_path) as cluster:
        impatient = "evenface.aggregation.spark_engine.SECONDS_WITHOUT_WORKERS = 3\n" + COMMAND
        alone = start(impatient, *audit, "--out", tmp_path / "none", "--spark", cluster.url)
        assert "has had no worker for 3 seconds" in alone.communicate(timeout=120)[1]
        assert alone.returncode == 2

        (killed, work), _ = cluster.start_worker(), cluster.start_worker()
        running = start(COMMAND, *audit, "--out", tmp_path / "spark", "--spark", cluster.url)

        def holds_a_table():
            assert running.poll() is None, running.stderr.read()
            return any("Block rdd_" in each.read_text() for each in work.glob("*/*/stderr"))

        wait_until(holds_a_table, "the worker held a part of a table")
        killed.kill()
        said = running.communicate(timeout=400)[1]
        assert running.returncode == 0, said
        assert cluster.state()["aliveworkers"] == 1
    assert start(COMMAND, *audit, "--out", tmp_path / "duckdb").wait() == 0
    assert_same_figures(tmp_path / "spark", tmp_path / "duckdb")


ON_A_DATAFRAME = """
import sys, evenface
from pyspark.sql import SparkSession
folder = sys.argv[1]
settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
session.range(3).createTempView("people")
frame = session.read.csv(f"{folder}/log.csv", header=True, sep=";")
asked = {"groups": ["country=US"], "report": False, "scale": "logit"}
evenface.audit(frame, out=f"{folder}/spark", **asked)
evenface.audit(f"{folder}/log.csv", out=f"{folder}/duckdb", **asked)
small = evenface.audit(frame.limit(400), **asked)
assert small.equals(evenface.audit(frame.limit(400).toArrow().to_pandas(), **asked))
assert [each.name for each in session.catalog.listTables()] == ["people"]
assert session.conf.get("spark.sql.shuffle.partitions") == "200"
"""


@pytest.mark.slow
def test_a_dataframe_is_audited_in_its_own_session_which_is_left_as_it_was(tmp_path):
    log = make_log().drop(columns=["date", "sampling_rate"])
    log["score"] = np.log(log["score"] / (1 - log["score"])).round(2)
    log["body_id"] = log["person"].mask(log["label"] == "fake", log["person"].shift(1).bfill())
    log["method"] = pd.Series(np.where(log.index % 2, "swap", "sync")).where(log["label"] == "fake")
    log.rename(columns={"person": "face_id"}).to_csv(tmp_path / "log.csv", index=False, sep=";")
    running = start(ON_A_DATAFRAME, tmp_path)
    said = running.communicate(timeout=400)[1]
    assert running.returncode == 0, said
    assert_same_figures(tmp_path / "spark", tmp_path / "duckdb")


@pytest.mark.parametrize(
    ("master", "message"),
    [
        (f"spark://127.0.0.1:{free_port()}", "No Spark master answers"),
        ("7077", "is no Spark master"),
    ],
    ids=["closed port", "no address"],
)
def test_a_master_that_cannot_be_reached_is_refused_before_java_starts(master, message):
    with pytest.raises(InputError, match=message):
        evenface.audit(make_log(videos=100), spark=master)
    assert sys.modules["pyspark"].SparkContext._gateway is None
