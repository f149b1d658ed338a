"""Phrases with one meaning in many languages, so that what is learnt in one carries over."""

import re
from functools import cache
from importlib import import_module

from stackd.words.prose import tokens

_SCRIPTS = {
    "zh": re.compile("[\u3400-\u9fff]"),
    "ja": re.compile("[\u3040-\u30ff]"),
    "ko": re.compile("[\uac00-\ud7af]"),
    "ru": re.compile("[а-я]"),
}
_LATIN = ("es", "pt", "de", "fr")
_UNSPACED = ("zh", "ja", "ko")
_ENGLISH = re.compile(r"\b(?:the|and|to|is|you|it|of|this|that|with|for|are|i)\b")


def languages(folded: str) -> tuple[str, ...]:
    """The phrase books worth opening. English is always one: every language borrows from it."""
    found = [name for name, script in _SCRIPTS.items() if script.search(folded)]
    if "ja" in found and "zh" in found:
        found.remove("zh")
    if not found and len(_ENGLISH.findall(folded)) * 12 <= len(tokens(folded)):
        found += _LATIN
    return ("en", *found)


def find(book: str, folded: str, spoken: tuple[str, ...]) -> set[str]:
    """The names of the cues in a book (`AGENT` or `USER`) that the text holds."""
    return {
        name
        for language in spoken
        for name, pattern in _patterns(language, book).items()
        if pattern.search(folded)
    }


def remove(book: str, name: str, folded: str, spoken: tuple[str, ...]) -> str:
    """The text without the phrases of one cue."""
    for language in spoken:
        if pattern := _patterns(language, book).get(name):
            folded = pattern.sub(" ", folded)
    return folded


@cache
def _patterns(language: str, book: str) -> dict[str, re.Pattern[str]]:
    """Compiled on first use, since most people write in one or two languages."""
    phrases: dict[str, str] = getattr(import_module(f"stackd.words.phrases.{language}"), book)
    shape = "{}" if language in _UNSPACED else r"(?<!\w)(?:{})(?!\w)"
    # English words are also found inside Chinese and Japanese, with no space around them.
    flags = re.ASCII if language == "en" else re.UNICODE
    return {
        name: re.compile(shape.format(_alternatives(lines)), flags)
        for name, lines in phrases.items()
    }


def _alternatives(lines: str) -> str:
    pattern = "|".join(line.strip() for line in lines.strip().splitlines())
    return pattern.replace("~", r"\w{0,12}").replace("…", ".{0,60}?")
