"""A set of genuine media, which needs no label column once the user says so."""

import gzip

import pandas as pd
import pytest

import evenface
from tests.support.logs import make_log, pick, take_all_for_large
from tests.support.tables import counted, one

VOICE = ("--scale", "1:-1", "--threshold", "-0.76379854", "--group", "gender", "--medium", "voice")
HEADER = ["utterance", "speaker", "attack", "label", "score", "gender"]


def make_genuine():
    return counted(A=(4, 40, 0, 0), B=(12, 40, 0, 0)).drop(columns="label")


def test_without_the_statement_it_is_offered():
    with pytest.raises(evenface.InputError, match="If every clip is real, pass --all-real"):
        evenface.audit(make_genuine(), groups="race", medium="voice")


def test_it_gives_the_audit_of_a_column_of_real_labels():
    stated = evenface.audit(make_genuine(), groups="race=A", all_real=True)
    labelled = evenface.audit(make_genuine().assign(label="real"), groups="race=A")
    assert stated.run.record.audit_id == labelled.run.record.audit_id
    assert one(stated, "fpr_ratio").estimate == pytest.approx(3)
    assert "fnr" not in set(stated.run.rates()["rate"])
    assert "Every video is real, as stated." in stated.run.record.provenance.notices


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": ["real", "spoof"]}, r"row 2, column label: 'spoof' means fake"),
        ({"key": ["bonafide", "spoof"]}, "--column decision=key"),
        ({"attack": ["-", "A07"]}, "has A07 under attack"),
        ({"video": ["fake/a.wav", "b.wav"]}, "lies in a folder of fakes"),
    ],
)
def test_a_table_that_says_otherwise_is_refused(columns, message):
    with pytest.raises(evenface.InputError, match=message):
        evenface.audit(make_genuine()[:2].assign(**columns), all_real=True)


def test_it_is_a_key_of_a_workspace_and_holds_for_the_truth(tmp_path):
    table = make_genuine()
    table[["video", "score"]].to_csv(tmp_path / "scores.csv", index=False)
    table.drop(columns="score").to_csv(tmp_path / "set.csv", index=False)
    config = 'videos = "set.csv"\nall_real = true\n[policy.attributes.race]\n'
    (tmp_path / "audit.toml").write_text(config)
    assert set(evenface.plan(tmp_path).gaps["measure"]) == {"fpr_ratio"}
    results = evenface.audit(
        tmp_path / "scores.csv", truth=tmp_path / "set.csv", groups="race=A", all_real=True
    )
    assert one(results, "fpr_ratio").events == 12


def test_a_large_log_needs_no_label(monkeypatch):
    take_all_for_large(monkeypatch)
    log = make_log(videos=1000, people=100, share_fake=0).drop(columns="label")
    cells = evenface.audit(log, groups="country=US", all_real=True, measures="fpr_ratio")
    assert cells.run.record.overview.reduction
    assert pick(cells).events == len(log.query("country == 'NG' and score >= 0.5"))
    assert cells.run.record.overview.splits["all"].real == len(log)
    assert "Every video is real, as stated." in cells.run.record.provenance.notices


@pytest.mark.slow
@pytest.mark.parametrize("has_label", [True, False])
@pytest.mark.parametrize(
    ("name", "women", "men", "published"),
    [
        ("5_dev_real", (9620, 15527), (9212, 15807), [0.5901, 0.6488, 0.5522, 0.6134]),
        ("2019_eval", (11, 5072), (3, 2283), None),
    ],
)
def test_the_published_counts(shared, cli, tmp_path, has_label, name, women, men, published):
    """Weizman, Ben-Shimol and Lapidot (Interspeech 2025), with their bootstrap over speakers."""
    scores = shared / f"data/voice/ocsoftmax_{name}.txt.gz"
    reading = ["--header", ",".join(HEADER)]
    if not has_label:
        rows = (line.split() for line in gzip.decompress(scores.read_bytes()).decode().splitlines())
        scores = tmp_path / "genuine.txt"
        scores.write_text("\n".join(" ".join(r[:3] + r[4:]) for r in rows if r[3] == "bonafide"))
        reading = ["--header", ",".join(HEADER[:3] + HEADER[4:]), "--all-real"]
    run = ("--measure", "fpr_ratio", "--no-report", "--out", tmp_path / "run")
    assert cli("audit", scores, *reading, *VOICE, *run)[0] == 0
    rates = pd.read_csv(tmp_path / "run/rates.csv").query("rate == 'fpr'").set_index("group")
    rates = rates.loc[["female", "male"]]
    flagged = (rates["value"] * rates["videos"]).round()
    assert list(zip(flagged, rates["videos"], strict=True)) == [women, men]
    if published:
        assert rates[["low", "high"]].to_numpy().ravel() == pytest.approx(published, abs=0.005)
