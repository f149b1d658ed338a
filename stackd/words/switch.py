"""The features of a user's message that the task-switch model reads."""

import math
import re

from stackd.words import cues
from stackd.words.prose import fold

CLASSES = ("same", "switch")
# The training data holds this much of a message, and its opening says the most.
_MESSAGE = 200
_OPENING = 50
_TERM = re.compile(r"[a-zß-ɏа-яё]{4,24}|[\u3400-\u9fff\uac00-\ud7af]{2}|[\u30a0-\u30ff]{3,12}")
_ACRONYM = re.compile(r"\b[A-Z][A-Z0-9]{1,2}\b", re.ASCII)
# Words that name no subject, so that neither sharing them nor bringing them in counts.
_FILLER = """
    about actually again alright also because been being could didn does doesn each from going good
    great have here into just know like look looks make maybe more need nice okay only other please
    really right same seems shall should some something still sure than thanks that their them then
    there these they thing think this those very want well were what when where which while will
    with without would yeah your
"""
_ENGLISH = {
    "orders": re.compile(
        r"^(?:(?:ok|okay|now|next|also|please|let's|can you|can we)\W{1,3}){0,3}"
        r"(?:add|audit|build|configure|convert|create|design|draft|generate|implement|integrate"
        r"|investigate|migrate|optimi[sz]e|port|redesign|refactor|research|rewrite|set ?up"
        r"|translate|upgrade|write)\b"
    ),
    "names planned work": re.compile(
        r"^.{0,80}\b(?:the (?:plan|rest)|phase|step|task \d|option \w|continue|proceed|go ahead"
        r"|remaining|both|findings?)\b"
    ),
    "speaks of the agent": re.compile(r"(?<!can )(?<!could )\byour?\b"),
}
_FOLLOWS_UP = {"reply", "back", "routine", "trouble", "names planned work", "speaks of the agent"}


def features(request: str, final_text: str, message: str) -> dict[str, float]:
    said = _opening(message)
    found = _cues(said)
    terms, asked = _subjects(message[: _MESSAGE * 10].strip()[:_MESSAGE]), _subjects(request[:600])
    new = terms - asked - _subjects(_ends(final_text))
    # An order for routine work, for planned work or on the same subject asks for nothing new.
    if "routine" in found or terms & asked:
        found.discard("orders")
    if "names planned work" in found:
        found -= {"wish", "orders"}
    # A short order has few new words, yet needs nothing that came before it.
    if "orders" in found and len(new) > 1 and not found & _FOLLOWS_UP:
        found.add("stands alone")
    return dict.fromkeys(found, 1.0) | {
        "new terms": math.log1p(len(new)),
        "repeats the request": 3 * len(terms & asked) / (len(terms) + 1),
        "was asked": float(_has_question(final_text[-300:])),
        "asks": float(_has_question(said)),
    }


def announced(message: str) -> bool:
    """Whether the message opens by saying that it is about something else."""
    opening = _opening(message)[:_OPENING]
    return bool(cues.find("USER", ["apart"], opening, cues.languages(opening)))


def new_terms(request: str, final_text: str, message: str) -> int:
    """The baseline: how many of the message's words are in neither the request nor the reply."""
    return len(_terms(_opening(message)) - _terms(fold(f"{request[:600]} {_ends(final_text)}")))


def _cues(said: str) -> set[str]:
    spoken = cues.languages(said)
    return (
        cues.find("USER", ("wish", "reply", "routine", "trouble"), said, spoken)
        | cues.find("USER", ("also", "back"), said[:_OPENING], spoken)
        | {name for name, pattern in _ENGLISH.items() if pattern.search(said)}
    )


def _opening(message: str) -> str:
    return fold(message[: _MESSAGE * 10].strip()[:_MESSAGE])


def _ends(final_text: str) -> str:
    return f"{final_text[:400]} {final_text[-1200:]}"


def _terms(folded: str) -> set[str]:
    """Cut to five letters, which serves as a stem in any language."""
    return {term[:5] for term in _TERM.findall(folded)}


_FILLER_TERMS = _terms(_FILLER)


def _subjects(text: str) -> set[str]:
    """Terms that may name a subject, with short names such as JWT and S3."""
    return (_terms(fold(text)) - _FILLER_TERMS) | (set(_ACRONYM.findall(text)) - {"OK"})


def _has_question(text: str) -> bool:
    return "?" in text or "？" in text
