import shutil

import pandas as pd
import pytest

import evenface
from tests.support.clips import face_clip, tinynet_weights
from tests.support.workspaces import stored_workspace


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "workspace"
    rows = [(f"{n}.mp4", "fake" if n % 2 else "real", f"{n // 2:02}") for n in range(12)]
    for seed, (video, *_) in enumerate(rows):
        face_clip(folder / "clips" / video, seed)
    pd.DataFrame(rows, columns=["video", "label", "person"]).to_csv(folder / "clips" / "list.csv")
    people = {"person": [f"{n:02}" for n in range(6)], "gender": list("FFFMMM"), "notes": "x"}
    pd.DataFrame(people).to_csv(folder / "people.csv", index=False)
    tinynet_weights(folder / "w.pt")
    assert len(evenface.init(folder / "clips" / "list.csv", out=folder)) == 12
    edit(folder, "[detectors.mesonet]", '[detectors.small]\nkind = "tinynet"\nweights = "w.pt"')
    return folder


def edit(folder, old, new):
    text = (folder / "audit.toml").read_text()
    assert old in text
    (folder / "audit.toml").write_text(text.replace(old, new))


def runs(folder):
    return sorted(path.name for path in (folder / "runs").iterdir())


@pytest.mark.slow
def test_run_repeats_only_what_changed_even_after_a_move(workspace, cli):
    first = evenface.run(workspace)
    assert set(zip(first["detector"], first["attribute"], strict=True)) == {("small", "gender")}
    moved = shutil.move(workspace, workspace.with_name("moved"))
    status, out, err = cli("run", moved)
    assert (status, runs(moved)) == (0, ["001"])
    assert "0 videos to score" in err
    assert "report.html" in out

    edit(moved, "# threshold = 0.5", "threshold = 0.0")
    second = evenface.run(moved)
    assert runs(moved) == ["001", "002"]
    assert list(second["value"][second["measure"] == "air"]) == [1]
    assert evenface.load_run(moved).record.detectors[0].threshold_source == "stated"
    pd.testing.assert_frame_equal(evenface.load_run(moved / "runs" / "001").results(), first)


@pytest.mark.slow
def test_a_policy_file_lies_under_the_workspaces_own_settings(workspace):
    (workspace / "limits.toml").write_text('level = "heavy"\nconfidence = 0.9\n')
    edit(workspace, "# device =", 'policy_file = "limits.toml"\n# device =')
    edit(workspace, "# confidence = 0.95", "confidence = 0.99")
    evenface.run(workspace)
    policy = evenface.load_run(workspace).record.policy
    assert (policy.level, policy.confidence) == ("heavy", 0.99)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "[policy.attributes.gender]",
            '[policy.attributes.gender]\nreference = "X"',
            "one of: F, M",
        ),
        ("# device =", 'devise = "cpu"\n#', "Did you mean device"),
        ("# threshold = 0.5", "threshold = 50", "detectors.small.threshold is 50"),
        ("# confidence =", 'strata = ["ligthing"]\n#', "no column 'ligthing'"),
        ("# confidence =", 'permute = ["fprr"]\n#', "no metric 'fprr'"),
        ("# confidence =", 'permute = ["no.such:metric"]\n#', "Cannot import the metric"),
        ("# confidence =", "thresholds = { smal = 0.3 }\n#", "names the detector 'smal'"),
        ("# confidence =", 'trained_on_train = ["smal"]\n#', "names the detector 'smal'"),
        ("format = 1", "format = 2", "format 2"),
        ("format = 1", "format = ", "not valid TOML"),
        ("list.csv", "", "have no label"),
        ('"w.pt"', '"people.csv"', "people.csv is cut off, or is not a checkpoint"),
    ],
)
def test_mistakes_show_before_any_scoring(workspace, cli, old, new, message):
    edit(workspace, old, new)
    status, _, err = cli("run", workspace)
    assert status == 2
    assert message in err
    assert not (workspace / "scores.csv").exists()


@pytest.mark.slow
def test_a_sample_is_said_in_the_record_and_its_scores_are_kept(workspace, cli):
    assert cli("run", workspace, "--sample", "6")[0] == 0
    record = evenface.load_run(workspace).record
    assert record.overview.splits["all"].people == record.overview.splits["all"].videos == 6
    assert "a sample of 6 of the set's 12" in record.provenance.notices[0]
    assert "6 videos to score, 6 already scored" in cli("run", workspace)[2]


def test_init_never_overwrites(workspace):
    with pytest.raises(evenface.InputError, match="exists already"):
        evenface.init(workspace / "clips", out=workspace)


def test_plan_reads_a_workspace_and_scores_nothing(workspace, cli):
    status, out, _ = cli("plan", workspace)
    assert status == 0
    assert "12 videos by 1 detector" in out
    assert "0 of 6 people" in out
    assert "not even at 100%" in out
    assert not (workspace / "evenface.sqlite").exists()


@pytest.mark.parametrize("command", [evenface.plan, evenface.datasheet])
def test_a_column_mapping_is_not_ignored_for_a_workspace(command, tmp_path):
    with pytest.raises(evenface.InputError, match=r"mapped in its audit\.toml"):
        command(stored_workspace(tmp_path / "workspace"), columns={"person": "actor"})
