"""Every public function documents its parameters and its result, with an example that runs."""

import doctest
import inspect
import re
import shutil

import pytest

import evenface
from tests.support.tables import clustered
from tests.support.workspaces import stored_workspace

FUNCTIONS = [name for name in evenface.__all__ if not inspect.isclass(getattr(evenface, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_parameters_and_the_result_are_described(name):
    function = getattr(evenface, name)
    text, signature = inspect.getdoc(function), inspect.signature(function)
    assert re.findall(r"(?m)^(\w+) : .+\n {4}\S", text) == list(signature.parameters)
    has_result = signature.return_annotation != "None"
    assert bool(re.search(r"(?m)^(Returns|Yields)\n-+\n.+\n {4}\S", text)) == has_result
    assert f"evenface.{name}(" in text.partition("Examples\n---")[2]


@pytest.fixture(scope="module")
def files_of_the_examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    stored_workspace(folder / "workspace")
    table = clustered(people=(8, 8), each=4, shift=4, person_sd=0.1)
    people = table.groupby("face_id").agg(race=("face_race", "first"))
    people.replace({"A": "White", "B": "Black"}).rename_axis("person").to_csv(folder / "people.csv")
    table.drop(columns=["face_race", "face_age"]).to_csv(folder / "scores.csv")
    evenface.audit(
        folder / "scores.csv",
        labels=folder / "people.csv",
        groups="race=White",
        out=folder / "run",
        report=False,
    )
    return folder


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_gives_what_it_shows(name, files_of_the_examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files_of_the_examples, tmp_path / "copy"))
    text = inspect.getdoc(getattr(evenface, name))
    example = doctest.DocTestParser().get_doctest(text, {"evenface": evenface}, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
