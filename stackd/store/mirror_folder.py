"""Files in a project's `.opencode/stack/`, reached without following a symlink.

A repository decides what lies there. Each folder is opened once and then used by descriptor, so
nothing can be swapped for a link between a look and a write.
"""

import errno
import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from stackd import paths

STATE = "state.json"
FRAMES = "frames"
_DRAFT = ".draft"
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")


def file_name(frame_id: str) -> str:
    plain = _UNSAFE.sub("_", frame_id)
    if plain != frame_id:
        plain += "." + hashlib.sha256(frame_id.encode()).hexdigest()[:12]
    return f"{plain}.json"


@dataclass(frozen=True)
class Folder:
    path: Path
    descriptor: int

    @contextmanager
    def enter(self, name: str, create: bool = False) -> Iterator["Folder"]:
        if create and not self.has(name):
            os.mkdir(name, dir_fd=self.descriptor)
        try:
            flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
            descriptor = os.open(name, flags, dir_fd=self.descriptor)
        except OSError as error:
            if error.errno not in (errno.ELOOP, errno.ENOTDIR):
                raise
            raise NotADirectoryError(f"{self.path / name} is a link or a file") from None
        try:
            yield Folder(self.path / name, descriptor)
        finally:
            os.close(descriptor)

    def has(self, name: str) -> bool:
        try:
            os.lstat(name, dir_fd=self.descriptor)
        except FileNotFoundError:
            return False
        return True

    def version(self, name: str) -> tuple[int, ...] | None:
        """Changes whenever the file does. None if there is no such file."""
        try:
            found = os.lstat(name, dir_fd=self.descriptor)
        except FileNotFoundError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def json_files(self) -> list[str]:
        return sorted(n for n in os.listdir(self.descriptor) if n.endswith(".json"))  # noqa: PTH208

    def read(self, name: str, limit: int) -> bytes | None:
        """Up to `limit` bytes of an ordinary file, and None for anything else."""
        if not stat.S_ISREG(os.lstat(name, dir_fd=self.descriptor).st_mode):
            return None
        with open(name, "rb", opener=self._open) as file:
            return file.read(min(limit, os.fstat(file.fileno()).st_size))

    def write(self, name: str, pieces: Iterable[bytes | memoryview]) -> None:
        self.remove(_DRAFT)
        try:
            with open(_DRAFT, "xb", opener=self._open) as file:
                file.writelines(pieces)
            os.replace(_DRAFT, name, src_dir_fd=self.descriptor, dst_dir_fd=self.descriptor)
        except BaseException:
            self.remove(_DRAFT)
            raise

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=self.descriptor)

    def _open(self, name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=self.descriptor)


@contextmanager
def opened(project: str, create: bool = False) -> Iterator[Folder]:
    """The project's mirror folder. The project itself is never created."""
    with ExitStack() as stack:
        folder = Folder(Path(project), os.open(project, os.O_RDONLY | os.O_DIRECTORY))
        stack.callback(os.close, folder.descriptor)
        for name in paths.mirror_dir(Path()).parts:
            folder = stack.enter_context(folder.enter(name, create))
        yield folder


def holds_state(project: str) -> bool | None:
    """Whether there is a state file or a frame's file; None when that cannot be known."""
    try:
        with opened(project) as folder:
            if folder.has(STATE):
                return True
            with folder.enter(FRAMES) as frames:
                return bool(frames.json_files())
    except FileNotFoundError:
        return False if Path(project).is_dir() else None
    except OSError:
        return None
