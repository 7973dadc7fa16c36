"""Gaps whose causes were put into a table of scores and measurements."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.special import expit
from statsmodels.formula.api import ols

import evenface
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.gap_lists import number_findings
from tests.support.tables import answers_of, clustered, one, record_of


def measured(logit, *, apart=(), people=(60, 60), seed=0):
    """B has less of each measurement in `apart`. `logit` takes the table, in standard scores."""
    rng = np.random.default_rng(seed)
    table = clustered(people=people, each=6)
    person = pd.factorize(table["face_id"])[0]
    table = table.assign(
        b=table["face_race"] == "B", sign=np.where(table["label"] == "fake", 1, -1)
    )
    names = "brightness", "face_size", "skin_lightness", "skin_texture", "yaw"
    for name in names:
        table[name] = rng.normal(size=sum(people))[person] - 1.5 * table["b"] * (name in apart)
        table[name] += rng.normal(0, 0.1, len(table))
    noise = rng.normal(0, 0.3, sum(people))[person] + rng.normal(size=len(table))
    return table.drop(columns=["b", "sign", "face_age"]).assign(
        score=expit(logit(table) + noise),
        brightness=120 + 20 * table["brightness"],
        face_size=100 * np.exp(0.2 * table["face_size"]),
        skin_lightness=60 + 8 * table["skin_lightness"],
        skin_texture=np.exp(0.2 * table["skin_texture"]),
        yaw=20 + 4 * table["yaw"],
    )


def why_accused(record):
    return next(
        CauseExplanation(gap) for gap in number_findings(record) if gap.row.measure == "fpr_ratio"
    )


@pytest.mark.parametrize(
    ("logit", "pattern", "words"),
    [
        (lambda t: 1.5 * t.sign + 1.2 * t.b, "shift", "It is a shift: their scores are higher"),
        (lambda t: t.sign * (1.5 - 1.0 * t.b), "separation", "It is worse separation"),
    ],
)
def test_a_shift_is_told_from_worse_separation(tmp_path, logit, pattern, words):
    why = why_accused(record_of(tmp_path, measured(logit, apart=["brightness"])))
    assert why.cause.pattern == pattern
    assert why.text.startswith(words)
    assert "The cause is unknown: of 5 measurements" in why.text


def test_the_cause_is_named_with_its_share_and_a_bystander_is_not(tmp_path):
    table = measured(lambda t: 2 * t.sign + 0.5 * t.b - t.brightness, apart=["brightness", "yaw"])
    why = why_accused(record_of(tmp_path, table))
    by_name = {each.measurement: each for each in why.cause.associations}
    assert [name for name, each in by_name.items() if each.accounts] == ["brightness"]
    reals = table.query("label == 'real'").assign(logit=lambda t: np.log(t.score / (1 - t.score)))
    plain, alike = (
        ols(f"logit ~ face_race{more}", reals).fit().params.iloc[1] for more in ("", "+ brightness")
    )
    assert by_name["brightness"].remaining.value == pytest.approx(alike / plain, abs=1e-3)
    assert by_name["yaw"].differs
    assert "their videos have dimmer surroundings" in why.text
    assert "No edit has tested that" in why.text


@pytest.mark.parametrize(
    ("cause", "excuse"), [("face_size", "face_size"), ("skin_lightness", ""), ("skin_texture", "")]
)
def test_skin_can_be_how_a_bias_works_and_never_excuses_it(tmp_path, cause, excuse):
    table = measured(lambda t: 2.5 * t.sign - 1.5 * t[cause], apart=[cause])
    record = record_of(tmp_path, table)
    row = one(evenface.load_run(tmp_path).results().fillna({"explained_by": ""}), "fpr_ratio")
    assert (row.verdict, row.explained_by) == ("fail", excuse)
    why = why_accused(record)
    assert why.leading.measurement == cause
    assert ("is no excuse for it" in why.text) == (not excuse)


def test_what_only_follows_the_skin_cannot_excuse_it_either(tmp_path):
    table = measured(lambda t: 2.5 * t.sign - 1.5 * t.skin_lightness, apart=["skin_lightness"])
    table["brightness"] = 2 * table["skin_lightness"] + (table["brightness"] - 120) / 3
    assert pd.isna(one(evenface.audit(table, groups="race=A"), "fpr_ratio").explained_by)


def test_without_measurements_the_summary_says_so(tmp_path):
    harm = answers_of(record_of(tmp_path, clustered(shift=3, person_sd=0.3)))[3]
    assert "Why. It is worse separation" in harm
    assert "The cause is unknown, since the videos’ light and focus were not measured." in harm


def test_a_set_without_demographics_gets_a_first_report_that_is_not_about_race(tmp_path):
    table = measured(lambda t: 2 * t.sign - t.skin_lightness).drop(columns="face_race")
    harm = answers_of(record_of(tmp_path / "a", table, groups=()))[3]
    assert "the answers go most with skin lightness" in harm
    assert "nobody’s race" in harm
    record = record_of(tmp_path / "b", table, groups=(), numeric="skin_lightness")
    assert {gap.row.attribute for gap in number_findings(record)} == {"skin_lightness"}
    assert "a finding on it is no finding on race" in " ".join(answers_of(record))
    assert "Not asked about" not in " ".join(answers_of(record))


def test_a_slice_is_reported_with_the_figures_of_people_who_did_not_suggest_it(tmp_path):
    def logit(t):
        return t.sign * (2 - 2 * ((t.yaw > 0.3) & (t.brightness < 0)))

    record = record_of(tmp_path, measured(logit, people=(100, 100)))
    found = record.detectors[0].explanations.slices[0]
    assert {term.column for term in found.terms} == {"yaw", "brightness"}
    assert found.people <= 0.15 * 200
    assert found.ratio.low > 3
    assert "It is a lead, and not a finding." in answers_of(record)[3]


def test_one_person_with_many_errors_is_no_slice(tmp_path):
    table = measured(lambda t: t.sign * np.where(t.face_id == "p0", -3, 2.5))
    again = pd.concat([table[table["face_id"] == "p0"]] * 20).reset_index(drop=True)
    table = pd.concat([table, again.assign(video="again" + again.index.astype(str))])
    assert record_of(tmp_path, table, as_is="pile").detectors[0].explanations.slices == []


def test_many_flagged_clips_make_a_caution(tmp_path):
    table = clustered(people=(6, 6), each=5)
    table["faces_in_frame"] = np.where(table.index < 30, 2, 1)
    table["cut_short"] = np.where(table.index % 10 == 0, 0.4, 0)
    cautions = " ".join(answers_of(record_of(tmp_path, table)))
    assert "30 of 120 videos show several faces at once" in cautions
    assert "12 of 120 videos were cut short" in cautions


@pytest.mark.slow
@pytest.mark.all_formats
def test_the_summary_keeps_to_two_pages_with_a_why_for_many_findings(tmp_path):
    causes = "brightness", "face_size", "skin_texture"
    tables = [
        measured(lambda t, name=name: t.sign * (2.5 + t[name]), apart=causes).assign(detector=name)
        for name in causes
    ]
    evenface.audit(pd.concat(tables), groups="race=A", out=tmp_path)
    pages = PdfReader(tmp_path / "summary.pdf").pages
    assert len(pages) <= 2
    assert "Why." in pages[0].extract_text() + pages[-1].extract_text()


def test_scores_that_only_spread_more_widely_are_no_shift(tmp_path):
    def logit(t):
        spread = np.random.default_rng(1).normal(0, 3.5, len(t))
        return np.where(t.sign > 0, 3 + 2 * t.b, -3 + t.b * (spread - 1))

    why = why_accused(record_of(tmp_path, measured(logit)))
    assert (why.cause.outcome, why.cause.pattern) == ("error", "cannot tell")


def test_errors_with_a_cause_of_their_own_are_not_put_down_to_the_scores_cause(tmp_path):
    table = measured(lambda t: 11 * t.sign - 2 * t.brightness, apart=["brightness"])
    table.loc[(table["face_race"] == "B") & (table.index % 10 == 0), "score"] = 0.999
    why = why_accused(record_of(tmp_path, table, as_is="pile"))
    assert (why.leading.measurement, why.leading.errors_left) == ("brightness", 1)
    assert "of the gap in scores goes with that" in why.text
    assert why.text.endswith("would remain without it, and that cause is unknown.")


def test_a_finding_on_real_videos_does_not_hide_a_slice_of_the_same_groups_fakes(tmp_path):
    def logit(t):
        of_b = np.where(t.yaw > 0.7, -0.5, 4)
        return np.where(t.sign > 0, np.where(t.b, of_b, 1.2), -2.5 + 1.5 * t.b)

    record = record_of(tmp_path, measured(logit, people=(120, 120)))
    assert "fnr_ratio" not in {gap.row.measure for gap in number_findings(record)}
    (of_fakes,) = [s for s in record.detectors[0].explanations.slices if s.labels == ("fake",)]
    assert not of_fakes.restates_a_finding


def test_a_trend_gives_its_bounds_since_ties_make_no_quarters(tmp_path):
    table = clustered(people=(20, 20)).drop(columns="face_race")
    table["faces_in_frame"] = 1 + (table.index % 15 == 0)
    table.loc[table["faces_in_frame"] == 2, "score"] = 0.99
    harm = answers_of(record_of(tmp_path, table, groups=(), as_is="pile"))[3]
    assert "real videos with more faces (over 1), 100% were wrongly flagged" in harm
