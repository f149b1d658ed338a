"""What the task-switch model sees of a user's message."""

import math
import re

from stackd.words import cues
from stackd.words.prose import fold

CLASSES = ("same", "switch")
_TERM = re.compile(r"[a-zß-ɏа-яё]{4,24}|[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}")


def features(request: str, final_text: str, message: str) -> dict[str, float]:
    said = fold(message[:2000].strip()[:200])
    terms = _terms(said)
    known = _terms(fold(f"{request[:600]} {final_text[:400]} {final_text[-1200:]}"))
    spoken = cues.languages(said)
    found = dict.fromkeys(cues.find("USER", said, spoken) & {"also", "back"}, 1.0)
    found["new terms"] = math.log1p(len(terms - known))
    found["new share"] = len(terms - known) / (len(terms) + 1)
    found["answers"] = float("?" in final_text[-300:])
    found["asks"] = float("?" in said)
    return found


def _terms(folded: str) -> set[str]:
    return {term[:5] for term in _TERM.findall(folded)}
