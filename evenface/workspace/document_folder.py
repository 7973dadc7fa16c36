"""Where a record's documents go, so that they never lie beside another audit's record."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from evenface.errors import InputError
from evenface.workspace import layout
from evenface.workspace.locks import alone
from evenface.workspace.owned import Content, OwnedFolder


class DocumentFolder:
    """A folder for one set of documents.

    `run` is the folder of the run that they are rendered from, if there is one. Its anonymous
    documents are in its own ledger, so that they go when its record does.
    """

    def __init__(self, path: Path, run: Path | None, inputs: Iterable[object] = ()) -> None:
        self.path = path
        real = path.resolve()
        if real.name == layout.ANONYMOUS and layout.is_run(real.parent):
            owner = real.parent
            self._prefix = f"{layout.ANONYMOUS}/"
        else:
            owner = path
            self._prefix = ""
        if layout.is_run(owner) and not (run and run.samefile(owner)):
            raise InputError(
                f"{owner} holds another run, with documents of its own. Choose another --out."
            )
        self._owned = OwnedFolder(owner, inputs)

    def present(self) -> list[str]:
        """List the documents that Evenface has put here, and that have not been deleted."""
        listed = [name for name in self._owned.listed() if name.startswith(self._prefix)]
        names = [name.removeprefix(self._prefix) for name in listed]
        return [name for name in names if layout.is_document(name) and (self.path / name).exists()]

    def require_replaceable(self, names: Iterable[str]) -> None:
        """Refuse unless a new set with these names can take the place of the present one."""
        self._owned.require_replaceable(self._prefix + name for name in (*names, *self.present()))

    def replace(self, documents: Mapping[str, Content], *, showing_faces: bool = False) -> None:
        """Write a new set in one step, and remove what it does not have."""
        self.require_replaceable(documents)
        pictured = [layout.REPORT, layout.PDF] if showing_faces else []
        with alone(self._owned.path, "writing"):
            self._owned.write(
                {self._prefix + name: content for name, content in documents.items()},
                remove=[self._prefix + name for name in self.present()],
                showing_faces=[self._prefix + name for name in pictured],
            )
