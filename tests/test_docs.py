"""The manual's examples run, and its reference names all that there is."""

import re
import shlex
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

import evenface
from audit.inputs.data import MATCHING_COLUMNS
from audit.inputs.measures import MEASURES
from audit.record.comparison import COLUMNS
from audit.record.schema import RATE_COLUMNS, TREND_COLUMNS
from detectors.measurements.catalogue import MEASUREMENTS
from detectors.video.conditions import PROBES
from evenface.cli.app import app
from evenface.own_packages import PACKAGES
from evenface.people.matching.ids import LEAK_COLUMNS
from evenface.readers.settings import list_keys
from evenface.workspace.config import Config, read_config
from labeling.form import assign_hotkeys
from labeling.scheme import Scheme
from model_cards.claims.claim import RELATIONS
from model_cards.claims.figures import METRICS
from tests.support.clips import face_clip
from tests.support.logs import make_log
from tests.support.manual import DOCS, blocks, read_page
from tests.support.tables import clustered


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_the_examples_of_auditing_and_gating_a_score_file(cli, capsys):
    table = clustered(people=(8, 6), each=4, shift=4, person_sd=0.1)
    people = table.groupby("face_id").agg(race=("face_race", "first"), age=("face_age", "first"))
    people = people.replace({"A": "White", "B": "Black"}).assign(gender=["F", "M"] * 7)
    people.rename_axis("person").to_csv("people.csv")
    table.drop(columns=["face_race", "face_age"]).to_csv("scores.csv")
    Path("policy.toml").write_text(blocks("tasks/policy", "toml")[0])

    commands = (blocks("tasks/scores", "sh")[0] + blocks("tasks/policy", "sh")[0]).splitlines()
    assert [cli(*shlex.split(line, comments=True)[1:])[0] for line in commands] == [0, 1, 1, 1]
    names = {}
    exec(blocks("tasks/scores", "python")[0] + blocks("methods/explanations", "python")[0], names)
    assert set(names["findings"]["worse_off"]) == {"Black", "Black & F", "Black & M"}
    assert "brier" in capsys.readouterr().out
    exec(blocks("tasks/report", "python")[0], names)
    assert Path("rates.png").exists()

    Path("run/statements.toml").write_text(blocks("tasks/report", "toml")[1])
    Path("card.md").write_text("False positive rates do not differ by race.")
    Path("claims.toml").write_text(blocks("tasks/claims", "toml")[0])
    commands = (
        blocks("tasks/after-a-finding", "sh")[0] + blocks("tasks/claims", "sh")[0]
    ).splitlines()
    assert [cli(*shlex.split(line, comments=True)[1:])[0] for line in commands] == [0, 1]
    assert not evenface.claims("claims.toml", "run").passed
    assert "Suspend automatic takedown" in Path("run/report.html").read_text()


def test_the_examples_of_a_log(cli):
    log = make_log(videos=3000, sampling_rate=lambda rows: np.where(rows["score"] < 0.5, 0.2, 1))
    log[blocks("tasks/logs", "csv")[0].splitlines()[0].split(",")].to_csv("log.csv", index=False)
    assert cli(*shlex.split(blocks("tasks/logs", "sh")[0])[1:], "--no-report")[0] == 0
    names = {}
    exec(blocks("tasks/logs", "python")[0], names)
    assert not names["gate"]
    assert names["metrics"]["detector/country/NG/fpr_ratio/low"] > 1.25
    (fpr,) = names["rates"].query("group == 'NG' and rate == 'fpr'")["value"]
    assert fpr == pytest.approx(names["metrics"]["detector/country/NG/fpr"])


def test_the_worked_example_gives_the_table_below_it():
    names = {}
    exec(blocks("methods/statistics", "python")[0], names)
    text = read_page("methods/statistics")
    for measure in ("fpr_ratio", "fnr_ratio", "separation_shift"):
        row = names["worked"].loc[measure]
        assert f"| {row.estimate:.2f} | {row.low:.2f} to {row.high:.2f} |" in text
        assert f"| {row.p_value:.3f} | {row.p_adjusted:.3f} | {row.verdict} |" in text


def test_the_example_scheme_and_conditions_are_settings():
    tables = blocks("tasks/labelling", "toml")[0] + blocks("tasks/after-a-finding", "toml")[0]
    Path("audit.toml").write_text(f'videos = "."\n{tables}')
    config, _ = read_config(Path())
    assert (list(config.labeling.questions), len(config.stress)) == (["skin"], 4)


def test_the_annotators_guide_has_the_forms_keys():
    guide, keys = read_page("tasks/annotators"), assign_hotkeys(Scheme())
    for name in ("race", "gender", "age_band"):
        *choices, (_, unsure) = keys[name].items()
        assert (
            ", ".join(f"`{key}` {answer}" for answer, key in choices) + f" | `{unsure}` |" in guide
        )


def test_every_command_line_in_the_manual_parses():
    """Also those that take a server, a GPU or a download to run."""
    text = "".join(page.read_text() for page in (*DOCS.rglob("*.md"), DOCS.parent / "README.md"))
    lines = re.findall(r"(?m)^(?: +- run: )?evenface ([^&\n]+)", text.replace("\\\n", ""))
    assert len(lines) > 20
    for line in lines:
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("evenface", words)


def flags_of(command):
    own = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


def test_the_flags_and_the_columns_that_the_manual_shows_exist():
    """These are promised to users' programs."""
    text = "".join(page.read_text() for page in DOCS.rglob("*.md"))
    shown = set(re.findall(r"`(--[a-z][\w-]*)", text))
    assert len(shown) > 40
    of_other_programs = {"--audits", "--work", "--ray-client-server-port"}
    assert shown - flags_of(get_command(app)) == of_other_programs
    reference = read_page("reference/files")
    files = {"results.csv": COLUMNS, "rates.csv": RATE_COLUMNS, "trend.csv": TREND_COLUMNS}
    for name, columns in files.items():
        section = reference.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
        first_cells = "".join(re.findall(r"(?m)^\| (`[^|]+)\|", section))
        assert set(re.findall(r"`(\w+)`", first_cells)) == set(columns)


def test_every_link_leads_to_a_page_and_a_heading():
    for page in (*DOCS.rglob("*.md"), *DOCS.parent.glob("*.md")):
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.is_file(), (page, file)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    pages = {path.relative_to(DOCS.parent).as_posix() for path in DOCS.glob("*/*.md")}
    assert (
        pages - set(re.findall(r"\]\(([^)#]+)", (DOCS.parent / "README.md").read_text())) == set()
    )


def test_the_python_reference_has_every_public_name():
    shown = re.findall(r"(?m)^\.\. auto\w+:: evenface\.(\w+)", read_page("reference/python"))
    assert sorted(shown) == sorted(evenface.__all__)


def test_the_page_of_settings_has_a_row_for_each_key_and_no_other():
    first_cells = "".join(re.findall(r"(?m)^\| (`[^|]+)\|", read_page("reference/settings")))
    assert set(re.findall(r"`(\w+)`", first_cells)) == {key for _, key in list_keys(Config)}


def test_no_message_or_template_names_a_file_that_the_wheel_lacks():
    """Only a module's own docstring may, which is for developers."""
    sources = [
        path
        for name in ("evenface", *PACKAGES)
        for path in (DOCS.parent / name).rglob("*")
        if path.suffix in (".py", ".jinja", ".html", ".typ")
    ]
    assert len(sources) > 300
    for path in sources:
        text = re.sub(r'(?s)\A""".*?"""', "", path.read_text())
        assert not re.search(r'\bdocs/|\.\[\w+\]"', text), path


def test_the_files_and_the_names_in_the_tour_exist():
    root, text = DOCS.parent, read_page("development/architecture")
    files = [
        path
        for name in ("evenface", "tests", "benchmarks", *PACKAGES)
        for path in root.glob(f"{name}/**/*.py")
    ]
    paths = set(re.findall(r"`([a-z_]+/[a-z_/]+\.py)`", text))
    assert len(paths) > 20
    assert {path for path in paths if not any(file.match(path) for file in files)} == set()
    words = set(re.findall(r"\w+", "".join(file.read_text() for file in files)))
    assert set(re.findall(r"`(\w+)`", text)) - words == set()


def test_the_example_detectors_score_a_video():
    for source in blocks("tasks/own-detectors", "python"):
        assert len(source.splitlines()) < 30
        Path(source.splitlines()[0].removeprefix("# ")).write_text(source)
    Path("audit.toml").write_text('videos = "."\n' + "".join(blocks("tasks/own-detectors", "toml")))
    assert list(read_config(Path())[0].detectors) == ["acme", "blur", "legacy", "fakefinder"]
    scores = evenface.score(face_clip(Path("a.mp4")), ["blur", "legacy"])
    assert list(scores["status"]) == ["ok", "ok"]


def test_the_example_manifest_and_people_start_a_workspace():
    for name, content in zip(
        ("manifest.csv", "people.csv"), blocks("tasks/videos", "csv"), strict=True
    ):
        Path(name).write_text(content)
    evenface.init("manifest.csv")
    assert set(evenface.plan().gaps["attribute"]) == {"race", "gender"}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("methods/statistics", MEASURES),
        ("tasks/causes", [*MEASUREMENTS, *PROBES]),
        ("tasks/claims", [*RELATIONS, *METRICS]),
        ("tasks/matching", [*MATCHING_COLUMNS, *LEAK_COLUMNS]),
    ],
)
def test_every_name_is_documented(page, names):
    """As code: the same word in a sentence would not do."""
    text = read_page(page)
    keys = re.findall(
        r"(?m)(?:^|[{,] )(\w+) = |^\[(?:\w+\.)*(\w+)\.\w+\]", "".join(blocks(page, "toml"))
    )
    inline = re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", text))
    documented = {*re.findall(r"\w+", " ".join(inline)), *chain(*keys)}
    assert set(names) - documented == set()
