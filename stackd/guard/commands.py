"""Finds every command that a shell script runs, also behind `sudo`, `sh -c`, `npx` and the like."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from stackd.guard import patterns
from stackd.workspace import syntax

_SHELLS = "sh|bash|zsh|dash|ksh|ash|fish"
# After these come options, and then a command. `*` is a word between, such as a container's name.
_WRAPPERS = (
    "env|cross-env|dotenv|sudo|doas|command|builtin|exec|time|nohup|nice|ionice|setsid|stdbuf",
    "caffeinate|xargs|npx|bunx|pnpx|uvx|corepack|pnpm|yarn|bun|source|.|php|node|tsx|ts-node",
    f"{_SHELLS}|python|py|ruby",
    "timeout|gtimeout|flock|retry *",
    "npm|pnpm|yarn|bun|bundle|mise|asdf|devbox exec|dlx|x",
    "uv|poetry|pipenv|pdm|hatch|rye|pixi|pipx|conda|micromamba|op|doppler|dotenvx|bun|deno run",
    "uv tool run",
    "yarn workspace *",
    "direnv|aws-vault|docker|podman|docker-compose|kubectl exec *",
    "docker|podman compose|container exec|run *",
    "docker|podman|docker-compose run *",
)
# These join their other words into a script.
_EVALUATORS = ("eval|watch", "ssh *", "git submodule foreach")
_TAKES_SCRIPT = re.compile(rf"{_SHELLS}|su|npx|npm|flock")
_SCRIPT_OPTION = re.compile(r"-[a-z]*c[a-z]*|--command|--call")
# With these, the wrapper only names or parses the command.
_ONLY_LOOKS = ("command -v|-V", f"{_SHELLS} -n", "node|ruby -c|--check", "php -l")
# An assignment, or the option of the keyword `time`.
_BEFORE_PROGRAM = re.compile(r"\w+=|-p$")
_QUOTING = re.compile(r"""\$?'([^']*)'|"((?:[^"\\]|\\.)*)"|\\\n|\\(.)|\r""", re.DOTALL)
_ESCAPE = re.compile(r"""\\(["\\$`])""")
# Scripts within scripts, and wrappers around one command, are followed this far.
_MOST_CHARACTERS = 200_000
_MOST_FORMS = 30


class Call(NamedTuple):
    text: str
    """The command as the script has it."""
    words: list[str]
    """Without their quotes, and beginning with the program."""
    input: str
    """What the script itself feeds to it, by a here-document or from `echo`."""


def calls(script: str) -> Iterator[list[Call]]:
    """Each command in all its forms: `sudo git push` is also `git push`."""
    scripts, read = deque([script]), 0
    while scripts and read < _MOST_CHARACTERS:
        text = scripts.popleft()
        read += len(text) + 1
        outline = syntax.outline(text)
        scripts += outline.backquoted
        inputs, piped = deque(sorted(outline.inputs)), ""
        for start, end, written, fed, feeds in outline.commands:
            words, given = [_unquoted(word) for word in written], piped if fed else ""
            while inputs and inputs[0][0] < end:
                given += inputs.popleft()[1]
            if feeds:
                piped = " ".join(words[1:]) if words[:1] in (["echo"], ["printf"]) else given
            forms = [Call(text[start:end], f, given) for f in islice(_forms(words), _MOST_FORMS)]
            scripts += [inner for form in forms for inner in _scripts(form)]
            yield forms


def _forms(words: list[str]) -> Iterator[list[str]]:
    waiting = deque([words])
    while waiting:
        words = waiting.popleft()
        while words and _BEFORE_PROGRAM.match(words[0]):
            words = words[1:]
        if words:
            yield words
            waiting += (words[at:] for at in sorted(set(_inner_commands(words))))


def _inner_commands(words: list[str]) -> Iterator[int]:
    if patterns.program(words[0]) == "find":
        yield from (at + 1 for at, word in enumerate(words[:60]) if word in ("-exec", "-execdir"))
    for wrapper in _WRAPPERS:
        for end in patterns.ends(wrapper, words):
            for at in patterns.operands(words, end):
                if not any(patterns.matches(pattern, words[:at]) for pattern in _ONLY_LOOKS):
                    yield at


def _scripts(call: Call) -> Iterator[str]:
    words, name = call.words, patterns.program(call.words[0])
    for evaluator in _EVALUATORS:
        for end in patterns.ends(evaluator, words):
            yield from (" ".join(words[at:]) for at in patterns.operands(words, end))
    options = (at for at, word in enumerate(words) if _SCRIPT_OPTION.fullmatch(word))
    if _TAKES_SCRIPT.fullmatch(name) and (option := next(options, 0)):
        yield next((word for word in words[option + 1 :] if not word.startswith("-")), "")
    elif call.input and name in (*_SHELLS.split("|"), "ssh"):
        yield call.input


def _unquoted(word: str) -> str:
    return _QUOTING.sub(lambda m: m[1] or m[3] or _ESCAPE.sub(r"\1", m[2] or ""), word)
