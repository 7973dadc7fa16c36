"""What the controls of Set up write to `audit.toml`, and what the page then reads."""

import io
import tomllib

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.workspace.config import edit_config, read_config
from tests.support.annotations import A, scripted_workspace
from tests.support.app import VENDOR_SETTINGS, vendor_table, vendor_workspace, visiting
from tests.support.clips import face_clip


def settings_of(folder):
    return tomllib.loads((folder / "audit.toml").read_text())


def test_edits_keep_the_users_comments_their_order_and_their_line_endings(tmp_path):
    lines = [
        "# Agreed with counsel.",
        'title = "Old"   # as in the contract',
        'scores = "a#b.csv"',
        "",
        "[policy.attributes.race]  # see the memo",
        "# Never change this one.",
        'reference = "White"',
        "",
        "[policy.attributes.age]",
        'kind = "number" # in years',
        "",
    ]
    (tmp_path / "audit.toml").write_bytes("\r\n".join(lines).encode())
    with edit_config(tmp_path) as values:
        values["title"] = 'A "new" # one'
        values["columns"] = {"video": "Asset"}
        del values["policy"]["attributes"]["race"]
    text = (tmp_path / "audit.toml").read_bytes().decode()
    comments = ["# Agreed with", "# as in the contract", "# see the memo", "# Never", "# in years"]
    assert sorted(comments, key=text.index) == comments
    assert text.count("\n") == text.count("\r\n")
    config = read_config(tmp_path)[0]
    assert (config.title, list(config.policy.attributes)) == ('A "new" # one', ["age"])


@pytest.mark.parametrize(
    ("key", "kind", "value", "said"),
    [
        (["policy", "each_group_at_most", "fpr"], "a percentage", "one", "cannot be read as"),
        (["policy", "each_group_at_most", "fpr"], "a percentage", "150%", "not between 0 and 100%"),
        (["policy", "level"], "text", "lax", "light"),
    ],
)
def test_a_value_that_cannot_be_saved_says_so_and_changes_nothing(tmp_path, key, kind, value, said):
    with visiting(vendor_workspace(tmp_path, people=4)) as visitor:
        page = visitor.post("/setup/set", key=key, kind=kind, value=value)
    assert (page.status, said in page.text) == (400, True)
    assert (tmp_path / "audit.toml").read_text() == VENDOR_SETTINGS


def test_two_tabs_each_keep_the_others_change(tmp_path):
    vendor_workspace(tmp_path, people=4)
    with visiting(tmp_path) as first, visiting(tmp_path) as second:
        assert first.get("/setup").status == second.get("/setup").status == 200
        first.post("/setup/set", key="title", kind="text", value="Ours")
        second.post("/setup/set", key=["policy", "level"], kind="text", value="heavy")
        assert first.get("/setup").values("//option[@selected][@value='heavy']")
    assert (settings_of(tmp_path)["title"], settings_of(tmp_path)["policy"]["level"]) == (
        "Ours",
        "heavy",
    )


def test_a_doubt_of_the_readers_is_a_question_whose_answer_is_stated(tmp_path):
    table = vendor_table(people=12)
    table.assign(score=1 - table.pop("Risk") / 100).to_csv(tmp_path / "s.csv", index=False)
    with visiting(tmp_path) as visitor:
        visitor.post("/pick/scores", path="s.csv")
        page = visitor.get("/setup")
        assert ("seem to point the wrong way" in page.text, "Start the audit" in page.text) == (
            True,
            False,
        )
        visitor.press(page, "A higher score means real")
        assert "Read: 120 videos (60 fake, 60 real)" in visitor.get("/setup").text
    assert settings_of(tmp_path)["scale"] == "1:0"


def test_a_table_without_headings_is_numbered_and_then_asked_about(tmp_path):
    vendor_table(people=6).iloc[:, :3].to_csv(
        tmp_path / "s.txt", sep=" ", header=False, index=False
    )
    with visiting(tmp_path) as visitor:
        visitor.post("/pick/scores", path="s.txt")
        for answer in (
            "Number its columns",
            "column_3",
            "They run from 0 for real",
            "column_2 is the truth",
        ):
            assert visitor.press(visitor.get("/setup"), answer).status == 303
        assert "Read: 60 videos (30 fake, 30 real)" in visitor.get("/setup").text


def test_two_tables_can_each_have_their_own_heading_for_the_person(tmp_path):
    table = vendor_table(people=6)
    people = table[["Customer no", "Region"]].drop_duplicates().set_axis(["Nr", "Zone"], axis=1)
    vendor_workspace(tmp_path, people=6)
    upload = io.BytesIO(people.to_csv(index=False).encode()), "../../vendor.csv"
    with visiting(tmp_path) as visitor:
        visitor.post("/pick/people", upload=upload)
        visitor.press(visitor.get("/setup"), "Nr")
        visitor.post("/setup/column", table="people", column="zone", use="groups")
        assert visitor.get("/setup").text.count("North: 30 videos") == 2
    assert settings_of(tmp_path)["people"] == "2-vendor.csv"
    assert pd.read_csv(tmp_path / "vendor.csv").equals(table)


def test_a_renamed_attribute_keeps_its_settings_and_can_still_be_changed(tmp_path):
    vendor_workspace(tmp_path, people=6)
    (tmp_path / "audit.toml").write_text(f'alias = ["region:South=Sud"]\n{VENDOR_SETTINGS}')
    with visiting(tmp_path) as visitor:
        assert "is empty or taken" in visitor.post("/setup/rename", old="region", value="Risk").text
        visitor.post("/setup/rename", old="region", value="Home region")
        assert settings_of(tmp_path)["policy"]["attributes"] == {
            "home_region": {"reference": "North"}
        }
        assert "Sud: 30 videos" in visitor.get("/setup").text
        visitor.post("/setup/column", table="scores", column="region", use="")
        assert "Which column has the groups" in visitor.get("/setup").text
    assert "home_region" not in settings_of(tmp_path)["columns"]


def test_a_setting_of_one_voted_attribute_keeps_the_others_in_the_audit(tmp_path, monkeypatch):
    project = scripted_workspace(tmp_path, monkeypatch)
    for person, race in (("p0", "Black"), ("p1", "White")):
        project.answer(person, A, race=race, skin_tone="5")
    evenface.label_pull(tmp_path)
    with visiting(tmp_path) as visitor:
        key = ["policy", "attributes", "race", "reference"]
        visitor.post("/setup/set", key=key, kind="text", value="White")
    audited = {"race": {"reference": "White"}, "skin_tone": {}}
    assert settings_of(tmp_path)["policy"]["attributes"] == audited


def test_a_further_detector_is_asked_about_and_takes_no_others_scale(tmp_path):
    table = vendor_table(people=12)
    noise = np.random.default_rng(0).normal(0, 0.1, len(table))
    vendor_workspace(tmp_path)
    rival = (1 - table["Risk"] / 50 + noise).clip(-0.99, 0.99).round(3)
    table.assign(Rival=rival).to_csv(tmp_path / "vendor.csv", index=False)
    with visiting(tmp_path) as visitor:
        for answer in ("Rival", "They run from -1 for fake"):
            assert visitor.press(visitor.get("/setup"), answer).status == 303
        assert "Start the audit" in visitor.get("/setup").text
        stated = settings_of(tmp_path)
        assert stated["scale"] == {"Risk": "0:100", "Rival": "1:-1"}
        assert stated["threshold"] == {"Risk": 50}
        visitor.post("/setup/column", table="scores", column="risk", use="")
        assert "Start the audit" in visitor.get("/setup").text
    assert settings_of(tmp_path)["scale"] == {"Rival": "1:-1"}


def test_starting_over_sets_the_settings_aside(tmp_path):
    with visiting(vendor_workspace(tmp_path, people=4)) as visitor:
        visitor.press(visitor.get("/setup"), "Start over")
        assert "What do you have?" in visitor.get("/setup").text
    assert (tmp_path / "set-aside/audit-1.toml").read_text() == VENDOR_SETTINGS


@pytest.mark.slow
def test_a_workspace_among_its_own_clips_does_not_take_its_previews_for_clips(tmp_path):
    for name in ("real/a.mp4", "fake/b.mp4", "runs/001/review/media/c.mp4"):
        face_clip(tmp_path / name)
    for name in ("record.json", "rows/videos.parquet"):
        (tmp_path / "runs/001" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "runs/001" / name).touch()
    evenface.init(tmp_path, out=tmp_path)
    videos = read_config(tmp_path)[0].read_video_set(tmp_path).videos
    assert sorted(videos["video"]) == ["fake/b.mp4", "real/a.mp4"]
