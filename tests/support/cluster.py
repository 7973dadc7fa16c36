"""A real Ray on machines of our own: each has its own network, processes and scratch folder.

The network is a bridge with no route out, so nothing here can reach another host.
"""

import os
import secrets
import shlex
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

HEAD = "10.77.0.1"
ADDRESS = f"{HEAD}:6379"
_TOKEN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
RAY = str(Path(sys.executable).with_name("ray"))


def environment():
    without = ("EVENFACE_IN_PROCESS", "PYTEST_XDIST_WORKER")
    kept = {n: v for n, v in os.environ.items() if n not in without and "proxy" not in n.lower()}
    # With a proxy that is no address, Ray does not even try the clouds' metadata addresses.
    return kept | {"RAY_USAGE_STATS_ENABLED": "0", "http_proxy": "none://", **_TOKEN}


def wait_until(is_so, what, seconds=240):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline, f"it never happened that {what}"
        time.sleep(0.1)


class Machine:
    def __init__(self, network, number):
        self.address = f"10.77.0.{number}"
        self._log = network.folder / f"machine-{number}.log"
        space = network.add(number, self.address)
        # Its first process holds it, and all that runs in it ends with that one.
        script = "mount -t tmpfs none /dev/shm && echo up && exec sleep infinity"
        apart = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
        self._holder = subprocess.Popen(
            ["ip", "netns", "exec", space, *apart, "sh", "-c", script], stdout=subprocess.PIPE
        )
        network.cleanup.callback(self.kill)
        assert self._holder.stdout.readline() == b"up\n"
        holder = self._holder.pid
        self._first = Path(f"/proc/{holder}/task/{holder}/children").read_text().strip()

    def start(self, *command, **options):
        inside = ["nsenter", "--target", self._first, "--net", "--pid", "--mount"]
        variables = environment() | {"RAY_TMPDIR": "/dev/shm", "MACHINE": self.address}
        return subprocess.Popen([*inside, *map(str, command)], env=variables, text=True, **options)

    def shell(self, script):
        with self._log.open("a") as log:
            ended = self.start("sh", "-ec", script, stdout=log, stderr=log).wait(240)
        assert ended == 0, self._log.read_text()

    def start_ray(self, cores):
        joining = [f"--address={ADDRESS}"]
        if self.address == HEAD:
            joining = ["--head", "--include-dashboard=false", "--ray-client-server-port=10001"]
        sizes = [f"--num-cpus={cores}", "--num-gpus=0", "--object-store-memory=80000000"]
        self.shell(shlex.join([RAY, "start", *joining, *sizes, "--node-ip-address", self.address]))

    def kill(self):
        self._holder.kill()
        self._holder.wait()
        self._holder.stdout.close()


class Network:
    def __init__(self, folder, cleanup):
        self.folder = folder
        self.cleanup = cleanup
        self._name = f"evenface-{uuid.uuid4().hex[:8]}"
        self._count = 0
        self._switch = self._namespace("switch")
        _ip(f"-n {self._switch} link add name br0 up type bridge")

    def machine(self):
        self._count += 1
        return Machine(self, self._count)

    def add(self, number, address):
        space = self._namespace(number)
        _ip(f"-n {self._switch} link add port{number} type veth peer name eth0 netns {space}")
        _ip(f"-n {self._switch} link set port{number} master br0 up")
        _ip(f"-n {space} address add {address}/24 dev eth0")
        _ip(f"-n {space} link set eth0 up")
        _ip(f"-n {space} link set lo up")
        return space

    def _namespace(self, part):
        _ip(f"netns add {self._name}-{part}")
        self.cleanup.callback(_ip, f"netns delete {self._name}-{part}")
        return f"{self._name}-{part}"


@contextmanager
def own_network(folder):
    with ExitStack() as cleanup:
        yield Network(folder, cleanup)


def _ip(arguments):
    subprocess.run(["ip", *arguments.split()], check=True)
