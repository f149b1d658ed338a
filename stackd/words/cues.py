"""Finding cues: named meanings, such as `offer`, that each phrase book words its own way."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from textwrap import dedent

from stackd.words.prose import tokens

_SCRIPTS = {
    "ja": re.compile("[ぁ-ゖァ-ヺ]"),
    "ko": re.compile("[\uac00-\ud7af]"),
    "zh": re.compile("[\u3400-\u9fff]"),
    "ru": re.compile("[а-я]"),
}
_UNSPACED = ("zh", "ja", "ko")
_COMMON_WORDS = {
    "en": "the and to is you it of this that with for are i",
    "es": "el los las que y con una es para del por está en",
    "pt": "os que não com uma um é para da em está você foi",
    "de": "der die das und ist nicht ich mit den ein eine zu für",
    "fr": "le les que et est pas je des une pour du vous dans",
}
_ENGLISH = frozenset(("the", "and", "you", "it", "this", "that", "with", "for", "are"))
# Fewer words than this do not show their language, and cost little to try in all.
_FEW_WORDS = 30


def languages(folded: str) -> tuple[str, ...]:
    """The phrase books to search. English is always one, since all languages borrow from it."""
    books = _likeliest(folded)
    # The languages of `more` are not told apart from their neighbours: Italian reads as Spanish.
    return books if books[-1] in _UNSPACED or _is_english(folded) else (*books, "more")


def _is_english(folded: str) -> bool:
    return len(_ENGLISH.intersection(tokens(folded[:400]))) >= 2


def _likeliest(folded: str) -> tuple[str, ...]:
    if not folded.isascii():
        for name, script in _SCRIPTS.items():
            if script.search(folded):
                # A few characters with no kana among them may still be Japanese.
                return ("en", "zh", "ja") if name == "zh" and len(folded) < 5 else ("en", name)
    words = tokens(folded[:400])
    present = set(words)
    shares = {name: len(present & set(common.split())) for name, common in _COMMON_WORDS.items()}
    best = max(shares, key=shares.__getitem__)
    if len(words) < _FEW_WORDS and shares[best] < 2:
        return tuple(_COMMON_WORDS)
    return ("en",) if best == "en" else ("en", best)


def find(book: str, names: Iterable[str], folded: str, spoken: tuple[str, ...]) -> set[str]:
    """Which of the named cues, in the book `AGENT` or `USER`, the text holds."""
    return {
        name
        for name in names
        for pattern in _patterns(book, name, spoken)
        if pattern.search(folded)
    }


def start(book: str, name: str, folded: str, spoken: tuple[str, ...]) -> int | None:
    """Where the first phrase of this cue begins."""
    matches = (pattern.search(folded) for pattern in _patterns(book, name, spoken))
    return min((match.start() for match in matches if match), default=None)


def remove(book: str, names: Iterable[str], folded: str, spoken: tuple[str, ...]) -> str:
    """The text without the phrases of these cues. They may overlap."""
    letters = list(folded)
    for name in names:
        for pattern in _patterns(book, name, spoken):
            for match in pattern.finditer(folded):
                letters[match.start() : match.end()] = " " * len(match[0])
    return "".join(letters)


@cache
def _patterns(book: str, name: str, spoken: tuple[str, ...]) -> list[re.Pattern[str]]:
    return [pattern for language in spoken if (pattern := _pattern(book, name, language))]


@cache
def _pattern(book: str, name: str, language: str) -> re.Pattern[str] | None:
    """Compiled on first use, since most people write in one or two languages."""
    module = import_module(f"stackd.words.phrases.{language}")
    if name not in getattr(module, book):
        return None
    source = _alternatives(getattr(module, book)[name])
    for part, lines in getattr(module, "PARTS", {}).items():
        source = source.replace(f"{{{part}}}", _alternatives(lines))
    source = source.replace("~", r"\w{0,12}").replace(
        "…", ".{0,20}?" if language in _UNSPACED else ".{0,60}?"
    )
    if language not in _UNSPACED:
        source = rf"\b{source}(?!\w)"
    # English words are also found inside Chinese and Japanese, with no space around them.
    return re.compile(source, re.ASCII if language == "en" else re.UNICODE)


def _alternatives(lines: str) -> str:
    joined = dedent(lines).strip().replace("\n    ", "")
    return "(?:" + joined.replace("\n", "|") + ")"
