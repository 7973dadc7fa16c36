"""What a person should know about the files that were scored, beyond each one's status."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from audit.record.provenance import NoticeWithExample
from detectors.measurements.catalogue import MEASUREMENTS
from detectors.outcome import Outcome, Status
from detectors.video.formats import ANAMORPHIC, HDR

_AS_STORED = {
    HDR: "are HDR, and were scored unconverted, which is paler than a screen shows them",
    ANAMORPHIC: "are anamorphic, and were scored squeezed, as their pixels are stored",
}


def about_formats(formats: Mapping[str, str]) -> list[str]:
    """Name the videos that detectors see otherwise than people do. `formats` is by video."""
    notices: list[str] = []
    for trait, said in _AS_STORED.items():
        if videos := [video for video, form in formats.items() if trait in form.split(", ")]:
            statement = f"{len(videos):,} of {len(formats):,} videos {said}"
            notices.append(NoticeWithExample.of(statement, videos[0]))
    return notices


def about_measurements(table: pd.DataFrame) -> Iterator[str]:
    videos = table.drop_duplicates("video")
    for name, each in MEASUREMENTS.items():
        values = pd.to_numeric(videos.get(name, pd.Series(index=videos.index)), errors="coerce")
        if each.flags and len(flagged := videos["video"][values > each.flagged_over]):
            statement = f"{len(flagged):,} of {len(videos):,} videos {each.flags}"
            yield NoticeWithExample.of(statement, flagged.iloc[0])


def about_faces(outcomes: Mapping[str, Sequence[Outcome]]) -> Iterator[str]:
    for name, answers in outcomes.items():
        statuses = {outcome.status for outcome in answers}
        if Status.NO_FACE in statuses and Status.OK not in statuses:
            yield (
                f"No video had a face that {name} could find. Look at one of them: the pictures "
                "may be blank, very dark or on their side, or be crops that leave no margin."
            )
