"""The project's files, as they were at the task's start and as they are now."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

_MOST_BYTES = 4 * 2**20


class Files:
    def __init__(
        self, root: str, changes: Mapping[str, str], at_start: Callable[[str], bytes | None]
    ) -> None:
        self.root = root
        self.changes = changes
        """Each path that differs from the start: "added", "modified" or "deleted"."""
        self._at_start = at_start
        self._before: dict[str, str] = {}

    def existed(self, path: str) -> bool:
        if path in self.changes:
            return self.changes[path] != "added"
        return os.path.isfile(f"{self.root}/{path}")  # noqa: PTH113 (never raises)

    def knows(self, path: str) -> bool:
        return path in self.changes or self.existed(path)

    def before(self, path: str) -> str:
        """The text at the start, or "" if there was none."""
        if path not in self.changes:
            return self.now(path)
        if path not in self._before:
            data = self._at_start(path) if self.existed(path) else None
            self._before[path] = (data or b"").decode(errors="surrogateescape")
        return self._before[path]

    def now(self, path: str) -> str:
        file = Path(self.root, path)
        try:
            if file.is_file() and file.stat().st_size <= _MOST_BYTES:
                return file.read_bytes().decode(errors="surrogateescape")
        except OSError:
            pass
        return ""
