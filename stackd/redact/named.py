"""The value that goes with a secret's name, in whatever syntax joins the two.

The less clearly the syntax gives the name a value, the more that value must look like a secret.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stackd.redact import names, nearby, tables
from stackd.redact.names import SAMPLE, Level, Name, is_secret
from stackd.redact.values import Span, is_mixed, is_random, looks_chosen

SIGNS = names.SIGNS

_GAP = r"[ \t]{0,40}+"
_CLOSE = r"(?:\\?[\"'`]|\*\*|__)?[\])]?"
_TYPE = (
    r"\[\w{0,9}\]| ?: ?[&A-Za-z][\w&' .?\[\]<>|]{0,30}?(?= =)"
    r"| (?i:(?:as |constant )?(?:string|text|n?varchar2?\(\d+\)))(?= :?=)"
)
_LINK = re.compile(
    rf"{_CLOSE}(?:{_TYPE}| \d(?=:)|\n *(?=: ))?(?:"
    rf"(?P<assigns>{_GAP}(?:=>|:=|\?=|\+=|\|\|=|<-|=(?![=~])|:(?!:)|：)(?:\*\*(?= ))?{_GAP}"
    r"(?:!{1,2}\w{1,9} |string\(\d+\) |&\w{1,40} |@(?=\"))?(?P<block>[|>][-+]?\r?\n\s{1,80}+)?)"
    rf"|(?P<says> (?i:is|was|to|as|will be|ist|est|es|é):? |[是为は는]:? ?)"
    rf"|(?P<argument>{_GAP}[,(]\s{{0,40}}+)"
    rf"|(?P<compares>{_GAP}(?:\|\||\?[?:]|or |[=!]==?|->|\.equals\(|\.\w{{0,9}}[oO]r\w{{0,5}}\()"
    rf"{_GAP})"
    r"|(?P<cell>:? {0,80}+[|│] ?|(?:</?\w{1,9}>:?\s{0,20}+){1,4}|\.{3,60} ?)"
    r"|(?P<space>[ \t]{1,40}+(?!-)))"
)
_QUOTE = re.compile(
    r"[bruNEL]?(\"\"\"\n?|'''\n?|\\?[\"']|`(?=[^\s`]{1,200}`)|[“‘«「]|(?<==)\{"
    r"(?=[^\s\"'{}]{1,200}\};))"
)
_QUOTED = {
    '"': re.compile(r'(?:[^"\\\n]|\\.)*+'),
    "'": re.compile(r"(?:[^'\n]|''(?=\w))*+"),
    '\\"': re.compile(r'(?:[^"\\\n]|\\[^"\n])*+'),
    "\\'": re.compile(r"[^'\\\n]*+"),
}
_OTHERWISE_QUOTED = re.compile(r"[^\"'`”’»」}\n]*+")
_BARE = re.compile(r"(?:[^\s\"'`,;&|)<\\，。]++|[,;&|)<](?=[^\s\"'`,;&|)/\\=]{1,40}+(?![=/])))*+")
_BLOCK = re.compile(r"\S++(?:\r?\n[ \t]{1,80}+[\w+/=-]{8,}+(?!\S))*+")
_IN_BRACES = re.compile(r"[^\s}]{0,200}+")
_NEXT_LINE = re.compile(r"\r?\n\s{0,40}+")
_EXPRESSION = re.compile(
    r"[&*!@:]?[A-Za-z_]+\d{0,2}(?:[(\[<]|(?:\.|::|->|\?\.)[A-Za-z_]|_\w*[(\[.])"
)
_IDENTIFIER = re.compile(r"[A-Za-z_]+")
_NAMES_A_SECRET = re.compile(r"[_a-z](?:Password|Token|Secret|Key)|_(?i:pass|pw|token|secret|key)")
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n#]|\\n|$)")
_STATEMENT_END = re.compile(r"[ \t]{0,40}(?:[\r\n#;]|&&|\\n|$)")
# What comes before a name that the next word, or the next argument, gives a value.
_SETS = re.compile(
    r"(?:^|\s)(?:ENV|ARG|#define|login \S+|(?:config(?:ure)?|CONFIG)(?: set| SET)?(?: --?\w+)*"
    r"|(?i:setenv|setx)|set(?: -\w+)*) +[\w./:$-]*$"
)
_SETS_IN_A_CALL = re.compile(
    r"(?i)(?:define|set\w*|put\w*|env\w*|environ\.get|header)\( ?[\"'][\w.]*$"
)
_PROSE_BEFORE_A_FLAG = re.compile(r"(?i)(?:^|\s)(?:the|a|no|use) $|`$")

_ELEMENT = re.compile(r"[^<>\n]{0,200}+>\s{0,40}+(?:<!\[CDATA\[)?([^<\n]{1,4000}?)\s*+(?:\]\]>|</)")
_OPENS_AN_ELEMENT = re.compile(r"<(?:\w+:)?[\w.]*$|<[^<>]*\b(?i:name|key|id)=[\"'][\w.:/]*$")
_IS_A_FIELD = re.compile(r"(?:[\"'>]|(?i:name|key|id|set|variable)[:= ] *)[\w.:/]*$")
_ITS_VALUE = re.compile(
    r"(?:(?!\b(?i:name|key)[\"']? ?[:=]|<(?:key|name)>|[})]|/>|\n\s*\n).){0,160}?"
    r"(?i:value|default|content|--body|-b|<string|<!\[CDATA\[(?=.))[\"']?"
    r"(?P<link> {0,20}+(?:=>|[=:>]) {0,20}+| )",
    re.S,
)


class _Value(NamedTuple):
    start: int
    sample: str
    quoted: bool
    pattern: re.Pattern[str]

    def span(self, text: str) -> Span:
        whole = self.pattern.match(text, self.start)
        return whole.span() if whole else (self.start, self.start)


def find(text: str, lower: str) -> Iterator[Span]:
    found, done = names.find(text, lower), 0
    for name in found:
        if name.start < done:
            continue
        lead = text[max(0, name.start - 80) : name.start].rpartition("\n")[2]
        if (
            span := _in_element(text, name, lead)
            or _linked(text, name, lead)
            or _in_field(text, name, lead)
        ):
            done = span[1]
            yield span
    if found:
        yield from nearby.find(text, found)
        yield from tables.find(text, lower, [name for name in found if name.level > Level.FAINT])


def _value_at(text: str, start: int, block: bool = False) -> _Value:
    quote = _QUOTE.match(text, start)
    pattern = _QUOTED.get(quote[1], _OTHERWISE_QUOTED) if quote else _BLOCK if block else _BARE
    start = quote.end() if quote else start
    sample = pattern.match(text, start, start + SAMPLE)
    return _Value(start, sample[0] if sample else "", bool(quote), pattern)


def _linked(text: str, name: Name, lead: str) -> Span | None:
    """The value that directly follows the name."""
    link = _LINK.match(text, name.end)
    if not link:
        return None
    start = link.end()
    if lead.endswith("${"):  # A default, as in ${NAME:-value}
        value = _Value(start + text.startswith("-", start), "", False, _IN_BRACES)
        first, last = value.span(text)
        default = link["assigns"] and not text.startswith(("?", "+"), first)
        return (first, last) if default and is_secret(name.text, text[first:last]) else None
    # A path and a line number, a URL's user, or a test's verdict. On Windows, ` /` opens an option.
    in_path = lead.endswith("/") and not lead.endswith(" /")
    if link[0].startswith(":") and (in_path or name.text == "PASS"):
        return None
    on_next_line = link["assigns"] and _NEXT_LINE.match(text, start)
    value = _value_at(text, on_next_line.end() if on_next_line else start, bool(link["block"]))
    if not is_secret(name.text, value.sample):
        return None
    ends_line = bool(_STATEMENT_END.match(text, value.start + len(value.sample) + value.quoted))
    if on_next_line:
        secret = ends_line and looks_chosen(value.sample) and not value.sample.endswith(":")
    elif link["assigns"]:
        secret = _is_assigned(text, name.text, lead, link, value)
    else:
        firm = name.level > Level.FAINT or is_random(value.sample) or _SETS.search(lead)
        secret = bool(firm) and _is_given(name.text, lead, link, value, ends_line)
    if not secret:
        return None
    first, last = value.span(text)
    ends_sentence = not (link["assigns"] or value.quoted) and text[last - 1] == "."
    return first, last - ends_sentence


def _is_assigned(text: str, name: str, lead: str, link: re.Match[str], value: _Value) -> bool:
    """Whether what follows `=` or `:` is itself the secret, and not code or prose."""
    sign, sample, end = link[0], value.sample, value.start + len(value.sample)
    if value.quoted:
        # Several words may be a message, or the code between two strings.
        return " " not in sample or (sample[0].isalnum() and (name.isupper() or ":" not in sign))
    if link["block"]:
        return bool(_LINE_END.match(text, end))
    if lead.endswith("$"):
        return looks_chosen(sample)
    if sign == "=" and (name.isupper() or name.startswith("-") or lead.endswith(("?", "&"))):
        return not re.match(r"[A-Za-z_.]+[(\[]", sample)
    if _EXPRESSION.match(sample):
        return False
    if not _IDENTIFIER.fullmatch(sample.rstrip(".:!?}")):
        return len(sample) > 3
    if is_random(sample):
        return True
    if _NAMES_A_SECRET.search(sample) or text.startswith((",", ")"), end):
        return False
    if sign == "=":
        return True
    alone = not lead.strip(" \t-+") and _LINE_END.match(text, end)
    return sign.startswith(":") and bool(alone) and sample.isalpha()


def _is_given(name: str, lead: str, link: re.Match[str], value: _Value, ends_line: bool) -> bool:
    """Whether the next word or argument is the secret, where no sign assigns it."""
    sample, chosen = value.sample, looks_chosen(value.sample.rstrip(".!"))
    if lead.endswith("$") and not (link["compares"] or _SETS.search(lead)):
        return False
    if link["argument"] or link["compares"]:
        call = "(" in link[0] and not name.startswith(("get", "is", "has", "read", "test", "_"))
        sets = name.startswith(("--", "set", "with")) or _SETS_IN_A_CALL.search(lead)
        plain = sets and (call or "," in link[0]) and sample.isalpha()
        return (chosen or bool(plain)) if value.quoted else chosen and name.startswith("--")
    if link["space"]:
        if name == "pass" and link.string.startswith("`", link.end()):  # The verb
            return False
        if name.startswith("--"):
            return len(sample) > 3 and not _PROSE_BEFORE_A_FLAG.search(lead)
        # A directive of a config file or of SQL, as against two words of prose.
        directive = not lead.strip() and name.lower() in ("requirepass", "masterauth", "rootpw")
        stated = _SETS.search(lead) or directive or (value.quoted and not name.islower())
        if stated and link[0].isspace() and " " not in sample and (ends_line or "login " in lead):
            return True
        if value.quoted and name == "PASSWORD" and link[0].isspace():
            return sample[0].isalnum()
    return chosen


def _in_element(text: str, name: Name, lead: str) -> Span | None:
    """As in `<password>…</password>` or `<entry key="password">…</entry>`."""
    if "<" not in lead or not _OPENS_AN_ELEMENT.search(lead):
        return None
    content = _ELEMENT.match(text, name.end)
    if content and is_secret(name.text, content[1]) and content[1].count(" ") < 4:
        return content.span(1) if " " not in content[1] or lead.endswith("<") else None
    return None


def _in_field(text: str, name: Name, lead: str) -> Span | None:
    """The name is itself a field's value, as in `name: DB_PASSWORD` above `value: …`."""
    field = _IS_A_FIELD.search(lead) and _ITS_VALUE.match(text, name.end)
    if not field:
        return None
    value = _value_at(text, field.end())
    if " " in value.sample or not is_secret(name.text, value.sample):
        return None
    stated = field["link"] != " " and (value.quoted or "=" not in field["link"])
    code = not value.quoted and _EXPRESSION.match(value.sample)
    return value.span(text) if not code and (stated or is_mixed(value.sample)) else None
