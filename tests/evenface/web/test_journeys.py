"""From a newcomer's files to a signed report, with the installed command and a real browser."""

import re

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import evenface
from tests.support.app import flat_folder, opened, vendor_table
from tests.support.browser import chromium

pytestmark = [pytest.mark.slow, pytest.mark.all_formats]

PATIENCE = 120_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with chromium() as started:
        yield started
    expect.set_options(timeout=None)


def visit(browser, url, **options):
    page = browser.new_page(**options)
    page.set_default_timeout(PATIENCE)
    page.faults = []
    page.on("pageerror", page.faults.append)
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or page.faults.append(sent.url))
    page.goto(url)
    return page


def press(scope, name, role="button"):
    """Press it by keyboard."""
    scope.get_by_role(role, name=name).first.press("Enter")


def sign_and_download(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Sign without these answers").check()
    press(page, "Sign off")
    press(page, "Download the signed documents", "link")
    with page.expect_download() as saving:
        press(page, "Report as PDF", "link")
    pages = PdfReader(saving.value.path()).pages
    return " ".join(" ".join(each.extract_text() for each in pages).split())


def count_wrong_flags(folder):
    rates = (
        evenface.load_run(folder).operating_points().query("point == 'audited' and rate == 'fpr'")
    )
    groups = rates.dropna(subset="group").set_index("group")
    return (groups["value"] * groups["videos"]).round().to_dict()


def test_from_a_flat_folder_and_an_odd_spreadsheet_through_a_killed_server(tmp_path, browser):
    flat_folder(tmp_path)
    scored, hold = tmp_path / "scored.txt", tmp_path / "hold"
    hold.touch()
    with opened(tmp_path) as (url, server):
        page = visit(browser, url)
        press(page, "Choose the folder", "link")
        press(page, "Use this folder: footage")
        press(page.locator("#questions"), "Verdict (QA)")
        press(page, "“tampered?” means fake")
        page.get_by_label("Read Who is it as").select_option(label="Id of the person")
        press(page.locator("#groups"), "W / M")
        page.locator("#groups").get_by_label("Name in the report").fill("gender")
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Gender").wait_for()
        press(page, "Remove mesonet")
        page.get_by_label("Add a detector").select_option(label="Your own Python class")
        page.get_by_label("Class whose").fill("mine.py:Detector")
        press(page, "Add it")
        page.locator("#plan > form").get_by_label("I have read this").check()
        assert not scored.exists()
        press(page, "Start the audit")
        page.get_by_text("4 of 16").wait_for()
        server.kill()
        page.get_by_text("Evenface does not answer").wait_for()
        page.close()

    with opened(tmp_path) as (url, _):
        page = visit(browser, url)
        page.get_by_text("4 of 16").wait_for()
        press(page, "Stop")
        page.get_by_text("The audit is stopped").wait_for()
        hold.unlink()
        page.get_by_label("I have read this").check()
        press(page, "Resume")
        press(page, "Read the report", "link")

        press(page, "Clips", "link")
        press(page, "Wrongly flagged 4", "link")
        expect(page.locator("article .name")).to_have_text(
            [f"take{n:02}.mp4" for n in (0, 4, 8, 12)]
        )
        video = page.locator("video").first
        video.evaluate("video => video.play()")
        expect(video).not_to_have_js_property("videoWidth", 0)
        page.get_by_text("Crops and measurements").first.click()
        expect(page.locator("figure img").first).not_to_have_js_property("naturalWidth", 0)

        press(page, "Sign", "link")
        assert "Signed off by Ann Auditor" in sign_and_download(page, "Ann Auditor")
        assert page.faults == []
    assert count_wrong_flags(tmp_path) == {"W": 4, "M": 0}
    assert [scored.read_text().count(f"take{number:02}") for number in range(4)] == [1] * 4


def test_from_a_vendors_scores_on_a_phone_in_the_dark(tmp_path, browser):
    table = vendor_table()
    table.to_csv(tmp_path / "from vendor.csv", index=False, sep=";", decimal=",")
    folder = tmp_path / "audit"
    with opened(folder) as (url, _):
        page = visit(browser, url, viewport={"width": 390, "height": 800}, color_scheme="dark")
        press(page, "Choose the table", "link")
        page.get_by_label("File to copy").set_input_files(tmp_path / "from vendor.csv")
        press(page, "Use a copy")
        press(page.locator("#questions"), "Risk")
        press(page, "They run from 0 for real to 100 for fake")
        press(page.locator("#who"), "Customer no")
        page.get_by_text("of 60 people").wait_for()
        press(page.locator("#groups"), "Region")
        page.get_by_role("textbox", name="Threshold").fill("5S")
        press(page, "Start the audit")
        page.get_by_text("First correct or drop the change").wait_for()
        page.get_by_role("textbox", name="Threshold").fill("55")
        press(page, "Start the audit")
        press(page, "Read the report", "link")
        page.get_by_role("heading", name=re.compile(r"Bias found.*South")).wait_for()

        press(page, "See these videos", "link")
        press(page, "Back to this finding", "link")
        expect(page.locator("#finding-1")).to_be_in_viewport()
        press(page.get_by_label("Results"), "Threshold", "link")
        page.get_by_role("slider").press("Home")
        expect(page.locator("tr", has_text="Region: North")).to_contain_text("150 of 150")

        for part in ("Set up", "Run", "Results", "Clips", "People", "Sign"):
            page.get_by_label("Parts").get_by_text(part).click()
            page.get_by_role("heading", name=part, exact=True).wait_for()
            assert page.evaluate("document.documentElement.scrollWidth") == 390

        other = visit(browser, page.url)
        page.get_by_label("The auditor’s response").first.fill("We will <b>retrain</b>.")
        page.get_by_text("Saved", exact=True).wait_for()
        other.get_by_label("The auditor’s response").first.fill("Ask the vendor.")
        other.get_by_text("This answer was changed in another tab").wait_for()
        expect(other.get_by_label("The auditor’s response").first).to_have_value("Ask the vendor.")
        other.close()

        page.on("dialog", lambda warning: warning.accept())
        page.get_by_label("Counsel’s response").first.fill("Typed just before a reload.")
        page.reload()
        while "just before a reload" not in (folder / "statements.toml").read_text():
            page.wait_for_timeout(50)
        page.reload()

        text = sign_and_download(page, "Bo Buyer")
        assert ("Signed off by Bo Buyer" in text, "We will <b>retrain</b>." in text) == (True, True)
        assert page.faults == []
    flagged = table[(table["Known to be"] == "real") & (table["Risk"] >= 55)]
    assert (
        count_wrong_flags(folder)
        == flagged["Region"].value_counts().reindex(["North", "South"], fill_value=0).to_dict()
    )
