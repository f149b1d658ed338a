"""A short value that is the same, in any process, when the project's files have the same content.

It is the sum of a hash for each file, so a change costs only the files that changed.
"""

import hashlib
import os
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from stackd.paths import is_work_tree
from stackd.workspace.content import ABSENT, Contents
from stackd.workspace.git import Repository
from stackd.workspace.testfiles import is_test
from stackd.workspace.walk import is_mirror, walk

_MOST_CHANGED = 200
_SOURCE = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".c", ".cpp", ".h", ".java", ".rb")

Snapshot = Mapping[str, str]
"""The content id of each path that differs from the base. Never changed once made."""


class Fingerprint:
    """Threads may share one."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.path.realpath(root)
        self.value: str | None = None
        """The result of the last look, which is None if that failed."""
        self.snapshot: Snapshot | None = None
        """The files, without the changes that checks have made."""
        self.actual: Snapshot = {}
        """The files as they are."""
        self._sum = 0
        # The committed files at the first scan, and how the commits of now differ from them.
        self._base: dict[str, str] = {}
        self._heads: dict[str, str] | None = None
        self._committed: Snapshot = {}
        self._repositories: dict[str, Repository] = {}
        self._edits = self._commands = 0
        # When an edit tool last wrote each path. These count even where git ignores them.
        self._written: dict[str, int] = {}
        # For each path that a check wrote: the content that it left, and the content before.
        self._leftovers: dict[str, tuple[str, str]] = {}
        self._contents = Contents(self.root)
        self._lock = threading.RLock()

    def scan(self) -> str | None:
        """Look at the whole project. None when that fails."""
        with self._lock, suppress(OSError, subprocess.SubprocessError):
            self.value = None
            return self._settle(self._look())
        return None

    def edited(self, paths: Iterable[str]) -> str | None:
        """Read only the files that an edit tool wrote, given relative to the root."""
        inside = {path for path in paths if not path.startswith("/") and not is_mirror(path)}
        with self._lock:
            self._edits += 1
            for path in inside:
                self._written[path] = self._edits
                self._leftovers.pop(path, None)
            if self.value is None:
                return self.scan()
            return self._settle(self._with(self.actual, self._contents.ids(inside)))

    def note_command(self) -> None:
        """Note that a step may have written anywhere."""
        self._commands += 1

    @contextmanager
    def ignoring_output(self) -> Iterator[None]:
        """Wrap a check, after a scan, so that files which it writes do not count as changes."""
        with self._lock:
            before, counted = self.actual, self.snapshot
            edits, commands = self._edits, self._commands
        yield
        with self._lock, suppress(OSError, subprocess.SubprocessError):
            self.value = None
            actual = self._look()
            # If another session was at work meanwhile, there is no telling whose a change is.
            if counted is not None and commands == self._commands:
                for path in self._differing(before, actual):
                    if self._written.get(path, 0) <= edits:
                        self._leftovers[path] = self._id(actual, path), self._id(counted, path)
            self._settle(actual)

    def changed_since(self, earlier: Snapshot | None) -> list[str]:
        """The paths that differ from an earlier `snapshot`, test files first, up to a bound."""
        if earlier is None or self.snapshot is None:
            return []
        paths = self._differing(earlier, self.snapshot)
        return sorted(paths, key=lambda path: (not is_test(path), path))[:_MOST_CHANGED]

    @property
    def actual_value(self) -> str:
        """The value with what checks left behind, as another process would find it."""
        with self._lock:
            return f"{(self._sum + self._change(self.snapshot or {}, self.actual)) % 2**64:016x}"

    def source_changed_since(self, earlier: Snapshot) -> bool:
        """Whether a file that is no check's output differs from an earlier `actual`."""
        return any(
            self._id(earlier, path) != ABSENT
            and (path in self._base or path in self._written or path.endswith(_SOURCE))
            for path in self._differing(earlier, self.actual)
        )

    def _look(self) -> Snapshot:
        Path(self.root).stat()  # A project that is gone is not an empty one.
        paths: set[str] = set()
        repositories: dict[str, Repository] = {}
        prefixes = [""]
        for prefix in prefixes:
            if repository := self._repository(prefix):
                files, inner = repository.look()
                repositories[prefix] = repository
                paths |= files
                prefixes += inner
            else:
                paths.update(walk(self.root, prefix))
        self._follow(repositories)
        trees = [repository.tree for repository in repositories.values()]
        paths.update(path for path in self._written if not any(path in tree for tree in trees))
        ids = self._contents.ids({path for path in paths if not is_mirror(path)})
        return self._with(self._committed, ids)

    def _repository(self, prefix: str) -> Repository | None:
        """The repository at `prefix`, or None if git cannot open one there."""
        folder = Path(self.root, prefix)
        if folder.is_symlink() or not is_work_tree(folder):
            return None
        with suppress(FileNotFoundError, subprocess.CalledProcessError):
            return self._repositories.get(prefix) or Repository(self.root, prefix)
        return None

    def _follow(self, repositories: dict[str, Repository]) -> None:
        """Take in the commits that are checked out, if they are new."""
        self._repositories = repositories
        self._contents.algorithm = repositories[""].algorithm if "" in repositories else "sha1"
        heads = {prefix: repository.head for prefix, repository in repositories.items()}
        if heads == self._heads:
            return
        files: dict[str, str] = {}
        for repository in repositories.values():
            files |= repository.tree
        if self._heads is None:
            self._base = files
            self._sum = sum(map(_term, files, files.values()))
        else:
            gone = dict.fromkeys(self._base.keys() - files.keys(), ABSENT)
            self._committed = self._with(gone, files)
        self._heads = heads

    def _settle(self, actual: Snapshot) -> str:
        put_back = {
            path: counts_as
            for path, (left, counts_as) in self._leftovers.items()
            if self._id(actual, path) == left
        }
        old, new = self.snapshot or {}, self._with(actual, put_back)
        self._sum += self._change(old, new)
        self.actual, self.snapshot = actual, new
        self.value = f"{self._sum % 2**64:016x}"
        return self.value

    def _change(self, old: Snapshot, new: Snapshot) -> int:
        return sum(
            _term(path, self._id(new, path)) - _term(path, self._id(old, path))
            for path in self._differing(old, new)
        )

    def _id(self, snapshot: Snapshot, path: str) -> str:
        return snapshot.get(path) or self._base.get(path, ABSENT)

    def _with(self, snapshot: Snapshot, ids: Mapping[str, str]) -> Snapshot:
        merged = dict(snapshot)
        for path, content in ids.items():
            if content == self._base.get(path, ABSENT):
                merged.pop(path, None)
            else:
                merged[path] = content
        return merged

    @staticmethod
    def _differing(one: Snapshot, other: Snapshot) -> set[str]:
        return {path for path, _ in one.items() ^ other.items()}


def _term(path: str, content: str) -> int:
    if content == ABSENT:
        return 0
    data = os.fsencode(f"{path}\0{content}")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
