"""Print the scoring table of docs/methods/performance.md."""

from __future__ import annotations

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.scoring import commands, measuring, runtimes, trials
from benchmarks.scoring.clips import FRAMES, dfdc_like
from detectors.builtin.catalogue import recipe_for
from detectors.system.threads import usable_cores

WORK = ("b7", "faces", "selimsef", "ntech", "command", "length", "measuring")
CHECKPOINT = "selimsef:111_36"
DISTINCT_CLIPS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("portraits", type=Path, help="a folder of JPEG portraits")
    parser.add_argument("weights", type=Path, help="a folder with the detectors' files")
    parser.add_argument("--work", nargs="+", choices=WORK, default=WORK)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--clips", type=int, default=4, help="how many are timed")
    parser.add_argument(
        "--videos", type=Path, nargs="+", help="16:9 clips to time, if not made ones"
    )
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the clips")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folder = options.keep or Path(scratch)
        portraits = sorted(options.portraits.glob("*.jpg"))[::7][
            : min(options.clips, DISTINCT_CLIPS)
        ]
        made = options.videos or list(pool.map(partial(dfdc_like, folder=folder), portraits))
        clips = [dfdc_like(portraits[0], folder, 60), *islice(cycle(made), options.clips)]
        print(f"{options.device}, {usable_cores()} cores, {options.clips} clips\n")
        print("| Work | Baseline | Evenface | Times as fast | Peak memory |")
        print("|---|---|---|---|---|")
        if "b7" in options.work:
            _against_runtimes(options.weights)
        for work in (work for work in options.work if work in trials.PLAIN):
            _compare(work, options.weights, options.device, clips)
        if "command" in options.work:
            _whole_command(options.weights, options.device, clips[1:])
        if "length" in options.work:
            _by_length(options.weights, options.device, clips[0], portraits[0], folder)
        if "measuring" in options.work:
            for name in ("mesonet", CHECKPOINT):
                recipe = recipe_for(name, options.weights)
                share = trials.apart(partial(measuring.added_share, recipe, clips), as_worker=True)
                print(f"\nMeasuring adds {share:.1%} to {name}, on a CPU.", flush=True)


def _compare(work: str, weights: Path, device: str, clips: list[Path]) -> None:
    name = CHECKPOINT if work == "selimsef" else work
    recipe = trials.FACES if work == "faces" else recipe_for(name, weights)
    plain = trials.plain(work, recipe, device, clips)
    ours = trials.ours((recipe.at("float32" if device == "cpu" else "float16"),), device, clips)
    if None in plain.scores + ours.scores:
        sys.exit(f"{work}: a clip got no score: {plain.scores} against {ours.scores}")
    print(
        f"| {work} | {plain.seconds:.2f} s | {ours.seconds:.2f} s "
        f"| {plain.seconds / ours.seconds:.1f} "
        f"| {ours.gigabytes:.1f} GB, against {plain.gigabytes:.1f} |",
        flush=True,
    )


def _by_length(weights: Path, device: str, warm_up: Path, portrait: Path, folder: Path) -> None:
    for frames in (FRAMES // 3, 4 * FRAMES // 3):
        clips = [warm_up, dfdc_like(portrait, folder, frames)]
        trial = trials.ours((recipe_for("ntech", weights),), device, clips)
        print(f"\nntech on {frames} frames: {trial.gigabytes:.2f} GB", flush=True)


def _against_runtimes(weights: Path) -> None:
    checkpoint = recipe_for(CHECKPOINT, weights).weights[0]
    seconds = trials.apart(partial(runtimes.seconds_a_face, checkpoint), as_worker=True)
    ours = seconds.pop(runtimes.OURS)
    for name, theirs in seconds.items():
        print(f"| B7, {name} | {theirs:.3f} s | {ours:.3f} s | {theirs / ours:.2f} | |", flush=True)


def _whole_command(weights: Path, device: str, clips: list[Path]) -> None:
    timed = commands.selimsef(weights, device, clips)
    (plain, plain_gigabytes), (ours, gigabytes) = timed.plain, timed.ours
    print(
        f"| selimsef, the whole command | {plain:.1f} s | {ours:.1f} s | {plain / ours:.1f} "
        f"| {gigabytes:.2f} GB, against {plain_gigabytes:.1f} |"
    )
    print(f"| the same again | | {timed.ours_again[0]:.1f} s | | |", flush=True)


if __name__ == "__main__":
    main()
