"""From data and a policy to a run on disk, unless a workspace's latest run still stands."""

from __future__ import annotations

import logging
import pkgutil
from collections.abc import Collection, Sequence
from typing import Any

from audit import engine
from audit.documents.text.reading import describe_reading
from audit.engine import make_record
from audit.explanations.permutations import MetricFunction, PermutationRequest
from audit.inputs.data import AuditData
from audit.inputs.policy import Policy
from audit.model import replaced
from audit.nouns import Nouns
from audit.record.provenance import InputFile, Provenance
from audit.record.reading import Reading
from audit.record.redaction import shorten_paths
from audit.record.schema import Record
from detectors.external.declarations import NamedDeclaration
from detectors.system.progress import heartbeat
from evenface.errors import InputError
from evenface.publishing.rendering import (
    documents_are_stale,
    make_context,
    render_documents,
    write_documents,
)
from evenface.readers.audit_data import DataReader
from evenface.scoring.footage import describe_footage
from evenface.scoring.loop import Scored
from evenface.scoring.stress import select_probes
from evenface.workspace.layout import list_runs, next_run_folder, statements_path
from evenface.workspace.opened import Workspace
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.statements_file import offer_statements
from evenface.workspace.stored_run import Run, stores_same_rows, write_run
from evenface.workspace.upgrades.old_runs import list_later_parts
from model_cards.known import look_up_facts

log = logging.getLogger("evenface")


def audit_data(
    data: AuditData,
    policy: Policy,
    provenance: Provenance,
    own_metrics: Sequence[MetricFunction] = (),
    *,
    may_import: Collection[str],
) -> Record:
    requests = list_permutation_requests(policy, own_metrics, may_import=may_import)
    with heartbeat("Auditing"):
        record = make_record(data, policy, provenance, requests)
        record = shorten_paths(record, data.videos["video"].dropna())
    for warning in record.warnings:
        log.warning("%s", warning)
    return record


def list_permutation_requests(
    policy: Policy, own_metrics: Sequence[MetricFunction] = (), *, may_import: Collection[str]
) -> list[PermutationRequest]:
    """List the permutation tests to run, and import the metrics that they name.

    Only those in `may_import`, which the user named, are imported. A policy file must run no code.
    """
    for name in policy.permute:
        if ":" in name and name not in may_import:
            raise InputError(
                f"The policy file names the metric {name}, which would run that code. If you trust "
                f"it, name it yourself: with --permute {name}, or as permute under [policy] in "
                "audit.toml. Otherwise take it out of the file."
            )
    metrics = [*map(resolve_metric, policy.permute), *own_metrics]
    return [PermutationRequest(metric) for metric in metrics]


def save_run(folder: OwnedFolder, record: Record, data: AuditData, *, report: bool = True) -> Run:
    """Write a run with its documents. Whatever fails, an earlier run in the folder stays whole."""
    documents = {}
    if report:
        documents = render_documents(make_context(folder.path, record))
        offer_statements(statements_path(folder.path), record)
    return write_run(folder, record, data, documents)


def resolve_metric(name: str) -> str | MetricFunction:
    """Return a built-in metric's name as it is, or the function that `module:function` names."""
    if ":" not in name:
        return name
    try:
        function: MetricFunction = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import the metric {name} ({error}). Put its folder on PYTHONPATH."
        ) from error
    return function


def keep_or_audit(space: Workspace, data: AuditData, policy: Policy, provenance: Provenance) -> Run:
    """Return the latest run if it stands, and otherwise audit into a new one.

    It stands if its inputs are the same. After an upgrade it stands if the figures are the same,
    so that an upgrade alone ends no sign-off.
    """
    finished = list_runs(space.folder)
    latest = Run.open(finished[-1]) if finished else None
    today = engine.STATISTICS_VERSION, engine.read_package_versions()
    upgraded = latest and (latest.record.statistics_version, latest.record.packages) != today
    if latest and not upgraded and _has_these_inputs(latest, data, policy, provenance):
        log.info("Nothing has changed since %s.", latest.folder)
        return _refresh_documents(latest)
    record = audit_data(data, policy, provenance, may_import=space.config.policy.permute)
    if latest and upgraded and _concludes_alike(latest.record, record):
        log.info(
            "Nothing has changed since %s: this version gives the same figures.", latest.folder
        )
        if list_later_parts(latest.record):
            log.info(
                "That run has no operating points and no annex. For a new run with them, move its "
                "folder out of the workspace."
            )
        return _refresh_documents(latest)
    if latest and latest.record.statistics_version != record.statistics_version:
        log.info(
            "The statistics are now at version %d. %s keeps what version %d concluded.",
            record.statistics_version,
            latest.folder,
            latest.record.statistics_version,
        )
    return save_run(OwnedFolder(next_run_folder(space.folder)), record, data)


def _refresh_documents(run: Run) -> Run:
    if documents_are_stale(run):
        write_documents(run)
    return run


def _has_these_inputs(run: Run, data: AuditData, policy: Policy, provenance: Provenance) -> bool:
    """Say whether a run had these inputs. A table that was only saved another way is the same."""
    stored = run.record.provenance
    if run.record.policy.model_dump() != policy.model_dump():
        return False
    # The same files give other rows once they are read in another way.
    is_read_alike = stored.reading == provenance.reading
    if is_read_alike and _dump_provenance(stored) == _dump_provenance(provenance):
        return True
    before, now = (_dump_provenance(each, tables=False) for each in (stored, provenance))
    return before == now and stores_same_rows(run, data)


def _dump_provenance(provenance: Provenance, *, tables: bool = True) -> dict[str, Any]:
    """Return a provenance without its notices and its reading, which the rows bear out."""
    facts = provenance.model_dump(exclude={"notices", "notices_without_examples", "reading"})
    facts["inputs"] = [file for file in facts["inputs"] if tables or file["detector"]]
    return facts


def _concludes_alike(stored: Record, today: Record) -> bool:
    later = list_later_parts(stored)
    return _dump_conclusions(stored, later) == _dump_conclusions(today, later)


def _dump_conclusions(record: Record, later: dict[str, Any]) -> dict[str, Any]:
    """Give all that a record says of the detectors and the data, and nothing of the software."""
    # The ID and the notes follow from the figures, and earlier releases derived both otherwise.
    left_out = {"created", "packages", "statistics_version", "follow_ups", "audit_id"}
    content = record.model_dump(exclude=dict.fromkeys(left_out, True) | later)
    for detector in content["detectors"]:
        for row in detector["comparisons"]:
            del row["notes"]
    facts = _dump_provenance(record.provenance)
    # Evenface writes the table of scores itself, and another version may spell it differently.
    facts["inputs"] = [file for file in facts["inputs"] if file["role"] != "scores"]
    return content | {"provenance": facts}


def announce_reading(reading: Reading, nouns: Nouns) -> None:
    for line in describe_reading(reading, nouns):
        log.info("%s", line)


def make_table_provenance(reader: DataReader, reading: Reading, **other_fields: str) -> Provenance:
    """Make the provenance of an audit of a score table, and say how that was read."""
    revisions = reader.score_table.revisions if reader.score_table else {}
    facts = {
        each.name: replaced(look_up_facts(each.name), revision=revisions.get(each.name, ""))
        for each in reading.detectors
    }
    announce_reading(reading, reader.conventions.nouns)
    for notice in reader.notices:
        log.info("%s", notice)
    return reader.make_provenance(reading, detectors=facts, **other_fields)


def make_provenance(
    space: Workspace, reader: DataReader, reading: Reading, scored: Scored
) -> Provenance:
    reader.inputs += [
        InputFile(role=f"detector {name}", name=path.name, sha256=sha256, detector=name)
        for name, recipe in scored.recipes.items()
        for path, sha256 in zip(recipe.weights, recipe.weight_hashes, strict=True)
    ]
    facts = {}
    for name, recipe in scored.recipes.items():
        stated = space.config.detectors.get(name)
        known = look_up_facts(stated.kind or name if stated else name.rpartition(":")[2])
        # A detector from outside computes as it likes.
        precision = recipe.precision if isinstance(stated, NamedDeclaration) and known.kind else ""
        facts[name] = replaced(
            known, precision=precision, model=recipe.model, revision=recipe.revision
        )
    probes = select_probes(space.config)
    whole = len(space.whole_set.videos)
    return reader.make_provenance(
        reading,
        title=space.config.title,
        about=space.config.about,
        sampled_from=whole if whole > len(space.video_set.videos) else None,
        footage=describe_footage(space.video_set, space.folder, scored.failed),
        detectors=facts,
        conditions={name: str(each) for name, each in (space.config.stress | probes).items()},
        probes=tuple(probes),
    )
