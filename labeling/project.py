"""A workspace's project on a Label Studio server, through the SDK."""

from __future__ import annotations

import base64
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from detectors.system.extras import write_install_command
from labeling import same_person
from labeling.authors import Account
from labeling.errors import LabelingError, TooLarge
from labeling.files import media_type
from labeling.form import INSTRUCTIONS, build_form, list_form_answers
from labeling.scheme import Scheme
from labeling.server import PROJECT_MARK, Access
from labeling.subjects import make_code

Task = dict[str, Any]

TITLE = "Perceived labels"
IMPORT_SECONDS = 600
"""How long an import may wait in a server's queue."""


class Project:
    """A workspace's project on a server.

    It is found by a mark in its description, so making it twice never gives two.
    """

    def __init__(self, client: Any, access: Access, mark: str, about: str = PROJECT_MARK) -> None:
        self._client = client
        self._access = access
        self._description = f"{about} {mark}. Please keep this line."
        self._mark = mark
        self._found = next(
            (found for found in client.projects.list() if mark in (found.description or "")), None
        )

    def find_pair_project(self) -> Project:
        """Find the workspace's other project, which asks whether two clips show one person."""
        # Its description must hold neither this project's mark nor the words that the guard seeks.
        return Project(
            self._client, self._access, make_code(self._mark), "Evenface's doubtful pairs"
        )

    @property
    def exists(self) -> bool:
        return self._found is not None

    @property
    def _id(self) -> int:
        if self._found is None:
            raise LabelingError(
                f"{self._access.url} has no project for this workspace. Run `evenface label push`. "
                "Votes that were pulled before are kept."
            )
        return int(self._found.id)

    @property
    def labelling_link(self) -> str:
        """The link to an annotator's own queue."""
        queue = f"/projects/{self._id}/data?labeling=1"
        path = urlsplit(self._access.url).path.rstrip("/")
        # Under a path, an organisation's server looks for its login page at the host's root.
        through_login = f"/user/login/?next={quote(path + queue)}"
        return self._public_url + (through_login if path else queue)

    @property
    def invitation_link(self) -> str:
        token = self._client.organizations.invites.get_invite_link().token
        return f"{self._public_url}/user/signup/?token={token}"

    @property
    def _public_url(self) -> str:
        return (self._access.public_url or self._access.url).rstrip("/")

    def set_up(self, scheme: Scheme) -> None:
        """Make the project, or bring its form and its number of annotators up to date."""
        is_in_use = self._found is not None and self._found.total_annotations_number
        if is_in_use and (problem := self.find_form_problem(scheme)):
            raise LabelingError(problem)
        self._configure(TITLE, build_form(scheme), INSTRUCTIONS, scheme.annotators)

    def set_up_for_pairs(self, scheme: Scheme) -> None:
        annotators = same_person.count_pair_annotators(scheme)
        form = same_person.build_pair_form(scheme)
        self._configure(same_person.TITLE, form, same_person.INSTRUCTIONS, annotators)

    def _configure(self, title: str, form: str, instructions: str, annotators: int) -> None:
        settings = {
            "label_config": form,
            "maximum_annotations": annotators,
            "expert_instruction": instructions,
            "show_collab_predictions": False,
            "enable_empty_annotation": False,
            "show_skip_button": False,
        }
        projects = self._client.projects
        if self._found is None:
            self._found = projects.create(title=title, description=self._description, **settings)
        else:
            projects.update(self._id, **settings)

    def matches_scheme(self, scheme: Scheme) -> bool:
        """Whether the server's form has the scheme's questions and answers, whatever its looks."""
        return self._offered == list_form_answers(build_form(scheme))

    @property
    def _offered(self) -> set[tuple[str, str]]:
        return list_form_answers(self._found.label_config) if self._found else set()

    def find_form_problem(self, scheme: Scheme) -> str | None:
        """Say why the server's form cannot be replaced, if it cannot.

        Replacing a form that offers more than the scheme would strand the answers given.
        """
        if stranded := self._offered - list_form_answers(build_form(scheme)):
            name, answer = min(stranded)
            return (
                f"The form on the server offers {answer!r} for {name}, and audit.toml does not. "
                f"Add it under [labeling.questions.{name}], or take it off the form in the "
                "project's settings. No vote is lost either way."
            )
        return None

    def serve_files_from(self, folder: Path) -> None:
        """Have the server show a folder's files.

        Without a storage that covers them, local files give 404. It must never be synced.
        """
        storages = self._client.import_storage.local
        path = str(folder.resolve())
        if path not in [storage.path for storage in storages.list(project=self._id)]:
            storages.create(project=self._id, path=path, title="subjects", use_blob_urls=False)

    def tasks(self) -> list[Task]:
        """List the tasks with their annotations.

        An export would leave a copy of every face on the server.
        """
        pager = self._client.tasks.list(project=self._id, fields="all", page_size=200)
        tasks = {
            task.id: {"id": task.id, "data": task.data, "annotations": task.annotations or []}
            for task in pager
        }
        if len(tasks) != pager.response.total:  # The pager takes any 404 for the last page.
            raise LabelingError("The server's list of tasks broke off. Try again.")
        return list(tasks.values())

    def add(self, tasks: Sequence[dict[str, str]]) -> None:
        """Import tasks, given by their data, and wait until the server has them."""
        from labeling.connection import detect_too_large

        try:
            with detect_too_large():
                request = [{"data": data} for data in tasks]
                reply = self._client.projects.import_tasks(self._id, request=request)
        except TooLarge:
            if len(tasks) == 1:
                raise
            self.add(tasks[: len(tasks) // 2])
            self.add(tasks[len(tasks) // 2 :])
            return
        # The Community edition imports at once. The others answer with the number of a job.
        if reply.import_ is not None:
            self._wait_for_import(reply.import_)

    def _wait_for_import(self, job: int) -> None:
        started = time.monotonic()
        while (waited := time.monotonic() - started) < IMPORT_SECONDS:
            state = self._client.tasks.create_many_status(id=self._id, import_pk=job)
            if state.status == "completed":
                return
            if state.status == "failed":
                raise LabelingError(
                    f"The server failed to import tasks: {str(state.error)[:300]}. The tasks "
                    "before them are kept; push again once that is mended."
                )
            time.sleep(min(0.5 + waited / 4, 10))
        raise LabelingError(
            f"The server has not finished import {job} after {IMPORT_SECONDS} seconds. Ask its "
            "owner whether its workers are running, and push again once the tasks have appeared."
        )

    def remove(self, task: Task) -> None:
        self._client.tasks.delete(task["id"])

    def change(self, task: Task, data: dict[str, str]) -> None:
        """Change a task's data. Its annotations are kept."""
        self._client.tasks.update(task["id"], data=task["data"] | data)

    def accounts(self) -> list[Account]:
        users = self._client.users.list()
        return [Account(user.id, user.email, str(user.date_joined or "")) for user in users]

    def fetch_own_account_id(self) -> int:
        """Find the number of the account whose token is in use."""
        return int(self._client.users.whoami().id)


@contextmanager
def open_project(access: Access, mark: str) -> Iterator[Project]:
    require_sdk()
    from labeling.connection import open_client

    with open_client(access) as client:
        yield Project(client, access, mark)


def require_sdk() -> None:
    try:
        import_module("label_studio_sdk")
    except ImportError as error:
        if sys.version_info >= (3, 14):
            raise LabelingError(
                "Label Studio's client cannot be installed on Python 3.14 or later. For labelling, "
                "install Evenface with its extra `labeling` under Python 3.11 to 3.13."
            ) from error
        raise LabelingError(
            "Labelling needs the extra `labeling`. Install it with: "
            + write_install_command("labeling")
        ) from error


def encode_data_uri(path: Path) -> str:
    return f"data:{media_type(path)};base64,{base64.b64encode(path.read_bytes()).decode()}"
