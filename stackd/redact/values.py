"""Telling a secret from what is written in a secret's place."""

import re

MARK = "[REDACTED]"
Span = tuple[int, int]

# A variable, a template's slot, a mask, or a file's name.
_STAND_IN = re.compile(
    r"""\\?\$(?:[({]|[A-Za-z_]\w*+(?:$|[^\w!@#%^&*])|\d$)|[#%]\{|%(?:\(|[sdv](?:$|\W%[sdv])|\w+%)"""
    r"""|[`…]|[<{\[(][\w .:!|/{$'"-]*+(?:[>}\])(\[,]|$)|[\w-]*+(?:\.\.\.|…)$"""
    r"""|\*\*|\.\.\.|[xX]+$|(?:~|\.\.?)/|/[a-z_.-]+/|\W*$|(?i:your[-_ ])|env[:(]"""
)
_NO_SECRET = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null|nil|undefined|empty|unset|required|optional|missing"
    r"|invalid|incorrect|expired|hidden|masked|redacted|ok|passed|failed|skipped"
    r"|test|testing|dummy|fake|example|placeholder|unused|value|flags?|options?|arguments?"
    r"|str|string|bytes|text|any|bool|boolean|int|number|secret(?:str|bytes)|[uif](?:8|16|32|64)|\d{1,3})"
)
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[A-Za-z]")
_LONG_PART = re.compile(r"[A-Za-z0-9]{10,}")
_HEXADECIMAL = re.compile(r"(?:0x)?[0-9A-Fa-f]+")
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"(?=.*[aeiouyAEIOU])(?!.*[b-df-hj-np-tv-xz]{4})[A-Za-z][a-z]{3,}")
_TECHNICAL = re.compile(
    r"(?i:(?:sha|utf|md|base|aes|rsa|argon|pbkdf|u?int|float|oauth|ipv|http|python|py|ed|x|v|rfc"
    r"|iso|hs|rs|es|tls|ssl|pkcs|pep|cve|win|line|step|field|arg|param|var|col)[-_]?\d)"
    r"|[\d.,:-]+(?:[A-Za-z]{1,7}|[TZ:\d.+-]+)$|[\w./:@-]*(?:\.[a-z]{1,5}(?::\d+)*|://.*)$"
    r"|[a-z]*+\d?(?:[_./][a-z]*+\d{0,2}+)++$|[A-Z]*+\d?(?:_[A-Z]*+\d{0,2}+)++$|[\w.]+[(\[=]\S"
    r"|[\w.]+\($"
    r"|\d+(?:_[a-z]+)+$|(?i:pass(?:word)?|token|secret|key|user(?:name)?|name|value)\d$"
)


def stands_in(value: str) -> bool:
    word = value.rstrip(".:)]}")
    return bool(_STAND_IN.match(value) or _NO_SECRET.fullmatch(word)) or MARK in value


def is_mixed(value: str) -> bool:
    """Whether it has both letters and digits, as words and most names do not."""
    return bool(_DIGIT.search(value) and _LETTER.search(value))


def is_random(value: str) -> bool:
    """Whether part of it changes between cases and digits more often than a name does.

    Hexadecimal does not count, as it is nearly always a hash.
    """
    for part in _LONG_PART.findall(value, 0, 200):
        mixed_case = not (part.islower() or part.isupper())
        if _HEXADECIMAL.fullmatch(part) or not (is_mixed(part) or (mixed_case and len(part) >= 20)):
            continue
        runs = _RUN.findall(part)
        in_words = sum(len(run) for run in runs if _WORD.fullmatch(run))
        if len(runs) >= 5 and in_words < 0.55 * len(part):
            return True
    return False


def looks_chosen(value: str) -> bool:
    """Whether it could be a password, and is unlikely to be a word, a name, a version or a path."""
    value = value[:200]
    if len(value) < 6 or " " in value:
        return False
    likely = (is_mixed(value) and not _TECHNICAL.match(value)) or is_random(value)
    return likely and not stands_in(value)
