"""The Label Studio round trip of a workspace."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from audit.inputs.data import UNKNOWN
from audit.text import plural
from detectors.system.files import cache_root
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.people.labelling.tasks import project_of, push_pairs, push_tasks
from evenface.people.labelling.votes import (
    fetch_status,
    read_stored_status,
    require_room_for_labels,
    write_disputes_page,
    write_labels,
)
from evenface.people.matching.matching import update_people
from evenface.readers.audit_data import DataReader
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.sets.video_set import VideoSet
from evenface.workspace.config import Config, read_config
from evenface.workspace.label_home import create_labelling_home
from evenface.workspace.layout import list_runs
from evenface.workspace.locks import hold_lock
from evenface.workspace.opened import Workspace, read_aliases, read_pulled_votes
from evenface.workspace.store import open_store
from evenface.workspace.stored_run import Run
from labeling.project import require_sdk
from labeling.server import run_server
from labeling.subjects import LabelSubject, list_subjects
from labeling.votes import LabelStatus

log = logging.getLogger("evenface")


@dataclass(frozen=True)
class LabelServer:
    """A Label Studio server that is running."""

    url: str
    """The server's address."""
    invitation_link: str
    """The address at which an annotator makes an account."""
    labelling_link: str
    """The address at which an annotator starts to label."""
    wait: Callable[[], int]
    """Call `wait()` to block until the server ends."""


@contextmanager
def label_serve(
    workspace: PathLike = ".", *, port: int = 8080, public_url: str | None = None
) -> Iterator[LabelServer]:
    """Run the workspace's own Label Studio on loopback, for the length of a `with` block.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.
    port : int
        The port to listen on.
    public_url : str, optional
        The address under which a proxy shows it to annotators.

    Yields
    ------
    LabelServer
        Its address, and the links to send to annotators.

    Examples
    --------
    >>> with evenface.label_serve("workspace") as server:  # doctest: +SKIP
    ...     print(server.invitation_link)
    ...     server.wait()
    """
    config, folder = read_config(Path(workspace))
    if video_set := _read_set_if_at_hand(config, folder):
        _refuse_sound(video_set)
    with as_input_errors():
        require_sdk()  # Before a gigabyte is installed.
    if config.labeling.url:
        raise InputError("audit.toml names a server under [labeling]. Use that, or remove its url.")
    home = create_labelling_home(folder)
    with (
        as_input_errors(),
        hold_lock(folder, "serving"),
        run_server(home, cache_root(), port, public_url) as (access, process),
    ):
        with project_of(folder, config.labeling) as project:
            # This gives an earlier release's project today's form. `push` changes the questions.
            if not project.exists or project.matches_scheme(config.labeling):
                project.set_up(config.labeling)
            project.serve_files_from(home.media)
            links = project.invitation_link, project.labelling_link
        yield LabelServer(access.url, *links, process.wait)


@as_input_errors()
def label_push(workspace: PathLike = ".", *, sample: int | None = None) -> LabelStatus:
    """Make one task for each person who lacks one, and with matching for each doubtful pair.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.
    sample : int, optional
        Make tasks for at most so many people in all.

    Returns
    -------
    LabelStatus
        The tasks, the agreement, and who is disputed.

    Examples
    --------
    >>> evenface.label_push("workspace", sample=20).tasks  # doctest: +SKIP
    20
    """
    if sample is not None and sample < 1:
        raise InputError(f"A sample of {sample} people is none. Ask for at least 1.")
    space = update_people(Workspace.open(workspace))
    _refuse_sound(space.video_set)
    scheme = space.config.labeling
    subjects = _list_unlabelled(space)[:sample]
    with hold_lock(space.folder, "pushing"), project_of(space.folder, scheme) as project:
        project.set_up(scheme)
        push_tasks(space, project, subjects)
        push_pairs(space, project)
        everyone = _list_task_ids(space.whole_set, space.folder, space.config)
        status = fetch_status(space.folder, space.config, project, everyone, keep=False)
    return write_disputes_page(space.folder, scheme, status)


@as_input_errors()
def label_status(workspace: PathLike = ".") -> LabelStatus:
    """Report progress and agreement as they are on the server now. No vote is stored.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.

    Returns
    -------
    LabelStatus
        The tasks, the agreement, and who is disputed.

    Examples
    --------
    >>> evenface.label_status("workspace").disputed  # doctest: +SKIP
    """
    config, folder = read_config(Path(workspace))
    people = _find_known_people(config, folder)
    with project_of(folder, config.labeling) as project:
        status = fetch_status(folder, config, project, people, keep=False)
    return write_disputes_page(folder, config.labeling, status)


@as_input_errors()
def label_pull(workspace: PathLike = ".") -> LabelStatus:
    """Store every submitted answer, and write the agreed labels to `labeling/labels.csv`.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.

    Returns
    -------
    LabelStatus
        The tasks, the agreement, and who is disputed.

    Examples
    --------
    >>> evenface.label_pull("workspace").agreement  # doctest: +SKIP
    """
    config, folder = read_config(Path(workspace))
    require_room_for_labels(folder)
    people = _find_known_people(config, folder)
    with project_of(folder, config.labeling) as project:
        status = fetch_status(folder, config, project, people, keep=True)
    write_labels(folder, config)
    return write_disputes_page(folder, config.labeling, status)


@as_input_errors()
def label_resolve(person: str, attribute: str, value: str, *, workspace: PathLike = ".") -> None:
    """Record the auditor's decision on a person. It overrides all votes, even later ones.

    Parameters
    ----------
    person : str
        The person's id.
    attribute : str
        The question that is settled.
    value : str
        One of its choices, or `unknown`.
    workspace : path
        The folder that holds `audit.toml`.

    Examples
    --------
    >>> evenface.label_resolve("p0", "tone", "light", workspace="workspace")
    """
    config, folder = read_config(Path(workspace))
    attribute = normalise_column_name(attribute)
    scheme = config.labeling
    if attribute not in scheme.questions:
        raise InputError(f"{attribute!r} is not asked. Use one of: {', '.join(scheme.questions)}.")
    choices = {c.casefold(): c for c in (*scheme.questions[attribute].choices, UNKNOWN)}
    if value.casefold() not in choices:
        raise InputError(f"{value!r} is not a choice. Use one of: {', '.join(choices.values())}.")
    pulled = read_pulled_votes(folder, config)
    if pulled is None or attribute not in set(
        pulled.rows["attribute"][pulled.rows["person"] == person]
    ):
        raise InputError(
            f"There is no vote on the {attribute} of {person!r}. Run `evenface label pull`, and "
            "use an id that it lists."
        )
    require_room_for_labels(folder)
    with open_store(folder) as store:
        store.decide(person, attribute, choices[value.casefold()])
    write_labels(folder, config)
    write_disputes_page(folder, scheme, read_stored_status(folder, config))


@as_input_errors()
def label_withdraw(person: str, attribute: str, *, workspace: PathLike = ".") -> None:
    """Take back the auditor's decision on a person, so that the votes count again.

    Parameters
    ----------
    person : str
        The person's id.
    attribute : str
        The question that was settled.
    workspace : path
        The folder that holds `audit.toml`.

    Examples
    --------
    >>> evenface.label_withdraw("p0", "tone", workspace="workspace")
    """
    config, folder = read_config(Path(workspace))
    attribute, aliases = normalise_column_name(attribute), read_aliases(folder, config)
    require_room_for_labels(folder)
    with open_store(folder) as store:
        # It may have been made on clips or an id that are now part of this person.
        names = [
            name
            for name, about in store.decisions()
            if about == attribute and person in (name, aliases.get(name))
        ]
        if not names:
            raise InputError(
                f"There is no decision on the {attribute} of {person!r}. `evenface label status` "
                "lists them."
            )
        store.withdraw(names, attribute)
    write_labels(folder, config)
    write_disputes_page(folder, config.labeling, read_stored_status(folder, config))


def _read_set_if_at_hand(config: Config, folder: Path) -> VideoSet | None:
    """Read the set, which a server does not need once its tasks are made."""
    with suppress(InputError), as_input_errors():
        return config.read_video_set(folder) if config.videos else None
    return None


def _refuse_sound(video_set: VideoSet) -> None:
    advice = (
        "Give the speakers' groups in the manifest, or in a table named as people in audit.toml."
    )
    video_set.require_pictures("Labelling", advice)


def _list_unlabelled(space: Workspace) -> list[LabelSubject]:
    """List those who lack a label in the table of people. Votes do not count."""
    reader = DataReader(space.config)
    people = space.config.people and space.folder / space.config.people
    data = reader.add_labels(
        reader.unscored(space.video_set), people, None, space.policy.attributes
    )
    subjects = list_subjects(data)
    if faceless := len(data.everyone) - len(subjects):
        who = plural(faceless, "person", "people")
        log.warning("There is no task for %s whose body is only ever under another face.", who)
    labels = data.people.set_index("person").reindex(columns=list(space.config.labeling.questions))
    complete = set(labels.dropna().index)
    return [subject for subject in subjects if subject.person not in complete]


def _list_task_ids(video_set: VideoSet, folder: Path, config: Config) -> set[str]:
    """List every id that a task can have. With matching, that includes clips and earlier ids."""
    return DataReader().unscored(video_set).everyone.union(read_aliases(folder, config))


def _find_known_people(config: Config, folder: Path) -> set[str]:
    """List the ids that tasks can have, from earlier runs and votes if the videos are gone."""
    try:
        # Of the whole set, since a sample may have been set after the tasks were made.
        whole = config.read_video_set(folder)
        return _list_task_ids(whole, folder, config)
    except InputError as error:
        log.warning("%s Until then, people are known from the workspace's runs and votes.", error)
    with open_store(folder) as store:
        people = set(store.answers()["person"])
    return people.union(*(Run.open(run).data().everyone for run in list_runs(folder)))
