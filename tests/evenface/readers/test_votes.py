import krippendorff
import numpy as np
import pandas as pd
import pytest

import evenface
from audit.inputs.agreement import agreement_of
from evenface.readers.vote_files import with_majorities
from labeling.subjects import code_of
from tests.support.tables import clustered

PEOPLE = [f"s00{n}" for n in range(1, 7)]
SCORES = pd.DataFrame({"video": PEOPLE, "person": PEOPLE, "label": "real", "score": 0.1})


def audited(folder, scores=SCORES, **options):
    evenface.audit(scores, groups="race", measures="fpr_ratio", out=folder, report=False, **options)
    return evenface.load_run(folder)


@pytest.mark.parametrize("name", ["export.json", "export-min.json", "export.csv"])
def test_every_kind_of_export_gives_the_votes_without_skips_and_drafts(shared, tmp_path, name):
    data = audited(tmp_path, labels=shared / "data/label-studio" / name).data()
    assert set(data.votes["attribute"]) == {"race", "gender", "skin_tone", "age_band"}
    race = data.votes[data.votes["attribute"] == "race"]
    assert list(race["person"].value_counts().sort_index()) == [3, 3, 3, 2, 3]
    labels = data.people.set_index("person")
    assert (labels["race"]["s001"], labels["skin_tone"]["s005"]) == ("asian", "unknown")
    assert set(data.votes["annotator"]) == {"annotator 1", "annotator 2", "annotator 3"}


def test_an_export_of_our_own_tasks_joins_and_the_latest_annotation_counts(tmp_path):
    export = pd.DataFrame(
        [
            (code_of("s001"), 1, 2, "2026-01-01T10:00:01Z", "Black", None),
            (code_of("s001"), 1, 1, "2026-01-01T10:00:00.5Z", "White", None),
            (code_of("s002"), 1, 3, "2026-01-01T10:00:02Z", "White", "Several people"),
        ],
        columns=[
            "subject_id",
            "annotator",
            "annotation_id",
            "updated_at",
            "race",
            "several_people",
        ],
    )
    people = audited(tmp_path, labels=export).data().people
    assert people.to_numpy().tolist() == [["s001", "Black"], ["s002", "unknown"]]


def test_what_people_say_of_themselves_outranks_votes_and_is_never_redrawn(tmp_path):
    table = clustered(people=(6, 6), shift=4, person_sd=0.1)
    said = table.groupby("face_id")["face_race"].first().rename_axis("person").rename("race")
    votes = pd.DataFrame(
        {"person": said.index, "attribute": "race", "annotator": "x", "value": "A"}
    )
    run = audited(
        tmp_path,
        table.drop(columns="face_race"),
        labels=said.drop("p0").reset_index(),
        votes=votes,
        policy={"attributes": {"race": {"labelled": "self-reported"}}},
    )
    assert run.data().people.set_index("person")["race"].equals(said.astype("str"))
    assert (
        run.record.overview.attributes[0].labelled == "self-reported and, for 1 person, perceived"
    )
    assert [doubt.survival for doubt in run.record.detectors[0].explanations.label_doubt] == [1]


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_alpha_is_that_of_the_krippendorff_package(level):
    rng = np.random.default_rng(0)
    given = np.clip(rng.integers(1, 11, 40) + rng.integers(-1, 2, (4, 40)), 1, 10).astype(float)
    given[rng.random(given.shape) < 0.3] = np.nan
    votes = (
        pd.DataFrame(given)
        .melt(var_name="person", ignore_index=False)
        .reset_index(names="annotator")
    )
    votes["value"] = votes["value"].map(lambda v: "unknown" if np.isnan(v) else f"{v:.0f}")
    order = [str(n) for n in range(1, 11)] if level == "ordinal" else None
    found = agreement_of(votes.assign(edited=False), order)
    assert found.alpha == pytest.approx(krippendorff.alpha(given, level_of_measurement=level))


def test_alpha_is_undefined_when_everyone_gives_one_answer():
    votes = pd.DataFrame({"person": "p", "annotator": ["a", "b"], "value": "x", "edited": False})
    assert agreement_of(votes, None).alpha is None


def test_a_decision_is_spelt_as_the_table_of_people_spells_it():
    people = pd.DataFrame({"person": ["a", "b"], "race": "white"})
    votes = pd.DataFrame(
        {"person": "c", "attribute": "race", "annotator": ["x", "y"], "value": ["White", "Black"]}
    )
    labels, _ = with_majorities(people, votes, (), {("c", "race"): "White"})
    assert list(labels["race"]) == ["white"] * 3
