import json
import subprocess
import sys

import jsonschema
import pytest

import evenface
from tests.support.json_schema import build_json_schema
from tests.support.manual import DOCS
from tests.support.release import FIXTURE
from tests.support.tables import counted

PUBLISHED = DOCS / "reference/record.schema.json"


def test_the_published_schema_is_todays():
    published, current = json.loads(PUBLISHED.read_text()), json.loads(build_json_schema())

    def fields(schema):
        return {name: list(model.get("properties", ())) for name, model in schema["$defs"].items()}

    # Only names, since versions of Pydantic spell the same types differently.
    assert fields(published) == fields(current), "run: make schema"
    assert list(published["properties"]) == list(current["properties"]), "run: make schema"


def test_real_records_follow_it_and_a_wrong_verdict_does_not(tmp_path):
    validator = jsonschema.Draft202012Validator(json.loads(PUBLISHED.read_text()))
    table = counted(A=(0, 20, 2, 20), B=(9, 20, 2, 20))
    evenface.audit(table, groups="race=A", out=tmp_path, report=False)
    text = (tmp_path / "record.json").read_text()
    assert '"Infinity"' in text
    validator.validate(json.loads(text))
    validator.validate(json.loads(evenface.load_run(FIXTURE).record.model_dump_json()))
    with pytest.raises(jsonschema.ValidationError):
        validator.validate(json.loads(text.replace('"verdict":"fail"', '"verdict":"bad"')))


def test_opening_a_record_loads_no_engine_and_no_document():
    program = f"import sys, evenface; evenface.load_run({str(FIXTURE)!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    parts = {name.split(".")[1] for name in loaded if name.startswith("audit.")}
    assert parts == {"errors", "inputs", "model", "record", "rule", "stats", "nouns", "text"}
