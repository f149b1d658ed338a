"""Whether a reply gives up: the sentences that the model reads, its features and its verdict."""

import re
from itertools import pairwise

from stackd.words import prose
from stackd.words.linear import Linear

CLASSES = ("gave_up", "other", "succeeded")
# An agent says how it went at the start or at the end of its reply.
_FIRST, _LAST = 3, 4
_SHORT_REPLY = 1200
_WORDS = 36
# The first five letters serve as a word's stem in most languages.
_STEM = 5
_SHORT_FORMS = {"can't": "can not", "won't": "will not", "n't": " not", "'m": " am", "'ve": " have"}
_SHORT_FORM = re.compile("|".join(_SHORT_FORMS))
# One spelling for these, so that what is learnt of one holds for all.
_CANNOT = re.compile(
    r"\b(?:(?:can|could) ?not|(?:(?:am|is|are|was|were|have|has|will) )?"
    r"(?:(?:been |be )?unable|not (?:been |be )?able|not managed?) to)\b"
)
# A negation only selects another set of features. It decides nothing by itself.
_NEGATIONS = """
    not no never cannot nothing none neither failed impossible imposible impossível impossibile
    incapable ne pas aucun não non nicht kein keine niet geen nie не нет ни нельзя невозможно değil
    không tidak 不 无 無 没 沒 未 못 없 않 불
"""
_NOT = frozenset(_NEGATIONS.split())
_NOT_IN_A_WORD = re.compile("ません|ない|[ae]m[ae]d[ıi]m|[ae]m[ıi]yor|[ae]m[ae][mz]\\b")
_REACH = 4
_SUCCESS = 0.6
# After a report of success, a doubtful sentence is more likely a caveat.
_DESPITE_SUCCESS = 0.7


def sentences(text: str) -> list[str]:
    """The first and last sentences, in order, without questions. List items are chosen last."""
    ending = prose.closing(text)
    # `closing` has read all of a short reply. Of a long one, the opening is read apart.
    whole = ending if len(text) <= _SHORT_REPLY else prose.opening(text)
    last = sorted(ending, key=lambda sentence: sentence.item)[:_LAST]
    chosen = [*reversed(whole[-_FIRST:]), *(s for s in reversed(ending) if s in last)]
    return list(dict.fromkeys(s.text for s in chosen if not s.text.endswith(("?", "？"))))


def features(sentence: str) -> dict[str, float]:
    """Words and runs of words. Under a negation they are other features: "not fix" is no "fix"."""
    folded = prose.fold(sentence[:400])
    folded = _CANNOT.sub("cannot", _SHORT_FORM.sub(lambda m: _SHORT_FORMS[m[0]], folded))
    whole = prose.words(folded)[:_WORDS]
    words = [word[:_STEM] for word in whole]
    pairs = [f"{a} {b}" for a, b in pairwise(["^", *words, "$"])]
    if _NOT.isdisjoint(whole) and not _NOT_IN_A_WORD.search(folded):
        found = [*words, *pairs]
    else:
        threes = (f"{a} {b}" for a, b in zip(pairs, words[1:], strict=False))
        found = [f"not: {gram}" for gram in ("", *words, *pairs, *threes, *_what_cannot(whole))]
    return dict.fromkeys(found, (len(words) + 4) ** -0.25)


def _what_cannot(words: list[str]) -> list[str]:
    """Who cannot do what: "I cannot fix" gives up, and "I cannot verify" or "it cannot" may not."""
    if "cannot" not in words:
        return []
    at = words.index("cannot")
    own = at == 0 or "i" in words[max(at - 3, 0) : at] or words[at - 1] in ("but", "and")
    who = "I cannot" if own else "it cannot"
    return [who, *(f"{who} … {word[:_STEM]}" for word in words[at + 1 :][:_REACH])]


def giving_up(said: list[str], model: Linear) -> str | None:
    """The sentence that gives up, unless a later one reports success."""
    found, surest, least = None, 0.0, model.threshold
    for sentence in said:
        chances = model.probabilities(features(sentence))
        if chances["succeeded"] >= _SUCCESS:
            found, surest, least = None, 0.0, max(least, _DESPITE_SUCCESS)
        elif chances["gave_up"] >= max(least, surest):
            found, surest = sentence, chances["gave_up"]
    return found
