"""Files that a library's defaults would round, garble or choke on."""

import json
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evenface
from evenface.readers.formats.table import read_table
from evenface.readers.formats.text import decode
from evenface.readers.settings import read_toml

IDS = [2**62 + 1, 2**62 + 2, None]


def rows_of(source):
    return read_table(source, "scores", ("video",)).rows


def test_parquet_keeps_64_bit_ids_beside_an_empty_cell_and_reads_decimals(tmp_path):
    labels = pa.array(map(Decimal, (0, 1, 10)), pa.decimal128(38, 10))
    table = pa.table({"video": list("abc"), "person": IDS, "label": labels})
    pq.write_table(table, tmp_path / "a.parquet")
    rows = rows_of(tmp_path / "a.parquet")
    assert rows["person"].fillna("").tolist() == [*map(str, IDS[:2]), ""]
    assert rows["label"].tolist() == ["0", "1", "10"]


@pytest.mark.parametrize("ids", [[float(IDS[0]), 7.0], ["1.23457E+11", "7"]])
def test_ids_that_were_rounded_before_they_came_are_refused(ids):
    table = pd.DataFrame({"video": ["a", "b"], "label": "real", "score": 0.1, "person": ids})
    with pytest.raises(evenface.InputError, match=r"row 1, column person.*rounded"):
        evenface.audit(table)


def test_sparks_folder_is_one_table_with_its_partitions(tmp_path):
    for person, video in (("007", "a"), ("7", "b")):
        (tmp_path / f"person={person}").mkdir()
        pq.write_table(pa.table({"video": [video]}), tmp_path / f"person={person}/part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "_temporary").mkdir()
    pq.write_table(pa.table({"video": ["c"]}), tmp_path / "_temporary/part-1.parquet")
    assert rows_of(tmp_path).to_numpy().tolist() == [["a", "007"], ["b", "7"]]
    with pytest.raises(evenface.InputError, match="is a folder"):
        rows_of(tmp_path.with_name("empty").mkdir() or tmp_path.with_name("empty"))


@pytest.mark.parametrize("header", ["ID,Ä,Ö,Ü", "“video”,“score”", "视频,分数", "é"])
@pytest.mark.parametrize("padding", ["", "1"])
def test_valid_utf_8_is_read_as_that(header, padding):
    text = f"{header}\na,1,2,3{padding}\n"
    assert decode(text.encode(), "a.csv") == (text, [])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff"), max_size=12),
    st.sampled_from([None, "cp1251", "shift_jis", "gb18030"]),
)
def test_any_short_text_in_utf_8_is_read_as_that_whatever_else_is_allowed(text, encoding):
    assert decode(text.encode(), "a.csv", encoding) == (text, [])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    header=st.sampled_from(["video,name", '"video";"name"', "“video”,“name”", "ID,Ä,Ö,Ü", ""]),
    plain_rows=st.sampled_from([0, 1, 3, 2000]),
    names=st.lists(
        st.sampled_from(["é", "Zoë", "Métis", "São Tomé", "Åsa", "Ñ", "Œuvre", "€5", "O’Neil"]),
        min_size=1,
        max_size=6,
    ),
)
def test_accented_names_come_through_however_few_and_late(header, plain_rows, names):
    cells = ["Ann"] * plain_rows + names
    text = header + "".join(f"\n{number}.mp4,{name}" for number, name in enumerate(cells))
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        found = decode(text.encode(encoding), "a.csv")
        assert (found.text, bool(found.notices)) == (text, not encoding.startswith("utf-8"))


def test_an_accent_at_the_end_of_a_very_large_file_comes_through():
    """From 10 MB, the library decodes in another way."""
    text = "a.mp4,Ann\n" * 1_100_000 + "b.mp4,Zoë"
    for encoding in ("utf-8", "cp1252"):
        assert decode(text.encode(encoding), "a.csv").text.endswith("Ann\nb.mp4,Zoë")


def test_json_keeps_64_bit_ids_inside_an_object_beside_a_gap(tmp_path):
    rows = [{"video": str(n), "about": {"who": {"id": id_}}} for n, id_ in enumerate(IDS)]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    found = rows_of(tmp_path / "a.json")
    assert found["about.who.id"].fillna("").tolist() == [*map(str, IDS[:2]), ""]
    assert list(map(json.loads, found["about"])) == [row["about"] for row in rows]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"video": "a\\ud83d.mp4", "score": 0.1}]', "half of a character"),
        ('{"a\\ud83d.mp4": 0.1, "b.mp4": 0.2}', "half of a character"),
        ('[{"video": "a.mp4", "\\ud83d": 1, "score": 0.1}]', "half of a character"),
        (f'[{{"video": "a.mp4", "score": {"1" * 5000}}}]', "thousands of digits"),
        (f'{{"video": "a", "score": 1}}\n{{"video": "b", "score": {"1" * 5000}}}', "of digits"),
    ],
    ids=range(5),
)
def test_json_that_python_cannot_hold_is_bad_input(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(evenface.InputError, match=message):
        rows_of(tmp_path / "a.json")


@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: [{"video": name, **row} for name, row in rows.items()],
        lambda rows: [{"video": name, "result": row} for name, row in rows.items()],
        lambda rows: [{"video": name, "a": {"b": row}} for name, row in rows.items()],
        lambda rows: rows,
    ],
)
def test_json_with_too_many_keys_is_refused_before_it_is_built(tmp_path, monkeypatch, layout):
    rows = {f"{n}.mp4": {f"key{n}": 1} for n in range(2100)}
    (tmp_path / "a.json").write_text(json.dumps(layout(rows)))
    monkeypatch.setattr("evenface.readers.formats.table.tidy_table", None)
    with pytest.raises(evenface.InputError, match=r"2,100 rows and 2,10. columns"):
        rows_of(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("a = 1\na = 2", "stated twice"),
        ("[a]\n[a]", "stated twice"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a = “b”", "straight quotes"),
    ],
    ids=range(4),
)
def test_toml_gets_the_advice_that_fits(tmp_path, text, advice):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(evenface.InputError, match=advice) as raised:
        read_toml(tmp_path / "a.toml")
    assert ("quotes" in str(raised.value)) == ("quotes" in advice)
