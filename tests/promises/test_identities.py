"""Scores' keys and audits' IDs are those that the first release gave. Every value here is its."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from pydantic import create_model

import evenface
from audit.inputs.policy import Attribute, Policy
from audit.record.comparison import Comparison
from audit.record.identity import audit_id, audit_id_in_format_1
from detectors.external.declarations import CommandDeclaration
from detectors.video.conditions import Condition
from tests.support.release import FIXTURE
from tests.support.workspaces import recipes

NTECH_FILES = (
    "WIDERFace_DSFD_RES152.fp16.pth",
    "efficientnet-b7_ns_seq_aa-original-mstd0.5_100k_v4_cad79a/snapshot_100000.fp16.pth",
    "efficientnet-b7_ns_aa-original-mstd0.5_large_crop_100k_v4_cad79a/snapshot_100000.fp16.pth",
    "efficientnet-b7_ns_aa-original-mstd0.5_re_100k_v4_cad79a/snapshot_100000.fp16.pth",
)
INPUT = "size = 32\nmean = [0.5, 0.4, 0.3]\nstd = [1, 1, 2]\n"
EVERY_CLASSIFIER_KEY = (
    'model = "resnet18"\nchannels = "bgr"\nreal_output = 1\noutputs = "probabilities"\n'
    'crop = "aligned"\ncrop_scale = 2\nfaces = "all"\nframes = 4\npool = "max"\nthreshold = 0.3'
)
EXPORTED = f'{INPUT}fake_output = 0\noutputs = "logits"'
DECLARATIONS = {
    "mesonet": 'kind = "mesonet"\nweights = "w"',
    "selimsef": 'kind = "selimsef"\nweights = "w"',
    "ntech": 'kind = "ntech"\nweights = "ntech"',
    "tinynet": 'kind = "tinynet"\nweights = "w"',
    "timm": f'kind = "timm"\nweights = "w"\n{INPUT}{EVERY_CLASSIFIER_KEY}',
    "huggingface": f'kind = "huggingface"\nweights = "ntech"\n{INPUT}fake_output = 1',
    "onnx": f'kind = "onnx"\nweights = "w"\n{EXPORTED}',
    "onnx with w.data": f'kind = "onnx"\nweights = "two"\n{EXPORTED}',
    "torch_export": f'kind = "torch_export"\nweights = "w"\n{EXPORTED}',
    "python": 'kind = "python"\nobject = "m.py:M"\noptions = { b = 1, a = [2.0] }\nversion = 2',
    "command": 'kind = "command"\ncommand = ["serve", "--model=w", "m.py"]\ntimeout = 5',
    "fakefinder": 'kind = "fakefinder"\nurl = "http://127.0.0.1:1"\nmodels = ["ntech"]',
}
KEYS = json.loads((FIXTURE.parents[1] / "promises/score-keys.json").read_text())


def keys_of(folder, table):
    """In single and in half precision."""
    for name in ("w", "two", "two.data", "m.py", *(f"ntech/{file}" for file in NTECH_FILES)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"# {name}")
    (recipe,) = recipes(folder, table).values()
    return [recipe.key, recipe.at("float16").key]


@pytest.mark.parametrize("name", DECLARATIONS)
def test_every_kind_of_detector_keeps_its_score_key(name, tmp_path):
    assert keys_of(tmp_path, DECLARATIONS[name]) == KEYS[name]


def test_a_stress_condition_keeps_its_key():
    every_key = Condition(brightness=0.4, fps=10, scale=0.5, crf=30)
    assert every_key.key == '1 {"crf":30,"scale":0.5,"fps":10.0,"brightness":0.4}'


def test_the_stored_workspace_keeps_its_keys_its_id_and_its_sign_off(tmp_path, cli):
    folder = shutil.copytree(FIXTURE, tmp_path / "moved")
    status, out, err = cli("run", folder)
    assert (status, err.count("0 videos to score, 24 already scored")) == (0, 2)
    with closing(sqlite3.connect(folder / "evenface.sqlite")) as store:
        keys = store.execute("SELECT DISTINCT recipe, condition FROM scores ORDER BY 2").fetchall()
    assert keys == [(KEYS["the fixture"], ""), (KEYS["the fixture"], '1 {"brightness":0.4}')]
    run = evenface.load_run(folder / "runs/001")
    assert (run.record.audit_id, run.sha256()[:16]) == ("fde77e7c13dc", "70cfa8b8e6afd697")
    assert "meter: Bias found, past the limit" in out
    assert "Signed off by A script." in evenface.report(run.folder).read_text()


def with_a_new_field(model, value=None):
    """The same values, in a class of a later release."""
    later = create_model("Later", __base__=type(model), added=(int | None, None))
    return later(**dict(model), added=value)


def test_a_new_field_changes_an_audits_id_only_where_it_is_used():
    record = evenface.load_run(FIXTURE).record
    policy, rows = record.policy, record.comparisons
    stored = json.loads((FIXTURE / "runs/001/record.json").read_bytes())
    assert audit_id_in_format_1(stored) == record.audit_id
    for row in stored["detectors"][0]["comparisons"]:
        row["note"] = ""
    without_notes = audit_id_in_format_1(stored)
    assert audit_id(policy, [rows]) == without_notes
    attributes = {"tone": with_a_new_field(policy.attributes["tone"])}
    later = with_a_new_field(policy).model_copy(update={"attributes": attributes})
    assert audit_id(later, [[with_a_new_field(rows[0]), *rows[1:]]]) == without_notes
    assert audit_id(with_a_new_field(policy, 1), [rows]) != without_notes


def test_a_policy_with_every_key_keeps_its_audit_id():
    limits = {"level": "heavy", "band": (0.5, 2), "gini": 1, "negligible_gap": 1e-7}
    race = Attribute(reference="Ö", population={"Ö": 60}, order=("a", "b"), **limits)
    uses = {"u": {"attributes": {"race": limits}, "auc_gap": 0.1}}
    policy = Policy(attributes={"race": race}, uses=uses, use="u", thresholds={"d": 1})
    row = Comparison(
        detector="d", split="all", role="face", attribute="race", measure="air", videos=1, people=1
    )
    rows = [row.model_copy(update={"estimate": float("inf"), "p_value": 1.5e-20})]
    assert audit_id(policy, [rows, []]) == "2b230b95dfc5"


def test_a_new_key_or_moved_code_discards_no_score(tmp_path):
    def key_of(declaration):
        return declaration.recipes("mine", tmp_path)["mine"].key

    stated = CommandDeclaration(kind="command", command=["serve"])
    assert key_of(with_a_new_field(stated)) == key_of(stated) != key_of(with_a_new_field(stated, 1))
    recipe = stated.recipes("mine", tmp_path)["mine"]
    assert replace(recipe, factory="elsewhere:build").key == recipe.key
