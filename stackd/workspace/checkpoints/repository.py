"""stackd's own git repository for one project, on which no setting of the user's has an effect."""

import fcntl
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from stackd import paths
from stackd.errors import UserError
from stackd.text import one_line

_SECONDS = 120
_FILES = {
    # This outranks every .gitattributes, so bytes are stored as they are.
    "info/attributes": "* -text -filter -ident -working-tree-encoding !eol !diff\n",
    "config": "[core]\nrepositoryformatversion = 0\nprotectNTFS = false\nquotePath = false\n"
    "compression = 1\n",
    "HEAD": "ref: refs/heads/none\n",
}
_BATCH_BYTES = 32 * 2**20
LINK = 0o120000
EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
"""The tree with no files, which git always has."""


class CheckpointError(UserError):
    pass


class GitFailed(CheckpointError):
    pass


class Change(NamedTuple):
    """A path that differs between two trees. A mode is git's, and 0 where there is no file."""

    path: str
    old_mode: int
    mode: int
    blob: str


def git(
    folder: Path,
    *args: str,
    feed: bytes,
    env: dict[str, str],
    lock: int | None = None,
    seconds: int = _SECONDS,
) -> bytes:
    """Run git without the inherited GIT_ variables. It keeps `lock` held if we are killed."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=", *args],
            cwd=folder,
            env=inherited | env,
            input=feed,
            capture_output=True,
            timeout=seconds,
            pass_fds=() if lock is None else (lock,),
            start_new_session=True,  # Out of reach of Ctrl-C in the host's terminal.
        )
    except subprocess.TimeoutExpired:
        raise CheckpointError(f"git took more than {seconds} seconds.") from None
    # check-ignore exits with 1 when nothing matches.
    if done.returncode not in ((0, 1) if "check-ignore" in args else (0,)):
        if re.search(rb"No space left|Out of diskspace|quota exceeded", done.stderr):
            raise GitFailed("The disk that holds the checkpoints is full.")
        said = one_line(done.stderr.decode(errors="replace"), 200)
        raise GitFailed(f"git failed: {said.rstrip('.') or f'status {done.returncode}'}.")
    return done.stdout


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join(names: Iterable[str]) -> bytes:
    return os.fsencode("\0".join([*names, ""]))


def write(file: Path, data: bytes) -> None:
    """Replace a private file whole, or not at all."""
    draft = file.with_name(".draft")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
        stream.write(data)
    draft.replace(file)


class Repository:
    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self.git_dir = folder / "git"
        self.notes = self.git_dir / "notes"
        """What the next snapshot starts from. Without it, every file is read again."""
        self.imported = 0
        """The bytes stored since the lock was taken."""
        self._lock: int | None = None

    @contextmanager
    def locked(self, seconds: float = _SECONDS) -> Iterator[None]:
        """Make the repository if need be, and keep other processes and threads out of it."""
        for folder in (paths.state_dir(), self.folder.parent):
            paths.private_dir(folder)
        lock = os.open(self.folder.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o600)
        try:
            _wait_for(lock, seconds)
            self._lock, self.imported = lock, 0
            try:
                self._prepare()
                yield
            finally:
                self._lock = None
                # What git leaves when it fails must not keep a full disk full.
                for pattern in ("objects/pack/tmp_*", "fast_import_crash_*"):
                    for file in self.git_dir.glob(pattern):
                        file.unlink()
        finally:
            os.close(lock)

    def run(
        self, *args: str, feed: bytes = b"", tree: Path | None = None, index: str = "index"
    ) -> bytes:
        folder = tree or self.root
        env = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(folder), "LC_ALL": "C"}
        env["GIT_INDEX_FILE"] = str(self.git_dir / index)
        env |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(self.git_dir))
        env |= dict.fromkeys(("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"), "1")
        # Or glibc gives zlib's buffers back after each file, and a first save takes twice as long.
        env["MALLOC_TRIM_THRESHOLD_"] = str(2**24)
        try:
            return git(folder, *args, feed=feed, env=env, lock=self._lock)
        except GitFailed:
            # A crash may have damaged the index or the last tree, so the next save does without.
            self.notes.unlink(missing_ok=True)
            raise

    def edit(self, tree: str, gone: set[str], files: Iterable[tuple[str, int, bytes]]) -> str:
        """The tree without the paths `gone`, and then with each path, git mode and bytes."""
        commands, size = [b"D %b\n" % _quoted(path) for path in gone], 0
        for path, mode, data in files:
            commands += [b"M %o inline %b\ndata %d\n" % (mode, _quoted(path), len(data)), data]
            size += len(data)
            if size > _BATCH_BYTES:
                tree, commands, size = self._import(tree, commands), [], 0
        return self._import(tree, commands) if commands else tree

    def _import(self, tree: str, commands: list[bytes]) -> str:
        # fast-import builds a tree only for a commit, whose branch is then dropped.
        first = b"commit refs/heads/none\ncommitter stackd <> 0 +0000\ndata 0\n"
        if tree != EMPTY:
            first += b'M 040000 %b ""\n' % tree.encode()
        last = b'ls ""\n\nreset refs/heads/none\n\ndone\n'
        feed = b"".join([first, *commands, last])
        self.imported += len(feed)
        said = self.run("fast-import", "--quiet", "--done", "--depth=0", feed=feed).split()
        return EMPTY if said[0] == b"missing" else said[2].decode()

    def names(self, tree: str) -> list[str]:
        return split(self.run("ls-tree", "-r", "-z", "--name-only", tree))

    def entries(self, tree: str, wanted: set[str]) -> dict[str, Change]:
        """What the tree holds at these paths, as changes from nothing."""
        found = {}
        for record in split(self.run("ls-tree", "-r", "-z", tree)):
            about, _, path = record.partition("\t")
            if path in wanted:
                mode, _, blob = about.split()
                found[path] = Change(path, 0, int(mode, 8), blob)
        return found

    def compare(self, old: str, new: str) -> list[Change]:
        fields = split(self.run("diff-tree", "-r", "-z", old, new))
        return [
            Change(path, int(about[1:7], 8), int(about[8:14], 8), about.split()[3])
            for about, path in zip(fields[::2], fields[1::2], strict=True)
        ]

    def blobs(self, names: list[str]) -> Iterator[bytes]:
        """Each blob's bytes, read a few at a time to bound the memory."""
        for first in range(0, len(names), 32):
            batch = "".join(f"{name}\n" for name in names[first : first + 32])
            output, at = self.run("cat-file", "--batch", feed=batch.encode()), 0
            while at < len(output):
                begin = output.index(b"\n", at) + 1
                size = output[at:begin].split()[-1]
                if not size.isdigit():
                    raise CheckpointError(f"The checkpoints in {self.folder} are damaged.")
                at = begin + int(size) + 1
                yield output[begin : at - 1]

    def empty(self) -> None:
        """Delete all contents."""
        # First, so that the repository is made anew if we are killed.
        (self.git_dir / "HEAD").unlink()
        shutil.rmtree(self.git_dir / "objects")
        self._prepare()

    def _prepare(self) -> None:
        if not (self.git_dir / "HEAD").exists():
            paths.private_dir(self.folder)
            for name in ("", "objects", "refs", "info", "empty"):
                paths.private_dir(self.git_dir / name)
            for name, text in _FILES.items():
                write(self.git_dir / name, text.encode())
        # We hold the repository's lock, so this is left over from a process that died.
        (self.git_dir / "index.lock").unlink(missing_ok=True)


def _quoted(path: str) -> bytes:
    return b'"%b"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))


def _wait_for(lock: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise CheckpointError("Another process is using the checkpoints.") from None
            time.sleep(0.01)
