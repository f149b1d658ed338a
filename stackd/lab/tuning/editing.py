"""Changing values in a policy file, and nothing else in it."""

import codecs
import difflib
from pathlib import Path
from typing import Any

import tomlkit

from stackd.config import disk, policy_file
from stackd.errors import UserError
from stackd.text import printable


def edited(path: Path, before: bytes, changes: dict[str, Any]) -> bytes:
    text = before.decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for key, value in changes.items():
        *tables, name = key.split(".")
        table: Any = document
        for place, part in enumerate(tables, 1):
            if (found := _key_as_written(table, part)) not in table:
                inline = isinstance(table, tomlkit.items.InlineTable)
                table[found] = (
                    tomlkit.inline_table() if inline else tomlkit.table(place < len(tables))
                )
            table = table[found]
        table[_key_as_written(table, name)] = value
    after = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    data = after.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")
    if policy_file.parse(path, data) != policy_file.parse(path, before) | changes:
        raise UserError(f"{path}: stackd cannot edit this layout. Make the change by hand.")
    return data


def diff(path: Path, before: bytes, after: bytes) -> str:
    old, new = (data.decode("utf-8-sig").splitlines() for data in (before, after))
    return printable("\n".join(difflib.unified_diff(old, new, str(path), str(path), lineterm="")))


def write(path: Path, data: bytes) -> None:
    """A symlink stays one, and the file keeps its permissions."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = target.stat().st_mode if target.exists() else 0o600
    disk.replace(target, data)
    target.chmod(mode)


def _key_as_written(table: Any, name: str) -> str:
    return next((key for key in table if key.strip().lower() == name), name)
