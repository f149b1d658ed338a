"""Finding a request that has no question mark, one sentence at a time and without phrase books."""

from itertools import pairwise

from stackd.words import prose
from stackd.words.linear import Linear

CLASSES = ("approval", "other", "question")
_FULL_STOPS = (".", "!", "。", "！", "।", "~", "～")
_WORDS = 60
_STEM = 5
_AFFIX = 3


def candidates(sentences: list[str]) -> list[str]:
    """Whole sentences. A heading or a lead-in to code is left out, unless it ends the reply."""
    whole = [sentence for sentence in sentences[:-1] if sentence.endswith(_FULL_STOPS)]
    return whole + [last for last in sentences[-1:] if not last.endswith((":", "："))]


def features(sentence: str) -> dict[str, float]:
    """Stems, pairs of stems, and the two ends of each word, which carry its person and mood."""
    words = prose.words(prose.fold(sentence[-300:]))[-_WORDS:]
    stems = [word[:_STEM] for word in words]
    found = dict.fromkeys(
        (
            *stems,
            *map(" ".join, pairwise(["^", *stems, "$"])),
            *(f"{word[:_AFFIX]}-" for word in words if len(word) > _AFFIX),
            *(f"-{word[-_AFFIX:]}" for word in words if len(word) > _AFFIX + 1),
        )
    )
    return dict.fromkeys(found, (len(found) + 8) ** -0.35)


def request(sentences: list[str], model: Linear) -> tuple[str, str] | None:
    """The kind and the text of the likeliest request, if it reaches the threshold."""
    judged = [(model.probabilities(features(said)), said) for said in candidates(sentences)]
    if not judged:
        return None
    chances, sentence = min(judged, key=lambda pair: pair[0]["other"])
    if 1 - chances["other"] < model.threshold:
        return None
    return max(("question", "approval"), key=chances.__getitem__), sentence
