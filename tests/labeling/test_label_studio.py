"""The round trip on a real Label Studio, reached through proxies. All votes are scripted.

A server's first start takes over a minute, so all of these tests begin from one database.
"""

import io
import json
import os
import re
import shutil
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from label_studio_sdk import LabelStudio
from PIL import Image, ImageColor
from playwright.sync_api import expect

import evenface
from detectors.system.files import cache_root
from evenface.workspace.label_home import create_labelling_home
from labeling import server as servers
from labeling.scheme import DEFAULT_QUESTIONS
from labeling.subjects import make_code
from tests.support.annotators import WINDOW, Annotator, result, sign_up
from tests.support.browser import chromium
from tests.support.manual import blocks
from tests.support.matching import bare_folder, dlib_weights
from tests.support.nginx import certificate, nginx
from tests.support.proxy import free_port, proxy_to
from tests.support.release import FIRST_RELEASE, unpack_release
from tests.support.workspaces import filmed_workspace

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
A, B, C = (f"{name}@example.org" for name in "abc")


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """The server is installed into the user's cache, as it would be for a user."""
    folder, port = filmed_workspace(tmp_path_factory.mktemp("workspace")), free_port()
    with (
        proxy_to(port) as proxy,
        evenface.label_serve(folder, port=port, public_url=proxy.url) as server,
    ):
        token = json.loads((folder / "labeling/secrets.json").read_text())["token"]
        yield SimpleNamespace(
            folder=folder,
            proxy=proxy,
            server=server,
            token=token,
            api=LabelStudio(base_url=server.url, api_key=token),
            cache=cache_root(),
            fresh=shutil.copytree(folder / "labeling", tmp_path_factory.mktemp("fresh") / "home"),
        )


@pytest.fixture
def workspace(studio, tmp_path, monkeypatch):
    """Three people, and a server that has had its first start and nothing else."""
    monkeypatch.setenv("EVENFACE_CACHE", str(studio.cache))
    shutil.copytree(studio.fresh, tmp_path / "workspace/labeling")
    return filmed_workspace(tmp_path / "workspace", people=3)


@pytest.fixture(scope="module")
def organisation(studio, tmp_path_factory):
    """A server without our guard, under a path behind nginx, which imports in the background."""
    folder, port, public = tmp_path_factory.mktemp("organisation"), free_port(), free_port()
    shutil.copytree(studio.fresh, folder / "labeling")
    url, settings = f"http://127.0.0.1:{public}/studio", ROOT / "tests/support/organisation"
    own = {"PYTHONPATH": str(settings), "DJANGO_SETTINGS_MODULE": "background_imports"}
    usual = servers._environment
    proxy = f"""server {{
        listen 127.0.0.1:{public};
        location /studio/ {{ proxy_pass http://127.0.0.1:{port}/; }}
    }}"""
    with pytest.MonkeyPatch.context() as patch, nginx(folder / "nginx", public, proxy):
        patch.setattr(servers, "_environment", lambda *given: usual(*given) | own)
        home = create_labelling_home(folder)
        with servers.run_server(home, studio.cache, port, url) as (access, _):
            patch.undo()
            api = LabelStudio(base_url=access.url, api_key=access.token)
            token = api.organizations.invites.get_invite_link().token
            yield SimpleNamespace(
                url=url,
                direct=access.url,
                api=api,
                home=home.folder,
                invitation=f"{access.url}/user/signup/?token={token}",
            )


def tasks_of(studio, status):
    project = int(status.labelling_link.split("/")[-2])
    return project, list(studio.api.tasks.list(project=project))


def vote(studio, task, email, **answers):
    (user,) = [user.id for user in studio.api.users.list() if user.email == email]
    studio.api.annotations.create(task.id, result=result(**answers), completed_by=user)


def label_by_hotkey(server, *keystrokes):
    with chromium() as browser:
        annotator, hosts = Annotator(browser, "keys@example.org"), set()
        annotator.page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        annotator.enter(server.invitation_link).label(*keystrokes)
        return hosts - {""}


def votes_on(attribute, status):
    """By annotator, their answers in alphabetical order."""
    votes = status.votes[status.votes["attribute"] == attribute]
    return votes.groupby("annotator")["value"].agg(sorted).to_dict()


def the_manuals_proxy(folder, public, port):
    (block,) = blocks("tasks/labelling", "nginx")
    pem, key = certificate(folder)
    for shown, ours in {
        "listen 443": f"listen 127.0.0.1:{public}",
        "/etc/ssl/example.org.pem": str(pem),
        "/etc/ssl/example.org.key": str(key),
        "127.0.0.1:8080": f"127.0.0.1:{port}",
    }.items():
        assert shown in block
        block = block.replace(shown, ours)
    return nginx(folder / "nginx", public, block)


def assert_the_whole_form_shows(page):
    bar = page.locator(".lsf-bottombar").bounding_box()
    parts = page.locator(".evenface label, .evenface canvas, [data-testid^=playback-button]").all()
    assert len(parts) > 1 + sum(len(each.choices) + 1 for each in DEFAULT_QUESTIONS.values())
    for box in filter(None, (part.bounding_box() for part in parts)):
        assert box["y"] + box["height"] <= bar["y"] <= WINDOW["height"]
        assert box["x"] + box["width"] <= WINDOW["width"]
    screen = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), dtype=int)
    swatches = page.locator(".evenface-swatches span[style]").all()
    for swatch, colour in zip(swatches, DEFAULT_QUESTIONS["skin_tone"].swatches, strict=True):
        box = swatch.bounding_box()
        row, left = int(box["y"] + box["height"] / 2), int(box["x"])
        assert tuple(screen[row, left + 10]) == ImageColor.getrgb(colour)
        assert abs(screen[row, left + 10] - screen[row, left - 2]).max() > 30, colour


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
    person = {make_code(f"person-{n}"): f"person-{n}" for n in range(6)}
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
    assert evenface.label_status(folder).edited.empty, "the auditor entered those in their name"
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

    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.api.tokens.create().token)
    pushed = evenface.label_push(tmp_path)
    assert pushed.tasks == 2
    assert all(t.data["strip"].startswith("data:image") for t in tasks_of(studio, pushed)[1])
    evenface.purge(tmp_path)
    assert "data:" not in json.dumps([task.data for task in tasks_of(studio, pushed)[1]])


def test_two_annotators_wander_and_correct_behind_the_manuals_nginx(workspace, tmp_path):
    port, public = free_port(), free_port()
    url = f"https://127.0.0.1:{public}/labels"
    with (
        the_manuals_proxy(tmp_path, public, port) as requests_so_far,
        evenface.label_serve(workspace, port=port, public_url=url) as server,
        chromium() as browser,
    ):
        a = Annotator(browser, A).enter(server.invitation_link)
        a.sees("There is nothing to label yet")
        evenface.label_push(workspace)
        a.page.reload()
        assert a.page.url == server.labelling_link
        a.task()
        assert_the_whole_form_shows(a.page)
        a.label("wa0v", "wa0v", "wa0v")
        a.sees("All tasks in the queue have been completed")

        b = Annotator(browser, B).enter(server.invitation_link)
        own = ["White", "Male", "3", "30 to 44"]
        (first,) = b.label("rs3x")
        second = b.task(other_than=first)
        assert [b.go(way) for way in ("prev", "next", "prev", "next", "prev")] == [own, []] * 2 + [
            own
        ]
        b.sees("Your answer is saved")
        b.press("4")
        b.sees("Your correction is not saved yet")
        expect(b.page.locator(".evenface-unsaved h4")).to_have_css("color", "rgb(255, 255, 255)")
        expect(b.page.get_by_test_id("next-task")).to_be_hidden()
        b.save()
        b.sees("Your answer is saved")
        assert b.go("next") == []

        # The screens that lead to the table of tasks, and from there into a colleague's form.
        table = server.labelling_link.partition("?")[0]
        for elsewhere in (f"{url}/projects", f"{table}?tab=1&task={second}"):
            b.page.goto(elsewhere)
            assert (b.task(), b.ticked(), b.page.url) == (second, [], server.labelling_link)
        with b.page.expect_event("load"):
            b.page.locator(".lsf-breadcrumbs a").last.dispatch_event("click")
        assert (b.task(), b.ticked(), b.page.url) == (second, [], server.labelling_link)

        b.page.locator("[class*=themeToggle--]").click()
        assert b.page.locator("html").get_attribute("data-color-scheme") == "dark"
        assert_the_whole_form_shows(b.page)
        b.page.goto(f"{url}/logout")
        b.enter(server.labelling_link).label("rs3x", "es5x")

        a.page.get_by_text("Go to Previous Task").click()
        a.task()
        assert a.ticked() == ["Black", "Female", "10", "60+"]
        a.press("q")
        a.save()

        # A correction that does not reach the store is never called saved.
        a.page.reload()
        a.page.get_by_text("Go to Previous Task").click()
        a.task()
        a.press("t")
        a.sees("Your correction is not saved yet")
        a.page.route("**/api/annotations/*", lambda route: route.fulfill(status=502), times=1)
        a.page.keyboard.press("Control+Enter")
        a.sees("Your last answer was not saved. The server answered 502.")
        expect(a.page.get_by_text("Your answer is saved")).to_be_hidden()
        a.page.get_by_role("button", name="Reload").click()
        a.page.get_by_text("Go to Previous Task").click()
        a.task()
        with a.page.expect_response(lambda reply: "drafts" in reply.url and reply.ok):
            a.press("e")
        a.page.reload()
        a.page.get_by_text("Go to Previous Task").click()
        a.task()
        is_called_saved = a.page.get_by_text("Your answer is saved").is_visible()
        assert is_called_saved == (a.ticked()[0] == "East Asian")
        a.press("r")
        a.sees("Your correction is not saved yet")
        a.page.context.clear_cookies()
        a.page.keyboard.press("Control+Enter")
        a.sees("Your last answer was not saved. Your session has ended.")
        status = evenface.label_pull(workspace)
        assert not [line for line in requests_so_far() if re.search(r" (403|5..)$", line)]

    assert votes_on("race", status) == {
        A: ["Black", "Black", "East Asian"],
        B: ["South Asian", "White", "White"],
    }
    assert votes_on("skin_tone", status) == {A: ["10"] * 3, B: ["3", "4", "5"]}
    assert status.edited.empty


def test_no_request_reaches_anothers_answer_and_a_deleted_account_votes_once(
    workspace, monkeypatch
):
    with evenface.label_serve(workspace, port=free_port()) as server:
        url = server.url
        secrets = json.loads((workspace / "labeling/secrets.json").read_text())
        api = LabelStudio(base_url=url, api_key=secrets["token"])
        project = int(evenface.label_push(workspace).labelling_link.split("/")[-2])
        task = next(iter(api.tasks.list(project=project))).id
        a, b = (sign_up(server.invitation_link, email)[0] for email in (A, B))
        answer = {"result": result(race="South Asian")}
        theirs = a.post(f"{url}/api/tasks/{task}/annotations", json=answer).json()
        draft = a.post(f"{url}/api/tasks/{task}/drafts", json=answer).json()["id"]
        annotation, edit = f"annotations/{theirs['id']}", {"result": result(race="Other")}

        assert "South Asian" in a.get(f"{url}/api/tasks/{task}").text
        for path in (
            f"tasks/{task}",
            f"tasks/{task}/",
            f"tasks?project={project}&fields=all",
            "users",
        ):
            reply = b.get(f"{url}/api/{path}")
            assert (reply.ok, "South Asian" in reply.text, A in reply.text) == (True, False, False)
        for method, path, body in [
            ("GET", annotation, None),
            ("PATCH", annotation, edit),
            ("DELETE", annotation, None),
            ("POST", f"tasks/{task}/{annotation}/drafts", edit),
            ("PATCH", f"drafts/{draft}", edit),
            ("POST", f"tasks/{task}/annotations", edit | {"completed_by": theirs["completed_by"]}),
            ("GET", f"tasks/{task}/annotations", None),
            ("GET", f"projects/{project}/export", None),
            ("POST", f"dm/actions?id=delete_tasks&project={project}", {}),
            ("DELETE", f"projects/{project}", None),
            ("POST", "token/", None),
        ]:
            assert b.request(method, f"{url}/api/{path}", json=body).status_code == 403, path

        b.cookies.clear()
        b.get(f"{url}/user/login/")
        login = {"email": secrets["username"], "password": secrets["password"]}
        b.post(f"{url}/user/login/", login | {"csrfmiddlewaretoken": b.cookies["csrftoken"]})
        assert "South Asian" in b.get(f"{url}/api/{annotation}").text
        assert b.get(f"{url}/api/tasks/{task}?interaction=labelstream").json()["annotations"] == []
        assert "label settle" in b.patch(f"{url}/api/{annotation}", json=edit).json()["detail"]

        assert votes_on("race", evenface.label_pull(workspace)) == {A: ["South Asian"]}
        api.users.delete(theirs["completed_by"])
        # Our own server is reached directly, whatever proxy is set.
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
        assert votes_on("race", evenface.label_pull(workspace)) == {A: ["South Asian"]}


@contextmanager
def served_by(code, folder, port):
    """Run another release's `label serve`. Yield its links, and a way to run its commands."""
    command = [sys.executable, "-m", "evenface", "label"]
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(code)}, "text": True}
    serve = [*command, "serve", "--port", str(port)]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **options) as server:
        try:
            _, invitation, link = (server.stdout.readline().split()[-1] for _ in range(3))
            yield (
                invitation,
                link,
                lambda name: subprocess.check_output([*command, name], **options),
            )
        finally:
            server.terminate()


def test_the_first_releases_project_keeps_its_votes_and_is_finished(
    studio, workspace, tmp_path_factory
):
    code, port = unpack_release(FIRST_RELEASE, tmp_path_factory.mktemp("code")), free_port()
    url = f"http://127.0.0.1:{port}"
    with served_by(code, workspace, port) as (invitation, link, released):
        released("push")
        api = LabelStudio(base_url=url, api_key=studio.token)
        tasks = [task.id for task in api.tasks.list(project=int(link.split("/")[-2]))]
        a, b, c = (sign_up(invitation, email)[0] for email in (A, B, C))

        def answer(session, task, race):
            body = {"result": result(race=race)}
            return session.post(f"{url}/api/tasks/{task}/annotations", json=body).json()

        _, lost = (answer(a, task, "Black") for task in tasks[:2])
        b.patch(f"{url}/api/annotations/{lost['id']}", json={"result": result(race="Other")})
        gone = answer(c, tasks[0], "White")["completed_by"]
        released("pull")
        api.users.delete(gone)
        assert "None: 1 person" in released("pull")

    with evenface.label_serve(workspace, port=port) as server, chromium() as browser:
        assert server.labelling_link == link
        status = evenface.label_pull(workspace)
        assert votes_on("race", status) == {A: ["Black"], C: ["White"]}
        assert status.edited.to_numpy()[:, 1:].tolist() == [[A, B, "nothing"]]

        annotator = Annotator(browser, A).enter(link)
        assert annotator.label("wa0v") == tasks[2:]
        assert (annotator.task(other_than=tasks[2]), annotator.ticked()) == (tasks[1], [])
        annotator.label("wa0v")
        annotator.sees("All tasks in the queue have been completed")
        status = evenface.label_pull(workspace)
    assert votes_on("race", status) == {A: ["Black"] * 3, C: ["White"]}
    assert status.edited.empty


def test_a_server_under_a_path_behind_a_proxy_with_limits_and_background_imports(
    organisation, tmp_path, monkeypatch, cli
):
    """Only the proxy knows the server's name, so nothing arrives unless it is used."""
    port = free_port()
    proxy = f"""
    limit_req_zone $server_port zone=imports:1m rate=1r/s;
    server {{
        listen 127.0.0.1:{port};
        client_max_body_size 128k;
        limit_req_status 429;
        if ($uri !~ ^/studio/) {{ return 404; }}
        rewrite ^/studio(/.*) $1 break;
        location / {{ proxy_pass {organisation.direct}; }}
        location ~ /imports?\\b {{ limit_req zone=imports; proxy_pass {organisation.direct}; }}
    }}"""
    filmed_workspace(
        tmp_path, people=3, settings='[labeling]\nurl = "http://labels.invalid/studio"'
    )
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", organisation.api.tokens.create().token)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}")
    with nginx(tmp_path / "nginx", port, proxy) as requests_so_far:
        (organisation.home / "fail").touch()
        status, _, err = cli("label", "push", tmp_path)
        assert (status, "failed to import tasks: No space" in err) == (2, True)
        assert evenface.label_push(tmp_path).tasks == evenface.label_push(tmp_path).tasks == 3
        answered = {each.split()[-1] for each in requests_so_far()}
        assert {"413", "429"} <= answered
    status, _, err = cli("label", "pull", tmp_path)
    assert (status, "the proxy in http_proxy" in err) == (2, True)


def test_without_the_guard_the_form_hides_others_answers_and_an_edit_is_nobodys_vote(
    studio, organisation, tmp_path, monkeypatch, cli
):
    settings = f'[labeling]\nurl = "{organisation.url}"\nexclude = ["{C}"]'
    filmed_workspace(tmp_path, people=3, settings=settings)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.token)
    pushed = evenface.label_push(tmp_path)
    _, tasks = tasks_of(organisation, pushed)
    a, _, c = (sign_up(organisation.invitation, email)[0] for email in (A, B, C))
    api, black = f"{organisation.direct}/api", {"result": result(race="Black")}
    theirs = [a.post(f"{api}/tasks/{task.id}/annotations", json=black).json() for task in tasks]

    with chromium() as browser:
        b = Annotator(browser, B).enter(pushed.labelling_link)
        (first,) = b.label("rs3x")
        b.task(other_than=first)
        assert b.ticked() == []
        assert b.go("prev") == ["White", "Male", "3", "30 to 44"]
        expect(b.page.get_by_test_id("next-task")).to_be_hidden()
        assert b.page.locator("a:visible").count() == 0
        b.press("e")
        b.save()
        b.sees("Reload the page to go on")
        assert not b.page.get_by_text("is saved").count()
        b.page.reload()
        assert (b.task() != first, b.ticked()) == (True, [])

    evenface.label_pull(tmp_path)
    c.patch(f"{api}/annotations/{theirs[0]['id']}", json={"result": result(race="Other")})
    _, out, _ = cli("label", "pull", tmp_path)
    assert f"{A} {C} their earlier answer" in " ".join(out.split())
    status = evenface.label_status(tmp_path)
    assert votes_on("race", status) == {A: ["Black"] * 3, B: ["South Asian"]}


def test_with_matching_votes_stay_with_their_clips_and_doubtful_pairs_are_tasks(
    studio, tmp_path, monkeypatch
):
    monkeypatch.setenv("EVENFACE_CACHE", str(studio.cache))
    folder = tmp_path / "workspace"
    shutil.copytree(studio.fresh, folder / "labeling")
    bare_folder(folder / "videos")
    config = 'videos = "videos"\n[labeling]\nannotators = 1\n'
    (folder / "audit.toml").write_text(config)
    with evenface.label_serve(folder, port=free_port()) as server, chromium() as browser:
        token = json.loads((folder / "labeling/secrets.json").read_text())["token"]
        own = SimpleNamespace(api=LabelStudio(base_url=server.url, api_key=token))
        _, tasks = tasks_of(own, evenface.label_push(folder))
        assert len(tasks) == 9
        sign_up(server.invitation_link, B)
        for clip in ("real/2a.mp4", "real/2b.mp4"):
            (task,) = [task for task in tasks if task.data["subject_id"] == make_code(clip)]
            vote(own, task, B, race="Black")

        matching = f'[matching]\nweights = "{dlib_weights()}"\ndistance = 0.28\n'
        (folder / "audit.toml").write_text(config + matching)
        status = evenface.label_push(folder)
        person = evenface.match(folder).videos.set_index("video")["face_id"]
        assert status.tasks == 2 + 2  # The two clips that have votes, and the two other people.
        assert status.votes.values.tolist() == [[person["real/2a.mp4"], "race", B, "Black"]]

        # The invitation still leads to the people, and the second link to the pairs.
        annotator = Annotator(browser, A).enter(server.invitation_link)
        annotator.sees("Perceived race")
        annotator.page.goto(status.pairs_link)
        annotator.sees("Different people")
        annotator.page.wait_for_function("document.querySelector('img[alt=image]')?.naturalWidth")
        annotator.press("s")
        annotator.save()
        assert evenface.label_pull(folder).pairs_decided == 1
        matches = evenface.match(folder)
        assert (matches.people, (matches.videos["id_source"] == "confirmed").sum()) == (2, 2)
        assert evenface.label_push(folder).tasks == 2 + 1
    evenface.purge(folder)
    assert not list(folder.rglob("*.jpg"))
