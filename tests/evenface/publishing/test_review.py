"""The page of errors, in a real browser with no network."""

import shutil

import pandas as pd
import pytest

import evenface
from tests.support.browser import chromium
from tests.support.clips import encode, face_clip, portrait
from tests.support.tables import clustered
from tests.support.workspaces import filmed_workspace

ODD_NAME = "<img src=x onerror=alert(1)> #1?.avi"


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """Ten of B's 12 real videos are flagged, and one of A's 40. One is missed, and one unscored."""
    folder = tmp_path_factory.mktemp("review")
    rows = [(f"b{n}.mp4", "B", "real", 0.9 - n / 100 if n < 10 else 0.1) for n in range(12)]
    rows += [(f"a{n}.mp4", "A", "real", 0.1) for n in range(39)] + [(ODD_NAME, "A", "real", 0.99)]
    rows += [("missed.mp4", "B", "fake", 0.2), ("silent.mp4", "A", "fake", None)]
    table = pd.DataFrame(rows, columns=["video", "race", "label", "score"])
    table = table.assign(person=table.index.map("p{}".format), brightness=table.index + 0.5)
    clip = face_clip(folder / "videos/b0.mp4")
    for name in table["video"][1:]:
        shutil.copy(clip, folder / "videos" / name)
    encode(folder / "videos" / ODD_NAME, [portrait(1)] * 25, codec="mpeg4")  # No browser plays it.
    table[["video", "label"]].to_csv(folder / "videos/manifest.csv", index=False)
    evenface.audit(table, groups="race=A", out=folder / "run")
    evenface.review(folder / "run", videos=folder / "videos")
    return folder


def play(page):
    page.locator("video").first.evaluate("video => video.play()")
    page.wait_for_function("() => document.querySelector('video').played.length > 0")
    assert page.locator("video").first.evaluate("video => video.videoWidth") > 0


@pytest.mark.slow
def test_a_finding_leads_to_its_errors_which_can_be_filtered_and_played(audited):
    with chromium() as browser:
        page = browser.new_context(offline=True).new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.goto((audited / "run/report.html").as_uri())
        page.locator("#finding-1").get_by_text("See these videos").click()
        page.wait_for_selector("article")

        def shown():
            return page.locator("article .name").all_text_contents()

        assert shown() == [f"b{n}.mp4" for n in range(10)]
        play(page)
        page.wait_for_function("() => document.querySelector('figure img').naturalWidth > 0")
        assert "What the detector saw is not known" in page.locator("figcaption").first.inner_text()

        page.select_option("[name=measurement]", "brightness")
        page.fill("[name=from]", "7")
        page.select_option("[name=order]", "highest")
        assert shown() == ["b9.mp4", "b8.mp4", "b7.mp4"]
        page.reload()
        assert shown() == ["b9.mp4", "b8.mp4", "b7.mp4"]

        page.get_by_text("Clear", exact=True).click()
        page.get_by_text("13 of 13 videos").wait_for()
        page.select_option("[name=group0]", "A")
        assert shown() == [ODD_NAME, "silent.mp4"]
        play(page)
        page.select_option("[name=kind]", "no answer")
        assert shown() == ["silent.mp4"]
        page.select_option("[name=finding]", "1")
        page.get_by_text("Back to the report").click()
        assert page.url.endswith("report.html#finding-1")
        assert faults == []


def test_it_stays_out_of_an_anonymous_report_and_goes_with_purge(audited, tmp_path):
    run = shutil.copytree(audited / "run", tmp_path / "run")
    anonymous = evenface.report(run, anonymous=True)
    assert "review/" not in anonymous.read_text()
    assert not list(anonymous.parent.rglob("*.mp4"))
    assert "review/index.html" in (run / "report.html").read_text()
    assert evenface.purge(run) == [str(run / "review")]
    assert not (run / "review").exists()
    assert "review/" not in (run / "report.html").read_text()


def test_a_new_audit_takes_the_old_ones_page_with_it(audited, tmp_path):
    run = shutil.copytree(audited / "run", tmp_path / "run")
    evenface.audit(clustered(people=(3, 3), each=2), out=run, report=False)
    assert not (run / "review").exists()


def test_outside_a_workspace_it_asks_for_the_videos(audited, cli):
    status, _, err = cli("review", audited / "run")
    assert (status, "--videos" in err) == (2, True)


@pytest.mark.slow
def test_in_a_workspace_it_shows_the_detectors_own_crops(tmp_path):
    filmed_workspace(tmp_path, people=1)
    evenface.run(tmp_path)
    page = evenface.review(tmp_path)
    assert "Crops that tinynet scored" in page.read_text()
    assert sorted(each.suffix for each in (page.parent / "media").iterdir()) == [
        ".jpg",
        ".jpg",
        ".mp4",
    ]
    evenface.purge(tmp_path)
    assert not page.parent.exists()
    assert (tmp_path / "videos/real/0.mp4").exists()


@pytest.mark.slow
def test_5000_errors_are_laid_out_a_page_at_a_time(tmp_path):
    table = clustered(people=(125, 125), each=10)
    table = table.assign(
        video=table["video"] + ".mp4", score=(table["label"] == "real") * 0.8 + 0.1
    )
    face_clip(tmp_path / "videos/v0.mp4")
    table[["video", "label"]].to_csv(tmp_path / "videos/manifest.csv", index=False)
    evenface.audit(table, groups="race=A", as_is="direction", out=tmp_path / "run", report=False)
    index = evenface.review(tmp_path / "run", videos=tmp_path / "videos")
    with chromium() as browser:
        page = browser.new_page()
        page.goto(index.as_uri())
        assert page.locator("#count").inner_text() == "5,000 of 5,000 videos. Showing 1 to 24."
        for _ in range(12):
            page.click("#more")
        assert page.locator("article").count() == 240
        page.fill("[name=search]", "v4999")
        assert page.locator("article .name").all_text_contents() == ["v4999.mp4"]


def test_neither_review_nor_plan_loads_an_export_which_could_run_code(tmp_path, monkeypatch):
    filmed_workspace(tmp_path, people=1)
    declaration = (
        '[detectors.acme]\nkind = "torch_export"\nweights = "tinynet.pt"\noutputs = "logits"\n'
        "size = 32\nmean = [0, 0, 0]\nstd = [1, 1, 1]\nfake_output = 0\nframes = 1"
    )
    (tmp_path / "audit.toml").write_text(f'videos = "videos"\nmeasure = false\n{declaration}')
    loads = []
    monkeypatch.setattr(
        "detectors.external.classifier.load_network",
        lambda *_: loads.append(1) or (lambda images: images.mean(dim=(1, 2, 3))),
    )
    monkeypatch.setattr("evenface.publishing.auditing.render_documents", lambda context: {})
    evenface.run(tmp_path)
    assert "Crops that acme scored" in evenface.review(tmp_path).read_text()
    assert (evenface.plan(tmp_path, timing=True).pace, loads) == (None, [1])
