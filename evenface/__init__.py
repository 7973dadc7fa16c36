"""Evenface audits deepfake detectors for demographic bias.

Names are imported on first use, so that `import evenface` and `evenface --help` stay quick.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenface.own_packages import prefer_own_packages

if TYPE_CHECKING:
    from audit.inference.gate import Gate
    from audit.record.changes import RunComparison
    from audit.record.follow_ups import ClaimCheck
    from audit.record.mitigation import Mitigation
    from evenface.errors import InputError
    from evenface.workflows.audit import audit
    from evenface.workflows.check import check, load_run
    from evenface.workflows.claims import claims
    from evenface.workflows.demo import demo
    from evenface.workflows.doctor import Checkup, doctor
    from evenface.workflows.history import compare, history
    from evenface.workflows.label import (
        LabelServer,
        label_pull,
        label_push,
        label_resolve,
        label_serve,
        label_status,
    )
    from evenface.workflows.list_detectors import list_detectors
    from evenface.workflows.mitigate import mitigate
    from evenface.workflows.permutation_test import permutation_test
    from evenface.workflows.plan import Plan, plan
    from evenface.workflows.purge import purge
    from evenface.workflows.report import datasheet, report
    from evenface.workflows.run import init, run
    from evenface.workflows.score import score
    from evenface.workspace.stored_run import Run
    from labeling.status import LabelStatus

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
    "audit.record.follow_ups": ("ClaimCheck",),
    "audit.follow_up.remedies": ("Mitigation",),
    "audit.follow_up.between_runs": ("RunComparison",),
    "evenface.workflows.claims": ("claims",),
    "evenface.workflows.mitigate": ("mitigate",),
    "evenface.workflows.history": ("compare", "history"),
    "evenface.workflows.report": ("datasheet", "report"),
    "evenface.workflows.doctor": ("Checkup", "doctor"),
    "audit.inference.gate": ("Gate",),
    "evenface.workspace.stored_run": ("Run",),
    "evenface.errors": ("InputError",),
    "evenface.workflows.audit": ("audit",),
    "evenface.workflows.demo": ("demo",),
    "evenface.workflows.label": (
        "LabelServer",
        "label_pull",
        "label_push",
        "label_resolve",
        "label_serve",
        "label_status",
    ),
    "evenface.workflows.purge": ("purge",),
    "labeling.status": ("LabelStatus",),
    "evenface.workflows.list_detectors": ("list_detectors",),
    "evenface.workflows.permutation_test": ("permutation_test",),
    "evenface.workflows.plan": ("Plan", "plan"),
    "evenface.workflows.check": ("check", "load_run"),
    "evenface.workflows.score": ("score",),
    "evenface.workflows.run": ("init", "run"),
}

prefer_own_packages()


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'evenface' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
