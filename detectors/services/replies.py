"""What a service's reply says of a video."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

import jmespath
import numpy as np
from numpy.typing import NDArray

from detectors.errors import DetectorError
from detectors.outcome import Outcome, Status
from detectors.scales import from_0_to_1
from detectors.services.declaration import Http

_POOLS: dict[str, Callable[[NDArray[np.float64]], float]] = {
    "mean": np.mean,
    "median": np.median,
    "max": np.max,
}


def value_at(place: str | None, reply: str) -> Any:
    """Look a place up in a reply. None if nothing is there, or no place is declared."""
    try:
        return jmespath.search(place, json.loads(reply)) if place else None
    except jmespath.exceptions.JMESPathTypeError:  # A function was given a part that is absent.
        return None
    except jmespath.exceptions.JMESPathError as error:
        raise DetectorError(f"{place!r} is not valid JMESPath: {error}. Correct it.") from None


def outcome_of(reply: str, service: Http) -> Outcome:
    if value_at(service.failed, reply):
        return Outcome(Status.ERROR, detail=f"the service failed: {reply[:200]}")
    try:
        if value_at(service.no_answer, reply):
            return Outcome(Status.NO_FACE, detail="the service gave no answer")
        found = value_at(service.score, reply)
        stated = np.fromiter(_numbers(found), np.float64)
    except (ValueError, TypeError, RecursionError) as error:
        return Outcome(Status.ERROR, detail=f"the reply has no number at {service.score}: {error}")
    if len(stated) == 0:
        return Outcome(
            Status.ERROR,
            detail=f"the reply has nothing at {service.score}. Correct score, or if this is how "
            f"the service declines, say so with no_answer. It begins {reply[:200]}",
        )
    scores = stated if isinstance(found, bool) else from_0_to_1(stated, service.scale)
    if len(outside := stated[~((scores >= 0) & (scores <= 1))]):
        return Outcome(
            Status.ERROR,
            detail=f"the score {outside[0]:g} is outside the scale {service.scale}. State the "
            'right one, as in scale = "0:100"',
        )
    pooled = float(_POOLS[service.pool](scores))
    return Outcome(Status.OK, pooled, faces=len(scores) if isinstance(found, list) else None)


def _numbers(found: Any) -> Iterator[float]:
    if isinstance(found, list):
        for each in found:
            yield from _numbers(each)
    elif found is not None:
        yield float(found)
