"""Evenface as a stranger gets it: from a wheel, in a folder that has packages of its names."""

import os
import site
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest

import evenface
from detectors.external import declarations
from evenface.own_packages import PACKAGES
from labeling.errors import LabelingError
from labeling.project import require_sdk
from tests.support.workspaces import filmed_workspace

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_a_wheel_runs_beside_the_users_own_audit_and_detectors(tmp_path):
    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    home, folder = tmp_path / "environment", tmp_path / "work"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", home)
    run(home / "bin/pip", "install", "--no-deps", *tmp_path.glob("*.whl"))
    # The dependencies are borrowed. A folder named like this does not bring the checkout with it.
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    filmed_workspace(folder, people=2, settings='people = "people.csv"\n[policy.attributes.race]')
    (folder / "people.csv").write_text("person,race\nperson-0,A\nperson-1,B")
    for name in ("audit", "detectors"):
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    options = {"cwd": folder, "env": os.environ | {"EVENFACE_IN_PROCESS": ""}}
    assert str(home) in run(
        home / "bin/python", "-c", "import evenface, audit; print(audit)", **options
    )
    run(home / "bin/python", "-m", "evenface", "run", **options)
    run(home / "bin/evenface", "history", **options)
    assert (folder / "runs/001/model-cards/tinynet.md").exists()


@pytest.mark.parametrize(
    ("module", "extra", "call"),
    [
        (
            "ray",
            "ray",
            lambda folder: evenface.score(
                folder / "videos", "tinynet", workspace=folder, ray="local"
            ),
        ),
        ("label_studio_sdk", "labeling", evenface.label_pull),
    ],
)
def test_a_missing_extra_prints_its_install_command(tmp_path, monkeypatch, module, extra, call):
    filmed_workspace(tmp_path, people=1, settings='[labeling]\nurl = "http://127.0.0.1:1"')
    monkeypatch.setitem(sys.modules, module, None)
    package = module.replace("_", "-")
    with pytest.raises(evenface.InputError, match=rf'`{extra}`.*: pip install "{package}\S+"$'):
        call(tmp_path)


def test_labelling_on_a_python_without_its_wheels_says_which_to_use(monkeypatch):
    monkeypatch.setitem(sys.modules, "label_studio_sdk", None)
    monkeypatch.setattr("labeling.project.sys", SimpleNamespace(version_info=(3, 14, 0)))
    with pytest.raises(LabelingError, match=r"Python 3\.11 to 3\.13"):
        require_sdk()


def test_each_list_of_our_packages_names_those_in_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    shipped = set(settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"])
    assert set(PACKAGES) == set(declarations.PACKAGES) == shipped - {"evenface"}


def test_the_version_is_the_installed_one(cli):
    assert cli("--version") == (0, f"evenface {metadata.version('evenface')}\n", "")
