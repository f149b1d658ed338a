"""Puts back the check's parts of a file that also holds dependencies and other things."""

import configparser
import copy
import io
import json
import tomllib
from collections.abc import Iterable, Sequence
from typing import Any

Key = Sequence[str]


def restore(name: str, before: str, now: str, keys: Iterable[Key]) -> str:
    """`now`, with the values under `keys` as `before`. It is `now` itself if they are the same."""
    try:
        if name.endswith(".cfg"):
            return _sections(before, now, tuple(".".join(key) for key in keys))
        load = tomllib.loads if name.endswith(".toml") else json.loads
        old, new = (load(text.lstrip("\ufeff")) if text.strip() else {} for text in (before, now))
    except (ValueError, configparser.Error):
        return now  # Repairing a file that did not parse weakens nothing.
    mixed = copy.deepcopy(new)
    for key in keys:
        _take(old, mixed, key)
    if mixed == new:
        return now
    if not now:
        return before
    if name.endswith(".json"):
        return json.dumps(mixed, indent=2) + "\n"
    import tomlkit

    return tomlkit.dumps(mixed)


def _take(old: Any, new: Any, key: Key) -> None:
    if isinstance(new, list):
        earlier = [item for item in old if isinstance(item, dict)] if isinstance(old, list) else []
        for item in (item for item in new if isinstance(item, dict)):
            _take(next((e for e in earlier if e.get("name") == item.get("name")), {}), item, key)
    elif isinstance(new, dict):
        first, *rest = key
        value = old.get(first) if isinstance(old, dict) else None
        if not rest and value is None:
            new.pop(first, None)
        elif not rest:
            new[first] = value
        elif first in new:
            _take(value, new[first], rest)
        else:
            inner: dict[str, Any] = {}
            _take(value, inner, rest)
            if inner:
                new[first] = inner


def _sections(before: str, now: str, prefixes: tuple[str, ...]) -> str:
    old, new = configparser.RawConfigParser(), configparser.RawConfigParser()
    old.read_string(before)
    new.read_string(now)
    was, has = ({s: dict(p[s]) for s in p if s.startswith(prefixes)} for p in (old, new))
    if was == has:
        return now
    for section in has:
        new.remove_section(section)
    new.read_dict(was)
    text = io.StringIO()
    new.write(text)
    return text.getvalue()


def scripts(package_json: str) -> dict[str, str]:
    try:
        found = dict(json.loads(package_json.lstrip("\ufeff"))["scripts"])
    except (ValueError, LookupError, TypeError):
        return {}
    # What `npm init` writes stands for no script.
    return {n: s for n, s in found.items() if isinstance(s, str) and "no test specified" not in s}
