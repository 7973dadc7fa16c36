"""Print the figures on face matching in docs/methods/validation.md."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

import evenface
from benchmarks.matching.agreement import agreement
from benchmarks.matching.bare_sets import bare_copy
from benchmarks.memory import measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=Path, help="a set with ids, to group and to time")
    parser.add_argument("--weights", type=Path, help="dlib's; by default they are downloaded")
    parser.add_argument("--mesonet", type=Path, help="its weights, to time matching beside it")
    parser.add_argument("--originals", type=int, action="append", default=[], help="to simulate")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.mesonet:
            _beside_scoring(options.videos, options.weights, options.mesonet, Path(scratch))
        elif options.videos:
            _accuracy(options.videos, options.weights, Path(scratch))
    for count in options.originals:
        command = sys.executable, "-m", "benchmarks.matching.grouping", str(count)
        seconds, gigabytes = measured(command)
        print(f"Grouping {count:,} originals: {seconds:.0f} s, {gigabytes:.2f} GB", flush=True)


def _accuracy(videos: Path, weights: Path | None, scratch: Path) -> None:
    for name, degraded in (("clean", False), ("mixed", True)):
        truth = bare_copy(videos, scratch / name, degraded=degraded)
        matches = evenface.match(scratch / name, weights=weights, out=scratch / "matched")
        print(name, agreement(matches, truth), flush=True)
    leaving = truth[truth.isin(sorted(set(truth))[::2])].index
    for video in leaving[leaving.str.startswith("real/")]:
        (scratch / "mixed" / video).unlink()
    left = evenface.match(scratch / "mixed", weights=weights, out=scratch / "matched").videos
    placed = left["face_id"][left["video"].isin(leaving)].notna()
    print(f"Fakes of people who are not in the set: {placed.sum()} of {len(placed)} are placed.")


def _beside_scoring(videos: Path, weights: Path | None, mesonet: Path, scratch: Path) -> None:
    """Time whole runs, each twice and in turn, on a set without ids or labels."""
    bare_copy(videos, scratch / "videos")
    scoring = f'videos = "../videos"\n[detectors.mesonet]\nweights = {_quoted(mesonet)}\n'
    matching = "[matching]\n" + (f"weights = {_quoted(weights)}\n" if weights else "")
    times: dict[str, list[float]] = {scoring: [], scoring + matching: []}
    for config in 2 * list(times):
        (workspace := scratch / "workspace").mkdir()
        (workspace / "audit.toml").write_text(config)
        times[config].append(measured([sys.executable, "-m", "evenface", "run", workspace])[0])
        shutil.rmtree(workspace)
    alone, beside = map(min, times.values())
    print(f"Scoring: {alone:.1f} s. With matching: {beside:.1f} s ({beside / alone - 1:+.0%}).")


def _quoted(path: Path) -> str:
    return json.dumps(str(path.absolute()))


if __name__ == "__main__":
    main()
