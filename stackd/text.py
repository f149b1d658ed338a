"""Keeping other people's text short, and only text."""

import re
import shlex

# Control characters, bidirectional overrides, and code points that XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break XML. Line breaks and tabs stay."""
    return _UNPRINTABLE.sub("\ufffd", _COLOUR.sub("", text).replace("\r\n", "\n"))


def shell_word(word: str) -> str:
    """Quoted for a shell, on one line, and with nothing in it that could steer a terminal."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="surrogateescape")) + "'"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int = 120) -> str:
    return clip(printable(" ".join(text[: length * 8].split())), length)


def tail(text: str, length: int) -> str:
    text = text.rstrip()
    return text if len(text) <= length else "…" + text[1 - length :]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
