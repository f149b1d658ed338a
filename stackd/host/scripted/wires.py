"""A reply as the stream of events that each provider's API would send."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from stackd.host.scripted.replies import Reply


def signature(reasoning: str) -> str:
    return hashlib.sha256(reasoning.encode()).hexdigest()


def openai(reply: Reply, model: str, number: int) -> Iterator[str]:
    def chunk(delta: dict[str, Any], finish: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1}
        return f"data: {json.dumps({**head, 'model': model, 'choices': [choice], **more})}\n\n"

    yield chunk({"role": "assistant"})
    if reply.reasoning:
        yield chunk({"reasoning_content": reply.reasoning})
    if reply.text:
        yield chunk({"content": reply.text})
    for index, call in enumerate(reply.calls):
        function = {"name": call.name, "arguments": json.dumps(call.args)}
        head = {"index": index, "id": f"call_{number}_{index}", "type": "function"}
        yield chunk({"tool_calls": [{**head, "function": function}]})
    if reply.hang:
        return
    prompt = (reply.input_tokens or 0) + reply.cached_tokens
    usage = {
        "prompt_tokens": prompt,
        "completion_tokens": reply.output_tokens,
        "total_tokens": prompt + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    finish = "length" if reply.cut_off else "tool_calls" if reply.calls else "stop"
    yield chunk({}, reply.finish or finish, usage=usage)
    yield "data: [DONE]\n\n"


def anthropic(reply: Reply, model: str, number: int) -> Iterator[str]:
    def event(kind: str, **fields: Any) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    usage = {
        "input_tokens": reply.input_tokens or 0,
        "cache_read_input_tokens": reply.cached_tokens,
        "cache_creation_input_tokens": 0,
        "output_tokens": reply.output_tokens,
    }
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    yield event("message_start", message={**head, "content": [], "usage": usage})
    for index, (block, *deltas) in enumerate(_blocks(reply, number)):
        yield event("content_block_start", index=index, content_block=block)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    if reply.hang:
        return
    finish = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    ending = {"stop_reason": reply.finish or finish, "stop_sequence": None}
    yield event("message_delta", delta=ending, usage=usage)
    yield event("message_stop")


def _blocks(reply: Reply, number: int) -> Iterator[list[dict[str, Any]]]:
    """Each content block as its opening, then its deltas."""
    if reply.reasoning:
        yield [
            {"type": "thinking", "thinking": ""},
            {"type": "thinking_delta", "thinking": reply.reasoning},
            {"type": "signature_delta", "signature": signature(reply.reasoning)},
        ]
    if reply.text:
        yield [{"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}]
    for index, call in enumerate(reply.calls):
        yield [
            {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.args)},
        ]
