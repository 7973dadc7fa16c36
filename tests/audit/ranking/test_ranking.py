"""Which detector to choose."""

import numpy as np
import pandas as pd
import pytest

import evenface
from audit.documents.context import DocumentContext
from audit.documents.text import detector_choice
from tests.support.tables import counted, record_of, rivals

ERRORS = ["fpr_ratio", "fnr_ratio", "no_answer_ratio"]


def ranked(folder, table, **options):
    record = record_of(folder, table, measures=ERRORS, **options)
    said = " ".join(detector_choice.list_reasons(record, DocumentContext(record).findings))
    return record.ranking, said


def test_the_better_is_preferred_although_the_worse_makes_no_false_alarm(tmp_path):
    ranking, _ = ranked(tmp_path, rivals(better=(1.6, 0, 0), timid=(0.9, 0, -5)))
    table = pd.read_csv(tmp_path / "ranking.csv")
    assert table[["detector", "rank", "preferred"]].to_numpy().tolist() == [
        ["better", 1, True],
        ["timid", 2, False],
    ]
    assert table["fpr"].tolist() == pytest.approx([0.1, 0.1])
    assert table["extra_fnr"][1] == pytest.approx(table["fnr"].diff()[1])
    assert table["extra_fnr_low"][1] > 0
    assert ranking.fairer is None


def test_the_figures_are_those_at_the_threshold_that_it_names(tmp_path):
    table = rivals(a=(1.6, 1, 0), b=(1, 0, 0))
    ranking, _ = ranked(tmp_path, table, policy={"common_fpr": 0.05})
    standing, scores = ranking.standing("a"), table[table["detector"] == "a"]
    wrong = (scores["score"] > standing.threshold) != (scores["label"] == "fake")
    assert wrong[scores["label"] == "real"].mean() == pytest.approx(0.05)
    assert wrong[scores["label"] == "fake"].mean() == pytest.approx(standing.missed.value)
    assert standing.worst_group.group == "B"
    assert wrong[scores["face_race"] == "B"].mean() == pytest.approx(standing.worst_group.error)


def test_the_same_scores_on_another_scale_share_the_first_rank(tmp_path):
    table = rivals(a=(1.5, 0, 0))
    ranking, _ = ranked(
        tmp_path, pd.concat([table, table.assign(detector="b", score=table["score"] ** 9)])
    )
    assert (ranking.preferred, [each.rank for each in ranking.standings]) == (None, [1, 1])


def test_the_more_accurate_is_called_the_less_fair_and_is_not_preferred(tmp_path):
    table = rivals(people=(200, 25), accurate=(2.6, 2.3, 0), even=(1.2, 0, 0))
    ranking, said = ranked(tmp_path, table)
    assert (ranking.preferred, ranking.grounds, ranking.fairer) == (None, "a trade-off", "even")
    assert "The more accurate, “accurate”, is the less fair." in said


def test_one_that_is_less_even_and_better_for_everyone_is_preferred_with_that_said(tmp_path):
    ranking, said = ranked(tmp_path, rivals(accurate=(3, 1.8, 0), even=(0.5, 0, 0)))
    assert ranking.preferred == "accurate"
    assert "is the less fair" in said
    assert "Even so, it errs less for the group that it serves worst" in said


def test_withholding_ones_errors_earns_no_preference(tmp_path):
    table = rivals(frank=(1, 0, 0))
    wrong = (table["score"] >= 0.5) != (table["label"] == "fake")
    silent = table.assign(detector="silent", score=table["score"].mask(wrong))
    ranking, said = ranked(tmp_path, pd.concat([table, silent]))
    assert ranking.preferred != "silent"
    assert "answer" in said


def test_who_gets_no_answer_is_named(tmp_path):
    table = rivals(a=(1.5, 0, 0), b=(1.5, 0, 0))
    lost = (table["detector"] == "b") & (table["face_race"] == "B") & (table.index % 2 == 0)
    ranking, _ = ranked(tmp_path, table.assign(score=table["score"].mask(lost)))
    least = ranking.standing("b").least_answered
    assert (ranking.preferred, least.group, least.rate) == ("a", "B", 0.5)


def test_scores_are_brought_to_the_rate_of_a_detector_that_only_decides(tmp_path):
    table = rivals(scored=(2, 0, 0), decided=(0.8, 0, 0))
    deciding = table["detector"] == "decided"
    table.loc[deciding, "score"] = table["score"].round()
    ranking, _ = ranked(tmp_path, table)
    own = table["score"][deciding & (table["label"] == "real")].mean()
    assert [each.fpr for each in ranking.standings] == pytest.approx([own, own])
    assert ranking.preferred == "scored"


@pytest.mark.parametrize("grounds", ["incomplete", "one label", "too few people"])
def test_nothing_is_preferred_where_the_comparison_would_mislead(tmp_path, grounds):
    table = rivals(people=(1, 1) if "people" in grounds else (30, 30), a=(3, 0, 0), b=(0.3, 0, 0))
    if grounds == "incomplete":
        failed = (table["detector"] == "b") & (table.index % 3 == 0)
        table = table.assign(
            score=table["score"].mask(failed), status=np.where(failed, "error", "ok")
        )
    if grounds == "one label":
        table = table[table["label"] == "fake"]
    ranking, _ = ranked(tmp_path, table)
    assert (ranking.preferred, ranking.grounds) == (None, grounds)
    assert not pd.read_csv(tmp_path / "ranking.csv")["preferred"].any()


def test_the_ranking_goes_when_the_folder_is_audited_with_one_detector(tmp_path):
    ranked(tmp_path, rivals(people=(5, 5), a=(1, 0, 0), b=(1, 0, 0)))
    record_of(tmp_path, rivals(people=(5, 5), a=(1, 0, 0)))
    assert not (tmp_path / "ranking.csv").exists()
    with pytest.raises(evenface.InputError, match="two or more"):
        evenface.load_run(tmp_path).ranking()


def blanked(table, detector, label, keep):
    """Take a detector's answer away from videos of one label, except those to `keep`."""
    rows = (table["detector"] == detector) & (table["label"] == label)
    return table.assign(score=table["score"].mask(rows & ~keep))


@pytest.mark.parametrize("name", ["a", "z"])
@pytest.mark.parametrize("withheld", ["at random", "the hardest", "of one group"])
def test_leaving_real_videos_unanswered_never_pays(tmp_path, name, withheld):
    table = rivals(each=3, **{name: (1.3, 0, 0), "frank": (1.5, 0, 0)})
    keep = {
        "at random": table.index % 4 > 0,
        "the hardest": table["score"] < 0.3,
        "of one group": table["face_race"] == "A",
    }[withheld]
    ranking, said = ranked(tmp_path, blanked(table, name, "real", keep))
    assert ranking.preferred != name
    assert ranking.fairer != name
    assert f"“{name}” errs less" not in said


def test_a_policy_that_takes_silence_for_a_flag_holds_here_too(tmp_path):
    table = rivals(a=(1.6, 0, 0), b=(1, 0, 0))
    table = blanked(table, "a", "fake", table.index % 2 == 0)
    assert ranked(tmp_path, table, no_answer="fake")[0].preferred == "a"
    assert ranked(tmp_path, table)[0].preferred == "b"


@pytest.mark.parametrize("name", ["a", "z"])
def test_two_that_only_decide_at_different_rates_cannot_be_told_apart(tmp_path, name):
    table = rivals(**{name: (1.5, 0, 0), "timid": (1.5, 0, -2.2)})
    ranking, said = ranked(tmp_path, table.assign(score=table["score"].round()))
    assert (ranking.grounds, ranking.fairer) == ("different fixed rates", None)
    assert "wrongly flags more" in said


def test_one_that_flags_everything_does_not_set_the_rate_for_the_others(tmp_path):
    table = rivals(a=(1.6, 0, 0), b=(0.9, 0, 0), c=(0, 0, 3))
    table.loc[table["detector"] == "c", "score"] = table["score"].round()
    ranking, _ = ranked(tmp_path, table, policy={"common_fpr": 0.05})
    assert (ranking.preferred, ranking.common_fpr) == ("a", 0.05)


def test_an_order_that_is_reversed_at_the_audited_rate_is_no_preference(tmp_path):
    table = rivals(people=(150, 50), sharp=(0, 0, 0), broad=(0, 0, 0))
    rng = np.random.default_rng(0)
    fake, sharp = table["label"] == "fake", table["detector"] == "sharp"
    # One catches four fakes in five at any rate. The other has few at 1%, and nearly all at 10%.
    lead = np.where(sharp, 8 * (rng.random(len(table)) < 0.8), 2.1)
    noise = rng.normal(size=len(table)) * np.where(fake & ~sharp, 0.3, 1)
    table["score"] = 1 / (1 + np.exp(2.33 - fake * lead - noise))
    assert ranked(tmp_path, table)[0].grounds == "the order depends on the rate"
    assert ranked(tmp_path, table, policy={"common_fpr": 0.01})[0].preferred == "sharp"


def test_the_threshold_that_the_preference_takes_is_named(tmp_path):
    record = record_of(tmp_path, rivals(a=(1.6, 0, -3.5), b=(0.8, 0, 0)), measures=ERRORS)
    said = detector_choice.advise_on_choice(record, DocumentContext(record).findings)
    assert f"a, flagging from a score of {record.ranking.standing('a').threshold}" in said


def test_one_that_makes_fewer_errors_of_both_kinds_is_preferred_where_the_curve_is_steep(tmp_path):
    """The second's fakes pile up at the common threshold, so its misses there are uncertain."""
    videos = counted(A=(0, 200, 0, 200))
    fake, place = videos["label"] == "fake", np.arange(400) % 200 / 200
    weak = np.where(fake, np.where(place < 0.3, 0.447 + place / 15, 0.9), 0.5 * place**0.9)
    weak = np.where(~fake & (place > 0.92), place - 0.2, weak)
    strong = np.where(fake, 0.7, 0) + place / 4
    table = pd.concat(
        [videos.assign(detector="weak", score=weak), videos.assign(detector="strong", score=strong)]
    )
    ranking, said = ranked(tmp_path, table, groups=())
    assert ranking.standing("weak").lead.p_overall > 0.025
    assert (ranking.preferred, ranking.grounds) == ("strong", "fewer errors of both kinds")
    assert "at their audited thresholds the first clearly makes fewer errors" in said
    assert ranked(tmp_path, table, groups=(), policy={"common_fpr": 0.1})[0].preferred is None
