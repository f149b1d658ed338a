"""What the task-switch model sees of a user's message."""

import math
import re

from stackd.words import cues
from stackd.words.prose import fold

CLASSES = ("same", "switch")
# The training data holds this much of a message, and its opening says the most.
_MESSAGE = 200
_OPENING = 50
_TERM = re.compile(r"[a-zß-ɏа-яё]{4,24}|[\u3400-\u9fff\uac00-\ud7af]{2}|[\u30a0-\u30ff]{3,12}")


def features(request: str, final_text: str, message: str) -> dict[str, float]:
    said = _said(message)
    spoken = cues.languages(said)
    found = cues.find("USER", ("wish", "reply", "routine", "trouble"), said, spoken)
    found |= cues.find("USER", ("also", "back"), said[:_OPENING], spoken)
    terms, new = _terms(said), new_terms(request, final_text, message)
    return dict.fromkeys(found, 1.0) | {
        "new terms": math.log1p(new),
        "repeats the request": 3 * len(terms & _terms(fold(request[:600]))) / (len(terms) + 1),
        "was asked": float(_has_question(final_text[-300:])),
        "asks": float(_has_question(said)),
    }


def announced(message: str) -> bool:
    """Whether the message opens by saying that it is about something else."""
    opening = _said(message)[:_OPENING]
    return bool(cues.find("USER", ["apart"], opening, cues.languages(opening)))


def new_terms(request: str, final_text: str, message: str) -> int:
    """How many of the message's words are in neither the request nor the agent's reply."""
    known = _terms(fold(f"{request[:600]} {final_text[:400]} {final_text[-1200:]}"))
    return len(_terms(_said(message)) - known)


def _said(message: str) -> str:
    return fold(message[: _MESSAGE * 10].strip()[:_MESSAGE])


def _terms(folded: str) -> set[str]:
    """Cut to five letters, which is stemming enough in any language."""
    return {term[:5] for term in _TERM.findall(folded)}


def _has_question(text: str) -> bool:
    return "?" in text or "？" in text
