"""The host's `STACK_*` variables, as policy keys."""

import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

from pydantic import ValidationError

from stackd.policy.model import Policy
from stackd.redact import redact
from stackd.text import one_line

VARIABLES = {
    "STACK_AUTONOMY_LEVEL": "autonomy.level",
    "STACK_PUSH_THRESHOLD": "autonomy.push_threshold",
    "STACK_POP_THRESHOLD": "autonomy.pop_threshold",
    "STACK_SUGGEST_IN_CONTEXT": "autonomy.suggest_in_context",
    "STACK_ENABLED_HEURISTICS": "autonomy.heuristics",
    "STACK_TOKEN_BUDGET_TOTAL": "context.total",
    "STACK_TOKEN_BUDGET_ANCESTORS": "context.ancestors",
    "STACK_TOKEN_BUDGET_SIBLINGS": "context.siblings",
    "STACK_TOKEN_BUDGET_CURRENT": "context.current",
    "STACK_SUBAGENT_ENABLED": "subagents.enabled",
    "STACK_SUBAGENT_AUTO_COMPLETE": "subagents.auto_complete",
    "STACK_SUBAGENT_MIN_DURATION": "subagents.min_duration_ms",
    "STACK_SUBAGENT_MIN_MESSAGES": "subagents.min_messages",
    "STACK_SUBAGENT_IDLE_DELAY": "subagents.idle_delay_ms",
    "STACK_SUBAGENT_PATTERNS": "subagents.patterns",
}
MAX_LENGTH = 4096
_LISTS = {"autonomy.heuristics", "subagents.patterns"}
# The comma in an expression's `{1,3}` separates nothing.
_COMMA = re.compile(r",(?!\d{0,4}\})")
_DEFAULTS = Policy()
THOUSANDS = re.compile(r"\s*([1-9]\d{0,2})\.000\s*")
"""Much of the world writes thousands so, and it would pass for a small whole number."""


def overrides(env: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The values that `env` sets, by dotted key, and a sentence for each one that is unusable."""
    values: dict[str, Any] = {}
    problems = []
    # In this order an upper-case name wins over another spelling of it.
    for name, text in sorted(env.items(), reverse=True):
        key = VARIABLES.get(name.upper())
        if key is None or not text.strip():
            continue
        try:
            values[key] = _parsed(key, text.strip())
        except ValueError as error:
            result = "It is ignored."
            if key == "autonomy.level":
                # Left out, a misspelt "manual" would let a file or a check bring in `auto`.
                values[key] = "suggest"
                result = "The level is suggest."
            problems.append(f"{name}={one_line(redact(text), 60)}: {_cause(error)}. {result}")
    return values, sorted(problems)


def _parsed(key: str, text: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
    if advice := ambiguity(key, text):
        raise ValueError(f"it is ambiguous. {advice}")
    value = [i.strip() for i in _COMMA.split(text) if i.strip()] if key in _LISTS else text
    return _checked(key, value)


def ambiguity(key: str, text: str) -> str:
    """What to write in place of a number such as 4.000, if the key could also take 4000."""
    if not (found := THOUSANDS.fullmatch(text)):
        return ""
    try:
        _checked(key, int(found[1]) * 1000)
    except ValidationError:
        return ""
    return f"Write {found[1]} or {found[1]}000"


def _checked(key: str, value: object) -> Any:
    *sections, name = key.split(".")
    table = reduce(getattr, sections, _DEFAULTS)
    return getattr(type(table).model_validate({name: value}), name)


def _cause(error: ValueError) -> str:
    text = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
    return one_line(redact(text.removeprefix("Value error, ").replace("Input", "it", 1)), 200)
