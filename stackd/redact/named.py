"""Secrets that are known by what they are called: assignments, flags and headers."""

import re
import string
from collections.abc import Iterator

from stackd.redact.values import Span, is_mixed, stands_in

# Enough of a value to judge it by. Reading no further keeps the search linear.
_SAMPLE = 200
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_LINK = (
    r"(?P<link>(?:\\?[\"']\]?|)(?:: str = |[ \t]{0,40}+(?:=>|:=|=(?!=)|:(?!:))[ \t]{0,40}+)"
    r"| is:? | {1,4}(?!-))"
)
_ENDINGS = {
    "pass": "(?:word|wd|phrase)?",
    "pwd": "",
    "secret": "",
    "token": "",
    "key": "(?:_base)?",
    "auth": "",
    "credential": "s?",
}
_NAME_ENDS = {stem: re.compile(stem + rest + _LINK) for stem, rest in _ENDINGS.items()}
_SURE_NAME = re.compile(
    r"(?i:pass(?:word|wd|phrase)|secret(?:_key_base)?"
    r"|(?:api|access|secret|private|signing|encryption|master|account|subscription)[_-]?key"
    r"|(?:api|access|auth|refresh|bearer|session|private|security|bot|github)[_-]?token"
    r"|(?:db|mysql|pg|redis|smtp|mail|ssh|admin|root|user)[_-]?(?:pass|pwd))$|(?:^|_)TOKEN$"
)
_LIKELY_NAME = re.compile(r"(?i:token|(?:^|[_-])(?:pass|pwd|auth|credentials?))$|_KEY$")
_QUOTE = re.compile(r"[bru]?(\\?[\"'])")
_QUOTED = {
    '"': re.compile(r'(?:[^"\\\n]|\\.)*+'),
    "'": re.compile(r"[^'\n]*+"),
    '\\"': re.compile(r'(?:[^"\\\n]|\\[^"\n])*+'),
    "\\'": re.compile(r"[^'\\\n]*+"),
}
_BARE = re.compile(r"(?:[^\s\"'`,;&|)\\]++|[,;&|)](?=[^\s\"'`,;&|)\\=]{1,40}+(?!=)))*+")
_EXPRESSION = re.compile(
    r"[&*!@:]?[A-Za-z_]+\d{0,2}(?:[(\[<]|(?:\.|::|->|\?\.)[A-Za-z_]|_\w*[(\[.])"
)
_IDENTIFIER = re.compile(r"[A-Za-z_]+")
_NAMES_A_SECRET = re.compile(r"[_a-z](?:Password|Token|Secret|Key)|_(?i:pass|pw|token|secret|key)")
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n#]|\\n|$)")

_WORD = r"""(?:"([^"\n]{1,2000})"|'([^'\n]{1,2000})'|([^\s"'`;&|\\-][^\s"'`;\\]*))"""
_LATER = r"\b[^\n|;&]{0,200}? "
# Searched in the text as it is, since `-p` and `-P` differ, and only where the program is named.
_FLAGS = [
    (sign, re.compile(pattern))
    for sign, pattern in (
        ("mysql", rf"\bmysql(?:dump|admin)?{_LATER}-p{_WORD}"),
        ("mariadb", rf"\bmariadb{_LATER}-p{_WORD}"),
        ("sshpass", rf"\bsshpass -p ?{_WORD}"),
        ("redis-cli", rf"\bredis-cli{_LATER}-a {_WORD}"),
        ("mosquitto_", rf"\bmosquitto_(?:pub|sub|rr){_LATER}-P {_WORD}"),
        (" login", rf"\b(?:docker|podman|az|oc|registry) login{_LATER}-p {_WORD}"),
        ("mongo", rf"\bmongo(?:sh|dump|restore)?{_LATER}-p {_WORD}"),
        ("curl", rf"\bcurl{_LATER}(?:-[a-zA-Z]{{0,5}}u ?|--user[ =])[\"']?[^\s:]{{0,80}}:{_WORD}"),
        ("pass:", rf"-pass(?:in|out)? pass:{_WORD}"),
    )
]
_CREDENTIAL = r"([\w.~+/=:-]{6,}+)"
_AUTHORIZATION = re.compile(
    rf"authorization\\?[\"']?\]? ?[:=] ?\\?[\"']?(?:(bearer|basic|token|apikey) +)?{_CREDENTIAL}"
)
_BEARER = re.compile(rf"bearer {_CREDENTIAL}")
_COOKIE = re.compile(r"cookie\\?[\"']?: ?\\?[\"']?[\w.-]{1,80}=([^\n\"'\\]{6,})")

SIGNS = [
    *(rf"(?i:{stem}{rest})[\s\\\"':=]" for stem, rest in _ENDINGS.items()),
    *(re.escape(sign) for sign, _ in _FLAGS),
    "(?i:authorization|bearer |cookie)",
]
"""Text that matches none of these holds nothing for `find`."""


def find(text: str) -> Iterator[Span]:
    # "İ" is the one letter that grows in lower case, which would shift every position.
    lower = text.replace("İ", "I").lower()
    for stem, pattern in _NAME_ENDS.items():
        if stem in lower:
            yield from _assignments(text, pattern.finditer(lower))
    for sign, pattern in _FLAGS:
        if sign in text:
            spans = (match.span(match.lastindex or 0) for match in pattern.finditer(text))
            yield from ((start, end) for start, end in spans if not stands_in(text[start:end]))
    yield from _headers(lower)


def is_secret(name: str, value: str) -> bool:
    """Whether a literal `value` that goes by `name` is a secret."""
    name, value = name[-60:], value[:_SAMPLE]
    if _SURE_NAME.search(name):
        return not stands_in(value) and not _repeats(name, value)
    shortest = 16 if name.endswith("_KEY") else 6
    random = len(value) >= shortest and is_mixed(value) and " " not in value
    return random and bool(_LIKELY_NAME.search(name)) and not stands_in(value)


def _repeats(name: str, value: str) -> bool:
    """As in `password=password` or `--api-token TOKEN`."""
    name = name.lower().replace("-", "_").strip("_")
    return name == value.lower() or (value.isupper() and name.endswith(value.lower()))


def _assignments(text: str, names: Iterator[re.Match[str]]) -> Iterator[Span]:
    done = 0
    for match in names:
        if match.start() >= done and (span := _assigned(text, *match.span("link"))):
            done = span[1]
            yield span


def _assigned(text: str, name_end: int, start: int) -> Span | None:
    before = text[max(0, name_end - 80) : name_end]
    lead = before.rstrip(_NAME_CHARACTERS)
    name, link = before[len(lead) :], text[name_end:start]
    if (link.isspace() and not name.startswith("--")) or lead.endswith(("$", "${")):
        return None
    # A path and a line number, a URL's user, or a test's verdict.
    if link.startswith(":") and (lead.endswith("/") or name == "PASS"):
        return None
    if name == "key" and lead.endswith(("?", "&")):
        name = "URL_KEY"
    quote = _QUOTE.match(text, start)
    pattern = _QUOTED[quote[1]] if quote else _BARE
    start = quote.end() if quote else start
    sample = pattern.match(text, start, start + _SAMPLE)
    if not sample or not is_secret(name, sample[0]):
        return None
    if link.startswith(" is"):
        literal = sample[0].rstrip(".!").isalnum() and is_mixed(sample[0])
    elif quote:
        # Several words may be a message, or the code between two strings.
        literal = " " not in sample[0] or (
            sample[0][0].isalnum() and (name.isupper() or ":" not in link)
        )
    else:
        literal = _is_literal(lead, name, link, sample)
    whole = pattern.match(text, start) if literal else None
    return whole.span() if whole else None


def _is_literal(lead: str, name: str, link: str, sample: re.Match[str]) -> bool:
    """Whether a value without quotes is itself the secret, and not code or prose."""
    value, text = sample[0], sample.string
    if link == "=" and (name.isupper() or name.startswith("-") or lead.endswith(("?", "&"))):
        return not re.match(r"[A-Za-z_.]+[(\[]", value)
    if link.isspace():  # "the --password flag"
        return len(value) > 3 and not re.search(r"(?i)(?:^|\s)(?:the|a|no|use) $|`$", lead)
    if _EXPRESSION.match(value):
        return False
    if not _IDENTIFIER.fullmatch(value.rstrip(".:!?}")):
        return len(value) > 3
    if _NAMES_A_SECRET.search(value) or text.startswith((",", ")"), sample.end()):
        return False
    if link == "=":
        return True
    alone = not lead.rpartition("\n")[2].strip(" \t-+") and _LINE_END.match(text, sample.end())
    return link.startswith(":") and bool(alone) and value.isalpha()


def _headers(lower: str) -> Iterator[Span]:
    for match in _AUTHORIZATION.finditer(lower):
        scheme, value = match.groups()
        plain = re.fullmatch(r"[a-z_.]+|[a-z]+[:=-].*", value)
        if (scheme or (not plain and len(value) >= 16)) and not stands_in(value):
            yield match.span(2)
    for match in _BEARER.finditer(lower):
        if len(match[1]) >= 12 and is_mixed(match[1]):
            yield match.span(1)
    for match in _COOKIE.finditer(lower):
        if not stands_in(match[1]) and "[redacted]" not in match[1]:
            yield match.span(1)
