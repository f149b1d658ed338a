"""The result branch: whether it is this plan's, what has landed on it, and moving it."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from stackd.errors import UserError
from stackd.host.plan.git import GitError, Repository
from stackd.plans.plan import Task
from stackd.text import one_line

_PLAN, _BRANCH, _TASK, _PROOF = "Stackd-Plan", "Stackd-Branch", "Stackd-Task", "Proof"


class Landed(NamedTuple):
    commit: str
    title: str
    proof: str


def default_name(file: Path) -> str:
    """From the file's stem, less what git forbids in a name."""
    name = re.sub(r"[\x00-\x20\x7f~^:?*\[\\]+|\.{2,}|@\{", "-", file.stem.lower()[:60])
    return f"stackd/{name.removesuffix('.lock').strip('.-') or 'plan'}"


class Branch:
    def __init__(self, repository: Repository, name: str, file: Path) -> None:
        self.name, self._git, self._ref = name, repository, f"refs/heads/{name}"
        allowed = repository.succeeds("check-ref-format", self._ref)
        if not allowed or name.startswith("-") or name == "HEAD":
            raise UserError(f'"{one_line(name)}" cannot be the name of a branch.')
        inside = file.is_relative_to(repository.folder)
        self._plan = one_line(str(file.relative_to(repository.folder) if inside else file), 1000)
        self._mark = f"stackd plan: {self._plan}"

    def tip(self) -> str:
        """Its commit, or "" if it does not exist. Raises UserError if it is someone else's."""
        if not (tip := self._git.find(self._ref)):
            return ""
        moves = self._git("log", "--walk-reflogs", "--format=%gs", self._ref, "--").split("\n")
        # A clone has no reflog.
        if self._mark not in moves and not self.landed(f"{tip}^!"):
            raise UserError(
                f"The branch {self.name} exists, and stackd did not make it for this plan. "
                "Name another with --branch."
            )
        return tip

    def landed(self, commits: str, disowned: Collection[str] = ()) -> dict[str, Landed]:
        """The plan's tasks among these commits, by key."""
        found = {}
        for entry in self._git.names("log", "--format=%H%n%B", f"--grep=^{_TASK}: ", commits, "--"):
            commit, title, *lines = entry.split("\n")
            said = dict(line.split(": ", 1) for line in lines if ": " in line)
            if (said.get(_PLAN), said.get(_BRANCH)) == (
                self._plan,
                self.name,
            ) and commit not in disowned:
                proof = said.get(_PROOF, "").partition(" ")[0]
                found[said.get(_TASK, "")] = Landed(commit, title, proof)
        return found

    def message(self, task: Task, proof: str, lines: list[str]) -> str:
        """Of a task's commit. Every part is one line, so none can pass for a trailer."""
        body = "\n".join(f"- {one_line(line, 1000)}" for line in lines)
        trailers = f"{_PLAN}: {self._plan}\n{_BRANCH}: {self.name}\n{_TASK}: {task.key}"
        return f"{task.title}\n\n{_PROOF}: {proof}\n\n{body}\n\n{trailers}\n"

    def refuse_if_checked_out(self, ours: Path) -> None:
        """Moving it would change what `git status` shows there."""
        for entry in self._git("worktree", "list", "--porcelain").split("\n\n"):
            place, *about = entry.removeprefix("worktree ").split("\n")
            if f"branch {self._ref}" in about and Path(place) != ours:
                raise UserError(
                    f"The branch {self.name} is checked out in {place}, so stackd cannot move it. "
                    "Switch to another there."
                )

    def move(self, old: str, new: str) -> None:
        """With "" for `old`, create it."""
        command = "update-ref", "--create-reflog", "-m", self._mark, self._ref, new, old
        try:
            self._git(*command, env=self._git.identity)
        except GitError as error:
            if old and self._git.find(self._ref) != old:
                raise UserError(f"Something else moved the branch {self.name}.") from None
            fix = "" if old else " Name another with --branch."
            raise UserError(f"The branch {self.name} cannot be written.{fix}\n{error}") from None

    def unlock(self) -> None:
        """Remove the lock that a killed git left on it."""
        lock = self._git.common / f"{self._ref}.lock"
        if lock.exists():
            lock.unlink()
