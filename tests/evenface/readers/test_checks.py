"""The reading is tested against the values, and every flag that a doubt offers really works."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import evenface
from benchmarks.reading import list_objections
from tests.support.awkward import make_biased, settle

CLEAN = make_biased()
SCORE, IS_FAKE, IS_WOMAN = CLEAN["score"], CLEAN["label"] == "fake", CLEAN["gender"] == "F"
FAILED = IS_WOMAN & (np.arange(len(CLEAN)) % 3 == 0)
UNANSWERED = CLEAN.assign(score=SCORE.mask(FAILED))
NAMELESS = CLEAN.drop(columns="person")


def say(is_fake, words=("real", "fake")):
    return np.where(is_fake, words[1], words[0])


def count_errors(data, policy):
    """Count each group's false positives, misses, videos without an answer, and people."""
    rows = data.videos.assign(score=data.scores["score"].array)
    flagged = rows["score"] >= policy.thresholds.get("detector", policy.threshold or 0.5)
    answered, fake = rows["score"].notna(), rows["label"] == "fake"
    marks = {"fp": flagged & ~fake, "fn": answered & ~flagged & fake, "none": ~answered}
    counts = pd.DataFrame(marks).groupby(rows["gender"]).sum()
    return counts.assign(people=rows.groupby("gender")["face_id"].nunique()).to_dict()


def follow(choice, stated):
    """Add a choice's settings to those stated, as flags at the end of a command do."""
    found = dict(stated)
    for key, value in choice.settings:
        if key == "columns":
            found[key] = found.get(key, {}) | dict([value.split("=", 1)])
        elif key in ("fake_label", "frames"):
            found[key] = value
        else:
            found[key] = [*found.get(key, ()), value] if value else True
    return found


ANSWER = say(SCORE >= 0.5)
CONFIDENCE = np.maximum(SCORE, 1 - SCORE)
NEARLY_RIGHT = CLEAN.assign(score=(SCORE + (IS_FAKE | (CLEAN.index == 0))) / 2)
IN_DOUBT = {
    "the label is the answer": (CLEAN.assign(label=ANSWER, x=CLEAN["label"]), {}, CLEAN),
    "the label is the answer, in codes": (
        CLEAN.assign(label=(SCORE >= 0.5).astype(int), y=IS_FAKE.astype(int)),
        {},
        CLEAN,
    ),
    "the label is the answer, at a stated threshold": (
        CLEAN.assign(label=ANSWER, kind=say(IS_FAKE, ("bonafide", "spoof"))),
        {"threshold": [0.5]},
        CLEAN,
    ),
    "the label is the answer, and the folders are the truth": (
        CLEAN.assign(label=ANSWER, video=CLEAN["label"] + "/" + CLEAN["video"]),
        {},
        CLEAN,
    ),
    "the label is the answer, and the methods are the truth": (
        CLEAN.assign(label=ANSWER, method=say(IS_FAKE, ("original", say(IS_WOMAN, "ab")))),
        {},
        CLEAN,
    ),
    "the label is the answer of a detector that errs once": (
        NEARLY_RIGHT.assign(label=say(NEARLY_RIGHT["score"] >= 0.5), x=CLEAN["label"]),
        {},
        NEARLY_RIGHT,
    ),
    "probabilities under another detector's scale": (CLEAN, {"scale": ["logit"]}, CLEAN),
    "probabilities on a scale up to 100": (CLEAN, {"scale": ["0:100"]}, CLEAN),
    "the label is another model's answer": (
        CLEAN.assign(label=say(np.roll(IS_FAKE, 1)), ground_truth=CLEAN["label"]),
        {},
        CLEAN,
    ),
    "a score of real": (CLEAN.assign(score=1 - SCORE), {}, CLEAN),
    "a score of real, with a threshold": (
        CLEAN.assign(score=1 - SCORE),
        {"threshold": [0.5]},
        CLEAN,
    ),
    "liveness out of 100": (CLEAN.assign(score=100 - 100 * SCORE), {"scale": ["0:100"]}, CLEAN),
    "logits of real": (CLEAN.assign(score=-logit(SCORE)), {"scale": ["logit"]}, CLEAN),
    "a scale that is turned needlessly": (CLEAN, {"scale": ["1:0"]}, CLEAN),
    "decisions in which 1 is real": (CLEAN.assign(score=(SCORE < 0.5).astype(int)), {}, CLEAN),
    "a score of real, for real videos alone": (
        CLEAN[~IS_FAKE & ~IS_WOMAN].assign(score=1 - SCORE),
        {},
        CLEAN[~IS_FAKE & ~IS_WOMAN],
    ),
    "confidence in a class": (CLEAN.assign(score=CONFIDENCE, said=ANSWER), {}, CLEAN),
    "confidence in a code, with a threshold": (
        CLEAN.assign(score=CONFIDENCE, c=(SCORE >= 0.5).astype(int)),
        {"threshold": [0.5]},
        CLEAN,
    ),
    "confidence in the label": (
        CLEAN.assign(score=CONFIDENCE, label=ANSWER, actual=CLEAN["label"]),
        {},
        CLEAN,
    ),
    **{
        f"{value} for a failure": (CLEAN.assign(score=SCORE.mask(FAILED, value)), {}, UNANSWERED)
        for value in (0.5, 0, 1, 0.4731)
    },
    "a half among rounded scores": (
        CLEAN.assign(score=SCORE.round(2).replace(0.5, 0.51).mask(FAILED, 0.5)),
        {},
        UNANSWERED.assign(score=UNANSWERED["score"].round(2)),
    ),
    "a logit of 0 for a failure": (
        CLEAN.assign(score=logit(SCORE).mask(FAILED, 0)),
        {"scale": ["logit"]},
        UNANSWERED,
    ),
    "a failure that only another column shows": (
        CLEAN.assign(score=SCORE.mask(FAILED & ~IS_FAKE, 0), found=~(FAILED & ~IS_FAKE)),
        {},
        CLEAN.assign(score=SCORE.mask(FAILED & ~IS_FAKE)),
    ),
    "a failure among saturated scores": (
        CLEAN.assign(
            score=SCORE.mask(FAILED | (SCORE < 0.05), 0), why=np.where(FAILED, "too dark", None)
        ),
        {},
        UNANSWERED,
    ),
    "a stale score beside an error": (
        CLEAN.assign(log=("IOError: cannot read " + CLEAN["video"]).where(FAILED)),
        {},
        UNANSWERED,
    ),
    "a varying score where no face was found": (CLEAN.assign(face_found=~FAILED), {}, UNANSWERED),
    "codes of HTTP beside saturated scores": (
        CLEAN.assign(
            score=SCORE.mask(FAILED | (SCORE < 0.05), 0),
            http_status=np.where(FAILED, np.where(IS_FAKE, 429, 504), 200),
        ),
        {},
        UNANSWERED,
    ),
    "the label is the answer, and the truth is in other words": (
        CLEAN.assign(label=ANSWER, clase=say(IS_FAKE, ("verdadero", "falso"))),
        {},
        CLEAN,
    ),
    "two scales in one column": (
        CLEAN.assign(score=SCORE.mask(CLEAN.index > 240, 1 - SCORE), decision=ANSWER),
        {},
        CLEAN,
    ),
    "the person under any heading": (CLEAN.rename(columns={"person": "q7"}), {}, CLEAN),
    "the person in a folder": (
        NAMELESS.assign(video="/data/set/" + CLEAN["person"] + "/" + CLEAN["video"]),
        {},
        CLEAN,
    ),
    "one id for all fakes": (
        CLEAN.assign(person=CLEAN["person"].mask(IS_FAKE, "0"), gender="F"),
        {},
        CLEAN.assign(person=CLEAN["person"].mask(IS_FAKE), gender="F"),
    ),
    "a word and its initial": (
        CLEAN.assign(gender=CLEAN["gender"].mask(CLEAN["person"] == "p00", "Female")),
        {},
        CLEAN,
    ),
}


@pytest.mark.parametrize(("table", "stated", "meant"), IN_DOUBT.values(), ids=IN_DOUBT)
def test_a_doubt_is_settled_by_its_first_choice_and_overruled_by_its_last(table, stated, meant):
    (doubt,) = settle(table, **stated)[1].doubts
    data, settled = settle(table, **follow(doubt.choices[0], stated))
    clean, plain = settle(meant)
    assert not settled.doubts
    assert count_errors(data, settled.policy) == count_errors(clean, plain.policy)
    assert doubt not in settle(table, **follow(doubt.choices[-1], stated))[1].doubts


def test_the_flags_in_an_error_can_be_added_to_the_command(cli, tmp_path):
    table = CLEAN.assign(score=-logit(SCORE), gender=CLEAN["gender"].replace("M", "None of these"))
    table.rename(columns={"person": "Who is it?"}).to_csv(tmp_path / "scores.csv")
    command = ["audit", tmp_path / "scores.csv", "--group", "gender", "--scale", "logit"]
    command += ["--measure", "fpr_ratio", "--no-report", "--out", tmp_path / "run"]
    status, out, err = cli(*command)
    assert (status, out, (tmp_path / "run").exists()) == (2, "", False)
    for question in err.strip().split("\n\n"):
        command += shlex.split(re.search(r"pass (--.*?)\. ", question)[1])
    status, _, err = cli(*command)
    assert status == 0
    assert "who_is_it? (person)" in err
    assert "a logit, higher for real. A video is flagged at a score of 0 or less" in err
    assert cli("check", tmp_path / "run")[0] == 1


@pytest.mark.slow
def test_a_clean_file_is_never_stopped_or_read_another_way():
    assert {seed: found for seed in range(60) if (found := list_objections(seed))} == {}


@pytest.mark.parametrize(
    ("table", "stated", "threshold"),
    [
        (CLEAN.assign(x=say(SCORE >= 0.2, ("real", say(IS_WOMAN, ("fake", "FAKE"))))), {}, 0.2),
        (CLEAN.assign(is_flagged=SCORE >= 0.8), {}, 0.8),
        (CLEAN.assign(Threshold=0.7), {}, 0.7),
        (CLEAN.assign(status=say(SCORE >= 0.7, ("AUTHENTIC", "MANIPULATED"))), {}, 0.7),
        (CLEAN.assign(score=100 - 100 * SCORE, verdict=say(SCORE >= 0.3)), {"scale": "100:0"}, 0.3),
        (CLEAN.assign(score=0.6 + SCORE / 3, x=say(SCORE >= 0.6)), {}, 0.8),
        (
            CLEAN.assign(label=say(SCORE >= 0.2), truth=CLEAN["label"]),
            {"columns": {"label": "truth"}},
            0.2,
        ),
    ],
    ids=[
        "words",
        "a heading",
        "stated",
        "a status",
        "another scale",
        "high scores",
        "a label that gave way",
    ],
)
def test_a_column_of_decisions_gives_the_threshold(table, stated, threshold):
    data, settled = settle(table, **stated)
    scores = data.scores["score"]
    assert not settled.doubts
    assert (scores >= settled.policy.thresholds["detector"]).equals(scores >= threshold)
    assert settled.reading.detectors[0].threshold_source == "decisions"


@pytest.mark.parametrize(
    "column",
    [SCORE >= 0.8, pd.cut(SCORE, [0, 0.3, 0.8, 1], labels=["real", "unsure", "fake"]).astype(str)],
    ids=["no decision for certain", "three answers"],
)
def test_other_steps_are_asked_about_until_a_threshold_is_stated(column):
    table = CLEAN.assign(x=column)
    (doubt,) = settle(table)[1].doubts
    thresholds = [settle(table, **follow(each, {}))[1].policy.threshold for each in doubt.choices]
    assert thresholds[-2:] == [pytest.approx(0.8, abs=0.005), 0.5]
    assert not settle(table, threshold=0.6)[1].doubts


def test_a_pile_in_one_small_group_is_found_among_many_rounded_scores():
    table = make_biased(people=1500)
    few = table["person"].isin([f"p{number:02}" for number in range(10)])
    score = table["score"].round(2).mask(few & (table.index % 4 == 0), 0.5)
    (doubt,) = settle(table.assign(score=score, gender=table["gender"].mask(few, "X")))[1].doubts
    assert "for gender X" in doubt.evidence


def test_each_detector_is_checked_and_overruled_by_itself():
    wide = CLEAN.drop(columns="score").assign(a=SCORE, b=1 - SCORE, c=1 - SCORE)
    stated = {"score_column": ["a", "b", "c"], "as_is": ["c=direction"]}
    (doubt,) = settle(wide, **stated)[1].doubts
    assert doubt.choices[0].settings == [("scale", "b=1:0")]


def test_a_column_that_names_one_detector_says_nothing_of_another():
    wide = CLEAN.drop(columns="score").assign(
        acme_score=SCORE, net_score=SCORE, acme_err=np.where(FAILED, "timeout", ""), net_cutoff=0.7
    )
    stated = {"score_column": ["acme_score", "net_score"]}
    (doubt,) = settle(wide, **stated)[1].doubts
    for answered in follow(doubt.choices[0], stated), stated | {"no_answer_if": "acme_err=*"}:
        settled = settle(wide, **answered)[1]
        found = [(each.unanswered, each.threshold) for each in settled.reading.detectors]
        assert (found, settled.doubts) == ([(FAILED.sum(), 0.5), (0, 0.7)], [])


def test_json_may_state_its_threshold_once_and_list_no_faces(tmp_path):
    rows = CLEAN.assign(out=[{"faces": [] if failed else [{"x": 1}]} for failed in FAILED])
    content = {"settings": {"Threshold": 0.7}, "results": rows.to_dict("records")}
    (tmp_path / "a").write_text(json.dumps(content))
    (doubt,) = settle(tmp_path / "a")[1].doubts
    (detector,) = settle(tmp_path / "a", **follow(doubt.choices[0], {}))[1].reading.detectors
    assert (detector.unanswered, detector.threshold) == (FAILED.sum(), 0.7)


def test_what_evenface_wrote_is_never_doubted(tmp_path):
    odd = NAMELESS.assign(score=(1 - SCORE).mask(FAILED, 0.5), who=CLEAN["person"])
    assert not settle(odd.assign(detector="net", status="ok", faces=8))[1].doubts
    options = {"groups": "gender", "measures": "fpr_ratio"}
    first = evenface.audit(
        odd, as_is=["pile", "direction", "ids"], out=tmp_path, report=False, **options
    )
    rows = tmp_path / "rows"
    again = evenface.audit(rows / "scores.parquet", truth=rows / "videos.parquet", **options)
    pd.testing.assert_frame_equal(again, first)


@pytest.mark.parametrize("mark", ["-1", "missing"])
def test_a_mark_in_place_of_an_original_joins_no_videos(mark):
    data, settled = settle(NAMELESS.assign(original=CLEAN["video"].shift(4).where(IS_FAKE, mark)))
    assert (data.clusters.n_people, settled.doubts) == ((~IS_FAKE).sum(), [])


def test_the_person_is_found_despite_a_slip_and_an_attribute_of_each_video():
    slipped = CLEAN["gender"].mask(CLEAN.index == 0, "M")
    table = NAMELESS.assign(gender=slipped, light=CLEAN.index % 3, who=CLEAN["person"])
    with pytest.raises(evenface.InputError, match="--column person=who"):
        evenface.audit(table, groups=["gender", "light"])


def test_a_column_that_restates_two_attributes_is_no_person():
    table = NAMELESS.assign(race=np.take(list("ABC"), CLEAN["person"].str[1:].astype(int) % 3))
    table["cell"] = table["race"] + table["gender"]
    assert len(evenface.audit(table, groups=["gender", "race"], measures="fpr_ratio"))


def test_a_gate_does_not_act_on_verdicts_whose_people_are_in_the_file_names(tmp_path):
    table = NAMELESS.assign(video=CLEAN["person"] + "_" + CLEAN["video"])
    options = {"groups": "gender", "measures": "fpr_ratio", "out": tmp_path, "report": False}
    evenface.audit(table, **options)
    with pytest.raises(evenface.InputError, match=r"--column person=name:1.*--independent"):
        evenface.check(tmp_path)
    for stated, people in ({"independent": True}, 80), ({"columns": {"person": "name:1"}}, 20):
        (row,) = evenface.audit(table, **options, **stated).itertuples()
        assert (row.people, row.provisional, evenface.check(tmp_path).passed) == (
            people,
            False,
            False,
        )


def test_a_bare_weight_is_asked_about_unless_it_is_audited_as_a_bodys():
    table = CLEAN.assign(weight=50 + CLEAN["person"].str[1:].astype(int))
    (doubt,) = settle(table)[1].doubts
    for choice in doubt.choices:
        assert not settle(table, **follow(choice, {}))[1].doubts
    assert not settle(table, "weight", "number")[1].doubts


def read_groups(values, attribute="race", kind="category", **stated):
    people = pd.DataFrame({"person": CLEAN["person"].unique()})
    people[attribute] = np.resize(np.array(values, dtype=object), len(people))
    data, settled = settle(CLEAN.drop(columns="gender"), attribute, kind, labels=people, **stated)
    return set(data.people[attribute].dropna()), settled.doubts


@pytest.mark.parametrize(
    "mark",
    [
        *("Prefer not to say", "I'd rather not say", "Declined to answer", "not reported", "N/A"),
        *("NA", "None", "nan", "?", "Don't know", "Undisclosed", "-1", "999", "(blank)"),
        *("k. A.", "Prefiero no decirlo"),
    ],
)
def test_a_mark_for_no_label_is_no_group_unless_it_is_meant(mark):
    assert read_groups(["Black", "White", mark]) == ({"Black", "White"}, [])
    assert read_groups(["Black", "White", mark], as_is="marks") == ({"Black", "White", mark}, [])


@pytest.mark.parametrize(
    ("attribute", "values"),
    [
        ("region", ["EU", "NA", "APAC"]),
        ("glasses", ["None", "Dark", "Clear"]),
        ("race", ["Other", "Not Hispanic", "Hispanic", "Non-Hispanic White"]),
        ("skin", ["I", "II", "IV", "V", "VI", "Type IV", "Type VI"]),
        ("band", ["<30", ">30", "18-24", "1824", "A+", "A-"]),
        ("country", ["Niger", "Nigeria", "Austria", "Australia"]),
        ("tone", ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10"]),
    ],
)
def test_groups_that_only_look_like_marks_or_twins_stay(attribute, values):
    assert read_groups(values, attribute) == (set(values), [])


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["US", "DE", "NA"], "category"),
        (["1", "1", "0", "-1"], "category"),
        ([20, 24, 30, 99], "number"),
    ],
)
def test_a_value_that_may_be_a_mark_is_asked_about(values, kind):
    _, (doubt,) = read_groups(values, "x", kind)
    assert ("unknown", f"x={values[-1]}") in [each.settings[0] for each in doubt.choices]
    assert read_groups(values, "x", kind, unknown=values[-1]) == (set(values[:-1]), [])
    assert read_groups(values, "x", kind, **follow(doubt.choices[-1], {})) == (set(values), [])


@pytest.mark.parametrize("code", [999, -1, 888, -99])
def test_an_impossible_number_is_no_age(code):
    for ages in ({21, 34, 47, 60}, {21, 25, 34, 40, 47, 60, 1985}):
        assert read_groups([*ages, code], "age", "number") == (ages, [])


@pytest.mark.parametrize(
    "twins",
    [
        ("Métis", "Métis".encode().decode("cp1252")),
        ("Māori", "Māori".encode().decode("latin-1")),
        ("Asian, Black", "Black;Asian"),
        ("Non-binary", "nonbinary"),
        ("18-24", "18 \N{EN DASH} 24"),
    ],
)
def test_spellings_of_one_group_are_one(twins):
    assert read_groups([twins[0], *twins, "White"]) == ({twins[0], "White"}, [])


@pytest.mark.parametrize(
    "twins",
    [
        ("Métis", "Metis"),
        ("Métis", "M?tis"),
        ("Asian", "Asain"),
        ("Woman", "Female"),
        ("Male", "Hombre"),
    ],
)
def test_likely_spellings_of_one_group_are_asked_about(twins):
    values = [twins[0], *twins, "White"]
    _, (doubt,) = read_groups(values)
    assert read_groups(values, **follow(doubt.choices[0], {})) == ({twins[0], "White"}, [])
    assert read_groups(values, **follow(doubt.choices[1], {})) == (set(values), [])


def test_a_vote_for_a_mark_is_one_for_unknown():
    answers = np.resize(["A", "B", "Not sure"], 40)
    votes = pd.DataFrame({"person": CLEAN["person"].unique(), "value": answers})
    votes = votes.assign(attribute="race", annotator="script")
    results = evenface.audit(CLEAN, votes=votes, groups="race=A", measures="fpr_ratio")
    assert results["group"].tolist() == ["B", "unknown"]
