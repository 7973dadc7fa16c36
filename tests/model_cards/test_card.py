import re

import pytest
from huggingface_hub import ModelCard
from huggingface_hub.utils import validate_repo_id

import evenface
from tests.support.workspaces import stored_workspace


@pytest.mark.parametrize(
    ("title", "dataset_id"),
    [("Prüfung été", "prufung-ete"), ("深度伪造", "videos"), ("(v2) audit!", "v2-audit")],
)
def test_any_title_gives_a_data_set_id_that_the_hub_takes(tmp_path, title, dataset_id):
    folder = stored_workspace(tmp_path / "workspace")
    config = folder / "audit.toml"
    settings = re.sub(r"(?m)^title = .*", "", config.read_text())
    config.write_text(f'title = "{title}"\n{settings}', encoding="utf-8")
    evenface.run(folder)
    card = next((evenface.load_run(folder).folder / "model-cards").iterdir())
    result = ModelCard.load(card).data.eval_results[0]
    validate_repo_id(result.dataset_type)
    assert (result.dataset_type, result.dataset_name) == (dataset_id, title)
