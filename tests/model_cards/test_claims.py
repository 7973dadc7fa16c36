import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from sklearn.metrics import classification_report

import evenface
from tests.support.tables import counted

# Women's fakes are missed 2% of the time and men's 20%; false positives are 5% for both. By race,
# they are 2% against 8%.
TABLE = counted(
    **{
        f"{sex} {race}": (fp, 4000, fn, 4000)
        for sex, fn in (("Female", 80), ("Male", 800))
        for race, fp in (("White", 80), ("Black", 320))
    }
)
TABLE[["gender", "race"]] = TABLE["race"].str.split(expand=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    evenface.audit(TABLE, groups=["gender=Male", "race=White"], out=folder)
    return folder


@pytest.fixture
def verdicts(run, tmp_path):
    def check(card, name="card.md"):
        (tmp_path / name).write_text(card)
        found = evenface.claims(tmp_path / name, run, report=False)
        # An unconfirmed reading is the capital of the verdict that it would get.
        return "".join((c.if_confirmed or "").upper()[:1] or c.verdict[0] for c in found.claims)

    return check


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("It has accuracy above 90%.", "s"),
        ("Accuracy is above 95%.", "c"),
        ("Accuracy exceeds 92%.", "n"),
        ("# Acme\n\nAcme achieves 92% accuracy on our test set.", "s"),
        ("The model is 99.5% accurate.", "c"),
        ("It misses under 10% of fakes of women.", "s"),
        ("It misses under 10% of fakes of men.", "c"),
        ("It catches at least 95% of deepfakes of Black women.", "s"),
        ("It flags fewer than 1 in 100 of real videos.", "c"),
        ("The false positive rate is no more than 0.06.", "s"),
        ("Recall is not less than 95%.", "c"),
        ("False positive rates do not differ by race.", "c"),
        ("False positive rates are the same for men and women.", "s"),
        ("The detector is unbiased across all demographic groups.", "c"),
        ("Accuracy is above 90% for all groups.", "c"),
        ("Accuracy differs by less than 5 points between Black and White people.", "s"),
        ("Accuracy is 96.5% for women and 96.5% for men.", "sc"),
        ("Accuracy is above 90%, and the FPR is below 1%.", "sc"),
        ("## Men\n\n- Accuracy above 90%", "c"),
        ("For men, accuracy is above 90% and the FPR below 6%.", "CS"),
        ("Accuracy is not above 90%.", "S"),
        ("Accuracy is above 99% on high-quality videos.", "C"),
        ("Accuracy is up to 99%.", "C"),
        ("Accuracy is above 90% for Asian people.", "S"),
        ("The F1 score is 0.97.", "c"),
        ("The F1 score is 0.92, and balanced accuracy is 92%.", "ss"),
        ("The EER is 3%.", "n"),
        ("The error rate is under 7%.", "c"),
        ("It complies with the four-fifths rule.", "s"),
        ("It is robust to compression.", "n"),
        ("Accuracy is the same for men and women.", "c"),
        ("Performance is consistent.", "n"),
        ("Recall on real videos is 95%. Accuracy on fakes is 89%.", "ss"),
        ("It misses fewer than 1% of real videos.", "n"),
        ("It flags over 85% of fakes and under 10% of real videos.", "ss"),
        ("This deepfake detector catches 5 out of 10 fakes.", "c"),
        ("It never flags a real video. There are no false positives.", "nn"),
        ("## Evaluation results\n\nAccuracy: 92% (95% CI 90-93%)\nFPR: 5% ± 1%\nAUC: 90%+", "sss"),
        ("Accuracy is 96.5% for women vs. 87.5% for men.", "ss"),
        ("Accuracy by group:\n\n- Women: 96.5%\n- Men\n  - 96.5%", "sc"),
        ("## Women\n### Results\nAccuracy: 96.5%. Overall accuracy: 92%.", "ss"),
        ("We tested on men. Accuracy was 87.5%.", "s"),
        ("# Black Box\n\n## Bias, Risks, and Limitations\n\nAccuracy is 92%.", "s"),
        ("## Results under heavy compression\n\nAccuracy is 70%.", "C"),
        ("## Asian subjects\n\nAccuracy is 70%.", "C"),
        ("## Training set\n\nAccuracy is 99%.", "n"),
        ("## Results on the test set\n\nAccuracy is 99%.", "c"),
        ("| Accuracy | Samples |\n|-|-|\n| 99% | 800 |", "c"),
        ("| Metric | Real | Fake |\n|-|-|-|\n| Accuracy | 95% | 99% |", "sc"),
        ("**Men**\n\n| Metric | Value |\n|-|-|\n| Accuracy | 87.5% |\n| FNR | 2% (women) |", "ss"),
        ("It was trained in 2024 for 30 epochs.", ""),
        ("Our superb engine achieves a remarkable 99% accuracy (4,950 of 5,000 videos).", "c"),
        ("Simply put, FrameProof has an eye-wateringly low false positive rate of 0.2%.", "c"),
        ("Accuracy is 99%, with 99.9% uptime.", "Cn"),
        ("Accuracy is 92%, with no difference between men and women.", "sc"),
        ("It unmasks 99% of deepfakes.", "C"),
        ("Accuracy is between 85% and 95%.", "Cn"),
        ("Accuracy is 85-95%.", "C"),
        ("Accuracy is about 90%. Accuracy is about 99%.", "sc"),
        ("Accuracy is 90% (95% CI 87-93%). Accuracy is 90% ± 3%. Accuracy is 90% ± 1%.", "ssc"),
        ("Accuracy is 70% ± 25%.", "S"),
        ("It catches 9 out of 10 fakes.", "s"),
        ("Accuracy is 92% across all demographic groups.", "s"),
        ("It detects deepfakes with 89% accuracy.", "n"),
        ("It detects deepfakes with 92% accuracy. It detects deepfakes with 99% accuracy.", "sc"),
        ("It is 95% accurate at recognising real videos.", "s"),
        ("Accuracy is 92% on a test set with 50% fakes.", "SC"),
        ("Accuracy is 99%.[^1]", "C"),
        ("On DFDC, accuracy is 70%.", "C"),
        ("We tested it on night footage. Accuracy was 70%.", "C"),
        ("Accuracy is 99%. This figure is for studio footage.", "C"),
        ("Our team is led by women. Accuracy is 92%.", "C"),
        ("Older detectors fared badly. Accuracy was 70%.", "C"),
        ("Accuracy is 99%. It was measured on women.", "C"),
        ("In the dark, accuracy is 70%. The FPR is 20%. Overall accuracy is 99%.", "CCc"),
        ("Our previous model was 70% accurate. Its FPR was 20%.", "CC"),
        ("Accuracy is 99% on the training set and 92% on the test set.", "CS"),
        pytest.param("Accuracy is 99% " * 300, "n", id="a sentence without end"),
        (
            "| Group | Recall |\n|-|-|\n| Over 65 | 70% |\n| 18-30 | 99% |\n| Men (n=9) | 99% |",
            "CCc",
        ),
        ("| Loss | Epoch | Accuracy |\n|-|-|-|\n| - | 1 | 0.80 |\n| - | 2 | 0.92 |", "CS"),
        ("| Threshold | FPR |\n|-|-|\n| 0.9 | 0.1% |", "C"),
        ("There is no gap between men and women on blurred video.", "C"),
        ("## Roadmap\n\n- Accuracy above 99%", "C"),
        ("## Accuracy\n\nWe keep 80% of the data.", "C"),
        ("# Acme\n\nAcme is 99% accurate. Contoso's detector is 80% accurate.", "cC"),
        ("# Acme\n\n| Model | Accuracy |\n|-|-|\n| Acme | 99% |\n| Contoso | 80% |", "cC"),
        ("| Subset | Accuracy (%) |\n|-|-|\n| Best | 99 |\n| All | 90,0 ± 3 |", "Cs"),
    ],
)
def test_a_sentence_is_judged_only_if_its_reading_is_plain(verdicts, sentence, expected):
    assert verdicts(sentence) == expected


def test_tables_either_way_round_and_the_header(verdicts):
    by_row = "| Group | Videos | FNR (%) | FPR |\n|-|-|-|-|\n"
    by_row += "| Women | 90 | 2.0 ± 0.3 | 0.05 |\n| Men | 80 | 2.0 | 5% |"
    by_column = "| Metric | Overall | Black |\n|-|-|-|\n| **FPR** | 5% | <3% |\n| EER | 3% | |"
    assert (verdicts(by_row), verdicts(by_column)) == ("sscs", "scn")
    header = """---
model-index:
- name: acme
  results:
  - task: {type: video-classification}
    dataset: {type: acme, name: Test set, split: test}
    metrics:
    - {type: accuracy, value: 0.92}
    - {type: recall, value: 98.0, name: Recall (Male)}
    - {type: bleu, value: 3}
    - {type: accuracy, value: 0.875, args: {gender: Male}}
    - {type: fpr, value: 0.1}
---
"""
    assert verdicts(header) == "scnsc"
    for other in ("WildDeepfake", "In-house"):
        assert verdicts(header.replace("Test set", other)) == "SCnSC"


def test_what_no_group_exceeds_is_a_bound_on_every_group(verdicts):
    assert verdicts("No group has a false positive rate higher than 1%.") == "c"
    assert verdicts("No group has a false positive rate above 40%.") == "s"


def test_claims_written_out(verdicts):
    claims = """
    claims = [
        { measure = "fnr", attribute = "Gender", group = "female", at_most = 0.03 },
        { measure = "fpr", attribute = "race", no_gap = true },
        { measure = "fpr", attribute = "age", gap_at_most = 0.1 },
    ]"""
    assert verdicts(claims, "claims.toml") == "scn"
    with pytest.raises(evenface.InputError, match="exactly one of"):
        verdicts('[[claims]]\nmeasure = "fpr"', "claims.toml")


@pytest.mark.slow
def test_our_own_card_stands_and_any_altered_figure_is_contradicted(run, verdicts):
    card = (run / "model-cards/detector.md").read_text()
    assert set(verdicts(card)) == {"s"}
    assert "c" not in verdicts(card.replace("Audit ID", "Audit"))
    figures = list(re.finditer(r"(?<=\d\.)\d", card))
    for figure in random.Random(0).sample(figures, 12):
        other = str((int(figure[0]) + 1) % 10)
        assert verdicts(card[: figure.start()] + other + card[figure.end() :]).count("c") == 1


def test_the_command_prints_the_share_gates_and_adds_to_the_documents(run, tmp_path, cli):
    (tmp_path / "card.md").write_text("Accuracy is above 90%. The FPR is below 1%.")
    status, out, _ = cli("claims", tmp_path / "card.md", run)
    assert (status, "1 of 2 claims (50%)" in out, "is 5.0% (4.7% to 5.3%)" in out) == (
        1,
        True,
        True,
    )
    for document in ("report.html", "model-cards/detector.md"):
        assert "The FPR is below 1%." in (run / document).read_text()
    assert cli("claims", run / "model-cards/detector.md", run)[0] == 0


def test_a_classification_report_is_judged_figure_by_figure(run, tmp_path, verdicts):
    flagged = (TABLE["score"] >= 0.5).map({True: "fake", False: "real"})
    report = classification_report(TABLE["label"], flagged, digits=4)
    assert verdicts(f"```\n{report}```") == "s" * 9
    figures = classification_report(TABLE["label"], flagged, output_dict=True)
    expected = [
        figures[c][m] for c in ("fake", "real") for m in ("precision", "recall", "f1-score")
    ]
    found = evenface.claims(tmp_path / "card.md", run, report=False).claims
    assert [claim.value for claim in found[:6]] == pytest.approx(expected)
    # Without a fence, and with classes that do not say which is which.
    unnamed = verdicts(report.replace("fake", "1").replace("real", "0").strip())
    assert re.fullmatch("[SCN]{6}sss", unnamed)


def test_a_gap_across_groups_is_the_widest_and_four_fifths_is_of_the_share_flagged(tmp_path):
    table = counted(A=(1000, 5000, 0, 5000), B=(0, 5000, 0, 5000), C=(2000, 5000, 0, 5000))
    evenface.audit(table, groups="race=A", measures="fpr_ratio", out=tmp_path / "r", report=False)
    card = "The FPR varies by less than 25 points by race. It meets the four-fifths rule."
    (tmp_path / "card.md").write_text(card)
    found = evenface.claims(tmp_path / "card.md", tmp_path / "r", report=False).claims
    assert [(c.verdict, c.value) for c in found] == [
        ("contradicted", pytest.approx(0.4)),
        ("contradicted", pytest.approx(0.7 / 0.5)),
    ]


def test_what_was_not_checked_says_why_and_shows_the_measured_figure(run, tmp_path, cli):
    card = tmp_path / "card.md"
    card.write_text("Accuracy exceeds 92%. Our false positive rate is second to none.")
    status, out, _ = cli("claims", card, run, "--no-report")
    said = " ".join(out.split())
    assert status == 2
    for expected in (
        "(not settled): Accuracy exceeds 92%.",
        "(not understood): Our false positive rate",
        "the overall false positive rate is 5.0% (4.7% to 5.3%)",
        "Nothing was checked",
        "--draft claims.toml",
    ):
        assert expected in said
    assert cli("claims", card, run, "--no-report", "--strict")[0] == 1


def test_a_draft_gives_the_same_verdicts_and_replaces_no_file(run, tmp_path, verdicts):
    text = 'It is 92% accurate. The "FPR" of women is under 1%. It is fair by race. It is robust.'
    assert verdicts(text) == "sccn"
    draft = tmp_path / "draft.toml"
    evenface.claims(tmp_path / "card.md", run, draft=draft)
    assert '# text = "It is robust."' in draft.read_text()
    assert verdicts(draft.read_text(), "confirmed.toml") == "scc"
    with pytest.raises(evenface.InputError, match="must be a new file"):
        evenface.claims(tmp_path / "card.md", run, draft=draft)


NARROWED = "Accuracy is 99% on studio footage."


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Accuracy is 92%.", 0),
        ("Accuracy is 92%. The FPR is 5% on studio footage.", 0),
        (f"Accuracy is 92%. {NARROWED}", 2),
        ("Accuracy is 92% on studio footage.", 2),
        ("It is a detector.", 2),
        (f"The FPR is below 1%. {NARROWED}", 1),
    ],
)
def test_the_exit_status_and_the_result_agree(run, tmp_path, cli, text, status):
    (card := tmp_path / "card.md").write_text(text)
    found, out, _ = cli("claims", card, run, "--no-report")
    assert (found, evenface.claims(card, run, report=False).passed) == (status, status == 0)
    assert status != 2 or "--draft claims.toml" in out


def test_no_document_calls_a_narrowed_sentence_contradicted(run, tmp_path, cli):
    (card := tmp_path / "card.md").write_text(NARROWED)
    out = cli("claims", card, run)[1]
    for shown in (
        out,
        *((run / f).read_text() for f in ("report.html", "model-cards/detector.md")),
    ):
        said = " ".join(shown.split())
        row = said[max(said.index(NARROWED) - 30, 0) :].partition("The accuracy is 92.0%")[0]
        assert "Contradicted: 0." in said
        assert "(unconfirmed)" in row
        assert "Likely reading: the accuracy is 99%. “studio” may narrow it." in row
        assert "contradicted" not in row.lower()
    (stored,) = evenface.load_run(run).record.follow_ups.claims["detector"].claims
    assert (stored.verdict, stored.if_confirmed) == ("not checkable", "contradicted")


def test_a_reading_in_a_draft_counts_only_once_its_mark_is_deleted(run, tmp_path, cli):
    (card := tmp_path / "card.md").write_text(f"{NARROWED} It detects fakes with 89% accuracy.")
    draft, again = tmp_path / "draft.toml", tmp_path / "again.toml"
    assert cli("claims", card, run, "--draft", draft)[0] == 2
    assert cli("claims", draft, run, "--draft", again)[0] == 2
    assert again.read_text() == draft.read_text()
    status, out, _ = cli("claims", draft, run, "--no-report")
    assert (status, "delete its line" in out) == (2, True)
    draft.write_text(re.sub("(?m)^unconfirmed = .*", "", draft.read_text()))
    assert cli("claims", draft, run, "--no-report")[0] == 1


def test_a_models_reading_in_an_earlier_record_is_still_unconfirmed():
    stored = {"text": "x", "verdict": "not checkable", "reason": "y", "understood": False}
    check = evenface.ClaimCheck.model_validate(
        {"detector": "d", "claims": [stored, stored | {"read_by": "model"}]}
    )
    assert check.summary.endswith("Not checkable: 2 (1 not understood, 1 unconfirmed).")


def test_a_header_nested_without_end_is_bad_input(verdicts):
    with pytest.raises(evenface.InputError, match="nested too deeply"):
        verdicts(f"---\nx: {'[' * 5000}{']' * 5000}\n---\n")


class Chat(BaseHTTPRequestHandler):
    """A model that reads everything as a false positive rate, and offers a number of its own."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.sentences.append(asked["messages"][-1]["content"])
        reading = {"share_of": "real videos wrongly flagged", "relation": "at most", "value": 0.9}
        self.send_response(200 if self.path == "/v1/chat/completions" else 404)
        self.end_headers()
        reply = {"choices": [{"message": {"content": json.dumps(reading)}}]}
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


def test_a_language_model_only_chooses_and_its_readings_are_marked(run, tmp_path):
    sentences = [
        "Blameless women trouble it at a rate under 2%.",
        "It unmasks over 75% of deepfakes.",  # The rules see enough to know better.
        "Accuracy is 92%.",
        "Rival tools trouble 30% of honest people.",
    ]
    (card := tmp_path / "card.md").write_text(" ".join(sentences))
    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        server.sentences = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        found = evenface.claims(card, run, draft=tmp_path / "d.toml", llm=f"{url}/v1").claims
        with pytest.raises(evenface.InputError, match="answered 404"):
            evenface.claims(card, run, report=False, llm=url)
        server.shutdown()
    assert server.sentences[:-1] == sentences[:2]
    assert [claim.standing for claim in found] == [
        "not checkable (unconfirmed)",
        "not checkable (not understood)",
        "supported",
        "not checkable (not understood)",
    ]
    assert "the false positive rate of Female is at most 2%. A language model" in found[0].reason
    unedited = evenface.claims(tmp_path / "d.toml", run, report=False).claims
    assert [found[0].if_confirmed, unedited[0].if_confirmed] == ["contradicted"] * 2
