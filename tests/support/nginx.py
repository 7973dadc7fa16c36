"""A real nginx on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    log_format short '$request_method $uri $status';
    access_log access.log short;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path unused;
    uwsgi_temp_path unused;
    scgi_temp_path unused;
    {servers}
}}
"""


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if found is None:
        pytest.skip(f"{name} is not on the PATH")
    return found


@contextmanager
def nginx(folder, port, servers):
    """Yield a function that lists the requests so far, as `METHOD PATH STATUS`."""
    folder.mkdir(exist_ok=True)
    (folder / "nginx.conf").write_text(CONFIG.format(servers=servers))
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    with subprocess.Popen(command) as process:
        try:
            while not listens(port):
                assert process.poll() is None, (folder / "error.log").read_text()
                time.sleep(0.05)
            yield lambda: (folder / "access.log").read_text().splitlines()
        finally:
            process.terminate()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def certificate(folder):
    """Make a self-signed certificate for loopback. Return its file and its key's."""
    files = folder / "loopback.pem", folder / "loopback.key"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *options.split(), "-out", files[0], "-keyout", files[1]]
    subprocess.run(command, check=True, capture_output=True)
    return files
