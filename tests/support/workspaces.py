"""Detectors made the way a user makes them: from a table in audit.toml."""

import torch

from evenface.workspace.config import read_config
from tests.support.clips import face_clip, tinynet_weights


def recipes(folder, table):
    (folder / "audit.toml").write_text(f'videos = "videos"\n[detectors.mine]\n{table}')
    config, _ = read_config(folder)
    return config.detectors["mine"].recipes("mine", folder)


def declared(folder, table):
    (recipe,) = recipes(folder, table).values()
    return recipe.build(torch.device("cpu"))


def filmed_workspace(folder, people=6, settings=""):
    """Each person has a real clip and a fake one, and tinynet has seeded weights."""
    rows = ["video,label,person"]
    for number in range(people):
        for take, label in enumerate(("real", "fake")):
            face_clip(folder / f"videos/{label}/{number}.mp4", seed=2 * number + take)
            rows.append(f"{label}/{number}.mp4,{label},person-{number}")
    (folder / "videos/manifest.csv").write_text("\n".join(rows))
    tinynet_weights(folder / "tinynet.pt")
    (folder / "audit.toml").write_text(
        f'videos = "videos"\n{settings}\n[detectors.tinynet]\nweights = "tinynet.pt"\n'
    )
    return folder
