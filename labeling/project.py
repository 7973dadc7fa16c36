"""A workspace's project on a Label Studio server, through the SDK."""

from __future__ import annotations

import base64
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from labeling.errors import LabelingError
from labeling.form import INSTRUCTIONS, answers_on, form_of
from labeling.scheme import Scheme
from labeling.server import Access, checked_url

Task = dict[str, Any]

TITLE = "Perceived labels"
TIMEOUT_SECONDS = 300
TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"


class Project:
    """A workspace's project on a server.

    It is found by a mark in its description, so making it twice never gives two.
    """

    def __init__(self, client: Any, access: Access, mark: str) -> None:
        self._client = client
        self._access = access
        self._description = f"Made by Evenface for workspace {mark}. Please keep this line."
        self._found = next(
            (found for found in client.projects.list() if mark in (found.description or "")), None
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
        """The link for annotators. Only this page hides the other annotators' answers."""
        return f"{self._public_url}/projects/{self._id}/data?labeling=1"

    @property
    def invitation_link(self) -> str:
        token = self._client.organizations.invites.get_invite_link().token
        return f"{self._public_url}/user/signup/?token={token}"

    @property
    def _public_url(self) -> str:
        return self._access.public_url or self._access.url

    def set_up(self, scheme: Scheme) -> None:
        """Make the project, or bring its form and its number of annotators up to date."""
        settings = {
            "label_config": form_of(scheme),
            "maximum_annotations": scheme.annotators,
            "expert_instruction": INSTRUCTIONS,
            "show_collab_predictions": False,
            "enable_empty_annotation": False,
            "show_skip_button": False,
        }
        projects = self._client.projects
        if self._found is None:
            self._found = projects.create(title=TITLE, description=self._description, **settings)
            return
        if (problem := self.form_problem(scheme)) and self._found.total_annotations_number:
            raise LabelingError(problem)
        projects.update(self._id, **settings)

    def form_problem(self, scheme: Scheme) -> str | None:
        """Say why the server's form cannot be replaced, if it cannot.

        Replacing a form that offers more than the scheme would strand the answers given.
        """
        offered = answers_on(self._found.label_config) if self._found else set()
        if stranded := offered - answers_on(form_of(scheme)):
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

    def add(self, data: dict[str, str]) -> None:
        self._client.projects.import_tasks(self._id, request=[{"data": data}])

    def change(self, task: Task, data: dict[str, str]) -> None:
        """Change a task's data. Its annotations are kept."""
        self._client.tasks.update(task["id"], data=task["data"] | data)

    def annotators(self) -> dict[int, str]:
        return {user.id: user.email for user in self._client.users.list()}


@contextmanager
def connected(access: Access, mark: str) -> Iterator[Project]:
    """Connect to a project.

    Whatever fails inside gets a message of ours: the SDK's own can hold the token.
    """
    require_sdk()
    import httpx
    from label_studio_sdk import LabelStudio
    from label_studio_sdk.core.api_error import ApiError

    url = checked_url(access.url)
    token = access.token.strip()
    if not (token.isascii() and token.isprintable() and token):
        raise LabelingError(f"Put your token for {url} into the variable {TOKEN_VARIABLE}.")
    try:
        # The SDK would repeat an import that failed half-way, and so double its tasks.
        client = LabelStudio(  # type: ignore[no-untyped-call]
            base_url=url, api_key=token, timeout=TIMEOUT_SECONDS, max_retries=0
        )
        yield Project(client, access, mark)
    except httpx.TimeoutException:
        raise LabelingError(f"{url} did not answer in time. Run this again to go on.") from None
    except httpx.HTTPError:
        raise LabelingError(
            f"No Label Studio answers at {url}. Start it, with `evenface label serve` if it is "
            "this workspace's own, and run this again."
        ) from None
    except ApiError as error:
        raise LabelingError(_explained(url, error.status_code, str(error.body), token)) from None


def require_sdk() -> None:
    try:
        import_module("label_studio_sdk")
    except ImportError as error:
        if sys.version_info >= (3, 14):
            raise LabelingError(
                "Label Studio's client cannot be installed on Python 3.14 or later. For labelling, "
                'install Evenface under Python 3.11 to 3.13 with: pip install ".[labeling]"'
            ) from error
        raise LabelingError(
            'Labelling needs an extra. In Evenface\'s folder, run: pip install ".[labeling]"'
        ) from error


def data_uri(path: Path) -> str:
    kind = "image/jpeg" if path.suffix == ".jpg" else "video/mp4"
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _explained(url: str, status: int | None, body: str, token: str) -> str:
    if status == 401 and "legacy" in body:
        return f"{url} takes no legacy tokens. Put a personal access token into {TOKEN_VARIABLE}."
    if status in (401, 403):
        return (
            f"{url} refused the token. Copy it again from Account & Settings into {TOKEN_VARIABLE}."
        )
    if status == 404:
        return f"{url} is not a Label Studio's own address. Give it without a project's path."
    said = body.replace(token, "[token]")[:300]
    return f"{url} answered {status}: {said}. Nothing is lost; run this again once that is mended."
