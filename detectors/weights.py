"""Finding published weight files: in a cache, or by a checked download."""

from __future__ import annotations

import hashlib
import logging
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import requests

from detectors.errors import DetectorError

log = logging.getLogger("evenface")

TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class PublishedFile:
    name: str
    url: str
    sha256: str


def cache_folder(detector: str) -> Path:
    root = os.environ.get("EVENFACE_CACHE") or platformdirs.user_cache_dir("evenface")
    return Path(root) / "weights" / detector


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(file: PublishedFile, folder: Path) -> Path:
    """The file in `folder`, downloaded if it is not there. Its hash is checked either way."""
    path = folder / file.name
    if not path.exists():
        _download(file, path)
    elif sha256_of(path) != file.sha256:
        raise DetectorError(
            f"{path} is not the published file: its SHA-256 should be {file.sha256}. "
            f"Delete it to have it downloaded again, or get it from {file.url}"
        )
    return path


def _download(file: PublishedFile, path: Path) -> None:
    log.info("Downloading %s", file.url)
    advice = f"Get it from {file.url} and save it as {path}, or name a copy with --weights."
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The file gets its name only once it is whole and checked.
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            partial = Path(scratch) / path.name
            with requests.get(file.url, stream=True, timeout=TIMEOUT_SECONDS) as response:
                response.raise_for_status()
                with partial.open("wb") as out:
                    out.writelines(response.iter_content(1 << 20))
            if sha256_of(partial) != file.sha256:
                raise DetectorError(f"The download of {file.name} has the wrong SHA-256. {advice}")
            partial.replace(path)
    except OSError as error:
        raise DetectorError(
            f"Could not download {file.name} ({_cause(error)}). {advice}"
        ) from error


def _cause(error: OSError) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "no connection, or it broke off"
    return error.strerror or str(error)
