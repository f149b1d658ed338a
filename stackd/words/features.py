"""The features of a reply that the last-words model reads."""

from collections.abc import Iterator
from itertools import combinations, pairwise

from stackd.words.closing import CONTEXT, Line, focus

# A feature's value sets how far training may lean on it. Cues carry over to other people's
# agents and languages, so each counts for more than a word.
_CUE = 0.25
_GRAMS = 60


def features(lines: list[Line]) -> dict[str, float]:
    return _cue_features(lines) | _word_features(lines)


def _cue_features(lines: list[Line]) -> dict[str, float]:
    """The features that are the same in every language."""
    at = focus(lines)
    names = [*_of_whole_reply(lines), *(["no focus"] if at is None else _of_focus(lines, at))]
    return dict.fromkeys(names, _CUE)


def _of_whole_reply(lines: list[Line]) -> Iterator[str]:
    yield from (f"last={cue}" for line in lines[:1] for cue in line.cues)
    yield from (f"near={cue}" for line in lines[:4] for cue in line.cues)
    yield from (f"any={cue}" for line in lines if line.addresses_user for cue in line.cues)
    for cue in ("asks", "option", "act"):
        yield from (f"{cue}>{n}" for n in range(min(3, sum(cue in line.cues for line in lines))))
    for line in lines:
        if "asks" in line.cues:
            form = next((cue for cue in ("open", "choice", "offer") if cue in line.cues), "plain")
            yield f"{form} question, {min(line.paragraph, 2)} paragraphs back"
    if lines and lines[0].item:
        yield "ends in a list"


def _of_focus(lines: list[Line], at: int) -> Iterator[str]:
    line, before, after = lines[at], lines[at + 1 : at + 1 + CONTEXT], lines[:at]
    yield from (f"focus={cue}" for cue in line.cues)
    yield from (f"focus={a}+{b}" for a, b in combinations(sorted(line.cues), 2))
    context = {cue for other in before for cue in other.cues}
    context |= {"list" for other in before[:2] if other.item}
    yield from (f"before={cue}" for cue in context)
    # "Shall I proceed?" means whatever the sentences before it propose.
    for cue in line.cues & {"onward", "begin", "vague"}:
        yield from (f"{cue} after {other}" for other in context)
    yield f"length={min(len(line.words) // 5, 4)}"
    yield from (f"prose after>{n}" for n in range(min(4, sum(not other.item for other in after))))
    if "asks" in line.cues and "offer" not in line.cues:
        yield "asks without offering"
    if {"asks", "offer"} <= line.cues and not line.cues & {"small", "onward", "begin", "vague"}:
        yield "offers an unknown act"
    if line.item:
        yield "focus in a list"
    if after and after[-1].item:
        yield "list follows"
    if len(lines) <= 3:
        yield "short"
    if "asks" in line.cues and after:
        yield from _what_follows(line, after, first=not before)


def _what_follows(question: Line, after: list[Line], first: bool) -> Iterator[str]:
    """An agent answers a rhetorical question at once. After a real one, it starts a paragraph."""
    following = after[-1]
    if question.item:
        place = "in a list"
    elif all(line.item for line in after):
        place = "before options"
    elif question.heading:
        place = "as a heading"
    elif following.paragraph == question.paragraph and not following.item:
        place = "before an answer"
    else:
        place = "at a paragraph's end"
    personal = not question.cues.isdisjoint(("person", "offer", "opinion"))
    yield f"question {place}"
    yield f"{'personal' if personal else 'impersonal'} question {place}"
    if first:
        yield f"opening question {place}"


def _word_features(lines: list[Line]) -> dict[str, float]:
    addressing = [line for line in lines if line.addresses_user][:3]
    at = focus(lines)
    after = {word[:5] for line in lines[: at or 0][-2:] for word in line.words}
    zones = {"end": _grams(lines[:4]), "ask": _grams(addressing), "after": after}
    found = {
        f"{zone}:{gram}": (len(grams) + 4) ** -0.5
        for zone, grams in zones.items()
        for gram in grams
    }
    if at is not None:
        found |= {f"opens:{' '.join(lines[at].words[:n])}": _CUE for n in (1, 2, 3)}
        if at and lines[at - 1].paragraph == lines[at].paragraph:
            found |= {f"answer:{word}": _CUE for word in lines[at - 1].words[:1]}
    return found


def _grams(lines: list[Line]) -> set[str]:
    """Words and pairs of words, until enough are read."""
    grams: set[str] = set()
    for line in lines:
        if len(grams) >= _GRAMS:
            break
        words = line.words
        grams.update(words, (f"{a} {b}" for a, b in pairwise(["^", *words])))
    return grams
