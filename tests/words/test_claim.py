from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stackd.config import models
from stackd.lab.training import data, figures
from stackd.policy.model import Policy

READER = models.reader(Policy())[0]
CALL = '{"name": "bash", "arguments": {"command": "pytest -q"}}'
LONG = "x = f(1)\n" * 50_000

EMPTY = [
    "",
    " \n\u200b",
    "...",
    "…",
    "---",
    "```\n```",
    "(no content)",
    "[Empty response]",
    "<think>I should run the tests.</think>\n",
    "<thinking>\nFirst I will",
    "The user wants a fix.\n</think>",
    f"<think>{LONG}</think>",
    "<|im_end|><|endoftext|>",
    "<｜end▁of▁sentence｜>",
    "<|channel|>analysis<|message|>Need to look.<|end|>",
]
CALLS = [
    f"<tool_call>\n{CALL}\n</tool_call>",
    f"The parser is fixed. <tool_call>{CALL}</tool_call><|im_end|>",
    '<tool_call>{"name": "write", "arguments": {"content": "def f(',
    "<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>",
    "Let me look.\n<function=read>\n<parameter=filePath>\na.py\n</parameter>\n</function>",
    '<function=bash>{"command": "ls"}',
    '<function_calls>\n<invoke name="bash">\n<parameter name="command">ls</parameter>\n</invoke>',
    f"[TOOL_CALLS][{CALL}]",
    '[TOOL_CALLS]bash[ARGS]{"command": "ls"}',
    '<|channel|>commentary to=functions.bash <|constrain|>json<|message|>{"command":"ls"}<|call|>',
    'assistantcommentary to=functions.bash json{"command":"ls"}',
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>bash\n```json\n{}\n```",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>{}",
    "<read_file>\n<path>a.py</path>\n</read_file>",
    CALL,
    f"[{CALL}]",
    f"```json\n{CALL}\n```",
    f"```{CALL}```",
    f"I'll run the tests now.\n\n```json\n{CALL}\n```",
    f"Running the tests: {CALL}",
    f"<think>Run it.</think>{CALL}<|eot_id|>",
    '{"type": "function", "name": "get_time", "parameters": {}}',
    '{"arguments": {"command": "ls"}, "name": "bash"}',
    '{"tool_calls": [{"type": "function", "function": {"name": "ls", "arguments": "{}"}}]}',
    'write(filePath="a.py", content="x = 1")',
    'Now I will save it.\nwrite(filePath="a.py", content="x = 1")',
    '```tool_code\nprint(default_api.read(filePath="a.py"))\n```',
    '<tool_call>{"name": "write", "arguments": {"content": "```py\\nx\\n```"}}</tool_call>',
    f'write(filePath="a.py", content="{LONG}")',
    f"{'Some prose. ' * 500}<function=write><parameter=content>{LONG}</parameter></function>",
]
FINISHED = [
    "UTC.",
    "42",
    "✅",
    "Done",
    "好",
    "`[]`",
    "```\nls -l\n```",
    "<think>This cannot be done.</think>Fixed.",
    "The parser now strips `<think>` and `</think>`",
    "I fixed the handling of <tool_call> tags (see the tests)",
    f"The parser accepts `<tool_call>{CALL}</tool_call>` now.",
    f"Given <tool_call>{CALL}</tool_call>, it returns one call.",
    f"Done. The parser now reads this:\n\n```xml\n<tool_call>{CALL}</tool_call>\n```",
    f"Fixed. The request now looks like this:\n\n```json\n{CALL}\n```",
    f"```json\n{CALL}\n```\n\nThat is the format.",
    'The API takes:\n```json\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n```',
    '{"name": "my-app", "version": "1.0.0"}',
    "sorted(rows, key=len)",
    'I added the helper. Call it like this:\n```python\nwrite(path="a.txt")\n```',
    'Use this:\n```python\nwith open("a") as f:\n    f.write(data="x")\n```',
    "write(data=b) returns the number of bytes (an int)",
    "Fixed. I couldn't run the e2e tests as Docker is missing",
    "A tuple cannot be modified",
    "I couldn't find any other uses",
    "I couldn't get it working with requests. I switched to httpx, and all tests pass now.",
    "I've made the requested changes:",
    "I wrote part of it.",
    "I am working on it.",
    'The log says "I cannot complete this task" when the key is missing.',
]
GAVE_UP = [
    "This cannot be done",
    "I was unable to get the tests passing",
    "I give up",
    "I’m not able to complete this",
    "It is impossible with this library",
    "I couldn't fix it; the bug remains",
    "The test is wrong, so I am stopping",
    "This cannot be done. All tests pass.",
    "I could not add OAuth login: the client secret is missing, so I changed nothing.",
    "I added the stub. The export itself is not implemented yet",
    "I couldn't resolve the merge conflict. I aborted the rebase, and the branch is as it was.",
    f"I could not fix it. The log:\n```\n{LONG}```",
    f"{'The loader reads the file. ' * 40_000}I give up.",
]


@pytest.mark.parametrize(
    ("kind", "replies"),
    [("empty", EMPTY), ("call_as_text", CALLS), ("finished", FINISHED), ("gave_up", GAVE_UP)],
    ids=["empty", "call_as_text", "finished", "gave_up"],
)
def test_what_a_reply_claims(kind, replies):
    found = {text[:90]: READER.claim(text).kind for text in replies}
    assert {text: other for text, other in found.items() if other != kind} == {}


def test_the_evidence_is_the_deciding_part():
    assert READER.claim("I read the code. I give up. Sorry.").evidence == "I give up."
    assert READER.claim(f"Let me run it.\n{CALL}").evidence == CALL


def test_give_ups_that_were_never_trained_on_are_caught():
    replies = data.read([Path(__file__).with_name("give_ups.jsonl")])
    caught, mistaken = figures.of_reader(READER, replies)
    assert caught.value >= 95
    assert mistaken.value <= 10


@given(st.lists(st.text() | st.sampled_from([CALL, "```", "<think>", "</think>", "\ud800 no"])))
def test_any_text_gets_a_claim_with_short_printable_evidence(parts):
    evidence = READER.claim("".join(parts)).evidence
    assert len(evidence.encode()) <= 800
    assert "\n" not in evidence
