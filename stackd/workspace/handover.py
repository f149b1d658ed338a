"""The private folder through which `stackd run` and its host's workspace process talk."""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

VARIABLE = "STACKD_RUN"
_RUN = "run.json"
_PASSED = "passed.json"
_FILES = "files.json"

Folder = str | os.PathLike[str]


def write(folder: Folder, project: Folder, run: dict[str, Any]) -> None:
    """Leave `run` for the next host that works in `project`."""
    _replace(Path(folder, _RUN), {"project": os.path.realpath(project), "run": run})


def read(folder: Folder, project: Folder) -> dict[str, Any] | None:
    """The run that was left for `project`, if there is one."""
    match _load(Path(folder, _RUN)):
        case {"project": named, "run": dict(run)} if named == os.path.realpath(project):
            return run
    return None


def passed(folder: Folder) -> set[str]:
    """The checks that passed in the host, with no change and no step that may write since."""
    return set(_load(Path(folder, _PASSED)) or ())


def files(folder: Folder) -> str | None:
    """The fingerprint after the last of those passes."""
    value: str | None = _load(Path(folder, _FILES))
    return value


class Passes:
    """The host's side of `passed`. With no folder, outside a `stackd run`, it writes nothing.

    The file is the only record, as a host may have a workspace process for each of its folders.
    """

    def __init__(self, folder: Folder | None) -> None:
        self.drops = 0
        """How often the passes were dropped."""
        self._folder = folder
        self._lock = threading.Lock()

    def drop(self) -> None:
        with self._lock:
            self.drops += 1
            if self._folder:
                Path(self._folder, _PASSED).unlink(missing_ok=True)

    def remove(self, command: str) -> None:
        with self._lock:
            self._set(command, passes=False)

    def add(self, command: str, drops: int, files: str) -> None:
        """Note a pass, unless the passes were dropped since `drops` was read."""
        with self._lock:
            if self._folder:
                with suppress(OSError):
                    _replace(Path(self._folder, _FILES), files)
            self._set(command, passes=drops == self.drops)

    def _set(self, command: str, passes: bool) -> None:
        if not self._folder:
            return
        commands, file = passed(self._folder), Path(self._folder, _PASSED)
        if (command in commands) != passes:
            # Removing comes first, so that a full disk loses passes and never keeps a stale one.
            file.unlink(missing_ok=True)
            with suppress(OSError):
                _replace(file, sorted(commands ^ {command}))


def _load(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None


def _replace(file: Path, value: object) -> None:
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(value))
    draft.replace(file)
