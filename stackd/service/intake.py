"""Parses a request's body into an event. A refusal names the cause, and quotes no value."""

import re

from pydantic import ValidationError
from pydantic_core import ErrorDetails, to_json

from stackd.events.inbound import EVENT, Event
from stackd.redact import is_crowded, redact
from stackd.text import one_line

MAX_BYTES = 8 * 2**20
TOO_LARGE = "The event is too large: the limit is 8 MiB."
# Checking a value costs far more than its few bytes, above all when it is wrong.
_MAX_VALUES = 100_000
# Every session waits while one event is redacted.
_MAX_POSSIBLE_SECRETS = 30_000
# A body of this size can pass neither limit.
_SMALL_BYTES = 2 * _MAX_POSSIBLE_SECRETS
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class Refused(Exception):
    def __init__(self, cause: str, status: int = 400) -> None:
        super().__init__(cause)
        self.status = status


def parse(body: bytes) -> Event:
    if len(body) > MAX_BYTES:
        raise Refused(TOO_LARGE, 413)
    if len(body) <= _SMALL_BYTES:
        return _validated(body)
    if _values(body) > _MAX_VALUES and _values(_STRING.sub(b"", body)) > _MAX_VALUES:
        raise Refused(f"The event has too many values: the limit is {_MAX_VALUES:,}.", 413)
    event = _validated(body)
    # Serialised again, because the sender's JSON escapes could hide such places.
    if is_crowded(to_json(event), _MAX_POSSIBLE_SECRETS):
        limit = f"the limit is {_MAX_POSSIBLE_SECRETS:,}"
        raise Refused(f"The event has too many places that may hold a secret: {limit}.", 413)
    return event


def _validated(body: bytes) -> Event:
    try:
        return EVENT.validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise Refused(cause(error)) from None


def _values(json: bytes) -> int:
    """Counts JSON values without parsing: each but the first follows a comma or a bracket."""
    return json.count(b",") + json.count(b"[") + json.count(b"{")


def cause(error: ValidationError) -> str:
    found = error.errors(include_url=False, include_input=False)
    # Under another version, no other complaint means anything.
    if any(problem["loc"][1:] == ("v",) for problem in found):
        return "Unknown event version: this daemon takes v = 1."
    return redact(" ".join(_sentence(problem) for problem in found[:3]))


def _sentence(problem: ErrorDetails) -> str:
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "json_invalid" and "recursion limit" in problem["msg"]:
        return "The JSON is too deeply nested: the limit is 200 levels."
    if kind == "json_invalid":
        return f"Malformed JSON: {context['error']}."
    if kind == "union_tag_invalid":
        name = one_line(redact(context["tag"][:1000]), 60)
        return f"Unknown event type '{name}'. The types are {context['expected_tags']}."
    if kind == "union_tag_not_found":
        return "The event has no type."
    field = one_line(".".join(str(part) for part in problem["loc"]), 100)
    return f"Malformed {field or 'request'}: {problem['msg']}."
