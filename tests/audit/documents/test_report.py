import shutil

import numpy as np
import pandas as pd
import pytest

import evenface
from tests.support.browser import chromium
from tests.support.tables import clustered, counted

pytestmark = pytest.mark.all_formats

HOSTILE = "<img src=x onerror=alert(1)>$\\bad$"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def opened(browser, tmp_path):
    def open_report(table, **options):
        evenface.audit(table, out=tmp_path, **{"groups": "race=A", **options})
        page, problems = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda sent: sent.url.startswith("file:") or problems.append(sent.url))
        page.goto((tmp_path / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert problems == []
        return page

    return open_report


@pytest.mark.slow
def test_a_full_report_works_offline_at_phone_width_and_keeps_users_text_as_text(opened):
    table = clustered(people=(14, 12, 2), shift=2.5, person_sd=0.3, swaps=True)
    table = table.replace({"face_race": {"B": HOSTILE}}).assign(
        split=np.where(table.index % 4, "test", "train"), method=np.where(table.index % 3, "x", "y")
    )
    page = opened(table, numeric="age")
    assert f"Wrongly accused: race “{HOSTILE}”" in page.inner_text("#harm")
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate(
        "document.images.length && [...document.images].every(i => i.naturalWidth)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    cut_off = (
        "[...document.querySelectorAll('td, .verdict')]"
        ".filter(e => e.getBoundingClientRect().right > 390)"
    )
    assert page.evaluate(f"{cut_off}.length") == 0
    links = "[...document.links].filter(a => !document.querySelector(a.hash))"
    assert page.evaluate(f"{links}.map(a => a.hash)") == []
    opening = page.locator(".outcome").bounding_box()
    assert opening["y"] + opening["height"] < 700, "the answer is on a phone's first screen"
    for section in ("Train against test", "Face or body", "Among like videos", "other thresholds"):
        assert section in page.inner_text("main")


def test_the_report_shows_the_figures_of_the_results(opened):
    page = opened(counted(A=(10, 100, 0, 0), B=(40, 100, 0, 0)))
    assert page.inner_text(".outcome h2").startswith(
        "Bias found, past the limit: people whose race is “B”"
    )
    assert (
        "as fake (40%); of 100 of people in the “A” group, 10 (10%). That is 4.00 times"
        in page.inner_text("#harm")
    )
    assert "40 of 100" in page.inner_text("#finding-1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("people", "conclusion"),
    [((6, 4), "it is not ruled out either"), ((6, 2), "Nothing could be tested")],
)
def test_thin_evidence_never_reads_as_fair(opened, people, conclusion):
    assert conclusion in opened(clustered(people=people)).inner_text(".outcome h2")


@pytest.mark.slow
def test_the_report_is_rendered_from_the_record_alone(tmp_path):
    evenface.audit(clustered(shift=2), groups="race", out=tmp_path / "run")
    (tmp_path / "copy").mkdir()
    shutil.copy(tmp_path / "run" / "record.json", tmp_path / "copy")
    assert (
        evenface.report(tmp_path / "copy").read_text()
        == (tmp_path / "run" / "report.html").read_text()
    )


@pytest.mark.slow
def test_with_several_detectors_each_finding_leads_to_its_card_and_back(browser, tmp_path):
    tables = [clustered(shift=shift).assign(detector=f"d{shift}") for shift in (0, 3)]
    evenface.audit(pd.concat(tables), groups="race=A", out=tmp_path)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text(".outcome h2").startswith("Bias found in 1 of 2 detectors (d3)")
    assert "side by side" in page.inner_text("main")
    assert page.inner_text(".outcome .choice") == "Prefer d0, though it is not cleared of bias."
    page.click("#summary >> text=The evidence")
    assert all(part in page.inner_text(".card:target") for part in ("(d3)", "Videos to check"))
    assert page.locator(".card:target img").count() == 1
    page.click(".card:target >> text=Back to the summary")
    assert "Who is harmed?" in page.inner_text(":target")
