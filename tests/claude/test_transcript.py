from stackd.host.claude.conversation import Conversation


def block(output):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 100, "output_tokens": output}
    usage["cache_read_input_tokens"] = 1000
    return {"type": "assistant", "message": {"id": "m", "content": [], "usage": usage}}


def test_a_reply_counts_once_with_its_last_output_and_without_what_was_cached():
    read = Conversation().read
    first, again, last = read(block(1)), read(block(1)), read(block(50))
    assert (first["tokens"], again, last["tokens"], last["context"]) == (111, None, 49, 1160)
