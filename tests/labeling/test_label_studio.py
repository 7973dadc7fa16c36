"""The round trip on a real Label Studio, reached through a proxy. All votes are scripted."""

import json
import stat
from types import SimpleNamespace

import pandas as pd
import pytest
import requests
from label_studio_sdk import LabelStudio

import evenface
from labeling.subjects import code_of
from tests.support.browser import chromium
from tests.support.proxy import free_port, proxy_to
from tests.support.workspaces import filmed_workspace

pytestmark = pytest.mark.slow
PASSWORD = "a-scripted-annotator"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """The server is installed into the user's cache, as it would be for a user."""
    folder, port = filmed_workspace(tmp_path_factory.mktemp("workspace")), free_port()
    with (
        proxy_to(port) as proxy,
        evenface.label_serve(folder, port=port, public_url=proxy.url) as server,
    ):
        token = json.loads((folder / "labeling/secrets.json").read_text())["token"]
        api = LabelStudio(base_url=server.url, api_key=token)
        yield SimpleNamespace(folder=folder, proxy=proxy, server=server, token=token, api=api)


def sign_up(link, email):
    session = requests.Session()
    session.get(link)
    form = {
        "email": email,
        "password": PASSWORD,
        "csrfmiddlewaretoken": session.cookies.get("csrftoken"),
    }
    return session, session.post(link, form, allow_redirects=False).status_code


def tasks_of(studio, status):
    project = int(status.labelling_link.split("/")[-2])
    return project, list(studio.api.tasks.list(project=project))


def vote(studio, task, email, **answers):
    (user,) = [user.id for user in studio.api.users.list() if user.email == email]
    result = [
        {"from_name": name, "to_name": "strip", "type": "choices", "value": {"choices": [value]}}
        for name, value in answers.items()
    ]
    studio.api.annotations.create(task.id, result=result, completed_by=user)


def label_by_hotkey(server, *keystrokes):
    with chromium() as browser:
        page, hosts = browser.new_page(viewport={"width": 1400, "height": 900}), set()
        page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        page.goto(server.invitation_link)
        page.fill("[name=email]", "keys@example.org")
        page.fill("[name=password]", PASSWORD)
        page.select_option("select", index=1)
        with page.expect_navigation():
            page.press("[name=password]", "Enter")
        page.goto(server.labelling_link)
        shown = ""
        for keys in keystrokes:
            shown = page.wait_for_function(
                """before => {
                    const strip = document.querySelector('img[alt="image"]');
                    const clip = document.querySelector('video');
                    const id = clip?.currentSrc;
                    return strip?.naturalWidth && clip?.videoWidth && id != before && id;
                }""",
                arg=shown,
            ).json_value()
            for key in keys:
                page.keyboard.press(key, delay=100)
            with page.expect_response(lambda r: "/annotations" in r.url and r.status == 201):
                page.keyboard.press("Control+Enter")
        return hosts - {""}


def test_the_server_is_closed_to_strangers_and_its_secrets_to_other_users(studio):
    assert stat.S_IMODE((studio.folder / "labeling/secrets.json").stat().st_mode) == 0o600
    assert sign_up(f"{studio.server.url}/user/signup/", "stranger@example.org")[1] == 403
    with pytest.raises(evenface.InputError, match="in use"):
        evenface.label_serve(studio.folder, port=studio.proxy.upstream).__enter__()


def test_from_push_through_hotkeys_and_votes_to_an_audit(studio, cli):
    folder = studio.folder
    assert evenface.label_push(folder, sample=2).tasks == 2
    assert evenface.label_push(folder).tasks == evenface.label_push(folder).tasks == 6
    project, tasks = tasks_of(studio, evenface.label_status(folder))
    for telling in ("real", "fake", "person-", "score"):
        assert telling not in json.dumps([task.data for task in tasks])

    hosts = label_by_hotkey(studio.server, "wa0v", "rs3v", "m")
    assert hosts == {studio.proxy.url.split("/")[2]}
    person = {code_of(f"person-{n}"): f"person-{n}" for n in range(6)}
    first, second, third, *others = (person[task.data["subject_id"]] for task in tasks)
    assert cli("label", "pull", folder)[0] == 0
    labels = pd.read_csv(folder / "labeling/labels.csv", dtype=str, index_col="person")
    asked = ["race", "gender", "skin_tone", "age_band"]
    assert list(labels.loc[first, asked]) == ["Black", "Female", "10", "60+"]
    assert list(labels.loc[second, asked]) == ["White", "Male", "3", "60+"]
    assert set(labels.loc[third]) == {"unknown"}

    sign_up(studio.server.invitation_link, "script@example.org")
    for task, race in zip(tasks, ["White", "White", "Martian", *["Black"] * 3], strict=True):
        vote(studio, task, "script@example.org", race=race, gender="Male")
    _, out, err = cli("label", "pull", folder)
    assert "'Martian' for race" in err
    assert f"{first} race Black (1), White (1) unknown tie" in " ".join(out.split())
    assert len(evenface.label_status(folder).edited) == 6, "the token's owner wrote those"
    assert cli("label", "resolve", first, "race", "white", "--workspace", folder)[0] == 0

    # Neither a changed form nor a deleted annotation costs a vote or a decision.
    form = studio.api.projects.get(project).label_config
    studio.api.projects.update(project, label_config=form.replace('"White"', '"Pale"'))
    status, _, err = cli("label", "push", folder)
    assert (status, "offers 'Pale' for race" in err) == (2, True)
    studio.api.annotations.delete(studio.api.annotations.list(tasks[-1].id)[0].id)
    evenface.label_pull(folder)

    evenface.run(folder)
    run = evenface.load_run(folder)
    races = run.data().people.set_index("person")["race"]
    assert list(races[[first, second, *others]]) == ["White", "White", "Black", "Black", "Black"]
    race = run.record.overview.attributes[0]
    assert (race.labelled, race.agreement.annotators) == ("perceived", 2)
    assert run.record.detectors[0].explanations.label_doubt
    for path in filter(lambda path: path.is_file(), run.folder.rglob("*")):
        assert b"example.org" not in path.read_bytes()
        assert studio.token.encode() not in path.read_bytes()

    assert cli("purge", folder, "--yes")[0] == 0
    assert not [p for p in (folder / "labeling").rglob("*") if p.suffix in (".jpg", ".mp4")]
    assert len(list(folder.glob("videos/*/*.mp4"))) == 12

    # Votes are pulled under people's own ids even when the set is gone.
    agreed = (folder / "labeling/labels.csv").read_text()
    (folder / "videos").rename(folder / "gone")
    assert cli("label", "pull", folder)[0] == 0
    assert (folder / "labeling/labels.csv").read_text() == agreed


def test_an_existing_server_by_either_token_and_a_lost_answer(studio, tmp_path, monkeypatch, cli):
    filmed_workspace(tmp_path, people=2, settings=f'[labeling]\nurl = "{studio.proxy.url}"')
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "f" * 40)
    status, _, err = cli("label", "push", tmp_path)
    assert (status, "refused the token" in err, "ffff" in err) == (2, True, False)

    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.token + "\n")
    studio.proxy.lose_answer_to = "/import"
    assert cli("label", "push", tmp_path)[0] == 2

    session, _ = sign_up(studio.server.invitation_link, "personal@example.org")
    monkeypatch.setenv(
        "LABEL_STUDIO_API_KEY", session.post(f"{studio.proxy.url}/api/token/").json()["token"]
    )
    pushed = evenface.label_push(tmp_path)
    assert pushed.tasks == 2
    assert all(t.data["strip"].startswith("data:image") for t in tasks_of(studio, pushed)[1])
    evenface.purge(tmp_path)
    assert "data:" not in json.dumps([task.data for task in tasks_of(studio, pushed)[1]])
