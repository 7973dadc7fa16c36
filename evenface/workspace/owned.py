"""Writing into a folder: only over Evenface's own files, and all of a change or none of it.

New files are first staged inside the folder. The change counts from the moment that its ledger
gets the name `NEXT_LEDGER`. What is left after that is renaming, which needs no room on the disk,
and which the next command finishes if this one is killed.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from detectors.system.cache import sha256_of
from evenface.errors import InputError
from evenface.workspace.layout import LEDGER, NEXT_LEDGER, SCRATCH, STAGED
from evenface.workspace.ledger import Entry, Ledger, read_ledger
from evenface.workspace.locks import alone
from evenface.workspace.unlisted import recognise

Content = str | bytes | Callable[[Path], object]
"""A file's text, its bytes, or a function that writes it to the path that it is given."""


class WriteError(InputError, OSError):
    """The system refused a write, as on a full disk."""


class OwnedFolder:
    """A folder in which some files are Evenface's. Their names are relative, with slashes.

    `inputs` are the command's arguments. Those that are paths are never written over.
    """

    def __init__(self, path: Path, inputs: Iterable[object] = ()) -> None:
        self.path = path
        self._inputs = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]

    def listed(self) -> dict[str, Entry]:
        """Return the files that Evenface made, as they were when it made them."""
        self.finish_interrupted()
        return self._entries()

    def is_unchanged(self, name: str, entry: Entry) -> bool:
        path = self.path / name
        return self._is_plain_file(name) and sha256_of(path) == entry.sha256

    def require_replaceable(self, names: Iterable[str]) -> None:
        """Refuse unless each name is free, or is a file that Evenface made and nobody changed."""
        self._check(names, self.listed())

    def write(
        self,
        files: Mapping[str, Content],
        *,
        remove: Collection[str] = (),
        showing_faces: Collection[str] = (),
    ) -> None:
        """Write `files`, and remove the listed files in `remove` that are not among them."""
        # Before the lock too, so that a refusal leaves not even a lock file.
        self.require_replaceable([*files, *remove])
        with self._explaining_failure(next(iter(files), "")), alone(self.path, "writing"):
            before = self.listed()
            shutil.rmtree(self.path / STAGED, ignore_errors=True)  # A killed command's.
            try:
                staged = {
                    name: Entry(
                        sha256=self._stage(name, content), shows_faces=name in showing_faces
                    )
                    for name, content in files.items()
                }
                self._check([*files, *remove], before)
                if not (self.path / LEDGER).exists():
                    self._save_ledger(LEDGER, before)
                kept = {name: entry for name, entry in before.items() if name not in remove}
                self._save_ledger(NEXT_LEDGER, kept | staged)
            finally:
                if not (self.path / NEXT_LEDGER).exists():
                    shutil.rmtree(self.path / STAGED, ignore_errors=True)
            self._apply()

    def finish_interrupted(self) -> None:
        """Wait for a change that is being applied, or finish one whose process was killed."""
        if (self.path / NEXT_LEDGER).exists():
            with alone(self.path, "writing"):
                if (self.path / NEXT_LEDGER).exists():
                    self._check([*self._staged(), *self._dropped()], self._entries())
                    self._apply()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Lend an empty folder from which files can be moved in. The caller holds a lock."""
        folder = self.path / SCRATCH
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)

    def has_leftovers(self) -> bool:
        """Whether there are unfinished files, as a killed command leaves them."""
        return any(_files_under(self.path / name) for name in (STAGED, SCRATCH))

    def discard_leftovers(self) -> None:
        with alone(self.path, "writing"):
            self.finish_interrupted()
            for name in (STAGED, SCRATCH):
                shutil.rmtree(self.path / name, ignore_errors=True)

    def _entries(self) -> dict[str, Entry]:
        if (self.path / LEDGER).exists():
            return read_ledger(self.path / LEDGER).files
        return self._recognised

    @cached_property
    def _recognised(self) -> dict[str, Entry]:
        return recognise(self.path)

    def _check(self, names: Iterable[str], entries: Mapping[str, Entry]) -> None:
        for name in dict.fromkeys(names):
            path = self.path / name
            for folder in [self.path, *self._folders_of(name)]:
                linked = folder != self.path and folder.is_symlink()
                if linked or (folder.exists() and not folder.is_dir()):
                    raise _refusal(folder, "is a file or a link, where Evenface needs a folder")
            if not os.path.lexists(path):
                continue
            if path.exists() and any(
                each.exists() and each.samefile(path) for each in self._inputs
            ):
                raise _refusal(path, "is an input of this command, which would replace it")
            if name not in entries:
                raise _refusal(path, "is not known as Evenface's own, so it is left as it is")
            if not self.is_unchanged(name, entries[name]):
                raise _refusal(path, "has changed since Evenface made it, so it is left as it is")

    def _folders_of(self, name: str) -> list[Path]:
        """List the folders between this one and a file, innermost first."""
        return [self.path / parent for parent in Path(name).parents[:-1]]

    def _is_plain_file(self, name: str) -> bool:
        path = self.path / name
        linked = any(each.is_symlink() for each in (path, *self._folders_of(name)))
        return path.is_file() and not linked

    def _stage(self, name: str, content: Content) -> str:
        """Write a file aside, and return its hash."""
        path = self.path / STAGED / name
        with self._explaining_failure(name):
            path.parent.mkdir(parents=True, exist_ok=True)
            if callable(content):
                content(path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            with path.open("r+b") as file:
                os.fsync(file.fileno())  # Some disks only now say that they are full.
        return sha256_of(path)

    def _save_ledger(self, name: str, entries: Mapping[str, Entry]) -> None:
        ledger = Ledger(files=dict(sorted(entries.items())))
        self._stage(name, ledger.model_dump_json(indent=1))
        (self.path / STAGED / name).replace(self.path / name)

    def _staged(self) -> list[str]:
        """List the files of the pending change that have yet to be moved in."""
        staged = self.path / STAGED
        return [path.relative_to(staged).as_posix() for path in _files_under(staged)]

    def _dropped(self) -> list[str]:
        return sorted(self._entries().keys() - read_ledger(self.path / NEXT_LEDGER).files.keys())

    def _apply(self) -> None:
        for name in self._dropped():
            (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):  # A folder that holds anything else stays.
                for folder in self._folders_of(name):
                    folder.rmdir()
        for name in self._staged():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / STAGED / name).replace(self.path / name)
        (self.path / NEXT_LEDGER).replace(self.path / LEDGER)
        shutil.rmtree(self.path / STAGED, ignore_errors=True)

    @contextmanager
    def _explaining_failure(self, name: str) -> Iterator[None]:
        try:
            yield
        except WriteError:
            raise
        except OSError as error:
            raise WriteError(
                f"Cannot write {self.path / name}: {error.strerror or error}. Check the disk's "
                "space and the folder's permissions. No earlier file is lost."
            ) from error


def _files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _refusal(path: Path, why: str) -> InputError:
    return InputError(f"{path} {why}. Move or rename it, or write to another folder.")
