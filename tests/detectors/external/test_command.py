import json
import os
import sys
import tracemalloc

import pytest

from detectors.errors import DetectorError
from detectors.outcome import Status
from detectors.running.scorer import score_video
from tests.support.clips import encode, grey_frames
from tests.support.contract import assert_keeps_the_contract
from tests.support.workspaces import declared, recipes

PROGRAM = """
import json, os, sys, time
print(os.getpid(), sys.argv[1], file=open("starts", "a"), flush=True)
print("Loading model... {not json")
for line in sys.stdin:
    name = os.path.basename(json.loads(line)["video"])
    print("x" * 100_000, file=sys.stderr)
    if name == "hang.mp4":
        time.sleep(60)
    if name == "crash.mp4":
        sys.exit("out of memory")
    answers = {"blank": {"score": None}, "bad": {"error": "no codec"}, "odd": {"score": "0.3"}}
    if name == "stray.mp4":
        print(json.dumps({"score": 0.99}))
    print(json.dumps(json.loads(line) | answers.get(name[:-4], {"score": 0.25})), flush=True)
"""
COMMAND = json.dumps([sys.executable, "serve.py", "$HOME;*"])
TABLE = f'kind = "command"\ntimeout = 3\ncommand = {COMMAND}'


@pytest.fixture
def detector(tmp_path):
    (tmp_path / "serve.py").write_text(PROGRAM)
    return declared(tmp_path, TABLE)


def score(detector, path):
    return score_video(encode(path, grey_frames(1)), {"d": detector})["d"]


def starts(folder):
    return [line.split() for line in (folder / "starts").read_text().splitlines()]


def test_it_keeps_the_contract_in_one_process_and_without_a_shell(detector, tmp_path):
    assert_keeps_the_contract(detector, encode(tmp_path / "a.mp4", grey_frames(1)), tmp_path)
    assert [argument for _, argument in starts(tmp_path)] == ["$HOME;*"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "detail", "restarted"),
    [
        ("hang.mp4", "no answer in 3 s", True),
        ("crash.mp4", "out of memory", True),
        ("stray.mp4", 'must repeat "video"', True),
        ("bad.mp4", "no codec", False),
        ("odd.mp4", "not a number", False),
    ],
)
def test_a_fault_costs_one_video(detector, tmp_path, name, detail, restarted):
    failed, following = score(detector, tmp_path / name), score(detector, tmp_path / "next.mp4")
    assert (failed.status, following.score) == (Status.ERROR, 0.25)
    assert detail in failed.detail
    assert len(starts(tmp_path)) == 1 + restarted


def test_the_program_ends_with_the_detector(tmp_path):
    (tmp_path / "serve.py").write_text(PROGRAM)
    assert score(declared(tmp_path, TABLE), tmp_path / "a.mp4").score == 0.25
    with pytest.raises(ProcessLookupError):
        os.getpgid(int(starts(tmp_path)[0][0]))


def test_editing_the_script_gives_new_scores_and_a_longer_time_limit_does_not(tmp_path):
    (tmp_path / "serve.py").write_text(PROGRAM)
    key = recipes(tmp_path, TABLE)["mine"].key
    assert recipes(tmp_path, TABLE.replace("timeout = 3", "timeout = 9"))["mine"].key == key
    (tmp_path / "serve.py").write_text(PROGRAM.replace("0.25", "0.75"))
    assert recipes(tmp_path, TABLE)["mine"].key != key


def test_a_file_named_in_a_flag_is_part_of_the_key(tmp_path):
    keys = set()
    for content in "ab":
        (tmp_path / "model.pt").write_text(content)
        table = 'kind = "command"\ncommand = ["serve", "--model=model.pt"]'
        keys.add(recipes(tmp_path, table)["mine"].key)
    assert len(keys) == 2


def test_a_program_that_is_not_there_is_named(tmp_path):
    with pytest.raises(DetectorError, match=r"Cannot start python serve\.py"):
        declared(tmp_path, 'kind = "command"\ncommand = ["python serve.py"]')


NOISY = """
import json, sys, time
for line in sys.stdin:
    answer = json.loads(line) | {"score": 0.25, "frames": [{"score": 0.9}] * 50}
    %s
    print(json.dumps(answer), flush=True)
"""


@pytest.mark.parametrize(
    "noise",
    [
        'print("loading... ", end="")',
        'print("\\r 50%|##| {eta}", end="")',
        """print('frame 3: {"score": 0.9}')""",
        'print("frame 3:", json.dumps(answer | {"score": 0.9}))',
        'print("before:", json.dumps(answer | {"video": "x"}), flush=True); time.sleep(0.5)',
        'sys.stdout.buffer.write(b"\\xff\\x1b[K")',
    ],
)
def test_the_answer_is_found_among_other_output(tmp_path, noise):
    (tmp_path / "serve.py").write_text(NOISY % noise)
    detector = declared(tmp_path, TABLE)
    assert [score(detector, tmp_path / name).score for name in ("a.mp4", "b.mp4")] == [0.25, 0.25]


@pytest.mark.parametrize("stream", ["sys.stdout", "sys.stderr"])
@pytest.mark.parametrize("step", ["\\r", "."])
def test_output_without_newlines_is_not_kept(tmp_path, stream, step):
    printed = 100_000_000
    flood = f'for _ in range(1000): print("{step}" + "x" * 100_000, end="", file={stream})'
    (tmp_path / "serve.py").write_text(NOISY % flood)
    detector = declared(tmp_path, TABLE.replace("timeout = 3", "timeout = 120"))
    tracemalloc.start()
    outcome = score(detector, tmp_path / "a.mp4")
    _, held = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (outcome.score, held < printed / 2) == (0.25, True)
