"""Verdicts on people who were estimated by matching."""

import numpy as np
import pytest

import evenface
from tests.support.tables import clustered


def estimated(**design):
    table = clustered(people=(12, 12), each=6, shift=3, **design).drop(columns="face_age")
    ids = {
        f"{way}_{role}_id": table["face_id"]
        for way in ("stricter", "looser")
        for role in ("face", "body")
    }
    return table.assign(body_id=table["face_id"], id_source="estimated", **ids)


def findings(table, out=None):
    results = evenface.audit(table, groups="race=A", out=out)
    return results[results["primary"] & (results["verdict"] == "fail")]


@pytest.mark.slow
def test_a_finding_that_holds_under_both_is_firm(tmp_path):
    found = findings(estimated(), tmp_path)
    assert len(found)
    assert (found["holds_if_stricter"] & found["holds_if_looser"] & ~found["provisional"]).all()
    report = (tmp_path / "report.html").read_text()
    for words in (
        "24 estimated people",
        "holds under stricter and looser",
        "28% of pairs of Black",
    ):
        assert words in report


def test_a_finding_that_looser_matching_undoes_is_provisional(tmp_path):
    table = estimated()
    merged = table["face_id"].mask(table["face_race"] == "B", "all of B")
    found = findings(table.assign(looser_face_id=merged, looser_body_id=merged), tmp_path)
    assert len(found)
    assert (found["holds_if_stricter"] & ~found["holds_if_looser"] & found["provisional"]).all()
    assert "does not hold under looser matching" in (tmp_path / "report.html").read_text()


def test_a_few_unmatched_clips_are_counted_by_group_and_many_leave_no_verdict(tmp_path):
    def unmatched(every):
        table = estimated()
        lost = (table["face_race"] == "B") & (np.arange(len(table)) % every == 0)
        table.loc[lost, [name for name in table if name.endswith("_id")]] = None
        table.loc[lost, ["id_source", "unmatched"]] = "none", "dark"
        return table, lost.sum()

    table, lost = unmatched(10)
    assert not findings(table, tmp_path)["provisional"].any()
    counted = evenface.load_run(tmp_path).record.overview.estimated
    assert counted.reasons == {"dark": lost}
    assert {each.group: each.unmatched for each in counted.by_group} == {"A": 0, "B": lost}
    many = evenface.audit(unmatched(3)[0], groups="race=A").query("role == 'face' and primary")
    assert set(zip(many["verdict"], many["provisional"], strict=True)) >= {("inconclusive", True)}
    assert "fail" in set(many["if_independent"]) - set(many["verdict"])
