"""Asks git which files may differ from the last commit. Never writes to a repository."""

import os
import re
import stat
import subprocess
from pathlib import Path

from stackd.workspace.walk import is_litter, is_mirror

_TIMEOUT_S = 20
# The fields before the path, in each kind of `git status --porcelain=v2` record.
_FIELDS = {"1": 8, "u": 10, "?": 1}
# A git hook exports these, and they would point git at another repository or index.
_REDIRECTS = re.compile(
    r"GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|PREFIX|NAMESPACE)"
)
_OPTIONS = (
    "--no-optional-locks",  # Or the agent's own git command could fail on our lock.
    *("-c", "core.fsmonitor="),
    *("-c", "core.trustctime=true"),
    *("-c", "core.checkStat=default"),
)
# "dirty" keeps git out of submodules, as each is asked by itself.
_STATUS = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
_SUBMODULES = "--ignore-submodules=dirty"


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _REDIRECTS.fullmatch(name)}


class Repository:
    """The work tree at `prefix` ("" or "a/b/") in a project. Paths are the project's."""

    def __init__(self, root: str, prefix: str) -> None:
        self._folder, self._prefix = Path(root, prefix), prefix
        found = self._git("rev-parse", "--show-object-format", "--git-dir")
        self.algorithm, _, git_dir = found.removesuffix("\n").partition("\n")
        self._index = self._folder / git_dir / "index"
        # Where every file looks executable, as on a Windows drive, git would list them all.
        has_modes = not (self._folder / git_dir / "HEAD").stat().st_mode & stat.S_IXUSR
        self._modes = ("-c", "core.fileMode=true") if has_modes else ()
        self._index_stamp: tuple[int, ...] = ()
        self._unwatched: set[str] = set()
        self._submodules: set[str] = set()
        self.head = ""
        self.tree: dict[str, str] = {}
        """The mode and blob id of each file in the commit `head`."""

    def look(self) -> tuple[set[str], set[str]]:
        """Update `tree`. Give the files that may differ from it, and the repositories inside."""
        head, files, inner = "", set(), set()
        for record in self._git(*self._modes, "status", *_STATUS, _SUBMODULES).split("\0"):
            if record.startswith("# branch.oid ") and not record.endswith("(initial)"):
                head = record.split()[2]
            elif fields := _FIELDS.get(record[:1]):
                *about, name = record.split(" ", fields)
                if about == ["?"] and is_litter(name):
                    continue
                path = self._prefix + name.removesuffix("/")
                files.add(path)
                if name.endswith("/") or "160000" in about:
                    inner.add(f"{path}/")
        if head != self.head:
            self._read_tree(head)
        return files | self._unwatched_files(), inner | self._submodules

    def _read_tree(self, head: str) -> None:
        tree, submodules = {}, set()
        records = self._git("ls-tree", "-r", "-z", head).split("\0")[:-1] if head else []
        for record in records:
            about, _, name = record.partition("\t")
            path = self._prefix + name
            if about.startswith("160000"):
                submodules.add(f"{path}/")
            elif not is_mirror(path):
                tree[path] = about.replace(" blob", "")
        self.head, self.tree, self._submodules = head, tree, submodules

    def _unwatched_files(self) -> set[str]:
        """The files marked assume-unchanged or skip-worktree, which `git status` never lists."""
        if not self._index.exists():
            return set()
        info = self._index.stat()
        stamp = info.st_ino, info.st_size, info.st_mtime_ns
        if stamp != self._index_stamp:
            marked = re.findall(r"\0([a-zS]) ([^\0]+)", "\0" + self._git("ls-files", "-v", "-z"))
            # A sparse checkout marks the files that it leaves out.
            self._unwatched = {
                self._prefix + name
                for mark, name in marked
                if mark not in "sS" or os.path.lexists(f"{self._folder}/{name}")
            }
            self._index_stamp = stamp
        return self._unwatched

    def _git(self, *args: str) -> str:
        done = subprocess.run(
            ["git", *_OPTIONS, *args],
            cwd=self._folder,
            env=environment() | {"GIT_CEILING_DIRECTORIES": str(self._folder.parent)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
            check=True,
            start_new_session=True,  # Out of reach of Ctrl-C in the host's terminal.
        )
        return os.fsdecode(done.stdout)
