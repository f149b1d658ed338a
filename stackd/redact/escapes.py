"""Seeing through colour codes and escapes, which can stand anywhere in a name or its value."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable

from stackd.redact.values import Span

_ESCAPE = r"(?:\x1b|\\{1,2}(?:x1[bB]|u001[bB]|033|e)|\^\[|␛)"
COLOUR = re.compile(rf"{_ESCAPE}(?:\[[0-9;:?]{{0,40}}[A-Za-z]|\(B)")
COLOUR_STARTS = ("\x1b", "1b[", "1B[", "033[", "\\e[", "^[", "␛")
ENCODED = re.compile(
    r"%[2-7][0-9A-Fa-f]|%0[Aa]|&(?:quot|apos|amp|lt|gt|#\d{2,3}|#x[0-9A-Fa-f]{2});"
    r"|\\{1,7}+(?:[\"'/nrt]|u00[2-7][0-9A-Fa-f])"
)
_NAMED = {"&quot;": '"', "&apos;": "'", "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}


def _meaning(escape: str) -> str:
    if escape.startswith("&"):
        return _NAMED.get(escape) or chr(int(escape[2:-1].lstrip("x"), 16 if "x" in escape else 10))
    if escape.startswith("%") or "u" in escape:
        return chr(int(escape[-2:], 16))
    return _LETTERS.get(escape[-1], escape[-1])


def search_through(
    escapes: re.Pattern[str], text: str, find: Callable[[str], list[Span]]
) -> list[Span] | None:
    """What `find` gives without those escapes, as places in `text`. None if it has no escapes."""
    # After each escape: the place in the plain text, and how much longer `text` is up to there.
    places, extra = array("l", [-1]), array("l", [0])

    def replace(match: re.Match[str]) -> str:
        plain = "" if escapes is COLOUR else _meaning(match[0])
        extra.append(extra[-1] + len(match[0]) - len(plain))
        places.append(match.end() - extra[-1])
        return plain

    plain, count = escapes.subn(replace, text)
    if not count:
        return None
    # A colour code just after a secret is no part of it.
    last_before = bisect_left if escapes is COLOUR else bisect_right
    return [
        (start + extra[bisect_right(places, start) - 1], end + extra[last_before(places, end) - 1])
        for start, end in find(plain)
    ]
