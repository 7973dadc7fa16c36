"""The one error that callers need to catch."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from audit.errors import AuditError
from detectors.errors import DetectorError
from labeling.errors import LabelingError


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause and the fix."""


@contextmanager
def as_input_errors() -> Iterator[None]:
    """The packages below cannot import `InputError`, so theirs are translated at the door."""
    try:
        yield
    except (AuditError, DetectorError, LabelingError) as error:
        raise InputError(str(error)) from error
