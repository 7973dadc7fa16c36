"""Print the lowest declared version of each light dependency, as requirements for pip."""

import re
import tomllib
from pathlib import Path

# These only score videos. Auditing a table must work without them.
HEAVY = {
    "av",
    "facenet-pytorch",
    "h5py",
    "huggingface-hub",
    "onnx",
    "onnxruntime",
    "opencv-python-headless",
    "pi-heif",
    "safetensors",
    "timm",
    "torch",
    "torchvision",
}

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    name, *versions = re.split(r"[>=]=|,", requirement)
    if versions and name not in HEAVY:
        print(f"{name}=={versions[0]}")
