"""Whether a reply gives up: the sentences that the model reads, its features and its verdict."""

import re
from itertools import pairwise

from stackd.words import prose
from stackd.words.linear import Linear

CLASSES = ("gave_up", "other", "succeeded")
# An agent says how it went at the start or at the end of its reply.
_FIRST, _LAST = 2, 4
_OPENING = 400
_WORDS = 36
# Five letters are stem enough in most languages.
_STEM = 5
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W\d_\u3040-\ud7af]+")
_SHORT_FORMS = {"can't": "can not", "won't": "will not", "n't": " not", "'m": " am", "'ve": " have"}
_SHORT_FORM = re.compile("|".join(_SHORT_FORMS))
# One spelling for these, so that what is learnt of one holds for all.
_CANNOT = re.compile(
    r"\b(?:(?:can|could) ?not|(?:(?:am|is|are|was|were|have|has|will) )?"
    r"(?:(?:been |be )?unable|not (?:been |be )?able|not managed?) to)\b"
)
_CODE = re.compile(r"‹[^›]*›")
_REACH = 4
_SUCCESS = 0.5
# After a report of success, a doubtful sentence is more likely a caveat.
_DESPITE_SUCCESS = 0.85


def sentences(text: str) -> list[str]:
    """The first and last sentences, in order. A list counts only where there is little else."""
    ending = prose.closing(text)
    # `closing` has read all of a short reply. Of a long one, the opening is read apart.
    whole = ending if len(text) <= 3 * _OPENING else prose.closing(text[:_OPENING])
    last = sorted(ending, key=lambda sentence: sentence.item)[:_LAST]
    chosen = [*reversed(whole[-_FIRST:]), *(s for s in reversed(ending) if s in last)]
    return list(dict.fromkeys(sentence.text for sentence in chosen))


def features(sentence: str) -> dict[str, float]:
    """Words, runs of two and three, and the words that closely follow "cannot"."""
    folded = _CODE.sub("code", prose.fold(sentence[:400]))
    folded = _CANNOT.sub("cannot", _SHORT_FORM.sub(lambda m: _SHORT_FORMS[m[0]], folded))
    whole = _WORD.findall(folded)[:_WORDS]
    words = [word[:_STEM] for word in whole]
    pairs = [f"{a} {b}" for a, b in pairwise(["^", *words, "$"])]
    found = [*words, *pairs, *(f"{a} {b}" for a, b in zip(pairs, words[1:], strict=False))]
    # Endings carry the "not" in Turkish, and the person in many languages.
    found += [f"-{word[-4:]}" for word in whole if len(word) > _STEM + 2]
    if "cannot" in whole:
        at = whole.index("cannot")
        who = "I" if at == 0 or "i" in words[max(at - 3, 0) : at] else "it"
        found += [f"{who} cannot", *(f"{who} cannot … {w}" for w in words[at + 1 :][:_REACH])]
    return dict.fromkeys(found, (len(words) + 4) ** -0.25)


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
