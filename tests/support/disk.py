"""What is on the disk, and commands in processes of their own."""

import os
import shutil
import subprocess
import sys
import time


def contents(folder):
    """Every file, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def visible(folder):
    return {name: data for name, data in contents(folder).items() if "/." not in f"/{name}"}


def without_hidden_files(folder):
    """As after `cp -r folder/*`, a download or a mail."""
    for path in sorted(folder.rglob(".*"), reverse=True):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def with_crlf(folder):
    """As after a clone with `core.autocrlf`, which takes any file without a NUL for text."""
    for name, data in contents(folder).items():
        if b"\0" not in data:
            (folder / name).write_bytes(data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))


def refused(cli, folder, *arguments):
    """Run a command that must exit 2 and change nothing in `folder`. Return its message."""
    before = contents(folder)
    status, _, err = cli(*arguments)
    assert status == 2, err
    assert contents(folder) == before
    return err


def started(folder, *arguments, **variables):
    """Start the command line as a user does, with real worker processes."""
    return subprocess.Popen(
        [sys.executable, "-m", "evenface", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"EVENFACE_IN_PROCESS": ""} | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def script(path, text):
    """Write an executable Python program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{sys.executable}\n{text}")
    path.chmod(0o755)
    return path
