"""Adding to a JSON file's text, and taking from it, without touching the rest."""

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]
"""The way to a value from the top."""

_SPACE = re.compile(r"[ \t\r\n]*")
_SEPARATOR = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def span(text: str, keys: Keys) -> tuple[int, int]:
    """Where that value begins and ends. The text must be valid, and hold it."""
    start, end = _skip(_SPACE, text, 0), len(text.rstrip())
    for key in keys:
        # Of two with one key, the last counts.
        *_, start, end = [m for m in _members(text, start) if m.key == key][-1]
    return start, end


def append(text: str, keys: Keys, value: Any, name: str | None = None) -> str:
    """Add a last member to that list or, under `name`, to that object, in the file's style."""
    start, end = span(text, keys)
    members = _members(text, start)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
    at = members[-1].start if members else start
    line = text[text.rfind("\n", 0, at) + 1 : at]
    margin = newline + line[: _skip(_SPACE, line, 0)]
    label = "" if name is None else f"{json.dumps(name)}: "
    spread = label + json.dumps(value, indent=unit)
    if not members:
        inside = ("\n" + spread).replace("\n", margin + unit) + margin
        return text[: start + 1] + inside + text[end - 1 :]
    added = " " + label + json.dumps(value) if line.strip() else f"\n{spread}".replace("\n", margin)
    return f"{text[: members[-1].end]},{added}{text[members[-1].end :]}"


def remove(text: str, keys: Keys) -> str:
    """Take that member out, with its comma."""
    start, end = span(text, keys[:-1])
    members = _members(text, start)
    index = max(i for i, member in enumerate(members) if member.key == keys[-1])
    if len(members) == 1:
        return text[: start + 1] + text[end - 1 :]
    if index:
        return text[: members[index - 1].end] + text[members[index].end :]
    return text[: members[0].start] + text[members[1].start :]


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    at = _skip(_SPACE, text, opening + 1)
    while text[at] not in "]}":
        key: str | int = len(members)
        value = at
        if text[opening] == "{":
            key, after = _DECODER.raw_decode(text, at)
            value = _skip(_SEPARATOR, text, after)
        end = _DECODER.raw_decode(text, value)[1]
        members.append(_Member(key, at, value, end))
        at = _skip(_SEPARATOR, text, end)
    return members


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
