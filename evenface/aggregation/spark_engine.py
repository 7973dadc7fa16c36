"""Spark: a master that the user names, or the session of their DataFrame."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import socket
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address
from typing import Any

import pandas as pd
import pyarrow

from detectors.system.extras import import_extra
from evenface.aggregation.engine import Engine, Files, NotInPlace, Source
from evenface.errors import InputError

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 60
ROWS_A_PARTITION = 4_000_000

_FOR_THE_AUDIT = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    "spark.sql.csv.parser.columnPruning.enabled": "false",  # It would hide a cell too many.
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.autoBroadcastJoinThreshold": "100m",  # A million people, sooner than every row.
    "spark.sql.files.maxPartitionBytes": "1g",  # A task merges more of a person's rows.
    "spark.sql.broadcastTimeout": "86400",
    "spark.sql.shuffle.partitions": "4",
}
_TABLE = re.compile(r"\b(FROM|JOIN) ([a-z_]+)\b")


def is_spark_frame(source: object) -> bool:
    return type(source).__module__.startswith("pyspark.") and hasattr(source, "sparkSession")


@contextmanager
def start_spark(master: str | None, frame: Any = None) -> Iterator[Engine]:
    """Work in the DataFrame's session, or else in one on this master, and leave it as it was."""
    errors = import_extra("pyspark.errors", "spark")
    failures = errors.PySparkException, import_extra("py4j.protocol", "spark").Py4JError
    with ExitStack() as stack, warnings.catch_warnings():
        # Only Arrow's tables go to Spark and back, so it never meets pandas.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        try:
            session = frame.sparkSession if frame is not None else _connect(str(master), stack)
            engine = _Spark(session, stack)
        except failures as error:
            raise InputError(
                f"Spark did not start on {master}: {_shorten(error)}. It needs Java 17 or later, "
                "and a master of the same version as pyspark."
            ) from error
        try:
            yield engine
        except failures as error:
            if engine.lost_its_workers.is_set():
                raise InputError(
                    f"Spark at {master} has had no worker for {SECONDS_WITHOUT_WORKERS} seconds. "
                    "Start one, or free those that other applications hold, and audit again."
                ) from error
            if "MALFORMED_RECORD" in str(error):
                raise NotInPlace("rows that do not fit its header") from error
            raise InputError(
                f"Spark failed: {_shorten(error)}. Every worker must see the files at the same "
                "paths. Its logs say more."
            ) from error


def _shorten(error: Exception) -> str:
    lines = [line.strip(": ") for line in str(error).splitlines() if line.strip()]
    said = next((line for line in lines if "An error occurred while" not in line), "no reason")
    return said[:300].rstrip(".")


def _connect(master: str, stack: ExitStack) -> Any:
    sessions = import_extra("pyspark.sql", "spark").SparkSession
    if (running := sessions.getActiveSession()) is not None:
        if running.conf.get("spark.master") != master:
            raise InputError(
                f"This process has a Spark session on {running.conf.get('spark.master')}, and can "
                f"have no other. Stop it, or name that master in place of {master}."
            )
        return running
    is_on_this_machine = _reach_master(master)
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise InputError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings["spark.log.level"] = "OFF"
    settings["spark.driver.memory"] = os.environ.get("SPARK_DRIVER_MEMORY", "3g")
    if is_on_this_machine:
        settings |= dict.fromkeys(["spark.driver.host", "spark.driver.bindAddress"], "127.0.0.1")
    builder = sessions.builder.master(master).appName("evenface").config(map=settings)
    session = builder.getOrCreate()
    stack.callback(session.stop)
    return session


def _reach_master(master: str) -> bool:
    """Fail at once on a master that does not answer. Say whether it is on this machine."""
    if re.fullmatch(r"local(\[[\d*, ]+\])?", master):
        return True
    if master == "yarn" or master.startswith("k8s://"):
        return False
    addresses = re.findall(r"(?:^spark://|,)\[?([^,\[\]]+?)\]?:(\d{1,5})(?=,|/?$)", master)
    if not addresses:
        raise InputError(f"{master!r} is no Spark master. Write spark://HOST:7077, or local[2].")
    for host, port in addresses:
        with (
            suppress(OSError, OverflowError),
            socket.create_connection((host, int(port)), SECONDS_TO_CONNECT) as link,
        ):
            return ip_address(link.getpeername()[0]).is_loopback
    raise InputError(
        f"No Spark master answers at {master}. Check that it is running, and its address. Without "
        "--spark, the log is read on this machine."
    )


class _Spark(Engine):
    def __init__(self, session: Any, stack: ExitStack) -> None:
        self._session = session
        self._stack = stack
        # The session may be the user's, with views of the same names.
        self._prefix = f"evenface_{secrets.token_hex(4)}_"
        self._views: set[str] = set()
        for key, value in _FOR_THE_AUDIT.items():
            stack.callback(session.conf.set, key, session.conf.get(key))
            session.conf.set(key, value)
        self.lost_its_workers = threading.Event()
        self._context = None
        with suppress(Exception):  # A session of Spark Connect has no context.
            self._context = session.sparkContext
        if self._context and self._context.master.startswith("spark://"):
            over = threading.Event()
            stack.callback(over.set)
            threading.Thread(target=self._watch_workers, args=(over,), daemon=True).start()

    def _watch_workers(self, over: threading.Event) -> None:
        """Cancel the work when no executor is left, since Spark would wait for one for ever."""
        assert self._context is not None
        last_seen = time.monotonic()
        with suppress(Exception):  # The session has ended, and its own error is on the way.
            while not over.wait(1):
                # Python has no public way to list executors. One of them is the driver.
                if len(self._context._jsc.sc().statusTracker().getExecutorInfos()) > 1:
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > SECONDS_WITHOUT_WORKERS:
                    self.lost_its_workers.set()
                    self._context.cancelAllJobs()

    def open(self, name: str, source: Source) -> list[str]:
        if isinstance(source, Files):
            frame = self._read(source)
        elif isinstance(source, pyarrow.Table):
            frame = self._session.createDataFrame(source)
        else:
            frame = source
        headings = list(frame.columns)
        if isinstance(source, Files):
            headings[: len(source.headings)] = source.headings
        self._register(name, frame.toDF(*(f"c{number}" for number in range(len(headings)))))
        return headings

    def _read(self, files: Files) -> Any:
        reader = self._session.read
        if files.partition_keys:
            reader = reader.option("basePath", f"file://{files.root.absolute()}")
        # Spark takes every path for a glob.
        paths = [re.sub(r"([\[\]{}*?])", r"\\\1", f"file://{p.absolute()}") for p in files.paths]
        if files.delimiter is None:
            return reader.parquet(*paths)
        schema = ", ".join(f"`column {number}` STRING" for number in range(len(files.headings)))
        return reader.csv(
            paths, schema, sep=files.delimiter, header=True, escape='"', mode="FAILFAST"
        )

    def _register(self, name: str, frame: Any) -> None:
        frame.createOrReplaceTempView(self._prefix + name)
        if name not in self._views:
            self._views.add(name)
            self._stack.callback(self._drop, name)

    def _drop(self, name: str) -> None:
        with suppress(Exception):  # With its master gone, the session has nothing left to free.
            self._session.catalog.dropTempView(self._prefix + name)

    def _run(self, query: str) -> Any:
        def rename(found: re.Match[str]) -> str:
            return f"{found[1]} {self._prefix}{found[2]}" if found[2] in self._views else found[0]

        return self._session.sql(_TABLE.sub(rename, query))

    def define(self, name: str, query: str) -> None:
        self._register(name, self._run(query))

    def keep(self, name: str, *queries: str) -> None:
        # A cache keeps its lineage, so what a lost worker held is worked out again.
        self._register(name, frame := self._run(" UNION ALL ".join(queries)).cache())
        frame.count()

    def put(self, name: str, table: pd.DataFrame) -> None:
        given = pyarrow.Table.from_pandas(table, preserve_index=False)
        self._register(name, self._session.createDataFrame(given))

    def fetch_arrow(self, query: str) -> pyarrow.Table:
        return self._run(query).toArrow()

    def expect_groups(self, groups: int) -> None:
        """Spark spills them to its workers' disks by itself."""

    def estimate_distinct(self, column: str) -> str:
        return "0"

    def find_repeated(self, query: str) -> list[int | None]:
        # Grouping before the shuffle would merge next to nothing.
        return super().find_repeated(f"SELECT * FROM ({query}) q DISTRIBUTE BY hashed")

    def expect_rows(self, rows: int) -> None:
        cores = self._context.defaultParallelism if self._context else 200
        self._session.conf.set("spark.sql.shuffle.partitions", max(rows // ROWS_A_PARTITION, cores))

    def hash(self, *expressions: str) -> str:
        # Spark's hash skips a null, so two columns could swap their values unseen.
        return f"xxhash64({', '.join(f'{each}, ({each}) IS NULL' for each in expressions)})"

    def from_hex(self, digits: str) -> str:
        return f"CAST(conv({digits}, 16, 10) AS BIGINT)"

    def quote(self, text: str) -> str:
        return f"CAST(X'{text.encode().hex()}' AS STRING)"

    def measure_progress(self) -> float | None:
        if self._context is None:
            return None
        tracker = self._context.statusTracker()
        stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
        tasks = sum(stage.numTasks for stage in stages)
        return sum(stage.numCompletedTasks for stage in stages) / tasks if tasks else None
