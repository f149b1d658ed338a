"""The user's repository, as a plan uses it: objects, one branch, and worktrees of stackd's own."""

import os
import shutil
import stat
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from stackd.errors import UserError
from stackd.text import one_line
from stackd.workspace.git import environment

# The user's hooks and helpers are for their own commands, and none may outlive ours.
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    "log.showSignature=false",
    "i18n.commitEncoding=utf-8",
)
_NOBODY = {"NAME": "stackd", "EMAIL": "stackd@localhost"}


class GitError(UserError):
    pass


class Git:
    """Runs git in one checkout."""

    def __init__(self, folder: Path, *options: str, holding: tuple[int, ...] = ()) -> None:
        """`holding` are locks for git to inherit, so that it can be waited for if we are killed."""
        self.folder, self.holding = folder, holding
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        self._command = ["git", "--no-optional-locks", *settings, *options]

    def __call__(self, *args: str, input: str = "", env: Mapping[str, str] | None = None) -> str:
        done = self._run(args, input, env)
        if done.returncode:
            cause = one_line((done.stderr or done.stdout).decode(errors="replace"), 600)
            raise GitError(f"`git {args[0]}` failed in {self.folder}: {cause}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def names(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The paths that a command lists."""
        return list(dict.fromkeys(self(args[0], "-z", *args[1:], env=env).split("\0")[:-1]))

    def succeeds(self, *args: str) -> bool:
        return self._run(args, "", None).returncode == 0

    def find(self, revision: str) -> str:
        """The object's id, or "" if there is none."""
        found = self._run(("rev-parse", "--quiet", "--verify", revision), "", None)
        return found.stdout.decode().strip()

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.succeeds("merge-base", "--is-ancestor", ancestor, commit)

    def _run(
        self, args: tuple[str, ...], input: str, env: Mapping[str, str] | None
    ) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [*self._command, *args],
            cwd=self.folder,
            env={**environment(), "GIT_TERMINAL_PROMPT": "0", **(env or {})},
            input=os.fsencode(input),
            capture_output=True,
            pass_fds=self.holding,
            start_new_session=True,  # Ctrl-C must not cut it short.
        )


class Repository(Git):
    def __init__(self, folder: Path) -> None:
        if shutil.which("git") is None:
            raise UserError("A plan needs git, and there is none on PATH.")
        try:
            root = Git(folder)("rev-parse", "--show-toplevel")
        except GitError as error:
            fix = "Each task works in a worktree, so run `git init` and commit first."
            raise UserError(f"{folder} is not a git repository. {fix}\n{error}") from None
        super().__init__(Path(root).resolve())
        self.common = (self.folder / self("rev-parse", "--git-common-dir")).resolve()
        # Git fails when it meets another worktree's record half written.
        self._records = threading.Lock()

    @cached_property
    def identity(self) -> dict[str, str]:
        """Variables that name stackd as the author, if git does not know the user."""
        unknown = [r for r in ("AUTHOR", "COMMITTER") if not self.succeeds("var", f"GIT_{r}_IDENT")]
        return {f"GIT_{role}_{part}": value for role in unknown for part, value in _NOBODY.items()}

    def commit(self, tree: str, parent: str, message: str) -> str:
        return self("commit-tree", tree, "-p", parent, input=message, env=self.identity)

    def changed(self, old: str, new: str, *options: str) -> list[str]:
        return self.names("diff-tree", "-r", "--name-only", "--no-renames", *options, old, new)

    def text(self, commit: str, path: str) -> str:
        """A file's content, or "" if the commit has no such file."""
        with suppress(GitError):
            return self("cat-file", "blob", f"{commit}:{path}")
        return ""

    def add_worktree(self, folder: Path, *what: str) -> Git:
        """A worktree with no files yet, in place of any that was there."""
        self.remove_worktree(folder)
        with self._records:
            self("worktree", "add", "--no-checkout", str(folder), *what)
        return self.worktree(folder)

    def worktree(self, folder: Path, *more: str) -> Git:
        """Named in full, so that whatever the agent did to its `.git`, git finds no other."""
        options = f"--git-dir={self.record_of(folder)}", f"--work-tree={folder}"
        return Git(folder, *options, *more, holding=self.holding)

    def record_of(self, folder: Path) -> Path:
        """Git's own folder for a worktree."""
        if not (found := self._records_of(folder)) or not folder.is_dir():
            raise GitError(f"{folder} is no longer a worktree of {self.folder}.")
        return found[0]

    def remove_worktree(self, folder: Path) -> None:
        """Also one that is half made. `git worktree prune` would touch the user's too."""
        remove_folder(folder)
        with self._records:
            for record in self._records_of(folder):
                remove_folder(record)

    def removed_at_exit(self, folder: Path) -> subprocess.Popen[bytes]:
        """Removes a worktree when this is closed, or when our process ends in any way."""
        return subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _; rm -rf -- "$@"', "sh", self.record_of(folder), folder],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=self.holding,
            start_new_session=True,
        )

    def _records_of(self, folder: Path) -> list[Path]:
        found = []
        for link in self.common.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                named = link.parent / os.fsdecode(link.read_bytes()).rstrip("\n")
                found += [link.parent] * (os.path.normpath(named) == str(folder / ".git"))
        return found


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Go's module cache, for one, makes its folders read-only.
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(stat.S_IRWXU)
        shutil.rmtree(folder)
