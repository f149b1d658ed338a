"""What the last-words model sees of a reply."""

from collections.abc import Iterator
from itertools import combinations, pairwise

from stackd.words.closing import CONTEXT, Line, focus

# A feature's value sets how far training may lean on it. Cues carry over to other people's
# agents and languages, so each counts for more than a word.
_CUE = 0.25
_GRAMS = 60


def features(lines: list[Line]) -> dict[str, float]:
    return cue_features(lines) | _word_features(lines)


def cue_features(lines: list[Line]) -> dict[str, float]:
    """The features that are the same in every language."""
    at = focus(lines)
    names = [*_overall(lines), *(["no focus"] if at is None else _around(lines, at))]
    return dict.fromkeys(names, _CUE)


def _overall(lines: list[Line]) -> Iterator[str]:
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


def _around(lines: list[Line], at: int) -> Iterator[str]:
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


def _word_features(lines: list[Line]) -> dict[str, float]:
    addressing = [line for line in lines if line.addresses_user][:3]
    zones = {"end": _grams(lines[:4]), "ask": _grams(addressing)}
    found = {
        f"{zone}:{gram}": (len(grams) + 4) ** -0.5
        for zone, grams in zones.items()
        for gram in grams
    }
    if (at := focus(lines)) is not None:
        found |= {f"opens:{' '.join(lines[at].words[:n])}": _CUE for n in (1, 2, 3)}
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
