"""From a bare folder to people. dlib takes all drawn faces for alike, so the distance is small."""

import shutil
import sqlite3
import stat
import time
from contextlib import closing, suppress

import pandas as pd
import pytest
from playwright.sync_api import expect

import evenface
from detectors.running import scorer
from labeling.subjects import make_estimated_id
from tests.support.app import visiting
from tests.support.browser import chromium
from tests.support.clips import encode, grey_frames, tinynet_weights
from tests.support.disk import contents, refused, started
from tests.support.matching import bare_folder, clip_of, colour_embedder, dlib_weights

DISTANCE = 0.25
OPTIONS = "--weights", dlib_weights(), "--distance", DISTANCE, "--out", "out"
EMBEDDINGS = "out/.evenface/embeddings.sqlite"


@pytest.fixture(scope="module")
def matched_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matched")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVENFACE_IN_PROCESS", "1")
        patch.chdir(folder)
        bare_folder(folder / "videos")
        match()
    return folder


@pytest.fixture(autouse=True)
def here(matched_once, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(matched_once, tmp_path / "here"))
    return tmp_path / "here"


@pytest.fixture
def decoded(monkeypatch):
    """The names of the videos that get decoded."""
    names, usual = [], scorer.decode

    def decode(video, wanted):
        names.append(video.path.name)
        return usual(video, wanted)

    monkeypatch.setattr(scorer, "decode", decode)
    return names


def match(videos="videos", out="out"):
    return evenface.match(videos, weights=dlib_weights(), distance=DISTANCE, out=out)


def ids(matches, column="face_id"):
    return matches.videos.set_index("video")[column]


def groups(matches):
    """The real clips of each person."""
    reals = matches.videos[matches.videos["label"] == "real"]
    return sorted(" ".join(names.str[5:7]) for _, names in reals.groupby("face_id")["video"])


def workspace(here, more=""):
    tinynet_weights(here / "tinynet.pt")
    (here / "audit.toml").write_text(
        f'videos = "videos"\n{more}\n[detectors.tinynet]\nweights = "tinynet.pt"\n'
        f'[matching]\nweights = "{dlib_weights()}"\ndistance = {DISTANCE}\n'
    )


def test_a_bare_folder_becomes_a_manifest_that_other_commands_take(cli, here, decoded):
    encode(here / "videos/real/grey.mp4", grey_frames(2))
    (here / "videos/real/broken.mp4").write_text("no video")
    status, out, _ = cli("match", "videos", *OPTIONS)
    assert (status, decoded) == (0, ["grey.mp4"])
    assert "11 videos of 3 estimated people" in out
    assert "unmatched in 2 of 8 real videos" in out
    manifest = pd.read_csv("out/manifest.csv", index_col="video")
    assert manifest["id_source"].tolist() == ["estimated"] * 9 + ["none"] * 2
    assert manifest["unmatched"].tolist()[9:] == ["unreadable", "no face"]
    fake, real = (manifest.loc[f"../videos/{label}/1a.mp4"] for label in ("fake", "real"))
    assert fake["face_id"] == real["face_id"] == real["body_id"]
    assert pd.isna(fake["body_id"])
    assert stat.S_IMODE((here / EMBEDDINGS).stat().st_mode) == 0o600

    # Scores that name the videos from their own folder, where file names are not unique.
    scores = pd.DataFrame({"video": manifest.index.str.removeprefix("../videos/"), "score": 0.3})
    evenface.audit(scores, truth="out", out="run")
    record = evenface.load_run("run").record
    assert (record.overview.splits["all"].people, record.provenance.notices) == (3, [])
    assert "3 estimated people" in (here / "run/report.html").read_text()
    again = match("out/manifest.csv", "again")
    assert (again.people, set(ids(again, "id_source"))) == (3, {"estimated", "none"})


def test_a_fake_takes_its_body_from_its_original(here):
    rows = [(f"real/{n}{take}.mp4", "real", "") for n in range(3) for take in "ab"]
    rows.append(("fake/0a.mp4", "fake", "real/2b.mp4"))
    pd.DataFrame(rows, columns=["video", "label", "source_video"]).to_csv(
        "videos/m.csv", index=False
    )
    found = match("videos/m.csv")
    assert ids(found)["fake/0a.mp4"] == ids(found)["real/0a.mp4"]
    assert ids(found, "body_id")["fake/0a.mp4"] == ids(found)["real/2a.mp4"]
    assert pd.read_csv("out/manifest.csv")["source_video"][0] == "../videos/real/2b.mp4"


def test_a_set_with_ids_keeps_them_and_is_told_of_twins_and_leaks(cli, here):
    (here / "videos/m.csv").write_text(
        "video,label,person,split\n"
        "real/0a.mp4,real,007,train\nreal/0b.mp4,real,twin,test\n"
        "real/1a.mp4,real,both,train\nreal/1b.mp4,real,both,test\n"
        "real/2a.mp4,real,named,train\nreal/2b.mp4,real,,test\n"
    )
    (here / "out/decisions.csv").write_text("first,second,same\n007,twin,yes\n")
    _, out, err = cli("match", "videos/m.csv", *OPTIONS)
    assert "one person under two ids: 1" in out
    assert "Given ids win" in err
    found = match("videos/m.csv")
    assert ids(found).tolist() == ["007", "twin", "both", "both", "named", "named"]
    assert ids(found, "id_source").tolist() == ["given"] * 5 + ["estimated"]
    assert found.leaks[["person", "same_as", "basis"]].fillna("").values.tolist() == [
        ["both", "", "given"],
        ["named", "", "estimated"],
        ["007", "twin", "estimated"],
    ]


def test_ids_and_decisions_outlast_added_videos(here):
    first = ids(match())
    (here / "out/decisions.csv").write_text(
        f"first,second,same\n{first['real/0a.mp4']},1b.mp4,Yes\nreal/2a.mp4,real/2b.mp4,no\n"
    )
    decided = match()
    assert groups(decided) == ["0a 0b 1a 1b", "2a", "2b"]
    assert ids(decided, "id_source")["real/1b.mp4"] == "confirmed"
    # Its own id would sort before all others.
    name = min((f"real/0c{n}.mp4" for n in range(200)), key=make_estimated_id)
    clip_of(0, here / "videos" / name, take=5)
    later = match()
    assert groups(later) == ["0a 0b 0c 1a 1b", "2a", "2b"]
    assert ids(later).drop(name).equals(ids(decided))


def labels_in_an_audit(people):
    scores = pd.read_csv("out/manifest.csv")[["video"]].assign(score=0.3)
    evenface.audit(scores, truth="out", labels=people, groups="tone", out="run", report=False)
    data = evenface.load_run("run").data()
    tones = data.videos["face_id"].map(data.people.set_index("person")["tone"]).fillna("-")
    return "".join(tones[~data.fake])


@pytest.mark.slow
def test_labels_follow_their_clips_through_a_merge_its_undoing_and_a_removal(here):
    first = ids(match())
    names = [first["real/0a.mp4"], first["real/1a.mp4"], "real/2b.mp4"]
    people = pd.DataFrame({"person": names, "tone": list("xyz")})
    assert labels_in_an_audit(people) == "xxyyzz"
    (here / "out/decisions.csv").write_text("first,second,same\n0b.mp4,1b.mp4,yes\n")
    match()
    assert labels_in_an_audit(people) == "----zz"
    assert [labels_in_an_audit(people.drop(n)) for n in (0, 1)] == ["yyyyzz", "xxxxzz"]
    (here / "out/decisions.csv").write_text("first,second,same\n")
    assert ids(match()).equals(first)
    (here / "videos" / min(("real/0a.mp4", "real/0b.mp4"), key=make_estimated_id)).unlink()
    match()
    assert labels_in_an_audit(people) == "xyyzz"


def test_after_a_split_the_id_stays_with_most_of_its_clips(here):
    clip_of(0, here / "videos/real/0c.mp4", take=5)
    stranger, *others = sorted((f"real/0{take}.mp4" for take in "abc"), key=make_estimated_id)
    before = ids(match(out="new"))
    rows = "".join(f"{stranger},{other},no\n" for other in others)
    (here / "new/decisions.csv").write_text(f"first,second,same\n{rows}")
    after = ids(match(out="new"))
    assert set(after[others]) == {before[stranger]} != {after[stranger]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("real/0a.mp4,nobody.mp4,yes", "is no video or person of this set"),
        ("real/0a.mp4,real/1a.mp4,perhaps", "Write yes or no"),
        ("0b.mp4,1b.mp4,yes\n1b.mp4,2b.mp4,yes\n0b.mp4,2b.mp4,no", "say otherwise"),
        ("0b.mp4,2b.mp4,no\n0b.mp4,1b.mp4,yes\n1b.mp4,2b.mp4,yes", "say otherwise"),
    ],
)
def test_a_bad_decision_is_refused(cli, here, rows, message):
    (here / "out/decisions.csv").write_text(f"first,second,same\n{rows}\n")
    assert message in refused(cli, here, "match", "videos", *OPTIONS)


def test_nothing_of_the_users_is_written_over(cli, here):
    assert "hide videos" in refused(cli, here, "match", "videos", *OPTIONS[:-1], "videos")
    assert "--out" in refused(cli, here, "match", "videos")
    (here / "out/manifest.csv").write_text("corrected by hand")
    assert "set-aside" in cli("match", "videos", *OPTIONS)[2]
    assert (here / "out/set-aside/manifest.csv").read_text() == "corrected by hand"


def test_the_later_answer_on_a_pair_wins(cli, here):
    def save(name, row):
        (here / "out" / name).write_text(f"first,second,same\n{row}\n")

    save("decisions-20260101120000 (1).csv", "1b.mp4,0b.mp4,no")
    save("decisions-20260101120000.csv", "0b.mp4,1b.mp4,yes")
    assert match().people == 3
    save("decisions-20260102090000.csv", "0b.mp4,1b.mp4,yes")
    assert match().people == 2
    save("decisions.csv", "0b.mp4,1b.mp4,no")
    message = refused(cli, here, "match", "videos", *OPTIONS)
    assert "decisions.csv says" in message
    assert "decisions-20260102090000.csv says otherwise" in message


@pytest.mark.slow
def test_clicks_in_the_app_are_saved_listed_followed_and_undone(here):
    hostile = 'real/=<b>"x",.mp4'
    shutil.copy(here / "videos/real/1a.mp4", here / "videos" / hostile)
    evenface.match("videos", weights=dlib_weights(), distance=0.28, out="out")
    with chromium() as browser, evenface.open_app("out") as app:
        page = browser.new_page()
        page.goto(app.url)
        page.get_by_role("button", name="Same person").first.click()
        page.get_by_role("link", name="Your decisions 1").wait_for()
        page.get_by_role("link", name="People 3").click()
        page.get_by_label(f"Mark {hostile}").click()
        page.locator("figure", has_text="real/2a.mp4").get_by_text("Same").click()
        page.get_by_role("link", name="Your decisions 2").click()
        expect(page.locator(".pair img").first).not_to_have_js_property("naturalWidth", 0)
        assert match().people == 1
        page.locator(".pair", has_text=hostile).filter(has_text="2a").get_by_text("Undo").click()
        page.get_by_role("link", name="Your decisions 1").wait_for()
    assert match().people == 2


def test_the_app_finds_a_person_by_a_clip_and_lists_just_their_clips():
    people = ids(match())
    person = people["real/1a.mp4"]
    with visiting("out") as visitor:

        def find(text):
            return visitor.get(f"/people/everyone?search={text}").values("//section//h2")

        def list_clips(whose):
            return visitor.get(f"/people/person?id={whose}").values("//span[@class='name']")

        assert find("") == sorted(people.dropna().unique())
        assert find("REAL/1A") == find(person) == [person]
        assert sorted(list_clips(person)) == sorted(people.index[people == person])
        assert list_clips("nobody") == []


def test_the_app_refuses_a_contradiction_and_overrules_a_file_without_changing_it(here):
    filed = "first,second,same\nreal/0a.mp4,real/1a.mp4,yes\n"
    (here / "out/decisions.csv").write_text(filed)
    with visiting("out") as visitor:
        assert "Decided in decisions.csv" in visitor.get("/people/decisions").text

        def decide(first, second, same):
            pair = {"first": f"real/{first}.mp4", "second": f"real/{second}.mp4"}
            return visitor.post("/people/decide", **pair, same=same)

        assert decide("1a", "2a", "yes").status == 303
        assert "contradicts what you decided" in decide("0a", "2a", "no").text
        assert decide("1a", "0a", "").status == 303
    assert (match().people, (here / "out/decisions.csv").read_text()) == (2, filed)


def test_an_onnx_embedder_and_one_of_the_wrong_size(cli, here):
    colour_embedder(here / "mine.onnx")
    shutil.copy("videos/real/0a.mp4", "videos/real/copy.mp4")
    found = ids(evenface.match("videos", weights="mine.onnx", distance=0.3, out="out"))
    assert found["real/copy.mp4"] == found["real/0a.mp4"]
    assert found[[f"real/{person}a.mp4" for person in range(3)]].nunique() == 3
    colour_embedder(here / "mine.onnx", size=64)
    status, _, err = cli("match", "videos", "--weights", "mine.onnx", "--out", "out")
    assert (status, "size under [matching]" in err) == (2, True)


def test_purge_takes_the_embeddings_and_faces_and_leaves_the_ids(cli, here):
    assert cli("purge", "out", "--yes")[0] == 0
    left = contents(here / "out")
    assert "manifest.csv" in left
    assert not any(
        "embeddings" in name or b"JFIF" in data or b"base64" in data for name, data in left.items()
    )


@pytest.mark.slow
def test_a_workspace_decodes_once_and_keeps_its_people_after_a_purge(cli, here, decoded):
    clips = [f"real/{n}a.mp4" for n in range(3)]
    pd.DataFrame({"person": clips, "tone": list("xyy")}).to_csv("people.csv", index=False)
    workspace(here, 'people = "people.csv"\n[policy.attributes.tone]')
    evenface.run()
    assert len(decoded) == 9
    data = evenface.load_run(".").data()
    assert data.videos["face_id"].tolist() == ids(match()).tolist()
    assert data.people.set_index("person")["tone"][data.videos["face_id"]].tolist() == list(
        "xyyxxyyyy"
    )
    assert evenface.load_run(".").record.overview.roles == ("face",)
    assert "0 of 3 estimated people" in cli("plan", "--no-timing")[1]

    assert cli("purge", "--yes")[0] == 0
    evenface.run()
    assert not [name for name in contents(here) if "embeddings" in name or "contact" in name]
    assert (len(decoded), evenface.load_run(".").folder.name) == (9, "001")

    (here / "matching/decisions.csv").write_text("first,second,same\n0b.mp4,1b.mp4,yes\n")
    evenface.run()
    record = evenface.load_run(".").record
    assert record.overview.splits["all"].people == 2
    assert any("videos have different labels: 1" in notice for notice in record.provenance.notices)


def test_matching_is_off_until_it_is_asked_for(cli, here):
    assert "switch on [matching]" in cli("init", "videos")[1]
    assert "Matching is off" in cli("match")[2]
    assert "9 originals" in cli("plan", "--no-timing")[1]
    assert not (here / "matching").exists()
    cli("init", "videos", "--match", "--out", "other")
    assert "\n[matching]\n" in (here / "other/audit.toml").read_text()


@pytest.mark.slow
def test_a_sample_is_matched_by_itself_and_later_ones_add_to_it(here, decoded):
    workspace(here)
    (here / "matching").mkdir()
    (here / "matching/decisions.csv").write_text(
        "first,second,same\n0b.mp4,1b.mp4,no\n1b.mp4,2b.mp4,no\n"
    )
    evenface.run(sample=4)
    assert len(decoded) == 4
    evenface.run(sample=2)
    assert len(pd.read_csv("matching/manifest.csv")) == 4


def stored(folder):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{folder / EMBEDDINGS}?mode=rw", uri=True)) as file,
    ):
        return file.execute("SELECT count(*) FROM sightings").fetchone()[0]
    return 0


@pytest.mark.slow
def test_a_killed_run_resumes_and_ray_gives_the_same(here, decoded):
    for take in range(3, 60):
        clip_of(0, here / f"videos/real/0-{take}.mp4", take)
    process = started(here, "match", "videos", *map(str, OPTIONS))
    while stored(here) < 12 and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    process.wait()
    resumed = match()
    assert 0 < len(decoded) <= 66 - 12
    on_ray = evenface.match(
        "videos", weights=dlib_weights(), distance=DISTANCE, out="ray", ray="local"
    )
    assert groups(on_ray) == groups(resumed)
    assert on_ray.people == 3
