"""Tables as research code and spreadsheets leave them, and the reading that is shown for them."""

import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import evenface
from tests.support.awkward import make_biased, settle

CLEAN = make_biased(people=12, each=2).round(4)
TEXT = CLEAN.to_csv(index=False)
HEADER = ",".join(CLEAN.columns)
IS_FAKE = CLEAN["label"] == "fake"
OPTIONS = {"groups": "gender=M", "measures": ["fpr_ratio", "fnr_ratio"]}


def as_workbook(table, **options):
    table.to_excel(saved := io.BytesIO(), **{"index": False} | options)
    return saved.getvalue()


def as_r_writes(table, separator):
    numbered = table.set_axis(map(str, range(1, len(table) + 1)))
    return numbered.to_csv(sep=separator, index_label=False, quoting=csv.QUOTE_NONNUMERIC)


def with_scores(pattern):
    return CLEAN.assign(score=CLEAN["score"].map(pattern.format)).to_csv(index=False)


LAYOUTS = {
    "gzip": (gzip.compress(TEXT.encode()), {}),
    "bzip2": (bz2.compress(TEXT.encode()), {}),
    "xz of JSON lines": (lzma.compress(CLEAN.to_json(orient="records", lines=True).encode()), {}),
    "spaces": (CLEAN.to_csv(sep=" ", index=False), {}),
    "padded columns under a title": ("Scores of each video\n" + CLEAN.to_string(index=False), {}),
    "a count, and no heading for the names": (
        f"{len(CLEAN)}\n" + CLEAN.to_string(index=False).replace("video", "", 1),
        {},
    ),
    **{f"R with {each!r}": (as_r_writes(CLEAN, each), {}) for each in "\t ,"},
    "no header": (CLEAN.to_csv(header=False, index=False), {"header": HEADER}),
    "no header, and spaces": (CLEAN.to_csv(header=False, sep=" "), {"header": "_," + HEADER}),
    "no header, and a cell that says video": (
        CLEAN.assign(medium="video").to_csv(header=False, index=False),
        {"header": [*CLEAN.columns, "medium"]},
    ),
    "no header, and a comma at each end": (
        CLEAN.assign(x="").to_csv(header=False, index=False),
        {"header": HEADER},
    ),
    "no header in a workbook": (as_workbook(CLEAN, header=False), {"header": HEADER}),
    "a header in other words": (TEXT.replace(HEADER, "a,b,c,d,e"), {"header": HEADER}),
    "odd headings in a workbook": (
        as_workbook(CLEAN.rename(columns={"video": "Clip", "label": "Real or fake?"}), startrow=2),
        {},
    ),
    "the truth as y_true": (
        CLEAN.assign(label=IS_FAKE.astype(int)).rename(columns={"label": "y_true"}).to_csv(),
        {},
    ),
    **{
        f"{real} and {fake}": (TEXT.replace("real", real).replace("fake", fake), {})
        for real, fake in [("bonafide", "spoof"), ("Bona fide", "Attack"), ("[0]", "tensor([1])")]
    },
    **{
        pattern: (with_scores(pattern), {})
        for pattern in (
            *("[{}]", "[[{}]]", "({},)", "np.float32({})", "array([{}], dtype=float32)"),
            "tensor([[{}]], device='cuda:0', grad_fn=<SigmoidBackward0>)",
        )
    },
    "names from a loader": (CLEAN.assign(video="('" + CLEAN["video"] + "',)").to_csv(), {}),
    "lists in JSON": (CLEAN.assign(score=CLEAN[["score"]].to_numpy().tolist()).to_json(), {}),
    "lists in Parquet": (CLEAN.assign(score=list(CLEAN[["score"]].to_numpy())).to_parquet(), {}),
    "a database's shell": (
        TEXT.replace(",", " | ").replace("\n", "\n------+------\n", 1) + f"({len(CLEAN)} rows)\n\n",
        {},
    ),
    "two files end to end": (
        CLEAN[:9].to_csv(index=False) + "\ufeff" + CLEAN[9:].to_csv(index=False),
        {},
    ),
    "many blank lines under the header": (TEXT.replace("\n", "\n" * 40, 1), {}),
    "calls that were tried again": (pd.concat([CLEAN[:3].assign(score=None), CLEAN]).to_csv(), {}),
    "a log with the newest first": (pd.concat([CLEAN, CLEAN[:3].assign(score=None)]).to_csv(), {}),
    "merged cells": (as_workbook(CLEAN.set_index(["gender", "person", "video"]), index=True), {}),
    "a status of success": (CLEAN.assign(status="SUCCESS").to_csv(), {}),
    "a status of something else": (CLEAN.assign(status="Reviewed").to_csv(), {"ignore": "status"}),
}


@pytest.mark.parametrize(("content", "stated"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_gives_the_clean_table(tmp_path, content, stated):
    (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    (found, settled), (clean, _) = settle(tmp_path / "file", **stated), settle(CLEAN)
    assert not settled.doubts
    pd.testing.assert_frame_equal(found.videos[clean.videos.columns], clean.videos)
    pd.testing.assert_frame_equal(found.scores, clean.scores)


@pytest.mark.parametrize(
    ("content", "stated", "message"),
    [
        (CLEAN.to_csv(header=False, index=False, sep=" "), {}, "no header line.* its 5 columns"),
        (as_workbook(CLEAN, header=False), {}, "no header line"),
        (CLEAN.to_csv(header=False, index=False), {"header": "video,label,score"}, "its 5 columns"),
        (TEXT, {"header": "video,label,score"}, "fits no such file"),
        (gzip.compress(TEXT.encode())[:-40], {}, "damaged or cut off"),
        (CLEAN.to_string(index=False) + "\nz.mp4   real   p01  F", {}, "row 50: it has fewer"),
        ("video,label,score\n1,real,0,25\n2,fake,0,75\n", {}, "more cells"),
        (with_scores("[0.5, {}]"), {}, "is not a number"),
        ("// exported today\n" + CLEAN.to_json(), {}, "a comment or a fence"),
        (CLEAN.assign(person=CLEAN["person"].drop_duplicates()).to_csv(), {}, "fill the ids"),
        (CLEAN.assign(threshold=70).to_csv(), {}, "not one threshold on their scale"),
        (TEXT, {"columns": {"banana": "gender"}}, "no use for that name"),
        (TEXT, {"columns": {"persn": "person"}}, "Did you mean person"),
        (TEXT, {"ignore": "sex"}, "No table has the column 'sex'"),
        (TEXT, {"scale": "other=logit"}, "names the detector 'other'"),
        (TEXT, {"threshold": 70}, "outside the scale"),
        (TEXT, {"no_answer_if": "faces=0"}, "no such column"),
        (TEXT, {"as_is": "everything"}, "names no check"),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_what_cannot_be_read_or_has_no_effect_is_refused(tmp_path, content, stated, message):
    (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(evenface.InputError, match=message):
        evenface.audit(tmp_path / "file", **stated)


def test_a_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("evenface.readers.formats.parsers.MOST_BYTES", len(TEXT) - 1)
    (tmp_path / "file").write_bytes(gzip.compress(TEXT.encode()))
    with pytest.raises(evenface.InputError, match="unpacks to more than"):
        evenface.audit(tmp_path / "file")


def test_an_empty_cell_between_single_spaces_is_no_answer(tmp_path):
    CLEAN.assign(score=CLEAN["score"].mask(CLEAN.index == 3)).to_csv(tmp_path / "a", sep=" ")
    assert settle(tmp_path / "a")[1].reading.detectors[0].unanswered == 1


@pytest.mark.parametrize("first", ["a,real", "a,real,NA", "a,real,"])
def test_a_first_row_without_a_score_is_no_header(tmp_path, first):
    (tmp_path / "a").write_text(f"{first}\nb,fake,0.9\nc,fake,0.8\nd,fake,0.7")
    results = evenface.audit(tmp_path / "a", header="video,label,score", out=tmp_path, report=False)
    (detector,) = evenface.load_run(tmp_path).record.provenance.reading.detectors
    assert (len(results), detector.unanswered) == (0, 1)


@pytest.mark.parametrize("other", [str.upper, "{}.0".format], ids=["case", "decimal"])
def test_an_id_that_another_batch_spells_differently_is_one_person(other):
    ids = CLEAN["person"] if other is str.upper else CLEAN["person"].str.replace("p", "1")
    table = CLEAN.assign(person=ids.mask(IS_FAKE, ids.map(other)))
    assert settle(table)[0].clusters.n_people == 12
    assert settle(table, as_is="ids")[0].clusters.n_people == 24


def test_a_value_that_is_its_own_heading_is_no_repeated_header(tmp_path):
    (tmp_path / "people.csv").write_text("person,female\np00,female\np01,not")
    assert len(settle(CLEAN, "female", labels=tmp_path / "people.csv")[0].people) == 2


def test_a_bare_na_among_quoted_text_is_missing_and_a_quoted_one_is_text(tmp_path):
    rows = ['"person","region"', '"p00",NA', '"p01","NA"', '"p02","EU"', '"p03","a,NA,b"']
    (tmp_path / "people.csv").write_text("\n".join(rows))
    data, _ = settle(CLEAN, "region", labels=tmp_path / "people.csv")
    assert data.people["region"].fillna("").tolist() == ["", "NA", "EU", "a,NA,b"]


@pytest.mark.parametrize("value", [-1, "error"])
def test_a_stated_mark_of_failure_is_no_answer(value):
    table = CLEAN.assign(score=CLEAN["score"].astype(object).mask(CLEAN.index < 2, value))
    with pytest.raises(evenface.InputError, match="--no-answer-if score=VALUE"):
        settle(table)
    assert settle(table, no_answer_if=f"score={value}")[0].scores["score"].isna().sum() == 2


def test_each_detector_has_its_own_column_scale_and_threshold(tmp_path):
    wide = CLEAN.drop(columns="score").assign(
        **{"Net A": CLEAN["score"], "b": -logit(CLEAN["score"]), "c": 100 * CLEAN["score"]}
    )
    with pytest.raises(evenface.InputError, match="--score-column net_a --score-column b"):
        evenface.audit(wide)
    results = evenface.audit(
        wide.assign(comment="x"),
        score_column=["Net A", "b", "c"],
        scale=["b=logit-of-real", "c=0:100"],
        threshold={"net a": 0.3, "b": -logit(0.3), "c": 30},
        out=tmp_path,
        **OPTIONS,
    )
    expected = evenface.audit(CLEAN, threshold=0.3, **OPTIONS)["events"].tolist()
    assert results.groupby("detector")["events"].agg(list).to_dict() == dict.fromkeys(
        ["Net A", "b", "c"], expected
    )
    report = (tmp_path / "report.html").read_text()
    assert "from a score of 30, as stated" in report
    assert (
        "b: The score is a logit, higher for real. A video is flagged at a score of 0.847" in report
    )
    assert "Not used: comment." in report


def test_two_files_without_headers_each_get_the_one_of_their_width(tmp_path):
    CLEAN[["video", "score"]].to_csv(tmp_path / "a", sep=" ", header=False, index=False)
    CLEAN.to_csv(tmp_path / "b", sep=" ", header=False, index=False)
    header = ["video,score", "video,label,_,person,gender"]
    results = evenface.audit(tmp_path / "a", truth=tmp_path / "b", header=header, **OPTIONS)
    pd.testing.assert_frame_equal(results, evenface.audit(CLEAN, **OPTIONS))


def test_a_table_of_labels_with_both_keys_gives_its_people():
    scores, labels = CLEAN[["video", "label", "score"]], CLEAN[["video", "person", "gender"]]
    results = evenface.audit(scores, labels=labels, **OPTIONS)
    pd.testing.assert_frame_equal(results, evenface.audit(CLEAN, **OPTIONS))


def test_a_reference_is_found_among_codes_that_all_end_in_a_decimal():
    table = CLEAN.assign(gender=np.where(CLEAN["gender"] == "F", "2.0", "1.0"))
    results = evenface.audit(table, groups="gender=2", measures="fpr_ratio")
    assert results["reference"].tolist() == ["2.0"]


IN_FULL = "video,person,attack,label,score,gender"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "stated", "counts"),
    [
        (
            "ocsoftmax_5_dev_real.txt.gz",
            {"header": IN_FULL, "scale": "1:-1", "threshold": -0.76379854},
            [[9212, 15807, 9620, 15527]],
        ),
        (
            "rawgat_mul.txt.gz",
            {
                "truth": "ocsoftmax_2019_eval.txt.gz",
                "header": ["video,attack,label,score", IN_FULL],
                "scale": "logit-of-real",
                "threshold": 1.45127,
            },
            [[51, 2283, 27, 5072], [506, 19656, 171, 44226]],
        ),
    ],
    ids=["ASVspoof 5", "RawGAT-ST"],
)
def test_published_scores_give_the_published_counts(shared, monkeypatch, name, stated, counts):
    monkeypatch.chdir(shared / "data" / "voice")
    results = evenface.audit(
        name, groups="gender=female", measures=["fpr_ratio", "fnr_ratio"], **stated
    )
    columns = ["events", "videos", "reference_events", "reference_videos"]
    assert results[columns][results["group"] == "male"].to_numpy().tolist() == counts
