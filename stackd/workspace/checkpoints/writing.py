"""Writes and deletes files below a folder, never through a symbolic link."""

import errno
import os
import shutil
import stat
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stackd.workspace.checkpoints.repository import LINK, Change
from stackd.workspace.checkpoints.snapshot import Snapshot

DRAFT = ".stackd-restoring"
IN_THE_WAY = (errno.ENOTDIR, errno.ELOOP, errno.ENOTEMPTY, errno.EEXIST)
"""What `put` fails with at a file or link where it needs a folder, or at a folder with files."""
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def delete(root: Path, path: str, needed: Container[str] = ()) -> None:
    """Delete a file or link, and the folders that this leaves empty and are not `needed`."""
    with suppress(FileNotFoundError, NotADirectoryError), _parent(root, path) as (folder, name):
        os.unlink(name, dir_fd=folder)
    with suppress(OSError):
        while (path := path.rpartition("/")[0]) and path not in needed:
            with _parent(root, path) as (folder, name):
                os.rmdir(name, dir_fd=folder)


def clear(root: Path, path: str) -> None:
    """Delete whatever is at the path or stands in the way of it. Only for a scratch copy."""
    at = root
    for part in path.split("/"):
        at /= part
        if at.is_symlink() or not at.is_dir():
            at.unlink(missing_ok=True)
            return
    shutil.rmtree(at)


def put(root: Path, change: Change, data: bytes, mode: int, source: Snapshot) -> None:
    """Replace a file in one step, so that it is never half written."""
    with _parent(root, change.path, source) as (folder, name):
        with suppress(FileNotFoundError):
            os.unlink(DRAFT, dir_fd=folder)
        try:
            if change.mode == LINK:
                os.symlink(data, DRAFT, dir_fd=folder)
            else:
                draft = os.open(DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
                with os.fdopen(draft, "wb") as stream:
                    stream.write(data)
                    stream.flush()
                    os.fchmod(draft, mode)
            _remove_empty(folder, name)
            os.replace(DRAFT, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(DRAFT, dir_fd=folder)


def _remove_empty(parent: int, name: str) -> None:
    """If the name is a folder's, remove it and the folders in it. Fails at any file there."""
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
            for _, inner, _, folder in os.fwalk(name, topdown=False, dir_fd=parent):
                for each in inner:
                    os.rmdir(each, dir_fd=folder)
            os.rmdir(name, dir_fd=parent)


@contextmanager
def _parent(root: Path, path: str, source: Snapshot | None = None) -> Iterator[tuple[int, str]]:
    """The path's folder, opened, and its last name. With `source`, missing folders are made."""
    *parts, name = path.split("/")
    folder, prefix = os.open(root, os.O_RDONLY | os.O_DIRECTORY), ""
    try:
        for part in parts:
            prefix += f"{part}/"
            if source:
                with suppress(FileExistsError):
                    mode = source.mode(prefix, executable=True) | stat.S_IRWXU
                    os.mkdir(part, mode, dir_fd=folder)
            outer, folder = folder, os.open(part, _FOLDER, dir_fd=folder)
            os.close(outer)
        yield folder, name
    finally:
        os.close(folder)
