"""Telling the task from its checks and flags in the words after `/stack`."""

import re
from typing import NamedTuple

from stackd.policy.values import glob

# Text in quotes is passed over. A quoted command may stand anywhere; a bare one ends the line.
_CHECK = re.compile(
    r"""(?<!\S)--check(?:=|\s|$)\s*
        (?: "(?P<double>(?:[^"\\]|\\.)*)"(?!\S) | '(?P<single>[^']*)'(?!\S)
          | “(?P<curly>[^”]*)” | `(?P<ticks>[^`]*)` | (?P<bare>.*) )
      | (?<!\S)(?: `[^`]*` | "[^"\n]*" | “[^”\n]*” )""",
    re.VERBOSE,
)
_FLAG = re.compile(
    r"""(?<!\S)(?: (?P<allow>--allow-test-changes)(?!\S)
          | (?P<protect>--protect)(?:=|\s+|$)
            (?P<glob> "[^"]*" | '[^']*' | “[^”]*” | `[^`]*` | \S*) )
      | (?<!\S)(?: `[^`]*` | "[^"\n]*" | '[^'\n]*' | “[^”\n]*” )""",
    re.VERBOSE,
)
_NEXT_IS_A_FLAG = re.compile(r"\s*(?:\Z|--(?:check|protect|allow-test-changes)\b)")
# After one of these, `--check` is what the sentence is about.
_ASKS_ABOUT = re.compile(r"\b(?:why|what|how|whether|when|if|does|the|an?)\s+$", re.IGNORECASE)
_LEADS_TO_MENTION = re.compile(
    r"\b(?:about|of|to|for|add|remove|explain|document|support|use|using|pass|passing)\s+$",
    re.IGNORECASE,
)
_QUESTION = re.compile(r"\s*(?:why|what|how|explain|describe|is|does|should)\b", re.IGNORECASE)
_PROSE = re.compile(
    r"\s(?:is|are|was|isn't|does|doesn't|do|the|a|an|and|or|but|so|it|that|to|when|because|flag"
    r"|option|fails|hangs|works|takes|please)(?:\s|$)|\w[?.,]\s*$",
    re.IGNORECASE,
)
_RUNNER = re.compile(
    r"bash|bazel|biome|black|bun|bundle|cargo|cmake|composer|ctest|curl|dart|deno|diff|dotnet"
    r"|eslint|false|flutter|go|gradle|grep|hatch|jest|just|make|mix|mvn|mypy|node|nox|npm|npx|php"
    r"|phpunit|pnpm|poetry|pyright|pytest|python3?|rake|rspec|ruby|ruff|sbt|sh|swift|test|tox"
    r"|true|tsc|uvx?|vitest|yarn|zig|\["
)
_SHELL_SIGNS = re.compile(r"^\S*[/=]|\s(?:--?[a-zA-Z]|&&\s|\|\|?\s|\S*/)")


class Unclear(ValueError):
    """A flag stands in the words, and it is not plain that it is meant as one."""


class Words(NamedTuple):
    task: str
    checks: list[str]
    protect: list[str]
    allow_test_changes: bool


def split(text: str) -> Words:
    # A keyboard or an editor may turn two hyphens into a dash.
    text = re.sub(r"(?<!\S)[—–]-?(?=(?:check|protect|allow-test-changes)\b)", "--", text)
    protect: list[str] = []
    allowed, read_to = False, 0

    def take(found: re.Match[str]) -> str:
        nonlocal allowed, read_to
        flag = found["allow"] or found["protect"]
        if not flag:
            return found[0]
        before = text[: found.start()]
        if not before[read_to:].strip():
            read_to = found.end()
        elif _mentions(before) or not _NEXT_IS_A_FLAG.match(text, found.end()):
            raise Unclear(
                f"Nothing was run or changed, as it is not plain that {flag} is meant for stackd. "
                "Put it before the task or, to talk about the flag, in backticks."
            )
        if found["protect"]:
            protect.append(_pattern(found["glob"]))
        allowed |= bool(found["allow"])
        return ""

    task, commands = _split_checks(_FLAG.sub(take, text))
    return Words(task, commands, protect, allowed)


def _pattern(written: str) -> str:
    try:
        return glob("" if written.startswith("--") else written.strip("\"'“”`"))
    except ValueError as error:
        raise Unclear(f"--protect needs a pattern, such as tests/: {error}.") from None


def _mentions(before: str) -> bool:
    return bool(_ASKS_ABOUT.search(before[-20:]) or _LEADS_TO_MENTION.search(before[-20:]))


def _split_checks(text: str) -> tuple[str, list[str]]:
    commands: list[str] = []

    def take(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        command = found[found.lastgroup].strip()
        if found.lastgroup == "double":
            command = command.replace('\\"', '"')
        if not command:
            raise Unclear("--check needs a command.")
        before = text[: found.start()]
        if re.match(r"\s*(?:&&|\|)", text[found.end() :]):
            raise Unclear(
                "Nothing was run or changed. Put the whole command in one pair of quotes."
            )
        if _ASKS_ABOUT.search(before[-20:]) or (
            found.lastgroup == "bare" and not _is_plainly_a_command(command, before)
        ):
            raise Unclear(
                "Nothing was run or changed, as it is not plain that a command follows --check. "
                'For a check, end with --check "COMMAND", in quotes. '
                "To talk about the flag, put it in backticks."
            )
        commands.append(command)
        return ""

    return _CHECK.sub(take, text).strip(), commands


def _is_plainly_a_command(words: str, before: str) -> bool:
    if _QUESTION.match(before) or _LEADS_TO_MENTION.search(before[-20:]):
        return False
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|(?<=\s)-\w\s+\w+""", "x", words)
    looks_like_one = _RUNNER.fullmatch(words.split()[0]) or _SHELL_SIGNS.search(words)
    return bool(looks_like_one) and not _PROSE.search(f" {unquoted}")
