"""What a user's message asks of the supervisor. Rules only: there is no data to train on."""

import re

from stackd.words import cues
from stackd.words.prose import fold

# A message that says only to stop or to go on is short. A longer one is a task, or pasted text.
_SHORT = 300
_ENDS = 1500
_QUOTED = re.compile(r'```[^`]{0,1500}```|`[^`\n]{1,200}`|"[^"\n]{1,200}"|“[^“”\n]{1,200}”')
_SENTENCE = re.compile(r"[.!?;\n。！？；]")
_CLAUSE = re.compile(r"[.!?;\n。！？；,，、:—–…]| - ")
_LETTER = re.compile(r"[^\W_]")


def says_stop(text: str) -> bool:
    """Whether the message says to stop working, as opposed to giving work with "stop" in it."""
    if len(text) > _SHORT * 2:
        return False
    folded = _QUOTED.sub(" x ", fold(text))
    spoken = cues.languages(folded)
    clauses = _clauses(folded)
    if any(cues.find("USER", ["quit"], clause, spoken) for clause in clauses):
        return True
    # "Wait, use the other file" gives more work, so the word to stop must come last.
    for clause in reversed(clauses):
        if _only(clause, spoken, "stop", "filler"):
            return True
        if not _only(clause, spoken, "filler") and not cues.find(
            "USER", ["reason"], clause, spoken
        ):
            break
    return False


def says_go_on(text: str) -> bool:
    """Whether the message says to go on with the earlier work, and nothing else."""
    if len(text) > _SHORT or says_stop(text):
        return False
    folded = fold(text)
    spoken = cues.languages(folded)
    return _only(folded, spoken, "go", "filler", "work")


def wants_check_ins(text: str) -> bool:
    """Whether the message asks to be consulted between steps."""
    ends = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"
    folded = _QUOTED.sub(" x ", fold(ends))
    spoken = cues.languages(folded)
    found = (
        cues.find("USER", ["consult", "alone"], part, spoken)
        for part in _SENTENCE.split(folded)
        if part.strip()
    )
    return any("consult" in names and "alone" not in names for names in found)


def _clauses(folded: str) -> list[str]:
    return [part.strip() for part in _CLAUSE.split(folded) if _LETTER.search(part)]


def _only(text: str, spoken: tuple[str, ...], cue: str, *others: str) -> bool:
    """Whether the text holds the cue, and nothing besides but phrases of the other cues."""
    if not cues.find("USER", [cue], text, spoken):
        return False
    for name in (cue, *others):
        text = cues.remove("USER", name, text, spoken)
    return not _LETTER.search(text)
