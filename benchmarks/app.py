"""Print the app's table of docs/methods/performance.md: each page, with few clips and with many."""

from __future__ import annotations

import argparse
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright
from scipy.special import expit

import evenface
from detectors.video.encode import write_clip
from evenface.demo_set.portraits import draw_portrait
from evenface.demo_set.production import film
from evenface.workspace import layout
from evenface.workspace.face_index import FaceIndex

FEW = 1_000
REPEATS = 5
PAGES = {
    "Set up": "setup",
    "Report": "results",
    "Threshold": "results/threshold?stop={turn}0",
    "Clips": "clips?page=1{turn}",
    "Clips of a finding": "clips?finding=1&page={turn}",
    "Clips, searched and sorted by name": "clips?search={turn}&order=name",
    "Sign": "sign",
}
PAGES_OF_PEOPLE = {
    "Doubtful pairs": "people?page={turn}",
    "People, searched": "people/everyone?search={turn}",
}
SETTINGS = """
videos = "videos"
scores = "scores.csv"
[policy.attributes.race]
[policy.attributes.gender]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--browser", default="/usr/bin/chromium")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=options.browser).new_page()
        few, many = (time_pages(page, Path(scratch, str(n)), n) for n in (FEW, options.clips))
    print(f"| Page | First shown | First filled | Later | Times that of {FEW:,} clips |")
    print("|---|---|---|---|---|")
    for name, (shown, filled, later) in many.items():
        ratio = later / few[name][2]
        print(f"| {name} | {shown:.2f} s | {filled:.2f} s | {later:.2f} s | {ratio:.1f} |")


def time_pages(page: Page, folder: Path, clips: int) -> dict[str, tuple[float, float, float]]:
    """Time each page's first visit in a new server, and the median of its later ones."""
    table = write_workspace(folder, clips)
    evenface.run(folder)
    with serve(folder) as address:
        seconds = {name: time_page(page, address + path) for name, path in PAGES.items()}
        write_estimated_people(folder, table)
        seconds |= {name: time_page(page, address + path) for name, path in PAGES_OF_PEOPLE.items()}
    return seconds


def time_page(page: Page, address: str) -> tuple[float, float, float]:
    first, *later = (visit(page, address.format(turn=turn)) for turn in range(1 + REPEATS))
    return *first, statistics.median(filled for _, filled in later)


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    command = Path(sys.executable).with_name("evenface"), "open", folder, "--no-browser"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def visit(page: Page, address: str) -> tuple[float, float]:
    """Give the seconds until some page is shown, and until it is no longer the one that waits."""
    start = time.perf_counter()
    page.goto(address, wait_until="domcontentloaded")
    shown = time.perf_counter() - start
    page.locator("main:not(:has([data-activity], [data-problem]))").wait_for()
    return shown, time.perf_counter() - start


def write_workspace(folder: Path, clips: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    person, fake = np.arange(clips) // 10, np.arange(clips) % 2
    race = np.take(["Asian", "Black", "Latino", "White"], person % 4)
    table = pd.DataFrame(
        {
            "video": [f"{name:x}.mp4" for name in rng.choice(2**40, clips, replace=False)],
            "label": np.where(fake, "fake", "real"),
            "score": expit(4 * fake - 2 + 2 * (race == "Black") + rng.normal(0, 1.5, clips)),
            "person": [f"p{number}" for number in person],
            "race": race,
            "gender": np.where(person // 4 % 2, "female", "male"),
        }
    )
    write_clip(folder / "videos" / ".clip.mp4", film(draw_portrait("medium", rng), rng))
    for name in table["video"]:
        (folder / "videos" / name).symlink_to(".clip.mp4")
    table[["video", "score"]].to_csv(folder / "scores.csv", index=False)
    table.drop(columns="score").to_csv(folder / "videos" / "manifest.csv", index=False)
    (folder / "audit.toml").write_text(SETTINGS)
    return table


def write_estimated_people(folder: Path, table: pd.DataFrame) -> None:
    """Write the index that matching would leave. Matching so many clips would take hours."""
    faces = table[["video", "label"]].assign(
        face_id=table["person"], given_id=table["person"], unmatched=None, astray=table["score"]
    )
    names = table["video"].to_numpy()
    doubts = pd.DataFrame({"first": names[9:-1:10], "second": names[10::10], "doubt": "apart"})
    index = folder / layout.MATCHING / layout.EMBEDDINGS
    index.parent.mkdir(parents=True)
    with closing(sqlite3.connect(index)) as database:
        FaceIndex(database).save(faces, doubts, set())
    (folder / "audit.toml").write_text(f"{SETTINGS}[matching]\n")


if __name__ == "__main__":
    main()
