"""Finds a checkpoint by the name that a person gives it, and puts its files back."""

import json
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from stackd.text import one_line
from stackd.workspace.checkpoints import differences, records, snapshot, writing
from stackd.workspace.checkpoints.listing import under
from stackd.workspace.checkpoints.records import Record
from stackd.workspace.checkpoints.repository import LINK, Change, CheckpointError, Repository, write
from stackd.workspace.checkpoints.snapshot import Snapshot

UNDO = "before-restore"


@dataclass
class Restored:
    written: int = 0
    deleted: int = 0
    undo: str = ""
    """The name of the checkpoint that holds what was replaced. Empty if nothing was."""
    halfway: str = ""
    """If an earlier restore was cut short, the name of the one that holds the files since."""
    left: list[str] = field(default_factory=list)
    """Paths that were left alone, as they or what is in their way are in no checkpoint."""
    failed: dict[str, str] = field(default_factory=dict)


class Timeline:
    """One task's rounds, and what its restores replaced. Needs the repository's lock."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self._folder = repository, folder / "replaced"
        self.rounds = records.read_all(folder)
        self.replaced = records.read_all(self._folder)
        file = self._folder / "marks"
        marks: list[int] = json.loads(file.read_bytes()) if file.exists() else [0, 0]
        # The numbers of `before-restore`, and of what an unfinished restore saved first.
        self._undo, self._unfinished = marks

    @classmethod
    def latest(cls, repository: Repository, session: str | None, undoing: bool) -> "Timeline":
        """The task that was saved last or, when `undoing`, restored last."""
        tasks = [cls(repository, folder) for folder in repository.folder.glob("tasks/*")]
        tasks = [task for task in tasks if task.rounds and task.rounds[0].number == 0]
        tasks = [t for t in tasks if session is None or session in {r.session for r in t.rounds}]
        if undoing and (restored := [task for task in tasks if task.replaced]):
            return max(restored, key=lambda task: task.replaced[-1].at)
        if not tasks:
            whose = "" if session is None else f' of a session "{one_line(session)}"'
            raise CheckpointError(f"{repository.root} has no checkpoints{whose}.")
        return max(tasks, key=lambda task: max(each.at for each in task.rounds))

    def names(self) -> dict[str, Record]:
        """Each checkpoint by each of its names."""
        named = {str(each.number): each for each in self.rounds} | {"start": self.rounds[0]}
        if best := records.best(self.rounds):
            named["best"] = best
        named |= {f"{UNDO}-{each.number}": each for each in self.replaced}
        if undo := named.get(f"{UNDO}-{self._undo}"):
            named[UNDO] = undo
        return named

    def find(self, name: str) -> Record:
        named = self.names()
        if record := named.get(name.lower()):
            return record
        why = {"best": " No round has a count of failing tests.", UNDO: " Nothing was restored."}
        known = ", ".join(other for other in named if other != "0")
        raise CheckpointError(
            f'The task has no checkpoint "{one_line(name)}".{why.get(name, "")} It has: {known}.'
        )

    def now(self) -> Snapshot:
        now, listing = snapshot.take(self._repository, self.rounds[0].files)
        now.ignored = sorted(listing.ignored())
        return now

    def restore(self, name: str) -> Restored:
        target, now, done = self.find(name), self.now(), Restored()
        changes = self._plan(now, target, done)
        first = self._unfinished
        if changes:
            saved = self._save_before_restore(now, name)
            done.halfway = f"{UNDO}-{saved}" if first else ""
            first = first or saved
            # Until an undo is finished, `before-restore` names its target, so it can be run again.
            self._mark(self._undo if name.lower() == UNDO else first, first)
            self._write(changes, target, now, done)
            undone = target in self.replaced and target.number == first
            first = saved if undone else first
        if first and not done.failed:
            self._mark(first, 0)
        if first:
            done.undo = UNDO if first == self._undo else f"{UNDO}-{first}"
        return done

    def _plan(self, now: Snapshot, target: Record, done: Restored) -> list[Change]:
        files, root = target.files, self._repository.root
        spared = files.left_out.union(
            *(each.files.ignored for each in self.replaced if each.number == self._unfinished)
        )
        changes = []
        for change in self._repository.compare(now.tree, files.tree):
            if change.mode:
                file = root / change.path
                unsaved = os.path.lexists(file) and (file.is_symlink() or not file.is_dir())
                # Behind a link that is about to go, the path means another file.
                spare = not change.old_mode and unsaved and file.parent.resolve() == file.parent
            else:
                spare = under(change.path, spared)
            if spare:
                done.left.append(change.path)
            else:
                changes.append(change)
        done.left += differences.between(now.skipped, files.skipped).keys() - set(done.left)
        return changes + self._rewrites(now, target, changes, set(done.left))

    def _rewrites(
        self, now: Snapshot, target: Record, changes: list[Change], left: set[str]
    ) -> list[Change]:
        """The files that must be written although both trees hold them alike."""
        tree = target.files.tree
        # Where names ignore case, as on macOS, deleting "a" also deletes "A".
        deleted = {change.path.casefold() for change in changes if not change.mode}
        twins = {path for path in self._repository.names(tree) if path.casefold() in deleted}
        paths = {*twins, *now.modes, *target.files.modes} - left - {c.path for c in changes}
        entries = self._repository.entries(tree, paths).values()
        return [
            same
            for same in (entry._replace(old_mode=entry.mode) for entry in entries)
            if same.path in twins
            or self._mode(same, target, now) != now.mode(same.path, same.mode & stat.S_IXUSR)
        ]

    def _mode(self, change: Change, target: Record, now: Snapshot) -> int:
        """The saved permissions. Only an undo opens a file to more people than it is open to."""
        mode = target.files.mode(change.path, change.mode & stat.S_IXUSR)
        if change.old_mode in (0, LINK) or target in self.replaced:
            return mode
        current = now.mode(change.path, change.old_mode & stat.S_IXUSR)
        return mode & (0o7700 | current | (current & 0o044) >> 2)

    def _write(self, changes: list[Change], target: Record, now: Snapshot, done: Restored) -> None:
        root = self._repository.root
        needed = {str(up) for c in changes if c.mode for up in Path(c.path).parents}
        # Last, so that a restore that is cut short has not changed which files are ignored.
        rules = [change for change in changes if change.path.rpartition("/")[2] == ".gitignore"]
        folders = {change.path for change in changes if change.mode}
        rules = [c for c in rules if folders.isdisjoint(map(str, Path(c.path).parents))]
        for part in ([change for change in changes if change not in rules], rules):
            blobs = self._repository.blobs([change.blob for change in part if change.mode])
            for change in sorted(part, key=lambda change: bool(change.mode)):
                try:
                    if change.mode:
                        mode = self._mode(change, target, now)
                        writing.put(root, change, next(blobs), mode, target.files)
                        done.written += 1
                    else:
                        writing.delete(root, change.path, needed)
                        done.deleted += 1
                except OSError as error:
                    if error.errno in writing.IN_THE_WAY:
                        done.left.append(change.path)
                    else:
                        done.failed[change.path] = error.strerror or str(error)

    def _save_before_restore(self, now: Snapshot, name: str) -> int:
        start = self.rounds[0]
        number = max((each.number for each in self.replaced), default=0) + 1
        record = Record(start.task, number, now, note=f"replaced by restore {name}")
        count = len(differences.kinds(self._repository, start.files, now))
        record.summary = differences.summary(self._repository, start.files, now, count)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        record.keep(self._folder)
        # The task's age decides when it is pruned.
        os.utime(self._folder.parent)
        return number

    def _mark(self, undo: int, unfinished: int) -> None:
        write(self._folder / "marks", json.dumps([undo, unfinished]).encode())
        self._undo, self._unfinished = undo, unfinished
