"""The private folder through which `stackd run` and its host's workspace process talk."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

VARIABLE = "STACKD_RUN"
_RUN = "run.json"
_PASSED = "passed.json"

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


def set_passed(folder: Folder, commands: set[str]) -> None:
    file = Path(folder, _PASSED)
    if commands and commands == passed(folder):
        return
    # Removing comes first, so that a full disk loses passes and never keeps a stale one.
    file.unlink(missing_ok=True)
    if commands:
        with suppress(OSError):
            _replace(file, sorted(commands))


def _load(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None


def _replace(file: Path, value: object) -> None:
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(value))
    draft.replace(file)
