"""From a disputed person to their pictures and votes, and on to a decision."""

import re
import shlex
from html import unescape

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

import evenface
from evenface.workspace.store import open_store
from labeling.subjects import make_code
from tests.support.annotations import EMAILS, A, B, C, scripted_workspace
from tests.support.browser import chromium
from tests.support.clips import face_clip

ODD = "-<b>it's é</b>"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = scripted_workspace(tmp_path, monkeypatch, people=("101", ODD, "agreed"))
    for person in ("101", ODD, "agreed"):
        project.answer(person, A, race="Black", skin_tone="9")
        project.answer(person, B, race="Black" if person == "agreed" else "White", skin_tone="9")
    project.answer("101", C, skin_tone="10")
    media = face_clip(tmp_path / "labeling/media/subjects" / make_code("101") / "clip.mp4").parent
    Image.new("RGB", (1280, 256)).save(media / "strip.jpg")
    return project


def races(folder):
    lines = (folder / "labeling/labels.csv").read_text().splitlines()[1:]
    return dict(line.removeprefix("'").split(",")[:2] for line in lines)


@pytest.mark.parametrize("command", ["status", "pull"])
def test_each_dispute_is_printed_with_a_link_to_its_place(project, tmp_path, cli, command):
    out = " ".join(cli("label", command)[1].split())
    page = tmp_path / "labeling/disputes.html"
    assert f"101 race Black (1), White (1) unknown tie {page.as_uri()}#{make_code('101')}" in out
    html = page.read_text()
    assert f'id="{make_code("101")}"' in html
    assert (make_code("agreed") in html, ODD in html, ODD in unescape(html)) == (False, False, True)


def test_the_pages_command_settles_and_the_page_follows(project, tmp_path, cli):
    page = evenface.label_pull().page
    (line,) = [line for line in unescape(page.read_text()).splitlines() if " -- " in line]
    command = line.removeprefix("<code>evenface ").removesuffix("VALUE</code>")
    assert cli(*shlex.split(command), "white")[0] == 0
    assert races(tmp_path)[ODD] == "White"
    assert "White, by your decision" in " ".join(page.read_text().split())


def test_a_decision_moves_nothing_on_the_page(project):
    page = evenface.label_pull().page
    before = re.findall(r'<input type="hidden".*', page.read_text())
    evenface.label_resolve(ODD, "race", "White")
    assert re.findall(r'<input type="hidden".*', page.read_text()) == before != []


def test_a_page_that_the_user_changed_is_kept_and_costs_no_vote(project, tmp_path, cli):
    evenface.label_status().page.write_text("my notes")
    status, _, err = cli("label", "pull")
    assert (status, "disputes.html" in err) == (0, True)
    assert (tmp_path / "labeling/disputes.html").read_text() == "my notes"
    assert races(tmp_path)["agreed"] == "Black"


def test_the_page_holds_no_face_after_a_purge(project):
    page = evenface.label_pull().page
    assert ("<img" in page.read_text(), "data:image" in page.read_text()) == (True, False)
    evenface.purge()
    assert "<img" not in evenface.label_pull().page.read_text()


def test_only_the_printed_link_decides_and_only_on_a_choice(project, tmp_path):
    form = {"code": make_code("101"), "attribute": "race", "value": "White"}
    with evenface.label_settle() as page, httpx.Client(trust_env=False) as session:
        bare = httpx.URL(page.url).copy_with(path="/people/labels")
        assert session.get(bare).status_code == session.post(bare, data=form).status_code == 403
        for outside in ("..%2F..%2Flabels.csv", "%2E%2E/strip.jpg", f"{form['code']}/other.txt"):
            assert session.get(f"{page.url}/media/{outside}").status_code == 404
        assert "is not a choice" in session.post(page.url, data=form | {"value": "Martian"}).text
        assert "Nobody has voted" in session.post(page.url, data=form | {"code": "s0"}).text
        for origin in ("https://example.org", "null", "http://127.0.0.1:1"):
            assert session.post(page.url, data=form, headers={"Origin": origin}).status_code == 403
        assert races(tmp_path)["101"] == "unknown"
        assert session.post(page.url, data=form, follow_redirects=True).is_success
    assert races(tmp_path)["101"] == "White"


def test_settling_needs_no_server_once_votes_are_pulled(project, tmp_path, monkeypatch, caplog):
    evenface.label_pull()
    monkeypatch.undo()
    with evenface.label_settle(tmp_path) as page:
        assert page.url.startswith("http://127.0.0.1:")
    assert "the votes that were pulled before" in caplog.text
    (tmp_path / "evenface.sqlite").unlink()
    with pytest.raises(evenface.InputError, match="has no Label Studio"):
        evenface.label_settle(tmp_path).__enter__()


@pytest.mark.slow
def test_in_a_browser_the_link_shows_pictures_and_voters_and_a_click_settles(project, tmp_path):
    disputed = evenface.label_status().disputed
    link = disputed["link"][disputed["person"] == "101"].iloc[0]
    with chromium() as browser, evenface.label_settle() as served:
        page = browser.new_page()
        for address in (link, f"{served.url}#{make_code('101')}"):
            page.goto(address)
            expect(page.locator(":target img")).to_have_js_property("naturalWidth", 1280)
            page.evaluate("document.querySelector(':target video').play()")
            shown = page.locator(":target .choice:has(small)").all_inner_texts()
            assert [text.split() for text in shown][:2] == [
                ["Black", "(1)", EMAILS[A]],
                ["White", "(1)", EMAILS[B]],
            ]
        for value in ("Black", "White"):
            page.locator(f":target button[value={value}]").click()
            page.get_by_text(f"{value}, by your decision").wait_for()
        assert races(tmp_path) == {"101": "White", ODD: "unknown", "agreed": "Black"}
        page.get_by_text("Withdraw your decision").click()
        page.get_by_text("by your decision").wait_for(state="hidden")
    assert races(tmp_path)["101"] == "unknown"


def test_a_decision_stays_listed_once_all_agree_and_can_be_withdrawn(project, tmp_path, cli):
    evenface.label_pull()
    evenface.label_resolve("101", "race", "White")
    project.change(project.annotations["101"][1], B, race="Black", skin_tone="9")
    assert "101 race Black (2) White decision" in " ".join(cli("label", "pull")[1].split())
    assert cli("label", "withdraw", "101", "Race")[0] == 0
    assert races(tmp_path)["101"] == "Black"
    assert "decision" not in set(evenface.label_pull().disputed["basis"])
    assert "There is no decision" in cli("label", "withdraw", "101", "race")[2]


def test_somebody_who_leaves_the_set_and_returns_has_each_vote_counted_once(project, tmp_path):
    manifest = (tmp_path / "m.csv").read_text()
    first = evenface.label_pull()
    (tmp_path / "m.csv").write_text(manifest.replace("0.mp4,real,101\n", ""))
    assert evenface.label_pull().votes.equals(first.votes)
    with open_store(tmp_path) as store:  # As earlier releases did at this point.
        answers = store.answers()
        store.keep_answers(answers.assign(person=answers["person"].map(make_code)))
    (tmp_path / "m.csv").write_text(manifest)
    assert evenface.label_pull().agreement.equals(first.agreement)
