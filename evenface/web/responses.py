"""What the app's views share: going back after a form, paging, and starting work."""

from __future__ import annotations

import math
from dataclasses import dataclass

from flask import redirect, request, url_for
from werkzeug import Response

from evenface.errors import InputError
from evenface.web.agreement import draft_agreement
from evenface.web.jobs.state import Work
from evenface.web.site import current_site
from evenface.workspace.stored_run import Run


def go_back(otherwise: str) -> Response:
    """Lead back to the page that sent a form, or else to the view `otherwise`."""
    is_ours = (request.referrer or "").startswith(request.root_url)
    return redirect(request.referrer if is_ours else url_for(otherwise), 303)


def link_here(**changes: object) -> str:
    """Link to the present page with some arguments changed. None takes one out."""
    arguments = request.args.to_dict(flat=False) | changes
    kept = {key: value for key, value in arguments.items() if not key.startswith("_")}
    return url_for(str(request.endpoint), **kept | (request.view_args or {}))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Paging:
    total: int
    size: int

    @property
    def pages(self) -> int:
        return max(math.ceil(self.total / self.size), 1)

    @property
    def page(self) -> int:
        return min(max(request.args.get("page", 1, int), 1), self.pages)

    @property
    def part(self) -> slice:
        return slice((self.page - 1) * self.size, min(self.page * self.size, self.total))


def start_if_agreed(work: Work, **arguments: str | int | bool) -> None:
    site = current_site()
    agreement = draft_agreement(site.folder, site.read_config(), work)
    agreed = request.form.get("agreed")
    if agreement.is_needed and agreed != agreement.digest:
        changed = "The settings have changed since you agreed. Reload the page, and look again."
        raise InputError(changed if agreed else "First tick the box to agree to what is listed.")
    site.jobs.start(work, **arguments)


def start_documents(run: Run) -> None:
    """Write a run's documents again. A job that is at it sees the new statements by itself."""
    site = current_site()
    name, job = run.folder.relative_to(site.folder).as_posix(), site.jobs.read("report")
    if not (job and job.status == "running" and job.arguments == {"run": name}):
        site.jobs.start("report", run=name)
