"""The app shows faces and can run code, so it answers only its own user, about its own files."""

import socket

import httpx
import pytest

import evenface
from tests.support.app import vendor_workspace, visiting
from tests.support.vendors import DECLARED, KEY, serving


@pytest.fixture
def session():
    with httpx.Client(trust_env=False) as client:
        yield client


def test_it_needs_its_token_and_its_own_host_and_origin(tmp_path, session):
    settings = vendor_workspace(tmp_path, people=4) / "audit.toml"
    before, form = settings.read_text(), {"key": "title", "kind": "text", "value": "Mine"}
    with evenface.open_app(tmp_path) as app:
        url = httpx.URL(f"{app.url}setup/set")
        refused = [
            session.post(url.copy_with(path="/setup/set"), data=form),
            session.post(str(url).replace("/setup", "x/setup"), data=form),
            session.get(url.copy_with(path="/static/app.js")),
            session.get(url.copy_with(path="/é/")),
            *(
                session.post(url, data=form, headers={"Host": host})
                for host in (f"rebound.example:{url.port}", "127.0.0.1.example.org", "")
            ),
            *(
                session.post(url, data=form, headers={"Origin": origin})
                for origin in ("https://example.org", "null", "http://127.0.0.1:1")
            ),
        ]
        assert {each.status_code for each in refused} == {403}
        assert settings.read_text() == before
        own = session.post(url, data=form, headers={"Origin": f"http://127.0.0.1:{url.port}"})
        assert (own.status_code, own.headers["Cache-Control"]) == (303, "no-store")
        assert (url.host, 'title = "Mine"' in settings.read_text()) == ("127.0.0.1", True)


def test_the_address_that_a_browser_is_started_with_works_once(tmp_path, session):
    with evenface.open_app(tmp_path) as app:
        ticket = app.make_ticket()
        assert session.get(ticket).headers["Location"] == httpx.URL(app.url).path
        assert session.get(ticket).status_code == 403
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_is_taken_is_an_error_of_input(tmp_path, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cli("open", tmp_path, "--no-browser", "--port", taken.getsockname()[1])
    assert (status, "is in use" in err) == (2, True)


def test_the_picker_lists_nothing_outside_the_folder(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/out").symlink_to(tmp_path)
    (tmp_path / "secret.csv").touch()
    with visiting(tmp_path / "own") as visitor:
        for place in ("..", str(tmp_path), "out"):
            assert visitor.get(f"/pick/scores?at={place}").status == 404


def test_a_workspaces_code_does_not_run_until_it_is_agreed_to_as_it_stands(tmp_path):
    (tmp_path / "m.csv").write_text("video,label,person\na.mp4,real,p\nb.mp4,fake,p\n")
    code = tmp_path / "mine.py"
    code.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    (tmp_path / "audit.toml").write_text(
        'videos = "m.csv"\n[detectors.mine]\nkind = "python"\nobject = "mine.py:Detector"\n'
        '[policy]\npermute = ["mine:metric"]\n'
    )
    with visiting(tmp_path) as visitor:
        for address in ("/", "/setup", "/people", "/people/labels", "/clips"):
            assert visitor.get(address).status == 200
        page = visitor.get("/run")
        assert "runs the Python class mine.py:Detector" in page.text
        assert "runs the Python function mine:metric" in page.text
        for start in ("/run/start", "/run/start/timing"):
            assert "First tick the box" in visitor.post(start).text
        (agreed,) = page.values("//input[@name='agreed']/@value")
        code.write_text(code.read_text() + "# Changed since.\n")
        assert "changed since you agreed" in visitor.post("/run/start", agreed=agreed).text
        assert visitor.site.jobs.read("run") is None
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_clips_go_to_a_vendor_only_after_the_user_has_agreed(tmp_path, monkeypatch):
    monkeypatch.setenv("AIORNOT_KEY", KEY)
    for label, score in (("real", "0.1"), ("fake", "0.9")):
        (tmp_path / "videos" / label).mkdir(parents=True)
        (tmp_path / "videos" / label / "a.mp4").write_text(score)
    with serving() as vendor, visiting(tmp_path) as visitor:
        declared = DECLARED["aiornot"].replace("https://api.aiornot.com", vendor.url)
        settings = f'videos = "videos"\nmeasure = false\n[detectors.acme]\n{declared}'
        (tmp_path / "audit.toml").write_text(settings)
        page = visitor.get("/setup")
        assert "the clips are uploaded to 127.0.0.1" in page.text
        assert ("AIORNOT_KEY" in page.text, KEY in page.text) == (True, False)
        assert (visitor.press(page, "Start the audit").status, vendor.seen) == (400, [])
        (agreed,) = page.values("//form[@action='/run/start']//input[@name='agreed']/@value")
        visitor.press(page, "Start the audit", agreed=agreed)
        assert (visitor.wait("run").status, vendor.paid) == ("done", 2)
