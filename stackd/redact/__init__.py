"""Takes secrets out of text before it reaches the core, the store, a log or a broker.

A check that is changed here gets refused, so what is only talk about a secret has to stay.
"""

from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import re2

from stackd.redact import named, shapes
from stackd.redact.values import MARK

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
# One pass of RE2 clears most text, several times faster than the search itself.
_ANY_SIGN = re2.compile("|".join([*shapes.SIGNS, *named.SIGNS]).encode())
# Counted apart, since a URL may span any number of names.
_EACH_KIND = [re2.compile("|".join(kind.SIGNS).encode()) for kind in (shapes, named)]


def is_crowded(data: bytes, most: int) -> bool:
    """Whether more than `most` places would need a closer look, which is what takes the time."""
    places = (place for signs in _EACH_KIND for place in signs.finditer(data))
    return any(islice(places, most, None))


def redact(text: str) -> str:
    if not _ANY_SIGN.search(text.encode(errors="replace")):
        return text
    for _ in range(_PASSES):
        spans = sorted((*shapes.find(text), *named.find(text)))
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
        return MARK if name and named.is_secret(name, value) else redact(value)
    if isinstance(value, list):
        return [_cleaned(item, name) for item in value]
    if isinstance(value, dict):
        return {redact(k): v if k in _FRAME_IDS else _cleaned(v, k) for k, v in value.items()}
    return redact_event(value) if hasattr(value, "model_copy") else value
