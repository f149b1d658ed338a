"""A task's worktree: making it ready, reading the work in it, and starting a merge there."""

import json
import os
import re
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

from stackd import paths
from stackd.errors import UserError
from stackd.host.plan.git import Git, GitError, Repository, remove_folder
from stackd.plans import store
from stackd.policy.model import Policy
from stackd.redact import redact
from stackd.text import one_line, tail
from stackd.workspace import shell
from stackd.workspace.audit import remap
from stackd.workspace.walk import is_mirror

_INCLUDE = ".worktreeinclude"
# In a task's folder: the files that are in its worktree but are not its work.
_NOT_WORK = "not-work.json"
_COPIED = "copied"
_CACHE = re.compile(
    r"(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.coverage|\.DS_Store)(/|$)"
)
_PACKAGES = re.compile(r"(?:.*?/)??(?:node_modules|\.?venv)(?=/|$)")


class SetupFailed(UserError):
    pass


class Cancelled(Exception):
    """The run is ending."""


class Worktrees:
    def __init__(
        self,
        repository: Repository,
        plan_file: Path,
        policy: Policy,
        host_settings: Sequence[str],
        own_folder: Path,
        cancel: threading.Event,
    ) -> None:
        self._repository, self._policy, self._cancel = repository, policy, cancel
        self._plan_file, root = plan_file, repository.folder
        self.plan_path = str(plan_file.relative_to(root)) if root in plan_file.parents else ""
        """The plan's place in a worktree, if the repository holds it."""
        listing = [f"--exclude-from={root / _INCLUDE}"] if (root / _INCLUDE).is_file() else []
        self._included = self._untracked(listing)
        self._settings = self._untracked([f"--exclude={pattern}" for pattern in host_settings])
        self._hook = own_folder / "python"
        store.write(self._hook / "sitecustomize.py", Path(remap.__file__).read_text())

    def variables(self, folder: Path, task_id: str) -> dict[str, str]:
        """What the agent and the checks in this worktree get."""
        return {
            "STACKD_TASK": task_id,
            remap.CHECKOUT: str(self._repository.folder),
            remap.WORKTREE: str(folder),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self._hook), os.getenv("PYTHONPATH")])),
        }

    def command(self, check: str) -> str:
        """The check as the queue runs it. A `PYTHONPATH` of its own must not drop ours."""
        quotable = re.fullmatch(r"[\w/.@+-]+", str(self._hook))
        return (
            re.sub(r"(?<![\w$])PYTHONPATH=", rf"\g<0>{self._hook}:", check) if quotable else check
        )

    def make(self, folder: Path, commit: str, task_id: str, notes: Path) -> None:
        """`notes` is the task's own folder in the store."""
        git = self._repository.add_worktree(folder, "--detach", commit)
        git("reset", "--quiet", "--hard", env=self._repository.identity)
        copied = [*self._copy(self._settings, folder), *self.furnish(folder, task_id)]
        made = _differing(git) if self._policy.plan.setup else []
        stamps = {path: _stamp(folder / path) for path in made} | dict.fromkeys(copied, _COPIED)
        store.write(notes / _NOT_WORK, json.dumps(stamps))

    def furnish(self, folder: Path, task_id: str) -> list[str]:
        """Add what git does not hold. Gives the files that were copied."""
        copied = self._copy(self._included, folder)
        if command := self._policy.plan.setup.strip():
            seconds, env = self._policy.checks.timeout_seconds, self.variables(folder, task_id)
            ran = shell.run(command, folder, seconds, self._cancel, env=env)
            if ran["status"] == "aborted":
                raise Cancelled
            if ran["status"] != "passed":
                how = "timed out" if ran["status"] == "timeout" else "failed"
                output = tail(ran["problem"] or ran["output"], 2000)
                raise SetupFailed(redact(f"plan.setup, `{one_line(command)}`, {how}.\n{output}"))
        return copied

    def copy_plan(self, folder: Path) -> None:
        """The agent reads the plan as the user has it now."""
        path = self.plan_path
        if path and self._plan_file.is_file() and not _behind_a_link(folder, path):
            (folder / path).unlink(missing_ok=True)
            self._copy([path], folder)

    def snapshot(self, folder: Path, base: str, notes: Path) -> str:
        """The worktree's files as a commit on `base`, whatever the agent did with git."""
        git, index = self._repository.worktree(folder), notes / "index"
        env = {"GIT_INDEX_FILE": str(index)}
        for stale in (index, notes / "index.lock"):
            stale.unlink(missing_ok=True)
        # The copy knows which files are unchanged, so that they need not be read.
        if (own := self._repository.record_of(folder) / "index").exists():
            shutil.copy2(own, index)
        added = git.names("diff-index", "--cached", "--name-only", "--diff-filter=A", base, env=env)
        git("read-tree", "--reset", base, env=env)
        _watch_all(git, env)
        not_work = _stamps(notes / _NOT_WORK) | {self.plan_path: _COPIED}
        copies = {*self._included, *self._settings}
        new = git.names("ls-files", "--others", "--exclude-standard", env=env)
        # What the agent added to git by itself is work, even if git would ignore it.
        new = [
            p for p in dict.fromkeys([*new, *added]) if not (p in copies or _is_litter(folder, p))
        ]
        changed = [*git.names("ls-files", "--modified", env=env), *new]
        work = [p for p in changed if not_work.get(p) not in (_COPIED, _stamp(folder / p))]
        _refuse_inner_repositories(git, work)
        # One that is gone goes first, as a link or a file may stand in its folder's place.
        gone = {p for p in work if not os.path.lexists(folder / p) or _behind_a_link(folder, p)}
        _update(git, env, sorted(gone), "--force-remove")
        _update(git, env, [p for p in work if p not in gone], "--add", "--remove", "--replace")
        tree = git("write-tree", env=env)
        index.unlink()
        return self._repository.commit(tree, base, "The task's work, before its merge\n")

    def start_merge(self, folder: Path, work: str, tip: str) -> list[str]:
        """Leave the worktree in the middle of merging `tip` into `work`. Gives the conflicts."""
        git, identity = self._repository.worktree(folder), self._repository.identity
        git("update-ref", "--no-deref", "HEAD", work, env=identity)
        git("read-tree", "--reset", work)
        git("reset", "--quiet", "--hard", env=identity)
        # Git would refuse to write over these, which are left over or were made by the setup.
        for path in self._repository.changed(work, tip, "--diff-filter=A"):
            if (folder / path).is_file() and not _behind_a_link(folder, path):
                (folder / path).unlink()
        options = ("--no-commit", "--no-ff", "--no-verify-signatures", "--no-autostash")
        return conflicts(git, ("merge", *options, tip), identity)

    def base_of(self, folder: Path, known: str, tip: str) -> str:
        """The branch's commit that the files build on.

        It moves with a merge, and back if the agent calls that off or goes to an older commit.
        Judged against any other, the files would seem to undo the work of other tasks.
        """
        git = self._repository.worktree(folder)
        heads = list(filter(None, map(git.find, ("HEAD", "MERGE_HEAD"))))
        if heads == [known] or not (heads and git.succeeds("merge-base", tip, *heads)):
            return known
        found = git("merge-base", tip, *heads)
        rewound = git.contains(heads[0], known) and git.contains(known, found)
        return known if rewound else found

    def unlock(self, folder: Path) -> None:
        """Remove the locks that a killed git left."""
        for lock in self._repository.record_of(folder).glob("*.lock"):
            lock.unlink()

    def remove(self, folder: Path) -> None:
        remove_folder(checkpoints := paths.checkpoints_dir(folder))
        checkpoints.with_suffix(".lock").unlink(missing_ok=True)
        self._repository.remove_worktree(folder)

    def _untracked(self, patterns: list[str]) -> list[str]:
        command = "ls-files", "--others", "--ignored"
        return self._repository.names(*command, *patterns) if patterns else []

    def _copy(self, names: list[str], folder: Path) -> list[str]:
        copied = []
        for name in names:
            source, copy = self._repository.folder / name, folder / name
            if os.path.lexists(copy) or not os.path.lexists(source) or _behind_a_link(folder, name):
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            if name.endswith("/"):
                shutil.copytree(source, copy, symlinks=True)
            else:
                shutil.copy2(source, copy, follow_symlinks=False)
            copied.append(name)
        return copied


def conflicts(git: Git, command: tuple[str, ...], env: dict[str, str]) -> list[str]:
    """Run a command that merges, and give the paths that it could not."""
    try:
        git(*command, env=env)
    except GitError:
        if unmerged := git.names("ls-files", "--unmerged"):
            return list(dict.fromkeys(entry.partition("\t")[2] for entry in unmerged))
        raise
    return []


def _is_litter(folder: Path, path: str) -> bool:
    """Whether a tool left it, in a project whose .gitignore does not say so."""
    if found := _PACKAGES.match(path):
        place = folder / found[0]
        if place.name == "node_modules" or place.is_symlink() or (place / "pyvenv.cfg").exists():
            return True
    return is_mirror(path) or bool(_CACHE.search(path))


def _differing(git: Git) -> list[str]:
    return git.names("ls-files", "--modified", "--others", "--exclude-standard")


def _update(git: Git, env: dict[str, str], names: list[str], *flags: str) -> None:
    if listed := "".join(f"{name}\0" for name in names):
        git("update-index", *flags, "-z", "--stdin", input=listed, env=env)


def _watch_all(git: Git, env: dict[str, str]) -> None:
    """Git overlooks a file marked assume-unchanged or skip-worktree."""
    marked = [e[2:] for e in git.names("ls-files", "-v", env=env) if not e.startswith("H")]
    # A sparse checkout marks the files that it leaves out.
    present = [path for path in marked if os.path.lexists(git.folder / path)]
    for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
        _update(git, env, present, flag)


def _refuse_inner_repositories(git: Git, work: list[str]) -> None:
    """Their files would not land, and would go with the worktree."""
    inner = [path for path in work if os.path.lexists(git.folder / path / ".git")]
    if (git.folder / ".gitmodules").exists():
        entries = git.names("ls-files", "--stage")
        for path in (e.partition("\t")[2] for e in entries if e.startswith("160000")):
            module = git.folder / path
            if (module / ".git").exists() and Git(module)("status", "--porcelain"):
                inner.append(path)
    if inner:
        raise UserError(
            f"{git.folder / inner[0]} is a git repository of its own, so the work in it cannot"
            " land. Move that work out, or remove its .git."
        )


def _behind_a_link(folder: Path, path: str) -> bool:
    parent = (folder / path).parent
    return parent.resolve() != parent


def _stamp(file: Path) -> str:
    try:
        info = file.lstat()
    except OSError:
        return "absent"
    return f"{info.st_size} {info.st_mtime_ns}"


def _stamps(file: Path) -> dict[str, str]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
