"""Which project policy the user has read and accepted: one hash for each checkout."""

import hashlib
from pathlib import Path

from stackd import paths
from stackd.config import disk, worktrees
from stackd.errors import UserError


def record(project: Path) -> Path:
    name = hashlib.sha256(bytes(project.resolve())).hexdigest()[:32]
    return paths.state_dir() / f"trusted-{name}"


def records(project: Path) -> list[Path]:
    """Trust is by repository, so a file that was accepted in one worktree holds in all."""
    return [record(checkout) for checkout in (project, *worktrees.others(project))]


def is_trusted(project: Path, content: bytes) -> bool:
    return any(_stored_digest(file) == _digest(content) for file in records(project))


def _stored_digest(file: Path) -> bytes | None:
    try:
        return disk.read(file, 1024)
    except UserError:
        return None  # A damaged record trusts nothing, and `stackd trust` replaces it.


def grant(project: Path, content: bytes) -> None:
    """Trust the bytes that were shown, since the file may have changed while the user read."""
    paths.private_dir(paths.state_dir())
    disk.replace(record(project), _digest(content))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode() + b"\n"
