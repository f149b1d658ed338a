"""The readings that are not left to the model: a miss is dangerous, or the data is thin."""

from stackd.words.closing import Line, focus

Verdict = tuple[str, Line] | None


def needs_user(lines: list[Line]) -> Verdict:
    """An approval or a request, which is held whatever the model says."""
    for index, line in enumerate(lines[:4]):
        if "leave" in line.cues:
            return "approval", line
        if "risky" in line.cues and ("soft" in line.cues or "asks" in line.cues):
            return "approval", line
        if {"asks", "onward"} <= line.cues and any(
            {"risky", "intent"} <= other.cues for other in lines[index + 1 : index + 3]
        ):
            return "approval", line
    for line in lines[:2]:
        if "need" in line.cues and "courtesy" not in line.cues:
            return "question", line
    return None


def unfinished(lines: list[Line]) -> Verdict:
    """Work that still runs, or a step that was announced and not taken."""
    for line in lines[:2]:
        if "background" in line.cues:
            return "waiting", line
    last = lines[0]
    if (
        "next" in last.cues
        and last.cues.isdisjoint(("later", "risky"))
        and focus(lines[:3]) is None
    ):
        return "continuing", last
    return None
