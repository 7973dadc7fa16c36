"""Every public function documents its parameters and its result, with an example that runs."""

import ast
import doctest
import inspect
import shutil
import typing
from collections.abc import Iterator

import pytest
from numpydoc.validate import validate

import evenface
from tests.support.tables import clustered
from tests.support.workspaces import stored_workspace

FUNCTIONS = [name for name in evenface.__all__ if not inspect.isclass(getattr(evenface, name))]


def example_of(name):
    text = inspect.getdoc(getattr(evenface, name))
    return doctest.DocTestParser().get_doctest(text, {"evenface": evenface}, name, None, 0)


SKIPPED = [n for n in FUNCTIONS if any(doctest.SKIP in e.options for e in example_of(n).examples)]
"""Their examples take a server, a download or minutes. Slow tests run those functions."""
# Parameters that are missing, unknown, out of order, or without a type or a description; a result
# that is not described; and no example.
FAULTS = {"PR01", "PR02", "PR03", "PR04", "PR07", "RT01", "RT03", "YD01", "EX01"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_parameters_and_the_result_are_described(name):
    assert [error for error in validate(f"evenface.{name}")["errors"] if error[0] in FAULTS] == []
    assert f"evenface.{name}(" in "".join(each.source for each in example_of(name).examples)


@pytest.mark.parametrize("name", SKIPPED)
def test_an_example_that_is_not_run_uses_only_arguments_and_members_that_exist(name):
    function = getattr(evenface, name)
    result = typing.get_type_hints(function)["return"]
    result = typing.get_args(result)[0] if typing.get_origin(result) is Iterator else result
    members = {
        *dir(result),
        *getattr(result, "__dataclass_fields__", inspect.get_annotations(result)),
    }
    for node in ast.walk(ast.parse("".join(each.source for each in example_of(name).examples))):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == f"evenface.{name}":
            inspect.signature(function).bind(*node.args, **{k.arg: k for k in node.keywords})
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "evenface":
            assert node.attr in members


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


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name not in SKIPPED])
def test_the_example_gives_what_it_shows(name, files_of_the_examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files_of_the_examples, tmp_path / "copy"))
    assert doctest.DocTestRunner().run(example_of(name)).failed == 0
