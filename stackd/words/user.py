"""Whether a user's message says to stop, go on or check in. By rule, for lack of data."""

import re
from collections.abc import Iterator

from stackd.words import cues
from stackd.words.prose import fold

# A message that says only to stop or to go on is short. A longer one is a task, or pasted text.
_SHORT = 400
_ENDS = 1500
_QUOTED = re.compile(r'```[^`]{0,1500}```|`[^`\n]{1,200}`|"[^"\n]{1,200}"|“[^“”\n]{1,200}”')
_SENTENCE = re.compile(r"[.!?;\n。！？；]|\bbut\b")
_CLAUSE = re.compile(r"[.!?;\n。！？；,，、—–…]| - ")
# Unlike `_CLAUSE`, this keeps each clause's mark and leaves `stop.py` whole.
_OPENING_CLAUSE = re.compile(
    r".+?(?:[.!?;:](?![a-z/])|[。！？；：,，、—–…]| -+ |-+ |$)", re.MULTILINE
)
_MARKS = " .!?;:。！？；：,，、—–…-"
_AND = re.compile(r" (?:and|und|y|et|e|и) ")
_CALL = re.compile(r"\w+\(\)")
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
        return self.has(part, cue) and self.is_blank(part, cue, *others)

    def starts_with(self, part: str, cue: str, *skipped: str) -> bool:
        """Whether the part holds the cue, with only phrases of the skipped cues before it."""
        at = cues.start("USER", cue, part, self._spoken)
        return at is not None and self.is_blank(part[:at], *skipped)

    def is_blank(self, part: str, *skipped: str) -> bool:
        return not _LETTER.search(cues.remove("USER", skipped, part, self._spoken))

    def opening(self, *skipped: str) -> Iterator[str]:
        """The first clauses, up to and with the first that holds more than the skipped cues."""
        for clause in _OPENING_CLAUSE.findall(_CALL.sub("x", self.text)):
            yield clause.strip()
            if not self.is_blank(clause, *skipped):
                return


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
    while clauses and not any(
        message.is_only(clauses[-1], cue, "stop", "wait", "filler") for cue in ("stop", "wait")
    ):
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


def opens_with_stop(text: str) -> bool:
    """Whether the message begins by saying to stop working, whatever follows."""
    if says_stop(text):
        return True
    message = _Message(text.lstrip()[:_SHORT])
    for clause in message.opening("filler", "wait"):
        # "Stop and restart the server" has an object, so `halt` judges a bare "stop and".
        order = clause if " stop and " in f" {clause}" else _AND.split(clause)[0]
        if message.is_only(order, "stop", "wait", "filler") or any(
            message.starts_with(clause.rstrip(_MARKS), cue, "stop", "wait", "filler")
            for cue in ("halt", "quit")
        ):
            return True
    return False


def opens_with_go_on(text: str) -> bool:
    """Whether the message begins by saying to go on with the earlier work, whatever it adds."""
    if opens_with_stop(text):
        return False
    if says_go_on(text):
        return True
    message = _Message(text.lstrip()[:_SHORT])
    for clause in message.opening("filler", "go"):
        order = clause.rstrip(_MARKS)
        if message.starts_with(order, "resume", "filler", "go"):
            # "Can you continue with it?" is an order, and "Continue with it?" is a question.
            asks = clause.endswith(("?", "？")) and not message.has(order, "polite")
            return not asks and not message.has(order, "later")
    return False


def wants_check_ins(text: str) -> bool:
    """Whether the message asks to be consulted between steps."""
    message = _Message(text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}")
    return any(
        message.has(sentence, "consult") and not message.has(sentence, "alone")
        for sentence in message.parts(_SENTENCE)
    )
