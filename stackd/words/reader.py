"""Judging an agent's last words, and whether a user's message starts another task."""

from typing import Any, Literal, NamedTuple, cast, get_args

from stackd.text import one_line
from stackd.words import calls, closing, effort, rules, spoken, statements, switch
from stackd.words.features import features
from stackd.words.linear import Linear

Kind = Literal["report", "question", "check_in", "approval", "waiting", "continuing"]
KINDS: tuple[Kind, ...] = get_args(Kind)
HELD = ("question", "approval")
CLASSES = ("approval", "check_in", "question", "report")
SWITCH_SCORE = 0.7


class Reading(NamedTuple):
    kind: Kind
    evidence: str
    """The sentence that decided it."""


class Claim(NamedTuple):
    kind: Literal["finished", "gave_up", "empty", "call_as_text"]
    evidence: str
    """The sentence that decided it."""


class Reader:
    def __init__(
        self,
        last_words: dict[str, Any],
        task_switch: dict[str, Any],
        gave_up: dict[str, Any] | None = None,
    ) -> None:
        """Takes parsed JSON weights, and raises ValueError if any is broken.

        Without `gave_up`, no reply is read as giving up. `config.models.reader` gives all three.
        """
        self._last_words = Linear.load(last_words, "last_words", CLASSES)
        if (inner := self._last_words.statements) and inner.classes != statements.CLASSES:
            raise ValueError("not a last_words model (statements: other classes)")
        self._task_switch = Linear.load(task_switch, "task_switch", switch.CLASSES)
        self._gave_up = None if gave_up is None else Linear.load(gave_up, "gave_up", effort.CLASSES)

    def stop(self, final_text: str) -> Reading:
        said = spoken.without_thinking(final_text) or final_text
        return judge(closing.read(final_text), effort.sentences(said), self._last_words)

    def claim(self, final_text: str) -> Claim:
        """What a reply that asks nothing says of the work."""
        said = spoken.without_thinking(final_text)
        if call := calls.written_out(said):
            return Claim("call_as_text", one_line(call, 200))
        said = spoken.without_tokens(said)
        if spoken.is_empty(said):
            return Claim("empty", "")
        sentences = effort.sentences(said)
        if self._gave_up and (sentence := effort.giving_up(sentences, self._gave_up)):
            return Claim("gave_up", one_line(sentence, 200))
        return Claim("finished", one_line(sentences[0] if sentences else said, 200))

    def switch(self, request: str, final_text: str, message: str) -> float:
        """From 0 to 1, scaled so that the model's threshold falls at `SWITCH_SCORE`."""
        return judge_switch(request, final_text, message, self._task_switch)


def judge_switch(request: str, final_text: str, message: str, model: Linear) -> float:
    if switch.announced(message):
        return 0.95
    chance = model.probabilities(switch.features(request, final_text, message))["switch"]
    odds = chance * SWITCH_SCORE * (1 - model.threshold)
    return odds / (odds + (1 - chance) * (1 - SWITCH_SCORE) * model.threshold)


def judge(lines: list[closing.Line], sentences: list[str], model: Linear) -> Reading:
    if not lines:
        return Reading("report", "")
    kind, words = rules.apply(lines) or _predict(lines, sentences, model)
    return Reading(cast(Kind, kind), one_line(words, 200))


def _predict(lines: list[closing.Line], sentences: list[str], model: Linear) -> tuple[str, str]:
    chances = (
        {"report": 1.0} if rules.only_courtesy(lines) else model.probabilities(features(lines))
    )
    words = lines[closing.focus(lines) or 0].text
    held = {kind: chances.pop(kind, 0.0) for kind in HELD}
    if sum(held.values()) >= model.threshold:
        return _likeliest(held), words
    request = model.statements and statements.request(sentences, model.statements)
    return request or rules.unfinished(lines) or (_likeliest(chances), words)


def _likeliest(chances: dict[str, float]) -> str:
    return max(chances, key=chances.__getitem__)
