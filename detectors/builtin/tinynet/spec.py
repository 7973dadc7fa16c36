"""What tinynet is, and where its weights are."""

from __future__ import annotations

from pathlib import Path

from detectors.builtin.spec import Spec
from detectors.errors import DetectorError


def _locate(variant: str, weights: Path | None) -> list[Path]:
    if variant or weights is None or not weights.is_file():
        raise DetectorError(
            "tinynet has no published weights. Give it the file tinynet.pt that "
            "`evenface demo` trains and leaves in its workspace."
        )
    return [weights]


SPEC = Spec(
    about="the demo's own",
    identity="detectors.tinynet:load",
    factory="detectors.builtin.tinynet.model:load",
    version=1,
    locate=_locate,
    is_small=True,
    authors="Evenface's demo",
    licence="Apache-2.0",
    method="Three convolutions on the fine detail of two face crops.",
    training_data="The train split of the demo that made it.",
)
