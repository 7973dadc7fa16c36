"""The bands that a user chooses for a number or an ordered category."""

import numpy as np
import pandas as pd
import pytest

import evenface
from audit.errors import AuditError
from audit.inputs.bands import Banding
from tests.support.logs import make_log, take_all_for_large
from tests.support.tables import one

AGES = "age=18-30,31-45,46+"
FPR_ONLY = {"measures": "fpr_ratio"}
WORDS = ["very fair", "fair", "light-brown", "dark"]


@pytest.mark.parametrize(
    ("bands", "values", "expected"),
    [
        ("46+,18-30,31-45", [18, 30, 30.5, 31, 45, 46, 99, 17.9], "aaabbcc-"),
        ("under 18,18 to 64,65 and over", ["17", "18", "64,5", "65 years"], "abbc"),
        ("<=17,18\N{EN DASH}40,>40", [17, 40, 40.01], "abc"),
        ("1-2,9-10", ["2", "2.0", "3", "MST 9", "monk_10"], "aa-bb"),
        ("I-II,III-IV,V-VI", ["I", "Type II", "iii", "4", "Fitzpatrick VI"], "aabbc"),
        ("light=1-3,dark: IV+", ["III", "4", "unknown", None], "ab--"),
        ("0 to under 0.7,0.7+", np.float32([0.69, 0.7]), "ab"),
        ("-60--30,over -30 to 10,over 10", [-30, -29.5, 10, 41, -61], "abbc-"),
        ("under 45,45+", ["under 30", "30 to 44", "45 to 59", "60+"], "aabb"),
    ],
)
def test_each_value_gets_its_band(bands, values, expected):
    banding = Banding.of("x", bands.split(","), None)
    letters = dict(zip(banding.names, "abc", strict=False)) | {"unknown": "-"}
    assert "".join(banding.label(pd.Series(values)).map(letters)) == expected


def test_words_are_banded_by_their_order():
    banding = Banding.of("x", ["lighter=Very fair to fair", "light-brown-dark"], WORDS)
    assert list(banding.label(pd.Series(WORDS))) == ["lighter"] * 2 + ["light-brown-dark"] * 2


@pytest.mark.parametrize(
    ("bands", "values", "message"),
    [
        ("18-30,30-45", [20], "'18-30' and '30-45' of x overlap"),
        ("40+,50+", [20], "overlap"),
        ("young,old", [20], "'young' of x cannot be read"),
        ("18-30,", [20], "'' of x cannot be read"),
        ("45-31", [20], "lower end first"),
        ("a=1-2,A=3-4", [1], "a name of its own"),
        ("unknown=1-2,3-4", [1], "a name of its own"),
        ("1-3,4-6", ["dark"], "'dark' is not a number"),
        ("1-3,4+", ["1,000"], "'1,000' is not a number"),
        ("under 40,40+", ["30 to 44"], "only partly in a band"),
    ],
)
def test_what_is_unclear_is_refused(bands, values, message):
    with pytest.raises(AuditError, match=message):
        Banding.of("x", bands.split(","), None).label(pd.Series(values))


def make_ages():
    """Two people of each age from 16 to 65, who are flagged three times as often from 46."""
    age = np.repeat(np.arange(16, 66), 8)
    flagged = np.arange(len(age)) % 4 < np.where(age >= 46, 3, 1)
    table = pd.DataFrame({"age": age, "label": "real", "score": np.where(flagged, 0.6, 0.1)})
    return table.assign(video=[f"v{i}" for i in table.index], person=table.index // 4)


@pytest.mark.parametrize("kind", [{}, {"numeric": "age"}, {"groups": "age=31-45"}])
def test_bands_are_the_groups_of_an_audit(kind):
    results = evenface.audit(make_ages(), bands=AGES, measures=["fpr_ratio", "gini"], **kind)
    rates = results.run.rates().query("rate == 'fpr' and attribute == 'age'")
    assert list(zip(rates["group"], rates["people"], rates["value"], strict=True)) == [
        ("18-30", 26, 0.25),
        ("31-45", 30, 0.25),
        ("46+", 40, 0.75),
        ("unknown", 4, 0.25),
    ]
    row = one(results, "fpr_ratio", "18-30")
    assert row.reference == ("31-45" if "groups" in kind else "46+")
    assert set(results.query("verdict == 'fail' and measure == 'fpr_ratio'").worse_off) == {"46+"}
    assert ("gini" in set(results["measure"])) == ("numeric" in kind)
    assert "age is outside every band in 16 videos" in " ".join(results.run.record.warnings)


@pytest.mark.parametrize("bands", ["age=30,45", "age=100-200,201+"])
def test_cut_points_and_bands_on_another_scale_are_refused(bands):
    with pytest.raises(evenface.InputError, match="leave out values of age, such as 16"):
        evenface.audit(make_ages(), bands=bands)


def test_a_code_for_no_age_is_not_old_and_an_empty_band_is_listed():
    table = make_ages().query("age < 46").replace({"age": {20: 999}})
    results = evenface.audit(table, bands={"age": [[16, 45], "46+"]}, **FPR_ONLY)
    row = one(results, "fpr_ratio", "46+")
    assert (row.videos, row.verdict) == (0, "untestable")
    assert "age has one group only, 16 to 45: nothing to compare." in results.run.record.warnings


def test_votes_that_differ_within_a_band_give_that_band(monkeypatch):
    monkeypatch.setattr("audit.explanations.label_uncertainty.MOST_DRAWS", 2)
    table = make_ages().drop(columns="age").query("person < 9")
    cast = ["I II III", "IV V VI", "II III V", "I III V", "V V I", "III IV", "I II", "VI", "I I"]
    rows = [
        (str(person), "skin", annotator, value)
        for person, values in enumerate(cast)
        for annotator, value in enumerate(values.split())
    ]
    votes = pd.DataFrame(rows, columns=["person", "attribute", "annotator", "value"])
    results = evenface.audit(table, votes=votes, bands="skin=I-III,IV-VI", **FPR_ONLY)
    (skin,) = results.run.record.overview.attributes
    assert {c.group: c.people for c in skin.counts} == {"I-III": 5, "IV-VI": 3, "unknown": 1}
    assert (skin.agreement.disputed, skin.agreement.ordinal) == (4, True)


def test_a_measured_column_is_banded_by_video():
    table = make_ages().assign(brightness=lambda t: np.where(t.index % 4 == 0, 0.2, 0.5))
    results = evenface.audit(table, bands="brightness=dim=under 0.3,lit=0.3+", **FPR_ONLY)
    row = one(results, "fpr_ratio", "dim")
    assert (row.videos, row.value, row.reference_videos, row.verdict) == (100, 1, 300, "fail")
    assert pd.isna(row.explained_by)


def test_check_compare_and_plan_take_bands(tmp_path):
    table, saved = make_ages(), {"report": False, **FPR_ONLY}
    evenface.audit(table, numeric="age", out=tmp_path / "before", **saved)
    evenface.audit(table[8:], numeric="age", bands=AGES, out=tmp_path / "after", **saved)
    other = {"attributes": {"age": {"bands": "under 50, 50+"}}}
    for policy, groups in ((other, {"50+"}), ({"level": "heavy"}, {"18-30", "31-45"})):
        gate = evenface.check(tmp_path / "after", policy=policy)
        assert {row.group for row in gate.comparisons} == groups
    since = evenface.compare(tmp_path / "before", tmp_path / "after", report=False)
    assert {each.status for each in since.findings} == {"remains"}
    assert {c.group: c.people_before for c in since.makeup}["46+"] == 40
    assert set(evenface.plan(table.drop(columns="score"), policy=other).gaps["group"]) == {"50+"}


def test_a_large_log_has_the_bands_of_its_rows(monkeypatch):
    take_all_for_large(monkeypatch)
    log = make_log(videos=1500, people=300, share_fake=0)
    log["age"] = log["years"] = 15 + pd.factorize(log["person"])[0] * 7 % 123 / 2
    bands = dict.fromkeys(["age", "years"], "18-29,33-47,48-70")
    cells = evenface.audit(log, numeric="age", bands=bands, **FPR_ONLY).run
    assert cells.record.overview.reduction
    edges = {"18-29": (18, 29), "33-47": (33, 47.5), "48-70": (48, 70)}
    inside = {name: log[log["age"].between(*ends)] for name, ends in edges.items()}
    expected = [(len(own), own["person"].nunique()) for own in inside.values()]
    outside = len(log) - sum(map(len, inside.values()))
    for name in bands:
        rates = cells.rates().query("rate == 'fpr' and attribute == @name and group in @inside")
        assert list(zip(rates["videos"], rates["people"], strict=True)) == expected
        assert f"{name} is outside every band in {outside} videos" in str(cells.record.warnings)
        with pytest.raises(evenface.InputError, match=f"not counted for other bands of {name}"):
            evenface.check(cells, policy={"attributes": {name: {"bands": "under 40,40+"}}})
