"""The votes that were fetched from Label Studio, as the app lists them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from audit.inputs.agreement import Agreement
from audit.model import defined
from evenface.workspace.config import read_config
from evenface.workspace.label_home import find_labelling_home
from evenface.workspace.opened import read_pulled_votes
from labeling.disputes import Disputes, list_disputes
from labeling.subjects import make_code
from labeling.votes import LabelStatus, build_status


@dataclass(frozen=True, eq=False)
class PulledVotes:
    status: LabelStatus
    disputes: Disputes

    @property
    def people(self) -> dict[str, str]:
        """The ids by their codes, which a form carries unchanged."""
        return {make_code(person): person for person in self.status.votes["person"].unique()}

    @property
    def agreements(self) -> dict[str, Agreement]:
        by_attribute = {}
        for row in self.status.agreement.to_dict("records"):
            name, alpha = row.pop("attribute"), row["alpha"]
            alpha = None if alpha is None else defined(alpha)
            by_attribute[name] = Agreement.model_validate(row | {"alpha": alpha})
        return by_attribute


def read_votes(folder: Path) -> PulledVotes | None:
    config = read_config(folder)[0]
    if (pulled := read_pulled_votes(folder, config)) is None:
        return None
    status = build_status(pulled.rows, pulled.decisions, config.labeling, 0, "")
    media = find_labelling_home(folder).media
    return PulledVotes(status, list_disputes(status, config.labeling, folder, media))
