"""What the last-words model sees of a reply."""

from itertools import combinations, pairwise

from stackd.words.closing import Line, focus

# Cues carry over to other people's agents and languages, so they outweigh single words.
CUE = 0.5
WORDS = 1.0


def features(lines: list[Line]) -> dict[str, float]:
    found = dict.fromkeys(_shape(lines), CUE)
    at = focus(lines)
    zones = {
        "end": [line for line in lines[:3] if line.paragraph == 0],
        "ask": [line for line in lines if line.addresses_user][:3],
        "all": lines,
    }
    for zone, members in zones.items():
        grams = {gram for line in members for gram in _grams(line.words, zone != "all")}
        found.update(dict.fromkeys((f"{zone}:{g}" for g in grams), WORDS / (len(grams) + 4) ** 0.5))
    if at is not None:
        words = lines[at].words
        found.update({f"opens:{' '.join(words[:n])}": CUE / 2 for n in (1, 2, 3)})
    return found


def _grams(words: list[str], pairs: bool) -> list[str]:
    return words + [f"{a} {b}" for a, b in pairwise(["^", *words])] if pairs else words


def _shape(lines: list[Line]) -> list[str]:
    at = focus(lines)
    names = [f"last={cue}" for line in lines[:1] for cue in line.cues]
    names += [f"near={cue}" for line in lines[:4] for cue in line.cues]
    names += [f"any={cue}" for line in lines if line.addresses_user for cue in line.cues]
    questions = sum("asks" in line.cues for line in lines)
    names += [f"questions>{n}" for n in range(min(questions, 3))]
    if lines and lines[0].item:
        names.append("ends in a list")
    if at is None:
        return [*names, "no focus"]
    line = lines[at]
    names += [f"focus={cue}" for cue in line.cues]
    names += [f"focus={a}+{b}" for a, b in combinations(sorted(line.cues), 2)]
    names += [f"before={cue}" for other in lines[at + 1 : at + 4] for cue in other.cues]
    names.append(f"paragraphs after={min(line.paragraph, 3)}")
    names.append(f"length={min(len(line.words) // 5, 4)}")
    if "asks" in line.cues and "offer" not in line.cues:
        names.append("asks without offering")
    if line.item:
        names.append("focus in a list")
    if at and lines[at - 1].item:
        names.append("list follows")
    if any(other.item for other in lines[at + 1 : at + 3]):
        names.append("list precedes")
    return names
