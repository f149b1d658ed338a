"""Finding the names that say that their value is a secret, and how firmly each says so."""

import re
import string
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from stackd.redact.values import is_mixed, is_random, looks_chosen, stands_in

SAMPLE = 200
"""Enough of a value to judge it by. Reading no further keeps the search linear."""
_LONGEST_NAME = 80


class Level(IntEnum):
    NONE = 0
    FAINT = 1
    """As `key`. Its value is a secret if it looks random."""
    LIKELY = 2
    """As `token`. Its value is a secret if it has letters and digits."""
    SURE = 3
    """As `password`. Any value is a secret."""


class Name(NamedTuple):
    start: int
    end: int
    text: str
    level: Level


_TRANSLATIONS = (
    "passwort|kennwort|contraseña|contrasena|senha|wachtwoord|hasło|haslo|heslo|lösenord|salasana"
    "|şifre|passe|пароль|密码|密碼|口令|密钥|令牌|パスワード|비밀번호"
)
# Every such name has one of these at the end of one of its words.
_STEMS = [
    *(
        "pass(?:word(?:eval|cmd)?|wd|phrase|code|key)?",
        "pwd?",
        "psw",
        "secret",
        "token",
        "key",
        "auth",
    ),
    *("cred(?:ential)?", "psk", "pat", "jwt", "sig(?:nature)?", "salt", "pepper", "seed"),
    *("session(?:id)?", "sessid", "community", "license", "bearer", "otp", "pin"),
    *_TRANSLATIONS.split("|"),
]
_STEM_PATTERNS = [(re.split(r"\(|.\?", stem)[0], re.compile(stem)) for stem in _STEMS]
SIGNS = [
    rf"(?:{'|'.join(_STEMS)})s?(?:[^a-z]|$|data|val|material)",
    "passw",
    "secret",
    "token",
    "apikey",
]
"""Text that matches none of these holds nothing for `find`."""

_CHARACTERS = string.ascii_letters + string.digits + "_-"
_REST = re.compile(r"(?:-?\w){0,40}+", re.A)
_FOREIGN = re.compile(rf"(?:{_TRANSLATIONS})$")
_SAME_WORD = re.compile(r"[a-rt-z]|s[a-z]")
_WORDS = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])")
_SPOKEN = re.compile(
    r"(?:api|access|secret|private|public|license|account|auth|bot|shared|unseal|pragma|tls|ssl"
    r"|de)[ .]$"
)
_QUALIFIERS = re.compile(
    r"(?:_(?:prod(?:uction)?|dev|stag(?:e|ing)|live|test|qa|local|old|new|again|confirm(?:ation)?"
    r"|value|val|data|base|b|v|hex|raw|plain|text|plaintext|str|string|encoded|enc|primary|eval"
    r"|cmd))+$"
)
_SURE = re.compile(
    r"(?:pass_?(?:word(?:eval)?|wd|phrase|code)|secret|requirepass|masterauth"
    r"|(?:api|access|secret|private|signing|encryption|master|account|subscription|shared)_?key"
    r"|(?:api|access|auth|refresh|bearer|session|private|security|bot|github)_?token"
    r"|(?:db|mysql|pg|redis|smtp|mail|ssh|admin|root|user|store|key|become|bind|auth|ftp|proxy"
    r"|wifi|sql)"
    rf"_?(?:pass|pwd?)|{_TRANSLATIONS.replace('|passe|', '|de_?passe|')})$"
)
_LIKELY = re.compile(
    r"(?:token|pwd|_salt|key_material|(?<!by)(?<!com)pass|psk|(?:^|_)(?:pw|psw|pat|jwt|auth|cred"
    r"(?:ential)?s?|otp"
    r"|passwords|secrets|passkey|bearer|pepper)|community|sessionid|sessid"
    r"|(?:app|application|client|consumer|license|deploy|ssh|auth|service|admin|write|hmac|jwt|aes"
    r"|crypto|cipher|session|functions|storage|recovery|unseal|integration|routing|webhook|wpa"
    r"|pragma|wep|tls|ssl|priv|sign|enc|server|activation|product|apim|ingest|ingestion"
    r"|stream)_?key)$"
)
_FAINT = re.compile(
    r"key$|(?:^|_)(?:sig|signature|salt|seed|session|license|pin)$"
    r"|(?:^|_)(?:pass(?:word|wd)?|pwd|secret|token|key|auth|credentials?)_"
)
_ABOUT_A_SECRET = re.compile(
    r"_(?:file|path|dir|url|uri|name|ids?|hash|digest|sha|md|checksum|fingerprint|type|length|len"
    r"|size|count|env|var|field|ref|arn|version|prefix|pattern|regex|format|header|endpoint|user"
    r"|username|host|method|algorithm|mode|policy|label|error)$"
    r"|(?:^|_)(?:pub(?:lic|lishable)?|cache|idempotency|host|partition|sort|foreign|site|object"
    r"|page|next|continuation|cursor|eos|bos|pad|unk)_?(?:key|token)"
)


def find(text: str, lower: str) -> list[Name]:
    ends = {
        match.end()
        for start, pattern in _STEM_PATTERNS
        if start in lower
        for match in pattern.finditer(lower)
    }
    found, done = [], 0
    for end in sorted(ends):
        if end <= done or _SAME_WORD.match(text, end):
            continue
        before = text[max(done, end - _LONGEST_NAME) : end]
        start = end - len(before) + len(before.rstrip(_CHARACTERS))
        if foreign := _FOREIGN.search(lower, max(done, end - 12), end):
            start = min(start, foreign.start())
        done = end + len(_REST.match(text, end)[0])  # type: ignore[index]
        name = text[start:done]
        # "API key", "mot de passe"
        spoken = _SPOKEN.search(lower, max(0, start - 8), start) if name.isalpha() else None
        if level := level_of(spoken[0] + name if spoken else name):
            found.append(Name(start, done, spoken[0] + name if spoken else name, level))
    return found


@lru_cache(maxsize=512)
def level_of(name: str) -> Level:
    words = _QUALIFIERS.sub("", "_".join(_WORDS.findall(name)).lower())
    if _ABOUT_A_SECRET.search(words):
        return Level.NONE
    if _SURE.search(words) or (name.isupper() and re.search(r"(?:^|_)token$", words)):
        return Level.SURE
    if _LIKELY.search(words):
        return Level.LIKELY
    return Level.FAINT if _FAINT.search(words) else Level.NONE


def is_secret(name: str, value: str) -> bool:
    """Whether a literal `value` that goes by `name` is a secret."""
    name, value = name[-_LONGEST_NAME:], value[:SAMPLE]
    level = level_of(name)
    if not level or stands_in(value):
        return False
    if level == Level.SURE:
        return not _repeats(name, value)
    if " " in value:
        return False
    if level == Level.LIKELY:
        return len(value) >= 6 and (is_mixed(value) or is_random(value))
    if re.match("[a-z]{2,8}_", value):  # An id, such as a session's
        return False
    variable = name.isupper() and "_" in name and not re.search("_SIG|_SEED|_SESSION", name)
    return is_random(value) or (variable and len(value) >= 10 and looks_chosen(value))


def _repeats(name: str, value: str) -> bool:
    """As in `password=password` or `--api-token TOKEN`."""
    name = re.sub("[- ]", "_", name.lower()).strip("_")
    return name == value.lower() or (value.isupper() and name.endswith(value.lower()))
