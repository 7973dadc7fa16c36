"""Deleting the faces that Evenface has made. Scores, votes and the user's own videos stay."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

from detectors.system.files import remove_abandoned_scratch
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.people.labelling.tasks import blank_tasks
from evenface.publishing.purging import delete_faces
from evenface.workspace import layout
from evenface.workspace.config import read_config
from evenface.workspace.faces import FaceFile, FaceSearch
from evenface.workspace.label_home import find_labelling_home
from evenface.workspace.locks import hold_lock
from labeling.scheme import Scheme

_SIGNS_OF_OUR_FOLDER = (
    *(layout.CONFIG, layout.RECORD, layout.REPORT, layout.PAIRS, layout.STORE, layout.HIDDEN),
    *(layout.REVIEW, "contact-sheet.html", layout.SUBJECTS),
)


class FacesRemain(InputError):
    """Some faces could not be deleted. `emptied` lists the places where they were."""

    def __init__(self, left: Sequence[str], emptied: Sequence[str]) -> None:
        ValueError.__init__(  # Every place is named, however long that makes the message.
            self,
            "\n  ".join(["Faces remain in:", *left])
            + "\nAll others are deleted. Delete these yourself, or mend the cause and purge again.",
        )
        self.emptied = list(emptied)


@as_input_errors()
def purge(
    workspace: PathLike = ".", *, confirm: Callable[[list[str]], bool] = lambda places: True
) -> list[str]:
    """Delete the face images, clips and embeddings that Evenface made. Scores, votes and ids stay.

    If any faces cannot safely be deleted, it deletes the rest and raises an error that names them.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`, one that `match` or `report` wrote to, or a run.
    confirm : callable
        By default, `purge` deletes without asking. To ask first, pass a function. It gets the list
        of places, and nothing is deleted unless it returns true.

    Returns
    -------
    list of str
        The places that were emptied.

    Examples
    --------
    >>> evenface.purge("workspace", confirm=lambda places: False)
    []
    """
    path = Path(workspace)
    folder = path.parent if path.is_file() else path
    if not any((folder / name).exists() for name in _SIGNS_OF_OUR_FOLDER):
        raise InputError(
            f"Evenface has written nothing to {folder.absolute()}. Name a workspace, a run, or a "
            "folder that `match` or `report` wrote to."
        )
    left: list[str] = []
    scheme = _find_remote_scheme(path, left)
    server = [f"the tasks on {scheme.url}"] if scheme else []
    with nullcontext() if layout.is_run(folder) else hold_lock(folder, "working"):
        found = FaceSearch(folder).files()
        deletable = [each for each in found if not each.kept_because]
        places = _list_places(deletable)
        if (places or server) and not confirm(places + server):
            return []
        remove_abandoned_scratch()
        was_pushed = any(find_labelling_home(folder).media.glob("*/*"))
        failures = delete_faces(deletable)
        # Success is judged by what is then on the disk, and not by what was tried.
        remaining = FaceSearch(folder).files() if deletable else found
    for each in remaining:
        why = each.kept_because or failures.get(each.path, "it could not be deleted")
        left.append(f"{each.path}: {why}")
    if scheme and (problem := blank_tasks(folder, scheme, was_pushed=was_pushed)):
        left.append(f"{server.pop()}: {problem}")
    unemptied = set(_list_places(remaining))
    emptied = [place for place in places if place not in unemptied] + server
    if left:
        raise FacesRemain(list(dict.fromkeys(left)), emptied)
    return emptied


def _find_remote_scheme(workspace: Path, left: list[str]) -> Scheme | None:
    """Find an organisation's server, whose tasks hold the pictures themselves."""
    if workspace.suffix != ".toml" and not layout.is_workspace(workspace):
        return None
    try:
        scheme = read_config(workspace)[0].labeling
    except InputError as error:
        left.append(f"any Label Studio that {layout.CONFIG} names, which cannot be read: {error}")
        return None
    return scheme if scheme.url else None


def _list_places(files: Iterable[FaceFile]) -> list[str]:
    return list(dict.fromkeys(str(each.place) for each in files))
