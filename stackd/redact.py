"""Takes secrets out of text before it reaches the core, the store, a log or a broker."""

import re

MARK = "[REDACTED]"
_URL_PASSWORD = re.compile(r"(?<=://)([^\s:/@]{0,100}:)[^\s/@$]{1,200}(?=@)")


def redact(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\1{MARK}", text)


def holds_secret(text: str) -> bool:
    """True also for text that has been redacted already."""
    return MARK in redact(text)
