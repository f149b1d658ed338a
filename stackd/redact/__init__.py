"""Takes secrets out of text before it reaches the core, the store, a log or a broker.

A check's command that holds a secret is refused, so text that only mentions one must stay as it is.
"""

from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import re2

from stackd.redact import escapes, named, names, placed, shapes
from stackd.redact.values import MARK, Span

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["MARK", "holds_secret", "is_crowded", "redact", "redact_event"]

_Event = TypeVar("_Event", bound="BaseModel")
# Ids and fingerprints, in events and in imported frames. Any other field is taken for free text.
_IDS = {"type", "id", "project", "session", "parent", "message", "turn", "ref", "files"}
_IDS |= {"call", "calls", "results", "key", "last", "fork_of", "fork_at"}
_CHOICES = {"tool", "finish", "status", "phase", "role", "action", "by", "reason"}
_SKIPPED = _IDS | _CHOICES
_FRAME_IDS = {"sessionID", "parentSessionID", "plannedChildren"}
# Hiding one secret can uncover a neighbour, as in `ghp_…password=x1`.
_PASSES = 4
_OPTIONS = re2.Options()
_OPTIONS.max_mem = 2**21
_OPTIONS.log_errors = False
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
# Each kind's signs, in lower case. RE2 clears most text many times faster than the search itself.
_KINDS = [
    (re2.compile("|".join(kind.SIGNS).encode(), _OPTIONS), kind.find)
    for kind in (shapes, named, placed)
]


def is_crowded(data: bytes, most: int) -> bool:
    """Whether more than `most` places would need a closer look, which is what takes the time."""
    data = data.lower()
    places = (place for signs, _ in _KINDS for place in signs.finditer(data))
    return any(islice(places, most, None))


def redact(text: str) -> str:
    for _ in range(_PASSES):
        spans = sorted(span for span in _find(text) if span[0] < span[1])
        if not spans:
            break
        pieces: list[str] = []
        done = 0
        for start, end in spans:
            if start > done or not pieces:
                pieces += [text[done:start], MARK]
            done = max(done, end)
        text = "".join(pieces) + text[done:]
    return text


def _find(text: str) -> list[Span]:
    coloured = "[" in text and any(start in text for start in escapes.COLOUR_STARTS)
    found = escapes.search_through(escapes.COLOUR, text, _find_in_both_forms) if coloured else None
    return _find_in_both_forms(text) if found is None else found


def _find_in_both_forms(text: str) -> list[Span]:
    """What looks like an escape may be none, so the text is also searched as it stands."""
    found = _find_plain(text)
    if found is not None or "%3A" in text or ":\\/" in text:
        decoded = escapes.search_through(escapes.ENCODED, text, lambda t: _find_plain(t) or [])
        return (found or []) + (decoded or [])
    return []


def _find_plain(text: str) -> list[Span] | None:
    """None if the text has no sign of a secret at all."""
    # "İ" is the one letter that grows in lower case, which would shift every position.
    lower = text.replace("İ", "I").lower()
    data = lower.encode(errors="replace")
    finders = [find for signs, find in _KINDS if signs.search(data)]
    return [span for find in finders for span in find(text, lower)] if finders else None


def holds_secret(text: str) -> bool:
    """True also for text that has been redacted already."""
    return MARK in redact(text)


def redact_event(event: _Event) -> _Event:
    """A copy without secrets, or the event itself when it holds none."""
    changes = {
        name: new
        for name, value in vars(event).items()
        if value and name not in _SKIPPED and (new := _cleaned(value)) != value
    }
    return event.model_copy(update=changes) if changes else event


def _cleaned(value: Any, name: str = "") -> Any:
    if isinstance(value, str):
        return MARK if name and names.is_secret(name, value) else redact(value)
    if isinstance(value, list):
        return [_cleaned(item, name) for item in value]
    if isinstance(value, dict):
        return {redact(k): v if k in _FRAME_IDS else _cleaned(v, k) for k, v in value.items()}
    return redact_event(value) if hasattr(value, "model_copy") else value
