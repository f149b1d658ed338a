"""Where a conversation may be cut, and whether the cut pays."""

from stackd.context.tokens import BYTES_PER_TOKEN
from stackd.events.inbound import Message

_CACHED_PRICE = 0.1
_REQUESTS_TO_COME = 20


def cut(messages: list[Message], first_call: str, last_call: str) -> list[Message]:
    """The messages between two tool calls that can go.

    Only whole messages go, so signed reasoning is never altered, and messages that are tied by
    a call and its result go together or not at all.
    """
    first = next((i for i, m in enumerate(messages) if first_call in m.calls), None)
    last = next((i for i, m in enumerate(messages) if last_call in m.calls), None)
    if first is None or last is None:
        return []
    ties: dict[str, list[int]] = {}
    for place, message in enumerate(messages):
        for tie in _ties(message):
            ties.setdefault(tie, []).append(place)

    going = {
        i for i in range(first + 1, last) if messages[i].role != "user" and not messages[i].keep
    }
    staying = [i for i in range(len(messages)) if i not in going]
    while staying:
        for tie in _ties(messages[staying.pop()]):
            tied = going.intersection(ties.pop(tie, ()))
            going -= tied
            staying.extend(tied)
    return [messages[i] for i in sorted(going)]


def tokens(messages: list[Message]) -> int:
    return sum(message.size for message in messages) // BYTES_PER_TOKEN


def pays(messages: list[Message], going: list[Message], least: int) -> bool:
    """Whether a fold saves more tokens, over the requests to come, than its loss of cache costs."""
    if not going:
        return False
    keys = {message.key for message in going}
    after = [m for m in messages[messages.index(going[0]) :] if m.key not in keys]
    saving = tokens(going) * _CACHED_PRICE * _REQUESTS_TO_COME
    return tokens(going) >= least and saving > tokens(after) * (1 - _CACHED_PRICE)


def _ties(message: Message) -> list[str]:
    # Messages that share one of these go or stay together. The host hides messages by key.
    return [f"key {message.key}", *(f"call {call}" for call in message.calls + message.results)]
