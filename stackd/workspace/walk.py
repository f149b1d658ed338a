"""Lists files where git cannot, and knows the paths that never count as work."""

import os
import re

_MOST_FILES = 20_000
_MOST_FOLDERS = 5000
# What tools leave behind as they run. It is not the agent's work, even where git would list it.
LITTER = (
    *(".git", ".hg", ".svn", "node_modules", "venv", ".venv", "__pycache__", ".pytest_cache"),
    *(".mypy_cache", ".ruff_cache", ".tox", ".hypothesis", ".cache", ".coverage", ".DS_Store"),
)
_LITTER = re.compile(rf"(^|/)({'|'.join(map(re.escape, LITTER))})(/|\Z)")


def is_litter(path: str) -> bool:
    return _LITTER.search(path) is not None


def is_mirror(path: str) -> bool:
    return path.startswith(".opencode/stack/") or path == ".opencode/stack"


def walk(root: str, prefix: str) -> list[str]:
    """The files under `prefix` ("" or "a/b/"), nearest first, in a fixed order, up to a bound."""
    files: list[str] = []
    folders = [prefix]
    for folder in folders:
        try:
            entries = sorted(os.scandir(f"{root}/{folder}"), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            path = folder + entry.name
            if is_litter(entry.name) or is_mirror(path):
                continue
            if not entry.is_dir(follow_symlinks=False):
                files.append(path)
            elif len(folders) < _MOST_FOLDERS:
                folders.append(f"{path}/")
            if len(files) >= _MOST_FILES:
                return files
    return files
