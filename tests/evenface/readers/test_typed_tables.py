"""Numbers stay numbers from the reader to the audit, and give the results that their text does."""

import numpy as np
import pandas as pd
import pytest

import evenface
from audit.inputs.policy import Policy
from detectors.measurements.catalogue import MEASUREMENTS
from evenface.readers.audit_data import DataReader
from evenface.readers.sets.video_set import read_video_set
from evenface.workspace.tables import as_csv

PEOPLE = pd.DataFrame(
    {
        "person": np.arange(24) + 2**62,
        "race": [1.0, 2.5, np.nan] * 8,
        "age": np.arange(24) * 1.5 + 20,
    }
)
SCORES = pd.DataFrame(
    {
        "video": np.arange(96),
        "label": [0, 1] * 48,
        "score": np.random.default_rng(0).random(96),
        "person": PEOPLE["person"].repeat(4).to_numpy(),
        "bitrate": np.arange(96) % 13 / 4,
    }
)
AUDIT = {"groups": "race", "numeric": "age", "strata": "bitrate", "measures": ["fpr_ratio", "gini"]}


def audited(folder, scores=SCORES, people=PEOPLE, **options):
    evenface.audit(scores, labels=people, out=folder, report=False, **(AUDIT | options))
    return evenface.load_run(folder)


def saved(table, path):
    table.to_csv(path, sep=";", decimal=",", index=False, na_rep="NA")
    return path


def test_parquet_and_dataframes_keep_their_numbers_and_name_their_groups(tmp_path):
    SCORES.to_parquet(tmp_path / "scores.parquet")
    for scores in (SCORES, tmp_path / "scores.parquet"):
        run = audited(tmp_path / "run", scores)
        videos, people = (
            pd.read_parquet(run.folder / f"rows/{name}.parquet") for name in ("videos", "people")
        )
        assert videos["bitrate"].dtype == people["age"].dtype == people["race"].dtype == float
        assert set(videos["face_id"]) == set(map(str, PEOPLE["person"]))
        assert sorted(run.data().scores["score"]) == sorted(SCORES["score"])
        assert run.study().groupings[0].groups == ("1", "2.5", "unknown")


def test_text_that_the_policy_uses_as_numbers_is_parsed_by_the_reader(tmp_path):
    people = PEOPLE.assign(race=["007", "1.10"] * 12, age=PEOPLE["age"].mask(PEOPLE.index == 3))
    typed = audited(tmp_path / "a", people=people)
    text = audited(
        tmp_path / "b", saved(SCORES, tmp_path / "s.csv"), saved(people, tmp_path / "p.csv")
    )
    assert text.record.audit_id == typed.record.audit_id
    assert text.record.overview.kinds == typed.record.overview.kinds
    assert len(text.record.overview.kinds["bitrate"]) == 5
    stored = pd.read_parquet(text.folder / "rows/people.parquet")
    assert (stored["age"].dtype, set(stored["race"])) == (float, {"007", "1.10"})


def test_stored_text_is_parsed_for_a_policy_that_newly_uses_it(tmp_path):
    run = audited(tmp_path / "run", people=saved(PEOPLE, tmp_path / "p.csv"), numeric=())
    study = run.study(Policy(attributes={"age": {"kind": "number"}}))
    assert set(study.numeric_attributes[0].values["face"]) == set(PEOPLE["age"])


@pytest.mark.parametrize(
    ("value", "problem"),
    [("forty", "is to be a number"), ("1,200", "thousands or decimals")],
)
def test_a_label_that_is_no_number_is_named_with_its_row(tmp_path, value, problem):
    ages = pd.Series(["30"] * 24).mask(PEOPLE.index == 5, value)
    file = saved(PEOPLE.assign(age=ages), tmp_path / "p.csv")
    with pytest.raises(evenface.InputError, match=rf"p\.csv, row 7, column age: .*{problem}"):
        audited(tmp_path / "run", people=file)


@pytest.mark.parametrize(
    ("scores", "people", "message"),
    [
        (SCORES.assign(score=np.inf), PEOPLE, "row 1 .*'inf' is not a number"),
        (SCORES, PEOPLE.assign(age=np.inf), "'age' is to be a number, but has the value 'inf'"),
    ],
)
def test_infinity_is_no_number(tmp_path, scores, people, message):
    with pytest.raises(evenface.InputError, match=message):
        audited(tmp_path, scores, people)


def test_single_precision_scores_meet_the_threshold_that_they_print_as():
    table = SCORES.assign(score=np.float32([0.7, 0.1] * 48))
    assert set(DataReader().scores(table).scores["score"]) == {0.7, 0.1}


def test_a_truth_in_text_is_filled_from_a_table_in_numbers():
    truth = SCORES[["video", "label"]].assign(site=["7", None] * 48)
    table = SCORES.assign(site=7.0, self_=2**62 + 1).rename(columns={"self_": "self"})
    videos = DataReader().scores(table, read_video_set(truth)).videos
    assert (set(videos["site"]), set(videos["self"])) == ({"7"}, {2**62 + 1})


def test_a_manifests_numeric_groups_are_written_under_their_names():
    table = pd.DataFrame({"video": ["a", "b"], "race": [1.0, np.nan], "score": [1.0, 0.5]})
    assert as_csv(table) == b"video,race,score\na,1,1.0\nb,,0.5\n"


def test_the_hash_of_a_dataframe_follows_its_content():
    def hash_of(table):
        reader = DataReader()
        reader.scores(table)
        return reader.inputs[0].sha256

    others = SCORES.assign(score=SCORES["score"] / 2), SCORES.rename(columns={"bitrate": "b"})
    assert len(set(map(hash_of, (SCORES, SCORES.copy(), *others)))) == 3


def test_our_own_measurements_are_never_confused_with_a_sets_columns():
    first, second, *_ = MEASUREMENTS
    theirs = SCORES.assign(**{first: "dim", f"measured_{second}": 9.0})
    reader = DataReader()
    data = reader.unscored(read_video_set(theirs))
    measured = pd.DataFrame(0.1, data.videos.index, list(MEASUREMENTS))
    data = reader.finish(data, Policy(), measured)
    columns = [each.column for each in data.measurements]
    assert columns == [f"measured_{first}", *list(MEASUREMENTS)[1:]]
    assert (data.videos[columns] == 0.1).all(axis=None)
    assert set(data.videos[first]) == {"dim"}


@pytest.mark.slow
def test_votes_on_a_number_are_redrawn_as_numbers(tmp_path):
    def votes(spell):
        rows = [
            (person, "age", annotator, "unknown" if annotator == 2 else spell(age + annotator))
            for person, age in zip(PEOPLE["person"], PEOPLE["age"], strict=True)
            for annotator in range(3)
        ]
        return pd.DataFrame(rows, columns=["person", "attribute", "annotator", "value"])

    plain, with_commas = (
        audited(tmp_path / name, people=None, votes=votes(spell), groups=(), measures="gini")
        for name, spell in (("a", float), ("b", lambda age: str(age).replace(".", ",")))
    )
    assert sorted(with_commas.data().people["age"]) == list(PEOPLE["age"] + 0.5)
    redrawn = [run.record.detectors[0].explanations.label_doubt for run in (plain, with_commas)]
    assert redrawn[0]
    assert redrawn[0] == redrawn[1]
