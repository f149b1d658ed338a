"""Saying what is wrong in a policy file, and what was probably meant."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stackd.config.keys import KEYS, TABLES
from stackd.errors import UserError
from stackd.redact import redact
from stackd.text import one_line

_MOST_SHOWN = 10
# Tried in order on the line at which the TOML stops making sense.
_SYNTAX_HINTS = {
    "[“”‘’„]": 'Use straight quotes (").',
    "[\u00a0\u200b\u202f\ufeff]": "It holds an invisible character, such as a no-break space.",
    r"\r.": "Save the file with LF or CRLF line ends.",
    r"^\s*(;|//)": "A comment starts with #.",
    r"(?i)=\s*(true|false|yes|no|on|off)\s*$": "Write true or false, in lower case.",
    r"=\s*\d": "Write a number plainly, as 1500 or 2.5, with no comma or unit.",
    r"=\s*[A-Za-z]": "Put text in quotes.",
    r"\\": "Put text that holds a backslash in 'single quotes'.",
    r"^\s*\w+\s*:": "Write key = value.",
}


def refusal(path: Path, problems: list[str]) -> UserError:
    lines = [f"{path}: {problem}" for problem in problems[:_MOST_SHOWN]]
    if len(problems) > _MOST_SHOWN:
        lines.append(f"… and {len(problems) - _MOST_SHOWN:,} more.")
    return UserError("\n".join(lines))


def bad_syntax(text: str, error: ValueError) -> str:
    place = re.search(r"\(at line (\d+)", str(error))
    line = (text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2])[:300]
    hint = next((hint for sign, hint in _SYNTAX_HINTS.items() if re.search(sign, line)), "")
    advice = hint or f"The line reads: {_safe(line)}"
    return f"it is not valid TOML: {_safe(str(error), 160)}. {advice}"


def unknown_key(key: str, value: Any) -> str:
    if key in TABLES:
        return f"{key} is a table. Write [{key}] once, on a line of its own, above its keys."
    if isinstance(value, dict):
        return f"unknown table [{_safe(key)}]. The nearest is [{_nearest(key, TABLES)}]."
    table, _, name = key.rpartition(".")
    homes = [k.rpartition(".")[0] for k in KEYS if k.endswith(f".{name}")]
    if len(homes) == 1:
        return f"unknown key {_safe(key)}. Put it under [{homes[0]}], as {homes[0]}.{name}."
    beside = [k for k in KEYS if k.rpartition(".")[0] == table]
    return f"unknown key {_safe(key)}. The nearest is {_nearest(key, beside or KEYS)}."


def wrong_values(error: ValidationError) -> list[str]:
    sentences = []
    for detail in error.errors():
        key = ".".join(part for part in detail["loc"] if isinstance(part, str))
        shown = _safe(json.dumps(detail["input"], ensure_ascii=False, default=str))
        cause = detail["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
        if detail["type"] == "literal_error":
            choices = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
            cause += f'. The nearest is "{_nearest(str(detail["input"]), choices)}"'
        elif detail["type"] == "tuple_type":
            cause = f"it should be a list, such as [{shown}]"
        elif detail["type"] in ("int_parsing", "float_parsing"):
            cause = "it should be a plain number, with no comma or unit"
        subject = f"[{key}]" if key in TABLES else f"{key} = {shown}"
        sentences.append(f"{subject}: {_safe(cause, 300)}.")
    return sentences


def _nearest(word: str, choices: Iterable[str]) -> str:
    return get_close_matches(word[:80], list(choices), n=1, cutoff=0)[0]


def _safe(text: str, length: int = 80) -> str:
    return one_line(redact(text), length)
