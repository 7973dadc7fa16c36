from collections import Counter
from concurrent.futures import Future
from pathlib import Path

from detectors.outcome import Outcome, Status
from detectors.running.jobs import Job, Unfit, WorkerSpec
from detectors.running.local import ThisMachine
from detectors.running.supervisor import supervised


class Scripted:
    """It is lost whenever the detector `weak` gets a video whose number ends in 7."""

    spec = WorkerSpec((), "cpu", cores=3, lanes=3)

    def start(self):
        self.lost = False

    def submit(self, job):
        future = Future()
        self.lost |= job.path.name.endswith("7") and "weak" in job.detectors
        if self.lost:
            future.set_exception(ChildProcessError())
        else:
            future.set_result(dict.fromkeys(job.detectors, Outcome(Status.OK, 0.1)))
        return future

    def stop(self):
        pass


def test_with_several_workers_every_outcome_comes_once_and_only_the_culprits_fail():
    jobs = [Job(Path(str(number)), ("weak", "sound")) for number in range(200)]
    results = supervised([Scripted() for _ in range(4)], jobs, timeout=60)
    seen = Counter(
        (job.path.name, key, outcome.status)
        for job, found in results
        for key, outcome in found.items()
    )
    assert (len(seen), set(seen.values())) == (400, {1})
    failed = {(name, key) for name, key, status in seen if status is Status.ERROR}
    assert failed == {(str(number), "weak") for number in range(7, 200, 10)}


def test_every_gpu_gets_a_worker_and_a_share_of_the_cores(monkeypatch):
    monkeypatch.setattr("detectors.running.local.gpu_count", lambda: 2)
    monkeypatch.setattr("detectors.running.local.usable_cores", lambda: 8)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,3")
    monkeypatch.delenv("EVENFACE_IN_PROCESS")
    specs = [worker.spec for worker in ThisMachine("auto").workers((), jobs=100)]
    assert [(spec.gpu, spec.cores) for spec in specs] == [("5", 4), ("3", 4)]


class Blind(Scripted):
    def submit(self, job):
        future = Future()
        future.set_exception(Unfit())
        return future


def test_an_unfit_worker_costs_no_video_and_one_that_comes_later_does_the_work():
    jobs = [Job(Path(str(number)), ("sound",)) for number in range(20)]
    later = [[Scripted()]]
    results = supervised([Blind()], jobs, 60, lambda: later.pop() if later else [])
    seen = [(job, found["sound"].status) for job, found in results]
    assert Counter(seen) == Counter((job, Status.OK) for job in jobs)
