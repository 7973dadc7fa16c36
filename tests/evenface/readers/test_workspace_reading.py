"""A reading that `audit.toml` states, and what `init` finds beside the videos."""

import json
import re

import pandas as pd
import pytest
from scipy.special import logit

import evenface
from evenface.readers.sets.video_set import read_video_set
from evenface.workflows.run import _check_before_scoring
from evenface.workspace.opened import Workspace
from tests.support.awkward import make_biased

CLEAN = make_biased(people=12, each=2)
SHEET = CLEAN.drop(columns="score")
POLICY = '[policy]\nmeasures = ["fpr_ratio"]\n[policy.attributes.gender]\nreference = "M"\n'


@pytest.fixture(autouse=True)
def _no_documents(monkeypatch):
    monkeypatch.setattr("evenface.publishing.auditing.render_documents", lambda context: {})
    monkeypatch.setattr("evenface.publishing.auditing.documents_are_stale", lambda run: False)


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def test_a_workspace_audits_a_table_of_scores_once_its_questions_are_answered(tmp_path):
    table = CLEAN.assign(score=-logit(CLEAN["score"]))
    table.to_csv(tmp_path / "vendor.txt", sep=" ", header=False, index=False)
    config = 'scores = "vendor.txt"\nheader = "video,label,net,who,gender"\nscore_column = "net"\n'
    (tmp_path / "audit.toml").write_text(f'{config}scale = "logit"\n{POLICY}')
    with pytest.raises(evenface.InputError) as asked:
        evenface.run(tmp_path)
    for question in str(asked.value).split("\n\n"):
        config += re.search("add (.*?) at the top", question)[1] + "\n"
    (tmp_path / "audit.toml").write_text(config + POLICY)
    expected = evenface.audit(CLEAN.assign(detector="net"), groups="gender=M", measures="fpr_ratio")
    pd.testing.assert_frame_equal(evenface.run(tmp_path), expected)
    evenface.run(tmp_path)
    assert evenface.load_run(tmp_path).folder.name == "001"


def test_the_same_files_in_another_reading_make_another_run(tmp_path):
    CLEAN.assign(gender=CLEAN["gender"].mask(CLEAN["person"] == "p00", "X")).to_csv(tmp_path / "a")
    for stated, groups in ("", ["F", "X"]), ('unknown = "X"', ["F", "unknown"]):
        (tmp_path / "audit.toml").write_text(f'scores = "a"\n{stated}\n{POLICY}')
        assert evenface.run(tmp_path)["group"].tolist() == groups


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "videos is missing"),
        ('videos = "v"\nthreshold = 0.3', "goes under"),
        ('scores = "a"\n[detectors.mesonet]', "Keep one of the two"),
        ('scores = "audit.toml"', "such a flag is a key at the top of audit.toml"),
    ],
)
def test_keys_that_would_have_no_effect_are_refused(tmp_path, config, message):
    (tmp_path / "audit.toml").write_text(f"format = 1\n{config}")
    with pytest.raises(evenface.InputError, match=message):
        evenface.run(tmp_path)


def test_a_doubt_stops_a_run_before_scoring_unless_an_earlier_release_audited_it(tmp_path, caplog):
    SHEET.rename(columns={"person": "who"}).to_csv(tmp_path / "manifest.csv", index=False)
    (tmp_path / "audit.toml").write_text(f'videos = "manifest.csv"\n{POLICY}')
    with pytest.raises(evenface.InputError, match=re.escape('columns = { person = "who" }')):
        evenface.run(tmp_path)
    run = tmp_path / "runs" / "001"
    options = {"as_is": "ids", "measures": "fpr_ratio", "out": run, "report": False}
    evenface.audit(CLEAN[["video", "score"]], truth=tmp_path / "manifest.csv", **options)
    record = json.loads((run / "record.json").read_text())
    del record["provenance"]["reading"]
    (run / "record.json").write_text(json.dumps(record))
    _check_before_scoring(Workspace.open(tmp_path))
    assert "it is read as before" in caplog.text


@pytest.mark.parametrize("place", ["clips/Answers (final).xlsx", "answers.xlsx"])
@pytest.mark.parametrize("suffix", ["", ".mp4"])
def test_init_finds_the_spreadsheet_in_or_beside_the_folder(tmp_path, place, suffix):
    clips = touch(tmp_path / "clips", [*"day 1/" + CLEAN["video"], "stray.mp4"])
    names = CLEAN["video"].str.removesuffix(".mp4") + suffix
    sheet = {
        "Clip": names,
        "Real or fake?": CLEAN["label"].str.title(),
        "Actor ID": CLEAN["person"],
    }
    pd.DataFrame(sheet).to_excel(tmp_path / place, index=False, startrow=1)
    CLEAN[["person", "gender"]].drop_duplicates().to_csv(tmp_path / "cast.csv", index=False)
    CLEAN.to_csv(tmp_path / "vendor.csv")
    (tmp_path / "notes.txt").write_text("Filmed on Monday.")
    evenface.init(clips, out=tmp_path / "audit")
    space = Workspace.open(tmp_path / "audit")
    data = space.unscored()
    expected = SHEET.sort_values("video")
    assert data.videos["video"].tolist() == ("day 1/" + expected["video"]).tolist()
    assert data.videos["label"].tolist() == expected["label"].tolist()
    assert (len(data.people), list(space.policy.attributes)) == (12, ["gender"])
    assert "1 videos are not in the manifest" in " ".join(space.video_set.notices)


def test_init_asks_which_of_two_spreadsheets_and_keeps_the_folders_labels(tmp_path):
    clips = touch(tmp_path / "clips", "test/" + CLEAN["label"] + "/" + CLEAN["video"])
    for name in ("a.csv", "b.csv"):
        SHEET.drop(columns="label")[2:].to_csv(clips / name, index=False)
    with pytest.raises(evenface.InputError, match=r"a\.csv, b\.csv.*--manifest"):
        evenface.init(clips, out=tmp_path)
    videos = evenface.init(clips, out=tmp_path, manifest=clips / "b.csv")
    assert videos["label"].value_counts().to_dict() == {"real": 24, "fake": 24}
    assert (set(videos["split"]), videos["face_id"].isna().sum()) == ({"test"}, 2)


@pytest.mark.parametrize(
    ("real", "fake", "labels"),
    [
        ("real_videos", "Fake Videos", ["real", "fake"]),
        ("training_real", "training_fake", ["real", "fake"]),
        ("bonafide", "spoof", ["real", "fake"]),
        ("real/ai", "fake/original", ["real", "fake"]),
        ("real_estate", "fake_plants", ["", ""]),
        ("original", "compressed", ["", ""]),
    ],
)
def test_class_folders_may_have_other_words(tmp_path, real, fake, labels):
    videos = read_video_set(touch(tmp_path, [f"{real}/a.mp4", f"{fake}/b.mp4"])).videos
    found = videos.sort_values("video", key=lambda paths: paths.str[-5:])["label"]
    assert found.fillna("").tolist() == labels


@pytest.mark.parametrize(
    ("frames", "masks"),
    [
        ("fake/frames/{}/00{}.png", "fake/masks/{}/00{}.png"),
        ("fake/{}/frames/00{}.png", "fake/{}/depth/00{}.png"),
        ("fake/images/{}/frame{}.png", "fake/mask/{}/frame{}.png"),
    ],
)
def test_masks_beside_frames_are_no_videos(tmp_path, frames, masks):
    names = [each.format(v, n) for each in (frames, masks) for v in "ab" for n in range(3)]
    found = read_video_set(touch(tmp_path, names))
    assert found.videos["video"].tolist() == [frames.format(v, 0).rpartition("/")[0] for v in "ab"]
    assert "masks or other copies" in found.notices[0]
