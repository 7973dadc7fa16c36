"""The HTTP API of a running FakeFinder (IQT Labs). It loads no torch."""

from __future__ import annotations

import json
from typing import Any

from detectors.errors import DetectorError
from detectors.system.downloads import TIMEOUT_SECONDS
from detectors.system.exchange import exchange

MODELS = ("selimsef", "eighteen", "medics", "ntech", "wm", "boken")


def list_models(url: str) -> list[str]:
    try:
        models: list[str] = call("GET", url, "fakefinder", TIMEOUT_SECONDS)["models"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise DetectorError(
            f"No FakeFinder API answers at {url}. Start it, and name its API (port 5000 as "
            "shipped) and not its web page."
        ) from error
    return models


def call(method: str, url: str, route: str, timeout: float, **body: Any) -> Any:
    address = f"{url.rstrip('/')}/{route}/"
    response = exchange(method, address, timeout, **body)
    if response.status != 200:
        raise OSError(f"FakeFinder answered {response.status}: {response.text[:200]}")
    return json.loads(response.content)
