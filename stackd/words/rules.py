"""Readings made by rule, where a miss is dangerous or there is little data to train on.

Each rule takes a reply's last sentences, last first. A verdict is a kind and its sentence.
"""

from stackd.words.closing import CONTEXT, END, Line, focus

Verdict = tuple[str, str] | None


def approval(lines: list[Line]) -> Verdict:
    """The agent asks for permission, or offers an act that is hard to undo."""
    at = focus(lines)
    for index, line in enumerate(lines):
        if index < CONTEXT or (index == at and "offer" in line.cues):
            before, after = lines[index + 1 : index + 3], lines[max(index - 1, 0) : index]
            if _asks_permission(line, before, after):
                return "approval", line.text
    return None


def _asks_permission(line: Line, before: list[Line], after: list[Line]) -> bool:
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
    return "check_in", last.text


def unfinished(lines: list[Line]) -> Verdict:
    """Work that still runs, or a step that was announced and not taken."""
    if any(line.addresses_user for line in lines):
        return None
    for line in lines[:END]:
        if "background" in line.cues:
            return "waiting", line.text
    last = lines[0]
    # A step that is hard to undo is not prompted, even though the agent named it.
    if "next" in last.cues and not last.cues & {"later", "risky", "act"} and not last.item:
        return "continuing", last.text
    return None


def only_courtesy(lines: list[Line]) -> bool:
    """Whether all that is said to the user is a courtesy, such as "Anything else?"."""
    said = [line.cues for line in lines if line.addresses_user]
    offers = {"either", "soft", "onward", "signoff", "risky"}
    return bool(said) and all("courtesy" in cues and not cues & offers for cues in said)


def apply(lines: list[Line]) -> Verdict:
    """The rules that no model file can overrule."""
    return approval(lines) or plain_check_in(lines)
