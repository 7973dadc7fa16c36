"""A Ray cluster: one worker for each GPU, or else one for every few cores."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from detectors.errors import DetectorError
from detectors.recipe import Recipe
from detectors.running.jobs import Job, Outcomes, Readiness, Worker, WorkerSpec
from detectors.running.local import python_path, worker_environment
from detectors.system.cache import sha256_of
from detectors.system.extras import import_extra
from detectors.system.processes import with_import_path

log = logging.getLogger("evenface")

CORES_EACH = 4
MOST_RESTARTS = 3

LOCAL_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this keeps Ray on loopback.
    # Even with usage statistics off, a starting Ray asks cloud providers' metadata addresses where
    # it is. With a proxy that is no address, it cannot connect.
    "http_proxy": "none://",
    "no_proxy": "",
}


@contextmanager
def on_ray(address: str, device: str) -> Iterator[Cluster]:
    """Connect to Ray for the length of a `with` block.

    `local` starts a Ray for this run alone. A connection that the caller has made is kept.
    """
    quiet = {"RAY_USAGE_STATS_ENABLED": "0"} | (LOCAL_ENVIRONMENT if address == "local" else {})
    variables: dict[str, str] = {}
    if address == "local":
        variables |= with_import_path(python_path())
        for name in ("http_proxy", "no_proxy"):
            variables[name] = os.environ.get(name, os.environ.get(name.upper(), ""))
    with _with_variables(quiet):
        ray = import_extra("ray", "ray")
        if ours := not ray.is_initialized():
            _connect(ray, address)
    try:
        yield Cluster(ray, device, variables)
    finally:
        if ours:
            ray.shutdown()


class Cluster:
    def __init__(self, ray: ModuleType, device: str, variables: dict[str, str]) -> None:
        self._ray = ray
        self._variables = variables
        self._nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        has_gpus = any(node.get("GPU") for node in self._nodes)
        self.device = ("cuda" if has_gpus else "cpu") if device == "auto" else device

    def workers(self, recipes: tuple[Recipe, ...], jobs: int) -> list[Worker]:
        shares = []
        for node in self._nodes:
            cores = int(node.get("CPU", 0))
            count = int(node.get("GPU", 0)) if self.device == "cuda" else -(-cores // CORES_EACH)
            shares += [cores // count for _ in range(count) if cores >= count]
        if not shares:
            raise DetectorError(f"The cluster has no node to score on {self.device}. Add one.")
        log.info("Starting %d workers on Ray, as it has room for them.", len(shares[:jobs]))
        specs = (WorkerSpec.sized(recipes, self.device, cores, jobs) for cores in shares[:jobs])
        return [_Actor(self._ray, spec, self._variables) for spec in specs]


class _Actor:
    def __init__(self, ray: ModuleType, spec: WorkerSpec, variables: dict[str, str]) -> None:
        self.spec = spec
        self._ray = ray
        self._handle: Any = None
        self._kind = ray.remote(
            num_cpus=spec.cores,
            num_gpus=int(spec.device == "cuda"),
            max_concurrency=spec.lanes,
            runtime_env={"env_vars": worker_environment(spec.cores) | variables},
        )(EvenfaceWorker)

    def start(self) -> None:
        for _ in range(MOST_RESTARTS):
            self._handle = self._kind.remote()
            try:
                readiness: Readiness = self._ray.get(self._handle.start.remote(self.spec))
            except self._ray.exceptions.RayError as error:
                problem = (
                    f"A Ray worker cannot start: {str(error).strip().splitlines()[-1]} Install the "
                    "same Evenface on every node."
                )
                if self._handle is None:  # It was stopped meanwhile.
                    break
                self.stop()
            else:
                readiness.announce()
                return
        raise DetectorError(problem)

    def submit(self, job: Job) -> Future[Outcomes]:
        future: Future[Outcomes] = self._handle.score.remote(job).future()
        return future

    def stop(self) -> None:
        handle = self._handle
        self._handle = None
        if handle is not None and self._ray.is_initialized():
            with suppress(self._ray.exceptions.RayError):
                self._ray.kill(handle)


class EvenfaceWorker:
    """The actor. Ray shows this name in its lists of processes and actors."""

    def start(self, spec: WorkerSpec) -> Readiness:
        from detectors.running.scorer import Scorer

        for recipe in spec.recipes:
            for path, sha256 in zip(recipe.weights, recipe.weight_hashes, strict=True):
                if not path.is_file() or sha256_of(path) != sha256:
                    problem = f"A Ray worker has no {path}, or another. Put it on a shared path."
                    return Readiness(problem)
        self._scorer = Scorer(spec)
        return self._scorer.start_for_caller()

    def score(self, job: Job) -> Outcomes:
        return self._scorer.submit(job).result()


@contextmanager
def _with_variables(variables: dict[str, str]) -> Iterator[None]:
    """Set environment variables for a while. Ray takes these settings in no other way."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _connect(ray: ModuleType, address: str) -> None:
    options = {"include_dashboard": False} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise DetectorError(
            f"Cannot reach a Ray at {address}: {error} Give the address that `ray start --head` "
            "printed, or local."
        ) from error
