"""The checkpoints of a project's tasks: saving a round, and asking what changed since the start."""

import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from stackd import paths as places
from stackd.text import one_line, plural, printable
from stackd.workspace.checkpoints import differences, pruning, records, snapshot, writing
from stackd.workspace.checkpoints.listing import Listing
from stackd.workspace.checkpoints.records import Record
from stackd.workspace.checkpoints.repository import CheckpointError, Repository
from stackd.workspace.checkpoints.restoring import UNDO, Timeline
from stackd.workspace.testfiles import is_test

_MOST_CHANGED = 200
_MOST_PROTECTED = 20
# A round that stores less does not look at the size of all checkpoints.
_SMALL_ROUND = 2**20
_NO_START = "The files were not saved at the start of this task."


class Checkpoints:
    """Threads and processes may share a project's checkpoints."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).resolve()
        self.repository = Repository(self.root, places.checkpoints_dir(self.root))

    def save(
        self,
        task: str,
        round: int | None,
        *,
        session: str = "",
        note: str = "",
        passing: int | None = None,
        failing: int | None = None,
        protect: Sequence[str] = (),
    ) -> dict[str, Any]:
        """Save the files as a round, and give a `Saved`. A failure is only its `notice`.

        With None for `round`, it is the next one, or the last if the files are as they were then.
        """
        saved: dict[str, Any] = {
            "task": task,
            "round": None,
            "changed": [],
            "summary": "",
            "protected": [],
        }
        saved |= {"diff": "", "notice": ""}
        record = Record(task, round or 0, snapshot.Snapshot(), session, note=note)
        record.passing, record.failing = passing, failing
        try:
            with self._locked():
                if round != 0:
                    self._save_round(record, protect, saved)
                else:
                    record = records.read(self._path(task), 0) or self._save_start(record, protect)
        except CheckpointError as error:
            unknown = " Changes to protected files may have been missed." if protect else ""
            return saved | {"notice": printable(f"No checkpoint was saved. {error}{unknown}")}
        notice = f"{_left_out(record.files)} {saved['notice']}".strip()
        return saved | {"round": record.number, "notice": notice}

    def annotate(
        self,
        task: str,
        round: int,
        *,
        note: str = "",
        passing: int | None = None,
        failing: int | None = None,
    ) -> None:
        """Set how the checks went on a round. Does nothing if it is not saved, or cannot be."""
        with suppress(CheckpointError), self._locked():
            if record := records.read(self._path(task), round):
                record.note, record.passing, record.failing = note, passing, failing
                record.keep(self._path(task))

    def changes(self, task: str) -> dict[str, str]:
        """Each path that differs from the start, as "added", "modified" or "deleted"."""
        with self._locked():
            start = self._start(task)
            now, listing = snapshot.take(self.repository, start.files)
            changes = differences.kinds(self.repository, start.files, now)
            if hidden := set(differences.hidden(self.repository, listing, start)):
                hidden -= {*self.repository.names(start.files.tree), *start.files.skipped}
            return changes | dict.fromkeys(sorted(hidden), "added")

    def at_start(self, task: str, path: str) -> bytes | None:
        """A file's bytes, or a link's target. None if the start does not hold the path."""
        with self._locked():
            tree = self._start(task).files.tree
            found = self.repository.run("ls-tree", "-z", tree, "--", f":(literal){path}").split()
            if found[1:2] != [b"blob"]:
                return None
            return next(self.repository.blobs([found[2].decode()]))

    def patch(self, task: str, paths: Iterable[str]) -> str:
        """A unified diff of these paths from the start to now, cut short if it is long."""
        with self._locked():
            start = self._start(task).files
            now, _ = snapshot.take(self.repository, start)
            return differences.patch(self.repository, start, now, list(paths))

    def put_back(self, task: str, paths: Iterable[str], into: str | os.PathLike[str]) -> None:
        """Make these paths as they were at the start, in a scratch copy of the project."""
        wanted, copy = set(paths), Path(into)
        if outside := [path for path in wanted if {"", ".", ".."} & set(path.split("/"))]:
            raise CheckpointError(f"{one_line(outside[0])} is not a path in the project.")
        with self._locked():
            start = self._start(task).files
            if large := wanted & start.skipped.keys():
                raise CheckpointError(f"{one_line(min(large))} was too large to save at the start.")
            entries = self.repository.entries(start.tree, wanted)
            for path in wanted - entries.keys():
                with suppress(IsADirectoryError):
                    writing.delete(copy, path)
            blobs = self.repository.blobs([entry.blob for entry in entries.values()])
            for entry, data in zip(entries.values(), blobs, strict=True):
                writing.clear(copy, entry.path)
                mode = start.mode(entry.path, entry.mode & stat.S_IXUSR)
                writing.put(copy, entry, data, mode, start)

    def folder(self, task: str) -> Path:
        """A private folder for the task's other data, which is pruned with it."""
        path = self._path(task)
        for folder in (places.state_dir(), *reversed(path.parents[:3]), path):
            places.private_dir(folder)
        return path

    @contextmanager
    def timeline(self, session: str | None, *names: str) -> Iterator[Timeline]:
        """The latest task of the project or session, which stays as it is meanwhile."""
        if not self.repository.folder.exists():
            raise CheckpointError(f"{self.root} has no checkpoints.")
        with self._locked():
            undoing = any(name.lower().startswith(UNDO) for name in names)
            yield Timeline.latest(self.repository, session, undoing)

    def collect(self) -> None:
        """Delete the contents that only forgotten tasks held."""
        if self.repository.folder.exists():
            with self._locked():
                pruning.collect(self.repository)

    def _path(self, task: str) -> Path:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,200}", task):
            raise CheckpointError(f'"{one_line(task)}" is not the key of a task.')
        return self.repository.folder / "tasks" / task

    def _start(self, task: str) -> Record:
        if start := records.read(self._path(task), 0):
            return start
        raise CheckpointError(_NO_START)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self.repository.locked():
                yield
        except OSError as error:
            raise CheckpointError(f"{one_line(str(error), 200)}.") from error

    def _save_start(self, record: Record, protect: Sequence[str]) -> Record:
        record.files, listing = snapshot.take(self.repository)
        ignored = record.files.ignored = sorted(listing.ignored())
        record.protect = list(protect)
        record.unsaved = differences.digests(self.repository, listing, ignored, protect)
        self._keep(record)
        return record

    def _save_round(self, record: Record, protect: Sequence[str], saved: dict[str, Any]) -> None:
        repository, start = self.repository, self._start(record.task)
        now, listing = snapshot.take(repository, start.files)
        changes = differences.kinds(repository, start.files, now)
        if any(path.endswith(".gitignore") for path in changes):
            now.ignored = sorted(listing.ignored())
        record.files, record.at = now, time.time()
        record.summary = differences.summary(repository, start.files, now, len(changes))
        changed = sorted(changes, key=lambda path: (not is_test(path), path))[:_MOST_CHANGED]
        saved |= {"changed": list(map(printable, changed)), "summary": record.summary}
        if protect:
            found = {*changes, *self._unsaved_changes(listing, start, protect)}
            found_protected = differences.matching(repository, protect, sorted(found))
            protected = found_protected[:_MOST_PROTECTED]
            saved["protected"] = list(map(printable, protected))
            saved["diff"] = differences.patch(repository, start.files, now, protected)
            if late := [glob for glob in protect if glob not in start.protect]:
                saved["notice"] = (
                    f"{one_line(', '.join(late))} became protected after the start,"
                    " so a change there to an ignored file may have been missed."
                )
        if not record.number:
            last = records.read_all(self._path(record.task))[-1]
            same = (last.files.tree, last.files.skipped) == (now.tree, now.skipped)
            record.number = last.number + (not same)
            if same:
                return
        self._keep(record)

    def _keep(self, record: Record) -> None:
        folder = self.folder(record.task)
        record.keep(folder)
        if record.number and self.repository.imported < _SMALL_ROUND:
            return
        if not pruning.make_room(self.repository):
            record.drop(folder)
            pruning.collect(self.repository)
            raise CheckpointError(f"The last day's checkpoints fill their {pruning.CAP >> 20} MB.")

    def _unsaved_changes(self, listing: Listing, start: Record, protect: Sequence[str]) -> set[str]:
        """The ignored files that are protected and have changed."""
        ignored = {*start.files.ignored, *listing.ignored()}
        now = differences.digests(self.repository, listing, ignored, start.protect)
        changed = set(differences.between(start.unsaved, now))
        return (
            changed - self.repository.entries(start.files.tree, changed).keys()
            if changed
            else changed
        )


def _left_out(files: snapshot.Snapshot) -> str:
    if not files.skipped:
        return ""
    names = one_line(", ".join(sorted(files.skipped)[:5]), 200)
    limit = f"over {snapshot.LARGEST_FILE >> 20} MB or unreadable"
    return f"Checkpoints leave out {plural(len(files.skipped), 'file')} {limit}: {names}."
