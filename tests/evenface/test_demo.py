import re
import shutil
import socket

import av
import pandas as pd
import pytest
from PIL import Image

import evenface
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.gap_lists import number_findings
from tests.support.clips import portrait, tinynet_weights
from tests.support.manual import assert_printed, blocks, commands
from tests.support.tables import one

TUTORIAL = "tutorial/first-audit"


@pytest.mark.slow
def test_the_demo_finds_the_bias_that_training_put_in_and_no_other(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(
        socket.socket, "connect", lambda *_: pytest.fail("the demo must be offline")
    )
    monkeypatch.chdir(tmp_path)
    demo, _, mitigate, check = commands(TUTORIAL)
    *of_demo, of_mitigate, of_check = blocks(TUTORIAL, "text")
    status, out, _ = cli(*demo)
    # As the tutorial says, the figures and the medium group's verdict depend on OpenCV's version.
    medium = "; people whose skin tone is “medium” are wrongly accused more often"
    printed = " ".join(out.split()).replace(medium, "")
    for shown in of_demo:
        assert_printed(shown.replace(medium, ""), printed, same_figures=False)
    assert_printed(of_check, cli(*check)[1])
    run = evenface.load_run("evenface-demo")
    results = run.results().query("primary")
    accused = one(results, "fpr_ratio", "dark", split="test")
    assert (status, accused.verdict, accused.worse_off) == (0, "fail", "dark")
    handedness = set(results["verdict"][results["attribute"] == "handedness"])
    assert "inconclusive" in handedness
    assert "fail" not in handedness
    why = CauseExplanation(number_findings(run.record)[0])
    tested = {each.measurement: each.trial.result for each in why.cause.associations if each.trial}
    assert (why.leading.measurement, why.leading.accounts) == ("skin_texture", True)
    assert (tested["skin_texture"], tested["skin_lightness"]) == ("supports", "too weak")
    assert "their videos have less skin texture" in (run.folder / "report.html").read_text()
    assert "synthetic" in out
    assert "synthetic" in (run.folder / "report.html").read_text()

    # A copy, scored afresh from the clips and the checkpoint, says the same: nothing was added.
    copy = tmp_path / "copy"
    shutil.copytree(
        "evenface-demo", copy, ignore=shutil.ignore_patterns("runs", "*.sqlite", "scores.csv")
    )
    config = copy / "audit.toml"  # The probes are most of the work, and make no row of results.
    config.write_text(config.read_text().replace("probes = true", "probes = false"))
    pd.testing.assert_frame_equal(evenface.run(copy), run.results())

    assert_printed(of_mitigate, cli(*mitigate)[1], same_figures=False)
    (tried,) = evenface.load_run(run.folder).record.follow_ups.mitigations.values()
    audited, *_, reweighted = tried.remedies
    *_, worst_group = evenface.mitigate(run.folder, finetune="worst-group", report=False).remedies
    assert max(reweighted.error_gap, worst_group.error_gap) <= audited.error_gap / 2
    card = run.folder / "model-cards/tinynet.md"
    assert "fine-tuned, reweighted" in card.read_text()
    assert cli("claims", card, run.folder)[0] == 0


@pytest.mark.slow
def test_portraits_become_real_and_swapped_h264_clips(tmp_path):
    people = pd.DataFrame(
        {
            "person": [f"0{n}" for n in range(7)],
            "gender": list("fffmmmm"),
            "age": [20, 30, None, 25, 41, 33, 50],
        }
    )
    for seed, person in enumerate(people["person"]):
        picture = Image.fromarray(portrait(seed)) if seed else Image.new("RGB", (161, 161), "grey")
        picture.save(tmp_path / f"{person}.png")
    people.assign(image=people["person"] + ".png").to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "CREDITS.txt").write_text("Drawn for this test.")
    weights, out = tinynet_weights(tmp_path / "w.pt"), tmp_path / "out"
    results = evenface.demo(
        portraits=tmp_path / "people.csv", detector="tinynet", weights=weights, out=out
    )

    scores = pd.read_csv(out / "scores.csv", dtype=str)
    assert list(scores["label"] == "fake") == list(scores["face_id"] != scores["body_id"])
    assert list(scores["status"][scores["body_id"] == "00"]) == ["no_face"] * 2
    assert (scores["status"] == "ok").sum() == 24
    with av.open(out / "videos" / scores["video"][0]) as clip:
        assert clip.streams.video[0].codec_context.name == "h264"
    assert set(results["attribute"][results["measure"] == "gini"]) == {"age"}
    report = (evenface.load_run(out).folder / "report.html").read_text()
    assert "gender self-reported labels" in " ".join(re.sub("<[^>]*>", " ", report).split())
    assert "Drawn for this test." in report


def test_the_demo_leaves_other_peoples_folders_alone(tmp_path):
    (tmp_path / "videos").mkdir()
    with pytest.raises(evenface.InputError, match="holds other files"):
        evenface.demo(out=tmp_path)
    assert (tmp_path / "videos").exists()
