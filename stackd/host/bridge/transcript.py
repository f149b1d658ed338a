"""Following a file of JSON lines as the host writes it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stackd.host.bridge.mcp import Json


class Transcript:
    def __init__(self, path: str, from_start: bool = False) -> None:
        """Unless `from_start`, what the file holds now is passed over: it was counted before."""
        self.path = Path(path)
        self._offset = 0
        if not from_start:
            with suppress(OSError, ValueError):
                self._offset = self.path.stat().st_size

    def new(self) -> Iterator[Json]:
        """The objects on the whole lines that were added since the last call. It never raises."""
        with suppress(OSError, ValueError):
            if not self.path.is_file():
                return
            with self.path.open("rb") as file:
                # A file that has shrunk was rewritten, and holds nothing new.
                self._offset = file.seek(min(self._offset, file.seek(0, 2)))
                while (line := file.readline()).endswith(b"\n"):
                    self._offset += len(line)
                    try:
                        entry = json.loads(line)
                    except (ValueError, RecursionError):
                        continue
                    if isinstance(entry, dict):
                        yield entry
