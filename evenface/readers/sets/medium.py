"""Whether a set is of videos, of images or of voices, by its files' names."""

from __future__ import annotations

import pandas as pd

from audit.nouns import NOUNS, Medium, Nouns
from detectors.video.formats import MOVING_SUFFIXES, SOUND_TYPES, STILL_SUFFIXES


def infer_medium(names: pd.Series[str]) -> Medium:
    """Give `voice` if all are sound files, `image` if all are pictures, and otherwise `video`."""
    suffixes = names.str.replace(r"^.*\.", ".", regex=True).str.lower()
    if len(suffixes) and suffixes.isin(STILL_SUFFIXES).all():
        return "image"
    # A manifest may name a missing file without its suffix, or list a stray document.
    is_mostly_sound = 2 * suffixes.isin(list(SOUND_TYPES)).sum() > len(suffixes)
    has_pictures = suffixes.isin(STILL_SUFFIXES | MOVING_SUFFIXES).any()
    return "voice" if is_mostly_sound and not has_pictures else "video"


def infer_nouns(names: pd.Series[str]) -> Nouns:
    return NOUNS[infer_medium(names)]
