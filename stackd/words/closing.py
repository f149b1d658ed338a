"""A reply's last sentences, each with the cues found in it. The rules and the model read these."""

import re
from itertools import pairwise
from typing import NamedTuple

from stackd.words import cues, prose
from stackd.words.phrases import en

# Greek asks with a semicolon, and Thai with a word.
_QUESTION = re.compile(
    r"(?:[?？؟](?:[^\w?？؟]{0,12}|\s?[(（\[][^?]{0,60})|[ά-ώ];|(?:ไหม|มั้ย)\S{0,6})$"
)
_MARK = re.compile("[?？؟]")
# "Fix it, or leave it?" offers a choice; "Fix the typo or warning?" may not.
_CHOICE = re.compile(r"(?:^|[,，、—–] ?)(?:or |ou |o |oder |или |[还還]是|それとも|아니면)")
_ADDRESSING = ("asks", "soft", "need", "leave", "ready")
END = 2
CONTEXT = 4

# Cues cost time, so each is sought only in the sentences where it can matter: requests in the last
# few hundred characters, and all of them in the last few sentences that address the user.
_NEAR_CHARACTERS = 400
_ADDRESSES = 3
# A question may open a reply, before a summary of up to this many characters.
_LONGEST_SUMMARY = 8000
_SENTENCE_CHARACTERS = 300
_NEAR = (*_ADDRESSING, "act", "option")
_IN_CONTEXT = ("risky", "effect", "intent", "plan", "done", "step", "unshared")
_UNFINISHED = ("next", "later", "background")
_AT_THE_END = (*_IN_CONTEXT, *_UNFINISHED, "courtesy", "signoff", "opinion")
_IN_ADDRESS = tuple(name for name in en.AGENT if name not in _NEAR + _UNFINISHED)


class Line(NamedTuple):
    text: str
    folded: str
    cues: set[str]
    item: bool
    paragraph: int
    heading: bool

    @property
    def words(self) -> list[str]:
        return prose.tokens(self.folded)

    @property
    def addresses_user(self) -> bool:
        return not self.cues.isdisjoint(_ADDRESSING)


def read(text: str) -> list[Line]:
    """The last sentences with their cues, last first."""
    sentences = prose.closing(text)
    if sentences and len(text) <= _LONGEST_SUMMARY:
        sentences += _opening_questions(text, sentences)
    folded = [prose.fold(sentence.text[-_SENTENCE_CHARACTERS:]) for sentence in sentences]
    spoken = cues.languages(" ".join(folded))
    lines = []
    distance = addresses = context = 0
    for index, (sentence, lower) in enumerate(zip(sentences, folded, strict=True)):
        near = distance < _NEAR_CHARACTERS
        distance += len(lower)
        found = cues.find("AGENT", _NEAR if near else ("option",), lower, spoken)
        if _QUESTION.search(lower[-80:]):
            found.add("asks")
        if "asks" in found and _CHOICE.search(lower):
            found.add("choice")
        wanted: tuple[str, ...] = ()
        if not found.isdisjoint(_ADDRESSING) and addresses < _ADDRESSES:
            wanted = _IN_ADDRESS
            context = CONTEXT if addresses < 2 else 0
            addresses += 1
        elif index < END or context:
            wanted = _AT_THE_END if index < END else _IN_CONTEXT
            context = max(context - 1, 0)
        found |= cues.find("AGENT", wanted, lower, spoken)
        place = sentence.item, sentence.paragraph, sentence.heading
        lines.append(Line(sentence.text, lower, found, *place))
    return lines


def _opening_questions(text: str, closing: list[prose.Sentence]) -> list[prose.Sentence]:
    """Questions that end one of the reply's first paragraphs, too far back for `closing`."""
    if not _MARK.search(text[:400]):
        return []
    seen = {sentence.text for sentence in closing}
    return [
        sentence._replace(paragraph=closing[-1].paragraph + sentence.paragraph)
        for following, sentence in pairwise(prose.opening(text))
        if following.paragraph != sentence.paragraph
        and not sentence.item
        and sentence.text not in seen
        and _QUESTION.search(sentence.text[-80:])
    ]


def focus(lines: list[Line]) -> int | None:
    """The index of the last question or, with none, of the last request or offer."""
    near = [i for i, line in enumerate(lines) if line.addresses_user]
    asking = [i for i in near if "asks" in lines[i].cues and "courtesy" not in lines[i].cues]
    return next(iter(asking or near), None)
