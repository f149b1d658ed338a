"""A host's JSON settings file, as it is edited."""

import codecs
import json
import stat
from pathlib import Path
from typing import Any

from stackd.config import disk
from stackd.errors import UserError
from stackd.host.bridge import jsontext
from stackd.host.bridge.jsontext import Keys

_LIMIT = 64 * 1024 * 1024


class File:
    """Nothing is written before `save`. A missing or blank file counts as `{}`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._found = disk.read(path, _LIMIT)
        self._mark = codecs.BOM_UTF8 if (self._found or b"").startswith(codecs.BOM_UTF8) else b""
        self.text: str | None = None
        """None while there is no file."""
        try:
            self.text = None if self._found is None else self._found.decode("utf-8-sig")
            self.get(())
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self._refusal(line, "it is not UTF-8") from None
        except json.JSONDecodeError as error:
            raise self._refusal(error.lineno, f"it is not valid JSON ({error.msg})") from None
        except (ValueError, RecursionError):
            raise self._refusal(1, "it is too deep, or a number in it is too long") from None

    def get(self, keys: Keys, kind: type = dict) -> Any:
        """The value there, or None. It must be of that kind, and those above it objects."""
        value: Any = json.loads(self._json)
        for depth in range(len(keys) + 1):
            wanted = kind if depth == len(keys) else list if type(keys[depth]) is int else dict
            if not issubclass(type(value), wanted):
                line = self._json.count("\n", 0, jsontext.span(self._json, keys[:depth])[0]) + 1
                what = f"`{keys[depth - 1]}`" if depth else "the whole"
                raise self._refusal(line, f"{what} must be {'[…]' if wanted is list else '{…}'}")
            if depth < len(keys):
                if isinstance(value, dict) and keys[depth] not in value:
                    return None
                value = value[keys[depth]]
        return value

    def add(self, keys: tuple[str, ...], value: Any, name: str | None = None) -> dict[str, str]:
        """Append to that list or, with `name`, that object, which is made if need be.

        If it goes into one that was there and empty, gives that one's text for `remove`.
        """
        found = self.get(keys, list if name is None else dict)
        if found is None:
            return self.add(keys[:-1], [value] if name is None else {name: value}, keys[-1])
        was = self._json[slice(*jsontext.span(self._json, keys))] if keys else self.text
        self.text = jsontext.append(self._json, keys, value, name)
        return {} if found or was is None else {self._label(keys): was}

    def remove(self, keys: Keys, empties: dict[str, str]) -> None:
        """Take a member out, and whatever held nothing else, unless `add` had found it empty."""
        holder = keys[:-1]
        was = empties.get(self._label(holder))
        if len(self.get(holder, object)) > 1:
            self.text = jsontext.remove(self._json, keys)
        elif not holder:
            self.text = was
        elif was is None:
            self.remove(holder, empties)
        else:
            start, end = jsontext.span(self._json, holder)
            self.text = self._json[:start] + was + self._json[end:]

    def save(self) -> None:
        """A link stays a link, and the file keeps its mode."""
        data = None if self.text is None else self._mark + self.text.encode()
        target = self.path.resolve()
        if data == self._found:
            return
        if data is None and not self.path.is_symlink():
            target.unlink()
            return
        mode = 0o600 if self._found is None else stat.S_IMODE(target.stat().st_mode)
        target.parent.mkdir(parents=True, exist_ok=True)
        disk.replace(target, b"{}\n" if data is None else data)
        target.chmod(mode)

    @property
    def _json(self) -> str:
        return self.text if self.text and self.text.strip() else "{}\n"

    def _label(self, keys: Keys) -> str:
        return json.dumps([str(self.path), *keys])

    def _refusal(self, line: int, cause: str) -> UserError:
        return UserError(f"{self.path}, line {line}: {cause}. stackd has changed nothing.")
