"""Evenface audits deepfake detectors for demographic bias.

Names are imported on first use, so that `import evenface` and `evenface --help` stay quick.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenface.own_packages import prefer_own_packages

if TYPE_CHECKING:
    from audit.follow_up.between_runs import RunComparison
    from audit.follow_up.remedies import Mitigation
    from audit.follow_up.results import ClaimCheck
    from audit.gate import Gate
    from evenface.errors import InputError
    from evenface.workflows.auditing import audit
    from evenface.workflows.claiming import claims
    from evenface.workflows.demonstration import demo
    from evenface.workflows.doctoring import Checkup, doctor
    from evenface.workflows.labelling import (
        LabelServer,
        label_pull,
        label_push,
        label_resolve,
        label_serve,
        label_status,
    )
    from evenface.workflows.listing import list_detectors
    from evenface.workflows.mitigating import mitigate
    from evenface.workflows.permuting import permutation_test
    from evenface.workflows.planning import Plan, plan
    from evenface.workflows.purging import purge
    from evenface.workflows.reporting import datasheet, report
    from evenface.workflows.runs import check, load_run
    from evenface.workflows.scoring import score
    from evenface.workflows.tracking import compare, history
    from evenface.workflows.workspace import init, run
    from evenface.workspace.run import Run
    from labeling.progress import LabelStatus

__all__ = [
    "Checkup",
    "ClaimCheck",
    "Gate",
    "InputError",
    "LabelServer",
    "LabelStatus",
    "Mitigation",
    "Plan",
    "Run",
    "RunComparison",
    "audit",
    "check",
    "claims",
    "compare",
    "datasheet",
    "demo",
    "doctor",
    "history",
    "init",
    "label_pull",
    "label_push",
    "label_resolve",
    "label_serve",
    "label_status",
    "list_detectors",
    "load_run",
    "mitigate",
    "permutation_test",
    "plan",
    "purge",
    "report",
    "run",
    "score",
]

_MODULES = {
    "audit.follow_up.results": ("ClaimCheck",),
    "audit.follow_up.remedies": ("Mitigation",),
    "audit.follow_up.between_runs": ("RunComparison",),
    "evenface.workflows.claiming": ("claims",),
    "evenface.workflows.mitigating": ("mitigate",),
    "evenface.workflows.tracking": ("compare", "history"),
    "evenface.workflows.reporting": ("datasheet", "report"),
    "evenface.workflows.doctoring": ("Checkup", "doctor"),
    "audit.gate": ("Gate",),
    "evenface.workspace.run": ("Run",),
    "evenface.errors": ("InputError",),
    "evenface.workflows.auditing": ("audit",),
    "evenface.workflows.demonstration": ("demo",),
    "evenface.workflows.labelling": (
        "LabelServer",
        "label_pull",
        "label_push",
        "label_resolve",
        "label_serve",
        "label_status",
    ),
    "evenface.workflows.purging": ("purge",),
    "labeling.progress": ("LabelStatus",),
    "evenface.workflows.listing": ("list_detectors",),
    "evenface.workflows.permuting": ("permutation_test",),
    "evenface.workflows.planning": ("Plan", "plan"),
    "evenface.workflows.runs": ("check", "load_run"),
    "evenface.workflows.scoring": ("score",),
    "evenface.workflows.workspace": ("init", "run"),
}

prefer_own_packages()


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'evenface' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
