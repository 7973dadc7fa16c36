"""Whether the rows are an uneven sample, whose plain rates would be wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from audit.inputs.data import AuditData
from evenface.readers.doubts import Choice, Doubt
from evenface.readers.formats.cells import parse_numbers

_CHANCE = re.compile(r"(sampl\w*|inclusion|selection|review)_(rate|prob\w*|fraction)")
_WEIGHT = re.compile(r"((sampl\w*|survey|design|row|ipw)_)?weights?")


def question_weights(data: AuditData, unused: Sequence[str]) -> Iterator[Doubt]:
    found = []
    for name in unused:
        if _CHANCE.fullmatch(name) or _WEIGHT.fullmatch(name):
            numbers = parse_numbers(data.videos[name])
            # The sampling rate of sound is in the thousands.
            if numbers.nunique() > 1 and (_WEIGHT.fullmatch(name) or numbers.max() <= 1):
                found.append(name)
    if found:
        yield Doubt(
            f"The rows differ in {' and '.join(found)}, as they do where some videos were more "
            "likely to be labelled than others. Evenface cannot weight videos, and the plain rates "
            "of such a sample can invent a gap or hide one. Audit a sample in which every video "
            "had the same chance.",
            [Choice("If that is about something else", [("ignore", name) for name in found])],
        )
