"""What a user's message asks of the supervisor. Rules only: there is no data to train on."""

import re

from stackd.words import cues
from stackd.words.prose import fold

# A message that says only to stop or to go on is short. A longer one is a task, or pasted text.
_SHORT = 400
_ENDS = 1500
_QUOTED = re.compile(r'```[^`]{0,1500}```|`[^`\n]{1,200}`|"[^"\n]{1,200}"|“[^“”\n]{1,200}”')
_SENTENCE = re.compile(r"[.!?;\n。！？；]|\bbut\b")
_CLAUSE = re.compile(r"[.!?;\n。！？；,，、—–…]| - ")
_LETTER = re.compile(r"[^\W_]")


class _Message:
    def __init__(self, text: str) -> None:
        self.text = _QUOTED.sub(" x ", fold(text)).strip()
        self._spoken = cues.languages(self.text)

    def parts(self, separator: re.Pattern[str]) -> list[str]:
        return [part.strip() for part in separator.split(self.text) if _LETTER.search(part)]

    def has(self, part: str, cue: str) -> bool:
        return bool(cues.find("USER", [cue], part, self._spoken))

    def is_only(self, part: str, cue: str, *others: str) -> bool:
        """Whether the part holds the cue, and nothing besides but phrases of the other cues."""
        rest = cues.remove("USER", (cue, *others), part, self._spoken)
        return self.has(part, cue) and not _LETTER.search(rest)


def says_stop(text: str) -> bool:
    """Whether the message says to stop working, as opposed to giving work with "stop" in it."""
    if len(text) > _SHORT:
        return False
    message = _Message(text)
    if message.has(message.text, "query"):
        return False
    clauses = message.parts(_CLAUSE)
    if any(message.has(clause, "quit") for clause in clauses):
        return True
    # "Wait, use the other file" gives more work, so the word to stop must come last.
    while clauses and not message.is_only(clauses[-1], "stop", "filler"):
        last = clauses.pop()
        if not (message.is_only(last, "filler") or message.has(last, "reason")):
            return False
    # "Fix it, then stop" and "Buttons: play, stop" give work too.
    listed = any(":" in clause for clause in clauses[:-1])
    return bool(clauses) and not listed and not message.has(clauses[-1], "sequel")


def says_go_on(text: str) -> bool:
    """Whether the message says to go on with the earlier work, and nothing else."""
    if len(text) > _SHORT or says_stop(text):
        return False
    message = _Message(text)
    if message.has(message.text, "query") or message.has(message.text, "ack"):
        return False
    return message.is_only(message.text, "go", "filler", "work")


def wants_check_ins(text: str) -> bool:
    """Whether the message asks to be consulted between steps."""
    message = _Message(text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}")
    return any(
        message.has(sentence, "consult") and not message.has(sentence, "alone")
        for sentence in message.parts(_SENTENCE)
    )
