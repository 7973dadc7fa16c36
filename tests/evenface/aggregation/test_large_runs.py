"""A large run has its cells and no rows."""

import pandas as pd
import pytest

import evenface
from benchmarks.calibration.logs import by_country
from evenface import InputError
from tests.support.logs import make_log, pick, take_all_for_large

ONE = {"groups": "country=US", "measures": ["fpr_ratio", "fnr_ratio"], "report": False}
EVEN = by_country(US=0.05, BR=0.05, NG=0.05)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with pytest.MonkeyPatch.context() as monkeypatch:
        take_all_for_large(monkeypatch)
        evenface.audit(make_log(fpr=EVEN), out=folder / "fair", **ONE)
        evenface.audit(make_log(), out=folder / "biased", **ONE)
    return folder


def test_it_stores_no_name_of_a_video_or_a_person(runs):
    stored = {
        path.relative_to(runs / "biased").as_posix() for path in runs.glob("biased/*/*.parquet")
    }
    assert stored == {f"cells/{name}.parquet" for name in ("videos", "scores", "census", "kinds")}
    cells = pd.read_parquet(runs / "biased/cells/videos.parquet")
    assert cells[["video", "face_id", "body_id"]].isna().all(axis=None)


def test_check_judges_the_stored_cells_under_another_policy(runs):
    audited = evenface.load_run(runs / "biased").results()
    again = evenface.check(runs / "biased", policy={"min_people": 4, "measures": ONE["measures"]})
    assert not again.passed
    assert pick(again.results()).low == pytest.approx(pick(audited).low)
    assert evenface.check(runs / "biased", policy={"band": [0.1, 10], "primary": ["fpr_ratio"]})


@pytest.mark.parametrize(
    ("policy", "lacking"),
    [
        ({"threshold": 0.7}, "another threshold"),
        ({"target_fpr": 0.01}, "another threshold"),
        ({"attributes": {"gender": {}}}, "gender as a category"),
        ({"adjust_for": ["gender"]}, "the strata of gender"),
    ],
)
def test_a_policy_that_the_cells_cannot_answer_is_refused(runs, policy, lacking):
    with pytest.raises(InputError, match=f"not counted for {lacking}"):
        evenface.check(runs / "biased", policy=policy)


@pytest.mark.parametrize("earlier", ["cells", pytest.param("rows", marks=pytest.mark.slow)])
def test_compare_finds_whose_rate_has_risen(runs, earlier, tmp_path):
    before = runs / "fair"
    if earlier == "rows":
        evenface.audit(make_log(fpr=EVEN), out=(before := tmp_path), keep_rows=True, **ONE)
    found = evenface.compare(before, runs / "biased", report=False)
    assert {(each.measure, each.group) for each in found.worsened} == {("fpr", "NG"), ("fpr", None)}
    assert [each.status for each in found.findings] == ["new"]
    assert not evenface.compare(runs / "biased", runs / "biased", report=False).worsened


@pytest.mark.parametrize(
    "work",
    [
        evenface.mitigate,
        evenface.review,
        lambda run: evenface.permutation_test(run, "fpr"),
        lambda run: evenface.report(run, faces=True),
    ],
)
def test_what_needs_rows_says_so(runs, work):
    with pytest.raises(InputError, match=r"not its rows.*--keep-rows"):
        work(runs / "biased")


@pytest.mark.slow
def test_its_documents_are_rendered_from_the_record_and_say_what_was_kept(runs, tmp_path):
    page = evenface.report(runs / "biased", out=tmp_path, anonymous=True).read_text()
    assert "It covers 12,000 videos of" in page
    assert "This log was reduced to counts" in page


@pytest.mark.slow
def test_a_workspace_audits_a_log_once_and_a_smaller_one_replaces_its_cells(tmp_path):
    make_log().to_parquet(tmp_path / "log.parquet")
    settings = 'scores = "log.parquet"\nevery = "month"\n[policy.attributes.country]\n'
    (tmp_path / "audit.toml").write_text(settings)
    for _ in range(2):
        run = evenface.run(tmp_path).run
    assert (run.folder.name, run.record.detectors[0].timeline.every) == ("001", "month")
    assert run.record.overview.reduction
    for videos in (2000, 400):
        evenface.audit(make_log(videos=videos), out=tmp_path / "out", **ONE)
    assert {path.parent.name for path in tmp_path.glob("out/*/*.parquet")} == {"rows"}
