"""Detectors made the way a user makes them: from a table in audit.toml."""

import torch

from evenface.config import read_config


def recipes(folder, table):
    (folder / "audit.toml").write_text(f'videos = "videos"\n[detectors.mine]\n{table}')
    config, _ = read_config(folder)
    return config.detectors["mine"].recipes("mine", folder)


def declared(folder, table):
    (recipe,) = recipes(folder, table).values()
    return recipe.build(torch.device("cpu"))
