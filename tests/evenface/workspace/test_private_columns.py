import pandas as pd
import pytest

import evenface
from tests.support.tables import clustered


@pytest.fixture
def tables():
    scores = clustered(shift=3)
    people = scores.groupby("face_id").agg(race=("face_race", "first")).rename_axis("person")
    numbers = range(len(people))
    people = people.assign(
        **{"E-mail": [f"someone{n}@example.org" for n in numbers]},
        region=[("north", "south")[n % 2] for n in numbers],
        height=[str(150 + n) for n in numbers],
    )
    scores = scores.drop(columns=["face_race", "face_age"])
    scores["Full name"] = "someone " + scores["face_id"].astype(str)
    return scores, people.reset_index()


def test_a_run_keeps_no_unused_column_that_singles_people_out(tables, tmp_path):
    scores, people = tables
    evenface.audit(scores, labels=people, groups="race", out=tmp_path, report=False)
    stored = [pd.read_parquet(path).to_csv() for path in tmp_path.glob("rows/*.parquet")]
    assert len(stored) == 5
    assert not any("someone" in text for text in stored)


def test_another_policy_can_still_audit_unused_groups_and_numbers(tables, tmp_path):
    scores, people = tables
    evenface.audit(scores, labels=people, groups="race", out=tmp_path, report=False)
    policy = {"attributes": {"region": {}, "height": {"kind": "number"}}}
    judged = evenface.check(tmp_path, policy=policy).results()
    assert set(judged["attribute"]) >= {"race", "region", "height"}
