"""The readers' checks hold in a log of which they see only a sample."""

import logging

import numpy as np
import pandas as pd
import pytest

import evenface
from benchmarks.calibration.logs import unless_flagged
from evenface import InputError
from tests.support.logs import make_log, pick

LOG = make_log()
ONE = {"groups": "country=US", "measures": "fpr_ratio"}


def with_cell(column, value, row=9876):
    log = LOG.astype({column: object}) if isinstance(value, str) else LOG.copy()
    log.loc[row, column] = value
    return log


ONE_WRONG_CELL = {
    "label": (with_cell("label", "maybe"), "video v9876, column label: 'maybe' is not a label"),
    "range": (with_cell("score", 1.5), "video v9876, column score: '1.5' is outside the scale"),
    "text": (with_cell("score", "oops"), "video v9876, column score: 'oops' is not a number"),
    "twice": (with_cell("video", "v17"), "video v17, column"),
    "no name": (with_cell("video", None), "names no video"),
    "weight": (with_cell("sampling_rate", 0.0), "v9876 has a label, and its sampling_rate is '0"),
    "two groups": (with_cell("country", "IS"), "has two values for 'country'"),
    "rounded id": (with_cell("person", "1.23457E+11"), "an id that was rounded"),
    "footer": (pd.concat([LOG, pd.DataFrame({"video": ["Exported"]})]), "'Exported' stands alone"),
    "date": (with_cell("date", "soon"), "The column date has 'soon'"),
}


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(n, marks=() if n in ("label", "twice") else pytest.mark.slow)
        for n in ONE_WRONG_CELL
    ],
)
def test_one_wrong_cell_is_found_wherever_it_is(fault, tmp_path):
    log, message = ONE_WRONG_CELL[fault]
    log.to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(InputError, match=message):
        evenface.audit(tmp_path / "log.csv", **ONE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("log", "message"),
    [
        (LOG.assign(score=1 - LOG["score"]), "a sample of .* point the wrong way"),
        (LOG.assign(score=LOG["score"].mask(LOG.index % 9 == 0, 0.5)), "exactly 0.5"),
        (
            make_log(sampling_rate=unless_flagged(lambda rows: 0.1)).drop(columns="sampling_rate"),
            "Whether a video has a label depends on its score",
        ),
    ],
)
def test_a_doubtful_reading_stops_the_audit(log, message):
    with pytest.raises(InputError, match=message):
        evenface.audit(log, **ONE)


@pytest.mark.slow
def test_ids_that_a_spreadsheet_has_changed_are_found_in_the_table_of_people():
    log = LOG.assign(person=LOG["person"].str[1:].str.zfill(4))
    people = log[["person", "country"]].drop_duplicates()
    people.iloc[-1, 0] = people.iloc[-1, 0].lstrip("0")
    with pytest.raises(InputError, match="stripped leading zeros"):
        evenface.audit(log.drop(columns="country"), labels=people, **ONE)


def test_a_layout_that_needs_all_rows_is_read_in_memory_up_to_the_limit(caplog, monkeypatch):
    frames = pd.concat([LOG[:600].assign(frame=number) for number in range(2)])
    with caplog.at_level(logging.INFO, "evenface"):
        results = evenface.audit(frames, **ONE)
    assert "read in memory, which takes longer, since it has a row for each frame" in caplog.text
    assert pick(results).videos == (LOG[:600].query("country == 'NG'")["label"] == "real").sum()
    monkeypatch.setattr("evenface.aggregation.entry.MOST_ROWS", 1000)
    with pytest.raises(InputError, match="cannot be reduced where it lies, since it has a row for"):
        evenface.audit(frames, **ONE)


@pytest.mark.slow
def test_a_row_with_a_cell_too_many_gets_the_readers_own_error(tmp_path):
    text = LOG.to_csv(index=False).replace("\nv9876,", "\nv9876,extra,")
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(InputError, match="row 9878: it has more cells"):
        evenface.audit(tmp_path / "log.csv", **ONE)


def test_a_time_with_a_zone_falls_on_its_day_in_utc_at_every_size():
    evening = pd.Timestamp("2026-01-05 22:00", tz="America/Los_Angeles")
    for keep_rows in (False, True):
        run = evenface.audit(LOG[:600].assign(date=evening), keep_rows=keep_rows, **ONE).run
        assert set(run.trend()["period"]) == {"2026-01-06"}


def test_a_log_under_a_title_is_read_in_memory(tmp_path):
    (tmp_path / "log.csv").write_text("Report,,,,,,,\n" + LOG[:600].to_csv(index=False))
    titled = evenface.audit(tmp_path / "log.csv", **ONE)
    assert pick(titled).estimate == pick(evenface.audit(LOG[:600], keep_rows=True, **ONE)).estimate


@pytest.mark.slow
def test_a_users_text_is_never_taken_for_sql():
    odd = "x'); DROP TABLE log; -- FROM log \\"
    log = LOG.replace({"country": {"NG": odd}, "person": {"u7": odd}})
    log = log.rename(columns={"gender": 'gen"der`'})
    results = evenface.audit(log, **ONE, strata='gen"der`', unknown=f"person={odd}")
    assert pick(results, group=odd).verdict == "fail"


@pytest.mark.slow
def test_too_many_cells_are_refused_before_they_are_counted(monkeypatch):
    monkeypatch.setattr("evenface.aggregation.plan.MOST_CELLS", 1000)
    with pytest.raises(InputError, match="Audit fewer attributes or strata"):
        evenface.audit(LOG.assign(site=np.arange(len(LOG)) % 20), **ONE)
