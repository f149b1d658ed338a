"""Stores the project's files as a git tree. git's index remembers which need no second reading."""

import json
import os
import stat
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from stackd.workspace.checkpoints.listing import Listing, under
from stackd.workspace.checkpoints.repository import CheckpointError, Repository, join, split, write

LARGEST_FILE = 10 * 2**20
MOST_FILES = 200_000
MOST_BYTES = 500 * 2**20
# git compares whole seconds, so it can miss a second change to a file this soon after the first.
_RACY_NS = 1_100_000_000
# From this many files on, one pack is quicker and smaller than a file for each.
_PACKED = 200


@dataclass
class Snapshot:
    tree: str = ""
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
    try:
        return _take(repository, start)
    except CheckpointError:
        # git gives up if a file is deleted or cut short just as it reads it.
        if (repository.git_dir / "notes").exists():
            raise
        return _take(repository, start)


def _take(repository: Repository, start: Snapshot | None) -> tuple[Snapshot, Listing]:
    notes = repository.git_dir / "notes"
    if not notes.exists():
        (repository.git_dir / "index").unlink(missing_ok=True)
    with ThreadPoolExecutor() as pool:
        touched = pool.submit(repository.run, "diff-files", "-z", "--name-only")
        last, recent, known = _read_notes(notes)
        listing = Listing(repository, known)
        wanted = listing.files
        if start:
            wanted = _in_task(repository, start, last, known, wanted)
    if len(wanted) > MOST_FILES:
        raise CheckpointError(f"The project has more than {MOST_FILES:,} files.")
    stale = known.intersection([*split(touched.result()), *recent]) | (known - wanted)
    began = time.time_ns()
    now = Snapshot(last.tree, last.usual, {p: m for p, m in last.modes.items() if p not in stale})
    files = _look(repository.root, (wanted - known) | (stale & wanted), now)
    size = sum(info.st_size for info in files.values())
    if size > MOST_BYTES:
        raise CheckpointError(f"The project has more than {MOST_BYTES >> 20} MB to save.")
    if now.tree and not stale and not files:
        return now, listing
    _note_modes(repository.root, files, now, first=not known)
    # The notes describe the index, so a failure from here on starts both afresh.
    notes.unlink(missing_ok=True)
    now.tree = _store(repository, stale, sorted(files))
    recent = [path for path, info in files.items() if began - info.st_ctime_ns < _RACY_NS]
    known -= stale
    known.update(files)
    write(notes, join([json.dumps([vars(now), recent]), *known]))
    return now, listing


def _read_notes(notes: Path) -> tuple[Snapshot, list[str], set[str]]:
    """The last snapshot, its files that were changed just before it, and all its files."""
    try:
        head, *known = split(notes.read_bytes())
        last, recent = json.loads(head)
    except (FileNotFoundError, ValueError):
        return Snapshot(), [], set()
    return Snapshot(**last), recent, set(known)


def _in_task(
    repository: Repository, start: Snapshot, last: Snapshot, known: set[str], listed: set[str]
) -> set[str]:
    if last.tree:
        since = repository.compare(start.tree, last.tree)
        at_start = known - {change.path for change in since if not change.old_mode}
        at_start.update(change.path for change in since if change.old_mode)
    else:
        at_start = set(repository.names(start.tree))
    ignored = set(start.ignored)
    at_start.update(path for path in listed - at_start if not under(path, ignored))
    return at_start


def _look(root: Path, paths: set[str], now: Snapshot) -> dict[str, os.stat_result]:
    """Those of the paths that are files or links to store. Fills `now.skipped`."""

    @cache
    def real(folder: str) -> bool:
        return not folder or (real(folder.rpartition("/")[0]) and not (root / folder).is_symlink())

    files = {}
    for path in paths:
        file = f"{root}/{path}"
        try:
            info = os.lstat(file)
        except PermissionError:
            now.skipped[path] = "unreadable"
            continue
        except OSError:
            continue
        if not real(path.rpartition("/")[0]):
            continue
        if stat.S_ISLNK(info.st_mode):
            files[path] = info
        elif stat.S_ISREG(info.st_mode):
            if info.st_size <= LARGEST_FILE and os.access(file, os.R_OK):
                files[path] = info
            else:
                now.skipped[path] = stamp(info)
    return files


def _note_modes(root: Path, files: dict[str, os.stat_result], now: Snapshot, first: bool) -> None:
    modes = {path: info.st_mode for path, info in files.items() if stat.S_ISREG(info.st_mode)}
    if first and modes:
        now.usual = Counter(mode & 0o666 for mode in modes.values()).most_common(1)[0][0]
    parents = {path.rpartition("/")[0] for path in files}
    for folder in {str(up) for parent in parents for up in Path(parent, "_").parents} - {"."}:
        now.modes.pop(f"{folder}/", None)
        modes[f"{folder}/"] = (root / folder).stat().st_mode
    for path, mode in modes.items():
        if stat.S_IMODE(mode) != _usual(now.usual, mode & stat.S_IXUSR):
            now.modes[path] = stat.S_IMODE(mode)


def _usual(mode: int, executable: int) -> int:
    return mode | (mode & 0o444) >> 2 if executable else mode


def _store(repository: Repository, stale: set[str], files: list[str]) -> str:
    if stale:
        repository.run("update-index", "-z", "--force-remove", "--stdin", feed=join(stale))
    packed = ("-c", "core.bigFileThreshold=1") if len(files) >= _PACKED else ()
    repository.run(*packed, "update-index", "-z", "--add", "--stdin", feed=join(files))
    return repository.run("write-tree").decode().strip()
