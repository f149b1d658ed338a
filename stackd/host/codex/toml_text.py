"""Changing a few tables of someone's TOML, so that every other byte stays."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

Keys = tuple[str, ...]


def load(text: str) -> dict[str, Any]:
    """Parse with tomlkit: Codex takes TOML 1.1, which tomllib does not."""
    return tomlkit.parse(text).unwrap()


def inline(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {inline(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    return str(tomlkit.item(value).as_string())


def add(text: str, keys: Keys, values: dict[str, Any]) -> str:
    """Append the table after a blank line, so that `remove` can give `text` back exactly."""

    def change(document: Any) -> None:
        for key in keys[:-1]:
            document = document.setdefault(key, {})
        document[keys[-1]] = values

    lines = ["", f"[{tomlkit.key(keys).as_string()}]"]
    lines += [f"{tomlkit.key(key).as_string()} = {inline(item)}" for key, item in values.items()]
    end = "\r\n" if "\r\n" in text else "\n"
    return _checked(text, change, text + end.join(lines) + end)


def remove(text: str, keys: Keys) -> str:
    """Cut the table out of the text. tomlkit would also take the comments that follow it."""

    def change(document: Any) -> None:
        for key in keys[:-1]:
            document = document[key]
        del document[keys[-1]]

    kept, inside = "", False
    for line in text.splitlines(keepends=True):
        if header := _header(line):
            inside = header[: len(keys)] == keys
            if inside:
                kept = re.sub(r"\r?\n\Z", "", kept)
                continue
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            joined = kept and not kept.endswith("\n") and line.strip()
            kept += ("\r\n" if "\r\n" in text else "\n") + line if joined else line
    return _checked(text, change, kept)


def rename(text: str, keys: Keys, name: str) -> str:
    def change(document: Any) -> None:
        for key in keys[:-1]:
            document = document[key]
        document[name] = dict(document.pop(keys[-1]))

    return _checked(text, change, text.replace(inline(keys[-1]), inline(name)))


def _header(line: str) -> Keys:
    keys: list[str] = []
    if line.lstrip().startswith("["):
        with suppress(TOMLKitError):
            found = load(line)
            while isinstance(found, dict) and found:
                ((key, found),) = found.items()
                keys.append(key)
    return tuple(keys)


def _checked(text: str, change: Callable[[Any], None], edited: str) -> str:
    """The edited text if it parses as intended, and otherwise the same edit made by tomlkit."""
    wanted = load(text)
    change(wanted)
    with suppress(TOMLKitError):
        if _pruned(load(edited)) == _pruned(wanted):
            return edited
    document = tomlkit.parse(text)
    change(document)
    edited = tomlkit.dumps(document)
    if _pruned(load(edited)) != _pruned(wanted):
        raise ValueError("It would change other settings.")
    return edited


def _pruned(value: object) -> object:
    """Without the keys that hold an empty table or list."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, item in value.items() if (kept := _pruned(item)) not in ({}, [])}
