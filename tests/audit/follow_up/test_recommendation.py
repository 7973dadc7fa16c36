import pytest

import evenface
from audit.documents.text import follow_ups
from audit.follow_up.remedies import add_recommendation
from audit.record.comparison import Comparison
from audit.record.fields import Interval
from audit.record.follow_ups import Change, Mitigation, Remedy
from tests.support.tables import clustered, record_of

FINDING = Comparison(
    **{"detector": "d", "split": "all", "role": "face", "videos": 1, "people": 1},
    **{"attribute": "race", "group": "B", "reference": "A", "measure": "fnr_ratio"},
    **{"verdict": "fail", "worse_off": "B", "harm": "less protected"},
)


def judged(b, a, fpr_gap=0.117, fpr=0.1, verdict="better"):
    """One remedy, which takes the miss rates of B and A from 40% and 10% to these."""
    changes = [
        Change(
            detector="d",
            measure="fnr",
            attribute="race",
            group=group,
            change=values["after"] - values["before"],
            **values,
        )
        for group, values in (
            ("B", {"before": 0.4, "after": b, "verdict": verdict}),
            ("A", {"before": 0.1, "after": a}),
        )
    ]

    def remedy(name, fpr, fnr, **more):
        return Remedy(name=name, fpr=Interval(value=fpr), fnr=Interval(value=fnr), **more)

    tried = [
        remedy("as audited", 0.1, 0.25, fpr_gap=0.117, fnr_gap=0.3),
        remedy("it", fpr, (a + b) / 2, fpr_gap=fpr_gap, fnr_gap=abs(b - a), changes=changes),
    ]
    sizes = dict.fromkeys(("fitted_people", "judged_people", "judged_videos", "left_out_videos"), 9)
    return add_recommendation(
        Mitigation(detector="d", attribute="race", remedies=tried, **sizes), [FINDING]
    )


@pytest.mark.parametrize(
    ("outcome", "effect"),
    [
        ({"b": 0.15, "a": 0.12}, "helps: recommended"),
        ({"b": 0.15, "a": 0.12, "verdict": "no clear change"}, "may help"),
        ({"b": 0.4, "a": 0.38}, "makes the better group worse"),
        ({"b": 0.2, "a": 0.2, "fpr_gap": 0.452}, "opens another gap, from 11.7 to 45.2"),
        ({"b": 0.4, "a": 0.1, "fpr_gap": 0.452}, "widens a gap, from 11.7 to 45.2"),
        ({"b": 0.25, "a": 0.25}, "helps one group, and makes the other worse"),
        ({"b": 0, "a": 0, "fpr": 0.9}, "adds errors"),
        ({"b": 0.2, "a": 0.05}, "leaves the gap"),
    ],
)
def test_each_remedy_is_called_what_it_is(outcome, effect):
    found = judged(**outcome)
    assert follow_ups.tabulate_remedies(found).rows[1][-1] == effect
    assert (found.recommended == "it") == effect.endswith("recommended")


def test_levelling_down_is_said_where_none_helps():
    said = follow_ups.recommend(judged(b=0.4, a=0.38))
    assert "is shown to help" in said
    assert "by making the better group worse" in said
    assert "from 10.0% to 38.0% for “A”" in said


@pytest.mark.slow
def test_a_group_whose_scores_are_all_raised_is_helped_and_the_summary_says_how(tmp_path, cli):
    table = clustered(people=(60, 60), person_sd=0.3)
    odds = table["score"] / (1 - table["score"]) * table["face_race"].map({"A": 1, "B": 12})
    evenface.audit(table.assign(score=odds / (1 + odds)), groups="race=A", out=tmp_path)
    assert "No remedy has been tried" in (tmp_path / "report.html").read_text()
    assert "The recommended remedy is" in cli("mitigate", tmp_path)[1]
    found = evenface.load_run(tmp_path).record.follow_ups.mitigations["detector"]
    chosen = found.results().query("recommended")
    assert chosen["fpr_gap"].item() < found.remedies[0].fpr_gap / 4
    summary = (tmp_path / "report.html").read_text().partition("<nav>")[0]
    assert f"The recommended remedy is “{found.recommended}”" in summary
    assert "may be unlawful" in summary
    caption = follow_ups.summarise_mitigation(found)
    assert caption.endswith("Remedies are judged by the rate of wrong flags of “B” against “A”.")


def test_without_a_finding_nothing_is_recommended(tmp_path):
    record_of(tmp_path, clustered())
    found = evenface.mitigate(tmp_path)
    assert found.recommended is None
    assert "No gap in errors is established by race" in follow_ups.recommend(found)
