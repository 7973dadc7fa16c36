"""The weight files that the built-in detectors' authors released."""

from __future__ import annotations

from detectors.system.downloads import PublishedFile

_MESONET_URL = (
    "https://raw.githubusercontent.com/DariusAf/MesoNet/"
    "2144d56a30e48cdcac1976ff13a1c5cdc86376c6/weights"
)
MESONET = {
    variant: PublishedFile(f"{variant}.h5", f"{_MESONET_URL}/{variant}.h5", sha256)
    for variant, sha256 in {
        "Meso4_DF": "036ed30d04ffd9c7506f825b97c86aa64915f5818931da96817b169aad790af5",
        "Meso4_F2F": "bcfda015d217b9f8d6557693edbdf9f4e79cfd22672541968dd0e2954462b5d7",
        "MesoInception_DF": "234586d40058e76ef8b6f27ca4b63c06e31c2a5a69c0d8ba6f30b1468ab7bafa",
        "MesoInception_F2F": "d4533ac8a3197dc35c47405d23d99e888c1d0135e267e03540c7451feaccff3f",
    }.items()
}


def _selimsef_file(variant: str, sha256: str) -> PublishedFile:
    seed, epoch = variant.split("_")
    name = f"final_{seed}_DeepFakeClassifier_tf_efficientnet_b7_ns_0_{epoch}"
    release = "https://github.com/selimsef/dfdc_deepfake_challenge/releases/download/0.0.1"
    return PublishedFile(name, f"{release}/{name}", sha256)


# The author gives no hashes. These are the ones that the `forensix` package lists.
SELIMSEF = {
    variant: _selimsef_file(variant, sha256)
    for variant, sha256 in {
        "111_36": "9db77ab9318863e2f8ab287c8eb83c2232584b82dc2fb41f1d614ddd7900cccb",
        "555_19": "e2f0066a8ff036add2f5b418d2eba1051c2d2788f84168f00a85207f3b666e04",
        "777_29": "9fe4311d551a9cbaa1475dbcd6b15fccb31a1e17a8d63069e90a8899aef03b5c",
        "777_31": "00dd6cd9466cddfd7da7c333d8fecae81593307827093deaf4d7cdf704bc8bfa",
        "888_37": "d4a2bb4aefde59e045463ad469ed9660765beb086f65a09f9478ab060d403c7c",
        "888_40": "c1d326a6651011390efe602e42cb8228232d6d18a15c404cf85d7233482f6d6d",
        "999_23": "849036dc211387420412feb68c7451e98a948072b94e213e1104e2f2bf7791ad",
    }.items()
}

# The authors' own link is dead. IQT Labs republished the files, and no hash of them is known.
NTECH_ARCHIVE = PublishedFile(
    "ntech.tar.gz",
    "https://github.com/IQTLabs/FakeFinder/releases/download/weights/ntech.tar.gz",
    sha256=None,
)
NTECH = (
    "WIDERFace_DSFD_RES152.fp16.pth",
    "efficientnet-b7_ns_seq_aa-original-mstd0.5_100k_v4_cad79a/snapshot_100000.fp16.pth",
    "efficientnet-b7_ns_aa-original-mstd0.5_large_crop_100k_v4_cad79a/snapshot_100000.fp16.pth",
    "efficientnet-b7_ns_aa-original-mstd0.5_re_100k_v4_cad79a/snapshot_100000.fp16.pth",
)
"""The face detector and the sequence, large-crop and `re` models. Only its folder tells the last
two apart."""
