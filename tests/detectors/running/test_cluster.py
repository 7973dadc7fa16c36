"""A Ray head and its nodes, each in a network namespace, and the installed command."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import evenface
from tests.support.clips import tinynet_weights
from tests.support.cluster import ADDRESS, HEAD, own_network, wait_until
from tests.support.matching import bare_folder, colour_embedder

pytestmark = pytest.mark.slow

EVENFACE = Path(sys.executable).with_name("evenface")

HELD = """
import os, time
from pathlib import Path

HERE = Path(__file__).parent

class Held:
    def score(self, path):
        (HERE / f"began-{os.environ.get('MACHINE')}").touch()
        while (HERE / "hold").exists():
            time.sleep(0.1)
        return path.stat().st_size % 100 / 100
"""

WHILE_ALL_IS_TAKEN = """
import sys, ray
from detectors.running import cluster
from evenface.cli.app import main

ray.init(sys.argv[-1])
group = ray.util.placement_group([{"CPU": 1}] * int(ray.cluster_resources()["CPU"]))
assert group.wait(60)
cluster.LONG_WAIT, cluster.PATIENCE = 1, 4
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    tools = all(map(shutil.which, ("ip", "unshare", "nsenter")))
    if not tools or os.geteuid() or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("making network namespaces takes root and iproute2")
    folder = tmp_path_factory.mktemp("cluster")
    bare_folder(folder / "videos", people=2)
    tinynet_weights(folder / "w.pt")
    (folder / "held.py").write_text(HELD)
    (folder / "audit.toml").write_text(
        'videos = "videos"\n[detectors.tinynet]\nweights = "w.pt"\n'
        '[detectors.held]\nkind = "python"\nobject = "held.py:Held"'
    )
    with own_network(folder) as network:
        head, first, second = (network.machine() for _ in range(3))
        head.start_ray(cores=0)
        first.start_ray(cores=1)
        second.start_ray(cores=1)
        yield SimpleNamespace(folder=folder, network=network, head=head, nodes=[first, second])


def start(site, machine, *arguments, program=(EVENFACE,), ray=ADDRESS):
    command = ["env", "-C", site.folder, *program, *arguments, "--ray", ray]
    return machine.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def ended(command, status=0):
    said, _ = command.communicate(timeout=300)
    assert command.returncode == status, said
    return said


def test_a_node_dies_and_another_joins_and_every_score_is_the_local_one(site):
    folder, (doomed, lasting) = site.folder, site.nodes
    (folder / "hold").touch()
    both = "--detector", "tinynet", "--detector", "held"
    scoring = start(site, site.head, "score", "videos", *both, "--out", "on-ray")

    def wait_for(node):
        began = (folder / f"began-{node.address}").exists
        wait_until(lambda: began() or scoring.poll() is not None, f"{node.address} began")
        assert began(), scoring.stdout.read()

    wait_for(doomed)
    wait_for(lasting)
    doomed.kill()
    added = site.network.machine()
    added.start_ray(cores=1)
    wait_for(added)
    site.nodes = [lasting, added]
    (folder / "hold").unlink()
    ended(scoring)

    with closing(sqlite3.connect(folder / "on-ray/evenface.sqlite")) as store:
        assert store.execute("SELECT count(*) FROM scores").fetchone() == (12,)
    local = evenface.score(
        folder / "videos", ["tinynet", "held"], workspace=folder, out=folder / "local"
    )
    assert set(local["status"]) == {"ok"}
    assert local["sharpness"].notna().all()
    assert (folder / "on-ray/scores.csv").read_text() == (folder / "local/scores.csv").read_text()


def test_from_outside_it_matches_through_rays_client_as_one_machine_does(site):
    folder, outside = site.folder, site.network.machine()
    embedder = colour_embedder(folder / "colours.onnx")
    arguments = "match", "videos", "--weights", embedder, "--distance", 0.2, "--out", "matched"
    impatient = "RAY_gcs_server_request_timeout_seconds=3", "RAY_NUM_REDIS_GET_RETRIES=2", EVENFACE
    refusal = ended(start(site, outside, *arguments, program=impatient), 2)
    assert "From another machine, give ray://" in refusal
    ended(start(site, outside, *arguments, ray=f"ray://{HEAD}:10001"))
    local = evenface.match(folder / "videos", weights=embedder, distance=0.2, out=folder / "here")
    assert 2 <= local.videos["face_id"].nunique() < len(local.videos)
    pd.testing.assert_frame_equal(
        *(pd.read_csv(folder / out / "manifest.csv") for out in ("matched", "here"))
    )


def test_nodes_that_cannot_see_the_videos_are_named(site):
    private = "/dev/shm/videos"  # Each machine has its own.
    site.head.shell(f"cp -r {site.folder}/videos {private}")
    said = ended(start(site, site.head, "measure", private, "--out", "unseen"), 2)
    assert "No node can score" in said
    assert f"It cannot see {private}/" in said


def test_a_cluster_with_no_room_says_so(site):
    program = sys.executable, "-c", WHILE_ALL_IS_TAKEN
    said = ended(start(site, site.head, "measure", "videos", "--out", "full", program=program), 2)
    assert "Waiting for room" in said
    assert "no room for a worker for 4 s" in said
