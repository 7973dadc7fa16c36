"""Print the figures on probes and causes in docs/methods/validation.md."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import tomlkit

import evenface
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.gap_lists import number_findings
from detectors.video.conditions import PROBES

TRIED = ["probe_smoother", "probe_dimmer", "probe_darker", "probe_lighter"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("portraits", type=Path, help="the folder of the London Set's people.csv")
    parser.add_argument("demo", type=Path, help="the workspace that `demo --portraits` made")
    parser.add_argument("weights", type=Path, help="MesoNet's Meso4_F2F.h5")
    options = parser.parse_args()
    clips = options.demo / "videos"
    real_clips = pd.read_csv(clips / "manifest.csv", dtype=str).query("label == 'real'")
    sets = {
        "Portraits": list_neutral_portraits(options.portraits),
        "Clips": real_clips.assign(video=[clips.absolute() / name for name in real_clips["video"]]),
    }
    for name, videos in sets.items():
        with tempfile.TemporaryDirectory() as scratch:
            shifts = measure_shifts(videos, options.weights, Path(scratch))
        print(name, shifts[["estimate", "low", "high"]].round(2), sep="\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        evenface.audit(
            options.demo / "scores.csv",
            labels=options.demo / "people.csv",
            groups="gender",
            out=scratch,
            report=False,
        )
        for finding in number_findings(evenface.load_run(scratch).record):
            print(CauseExplanation(finding).text)


def list_neutral_portraits(folder: Path) -> pd.DataFrame:
    people = pd.read_csv(folder / "people.csv", dtype=str).query("image.str.contains('neutral')")
    paths = [folder.absolute() / name for name in people["image"]]
    return people[["person"]].assign(video=paths, label="real")


def measure_shifts(videos: pd.DataFrame, weights: Path, workspace: Path) -> pd.DataFrame:
    """Give each probe's shift in MesoNet's logit, on every video and not only on a sample."""
    config = {
        "videos": ".",
        "measure": False,
        "detectors": {"mesonet": {"weights": str(weights.absolute())}},
        "stress": {name: PROBES[name].model_dump(exclude_none=True) for name in TRIED},
    }
    (workspace / "audit.toml").write_text(tomlkit.dumps(config))
    videos.to_csv(workspace / "manifest.csv", index=False)
    evenface.run(workspace)
    shifts = evenface.load_run(workspace).stress().query("measure == 'logit_shift'")
    return shifts.set_index("condition").loc[TRIED]


if __name__ == "__main__":
    main()
