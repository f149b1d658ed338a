"""What a reply says to the user, without the model's thinking and its special tokens."""

import re

# Only the two ends of a long reply are read, so the time does not grow with the text.
_HEAD = 2000
_TAIL = 8000
_TAG = r"(?:think|thinking|thought|reasoning|analysis|seed:think)"
_THINKS = rf"<{_TAG}>|\[THINK\]|◁think▷|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
_STOPS = rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|end\|>"
_THINKING = re.compile(rf"^[ \t]*(?:{_THINKS}).*?(?:{_STOPS}|\Z)", re.DOTALL | re.MULTILINE)
# Some providers put the opening tag in the prompt, so only the closing one is in the reply.
_THOUGHT_ENDS = re.compile(r"</think>(?=\n|\Z)")
_TOKEN = re.compile(
    r"<\|(?:im_start|start)\|>assistant|<\|channel\|>\w{1,12}|<[|｜][^<>\n]{1,40}[|｜]>"
    r"|</?s>|<(?:eos|bos|pad|unk|end_of_turn)>"
)
_PLACEHOLDER = re.compile(
    r"\W*[(\[<](?:no (?:content|response|output|text|reply)|empty(?: \w+)?)[)\]>]\W*", re.IGNORECASE
)
# A letter, a digit, a sign such as a tick, or a sign quoted as code.
_WORD = re.compile(r"[^\W_]|`[^`\s]{1,9}`|[\u2600-\u27bf\u2b50\u2b55\U0001f000-\U0001faff]")


def without_thinking(text: str) -> str:
    """The reply after its thinking, with the middle of a long one left out."""
    text = text.strip()
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    return _THOUGHT_ENDS.split(_THINKING.sub("", text))[-1].strip()


def without_tokens(text: str) -> str:
    return _TOKEN.sub("", text).strip()


def is_empty(text: str) -> bool:
    return not _WORD.search(text) or bool(_PLACEHOLDER.fullmatch(text[:200]))
