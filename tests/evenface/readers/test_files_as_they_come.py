"""Files in other people's layouts give the clean table, or a message that settles them."""

import json
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest

import evenface
from audit.description.cautions import list_cautions
from audit.inputs.policy import Attribute, Policy
from audit.inputs.study import Study
from evenface.readers.audit_data import DataReader
from evenface.readers.doubts import UnclearInput
from evenface.readers.formats.conventions import Conventions
from evenface.readers.people.marks import find_marks
from evenface.readers.reading import settle_reading
from evenface.readers.sets.known import file_names
from evenface.readers.sets.video_set import read_video_set
from tests.support.tables import clustered, counted, one

CLEAN = pd.DataFrame(
    {
        "video": [f"clip{n:02}.mp4" for n in range(12)],
        "label": ["real"] * 6 + ["fake"] * 6,
        "score": [0.125, 0.25, 0.75, 0.25, 0.125, 0.375, 0.875, 0.75, 0.25, 0.625, 0.75, 0.875],
    }
)
ROWS = CLEAN.to_dict("records")
IS_FAKE = CLEAN["label"] == "fake"


def read(scores, truth=None, *, labels=None, attributes=None, form=None, **conventions):
    reader = DataReader(Conventions(**conventions, **(form or {})))
    known = None if truth is None else read_video_set(truth, reader.conventions)
    policy = Policy(attributes=attributes or {})
    data = reader.read_audit_data(scores, policy, truth=known, labels=labels, votes=None)
    if doubts := settle_reading(reader, data, policy).doubts:
        raise UnclearInput.of(doubts)
    return data, " ".join(reader.notices)


def assert_clean(data, videos=CLEAN["video"]):
    found = data.videos.merge(data.scores, on="video").set_index("video").loc[list(videos)]
    assert len(data.videos) == len(CLEAN)
    assert found["label"].tolist() == CLEAN["label"].tolist()
    assert found["score"].tolist() == CLEAN["score"].tolist()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.json"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


IN_JSON = {
    "columns under a key": {"video": CLEAN.to_dict("list")},
    "rows beside other keys": {"model": "x", "about": {"year": 1}, "data": {"results": ROWS}},
    "keyed by file": CLEAN.set_index("video").to_dict("index"),
    "keyed by file under a key": {"videos": CLEAN.set_index("video").to_dict("index")},
    "a line for each file": "\n".join(json.dumps({row["video"]: row}) for row in ROWS),
    **{f"pandas by {o}": CLEAN.to_json(orient=o) for o in ("index", "columns", "split", "table")},
    "pandas by name": CLEAN.set_index("video").to_json(),
    "rows that list their frames": {r["video"]: r | {"frames": [{"score": 1}]} for r in ROWS},
    "beside the worst few": {"all": ROWS, "worst": [ROWS[0] | {"person": "a"}]},
    "GenConViT": {
        "video": {
            "name": CLEAN["video"].tolist(),
            "pred": CLEAN["score"].tolist(),
            "klass": [["a", "b"]] * 12,
            "pred_label": np.where(CLEAN["score"] >= 0.5, "FAKE", "REAL").tolist(),
            "correct_label": CLEAN["label"].str.upper().tolist(),
        }
    },
}


@pytest.mark.parametrize("content", IN_JSON.values(), ids=IN_JSON)
def test_a_table_is_found_wherever_json_keeps_it(saved, content):
    assert_clean(read(saved(content))[0])


def test_bare_scores_join_a_truth_that_is_keyed_by_file(saved):
    scores = saved(dict(zip(CLEAN["video"], CLEAN["score"], strict=True)), "scores.json")
    truth = {row["video"]: {"label": row["label"].upper(), "original": None} for row in ROWS}
    assert_clean(read(scores, saved(truth, "metadata7.json"))[0])


def test_a_score_inside_a_rows_object_has_a_dotted_name(saved):
    rows = [{"file": r["video"], "label": r["label"], "out": {"p": r["score"]}} for r in ROWS]
    assert_clean(read(saved(rows), columns={"score": "out.p"})[0])


def test_people_can_be_keyed_by_their_ids(saved):
    people = saved({"007": {"race": "A"}, "8": {"race": "B"}})
    data, _ = read(CLEAN.assign(person=["007", "8"] * 6), labels=people)
    assert data.people.to_dict("list") == {"person": ["007", "8"], "race": ["A", "B"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"train": ROWS, "test": ROWS[:3]}, "tables nested under train, test"),
        ({"video": ["a", "b"], "score": [0.5]}, "different lengths"),
        (pickle.dumps(ROWS), "is a Python pickle"),
        (",".join(f"c{n}" for n in range(200)) + "\n1", r"c11 and 188 more\. Add"),
    ],
    ids=["two tables", "ragged", "pickle", "many columns"],
)
def test_what_is_no_one_table_is_refused(saved, content, message):
    with pytest.raises(evenface.InputError, match=message):
        read(saved(content))


def test_a_title_in_brackets_is_no_json(saved):
    assert_clean(read(saved("[Confidential] Export\n" + CLEAN.to_csv(index=False)))[0])


def test_a_stray_cell_far_out_in_a_workbook_is_named(tmp_path):
    book = openpyxl.Workbook()
    for row in [list(CLEAN.columns), *CLEAN.to_numpy().tolist()]:
        book.active.append(row)
    book.active["XFD5000"] = "x"
    book.save(tmp_path / "scores.xlsx")
    with pytest.raises(evenface.InputError, match="a cell at XFD5000"):
        read(tmp_path / "scores.xlsx")


def test_an_encoding_that_was_taken_is_named_and_can_be_stated(saved):
    text = CLEAN.assign(race="Белый").to_csv(index=False)
    _, notices = read(saved(text.encode("cp1251")))
    assert "read as Windows-1252. If 'Áåëûé' is garbled" in notices
    for encoding in ("cp1251", "utf-8"):
        data, notices = read(saved(text.encode(encoding)), encoding="windows-1251")
        assert set(data.videos["race"]) == {"Белый"}
        assert ("Windows-1251" in notices) == (encoding == "cp1251")
    with pytest.raises(evenface.InputError, match="'klingon' is not an encoding"):
        evenface.audit(CLEAN, encoding="klingon")


ONE_IS_REAL = CLEAN.assign(label=(~IS_FAKE).astype(int))
CELEBRITIES = [f"id{n}_0001.mp4" if n < 6 else f"id{n - 6}_id{n % 5}_0001.mp4" for n in range(12)]


@pytest.mark.parametrize(
    ("table", "columns", "evidence"),
    [
        (ONE_IS_REAL.assign(kind=CLEAN["label"]), {}, "the column kind says so on 12 of 12"),
        (ONE_IS_REAL.assign(video="0_" + CLEAN["label"] + "/" + CLEAN["video"]), {}, "the folders"),
        (ONE_IS_REAL.assign(video=CELEBRITIES), {}, "the file names of Celeb-DF"),
        (ONE_IS_REAL.rename(columns={"label": "is_real"}), {"label": "is_real"}, "headed is_real"),
    ],
    ids=["column", "folders", "names", "heading"],
)
def test_a_file_that_says_one_is_real_is_refused_until_the_flag_settles_it(
    table, columns, evidence
):
    with pytest.raises(evenface.InputError, match=f"{evidence}.*--fake-label 0"):
        read(table, columns=columns)
    assert_clean(read(table, columns=columns, fake_label="0")[0], table["video"])


def test_scores_of_being_real_need_their_scale_stated():
    table = ONE_IS_REAL.assign(score=1 - CLEAN["score"])
    with pytest.raises(evenface.InputError, match="--scale 1:0"):
        read(table, fake_label="0")
    assert_clean(read(table, fake_label="0.0", form={"scale": "1:0"})[0])


def test_any_word_can_mean_fake_and_a_third_is_refused():
    table = CLEAN.assign(label=np.where(IS_FAKE, "Spoof", "bonafide"))
    assert_clean(read(table, fake_label="spoof")[0])
    with pytest.raises(evenface.InputError, match="has bonafide, spoof"):
        read(table, fake_label="spof")


def test_a_bad_detectors_answers_do_not_put_the_labels_in_doubt():
    answers = np.where(IS_FAKE, "real", "fake")
    assert_clean(read(CLEAN.assign(label=IS_FAKE.astype(int), pred_label=answers))[0])


@pytest.mark.parametrize(("column", "factor"), [("label", 1), ("prediction", 100)])
def test_confidence_in_the_top_class_is_refused_as_a_probability_and_read_as_what_it_is(
    column, factor
):
    table = CLEAN.assign(score=factor * np.maximum(CLEAN["score"], 1 - CLEAN["score"]))
    table[column] = np.where(CLEAN["score"] >= 0.5, "Fake", "Real")
    truth = CLEAN.drop(columns="score")
    with pytest.raises(evenface.InputError, match="--scale top-class"):
        read(table, form={"scale": f"0:{factor}"})
    assert_clean(read(table, truth, form={"scale": "top-class"})[0])


def test_high_scores_that_evenface_made_itself_need_no_flag():
    table = CLEAN.assign(score=0.5 + CLEAN["score"] / 2, detector="net", status="ok", faces=32)
    data, notices = read(table)
    assert data.scores["score"].tolist() == pytest.approx(table["score"].tolist())
    assert "top-class" not in notices


def test_high_scores_are_audited_at_a_stated_threshold_and_flagging_everyone_is_warned_of():
    table = CLEAN.assign(score=0.5 + CLEAN["score"] / 2)
    data, _ = read(table, threshold=0.75)
    assert "flags every video" in " ".join(list_cautions(Study(data, Policy(threshold=0.5))))
    assert "flags" not in " ".join(list_cautions(Study(data, Policy(threshold=0.75))))


def as_frames(pattern):
    """Two frames of each video, whose mean is its score."""
    stems = CLEAN["video"].str.removesuffix(".mp4")
    return pd.concat(
        CLEAN.assign(video=[pattern.format(s, n) for s in stems], score=CLEAN["score"] + shift)
        for n, shift in enumerate((-0.125, 0.125))
    )


@pytest.mark.parametrize(
    ("pattern", "form"),
    [
        ("frames/{}/00{}.png", {}),
        ("x/{}/frame_{}.jpg", {}),
        ("{}_frame{}.png", {}),
        ("{}/frames/frame{}_face0.png", {}),
        ("x/{}/00{}.png", {"frames": "mean"}),
    ],
)
def test_frames_are_pooled_by_their_paths_and_join_the_videos_of_a_truth(pattern, form):
    assert_clean(read(as_frames(pattern), CLEAN.drop(columns="score"), form=form)[0])


def test_gend_writes_a_row_for_each_frame():
    names = {"video": "files", "label": "labels", "score": "prob_class_1"}
    table = as_frames("faces/{}/frame_{}.png").replace({"real": "0", "fake": "1"})
    data, _ = read(table.rename(columns=names).assign(prob_class_0=1 - table["score"].to_numpy()))
    assert_clean(data, "faces/" + CLEAN["video"].str.removesuffix(".mp4"))


def test_numbered_pictures_may_be_frames_or_photographs():
    table = as_frames("x/{}/00{}.png")
    with pytest.raises(evenface.InputError, match=r"--frames mean.*--frames none"):
        read(table)
    assert len(read(table, form={"frames": "none"})[0].videos) == 24
    data, notices = read(table.assign(person="a"))
    assert (len(data.videos), "pass --frames mean" in notices) == (24, True)
    photographs = CLEAN.assign(video=[f"{r['label']}/{n % 6}.png" for n, r in enumerate(ROWS)])
    assert len(read(photographs)[0].videos) == 12
    assert "No frames were combined" in read(photographs, form={"frames": "mean"})[1]


def test_the_labels_of_frames_become_their_videos_by_majority():
    rows = [
        (f"x/clip{v:02}/frame{n}.png", "AAB"[n] if v else "B") for v in (0, 1) for n in range(3)
    ]
    data, _ = read(CLEAN, labels=pd.DataFrame(rows, columns=["path", "race"]))
    assert data.videos["race"].head(2).tolist() == ["B", "A"]


def test_file_names_that_recur_are_told_apart_by_their_folders():
    table = CLEAN.drop(columns="video").assign(
        filename=["a.mp4", "b.mp4"] * 6, path=[f"x/{n // 2}" for n in range(12)]
    )
    assert_clean(read(table)[0], table["path"] + "/" + table["filename"])


@pytest.mark.parametrize("last_headings", ["filename,path", "path,"])
def test_fakeavceleb_is_read_from_its_metadata(saved, last_headings):
    kinds = ["RealVideo-RealAudio", "RealVideo-FakeAudio", "FakeVideo-RealAudio"]
    folders = [f"FakeAVCeleb/{kind}/Asian (East)/men/id01" for kind in kinds]
    lines = [f"source,target1,target2,method,category,type,race,gender,{last_headings}"]
    lines += [f"id01,-,-,x,A,{kinds[n]},Asian (East),men,1.mp4,{folders[n]}" for n in (0, 1, 2, 2)]
    found = read_video_set(saved("\n".join(lines), "meta_data.csv"))
    videos = found.videos.set_index("video").loc[[f"{folder}/1.mp4" for folder in folders]]
    assert (len(found.videos), videos["label"].tolist()) == (3, ["real", "real", "fake"])
    assert (set(videos["face_id"]), found.dataset) == ({"id01"}, "FakeAVCeleb")


@pytest.mark.parametrize(
    ("real", "fake", "face", "body"),
    [
        ("id3_0002.mp4", "id3_id9_0002.mp4", "id9", "id3"),
        ("22_A_001.mp4", "11_22_A_001.mp4", "11", "22"),
        ("007", "Deepfakes/c23/frames/007_123", "123", "007"),
        ("007.mp4", "Face2Face/007_123.mp4", "007", "007"),
        ("007.mp4", "007_123.mp4", "", "007"),
        ("05__talk.mp4", "05_11__talk__AB12.mp4", "11", "05"),
    ],
)
def test_a_known_sets_names_give_its_people(real, fake, face, body):
    rows = file_names.recognise_names(pd.Series([real, fake])).rows.fillna("")
    assert rows.to_numpy().tolist() == [["real", body, body], ["fake", face, body]]


def test_ids_are_taken_from_names_only_where_nothing_contradicts_them():
    table = CLEAN.assign(video=CELEBRITIES)
    assert read(table)[0].videos["body_id"].nunique() == 6
    torn = table.assign(race=["A"] * 6 + ["B"] * 6)
    for data, _ in (
        read(torn, attributes={"race": Attribute()}),
        read(table.assign(label="fake")),
        read(CLEAN.assign(video=[f"{n:03}.mp4" for n in range(12)], label="real")),
    ):
        assert data.videos["body_id"].isna().all()


def test_numbered_class_folders_give_labels(tmp_path):
    for name in ("test/0_real/a.jpg", "test/1_fake/b.jpg", "test/real_estate/c.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    videos = read_video_set(tmp_path).videos
    assert videos["label"].fillna("").tolist() == ["real", "fake", ""]
    assert set(videos["split"]) == {"test"}


def test_a_code_is_one_group_with_or_without_a_decimal():
    data, _ = read(CLEAN.assign(race=["1", "1.0", "1.0", "2", "1.10", "2.0"] * 2))
    assert data.videos["race"].head(6).tolist() == ["1", "1", "1", "2", "1.10", "2"]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([1, -1, 0], [0, -1]),
        ([20, 25, 31, -1], [-1]),
        ([20, 25, 31, 999, 0], [999, 0]),
        ([20, 25, 31, 98, 99], [98, 99]),
        ([1, 2, 3, -8, -9], [-8, -9]),
        ([20, 22, 25, 0], [0]),
        ([1, 2, 3, 9], [9]),
        ([0, 1], []),
        ([-1, 1], []),
        ([0, 1, 2, 3], []),
        ([-2, -1, 0, 1, 2], []),
        ([70, 85, 92, 99], []),
    ],
)
def test_codes_for_unknown_are_told_from_values(values, codes):
    found = find_marks("code", list(map(str, values)))
    assert {*found.certain, *found.doubtful} == set(map(str, codes))


def test_a_code_is_asked_about_until_it_is_declared_unknown():
    table = CLEAN.assign(asian=[1, -1, 0] * 4, male=[0, 1] * 6, age=[20, 25, 30, 999] * 3)
    attributes = {"asian": Attribute(), "male": Attribute(), "age": Attribute(kind="number")}

    def study(*unknown):
        data, _ = read(table, attributes=attributes, unknown=unknown)
        return Study(data, Policy(attributes=attributes))

    with pytest.raises(evenface.InputError, match="--unknown asian=0"):
        study()
    declared = study("asian=0", "999.0")
    assert [set(each.groups) for each in declared.groupings] == [{"1", "-1", "unknown"}, {"0", "1"}]
    assert np.nanmax(declared.numeric_attributes[0].values["face"]) == 30


def test_an_attribute_that_is_the_label_is_no_group():
    table = counted(A=(2, 12, 2, 12)).assign(method=lambda rows: rows["label"] + "ly made")
    study = Study(read(table)[0], Policy(attributes={"method": Attribute(), "race": Attribute()}))
    assert [grouping.name for grouping in study.groupings] == ["race"]
    assert " ".join(list_cautions(study)).count("--strata method") == 1


def test_declared_categories_keep_their_order_and_their_empty_groups():
    table = clustered(people=(6, 6, 8), each=2)
    table["face_race"] = pd.Categorical(table["face_race"], ["B", "D", "C", "A"], ordered=True)
    results = evenface.audit(table, groups="race", measures="fpr_ratio")
    assert results["group"].tolist() == ["B", "D", "A"]
    empty = one(results, "fpr_ratio", "D")
    assert (empty.people, empty.verdict) == (0, "untestable")


def test_label_studios_other_controls_read_the_same_from_every_export(saved):
    def answers(age):
        return {
            "race": ("taxonomy", [["Asian", "East"]]),
            "skin": ("rating", 5),
            "age": ("number", age),
            "wears": ("choices", ["hat", "mask"]),
            "box": ("rectanglelabels", ["face"]),
        }

    ages = dict(enumerate([20, 31.0, 45], start=1))
    annotations = [
        {
            "id": user,
            "completed_by": user,
            "result": [
                {"from_name": name, "type": kind, "value": {kind: value}}
                for name, (kind, value) in answers(age).items()
            ],
        }
        for user, age in ages.items()
    ]
    # As Label Studio's converter writes them: a list of values, but for Choices.
    flat = [
        {"subject_id": "a", "annotator": user, "annotation_id": user}
        | {
            name: {kind: value} if kind == "choices" else [{kind: value}]
            for name, (kind, value) in answers(age).items()
        }
        for user, age in ages.items()
    ]
    as_csv = pd.DataFrame(flat).map(lambda cell: cell if cell == "a" else json.dumps(cell))
    full = [{"data": {"subject_id": "a"}, "annotations": annotations}]
    for export in (full, flat, as_csv.to_csv(index=False)):
        data, notices = read(
            CLEAN.assign(person="a"),
            labels=saved(export),
            attributes={"age": Attribute(kind="number")},
        )
        assert data.people.to_dict("records") == [
            {"person": "a", "race": "Asian/East", "skin": "5", "age": 31, "wears": "hat + mask"}
        ]
        assert "were left out: box." in notices


STEMS = CLEAN["video"].str.removesuffix(".mp4")
TRUTH = CLEAN.drop(columns="score")
ORDINARY = {
    "a title that names files": ("Files,12\n" + CLEAN.to_csv(index=False), None),
    "an answer called is_fake": (CLEAN.drop(columns="label").assign(is_fake=True), TRUTH),
    "other labels": (CLEAN.drop(columns="label").assign(labels="indoor"), TRUTH),
    "real sound": (
        CLEAN.assign(
            label=IS_FAKE.astype(int),
            audio=CLEAN["label"].mask(~IS_FAKE).str.replace("fake", "real"),
        ),
        None,
    ),
    "the path of each frame": (
        pd.concat(CLEAN.assign(frame=n, path=f"x/{n}.png") for n in (0, 1)),
        None,
    ),
    "scores by stem under a key": (
        {"model": "x", "results": dict(zip(STEMS, CLEAN["score"], strict=True))},
        TRUTH,
    ),
}


@pytest.mark.parametrize(("content", "truth"), ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_file_is_not_taken_for_an_odd_one(saved, content, truth):
    assert_clean(read(content if isinstance(content, pd.DataFrame) else saved(content), truth)[0])


@pytest.mark.parametrize(
    "names", ["frames/" + STEMS + "_0001.png", CLEAN["label"] + "/frames/" + STEMS.str[4:] + ".png"]
)
def test_stills_from_different_videos_are_not_pooled(names):
    names = names.str.replace(r"clip(\d)(\d)_0001", r"id\1_000\2", regex=True)
    assert len(read(CLEAN.assign(video=names))[0].videos) == len(CLEAN)


@pytest.mark.parametrize(
    ("table", "conventions", "message"),
    [
        (CLEAN.drop(columns="label").assign(is_fake=IS_FAKE), {}, "no column 'label'"),
        (CLEAN.assign(label=["real"] * 6 + ["a", "b"] * 3), {"fake_label": "a"}, "has b, real"),
        (CLEAN.assign(label="deepfake"), {"fake_label": "depfake"}, "has deepfake"),
    ],
)
def test_labels_are_not_guessed_at(table, conventions, message):
    with pytest.raises(evenface.InputError, match=message):
        read(table, **conventions)


def test_both_classes_of_a_pipeline_and_a_list_of_failures(saved):
    answers = {
        r["video"]: [
            {"label": "Realism", "score": 1 - r["score"]},
            {"label": "Deepfake", "score": r["score"]},
        ]
        for r in ROWS
    }
    file = saved({"results": answers, "failed": ["z.mp4"]})
    data, notices = read(file, TRUTH, form={"scale": "top-class"})
    assert_clean(data)
    assert "not the lists under failed" in notices


def test_formulas_that_were_never_computed_are_pointed_out(tmp_path):
    CLEAN.assign(score=["=1/2", *CLEAN["score"][1:]]).to_excel(
        tmp_path / "a.xlsx", engine="openpyxl"
    )
    assert "never computed" in read(tmp_path / "a.xlsx")[1]
