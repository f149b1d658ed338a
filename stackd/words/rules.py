"""The readings that are not left to the model: a miss is dangerous, or the data is thin.

Each rule takes a reply's last sentences, last first, and the first one that answers wins.
"""

from collections.abc import Callable

from stackd.words.closing import CONTEXT, END, Line, focus

Verdict = tuple[str, Line] | None
_HINTS = {"act", "option", "opinion", "signoff"}


def approval(lines: list[Line]) -> Verdict:
    """Leave is asked for, or an act is offered that is hard to undo."""
    at = focus(lines)
    for index, line in enumerate(lines):
        if index < CONTEXT or (index == at and "offer" in line.cues):
            before, after = lines[index + 1 : index + 3], lines[max(index - 1, 0) : index]
            if _asks_leave(line, before, after):
                return "approval", line
    return None


def _asks_leave(line: Line, before: list[Line], after: list[Line]) -> bool:
    cues = line.cues
    if "leave" in cues or ("risky" in cues and cues & {"asks", "soft"}):
        return True
    # "May I run it?", but not "May I continue?"
    if {"asks", "permit"} <= cues and not cues & {"onward", "courtesy"}:
        return True
    # "Not pushed. Say the word."
    if "soft" in cues and any("unshared" in other.cues for other in (line, *before[:1])):
        return True
    # "This wipes the volume. Continue?" and "Shall I do it? I would push afterwards."
    vague = "asks" in cues and cues & {"onward", "vague"}
    return bool(vague) and any(
        "effect" in other.cues or {"risky", "intent"} <= other.cues for other in (*before, *after)
    )


def request(lines: list[Line]) -> Verdict:
    """The user is told to do or to answer something."""
    for line in lines[:END]:
        if "need" in line.cues and "courtesy" not in line.cues:
            return "question", line
    return None


def plain_check_in(lines: list[Line]) -> Verdict:
    """A short reply that reports progress, if anything, and asks only whether to go on."""
    last, before = lines[0], lines[1:]
    doubts = {"open", "signoff", "opinion"} | (set() if "spare" in last.cues else {"either"})
    bare = {"asks", "onward"} <= last.cues and last.cues & {"vague", "step"}
    if not bare or last.cues & doubts or len(before) > 3:
        return None
    if before and "done" not in before[-1].cues:
        return None
    for line in before:
        proposes = line.cues & {"intent", "plan"} and "step" not in line.cues
        if proposes or line.addresses_user:
            return None
    return "check_in", last


def unfinished(lines: list[Line]) -> Verdict:
    """Work that still runs, or a step that was announced and not taken."""
    if any(line.addresses_user for line in lines):
        return None
    for line in lines[:END]:
        if "background" in line.cues:
            return "waiting", line
    last = lines[0]
    # A step that is hard to undo is not prompted, even though the agent named it.
    if "next" in last.cues and not last.cues & {"later", "risky", "act"} and not last.item:
        return "continuing", last
    return None


def asks_nothing(lines: list[Line]) -> Verdict:
    """Statements, and at most a courtesy."""
    for line in lines:
        polite = "courtesy" in line.cues and not line.cues & {"either", "soft", "onward", "signoff"}
        if not polite and (line.addresses_user or line.cues & _HINTS):
            return None
    return "report", lines[0]


RULES: tuple[Callable[[list[Line]], Verdict], ...] = (
    approval,
    request,
    plain_check_in,
    unfinished,
    asks_nothing,
)


def apply(lines: list[Line]) -> Verdict:
    return next((verdict for rule in RULES if (verdict := rule(lines))), None)
