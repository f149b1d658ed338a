"""The checkouts of one git repository, read from git's own files: the daemon runs no git."""

import os
from pathlib import Path

from stackd.config import disk
from stackd.errors import UserError

_MOST = 200


def main_checkout(project: Path) -> Path | None:
    """For a `git worktree`, the checkout that holds the repository, unless that is bare."""
    repository = _repository(project)
    linked = repository != project / ".git" and repository.name == ".git"
    return repository.parent if linked else None


def others(project: Path) -> list[Path]:
    """The repository's other checkouts."""
    links = sorted(_repository(project).glob("worktrees/*/gitdir"))[:_MOST]
    found = [main_checkout(project), *(link.parent for link in map(_follow, links) if link)]
    return [checkout for checkout in found if checkout and checkout != project.resolve()]


def _repository(project: Path) -> Path:
    own = project / ".git"
    private = _follow(own) if own.is_file() else None
    # Any folder can claim to be a worktree, so the repository must list it too.
    if private and _follow(private / "gitdir") == own.resolve():
        return _follow(private / "commondir") or own
    return own


def _follow(file: Path) -> Path | None:
    """The path that one of git's one-line files names."""
    try:
        line = (disk.read(file, 8192) or b"").removeprefix(b"gitdir: ").rstrip(b"\r\n")
        return (file.parent / os.fsdecode(line)).resolve() if line else None
    except (UserError, ValueError, RuntimeError):
        return None
