"""Tables as people save them, and what is wrong in them."""

import io

import pandas as pd
import pytest

import evenface
from evenface.readers.audit_data import DataReader
from evenface.readers.formats.conventions import Conventions
from evenface.readers.sets.video_set import read_set_alone, read_video_set

CLEAN = """\
video,label,score,person,race
a/1.mp4,real,0.25,007,Métis
a/2.mp4,fake,0.875,007,Métis
a/3.mp4,real,,7,NA
a/4.mp4,fake,1,08,None
"""
FRAME = pd.read_csv(
    io.StringIO(CLEAN), dtype={"person": str}, keep_default_na=False, na_values=[""]
)


def read(source, truth=None, columns=None, encoding=None, **form):
    reader = DataReader(Conventions(columns=columns or {}, encoding=encoding, **form))
    return reader.scores(source, truth and read_video_set(truth)), reader.notices


@pytest.fixture
def write(tmp_path):
    def write(content, name="scores.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def workbook():
    saved = io.BytesIO()
    with pd.ExcelWriter(saved) as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Scores", startrow=2)
    return saved.getvalue()


SAVED_AS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("0.", "0,"),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title and blank rows": "Audit, final\n\n" + CLEAN.replace("a/3", ",,,,\n\na/3"),
    "index column": FRAME.to_csv(),
    "spaces and case": CLEAN.replace("video,label", " Video , LABEL").replace("real,", " REAL , "),
    "decomposed accents and a full stop": CLEAN.replace(
        "0.875,007,Métis", "0.875,007,Me\u0301tis."
    ),
    "other labels": CLEAN.replace("real", "FALSE").replace("fake", "1.0"),
    "percentages": CLEAN.replace("0.25", "25%").replace("0.875", "87.5 %"),
    "windows paths": CLEAN.replace("/", "\\"),
    "missing as text": CLEAN.replace(",,", ",NaN,"),
    "other headers": CLEAN.replace("video", "filename").replace("person", "Subject ID"),
    "json": FRAME.to_json(orient="records"),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_same_data(write, content):
    (found, _), (clean, _) = read(write(content)), read(FRAME)
    pd.testing.assert_frame_equal(found.videos, clean.videos)
    pd.testing.assert_frame_equal(found.scores, clean.scores)
    assert list(found.videos["face_id"]) == ["007", "007", "7", "08"]
    assert list(found.videos["race"]) == ["Métis", "Métis", "NA", "None"]
    assert list(found.scores["score"].fillna(-1)) == [0.25, 0.875, -1, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fake,1", "swapped,1", "row 5, column label: 'swapped' is not a label"),
        ("0.875", "high", "row 3, column score: 'high' is not a number"),
        ("0.875", "2.5", "--scale logit"),
        ("a/2.mp4", "a/1.mp4", "row 3, column video: 'a/1.mp4' is listed twice"),
        ("score", "p_fake", "--column score=NAME"),
        ("label", "kind", "--truth"),
        (",race", ",Score", "two columns called 'score'"),
        ("0.875,007,Métis", "0.875,007,Other", "Person '007' has two values"),
        ("08,None", "08,None,extra", "row 5: it has more cells"),
        ("race", "gender", "The tables have: gender"),
        (CLEAN, "", "is empty"),
        (CLEAN, "video,label,score\n", "no rows"),
    ],
)
def test_what_is_wrong_exits_2_with_the_place_and_the_fix(write, cli, tmp_path, old, new, message):
    status, out, err = cli(
        "audit", write(CLEAN.replace(old, new)), "--group", "race", "--out", tmp_path / "run"
    )
    assert (status, out) == (2, "")
    assert message in err
    assert not (tmp_path / "run").exists()


def test_columns_can_be_mapped_even_onto_a_name_in_use(write):
    submission, truth = (
        write("filename,label\n1.mp4,0.3\n4.mp4,0.6\nx.mp4,0.1\n"),
        write(CLEAN, "truth.csv"),
    )
    data, notices = read(submission, truth, {"score": "label"})
    assert list(data.scores["status"]) == ["ok", "left_out", "left_out", "ok"]
    assert list(data.videos["label"]) == ["real", "fake"] * 2
    assert "1 videos in the scores table are not in the ground truth" in notices[0]
    assert "no row for 2 of 4 videos" in notices[1]


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ("video,score\nb/1.mp4,0.3\n", "No video in"),
        ("video,score,label\na/1.mp4,0.3,fake\n", "different labels"),
        ("video,score\na/1.mp4,0.3\n1.mp4,0.4\n", "under two names"),
    ],
)
def test_a_join_that_cannot_be_right_is_refused(write, scores, message):
    with pytest.raises(evenface.InputError, match=message):
        read(write(scores), write(CLEAN, "truth.csv"))


@pytest.mark.parametrize(
    ("rule", "expected"), [(None, 0.4), ("median", 0.2), ("max", 0.9), ("share", 1 / 3)]
)
def test_frames_are_reduced_by_a_stated_rule(write, rule, expected):
    frames = (
        "video,frame,label,score\na,0,real,0.1\na,1,real,0.2\na,2,real,0.9\na,3,real,\nb,0,fake,\n"
    )
    data, notices = read(write(frames), frames=rule)
    assert data.scores["score"][0] == pytest.approx(expected)
    assert list(data.scores["status"]) == ["ok", "no_score"]
    assert "5 rows became 2: a video's score is the" in notices[0]


def test_logits_and_percentages_are_converted_on_request(write):
    logits, _ = read(write(CLEAN.replace("0.25", "0.3")), scale="logit")
    percent, _ = read(write(CLEAN.replace("0.25", "25")), scale="0:100")
    assert (logits.scores["score"][0], percent.scores["score"][0]) == (
        pytest.approx(0.5744425168),
        0.25,
    )


def test_a_score_with_a_failed_status_or_an_unwanted_half_is_no_answer(write):
    table = write("video,label,score,status\na,real,0.5,No Face\nb,real,0.5,OK\n")
    assert list(read(table)[0].scores["score"].isna()) == [True, False]
    assert list(read(table, half_is_no_answer=True)[0].scores["status"]) == ["no_face", "no_score"]


def test_a_real_video_cannot_show_two_people(write):
    with pytest.raises(evenface.InputError, match="that label 1 means fake"):
        read(write("video,label,score,face_id,body_id\na,0,0.9,x,y\n"))


def audit_with(write, people):
    table = write(CLEAN.replace(",7,", ",9,"))
    return evenface.audit(
        table, labels=write(people, "people.csv"), groups="gender=f", measures="air"
    )


@pytest.mark.parametrize(
    "people",
    [
        "person,gender\n007,F\n9,M\n",
        "image,person,gender\nx.jpg,007,F\ny.jpg,007,f\nz.jpg,9,M\nw.jpg,08,\nv.jpg,55,M\n",
        "video,gender\n1.mp4,F\n3.mp4,M\n",
    ],
)
def test_labels_come_by_person_or_by_video(write, people):
    results = audit_with(write, people)
    assert results[["group", "reference", "reference_videos"]].to_numpy().tolist() == [
        ["M", "F", 2],
        ["unknown", "F", 2],
    ]


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ("person,gender\n7,F\n9,M\n", "leading zeros"),
        ("person,gender\nx,F\n", "No person in"),
        ("person,gender\n007,F\n007,M\n", "row 3, column gender: 'M' conflicts"),
        ("person,gender\n007,W\n9,M\n", "Choose one of: W, M"),
    ],
)
def test_labels_that_do_not_fit_are_refused(write, people, message):
    with pytest.raises(evenface.InputError, match=message):
        audit_with(write, people)


def test_integer_codes_with_a_gap_keep_their_names():
    table = FRAME.assign(person=[1, 1, 2, 3], race=[5, 5, 6, None])
    assert list(evenface.audit(table, groups={"race": 5}, measures="air")["group"]) == [
        "6",
        "unknown",
    ]


def test_a_folder_gives_labels_and_splits_and_skips_hidden_files(tmp_path):
    for name in ("train/real/a.MP4", "test/fake/b.jpg", "test/fake/._b.jpg", ".trash/c.mp4"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "test" / "loop").symlink_to(tmp_path)
    assert read_video_set(tmp_path).videos[["video", "label", "split"]].to_numpy().tolist() == [
        ["test/fake/b.jpg", "fake", "test"],
        ["train/real/a.MP4", "real", "train"],
    ]


def test_detectors_that_differ_in_case_are_never_merged():
    rows = {"video": list("abab"), "label": "real", "score": [0.1, 0.2, 0.8, 0.9], "frame": 1}
    table = pd.DataFrame(rows).assign(detector=["Net", "Net", "net", "net"])
    scores = DataReader().scores(table).scores
    assert scores.groupby("detector")["score"].max().to_dict() == {"Net": 0.2, "net": 0.9}
    with pytest.raises(evenface.InputError, match="'Net' and 'net', on different videos"):
        DataReader().scores(table.iloc[[0, 3]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("title", ["", "Prüfung für März\n", "Résultats\n"])
@pytest.mark.parametrize("group", ["Métis", "ÄÖÜ €5", "“São”", "é"])
def test_accents_and_symbols_come_through_in_every_encoding(write, encoding, title, group):
    rows = "".join(f"{number}.mp4,real,0.5,{group}\n" for number in range(40))
    file = write(f"{title}video,label,score,race\n{rows}".encode(encoding))
    data, _ = read(file, encoding=encoding if encoding == "utf-16-le" else None)
    assert set(data.videos["race"]) == {group}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [CLEAN, CLEAN.replace("é", "e")], ids=["accents", "ascii"])
def test_utf_16_without_a_mark_is_refused_until_it_is_named(write, text, encoding):
    file = write(text.encode(encoding))
    with pytest.raises(evenface.InputError, match=f"--encoding.*{encoding}"):
        read(file)
    (found, _), (clean, _) = read(file, encoding=encoding), read(write(text, "clean.csv"))
    pd.testing.assert_frame_equal(found.videos, clean.videos)
    pd.testing.assert_frame_equal(found.scores, clean.scores)


def test_a_mapping_that_no_table_uses_is_refused():
    manifest = FRAME.rename(columns={"person": "who"})
    assert read_set_alone(manifest, {"person": "who"}).videos["face_id"].notna().all()
    for read_it in (read_set_alone, lambda table, columns: evenface.audit(table, columns=columns)):
        with pytest.raises(evenface.InputError, match="No table has the column 'woh'"):
            read_it(manifest, {"person": "woh"})
