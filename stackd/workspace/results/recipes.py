"""Reads the scripts and settings through which a check may reach its runner."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SCRIPT = re.compile(
    r"(?:GNUm|[Mm])akefile|[Jj]ustfile|Taskfile\.ya?ml|package\.json|tox\.ini|.*\.(?:mk|sh|bash)"
)
_SETTINGS = re.compile(r".*\.(?:ini|toml|cfg)")
_SCRIPT_FOLDERS = {"scripts", "script", "bin", "hack", "ci", ".ci", "tools"}
_FOREIGN = {".git", "node_modules", ".venv", "venv", ".tox", ".nox", "target", "vendor"}
_MOST_FOLDERS = 300
_MOST_FILES = 300
_MOST_BYTES = 200_000


class Recipes(NamedTuple):
    command: str
    scripts: str
    """The text of the command, and of the scripts that it may call."""
    sets_pythonpath: bool
    """Whether any settings hold pytest's option `pythonpath`."""


def read(command: str, root: str) -> Recipes:
    named = [Path(root, word) for word in re.findall(r"[\w./-]+", command)[:_MOST_FILES]]
    scripts = [path for path in named if path.suffix in ("", ".sh", ".mk", ".bash")]
    settings = [path for path in named if _SETTINGS.fullmatch(path.name)]
    for folder in [Path(root), *Path(root).parents, *named]:
        settings += [folder / n for n in ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")]
    # A plain `go test ./...` calls no script, whatever the project's Makefile says.
    direct = re.fullmatch(r"(?:cd \S+ && )?(?:go|cargo|node|pytest) [^;&|\n]*", command)
    for folder, name in _nearest(root):
        if _SETTINGS.fullmatch(name):
            settings.append(folder / name)
        if _SCRIPT.fullmatch(name) or (folder.name in _SCRIPT_FOLDERS and "." not in name):
            scripts.append(folder / name)
    called = "\n".join([command, *map(text, [] if direct else scripts[:_MOST_FILES])])
    return Recipes(command, called, any("pythonpath" in t for t in [called, *map(text, settings)]))


def text(path: Path) -> str:
    """The start of a regular file, or nothing."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_MOST_BYTES).decode(errors="replace")
    return ""


def _nearest(root: str) -> Iterator[tuple[Path, str]]:
    folders = deque([Path(root)])
    for _ in range(_MOST_FOLDERS):
        if not folders:
            return
        folder = folders.popleft()
        with suppress(OSError):
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
                if not entry.is_dir(follow_symlinks=False):
                    yield folder, entry.name
                elif entry.name not in _FOREIGN:
                    folders.append(folder / entry.name)
