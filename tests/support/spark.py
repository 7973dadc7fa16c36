"""A real Spark master with two workers, on loopback."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pyspark

from detectors.system.processes import ProcessGroup
from tests.support.cluster import wait_until
from tests.support.proxy import free_port

SPARK_CLASS = Path(pyspark.__file__).parent / "bin/spark-class"


class Cluster:
    def __init__(self, folder, cleanup):
        self._folder, self._cleanup = folder, cleanup
        port, self._page = free_port(), free_port()
        self.url = f"spark://127.0.0.1:{port}"
        self._start("master.Master", "--port", port, "--webui-port", self._page)
        wait_until(self.state, "the master answered")

    def start_worker(self):
        own = ["--cores", 1, "--memory", "1g", "--webui-port", free_port()]
        work = self._folder / f"worker-{len(self.state()['workers'])}"
        before = self.state()["aliveworkers"]
        worker = self._start("worker.Worker", *own, "--work-dir", work, self.url)
        wait_until(lambda: self.state()["aliveworkers"] > before, "a worker joined")
        return worker, work

    def state(self):
        try:
            page = build_opener(ProxyHandler({})).open(
                f"http://127.0.0.1:{self._page}/json/", None, 5
            )
            return json.load(page)
        except (OSError, ValueError):
            return None

    def _start(self, kind, *arguments):
        variables = os.environ | {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": str(self._folder),
            "SPARK_HOME": str(SPARK_CLASS.parents[1]),
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",  # These start sooner, and live briefly.
        }
        command = [
            SPARK_CLASS,
            f"org.apache.spark.deploy.{kind}",
            "--host",
            "127.0.0.1",
            *arguments,
        ]
        group = ProcessGroup(
            list(map(str, command)),
            env=variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._cleanup.callback(group.kill)
        return group


@contextmanager
def start_master(folder):
    with ExitStack() as cleanup:
        yield Cluster(folder, cleanup)
