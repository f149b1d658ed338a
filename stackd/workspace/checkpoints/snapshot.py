"""Stores the project's files as a git tree: the last tree, with the files that may have changed.

git's index only says which files those are. Writing it takes as long as `git status`, so it is
written when many have changed, and the few that it does not cover are read each time.
"""

# Path objects would double the cost of looking at a file.
# ruff: noqa: PTH115, PTH123

import json
import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from stackd.workspace.checkpoints.listing import Listing, under
from stackd.workspace.checkpoints.repository import (
    EMPTY,
    LINK,
    CheckpointError,
    Repository,
    join,
    split,
    write,
)

LARGEST_FILE = 10 * 2**20
MOST_FILES = 200_000
MOST_BYTES = 500 * 2**20
_UNINDEXED_FILES = 200
_UNINDEXED_BYTES = 2**20
# git compares whole seconds, so it can miss a second change to a file this soon after the first.
_RACY_NS = 1_100_000_000
_REFUSED_BY_GIT = re.compile(r"(^|/)\.git(/|\Z)", re.IGNORECASE)


@dataclass
class Snapshot:
    tree: str = EMPTY
    usual: int = 0o644
    """The permissions of most files. git itself keeps only whether a file is executable."""
    modes: dict[str, int] = field(default_factory=dict)
    """Those of the other files, and of folders as "a/b/"."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Files too large or unreadable, each with a stamp that changes when it does."""
    ignored: list[str] = field(default_factory=list)
    """Listed for a round only if a .gitignore differs from the start's."""

    def mode(self, path: str, executable: int) -> int:
        return self.modes.get(path, _usual(self.usual, executable))

    @property
    def left_out(self) -> set[str]:
        return {*self.skipped, *self.ignored}


def stamp(info: os.stat_result) -> str:
    return f"{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


def take(repository: Repository, start: Snapshot | None = None) -> tuple[Snapshot, Listing]:
    """Store the files as they are now. Needs the repository's lock.

    What `start` holds stays in and what it ignored stays out, however .gitignore has changed.
    """
    began = time.time_ns()
    last, unindexed, known = _read_notes(repository)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(repository.run, "diff-files", "-z", "--name-only")
        listing = Listing(repository, known)
        new, gone = listing.new, known - listing.files
        if start:
            new, gone = _for_task(repository, start, last.tree, new, gone)
    if len(known) + len(new) - len(gone) > MOST_FILES:
        raise CheckpointError(f"The project has more than {MOST_FILES:,} files.")
    touched = split(asked.result())
    stale = gone | known.intersection([*touched, *unindexed])
    now = Snapshot(last.tree, last.usual, {p: m for p, m in last.modes.items() if p not in stale})
    files = _look(repository.root, new | (stale - gone), now)
    size = sum(info.st_size for info in files.values())
    if size > MOST_BYTES:
        raise CheckpointError(f"The project has more than {MOST_BYTES >> 20} MB to save.")

    indexed = False
    if len(files) + len(stale) > _UNINDEXED_FILES or size > _UNINDEXED_BYTES:
        indexed = _index(repository, stale.union(touched), list(files))
    now.tree = repository.edit(last.tree, stale, _read(repository.root, files))
    _note_modes(repository.root, files, now, first=not known)
    unindexed = [p for p, s in files.items() if not indexed or began - s.st_ctime_ns < _RACY_NS]
    known -= stale
    known.update(files)
    write(repository.notes, join([json.dumps([vars(now), unindexed]), *known]))
    return now, listing


def last_tree(repository: Repository) -> str:
    return _read_notes(repository)[0].tree


def _read_notes(repository: Repository) -> tuple[Snapshot, list[str], set[str]]:
    """The last snapshot, its files that the index does not cover, and all its files."""
    try:
        head, *known = split(repository.notes.read_bytes())
        last, unindexed = json.loads(head)
    except (FileNotFoundError, ValueError):
        (repository.git_dir / "index").unlink(missing_ok=True)
        return Snapshot(), [], set()
    return Snapshot(**last), unindexed, set(known)


def _for_task(
    repository: Repository, start: Snapshot, last: str, new: set[str], gone: set[str]
) -> tuple[set[str], set[str]]:
    """The paths to add to the last tree and to take from it, by what `start` held and ignored."""
    since = repository.compare(start.tree, last)
    added = {change.path for change in since if not change.old_mode} - start.skipped.keys()
    lost = {change.path for change in since if not change.mode}
    ignored = set(start.ignored)
    kept_out = {path for path in new | added if under(path, ignored)}
    return (new - kept_out) | lost | start.skipped.keys(), (gone | kept_out) & added


def _look(root: Path, paths: set[str], now: Snapshot) -> dict[str, os.stat_result]:
    """Those of the paths that are files or links to store. Fills `now.skipped`."""

    @cache
    def real(folder: str) -> bool:
        return not folder or (real(folder.rpartition("/")[0]) and not (root / folder).is_symlink())

    files = {}
    for path in sorted(paths):
        file = f"{root}/{path}"
        try:
            info = os.lstat(file)
        except PermissionError:
            now.skipped[path] = "unreadable"
            continue
        except OSError:
            continue
        link = stat.S_ISLNK(info.st_mode)
        if real(path.rpartition("/")[0]) and (link or stat.S_ISREG(info.st_mode)):
            readable = link or (info.st_size <= LARGEST_FILE and os.access(file, os.R_OK))
            if readable and not _REFUSED_BY_GIT.search(path):
                files[path] = info
            else:
                now.skipped[path] = stamp(info)
    return files


def _index(repository: Repository, stale: set[str], files: Sequence[str]) -> bool:
    """Record the files' timestamps before they are read, so that any later change shows."""
    # The index is now ahead of the notes, so a failure from here on starts both afresh.
    repository.notes.unlink(missing_ok=True)
    update = ("update-index", "-z", "--info-only", "--replace")
    # git gives up if a file is deleted just as it reads it.
    with suppress(CheckpointError):
        repository.run(*update, "--force-remove", "--stdin", feed=join(stale))
        repository.run(*update, "--add", "--stdin", feed=join(files))
        return True
    return False


def _read(root: Path, files: dict[str, os.stat_result]) -> Iterator[tuple[str, int, bytes]]:
    """Each file's path, git mode and bytes. Brings `files` up to date with what was read."""
    for path, info in list(files.items()):
        file = f"{root}/{path}"
        try:
            if stat.S_ISLNK(info.st_mode):
                mode, data = LINK, os.fsencode(os.readlink(file))
            else:
                with open(file, "rb", buffering=0) as stream:
                    data, files[path] = stream.read(), os.fstat(stream.fileno())
                mode = 0o100755 if files[path].st_mode & stat.S_IXUSR else 0o100644
        except FileNotFoundError:
            del files[path]
        else:
            yield path, mode, data


def _note_modes(root: Path, files: dict[str, os.stat_result], now: Snapshot, first: bool) -> None:
    modes = {path: info.st_mode for path, info in files.items() if stat.S_ISREG(info.st_mode)}
    if first and modes:
        now.usual = Counter(mode & 0o666 for mode in modes.values()).most_common(1)[0][0]
    parents = {path.rpartition("/")[0] for path in files}
    for folder in {str(up) for parent in parents for up in Path(parent, "_").parents} - {"."}:
        now.modes.pop(f"{folder}/", None)
        with suppress(FileNotFoundError):
            modes[f"{folder}/"] = (root / folder).stat().st_mode
    for path, mode in modes.items():
        if stat.S_IMODE(mode) != _usual(now.usual, mode & stat.S_IXUSR):
            now.modes[path] = stat.S_IMODE(mode)


def _usual(mode: int, executable: int) -> int:
    return mode | (mode & 0o444) >> 2 if executable else mode
