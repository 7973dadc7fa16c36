"""The PDF, the model cards, the datasheet, and what the auditor adds to them."""

import json
import re

import mlcroissant
import numpy as np
import pandas as pd
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from pypdf import PdfReader

import evenface
from tests.support.clips import face_clip
from tests.support.tables import clustered, one
from tests.support.workspaces import filmed_workspace

HOSTILE = "<b>x</b> | [y](z) *w*: #"
TABLE = (
    clustered(people=(10, 8), each=4, shift=3, person_sd=0.3)
    .assign(video=lambda t: "secret-" + t["video"], face_id=lambda t: "who-" + t["face_id"])
    .drop(columns="body_id")
)


@pytest.fixture
def run(tmp_path):
    table = TABLE.replace({"face_race": {"B": HOSTILE}}).assign(
        face_sex=np.where(TABLE["face_age"] % 2, "f", "m"), detector="acme/v1: new"
    )
    table.to_csv(tmp_path / "secret-scores.csv")
    evenface.audit(tmp_path / "secret-scores.csv", groups=["race=A", "sex"], out=tmp_path / "run")
    return tmp_path / "run"


def documents(folder):
    paths = [folder / "report.html", folder / "datasheet.md", *folder.glob("model-cards/*.md")]
    return [path.read_text() for path in paths]


def test_the_card_has_nine_sections_and_a_header_that_the_hub_loads(run):
    card = ModelCard.load(run / "model-cards/acme-v1-new.md")
    assert len(re.findall(r"(?m)^## ", card.text)) == 9
    assert "### By intersection" in card.text
    header = (run / "model-cards/acme-v1-new.md").read_text().partition("\n# ")[0]
    assert header.count("\n") < 30, "the header is short"
    (found,) = [
        each
        for each in card.data.eval_results
        if (each.metric_type, each.metric_args.get("group")) == ("fpr", HOSTILE)
    ]
    row = one(evenface.load_run(run).results(), "fpr_ratio", HOSTILE)
    assert (card.data.model_name, found.metric_value) == ("acme/v1: new", round(row.value, 4))


def test_users_text_stays_text_in_markdown(run):
    for text in documents(run)[1:]:
        page = MarkdownIt().enable("table").render(text.rpartition("\n---\n")[2])
        assert "<td>&lt;b&gt;x&lt;/b&gt; | [y](z) *w*: #</td>" in page
        assert "<b>" not in page
        assert "<a " not in page


def test_the_datasheet_has_seven_sections_and_its_croissant_is_valid(run):
    assert len(re.findall(r"(?m)^## ", (run / "datasheet.md").read_text())) == 7
    dataset = mlcroissant.Dataset(run / "croissant.json")
    assert dataset.metadata.data_biases
    counts = [
        row for row in dataset.records("counts") if row["counts/attribute"] in ("race", b"race")
    ]
    assert sum(row["counts/real"] + row["counts/fake"] for row in counts) == len(TABLE)


@pytest.mark.slow
def test_statements_appear_are_never_overwritten_and_the_sign_off_lapses(run, caplog):
    assert all("Draft: not signed off" in t and "Not answered." in t for t in documents(run))
    text = (run / "statements.toml").read_text()
    answers = {
        "banner": "Privileged",
        "name": "The auditor",
        "counsel": "Stop using it",
        "funding": "A grant",
    }
    answers |= {"intended_use": "Triage", "record": evenface.load_run(run).sha256()[:16]}
    for key, answer in answers.items():
        text = text.replace(f'\n{key} = ""', f'\n{key} = "{answer}"')
    (run / "statements.toml").write_text(text)
    evenface.report(run)
    for document, answer in zip(
        documents(run), ("Stop using it", "A grant", "Triage"), strict=True
    ):
        assert all(each in document for each in ("Signed off by The auditor", "Privileged", answer))
        assert "26 questions of the datasheet (consent among them)" in document
    assert "signed off with no answer to 26 questions" in caplog.text

    evenface.mitigate(run)
    assert not evenface.load_run(run).record.follow_ups.mitigations, "it is signed off"
    signed = (run / "record.json").read_bytes()
    for report in (True, False):
        with pytest.raises(evenface.InputError, match="holds a run that is signed off"):
            evenface.audit(TABLE, groups="race", out=run, report=report)
    assert (run / "record.json").read_bytes() == signed

    (run / "statements.toml").rename(aside := run.parent / "aside.toml")
    evenface.audit(TABLE, groups="race", out=run, report=False)
    aside.replace(run / "statements.toml")
    evenface.audit(TABLE, groups="race", out=run)
    assert all("is for another record" in document for document in documents(run))
    assert len(documents(run)) == 3, "the other detector's card is gone"
    assert (run / "statements.toml").read_text() == text

    (run / "statements.toml").write_text('[dataset]\nfundng = "x"')
    with pytest.raises(evenface.InputError, match="Did you mean funding"):
        evenface.report(run)


@pytest.mark.all_formats
def test_anonymous_documents_name_no_file_and_no_person(run, tmp_path):
    assert all(name in documents(run)[0] for name in ("secret-v", "who-p", "secret-scores"))
    evenface.report(run, anonymous=True, out=tmp_path / "public")
    for path in filter(lambda path: path.is_file(), (tmp_path / "public").rglob("*")):
        assert not re.search("secret-|who-p", path.read_text("latin-1"))


@pytest.mark.all_formats
def test_the_pdf_has_the_summary_and_the_videos_behind_each_finding(run):
    pages = [page.extract_text() for page in PdfReader(run / "report.pdf").pages]
    assert "Bias found" in pages[0]
    assert "secret-v" in "".join(pages)
    summary = PdfReader(run / "summary.pdf").pages
    assert len(summary) <= 2
    assert "Bias found" in summary[0].extract_text()


def test_a_datasheet_before_any_detector_counts_copies_across_splits(tmp_path, cli):
    for name, seed in (("train/real/a", 0), ("test/real/b", 0), ("test/fake/c", 1)):
        face_clip(tmp_path / f"videos/{name}.mp4", seed)
    assert cli("datasheet", tmp_path / "videos", "--out", tmp_path)[0] == 0
    text = (tmp_path / "datasheet.md").read_text()
    assert "copies of another: 1, of which 1 lie in another split" in text
    assert "| h264, 160 by 160, 25 fps | 3 |" in text
    assert mlcroissant.Dataset(tmp_path / "croissant.json").metadata.name == "videos"


def test_auditing_a_detector_on_its_training_data_gets_a_warning(tmp_path):
    listing = {
        video: {"label": label.upper()} for video, label in TABLE[["video", "label"]].to_numpy()
    }
    (tmp_path / "metadata.json").write_text(json.dumps(listing))
    scores = TABLE[["video", "score", "face_race"]].assign(detector="selimsef")
    evenface.audit(
        scores, truth=tmp_path, groups="race", measures="fpr_ratio", out=tmp_path / "run"
    )
    report, _, card = documents(tmp_path / "run")
    assert "DFDC is among the training data of selimsef" in report
    assert "Seferbekov" in card


@pytest.mark.slow
def test_faces_appear_only_on_request_and_purge_takes_them_out(tmp_path):
    filmed_workspace(tmp_path, settings='people = "people.csv"\n[policy.attributes.race]')
    (tmp_path / "people.csv").write_text(
        "person,race\n" + "".join(f"person-{n},{'AB'[n % 2]}\n" for n in range(6))
    )
    scores = evenface.score(tmp_path / "videos", "tinynet", workspace=tmp_path)
    with (tmp_path / "audit.toml").open("a") as config:
        config.write(f"threshold = {scores['score'][scores['label'] == 'real'].max()}")
    evenface.run(tmp_path)
    report = tmp_path / "runs/001/report.html"
    assert "image/jpeg" not in report.read_text()
    assert "image/jpeg" in evenface.report(tmp_path, faces=True).read_text()
    evenface.purge(tmp_path)
    assert "image/jpeg" not in report.read_text()


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        (TABLE, {"measures": "accuracy_ratio"}, "No measure that makes findings was asked for"),
        (TABLE, {"policy": {"level": "all allowed"}}, "The policy checks nothing"),
        (
            pd.concat([TABLE.assign(detector="a"), TABLE.assign(detector="b", score=np.nan)]),
            {},
            "The detector gave no score, so",
        ),
        (TABLE.drop(columns="face_id"), {}, '<td data-label="Clips" class="">64</td>'),
    ],
)
def test_the_first_screen_gives_the_true_reason_and_the_true_unit(tmp_path, table, options, said):
    evenface.audit(table, groups="race=A", out=tmp_path, **options)
    assert said in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_anonymous_documents_lie_apart_and_hide_strata_of_the_auditors_own(tmp_path):
    evenface.audit(
        TABLE.assign(actor=TABLE["face_id"]), groups="race", strata="actor", out=tmp_path
    )
    folder = evenface.report(tmp_path, anonymous=True).parent
    evenface.mitigate(tmp_path)
    assert not any("who-p" in document for document in documents(folder))
