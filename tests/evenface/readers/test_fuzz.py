"""A parser reads an undamaged file, and gives a result or an InputError for any other."""

import io
from contextlib import nullcontext, suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import evenface
from audit.record.dataset import AttributeOverview, GroupCount, Overview
from evenface.readers.audit_data import DataReader
from evenface.readers.people.vote_files import read_votes
from evenface.workspace.config import read_config
from model_cards.claims.card_parts import read_card_claims
from model_cards.claims.phrases import ClaimReader
from tests.support.tables import clustered

TABLE = clustered(people=(2, 2), each=1)
seeded = settings(
    derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)

PIECES = [
    *b',;"\n\r\t\0%[]{}:=#|-.\\0e\xff'.replace(b"", b" ").split(b" "),
    b"nan",
    b"1e999",
    b"[" * 2000,
]
edits = st.lists(
    st.tuples(st.integers(0, 10**4), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4
)


def damaged(content, changes):
    for place, length, piece in changes:
        place %= len(content) + 1
        content = content[:place] + piece + content[place + length :]
    return content


def refusable(changes):
    return suppress(evenface.InputError) if changes else nullcontext()


def workbook():
    TABLE.to_excel(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv().encode(),
        TABLE.to_csv(sep=";", decimal=",").encode("utf-16"),
        TABLE.to_json(orient="records").encode(),
        TABLE.to_json(orient="records", lines=True).encode(),
        TABLE.to_parquet(),
        workbook(),
    ],
    ids=["csv", "utf-16", "json", "lines", "parquet", "xlsx"],
)
@seeded
@example([])
@given(edits)
def test_score_tables(tmp_path, content, changes):
    (tmp_path / "scores").write_bytes(damaged(content, changes))
    with refusable(changes):
        data = DataReader().scores(tmp_path / "scores")
        assert set(data.videos["label"].dropna()) <= {"real", "fake"}
        # One edit can take the label from one row, or from two that it joins.
        assert data.videos["label"].isna().sum() <= 2 * len(changes)
        assert data.scores["score"].dropna().between(0, 1).all()
        assert changes or len(data.videos) == len(TABLE)
        assert list(data.scores["video"]) == list(data.videos["video"].unique())


@seeded
@example([])
@given(edits)
def test_configs(tmp_path, changes):
    content = b"""videos = "v"\nstress.dim = { brightness = 0.5 }\n[detectors.a]\nkind = "command"
command = ["x"]\n[policy]\nband = [0.8, 1.25]\n[labeling.questions.a]\nchoices = [1, 2]"""
    (tmp_path / "audit.toml").write_bytes(damaged(content, changes))
    with refusable(changes):
        low, high = read_config(tmp_path)[0].policy.band or (1, 1)
        assert low <= 1 <= high
        assert changes or (low, high) == (0.8, 1.25)


@seeded
@example([])
@given(edits)
def test_label_studio_exports(tmp_path, changes):
    content = b"""[{"data": {"subject_id": 1}, "annotations": [{"completed_by": 2,
"updated_at": "2026-01-01",
"result": [{"type": "choices", "from_name": "race", "value": {"choices": ["a"]}}]}]}]"""
    (tmp_path / "export.json").write_bytes(damaged(content, changes))
    with refusable(changes):
        assert len(read_votes(tmp_path / "export.json").rows) == 1


WORDS = "accuracy FPR misses above under not no 0 90% 0.5 400% 1 in 0"
WORDS += " and , . women men by race differ same within"
WORDS += " | |-|-| \n \n\n # - --- model-index: <table> group overall train"


@settings(seeded, max_examples=300)
@example(["FPR", "under", "90%"])
@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=14))
def test_cards(words):
    counts = [
        GroupCount(split="all", role="face", group=g, people=1, real=1, fake=1)
        for g in ("Male", "Female")
    ]
    gender = AttributeOverview(
        name="gender", kind="category", labelled=None, reference="Male", counts=counts
    )
    overview = Overview.model_construct(attributes=[gender], splits={})
    claims = list(read_card_claims(" ".join(words), ClaimReader(overview)))
    assert all(claim.text.strip() for claim in claims)
    if words == ["FPR", "under", "90%"]:
        assert [(claim.measure, claim.at_most) for claim in claims] == [("fpr", 0.9)]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("formats.text.MOST_BYTES", "is larger than"),
        ("formats.limits.MOST_ROWS", "has 8 rows"),
        ("scores.columns.MOST_DETECTORS", "2 values of detector"),
        ("sets.video_rows.MOST_SPLITS", "2 values of split"),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(f"evenface.readers.{limit}", 1)
    TABLE.assign(detector=TABLE["label"], split=TABLE["label"]).to_csv(tmp_path / "scores.csv")
    with pytest.raises(evenface.InputError, match=message):
        evenface.audit(tmp_path / "scores.csv", groups="race")
