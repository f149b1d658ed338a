"""Each project's rules: from its policy files or, while one is broken, the last that loaded."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from stackd.config import layers, models, vocabulary
from stackd.errors import UserError
from stackd.policy.model import Policy
from stackd.redact import redact
from stackd.session.rules import Rules

log = logging.getLogger(__name__)

_KEPT = 32
_Stamp = tuple[int, ...]


@dataclass
class Current:
    rules: Rules
    problems: list[str]
    stamps: dict[Path, _Stamp]
    good: Policy | None
    """The last policy that loaded."""
    broken: bool

    def outdated(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self.stamps.items())


class Policies:
    def __init__(self) -> None:
        self.on_load: list[Callable[[], object]] = []
        """Called when files have been read: for the first time, or again after a change."""
        self._count = vocabulary.counter()
        self._user = self._load(None, None)
        self._projects: dict[str, Current] = {}

    @property
    def user(self) -> Policy:
        """The policy without any project's file."""
        return self._user.rules.policy

    def of(self, project: str, look: bool = False) -> Current:
        """With `look`, the files are examined now, in case no watch has reported a change."""
        current = self._projects.pop(project, None)
        if look and (current or self._user).outdated():
            self._refresh_user()
        if not project.startswith("/"):
            return self._user
        fresh = current is None or (look and current.outdated())
        if fresh or current is None:
            current = self._load(project, current)
        self._projects[project] = current
        if fresh:
            self._evict()
            self._announce()
        return current

    def rescan(self, force: bool = False) -> None:
        self._refresh_user(force)
        for project, current in list(self._projects.items()):
            if force or current.outdated():
                self._projects[project] = self._load(project, current)
                self._announce()

    def files(self) -> set[Path]:
        return {file for c in (self._user, *self._projects.values()) for file in c.stamps}

    def problems(self) -> list[str]:
        every = (self._user, *self._projects.values())
        return list(dict.fromkeys(problem for current in every for problem in current.problems))

    def _refresh_user(self, force: bool = False) -> None:
        if force or self._user.outdated():
            self._user = self._load(None, self._user)
            self._announce()

    def _announce(self) -> None:
        for listener in self.on_load:
            listener()

    def _evict(self) -> None:
        # A project whose file is broken stays, since its last good policy exists only in memory.
        spare = [p for p, c in self._projects.items() if not (c.broken and c.good)]
        for project in spare[:-_KEPT]:
            del self._projects[project]

    def _load(self, project: str | None, before: Current | None) -> Current:
        root = Path(project) if project else None
        # Stamped before they are read, so that a save in between is seen as a change.
        stamps = {f: _stamp(f) for f in (*layers.sources(root), *(before.stamps if before else ()))}
        good, broken = before.good if before else None, False
        untrusted = before.rules.untrusted if before else ()
        try:
            loaded = layers.load(root)
            policy = good = loaded.policy
            problems, untrusted = list(loaded.warnings), tuple(map(redact, loaded.untrusted))
            stamps = {file: stamps.get(file) or _stamp(file) for file in loaded.files}
        except UserError as error:
            broken = True
            policy = good or _without_auto(self.user if project else Policy())
            stays = "The last good policy stays in force."
            instead = "Until that is put right, no policy file can turn on auto."
            problems = [f"{error}\n{stays if good else instead}"]
        reader, model_problems = models.reader(policy)
        problems = [redact(problem) for problem in (*problems, *model_problems)]
        for problem in problems:
            log.warning("%s", problem)
        if before and before.rules.policy.revision != policy.revision:
            log.info("The policy of %s is now %s", project or "the user", policy.revision)
        return Current(
            Rules(policy, reader, self._count, untrusted), problems, stamps, good, broken
        )


def _without_auto(policy: Policy) -> Policy:
    auto = policy.autonomy.level == "auto"
    return policy.changed({"autonomy.level": "suggest"}) if auto else policy


def _stamp(file: Path) -> _Stamp:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError as error:
        return (error.errno or 0,)
    return status.st_ino, status.st_size, status.st_ctime_ns
