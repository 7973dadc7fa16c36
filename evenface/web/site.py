"""The folder that the app is open on, and what it has read of it."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from flask import current_app, g, request

from audit.record.follow_ups import RunComparison
from evenface.errors import InputError
from evenface.web.background import Latest, stamp_files
from evenface.web.jobs.control import Jobs
from evenface.web.media import MediaWorkers
from evenface.web.opened_run import OpenedRun
from evenface.web.pulled_votes import PulledVotes, read_votes
from evenface.web.roster import Roster, read_roster
from evenface.web.setup.survey import Survey, list_surveyed_files, make_survey
from evenface.workspace import layout
from evenface.workspace.config import Config, read_config
from evenface.workspace.stored_run import Run

MOST_RUNS_OPEN = 2


class NoRun(Exception):
    """A page is about a run, and there is none yet."""


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.jobs = Jobs(folder)
        self.media = MediaWorkers()
        self.surveys = Latest[Survey]("Reading your files")
        self.comparisons = Latest[RunComparison]("Comparing the runs")
        self._rosters = Latest[Roster | None]("Reading the people")
        self._votes = Latest[PulledVotes | None]("Counting the votes")
        self._runs: dict[Path, Latest[OpenedRun]] = {}

    def close(self) -> None:
        self.jobs.stop_own()
        self.media.close()

    @property
    def is_workspace(self) -> bool:
        return layout.is_workspace(self.folder)

    @property
    def is_output(self) -> bool:
        """Whether `audit` or `match` wrote the folder, which then has no settings to change."""
        is_ours = layout.is_run(self.folder) or (self.folder / layout.PAIRS).is_file()
        return is_ours and not self.is_workspace

    @property
    def matching_folder(self) -> Path:
        return self.folder / layout.MATCHING if self.is_workspace else self.folder

    def read_config(self) -> Config:
        if not self.is_workspace:
            raise InputError("Nothing is set up here yet. Start under Set up.")
        return read_config(self.folder)[0]

    def survey(self, *, patiently: bool = False) -> Survey:
        key = stamp_files(*list_surveyed_files(self.folder, self.read_config()))
        return self.surveys.get(key, partial(make_survey, self.folder), patiently=patiently)

    def roster(self, *, patiently: bool = False) -> Roster | None:
        key = stamp_files(self.matching_folder / layout.EMBEDDINGS, self.folder / layout.CONFIG)
        read = partial(read_roster, self.folder, self.matching_folder)
        return self._rosters.get(key, read, patiently=patiently)

    def votes(self, *, patiently: bool = False) -> PulledVotes | None:
        key = stamp_files(self.folder / layout.STORE, self.folder / layout.CONFIG)
        return self._votes.get(key, partial(read_votes, self.folder), patiently=patiently)

    def list_runs(self) -> dict[str, Path]:
        """List the runs by their names, oldest first."""
        own = [self.folder] if layout.is_run(self.folder) else []
        return {folder.name: folder for folder in (*own, *layout.list_runs(self.folder))}

    def has_newer_settings(self) -> bool:
        """Say whether `audit.toml` has been changed since the latest audit."""
        if not (self.is_workspace and (runs := layout.list_runs(self.folder))):
            return False
        job = self.jobs.read("run")
        if job and job.status == "done" and self.jobs.has_present_settings(job):
            return False  # It may have let an earlier run stand.
        settings, record = self.folder / layout.CONFIG, runs[-1] / layout.RECORD
        return record.exists() and settings.stat().st_mtime_ns > record.stat().st_mtime_ns

    def open_run(self, *, patiently: bool = False) -> OpenedRun:
        """Open the run that the request names, or else the latest."""
        if not (runs := self.list_runs()):
            raise NoRun
        name = request.args.get("run") or list(runs)[-1]
        if name not in runs:
            raise InputError(f"There is no run {name} here.")
        g.run, folder = name, runs[name]
        latest = self._runs.pop(folder, None) or Latest[OpenedRun]("Opening the run")
        self._runs = dict([*self._runs.items(), (folder, latest)][-MOST_RUNS_OPEN:])
        key = stamp_files(folder / layout.RECORD, folder / layout.FOLLOW_UPS)
        return latest.get(key, lambda: OpenedRun(Run.open(folder)), patiently=patiently)


def current_site() -> Site:
    site: Site = current_app.extensions["evenface"]
    return site
