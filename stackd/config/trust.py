"""Which project policy the user has read and accepted: one hash for each project."""

import hashlib
from pathlib import Path

from stackd import paths
from stackd.config import disk


def record(project: Path) -> Path:
    name = hashlib.sha256(bytes(project.resolve())).hexdigest()[:32]
    return paths.state_dir() / f"trusted-{name}"


def is_trusted(project: Path, content: bytes) -> bool:
    return disk.read(record(project), 1024) == _digest(content)


def grant(project: Path, content: bytes) -> None:
    """Takes the bytes that were shown, since the file may have changed while the user read."""
    paths.private_dir(paths.state_dir())
    disk.replace(record(project), _digest(content))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode() + b"\n"
