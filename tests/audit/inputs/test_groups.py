import numpy as np
import pandas as pd
import pytest

import evenface
from tests.support.tables import clustered, counted, one, record_of


def test_the_default_reference_has_most_people_and_is_the_same_in_every_split():
    table = clustered(people=(8, 5), each=4)
    table = table[(table["face_race"] == "B") | (table.index % 4 == 0)]
    table["split"] = np.where(table["face_id"].isin(["p0", "p8", "p9", "p10"]), "test", "train")
    assert (table["face_race"] == "B").mean() > 0.5
    assert set(evenface.audit(table, groups="race")["reference"]) == {"A"}


def test_people_without_a_label_are_counted_and_get_no_verdict(tmp_path):
    table = clustered(people=(8, 5, 4)).replace({"face_race": {"C": None}})
    record = record_of(tmp_path, table)
    rows = [row for row in record.comparisons if row.group == "unknown"]
    assert {(row.verdict, row.primary, row.p_adjusted) for row in rows} == {(None, False, None)}
    assert (rows[0].people, rows[0].videos) == (4, 80)
    assert sum(count.videos for count in record.overview.attributes[0].counts) == len(table)


def test_body_is_a_role_only_where_it_can_differ():
    assert set(evenface.audit(clustered(), groups="race")["role"]) == {"face"}
    assert set(evenface.audit(clustered(swaps=True), groups="race")["role"]) == {"face", "body"}


def test_face_and_body_columns_work_without_ids():
    table = counted(A=(0, 0, 10, 40), B=(0, 0, 0, 40)).rename(columns={"race": "face_race"})
    del table["person"]
    results = evenface.audit(table.assign(body_race=["B"] * 20 + ["A"] * 60), groups="race=A")
    assert [one(results, "fnr_ratio", role=role).value for role in ("face", "body")] == [0, 0.5]


def test_intersections_get_the_same_inference():
    table = clustered(people=(12, 10), shift=2)
    table["face_gender"] = np.where(table["face_id"].str[1:].astype(int) % 2, "F", "M")
    row = one(evenface.audit(table, groups=["race=A", "gender=M"]), "fpr_ratio", "B & F")
    joined = table.assign(face_both=table["face_race"] + table["face_gender"])
    plain = one(evenface.audit(joined, groups="both=AM"), "fpr_ratio", "BF")
    assert (row.attribute, row.reference, row.subgroup) == ("race & gender", "A & M", True)
    assert (row.estimate, row.low, row.high) == pytest.approx(
        (plain.estimate, plain.low, plain.high)
    )


def test_categories_past_the_twenty_commonest_are_pooled_with_a_notice(tmp_path):
    table = counted(A=(1, 50, 0, 0), **{f"g{size}": (1, size, 0, 0) for size in range(1, 25)})
    record = record_of(tmp_path, table, measures="fpr_ratio")
    assert len(record.comparisons) == 20
    assert (record.comparisons[-1].group, record.comparisons[-1].videos) == (
        "all smaller groups",
        15,
    )
    assert any("5 rarest are pooled" in warning for warning in record.warnings)


def test_the_distance_to_a_stated_population_notices_an_absent_group(tmp_path):
    policy = {"attributes": {"race": {"population": {"a": 0.5, "B": 0.25, "Z": 0.25}}}}
    record = record_of(tmp_path, clustered(people=(20, 10), each=1), policy=policy)
    distance = record.overview.attributes[0].distance
    assert (distance.total_variation, distance.infinity_norm) == pytest.approx((0.25, 0.25))
    assert distance.skews["Z"] == pytest.approx(np.log(1 / 8.5))


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda score: 1 - score, "ranks real videos above fakes"),
        (lambda score: score * 0 + 0.3, "the same score"),
    ],
)
def test_suspicious_scores_get_a_warning(tmp_path, change, warning):
    table = clustered()
    table = table.assign(score=change(table["score"]))
    (found,) = record_of(tmp_path, table, as_is="direction").warnings
    assert warning in found


def test_a_few_votes_or_labels_do_not_erase_the_score_tables_own():
    table = clustered(shift=2.5)
    votes = pd.DataFrame(
        {"person": ["p0"], "attribute": "race", "annotator": "script", "value": "A"}
    )
    expected = evenface.audit(table, groups="race", measures="air")
    for partial in ({"votes": votes}, {"labels": votes[["person"]].assign(race="A")}):
        pd.testing.assert_frame_equal(
            evenface.audit(table, groups="race", measures="air", **partial), expected
        )


def test_a_few_scores_of_exactly_one_half_stop_the_audit():
    table = clustered()
    with pytest.raises(evenface.InputError, match=r"exactly 0\.5.*--half-is-no-answer"):
        evenface.audit(table.assign(score=table["score"].mask(table.index % 20 == 0, 0.5)))


def test_a_group_called_na_is_kept_if_it_is_meant(tmp_path):
    table = clustered().replace({"face_race": {"B": "NA"}})
    assert record_of(tmp_path, table, as_is="race=marks").comparisons[0].group == "NA"
    assert record_of(tmp_path, table, groups="race=NA").comparisons[0].reference == "NA"


def test_a_numeric_attribute_is_read_as_a_score_is():
    clean = clustered().astype({"face_age": float})
    clean["face_age"] = (clean["face_age"] + 0.5).mask(clean["face_id"].isin(["p0", "p1"]))
    written = clean["face_age"].astype("str").str.replace(".", ",")
    written = written.fillna(clean["face_id"].map({"p0": "NA", "p1": "#N/A"}))
    results = evenface.audit(clean.assign(face_age=written), numeric="age")
    pd.testing.assert_frame_equal(results, evenface.audit(clean, numeric="age"))
    assert set(results["people"][results["group"].isna()]) == {30}


def test_a_comma_that_may_mark_thousands_is_refused():
    table = clustered()
    income = table["face_id"].map({"p0": "1,200"}).fillna("950")
    with pytest.raises(evenface.InputError, match="thousands or decimals"):
        evenface.audit(table.assign(income=income), numeric="income")


def test_strata_from_a_label_with_two_values_for_a_person_name_that_cause():
    table = clustered(people=(4, 4), each=2).assign(face_hair=["long", "short"] * 16)
    with pytest.raises(evenface.InputError, match="'long'") as raised:
        evenface.audit(table, groups="race=A", policy={"strata": ["hair"]})
    assert "no column" not in str(raised.value)
