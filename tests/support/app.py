"""The app as tests use it, and the files that a newcomer would bring to it."""

import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from lxml import html

from evenface.web.app import create_app
from evenface.web.site import Site
from tests.support.clips import face_clip

DETECTOR = """
import time
from pathlib import Path

class Detector:
    def score(self, path):
        with Path(__file__).with_name("scored.txt").open("a") as log:
            print(Path(path).name, file=log)
        number = int(Path(path).stem[-2:])
        while number >= 4 and Path(__file__).with_name("hold").exists():
            time.sleep(0.05)
        return 0.9 if number % 2 or number % 4 == 0 else 0.1
"""
"""It flags the fakes of `flat_folder`, and the women's real clips. A file `hold` stalls it."""


def flat_folder(folder, people=8):
    """Clips in one folder, and beside it a workbook with none of our headings or labels."""
    rows = []
    for number in range(2 * people):
        face_clip(folder / f"footage/take{number:02}.mp4", seed=number)
        kind, sex = "OK" if number % 2 == 0 else "tampered?", "WM"[number // 2 % 2]
        rows.append((f"take{number:02}.mp4", kind, f"actor {number // 2}", sex))
    headings = ["Recording ref.", "Verdict (QA)", "Who is it", "W / M"]
    pd.DataFrame(rows, columns=headings).to_excel(folder / "Shoot notes.xlsx", index=False)
    (folder / "mine.py").write_text(DETECTOR)
    return folder


def vendor_table(people=60, each=10, seed=0):
    """Scores from 0 to 100. The real clips of the region South are flagged far more often."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    is_fake, is_south = np.tile(np.arange(each) % 2, people) == 1, person % 2 == 1
    middle = np.where(is_fake, 80, np.where(is_south, 48, 25))
    return pd.DataFrame(
        {
            "Asset": [f"a{number:06}.mp4" for number in range(len(person))],
            "Known to be": np.where(is_fake, "fake", "real"),
            "Risk": np.clip(random.normal(middle, 14), 0.5, 99.5).round(1),
            "Customer no": [f"c{number}" for number in person],
            "Region": np.where(is_south, "South", "North"),
        }
    )


VENDOR_SETTINGS = """\
scores = "vendor.csv"
columns = { video = "Asset", label = "Known to be", score = "Risk", person = "Customer no" }
scale = "0:100"
threshold = 50

[policy.attributes.region]
reference = "North"
"""


def vendor_workspace(folder, **sizes):
    folder.mkdir(exist_ok=True)
    vendor_table(**sizes).to_csv(folder / "vendor.csv", index=False)
    (folder / "audit.toml").write_text(VENDOR_SETTINGS)
    return folder


class Page:
    def __init__(self, response):
        self.status = response.status_code
        self.tree = html.fromstring(response.text)
        self.text = " ".join(self.tree.text_content().split())

    def values(self, path):
        return [
            each if isinstance(each, str) else each.text_content() for each in self.tree.xpath(path)
        ]


class Visitor:
    """Uses the pages without a browser, as one without JavaScript would."""

    def __init__(self, site):
        self.site = site
        self.client = create_app(site).test_client()

    def get(self, address):
        while (response := self.client.get(address, follow_redirects=True)).status_code == 202:
            pass
        return Page(response)

    def post(self, address, **form):
        return Page(self.client.post(address, data=form))

    def press(self, page, text, **typed):
        """Send the form of the first button that begins with this text."""
        buttons = page.tree.xpath("//form//button")
        button = next(each for each in buttons if each.text_content().strip().startswith(text))
        form = next(button.iterancestors("form"))
        sent = {name: value for name, value in form.form_values() if name != "key"}
        sent |= {button.get("name"): button.get("value")} if button.get("name") else {}
        return self.post(
            form.action, key=form.xpath(".//input[@name='key']/@value"), **sent | typed
        )

    def wait(self, work):
        while (job := self.site.jobs.read(work)).is_active:
            time.sleep(0.05)
        return job


@contextmanager
def visiting(folder):
    with closing(Site(Path(folder).resolve())) as site:
        yield Visitor(site)


@contextmanager
def opened(folder):
    """Run the installed `evenface open`, and yield its address and its process."""
    command = [Path(sys.executable).with_name("evenface"), "open", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.terminate()
