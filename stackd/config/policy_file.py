"""One policy file, from its bytes to checked values."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stackd.config import disk, mistakes
from stackd.config.keys import KEYS, TABLES, value_of
from stackd.errors import UserError
from stackd.policy.environment import THOUSANDS, ambiguity
from stackd.policy.model import Policy

MAX_BYTES = 64 * 1024
# tomllib's memory grows with the square of a dotted key's length.
MAX_DOTS_IN_A_LINE = 200


def read(path: Path) -> bytes | None:
    return disk.read(path, MAX_BYTES)


def values(path: Path) -> dict[str, Any]:
    """What a file that must exist sets, by dotted key."""
    data = read(path)
    if data is None:
        raise UserError(f"{path}: there is no such file.")
    return parse(path, data)


def parse(path: Path, data: bytes) -> dict[str, Any]:
    """What the bytes set, by dotted key. Every mistake in them is named at once."""
    found: dict[str, Any] = {}
    problems = []
    for key, value in _flattened(table(path, data)):
        if key == "$schema":
            continue  # It tells an editor where the schema is.
        if key not in KEYS:
            problems.append(mistakes.unknown_key(key, value))
        elif key in found:
            problems.append(f"{key} is set twice, in different spellings. Keep one.")
        elif isinstance(value, str) and (advice := ambiguity(key, value)):
            problems.append(f"{key} = {value.strip()} is ambiguous. {advice}.")
        else:
            found[key] = value
    try:
        policy = Policy().changed(found)
    except ValidationError as error:
        problems += mistakes.wrong_values(error)
    if problems:
        raise mistakes.refusal(path, problems)
    checked = {key: value_of(policy, key) for key in found}
    return {key: _anchored(path, key, value) for key, value in checked.items()}


def table(path: Path, data: bytes) -> dict[str, Any]:
    """The TOML in the bytes, whatever its keys."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    for number, row in enumerate(text.split("\n"), 1):
        if row.count(".") > MAX_DOTS_IN_A_LINE:
            raise UserError(f"{path}: line {number} has more than {MAX_DOTS_IN_A_LINE} dots.")
    try:
        return tomllib.loads(text, parse_float=lambda n: n if THOUSANDS.fullmatch(n) else float(n))
    except RecursionError:
        raise UserError(f"{path}: its brackets nest too deeply.") from None
    except ValueError as error:
        raise mistakes.refusal(path, [mistakes.bad_syntax(text, error)]) from None


def _flattened(content: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in content.items():
        key = prefix + name.strip().lower()
        if key in TABLES and isinstance(value, dict):
            yield from _flattened(value, f"{key}.")
        else:
            yield key, value


def _anchored(path: Path, key: str, value: Any) -> Any:
    """A model file's name, made to mean the same in the daemon's working directory."""
    if not key.startswith("models.") or not value:
        return value
    if "\0" in value:
        raise UserError(f"{path}: {key} is not a file name.")
    named = Path.home() / value[2:] if value.startswith("~/") else Path(value)
    return str(path.absolute().parent / named)
