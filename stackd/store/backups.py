"""Copies of the Stack plugin's files, in the state folder, safe from `git clean`."""

import hashlib
import shutil
from pathlib import Path

from stackd import paths
from stackd.store.mirror_folder import FRAMES


def keep(project: str, files: dict[str, bytes | None]) -> Path:
    paths.private_dir(paths.state_dir())
    name = f"{Path(project).name[:40]}-{_digest(project)}-{_digest(files)}"
    target = paths.private_dir(paths.private_dir(_folder()) / name)
    paths.private_dir(target / FRAMES)
    for file, data in files.items():
        if data is not None:
            (target / file).write_bytes(data)
    return target


def of(project: str) -> list[Path]:
    return list(_folder().glob(f"*-{_digest(project)}-*"))


def forget(project: str) -> None:
    for backup in of(project):
        shutil.rmtree(backup)


def _folder() -> Path:
    return paths.state_dir() / "backups"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
