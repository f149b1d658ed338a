"""Codex's config.toml, as it is edited."""

import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from stackd.config import disk
from stackd.errors import UserError
from stackd.host.codex import toml_text
from stackd.host.codex.toml_text import Keys

_LIMIT = 4 * 1024 * 1024
_BOM = "\ufeff"


class Config:
    """Nothing is written before `save`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "config.toml"
        found = disk.read(self.path, _LIMIT)
        self.exists = found is not None
        try:
            self._found = (found or b"").decode()
            self._mark = _BOM if self._found.startswith(_BOM) else ""
            self._text = self._found.removeprefix(_BOM)
            toml_text.load(self._text)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.refusal("it is not UTF-8", line) from None
        except (TOMLKitError, ValueError, RecursionError) as error:
            cause = f"it is not valid TOML ({str(error).partition(' at line ')[0]})"
            raise self.refusal(cause, getattr(error, "line", None)) from None

    @property
    def changed(self) -> bool:
        return self._mark + self._text != self._found

    def table(self, keys: Keys) -> dict[str, Any] | None:
        found: Any = toml_text.load(self._text)
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else None

    def add(self, keys: Keys, values: dict[str, Any]) -> None:
        self._edit(toml_text.add, keys, values)

    def remove(self, keys: Keys) -> None:
        self._edit(toml_text.remove, keys)

    def rename(self, keys: Keys, name: str) -> None:
        self._edit(toml_text.rename, keys, name)

    def save(self, keep_empty: bool = True) -> None:
        """A link stays a link, and the file keeps its mode."""
        target = self.path.resolve()
        if not self.changed:
            return
        if not (self._text or keep_empty or self.path.is_symlink()):
            target.unlink()
            return
        mode = stat.S_IMODE(target.stat().st_mode) if self.exists else 0o600
        target.parent.mkdir(parents=True, exist_ok=True)
        disk.replace(target, (self._mark + self._text).encode())
        target.chmod(mode)

    def refusal(self, cause: str, line: int | None = None) -> UserError:
        place = f"{self.path}, line {line}" if line else self.path
        return UserError(f"{place}: {cause}. stackd has changed nothing.")

    def _edit(self, how: Callable[..., str], keys: Keys, *more: object) -> None:
        try:
            self._text = how(self._text, keys, *more)
        except (TOMLKitError, ValueError, TypeError, AttributeError):
            raise self.refusal(f"`{keys[0]}` is not in a form that stackd can edit") from None
