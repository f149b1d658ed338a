"""Secrets that are known by their place: in a command, a URL, a header or a line of fields."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from stackd.redact.values import Span, is_random, looks_chosen, stands_in


class _Place(NamedTuple):
    sign: str
    """Only text that has it is searched. In lower case, for `re` and RE2 alike, with no groups."""
    pattern: str
    """Its last group that matches is the value."""
    accepts: Callable[[str], bool] = lambda value: not stands_in(value)


def _is_long(value: str) -> bool:
    """For places that also hold short codes and names."""
    return len(value) >= 10 and looks_chosen(value)


_QUOTED = r"""(?:"([^"\n]{1,2000})"|'([^'\n]{1,2000})')"""
_WORD = rf"""(?:{_QUOTED}|([^\s"'`;&|\\-][^\s"'`;\\]*))"""
_LATER = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?(?<=\s)"
_STRING = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.$]{1,40})"""
_USER = r"[\w.@\\/-]{1,80}"
_READS_A_SECRET = (
    r"(?:[^\n|;&]{0,200}?(?:-stdin|--with-token|--pass\w*-fd|-pass\w* stdin|\bsudo -\w*S|passwd\b"
    r"|\bkinit\b|\blogin\b|\bsecrets? (?:create|put|set)|\bcryptsetup\b|\bsu\b))"
)
_PIPED = r"""(?:"([^"\n]{1,2000})"|'([^'\n]{1,2000})'|([^\s"'|]{1,2000}))"""
_HOST = "@[a-z0-9-]+[.:]"
_SEGMENT = r"([\w:%=+.~-]{8,}+)"

# The programs that take a password after a short option, where `-p` and `-P` differ.
_OPTIONS = {
    "-p": "mysql|mariadb|7z|unrar|rar a",
    "-p ?": "sshpass",
    "-p ": " login|mongo|cqlsh|cypher-shell|useradd|usermod|-keychain|psexec",
    "-P ?": "mosquitto_|sqlcmd|bcp |isql|osql|ipmitool|zip ",
    "-a ": "redis-cli|valkey-cli",
    "-w ": "ldap|-generic-password|-internet-password",
    "-[kK] ": "openssl|nuget push",
    "-[NP] ": "ssh-keygen",
    "-[cAX] ": "snmp",
}

_PLACES = [
    *(
        _Place(programs, rf"(?:{programs})(?:[\w-]{{0,12}}(?= )|(?<= )){_LATER}{option}{_WORD}")
        for option, programs in _OPTIONS.items()
    ),
    # Any other program, where a user is given too.
    _Place(" -u", rf" -[uU] ?[A-Za-z_]{_LATER}-[pP]w? ?{_WORD}", looks_chosen),
    _Place(
        "curl",
        rf"\bcurl{_LATER}(?:-[a-zA-Z]{{0,5}}[uU] ?|--(?:proxy-)?user[ =])[\"']?[^\s:]{{0,80}}:"
        rf"{_WORD}",
    ),
    _Place(
        " -u| -a | --user| --auth| --cred",
        rf" -(?:[uUa]|-user|-auth|-cred[a-z]*)[ =][\"']?{_USER}[:%,]{_WORD}",
        looks_chosen,
    ),
    _Place(" -[pkt] | /p ", rf" (?:-[pPkt]|/[pP]) {_WORD}", is_random),
    _Place(" /p[ :]", rf" /[pP][ :]{_WORD}", _is_long),
    _Place(
        "secret|auth |login ",
        rf"(?:secrets?|auth|login) {_LATER}(?:--value[ =]|--body[ =]|-[tk] ){_WORD}",
        _is_long,
    ),
    _Place(
        "login |add-mask::|wpa_passphrase |alias set ",
        rf"(?:\w login |::add-mask::|wpa_passphrase \S{{1,80}} |alias set(?: \S{{1,200}}){{3}} )"
        rf"{_WORD}",
        lambda value: _is_long(value) and "@" not in value,
    ),
    _Place("pass:", rf"-pass(?:in|out|word)? pass:{_WORD}"),
    _Place(
        "passwd ",
        rf"\bhtpasswd(?: -\w+)* -\w*b\w*(?: [^\s|>;&]{{1,200}}+){{1,4}}? {_WORD}(?= *"
        rf"(?:[\n|>;&`)]|$))",
    ),
    _Place(
        "mosquitto_passwd ",
        rf"\bmosquitto_passwd(?: -c)? -b(?: -c)? \S{{1,200}} \S{{1,80}} {_WORD}",
    ),
    _Place(
        "add_user |change_password |net user ",
        rf"(?:add_user|change_password|net user) {_USER} {_WORD}",
        looks_chosen,
    ),
    _Place("net use ", rf"\bnet use {_LATER}/user:\S{{1,80}} {_WORD}", looks_chosen),
    _Place(
        "securestring", rf"(?i:ConvertTo-SecureString(?: -(?:String|AsPlainText|Force))*) {_WORD}"
    ),
    _Place("securestring", rf"{_QUOTED} ?\| ?(?i:ConvertTo-SecureString)"),
    _Place(
        "echo |printf ",
        rf"\b(?:echo|printf)(?: -\w+| ['\"]?%s(?:\\n)?['\"]?)* {_PIPED} ?\|{_READS_A_SECRET}",
        lambda value: len(value) > 3 and not stands_in(value),
    ),
    _Place(
        "<<<", rf"(?:-stdin|--with-token|\bsudo -S|passwd|\blogin)\b[^\n<]{{0,100}}<<< ?{_WORD}"
    ),
    # SQL, and other commands to a server
    _Place(
        "identified ",
        rf"(?i:identified (?:(?:with|via) \w{{1,60}} )?(?:by|as|using)(?: password| values)?) "
        rf"{_QUOTED}",
    ),
    _Place(
        "identified by ",
        r"(?i:\b(?:user|role|to|link) [^\n]{1,100}? identified by) ([^\s\"';]{3,200})(?=;"
        r"|\s+[A-Z]{4}|\s*$)",
        looks_chosen,
    ),
    _Place("identified by ", r"IDENTIFIED BY (?!PASSWORD|VALUES|RANDOM)([^\s\"';]{3,200})"),
    _Place("password for ", rf"(?i:set password for) \S{{1,100}} ?= ?(?:\w{{1,20}}\()?{_QUOTED}"),
    _Place("auth |login ", rf"\b(?:AUTH|LOGIN)(?: [A-Za-z][\w.@-]{{0,40}})? {_WORD}", looks_chosen),
    _Place("sp_addlogin ", rf"(?i:sp_addlogin) {_STRING}, ?{_QUOTED}"),
    _Place(r"jwt\.", rf"jwt\.(?:sign|verify|encode|decode)\({_STRING}, ?{_QUOTED}", looks_chosen),
    _Place(r"crypt\(", rf"(?i:(?:sym|aes)_(?:en|de)crypt)\({_STRING}, ?{_QUOTED}"),
    _Place("acl setuser ", r"(?i:acl setuser)[^\n>]{1,100}>(\S+)"),
    # A user and a password as two arguments
    _Place(
        r"auth[ =:(]|login\(|credentials?\(|connect\(|connection\(|authenticat|basic\(|bind_s\(",
        rf"(?i:auth|login|credentials?|connect(?:ion)?|authenticat(?:e|ion)|basic|bind"
        rf"(?:_s)?) ?[=:]? ?[(\[]\s{{0,40}}(?:{_STRING},\s{{0,40}}){{1,2}}?{_QUOTED}"
        rf"(?=\s{{0,40}}[,)\]])",
        looks_chosen,
    ),
    _Place(
        r"btoa\(|encode\(b?[\"']|buffer\.from\(",
        rf"(?:btoa|encode|Buffer\.from)\(b?[\"']{_USER}:([^\s\"']{{1,200}})",
        looks_chosen,
    ),
    _Place(
        "base64",
        rf"(?:echo|printf)(?: -n)? [\"']?{_USER}:([^\s\"']{{1,200}})[\"']? ?\| ?base64",
        looks_chosen,
    ),
    _Place(
        r"connect\(|connection\(|login\(|pdo\(|mysqli\(",
        rf"(?i:connect(?:ion)?|login|pdo|mysqli)\((?:{_STRING},\s{{0,40}}){{2}}{_QUOTED}",
        looks_chosen,
    ),
    _Place("base64", rf"echo -n {_PIPED} ?\| ?base64(?! -+[dD])", _is_long),
    # Lines of fields, and addresses that are not URLs
    _Place(
        r":[0-9]{4,5}:[a-z*]|:\*:",
        r":(?:\d{4,5}|\*):(?!\d+:)[\w*-]{1,64}:(?!\d+:)[\w*.@-]{1,80}:((?:[^\s:\\\"']|\\.)++)"
        r"(?!:| \w)",
    ),
    _Place(r"@tcp\(|@unix\(|@udp\(|@/", r":([^\s:\"'/]{1,200})@(?:(?:tcp|unix|udp)\(|/\w)"),
    _Place(
        "sqlplus|sqlldr|expdp|impdp|rman |oracle:|connect ",
        r"(?:(?:sqlplus|sqlldr|expdp|impdp|rman|(?i:connect))(?: -\w+| target)* (?:userid=)?"
        r"|oracle:\w+:)\w{1,40}/([^\s@/]{1,200})(?=@| as |\s*$)",
        lambda value: value.isalpha() or looks_chosen(value),
    ),
    _Place(
        _HOST,
        r"(?<![\w:/.@-])(?!mailto|npm|sips?:)[\w.-]{1,40}+:([^\s:@/\"'<>]{6,200}+)@[\w-]{1,60}+"
        r"(?:\.[a-z\d]|:\d)",
        looks_chosen,
    ),
    _Place(r":\$[0-9a-z]", r"\w:(\$\w{1,8}\$[\w./$=,+]{16,})", lambda value: True),
    _Place(
        _HOST,
        r"@[a-z\d-]{1,60}+(?:\.[a-z\d-]{1,60}+){1,8}:([^\s:/\"']{6,200}+)(?=\r?\n|$)",
        _is_long,
    ),
    _Place(r'" \* "|"\t\*', r'"[ \t]\*[ \t]"([^"\n]{1,200})"[ \t]\*', looks_chosen),
    _Place('"kty"', r'"(?:[kdpq]|d[pq]|qi)": ?"([\w=-]{8,}+)"'),
    # URLs
    _Place("rtmps?://", rf"rtmps?://[^\s/]{{1,200}}/\w{{1,40}}/{_SEGMENT}", _is_long),
    _Place(_HOST, r"://([\w.~%+=-]{8,}+)(?::x-oauth-basic|:)?@", _is_long),
    _Place(
        "sig=|signature=|code=|key=|sid=|session=|ticket=|hmac=|appid=|sas=",
        r"(?i:[?&;#](?:[\w.-]{0,30}[_.-])?(?:sig|signature|code|key|sid|session|ticket|hmac"
        r"|appid|sas))=([^\s&\"'<>#;)]++)",
        _is_long,
    ),
    _Place("/bot[0-9]", r"/bot\d{5,}:([\w-]{8,})"),
    _Place(
        "infura|alchemy\\.com|alchemyapi|hc-ping",
        rf"(?:infura\.io|alchemy\.com|alchemyapi\.io|hc-ping\.com)/(?:v\d/)?{_SEGMENT}",
        _is_long,
    ),
]
# `re` finds fixed text far faster than one of several alternatives.
_SIGNS = [[re.compile(sign) for sign in each.sign.split("|")] for each in _PLACES]
_compiled = cache(re.compile)

_URL = re.compile(r"https?://[^\s/\"'<>]{1,200}+(/[^\s\"'<>?#)]*+)")
_GIVES_ACCESS = re.compile(
    r"hooks?\b|/(?:reset|reset-password|invite|verify|magic|token|key|trigger)/"
)
_CREDENTIAL = r"([\w.~+/=:-]{6,}+)"
_AUTHORIZATION = re.compile(
    r"authorization\\?[\"']?\]?(?: ?(?:=>|[:=,]) ?| )\\?[\"'`]?"
    rf"(?:(bearer|basic|token|apikey) +|([a-z][\w-]{{1,20}}) (?=[\w.~+/=:-]{{6}}))?{_CREDENTIAL}"
)
_SCHEME = re.compile(rf"(?:bearer|basic) {_CREDENTIAL}")
_COOKIE = re.compile(
    r"(?:cookie\\?[\"']?: ?|--cookie[ =]|curl [^\n]{0,100}-b )\\?[\"']?[\w.-]{1,80}="
    r"([^\n\"'\\]{6,})"
)

SIGNS = [
    *dict.fromkeys(each.sign for each in _PLACES),
    "authorization|bearer |basic |cookie|hooks?[/.]|/(?:reset|invite|verify|magic|token|key"
    "|trigger)",
]
"""Text that matches none of these holds nothing for `find`."""


def find(text: str, lower: str) -> Iterator[Span]:
    for signs, (_, pattern, accepts) in zip(_SIGNS, _PLACES, strict=True):
        if any(sign.search(lower) for sign in signs):
            matches = _compiled(pattern).finditer(text)
            spans = (match.span(match.lastindex or 0) for match in matches)
            yield from ((start, end) for start, end in spans if accepts(text[start:end]))
    yield from _headers(text, lower)
    yield from _paths_that_give_access(text, lower)


def _headers(text: str, lower: str) -> Iterator[Span]:
    for match in _AUTHORIZATION.finditer(lower):
        known_scheme, _, value = match.groups()
        if looks_chosen(text[slice(*match.span(3))]) or (known_scheme and not stands_in(value)):
            yield match.span(3)
    for match in _SCHEME.finditer(lower):
        value = text[slice(*match.span(1))]
        if is_random(value) or (match[0].startswith("bearer") and _is_long(value)):
            yield match.span(1)
    for match in _COOKIE.finditer(lower) if "cookie" in lower or "curl " in lower else ():
        if not stands_in(match[1]) and "[redacted]" not in match[1]:
            yield match.span(1)


def _paths_that_give_access(text: str, lower: str) -> Iterator[Span]:
    """A webhook, or a link that resets a password, holds its secret in its path."""
    for url in _URL.finditer(lower):
        sign = _GIVES_ACCESS.search(lower, *url.span())
        # In a repository's address, what follows is a file or a commit.
        if sign and not re.search(
            r"/(?:blob|tree|commits?|raw|pull|compare)/|githubusercontent", url[0]
        ):
            for part in re.compile(r"[^/]+").finditer(
                text, max(url.start(1), sign.end()), url.end()
            ):
                if _is_long(part[0]):
                    yield part.span()
