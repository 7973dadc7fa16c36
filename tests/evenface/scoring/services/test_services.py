"""The manual's own declarations, against stand-ins for the three vendors."""

import re
import signal
import sqlite3
import threading
import time
from contextlib import closing
from email.utils import formatdate
from itertools import pairwise

import pytest

import evenface
from tests.support.clips import encode, grey_frames
from tests.support.vendors import DECLARED, KEY, SCORES


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("like", DECLARED)
def test_each_vendor_is_paid_once_and_its_key_is_kept_nowhere(
    declare, score, vendor, tmp_path, like
):
    (tmp_path / "videos/real/4.mp4").write_text("none")
    declare(like, at_once=2)
    for _ in range(2):
        table = score()
        assert table["score"][:4].tolist() == SCORES
        # This product of Hive's scores a frame without a face as it does a real one.
        assert table["status"][4] == ("ok" if like == "hive" else "no_face")
        assert vendor.paid == 5
    assert KEY.encode() not in everything_in(tmp_path)
    assert not any(re.search(rb'["=]\d\.mp4', seen.body) for seen in vendor.seen)
    assert len(vendor.storage.seen) == (5 if like == "realitydefender" else 0)
    assert not any(KEY in seen.headers for seen in vendor.storage.seen)


def test_a_mistake_in_reading_the_replies_is_mended_without_a_call(declare, score, vendor):
    declare("realitydefender", scale="probability")
    assert "12.5 is outside the scale" in score()["detail"][0]
    declare("realitydefender", score="result.score")
    assert "nothing at result.score" in score()["detail"][0]
    declare("realitydefender")
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 4)


def test_a_refused_key_stops_at_the_first_call(declare, vendor, tmp_path, cli, monkeypatch):
    declare(at_once=4)
    monkeypatch.setenv("AIORNOT_KEY", "a-wrong-key")
    status, out, err = cli("run", tmp_path)
    assert (status, vendor.paid) == (2, 1)
    assert "refused the key (401). Check AIORNOT_KEY" in err
    assert "a-wrong-key" not in out + err
    monkeypatch.delenv("AIORNOT_KEY")
    assert "variable AIORNOT_KEY, which is not set" in cli("run", tmp_path)[2]


def test_a_redirect_is_not_followed(declare, score, vendor):
    declare()
    vendor.troubles = [(307, {"Location": f"{vendor.storage.url}/v2/video/sync?key={KEY}"})]
    with pytest.raises(evenface.InputError, match="redirects to 127") as raised:
        score()
    assert (vendor.storage.seen, KEY in str(raised.value)) == ([], False)


def test_a_key_in_the_address_stays_out_of_a_failure_to_connect(declare, score, vendor):
    vendor.storage.shutdown()
    vendor.storage.server_close()
    declare(url=vendor.storage.url + "/scan?key=${AIORNOT_KEY}", retries=0)
    assert set(score()["detail"]) == {"the service gave no reply (ConnectionError)"}


@pytest.mark.slow
def test_passing_trouble_is_waited_out_and_the_rate_is_kept(declare, score, vendor):
    declare(requests_per_minute=1200, at_once=4)
    vendor.troubles = [(429, {"Retry-After": "1"}), (503,), None, (413,)]
    table = score()
    assert sorted(table["status"]) == ["error", "ok", "ok", "ok"]
    assert '413: {"error": "trouble for Bearer [hidden]"}' in table["detail"].dropna().item()
    first, second, *later = (seen.at for seen in vendor.seen)
    # Only floors are asserted, which no slow machine can break.
    assert second - first >= 1
    assert later[-1] - first >= 1 + 0.05 * len(later)
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 7)


def test_pauses_double_and_an_outage_ends_the_run(declare, score, vendor, tmp_path):
    for number in range(20):
        (tmp_path / f"videos/real/x{number}.mp4").write_text(f"0.0{number}1")
    declare(retries=2)
    vendor.troubles = [(503,)] * 100
    with pytest.raises(evenface.InputError, match="10 videos in a row failed"):
        score()
    pauses = [later.at - earlier.at for earlier, later in pairwise(vendor.seen[:3])]
    assert (vendor.paid, pauses[0] >= 0.01, pauses[1] >= 0.02) == (30, True, True)


def test_it_stops_at_the_stated_calls_and_the_next_run_goes_on(declare, score, vendor):
    declare(max_calls=3, at_once=4)
    with pytest.raises(evenface.InputError, match=r"3 of 4 videos answered.*max_calls allows: 3"):
        score()
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 4)


def test_a_video_that_was_still_pending_is_polled_for_and_not_sent_again(
    declare, score, vendor, tmp_path
):
    for path in sorted(tmp_path.glob("videos/*/*"))[1:]:
        path.unlink()
    declare("realitydefender", timeout=1, poll_every=0.05)
    vendor.is_slow = True
    assert score()["detail"].tolist() == ["no result in 1 s"]
    vendor.is_slow = False
    assert (score()["score"].tolist(), vendor.paid) == ([0.75], 1)


def test_answers_past_their_age_and_failures_are_asked_for_again(declare, score, vendor, tmp_path):
    declare(max_age_days=7, failed="report.deepfake_video.confidence == `0.25`")
    assert score()["status"].tolist() == ["ok", "error", "ok", "ok"]
    with closing(sqlite3.connect(tmp_path / "evenface.sqlite")) as store, store:
        store.execute(
            "UPDATE replies SET received = '2020-01-01T00:00Z' WHERE video = 'real/0.mp4'"
        )
    score()
    assert vendor.paid == 6


def test_rescoring_shows_a_model_that_was_changed_without_notice(declare, vendor, tmp_path, cli):
    declare(max_calls=4)
    assert "4 videos (0.0 MB) will leave this machine for 127.0.0.1:" in cli("plan", tmp_path)[1]
    evenface.run(tmp_path)
    assert evenface.plan(tmp_path).uploads[0].videos == 0

    vendor.model = lambda video: min(float(video) + 0.25, 0.875)
    vendor.troubles = [(401,), None, (402,)]
    for _ in range(2):
        assert cli("run", tmp_path, "--rescore")[0] == 2
    # The refused key outdated nothing, and the one new answer is not paid for again.
    assert evenface.plan(tmp_path).uploads[0].videos == 3
    evenface.run(tmp_path)
    found = evenface.compare(tmp_path / "runs/001", tmp_path / "runs/002", report=False)
    assert "have changed on 3 of the 4 videos" in " ".join(found.notes)
    assert KEY.encode() not in everything_in(tmp_path)


def test_edited_copies_are_planned_and_count_as_calls(declare, vendor, tmp_path):
    for number, path in enumerate(sorted(tmp_path.glob("videos/*/*"))):
        encode(path, grey_frames(2 + number))
    vendor.model = lambda video: 0.75
    declare(more="[stress]\nsmall = { scale = 0.5 }", max_calls=5)
    (upload,) = evenface.plan(tmp_path).uploads
    with pytest.raises(evenface.InputError, match="max_calls allows: 5"):
        evenface.run(tmp_path)
    assert (upload.videos, vendor.paid) == (4, 5)
    assert evenface.plan(tmp_path).uploads[0].edited_copies == upload.edited_copies - 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"score": "report..x"}, "is not JMESPath"),
        ({"scale": "percent"}, "like 0:100"),
        ({"upload_to": "x"}, "either file_field or upload_to"),
        ({"url": "https://example.org/${MODEL}"}, "only in the query"),
        ({"poll": "/x"}, "both poll and pending"),
    ],
)
def test_a_wrong_declaration_is_refused_before_any_call(declare, score, changes, message):
    declare(**changes)
    with pytest.raises(evenface.InputError, match=message):
        score()


def test_a_wrong_poll_or_pending_is_mended_without_another_upload(declare, score, vendor):
    declare("realitydefender", poll="/api/media/users/{job}")
    with pytest.raises(evenface.InputError, match="nothing at job to poll by"):
        score()
    declare("realitydefender", pending="status == 'BUSY'")
    vendor.troubles = [(403,)]
    assert "403" in score()["detail"].str.cat()
    declare("realitydefender")
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 4)


def test_a_variable_that_is_no_key_spoils_no_reply(declare, score, monkeypatch):
    monkeypatch.setenv("MODEL", "deepfake")
    declare("hive", more='fields = { models = "${MODEL}" }')
    assert score()["score"].tolist() == SCORES


@pytest.mark.parametrize("place", ["field", "header", "query"])
def test_replies_are_not_reused_once_a_variable_may_select_another_model(
    declare, score, vendor, monkeypatch, tmp_path, place
):
    def declare_with_variable(**changes):
        declare("hive", more='fields = { m = "${MODEL}" }' if place == "field" else "", **changes)
        config = tmp_path / "audit.toml"
        edits = {
            "header": ("headers = {", 'headers = { X-Model = "${MODEL}",'),
            "query": ('/sync"', '/sync?m=${MODEL}"'),
        }
        if place in edits:
            config.write_text(config.read_text().replace(*edits[place]))

    declare_with_variable()
    monkeypatch.setenv("MODEL", "first")
    score()
    monkeypatch.setenv("MODEL", "second")
    with pytest.raises(evenface.InputError, match="another value of MODEL"):
        score()
    monkeypatch.setenv("MODEL", "first")
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 4)
    monkeypatch.setenv("MODEL", "second")
    declare_with_variable(version="second")
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 8)


@pytest.mark.parametrize(
    ("field", "variable"), [("m", "CLIENT_MODEL"), ("modelId", "USER_CHOICE"), ("models", "KEY")]
)
def test_a_model_is_no_credential_for_a_word_in_its_name(
    declare, score, monkeypatch, field, variable
):
    declare("hive", more=f'fields = {{ {field} = "${{{variable}}}" }}')
    monkeypatch.setenv(variable, "first")
    score()
    monkeypatch.setenv(variable, "second")
    with pytest.raises(evenface.InputError, match=f"another value of {variable}"):
        score()


def test_new_credentials_cost_no_call(declare, score, vendor, monkeypatch):
    declare("hive", more='fields = { api_user = "${WHO}", k = "${MODEL_KEY}" }')
    for variable in ("WHO", "MODEL_KEY"):
        monkeypatch.setenv(variable, "first")
    score()
    for variable in ("WHO", "MODEL_KEY", "HIVE_KEY"):
        monkeypatch.setenv(variable, "another")
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 4)


def test_an_interrupted_rescore_is_finished_for_every_service(declare, vendor, tmp_path, cli):
    other = re.sub(r"https://[\w.]+", vendor.url, DECLARED["hive"])
    declare(more=f"[detectors.other]\n{other}")
    for name in ("acme", "other"):
        evenface.score(tmp_path / "videos", name, workspace=tmp_path, out=tmp_path, measure=False)
    vendor.troubles = [None, (402,)]
    assert "leave out --rescore" in cli("run", tmp_path, "--rescore")[2]
    assert [upload.videos for upload in evenface.plan(tmp_path).uploads] == [3, 4]


def test_ctrl_c_keeps_the_reply_that_is_on_its_way(declare, score, vendor, tmp_path):
    def interrupted(video):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.2)
        return 0.5

    declare()
    vendor.model = interrupted
    with pytest.raises(KeyboardInterrupt):
        score()
    assert evenface.plan(tmp_path).uploads[0].videos == len(SCORES) - vendor.paid


def test_the_manuals_ai_or_not_asks_for_deepfakes_and_audits_decisions(declare, score, vendor):
    declare(url=f"{vendor.url}/v2/video/sync")
    assert set(score()["status"]) == {"error"}
    declare(score="report.deepfake_video.is_detected")
    assert score()["score"].tolist() == [0, 0, 1, 1]


def test_reality_defenders_replies_without_a_score(declare, score, tmp_path):
    for number, status in enumerate(["FAKE", "UNABLE_TO_EVALUATE", "AUTHENTIC", "0"]):
        next(tmp_path.glob(f"videos/*/{number}.mp4")).write_text(status)
    declare("realitydefender")
    table = score()
    assert table["status"].tolist() == ["ok", "error", "error", "ok"]
    assert table["score"].dropna().tolist() == [1, 0]


def test_the_end_of_the_quota_stops_the_run_and_the_next_goes_on(declare, score, vendor):
    declare("realitydefender")
    vendor.quota = 1
    with pytest.raises(evenface.InputError, match=r"1 of 4 videos.*refused the account"):
        score()
    vendor.quota = 100
    assert (score()["score"].tolist(), vendor.paid) == (SCORES, 5)


def test_a_pause_until_a_date_is_reported_whole(declare, score, vendor):
    declare()
    vendor.troubles = [(429, {"Retry-After": formatdate(time.time() + 86_450, usegmt=True)})]
    with pytest.raises(evenface.InputError, match="a pause of 86,4"):
        score()


def test_an_address_that_is_none_is_bad_input_or_an_error(declare, score, vendor):
    declare()
    vendor.troubles = [(302, {"Location": "http://[bad"})]
    with pytest.raises(evenface.InputError, match="redirects to"):
        score()
    declare("realitydefender", poll="{requestId}")
    signed = f"{vendor.storage.url}/x"
    vendor.troubles = [
        lambda api, reply=reply: api.reply(200, reply)
        for address in ("http://[bad", "http://127.0.0.1:99999/")
        for reply in (
            {"requestId": "1", "response": {"signedUrl": address}},
            {"requestId": address, "response": {"signedUrl": signed}},
        )
    ]
    assert set(score()["status"]) == {"error"}
