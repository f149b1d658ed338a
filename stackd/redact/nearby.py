"""Secrets near their name, in a syntax that nothing else here knows."""

import re
from bisect import bisect
from collections.abc import Iterator

from stackd.redact.names import SAMPLE, Level, Name
from stackd.redact.values import Span, is_random, looks_chosen

_NEAR = 100
_TOKEN = re.compile(r"[\w+/.~-]{12,}+=*+", re.A)
_PUBLIC = re.compile(r"[/.~]|AAAA|sha\d+-|[a-z]{2,8}_|.*\.[a-z]{1,4}\.?$|(?:[^/]*/)?[a-z_.-]{3,}/")
_LABELLED_PUBLIC = re.compile(
    r"(?:(?i:\bid|_id|sha-?\d*|hash|digest|integrity|checksum|commit|nonce|etag|fingerprint|h1"
    r"|public|public.?key|name|user|base64|model)|Id|ID)[\"':=, ]{1,5}$"
)
_NO_WORDS = re.compile(r"(?:[^\w<]|<[^<>]*>|string\(\d+\)|\b(?:is|here|below|sh|bash|text)\b)*+")

_WORD = re.compile(r"[^\s\"'`,;:=()\[\]{}<>|\\]{6,200}+")
_OPENS = ('"', "'", "[[", "={", "}{", "alue>", '">', "CDATA[", "<code>", "<b>")
_CLOSES = re.compile(r"[\"'`}<\\]|\]\]")
_ENDS_ITS_LINE = re.compile(r"[ \t;]{0,40}+(?:[\r\n]|$)")
_AFTER_A_PROMPT = re.compile(r"(?: for [^\n]*:|\becho |^(?: \d| \w+:|\(\w+\)|[^\w\n])*+)\s*+$")
_HAS_ANOTHER_NAME = re.compile(
    r"(?<![A-Za-z])(?!(?i:value|val|default|text|content|data|string|then|with))[A-Za-z]\w*+"
    r"[\"']? ?(?:=>?|:) ?[\"'`]$"
)
# As in `value="…" type="password"`.
_VALUE_FIRST = re.compile(r"[Vv]alue[\"']? ?[=:] ?[\"']([^\s\"']++)(?:(?![Vv]alue)[^>}\n])*+\Z")
_DIGIT = re.compile(r"\d")


def find(text: str, names: list[Name]) -> Iterator[Span]:
    yield from _random(text, names)
    done = 0
    for name in names:
        if name.level == Level.SURE and name.start >= done:
            for span in _set_apart(text, name):
                done = max(done, span[1])
                yield span


def _set_apart(text: str, name: Name) -> Iterator[Span]:
    """A likely password that stands in quotes, or answers a prompt, or has the next line."""
    earlier = _VALUE_FIRST.search(text, max(0, name.start - _NEAR), name.start)
    if earlier and looks_chosen(earlier[1]):
        yield earlier.span(1)
    if not _DIGIT.search(text, name.end, name.end + _NEAR):
        return
    for word in _WORD.finditer(text, name.end, name.end + _NEAR + SAMPLE):
        start, end = word.span()
        if start - name.end > _NEAR // 2:
            break
        if not (looks_chosen(word[0]) and _follows(text, name, start)):
            continue
        gap = text[name.end : start]
        if gap.endswith(_OPENS) and _CLOSES.match(text, end):
            secret = not _HAS_ANOTHER_NAME.search(gap)
        else:
            alone = "\n" in gap and not gap.rpartition("\n")[2].strip(" \t-")
            prompted = gap[:1] not in "/.(" and _AFTER_A_PROMPT.search(gap)
            secret = bool((alone or prompted) and _ENDS_ITS_LINE.match(text, end))
        if secret and not _LABELLED_PUBLIC.search(gap):
            yield start, end
            break


def _random(text: str, found: list[Name]) -> Iterator[Span]:
    """A random string on a name's line, or alone on the line below it."""
    starts = [name.start for name in found]
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        place = bisect(starts, start)
        after = place and start - found[place - 1].end <= _NEAR
        if not (after or (place < len(starts) and starts[place] - end <= _NEAR // 2)):
            continue
        word = token[0][:SAMPLE]
        if not is_random(word) or _PUBLIC.match(word) or text.startswith("(", end):
            continue
        named = any(
            _follows(text, name, start) for name in found[max(0, place - 3) : place]
        ) or any(_precedes(text, name, end) for name in found[place : place + 2])
        if named and not _LABELLED_PUBLIC.search(text, max(0, start - 16), start):
            yield start, end - token[0].endswith(".")


def _precedes(text: str, name: Name, end: int) -> bool:
    near = 0 <= name.start - end <= _NEAR // 2
    return near and name.level == Level.SURE and "\n" not in text[end : name.start]


def _follows(text: str, name: Name, start: int) -> bool:
    if not 0 <= start - name.end <= (_NEAR if name.level > Level.FAINT else 12):
        return False
    first_line, *more = text[name.end : start].split("\n", 1)
    if more and name.text == "pass":  # Python's statement
        return False
    return not more or (bool(_NO_WORDS.fullmatch(more[0])) and len(first_line) < 40)
