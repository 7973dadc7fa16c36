import gc
import os
import signal
from pathlib import Path

import pytest

from detectors.running.local import worker_environment
from evenface.cli.app import main
from tests.support.formats import use_stand_ins

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The workers already fill the cores.

gc.set_threshold(100_000)  # As the installed command does.

# A shell's background jobs ignore Ctrl-C and pass that on, which would defeat the tests of it.
signal.signal(signal.SIGINT, signal.default_int_handler)

LONGEST_FILES = (
    "test_calibration.py",
    "test_demo.py",
    "test_spark.py",
    "test_label_studio.py",
    "test_journeys.py",
    "test_parity.py",
    "test_diagnosis.py",
    "test_own_documents.py",
    "test_cluster.py",
)


def pytest_addoption(parser):
    parser.addoption("--all-formats", action="store_true", help="render real files in every test")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Most tests score in their own process, so it gets the allocator of a scoring worker."""
    os.environ.update(worker_environment(cores=1) | dict(os.environ))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """This is a hook and no fixture, so that it holds for the fixtures of a whole file too."""
    with pytest.MonkeyPatch.context() as patch:
        if not (item.get_closest_marker("all_formats") or item.config.getoption("all_formats")):
            use_stand_ins(patch)
        return (yield)


def pytest_collection_modifyitems(items):
    """Start with the longest tests, so that no core idles while another finishes one of them."""
    items.sort(
        key=lambda item: not (item.path.name in LONGEST_FILES and item.get_closest_marker("slow"))
    )


def pytest_collection_finish():
    """Imports leave millions of objects that last, which each full collection would visit."""
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")


@pytest.fixture(scope="session")
def shared():
    """Real portraits, clips, weights and scores, which are not ours to commit."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the folder of real data, ../shared, is absent")
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENFACE_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    """A worker takes seconds to load torch. Tests of workers take this variable out again."""
    monkeypatch.setenv("EVENFACE_IN_PROCESS", "1")


@pytest.fixture
def cli(capsys):
    """Run a command in this process; give its exit status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return stop.value.code, out, err

    return run
