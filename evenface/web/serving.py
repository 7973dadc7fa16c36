"""Serving the app on loopback."""

from __future__ import annotations

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from werkzeug.serving import WSGIRequestHandler, make_server

from evenface.arguments import PathLike
from evenface.errors import InputError, refuse_on
from evenface.people.labelling.votes import require_room_for_labels
from evenface.web.app import create_app
from evenface.web.guard import Guard
from evenface.web.site import Site
from evenface.workflows.label import label_pull
from evenface.workspace import layout
from evenface.workspace.config import read_config
from evenface.workspace.opened import read_pulled_votes
from labeling.server import LOOPBACK

log = logging.getLogger("evenface")


@dataclass(frozen=True)
class LocalApp:
    """The app, while it is being served."""

    url: str
    """The app's address. It holds the token, without which the app answers nobody."""
    wait: Callable[[], None]
    """Call `wait()` to block until the process is interrupted, as by Ctrl-C."""
    make_ticket: Callable[[], str]
    """Makes an address that leads there once. Other users can read a browser's command line."""


class SettlingPage(LocalApp):
    """The app, at its page of disputes."""


AppT = TypeVar("AppT", bound=LocalApp)


@contextmanager
def open_app(folder: PathLike = ".", *, port: int = 0) -> Iterator[LocalApp]:
    """Serve the app on loopback, for the length of a `with` block.

    Work that was started from it stops with the block, and keeps what it has stored.

    Parameters
    ----------
    folder : path
        A workspace, a run, a folder that `match` wrote to, or the folder for a new audit.
    port : int
        The port to listen on. By default it is any free one.

    Yields
    ------
    LocalApp
        Its `url`, and `wait()`.

    Examples
    --------
    >>> with evenface.open_app("workspace") as app:
    ...     app.url.startswith("http://127.0.0.1:")
    True
    """
    with _serve(LocalApp, _find_folder(Path(folder)), port, "") as app:
        yield app


@contextmanager
def label_settle(workspace: PathLike = ".", *, port: int = 0) -> Iterator[SettlingPage]:
    """Pull the votes, and serve the app at the page where a click settles a dispute.

    If Label Studio cannot be reached, the page shows the votes that were pulled before.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.
    port : int
        The port to listen on. By default it is any free one.

    Yields
    ------
    SettlingPage
        Its address, which works for the length of the `with` block.

    Examples
    --------
    >>> with evenface.label_settle("workspace") as page:  # doctest: +SKIP
    ...     print(page.url)
    ...     page.wait()
    """
    config, folder = read_config(Path(workspace))
    require_room_for_labels(folder)
    try:
        label_pull(workspace)
    except InputError as error:
        if read_pulled_votes(folder, config) is None:
            raise
        log.warning("%s Until then, the page shows the votes that were pulled before.", error)
    with _serve(SettlingPage, _find_folder(Path(workspace)), port, "people/labels") as page:
        yield page


def _find_folder(path: Path) -> Path:
    if not path.is_file():
        return layout.find_workspace(path) or path.resolve()
    if path.name not in (layout.CONFIG, layout.RECORD):
        raise InputError(
            f"{path} is a file. Open a folder to keep the audit in, such as "
            f"{path.absolute().parent}, and pick the file on the page."
        )
    return _find_folder(path.parent)


@contextmanager
def _serve(kind: type[AppT], folder: Path, port: int, page: str) -> Iterator[AppT]:
    taken = f"Port {port} is in use or not allowed. Leave out --port."
    # Left to bind by itself, Werkzeug would end the process with the status of a closed gate.
    with refuse_on(OSError, OverflowError, message=taken):
        listener = socket.create_server((LOOPBACK, port))
    with listener, closing(Site(folder)) as site:
        guard = Guard(create_app(site))
        server = make_server(
            LOOPBACK, port, guard, True, request_handler=_QuietHandler, fd=listener.fileno()
        )
        thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
        thread.start()
        root = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        path = f"/{guard.token}/{page}"
        try:
            yield kind(root + path, thread.join, lambda: f"{root}/{guard.make_ticket(path)}")
        finally:
            server.shutdown()


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        """Keep the terminal for the address, and the token out of logs."""
