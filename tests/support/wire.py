"""What a provider would make of a request: its cache, and its rule for tool calls."""

import json
from itertools import pairwise, takewhile


def pieces(request):
    """The request in the order in which it is cached: tools, system text, each block of content.

    Cache markers move with every request and are no part of what is cached.
    """
    body = request.body
    found = [*body.get("tools", []), *body.get("system", [])]
    for message in body["messages"]:
        if request.wire == "anthropic":
            found += [{"role": message["role"], **block} for block in message["content"]]
        else:
            found.append(message)
    return [compact({k: v for k, v in piece.items() if k != "cache_control"}) for piece in found]


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def shared_bytes(before, after):
    """How much of `after` a provider reads from the cache that `before` left."""
    pairs = zip(pieces(before), pieces(after), strict=False)
    return sum(len(old) for old, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def cache_breaks(requests):
    """The numbers of the requests that do not start with the whole of the one before."""
    return [
        number
        for number, (before, after) in enumerate(pairwise(requests), 1)
        if shared_bytes(before, after) < sum(map(len, pieces(before)))
    ]


def blocks(request, kind):
    """The content blocks of that type, on the Anthropic wire."""
    return [b for message in request.messages for b in message["content"] if b["type"] == kind]


def unpaired(request):
    """Ids of calls that their results do not directly follow, and of results without a call."""
    wrong, waiting = set(), set()
    for piece in map(json.loads, pieces(request)):
        if result := piece.get("tool_call_id") or piece.get("tool_use_id"):
            wrong |= {result} - waiting
            waiting.discard(result)
        elif piece.get("type") == "tool_use":
            waiting.add(piece["id"])
        else:
            wrong |= waiting
            waiting = {call["id"] for call in piece.get("tool_calls") or []}
    return wrong | waiting
