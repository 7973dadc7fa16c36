"""What MesoNet is, and where its weights are."""

from __future__ import annotations

import logging
from pathlib import Path

from detectors.builtin.spec import Spec, published_weights
from detectors.system.downloads import PublishedFile

log = logging.getLogger("evenface")

_URL = (
    "https://raw.githubusercontent.com/DariusAf/MesoNet/"
    "2144d56a30e48cdcac1976ff13a1c5cdc86376c6/weights"
)
FILES = {
    variant: PublishedFile(f"{variant}.h5", f"{_URL}/{variant}.h5", sha256)
    for variant, sha256 in {
        "Meso4_DF": "036ed30d04ffd9c7506f825b97c86aa64915f5818931da96817b169aad790af5",
        "Meso4_F2F": "bcfda015d217b9f8d6557693edbdf9f4e79cfd22672541968dd0e2954462b5d7",
        "MesoInception_DF": "234586d40058e76ef8b6f27ca4b63c06e31c2a5a69c0d8ba6f30b1468ab7bafa",
        "MesoInception_F2F": "d4533ac8a3197dc35c47405d23d99e888c1d0135e267e03540c7451feaccff3f",
    }.items()
}


def _locate(variant: str, weights: Path | None) -> list[Path]:
    # The authors publish four separate detectors, so a folder is never averaged.
    paths = published_weights("mesonet", FILES, variant, weights, most=1)
    if not variant and paths != [weights]:
        log.info("mesonet uses %s. Name another as in mesonet:Meso4_F2F.", paths[0].name)
    return paths


SPEC = Spec(
    about="MesoNet (Afchar et al. 2018)",
    identity="detectors.mesonet:MesoNet",
    factory="detectors.builtin.mesonet.model:MesoNet",
    version=1,
    files=tuple(file.name for file in FILES.values()),
    locate=_locate,
    is_small=True,
    authors="Darius Afchar, Vincent Nozick, Junichi Yamagishi and Isao Echizen, 2018",
    licence="Apache-2.0",
    source="https://github.com/DariusAf/MesoNet",
    method="A small convolutional network on the largest face in up to 30 frames.",
    training_data=(
        "For the DF weights, the authors' own collection of deepfakes. For the F2F weights, "
        "Face2Face videos of FaceForensics, the forerunner of FaceForensics++."
    ),
)
