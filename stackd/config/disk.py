"""Reading a file that may be huge, a pipe or a folder, and replacing a file atomically."""

import os
import stat
import tempfile
from pathlib import Path

from stackd.errors import UserError


def read(path: Path, limit: int) -> bytes | None:
    """The file's bytes, or None when there is no such file."""
    try:
        # A named pipe in its place must not hang the daemon.
        with open(path, "rb", opener=lambda p, flags: os.open(p, flags | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise UserError(f"{path}: it is not an ordinary file.")
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UserError(f"{path}: it cannot be read ({error.strerror}).") from None
    if len(data) > limit:
        raise UserError(f"{path}: it is larger than the limit of {limit // 1024:,} KiB.")
    return data


def replace(path: Path, data: bytes) -> None:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
