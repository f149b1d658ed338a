"""What each of a reply's last sentences does: the common ground of the rules and the model."""

import re
from typing import NamedTuple

from stackd.words import cues, prose
from stackd.words.phrases import en

_QUESTION = re.compile(r"[?？؟](?:[^\w?？؟]{0,12}|\s?[(（\[][^?]{0,60})$")
# "Fix it, or leave it?" offers a choice; "Fix the typo or warning?" may not.
_CHOICE = re.compile(r"(?:^|[,，、—–] ?)(?:or |ou |o |oder |или |[还還]是|それとも|아니면)")
_ADDRESSING = ("asks", "soft", "need", "leave", "ready")
# Cues cost time, so most are sought only in the sentences where they can matter.
_EVERYWHERE = (*_ADDRESSING, "option", "act")
_IN_CONTEXT = ("risky", "effect", "intent", "plan", "done")
_AT_THE_END = ("courtesy", "signoff", "opinion", "next", "later", "background")
_IN_ADDRESS = tuple(name for name in en.AGENT if name not in _EVERYWHERE)
END = 2
CONTEXT = 4


class Line(NamedTuple):
    text: str
    words: list[str]
    cues: set[str]
    item: bool
    paragraph: int

    @property
    def addresses_user(self) -> bool:
        return not self.cues.isdisjoint(_ADDRESSING)


def read(text: str) -> list[Line]:
    """The last sentences with their cues, last first."""
    sentences = prose.closing(text)
    folded = [prose.fold(sentence.text) for sentence in sentences]
    spoken = cues.languages(" ".join(folded))
    lines = []
    context = 0
    for index, (sentence, lower) in enumerate(zip(sentences, folded, strict=True)):
        found = cues.find("AGENT", _EVERYWHERE, lower, spoken)
        if _QUESTION.search(lower[-80:]):
            found.add("asks")
        if "asks" in found and _CHOICE.search(lower):
            found.add("choice")
        line = Line(sentence.text, prose.tokens(lower), found, sentence.item, sentence.paragraph)
        wanted: tuple[str, ...] = _IN_CONTEXT if context > 0 else ()
        context -= 1
        if line.addresses_user:
            wanted, context = _IN_ADDRESS, CONTEXT
        elif index < END:
            wanted = _IN_CONTEXT + _AT_THE_END
        found |= cues.find("AGENT", wanted, lower, spoken)
        lines.append(line)
    return lines


def focus(lines: list[Line]) -> int | None:
    """Where the last question stands, or failing that the last request or offer."""
    near = [i for i, line in enumerate(lines) if line.addresses_user]
    asking = [i for i in near if "asks" in lines[i].cues and "courtesy" not in lines[i].cues]
    return next(iter(asking or near), None)
