import json
import subprocess
import sys

import pandas as pd
import pytest

import evenface
from tests.support.tables import clustered, counted

FIXED_COLUMNS = (
    "detector,split,role,attribute,group,reference,measure,value,reference_value,estimate,low,high,"
    "p_value,p_adjusted,p_per_video,videos,people,flag,verdict,note,primary,beyond_band,"
)


@pytest.fixture
def audited(tmp_path, cli):
    def audit(table, *flags):
        table.to_csv(tmp_path / "scores.csv", index=False)
        arguments = "audit", tmp_path / "scores.csv", "--group", "race=A", "--no-report", *flags
        assert cli(*arguments, "--out", tmp_path / "run")[0] == 0
        (tmp_path / "scores.csv").unlink()
        return tmp_path / "run"

    return audit


@pytest.fixture
def policy(tmp_path):
    def write(text):
        (tmp_path / "policy.toml").write_text(text, encoding="utf-8-sig")
        return tmp_path / "policy.toml"

    return write


@pytest.mark.slow
def test_help_and_a_whole_audit_load_no_torch(tmp_path):
    clustered().to_csv(tmp_path / "s.csv")
    script = """
import sys, contextlib, evenface
from evenface.cli.app import main
for arguments in ["--help"], ["score", "--help"], "audit s.csv --group race --out run".split():
    with contextlib.suppress(SystemExit):
        main(arguments)
    assert not {"torch", "av", "cv2"} & sys.modules.keys(), arguments
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "run" / "report.html").exists()


@pytest.mark.slow
def test_an_audit_of_a_csv_file_imports_no_library_that_it_does_not_use(tmp_path):
    clustered().to_csv(tmp_path / "s.csv")
    script = "import sys, evenface; evenface.audit('s.csv', groups='race'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert {"scipy.stats", "openpyxl", "matplotlib", "duckdb"} & set(loaded.split()) == set()


def test_every_public_name_exists():
    assert all(callable(getattr(evenface, name)) for name in evenface.__all__)


def test_results_have_the_fixed_columns_and_the_same_bytes_each_time(audited):
    table = counted(A=(0, 60, 0, 0), B=(20, 60, 0, 0))
    first = (audited(table) / "results.csv").read_bytes()
    run = audited(table)
    assert (run / "results.csv").read_bytes() == first
    results = pd.read_csv(run / "results.csv", dtype=str, na_filter=False).set_index(
        "measure", drop=False
    )
    assert first.decode().startswith(FIXED_COLUMNS)
    assert list(results.loc["fpr_ratio", ["estimate", "primary", "videos"]]) == [
        "inf",
        "true",
        "60",
    ]
    assert list(results.loc["no_answer_ratio", ["estimate", "flag", "beyond_band"]]) == [
        "",
        "",
        "false",
    ]
    assert not (run / "report.html").exists()
    json.loads((run / "record.json").read_text(), parse_constant=pytest.fail)
    pd.testing.assert_frame_equal(
        evenface.load_run(run).results(), evenface.audit(table, groups="race=A")
    )


def test_a_group_that_looks_like_a_formula_stays_text_in_the_csv(audited):
    run = audited(
        counted(A=(1, 9, 0, 0), **{"=1+1": (1, 9, 0, 0), "-1": (1, 8, 0, 0)}), "--as-is", "marks"
    )
    assert set(pd.read_csv(run / "results.csv")["group"]) == {"'=1+1", "-1"}


def test_check_exits_1_on_a_primary_fail_and_names_it(audited, cli):
    status, out, _ = cli("check", audited(clustered(shift=2.5, person_sd=0.3)))
    assert status == 1
    assert "FAIL detector race fpr_ratio" in out
    assert "“B”: wrongly accused more often than “A”" in out


def test_strict_also_rejects_what_is_not_settled(audited, cli):
    run = audited(clustered(people=(20, 12, 2)))
    (status, out, _), (strict, strict_out, _) = cli("check", run), cli("check", run, "--strict")
    assert (status, strict) == (0, 1)
    assert "does not clear the detector" in out
    assert "INCONCLUSIVE" in strict_out
    assert "UNTESTABLE" in strict_out


def test_a_fair_detector_with_enough_people_passes_even_strictly(audited, cli):
    table = counted(A=(600, 3000, 600, 3000), B=(610, 3000, 590, 3000))
    table["score"] += table.index % 7 / 100
    status, out, _ = cli("check", audited(table), "--strict")
    assert status == 0
    assert out == "The gate is open: every primary comparison passes, at a threshold of 0.5.\n"


def test_a_gap_in_train_alone_is_mentioned_and_does_not_gate(audited, cli):
    train, test = (
        counted(A=(20, 200, 0, 0), B=(90, 200, 0, 0)),
        counted(A=(5, 50, 0, 0), B=(5, 50, 0, 0)),
    )
    table = pd.concat(
        [train.assign(split="train"), test.assign(split="test", video="t" + test["video"])]
    ).assign(person=lambda both: both["video"])
    run = audited(table)
    assert cli("check", run)[0] == cli("report", run)[0] == 0
    assert "Exploratory: 1 gap" in (run / "report.html").read_text()


def test_another_policy_is_tried_on_the_run_alone_and_leaves_it_unchanged(audited, cli, policy):
    run = audited(counted(A=(200, 2000, 0, 0), B=(280, 2000, 0, 0)), "--threshold", "0.7")
    before = (run / "record.json").read_bytes()
    uses = policy('level = "very heavy"\n[uses.takedown.attributes.Race]\nlevel = "very light"\n')
    assert cli("check", run)[0] == 1
    assert cli("check", run, "--policy", uses)[0] == 0
    assert cli("check", run, "--policy", uses, "--use", "takedown")[0] == 1
    assert evenface.check(run, policy=uses).policy.threshold == 0.7
    assert cli("check", run, "--policy", policy("threshold = 0.95"))[0] == 0
    assert (run / "record.json").read_bytes() == before


def test_checking_with_a_runs_own_policy_gives_its_own_rows(audited):
    run = audited(clustered(shift=1, swaps=True), "--numeric", "age")
    assert evenface.check(run, policy={}).comparisons == evenface.check(run).comparisons


def test_flags_override_a_policy_file_which_overrides_defaults(audited, policy):
    file = policy(
        'threshold = 0.3\nlevel = "heavy"\n[attributes.race]\nreference = "B"\n'
        '[attributes.age]\nkind = "number"'
    )
    applied = evenface.load_run(
        audited(clustered(), "--policy", file, "--target-fpr", "0.1")
    ).record.policy
    assert (applied.threshold, applied.target_fpr, applied.level) == (None, 0.1, "heavy")
    assert (applied.attributes["race"].reference, applied.attributes["age"].kind) == ("A", "number")


def test_a_run_without_a_primary_comparison_cannot_pass(audited, cli):
    status, _, err = cli("check", audited(clustered(), "--measure", "air"))
    assert status == 2
    assert "no primary comparison" in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('levl = "light"', "Did you mean level?"),
        ('level = "medium"', "'very light'"),
        ("band = [1.1, 1.5]", "with 1 between them"),
        ("confidence = 95", "confidence is 95"),
        ('primary = ["fpr"]', "Did you mean fpr_ratio?"),
        ('use = "triage"', "no [uses.triage] table"),
        (
            "[attributes.race]\nconfidence = 0.9",
            "does not belong in that table. Move it to the top",
        ),
        ("reference = 'A'", "Move it under [attributes.NAME]"),
    ],
)
def test_a_mistake_in_a_policy_is_named(audited, cli, policy, text, message):
    status, _, err = cli(
        "check", audited(counted(A=(1, 5, 0, 0), B=(1, 5, 0, 0))), "--policy", policy(text)
    )
    assert status == 2
    assert message in err


@pytest.mark.parametrize(
    ("record", "message"), [(None, "is not a run"), ('{"format": 4}', "format 4"), ("{", "damaged")]
)
def test_a_run_that_cannot_be_opened_is_named(tmp_path, cli, record, message):
    if record:
        (tmp_path / "record.json").write_text(record)
    status, _, err = cli("check", tmp_path)
    assert status == 2
    assert message in err


def test_a_metric_can_be_named_by_its_import_path(audited):
    run = audited(counted(A=(1, 4, 0, 0), B=(3, 4, 0, 0)), "--permute", f"{__name__}:highest")
    (test,) = evenface.load_run(run).record.detectors[0].explanations.permutation_tests
    assert (test.metric, test.difference) == ("highest", 0)


def highest(fake, scores):
    return scores.max()


def test_strict_does_not_pass_comparisons_that_were_never_made(audited):
    table = counted(A=(600, 3000, 100, 1000), B=(600, 3000, 200, 1000)).assign(gender="F")
    run = audited(table, "--measure", "fpr_ratio")
    assert evenface.check(run, strict=True).passed
    assert not evenface.check(run, policy={"primary": ["fpr_ratio", "fnr_ratio"]}).passed
    one_group = evenface.check(run, policy={"attributes": {"gender": {}}}, strict=True)
    assert (one_group.passed, one_group.uncompared) == (False, ["gender"])
