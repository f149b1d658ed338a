"""Adding stackd to Codex's hooks.json and config.toml, and taking it out again."""

import codecs
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from stackd import paths
from stackd.config import disk
from stackd.errors import UserError
from stackd.host import gitignore
from stackd.host.bridge import commands
from stackd.host.bridge.jsonfile import File
from stackd.host.codex import wiring
from stackd.host.codex.config import Config

_SERVER = ("mcp_servers", commands.SERVER)
_APPROVALS = ("hooks", "state")
Position = tuple[str, int, int]
"""A handler's event, group and place in that. Codex keeps its approval under these."""


def user_folder() -> Path:
    return _as_named().resolve()


def _as_named() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


class Place:
    """An install for one project or, with None, for the user."""

    def __init__(self, project: Path | None) -> None:
        self.folder = project / ".codex" if project else user_folder()
        self.in_project = self.folder.resolve() != user_folder()
        self.hooks = self.folder / "hooks.json"
        self._groups = wiring.groups("project" if self.in_project else "user")
        # It lists what was there and empty before the install, and so must stay after it.
        name = hashlib.sha256(bytes(self.folder)).hexdigest()[:16]
        self._receipt = paths.state_dir() / f"codex-{name}.json"

    @property
    def installed(self) -> bool:
        """A file that cannot be read is `doctor`'s to report."""
        with suppress(UserError):
            return _is_ours(Config(self.folder).table(_SERVER)) or any(_ours(File(self.hooks)))
        with suppress(OSError):
            return f'"{commands.SERVER}"'.encode() in self.hooks.read_bytes()
        return False

    @property
    def current(self) -> bool:
        server = Config(self.folder).table(_SERVER) or {}
        return self._has_current_hooks(File(self.hooks)) and server == server | wiring.server()

    @property
    def shared(self) -> bool:
        """The user has hooks of their own in the file."""
        return not all(commands.is_ours(handler) for _, handler in _handlers(File(self.hooks)))

    @property
    def shares_a_file(self) -> bool:
        """The user has settings of their own in either file, so git must go on seeing both."""
        config = Config(self.folder)
        if _is_ours(config.table(_SERVER)):
            config.remove(_SERVER)
        return self.shared or bool(config.table(()))

    def write(self) -> None:
        file, config, empties = File(self.hooks), Config(self.folder), self._empties()
        approvals = Config(user_folder()) if self.in_project else config
        if file.text is not None and self.hooks.read_bytes().startswith(codecs.BOM_UTF8):
            raise UserError(
                f"{self.hooks}, line 1: Codex ignores this file for its byte order mark. "
                "Save it as UTF-8 without one. stackd has changed nothing."
            )
        own = config.table(_SERVER)
        if own is None:
            found = [self.folder] * self.folder.is_dir() + [config.path] * config.exists
            empties |= {str(path): "" for path in found}
        elif not _is_ours(own):
            raise config.refusal("it has another MCP server named stackd")
        if (server := (own or {}) | wiring.server()) != own:
            if own:
                config.remove(_SERVER)
            config.add(_SERVER, server)
        if not self._has_current_hooks(file):
            self._strip(file, approvals, empties)
            for event, group in self._groups.items():
                empties |= file.add(("hooks", event), group)
        self._require_access(file, config, approvals)
        paths.private_dir(self._receipt.parent)
        disk.replace(self._receipt, json.dumps(empties).encode())
        # The hooks come last, as they fail without the server.
        for each in dict.fromkeys([config, approvals]):
            each.save()
        file.save()
        if self.in_project and not self.shares_a_file:
            gitignore.add(self.folder, [self.hooks.name, config.path.name])

    def remove(self) -> bool:
        """False if there was nothing to remove."""
        file, config, empties = File(self.hooks), Config(self.folder), self._empties()
        approvals = Config(user_folder()) if self.in_project else config
        found = any(_ours(file))
        self._strip(file, approvals, empties)
        if _is_ours(config.table(_SERVER)):
            config.remove(_SERVER)
        self._require_access(file, config, approvals)
        file.save()
        gitignore.remove(self.folder)
        config.save(keep_empty=str(config.path) in empties)
        if self.in_project:
            approvals.save()
        if (found or config.changed) and str(self.folder) not in empties:
            with suppress(OSError):
                self.folder.rmdir()
        self._receipt.unlink(missing_ok=True)
        return found or config.changed

    def _strip(self, file: File, approvals: Config, empties: dict[str, str]) -> None:
        """Take stackd's hooks out, and let the approval of the user's own follow them."""
        before = list(_handlers(file))
        while position := next(_ours(file), None):
            group = ("hooks", *position[:2])
            alone = len(file.get((*group, "hooks"), list)) == 1
            file.remove(group if alone else (*group, "hooks", position[2]), empties)
        after = (position for position, _ in _handlers(file))
        # An approval names the file by the path that Codex took, which may hold a link.
        named = self.hooks if self.in_project else _as_named() / self.hooks.name
        known = any(key.startswith(f"{named}:") for key in approvals.table(_APPROVALS) or ())
        key = partial(_key, named if known else self.hooks)
        for old, handler in before:
            new = None if commands.is_ours(handler) else next(after)
            keys = (*_APPROVALS, key(old))
            if new == old or approvals.table(keys) is None:
                continue
            if new:
                approvals.rename(keys, key(new))
            else:
                approvals.remove(keys)
            # Codex writes this header with its first approval.
            if approvals.table(_APPROVALS) == {}:
                approvals.remove(_APPROVALS)

    def _has_current_hooks(self, file: File) -> bool:
        found = [(event, file.get(("hooks", event, group))) for event, group, _ in _ours(file)]
        return len(found) == len(self._groups) and dict(found) == self._groups

    def _empties(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            return dict(json.loads(self._receipt.read_bytes()))
        return {}

    def _require_access(self, file: File, *configs: Config) -> None:
        """Replacing a file would succeed even where it is read-only."""
        changed = [config.path for config in configs if config.changed]
        for path in changed + [file.path] * (file.text != File(file.path).text):
            target = path.resolve()
            if any(p.exists() and not os.access(p, os.W_OK) for p in (target, target.parent)):
                raise UserError(f"{target}: it cannot be written. stackd has changed nothing.")


def places(project: Path) -> list[Place]:
    """The installs that Codex finds in this project."""
    own = Place(project)
    return [place for place in (Place(None), *[own] * own.in_project) if place.installed]


def _key(file: Path, position: Position) -> str:
    event = re.sub("(?<=.)(?=[A-Z])", "_", position[0]).lower()
    return f"{file}:{event}:{position[1]}:{position[2]}"


def _handlers(file: File) -> Iterator[tuple[Position, Any]]:
    for event, groups in (file.get(("hooks",)) or {}).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                yield (event, number, index), handler


def _ours(file: File) -> Iterator[Position]:
    return (position for position, handler in _handlers(file) if commands.is_ours(handler))


def _is_ours(server: dict[str, Any] | None) -> bool:
    return "stackd.host.bridge" in str(server and server.get("args"))
