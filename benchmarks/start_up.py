"""Print the table of start-up times in docs/methods/performance.md."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.memory import measured

REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="a folder with Selimsef's checkpoints")
    weights = str(parser.parse_args().weights)
    print("| Work | Its libraries alone | Evenface | Times as long |\n|---|---|---|---|")
    _compare("importing `evenface.audit`", "pandas", ["-c", "from evenface import audit"])
    with tempfile.TemporaryDirectory() as scratch:
        blank = Path(scratch, "blank.png")
        Image.new("RGB", (64, 64)).save(blank)
        score = f"evenface.score({str(blank)!r}, 'selimsef', weights={weights!r})"
        _compare("Selimsef on a blank picture", "timm", ["-c", f"import evenface; {score}"])
        seconds, _ = measured(
            [sys.executable, "-m", "evenface", "demo", "--out", f"{scratch}/demo"]
        )
        print(f"\nThe demo takes {seconds:.0f} s.")


def _compare(work: str, library: str, arguments: list[str]) -> None:
    """Time the work and the import of its main library in turns, and print the medians."""
    commands = [sys.executable, "-c", f"import {library}"], [sys.executable, *arguments]
    rounds = [[measured(command)[0] for command in commands] for _ in range(REPEATS)]
    alone, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"| {work} | {alone:.1f} s | {ours:.1f} s | {ours / alone:.1f} |", flush=True)


if __name__ == "__main__":
    main()
