"""Sets of sound files, from their folder to a run."""

import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import av
import pandas as pd
import pytest
from lxml import html
from PIL import Image

import evenface
from detectors.outcome import Outcome, Status
from evenface.errors import InputError
from evenface.people.unscored_set import read_unscored_set
from evenface.readers.sets.video_set import read_video_set
from evenface.scoring.finetuning import finetune_detector
from evenface.workspace.config import find_recipes
from evenface.workspace.store import open_store
from tests.support import vendors
from tests.support.clips import face_clip, tinynet_weights
from tests.support.manual import blocks, declared_detectors
from tests.support.sounds import declare_pitch, write_tone

DECLARED = declared_detectors("tasks/voice")
TONES = {"bonafide/0.wav": 200, "bonafide/1.mp3": 600, "spoof/2.flac": 800, "spoof/3.m4a": 400}


@pytest.fixture(autouse=True)
def in_a_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evenface.publishing.auditing.render_documents", lambda context: {})
    monkeypatch.setattr("evenface.publishing.auditing.documents_are_stale", lambda run: False)


@pytest.fixture
def clips(tmp_path):
    for name, hertz in TONES.items():
        write_tone(tmp_path / "clips" / name, hertz, cover=name.endswith(("mp3", "m4a")))
    Path("clips/spoof/4.wav").touch()
    configure()
    return tmp_path / "clips"


def configure(settings=""):
    Path("audit.toml").write_text(f'videos = "clips"\n{settings}')


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_a_folder_and_its_protocol_go_from_init_to_a_run_and_its_errors(clips, cli, monkeypatch):
    write_tone(clips / "spoof/5.wav", gains=(0,))
    Path("protocol.csv").write_text("utterance,Speaker\n0,a\n1,b\n2,a\n3,b\n4,a\n5,b\n")
    Path("speakers.csv").write_text("speaker,gender\na,F\nb,M\n")
    Path("audit.toml").unlink()
    assert "Found 6 clips (4 fake, 2 real) of 2 speakers." in cli("init", "clips")[1]
    with pytest.raises(InputError, match="For sound, declare a Python class"):
        evenface.run()
    declare_pitch(Path())
    assert evenface.plan(detector="pitch").pace.videos_timed == 6
    status, _, err = cli("run")
    assert (status, "6 clips to score" in err, "to measure" in err) == (0, True, False)
    scores = pd.read_csv("scores.csv")
    assert scores["score"][:4].tolist() == pytest.approx([0.2, 0.6, 0.8, 0.4], abs=0.002)
    assert scores["status"][4:].tolist() == ["unreadable", "no_speech"]
    assert (scores["detail"][4], scores["faces"].count()) == ("the file is empty", 0)
    record = evenface.load_run(".").record
    assert (record.provenance.medium, list(record.policy.attributes)) == ("voice", ["gender"])
    assert record.provenance.footage.formats == {
        **{f"{codec}, 16 kHz, mono": 1 for codec in ("mp3", "flac", "aac")},
        **{"pcm_s16le, 16 kHz, mono": 2, "not readable": 1},
    }
    assert "0 clips to score, 6 already scored" in cli("run")[2]

    monkeypatch.setattr("evenface.workflows.review.link_to_review", lambda run, videos: None)
    page = evenface.review(".")
    content = json.loads(re.search(r'application/json">(.*?)</script>', page.read_text())[1])
    cards = [html.fromstring(case["card"]) for case in content]
    played = {card.findtext("h3"): card.xpath("string(audio/@src)") for card in cards}
    assert (set(played), played["spoof/4.wav"]) == (set(scores["video"][[1, 3, 4, 5]]), "")
    with av.open(str(page.parent / played["bonafide/1.mp3"])) as copy:
        assert [each.codec_context.name for each in copy.streams] == ["aac"]
    with pytest.raises(InputError, match="sound files, which show no faces"):
        evenface.report(".", faces=True)
    with pytest.raises(InputError, match="Fine-tuning needs pictures"):
        next(
            finetune_detector(evenface.load_run("."), SimpleNamespace(detector="pitch"), [], 10, 1)
        )
    evenface.purge(".")
    assert not list(page.parent.glob("media/*"))


def test_classes_and_commands_get_paths_or_samples_wherever_they_run(clips):
    Path("hiss.py").write_text(blocks("tasks/voice", "python")[0])
    Path("size.py").write_text(
        "import json, os, sys\n"
        "class Size:\n    def score(self, path):\n        return os.path.getsize(path) / 1e6\n"
        "for line in sys.stdin if __name__ == '__main__' else ():\n"
        "    path = json.loads(line)['video']\n"
        "    print(json.dumps({'video': path, 'score': Size().score(path)}), flush=True)\n"
    )
    configure(
        f"[detectors.hiss]\n{DECLARED['hiss']}"
        '[detectors.size]\nkind = "python"\nobject = "size.py:Size"\n'
        f'[detectors.command]\nkind = "command"\ncommand = [{sys.executable!r}, "size.py"]\n'
    )
    declare_pitch(Path(), f"python = {sys.executable!r}")
    table = evenface.score(clips, ["hiss", "size", "command", "pitch"])
    assert set(table["status"][table["video"] == "spoof/4.wav"]) == {"unreadable"}
    scores = table.dropna(subset="score").groupby("detector")["score"].agg(list)
    sizes = [(clips / name).stat().st_size / 1e6 for name in TONES]
    assert scores["size"] == scores["command"] == sizes
    assert scores["pitch"] == pytest.approx([0.2, 0.6, 0.8, 0.4], abs=0.002)
    assert scores["hiss"] == pytest.approx([1] * 4, abs=0.002)


class VoiceApi(vendors.Api):
    """Follows AI or Not's `types/voice.py`, and Hive's reference of its audio detection."""

    def do_POST(self):
        if self.path != "/v1/reports/voice":
            super().do_POST()
        elif not self.is_turned_away():
            score = self.server.model(self.file("file"))
            verdict = "unknown" if score == 0.4 else "ai" if score > 0.5 else "human"
            self.reply(200, {"id": "1", "report": {"verdict": verdict, "confidence": 0.9}})

    def hive(self):
        score = self.server.model(self.file("media"))
        output = [
            {"classes": vendors._classes(not_ai_generated=1 - p, ai_generated=p), "time": time}
            for time, p in ((0, score / 2), (20, score))
        ]
        self.reply(200, {"status": [{"response": {"output": output}}]})


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (DECLARED["aiornot_voice"], [0, 1, 1]),
        (DECLARED["hive_voice"], [0.2, 0.6, 0.8, 0.4]),
        (vendors.DECLARED["realitydefender"], [0.2, 0.6, 0.8, 0.4]),
    ],
    ids=["aiornot", "hive", "realitydefender"],
)
def test_a_service_gets_each_whole_file_with_its_type(clips, monkeypatch, table, expected):
    monkeypatch.setattr(
        "mimetypes.guess_type", lambda name: (None, None)
    )  # As in a bare container.
    monkeypatch.setenv(re.search(r"\$\{(\w+)", table)[1], vendors.KEY)
    with vendors.serving(VoiceApi) as vendor, vendors.serving() as vendor.storage:
        vendor.model = {(clips / name).read_bytes(): hz / 1000 for name, hz in TONES.items()}.get
        table = re.sub(r"https://[\w.]+", vendor.url, table)
        configure(f"[detectors.acme]\n{table}poll_every = 0.001")
        for _ in range(2):
            scores = evenface.score(clips, "acme")
    assert (scores["score"].dropna().tolist(), vendor.paid) == (pytest.approx(expected), 4)
    assert (scores["detail"][4], scores["faces"].count()) == ("the file is empty", 0)
    sent = [
        each.path + each.headers + each.body.decode("latin-1")
        for each in vendor.storage.seen or vendor.seen
    ]
    found = [
        re.search(r"(?s)[0-9a-f]{32}\.(\w+).*?Content-Type: (audio/\w+)", s).groups() for s in sent
    ]
    assert dict(found) == {
        "wav": "audio/wav",
        "mp3": "audio/mpeg",
        "flac": "audio/flac",
        "m4a": "audio/mp4",
    }


@pytest.mark.parametrize(
    "table",
    [
        'kind = "mesonet:Meso4_F2F"',
        'kind = "org/model"',
        'kind = "huggingface"\nmodel = "org/model"',
        'kind = "onnx"\nweights = "absent"\nsize = 8\nmean = [0, 0, 0]\nstd = [1, 1, 1]\n'
        'outputs = "logits"\nfake_output = 0',
        'kind = "fakefinder"\nurl = "http://localhost"',
    ],
)
def test_a_detector_of_pictures_is_refused_before_it_is_fetched(clips, monkeypatch, table):
    for kind in ("Named", "Classifier", "FakeFinder"):
        monkeypatch.setattr(f"detectors.external.declarations.{kind}Declaration.recipes", None)
    configure(f"[detectors.mine]\n{table}")
    for call in (
        evenface.run,
        lambda: evenface.plan(timing=True),
        lambda: evenface.score(clips, "mine"),
    ):
        with pytest.raises(InputError, match="mine needs pictures, and this set is of sound files"):
            call()


@pytest.mark.parametrize(
    ("settings", "command", "work"),
    [
        ("probes = true", "run", "A probe"),
        ("[stress]\nlow = { crf = 40 }", "plan", "A stress condition"),
        ("[matching]", "run", "Matching"),
        ("", "match", "Matching"),
        ("", "match clips --out matched", "Matching"),
        ("", "init clips --match --out other", "Matching"),
        ("", "measure clips --out measured", "Measuring"),
        ("", "label push", "Labelling"),
        ("", "label serve", "Labelling"),
    ],
)
def test_work_on_pictures_is_refused(clips, cli, settings, command, work):
    configure(settings)
    status, _, err = cli(*command.split())
    assert (status, f"{work} needs pictures, and this set is of sound files" in err) == (2, True)


def test_a_label_server_does_not_need_the_set(monkeypatch):
    monkeypatch.setattr("evenface.workflows.label.require_sdk", lambda: None)
    configure('[labeling]\nurl = "http://localhost"')
    with pytest.raises(InputError, match="names a server"), evenface.label_serve():
        pass


def test_in_a_mixed_manifest_each_detector_scores_what_it_can(clips):
    face_clip(clips / "a.mp4")
    declare_pitch(Path(), f"[detectors.tinynet]\nweights = {str(tinynet_weights(Path('w.pt')))!r}")
    listed = pd.DataFrame({"video": ["clips/a.mp4", "clips/spoof/3.m4a"]})
    table = evenface.score(listed, ["pitch", "tinynet"], measure=False)
    assert table["status"].tolist() == ["unreadable", "ok", "ok", "unreadable"]
    assert table["detail"].dropna().tolist() == [
        "the file has no sound that can be read",
        "it is a sound file, and the detector needs pictures",
    ]


def test_a_sound_file_that_was_once_tried_as_a_video_is_scored(clips):
    declare_pitch(Path())
    key = find_recipes(["pitch"], None, Path())["pitch"].key
    with open_store(Path()) as store:
        sha256 = store.hash_video(clips / "spoof/3.m4a")
        earlier = Outcome(Status.UNREADABLE, detail="the file has no video stream")
        store.save_outcome(key, "", sha256, earlier)
        store.save_formats({sha256: "not readable"})
    assert evenface.score(clips, "pitch", out=".")["status"][3] == "ok"
    with open_store(Path()) as store:
        assert store.read_formats()[sha256] == "aac, 16 kHz, mono"


@pytest.mark.parametrize(
    ("files", "medium", "listed"),
    [
        ("a.wav b.OPUS cover.jpg", "voice", "a.wav b.OPUS"),
        ("a.mp4 a1.wav a2.wav", "video", "a.mp4"),
        ("a.jpg a.wav", "image", "a.jpg"),
        ("a.jpg b.mp4", "video", "a.jpg b.mp4"),
    ],
)
def test_the_medium_follows_from_a_folders_files(files, medium, listed):
    touch(*files.split())
    found = read_video_set(".")
    assert (found.medium, " ".join(found.videos["video"])) == (medium, listed)
    assert any("were left out" in notice for notice in found.notices) == (files != listed)


def test_a_manifest_chooses_the_sound_that_lies_beside_videos():
    touch("set/a.mp4", "set/a.wav", "set/b.mp4", "set/b.wav")
    Path("list.csv").write_text("file,label\na.wav,bonafide\nb.wav,spoof")
    assert evenface.init("set")["video"].tolist() == ["a.wav", "b.wav"]


@pytest.mark.parametrize(
    ("folders", "labels"),
    [
        ("bonafide", "real"),
        ("Genuine/speaker1", "real"),
        ("Spoof", "fake"),
        ("bona-fide spoofed", "real fake"),
        ("cloned genuine", "fake real"),
        ("original", "nan"),
    ],
)
def test_folders_give_labels_in_the_fields_words(folders, labels):
    touch(*(f"{folder}/a.wav" for folder in folders.split()))
    assert list(map(str, read_video_set(".").videos["label"])) == labels.split()


def test_the_manuals_manifest_names_speakers_and_gives_the_datasheet_its_medium():
    Path("manifest.csv").write_text(blocks("tasks/voice", "csv")[0])
    assert read_video_set(".").videos["face_id"].tolist() == ["S07", "S12"]
    found = read_unscored_set("manifest.csv", None, None)
    assert found.reader.conventions.medium == "voice"


def test_a_stated_medium_comes_first_and_earlier_runs_keep_theirs():
    for number, label in enumerate(("real", "fake")):
        touch(path := f"clips/{label}/a.png")
        Image.new("RGB", (8, 8), (number, 0, 0)).save(path)
    Path("half.py").write_text("class Half:\n    def score(self, path):\n        return 0.25")
    media = []
    for stated in ("", 'medium = "voice"', 'medium = "video"', ""):
        configure(
            f'{stated}\nmeasure = false\n[detectors.a]\nkind = "python"\nobject = "half.py:Half"'
        )
        evenface.run()
        run = evenface.load_run(".")
        media.append((run.folder.name, run.record.provenance.medium))
    assert media == [("001", "image"), ("002", "voice"), ("003", "video"), ("003", "video")]


@pytest.mark.parametrize(("stated", "medium"), [("", "voice"), ('medium = "video"', "video")])
def test_a_workspace_with_a_table_of_scores_has_a_medium_too(clips, stated, medium):
    (clips / "spoof/4.wav").unlink()
    pd.DataFrame({"video": list(TONES), "score": [0.1, 0.3, 0.8, 0.9]}).to_csv("vendor.csv")
    configure(f'scores = "vendor.csv"\n{stated}')
    evenface.run()
    assert evenface.load_run(".").record.provenance.medium == medium
