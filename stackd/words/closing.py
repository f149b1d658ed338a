"""What each of a reply's last sentences does: the common ground of the rules and the model."""

import re
from typing import NamedTuple

from stackd.words import cues, prose

_QUESTION = re.compile(r"[?？؟](?:[^\w?？؟]{0,12}|\s?[(（\[][^?]{0,60})$")
# Cues cost time, and the start of an overlong sentence rarely holds the one that matters.
_LENGTH = 400


class Line(NamedTuple):
    text: str
    words: list[str]
    cues: set[str]
    item: bool
    paragraph: int

    @property
    def addresses_user(self) -> bool:
        return not self.cues.isdisjoint(("asks", "soft", "need", "leave"))


def read(text: str) -> list[Line]:
    """The last sentences with their cues, last first."""
    sentences = prose.closing(text)
    folded = [prose.fold(sentence.text[-_LENGTH:]) for sentence in sentences]
    spoken = cues.languages(" ".join(folded))
    lines = []
    for sentence, lower in zip(sentences, folded, strict=True):
        found = cues.find("AGENT", lower, spoken)
        if _QUESTION.search(lower):
            found.add("asks")
        lines.append(Line(sentence.text, prose.tokens(lower), found, *sentence[1:]))
    return lines


def focus(lines: list[Line]) -> int | None:
    """Where the last question stands, or failing that the last request or offer."""
    near = [i for i, line in enumerate(lines) if line.addresses_user]
    asking = [i for i in near if "asks" in lines[i].cues and "courtesy" not in lines[i].cues]
    return next(iter(asking or near), None)
