"""Telling a secret from what is written in a secret's place."""

import re

MARK = "[REDACTED]"
Span = tuple[int, int]

# A variable, a template's slot, a mask, or a file's name.
_STAND_IN = re.compile(
    r"""\\?\$(?:[({]|[A-Za-z_]\w*+(?:$|[^\w!@#%^&*])|\d$)|[#%]\{|%(?:\(|[sdv]$|\w+%)"""
    r"""|[`…]|[<{\[(][\w .:|/{$'"-]*+(?:[>}\])(\[,]|$)|[\w-]*+(?:\.\.\.|…)$"""
    r"""|\*\*|\.\.\.|[xX]+$|(?:~|\.\.?)/|/[a-z_.-]+/|\W*$|(?i:your[-_ ])|env[:(]"""
)
_NO_SECRET = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null|nil|undefined|empty|unset|required|optional|missing"
    r"|invalid|incorrect|expired|hidden|masked|redacted|ok|passed|failed|skipped"
    r"|test|testing|dummy|fake|example|placeholder|unused|value|flags?|options?|arguments?"
    r"|str|string|bytes|text|any|bool|boolean|int|number|secretstr|[uif](?:8|16|32|64)|\d{1,3})"
)


def stands_in(value: str) -> bool:
    word = value.rstrip(".:)]}")
    return bool(_STAND_IN.match(value) or _NO_SECRET.fullmatch(word)) or MARK in value


def is_mixed(value: str) -> bool:
    """Whether it has both letters and digits, as words and most names do not."""
    return bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
