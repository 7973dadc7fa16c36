"""What is known of the built-in detectors."""

from __future__ import annotations

from audit.record.provenance import DetectorFacts

_DFDC = "The training set of the Deepfake Detection Challenge (DFDC)."

KNOWN = {
    "selimsef": DetectorFacts(
        kind="selimsef",
        authors="Selim Seferbekov; first in the DFDC, 2020",
        licence="MIT",
        source="https://github.com/selimsef/dfdc_deepfake_challenge",
        method="EfficientNet-B7 classifiers on the faces that MTCNN finds in 32 frames.",
        training_data=_DFDC,
        trained_on=("DFDC",),
    ),
    "ntech": DetectorFacts(
        kind="ntech",
        authors="NTech Lab; third in the DFDC, 2020",
        licence="Apache-2.0",
        source="https://github.com/NTech-Lab/deepfake-detection-challenge",
        method="Two frame models and a sequence model on EfficientNet-B7, along DSFD's tracks.",
        training_data=_DFDC,
        trained_on=("DFDC",),
    ),
    "mesonet": DetectorFacts(
        kind="mesonet",
        authors="Darius Afchar, Vincent Nozick, Junichi Yamagishi and Isao Echizen, 2018",
        licence="Apache-2.0",
        source="https://github.com/DariusAf/MesoNet",
        method="A small convolutional network on the largest face in up to 30 frames.",
        training_data=(
            "For the DF weights, the authors' own collection of deepfakes. For the F2F weights, "
            "Face2Face videos of FaceForensics, the forerunner of FaceForensics++."
        ),
    ),
    "tinynet": DetectorFacts(
        kind="tinynet",
        authors="Evenface's demo",
        licence="Apache-2.0",
        method="Three convolutions on the fine detail of two face crops.",
        training_data="The train split of the demo that made it.",
    ),
}


def facts_of(kind: str) -> DetectorFacts:
    """`kind` may name a variant or a server too, as in `mesonet:Meso4_DF` or `fakefinder:ntech`."""
    known = (KNOWN[part] for part in kind.lower().split(":") if part in KNOWN)
    return next(known, DetectorFacts())
