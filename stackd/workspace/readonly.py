"""Knows the steps that plainly change nothing. Any doubt means "may write"."""

import re

_LONGEST = 4000
_READERS = re.compile(
    r"\[|basename|cat|cd|cmp|column|cut|date|df|diff|dirname|du|echo|egrep|false|fgrep|file|grep"
    r"|head|id|jq|ls|md5sum|nl|od|printenv|printf|ps|pwd|readlink|realpath|seq|sha1sum|sha256sum"
    r"|sleep|stat|tail|test|tr|true|type|uname|wc|which|whoami"
)
_GIT_READERS = {"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}
_HARMLESS_REDIRECTION = re.compile(r"[12&]?> ?/dev/null(?![^\s;&|])|[12]?>&[12](?![^\s;&|])")
# A separator, or a word of plain, escaped and quoted pieces, or else any one other character.
_TOKEN = re.compile(r"""([;&|\n])|((?:[^\s;&|'"\\<>()`]|\\.|'[^']*'|"(?:[^"\\`]|\\.)*")+)|\S""")


def may_write(tool: str, text: str) -> bool:
    """`tool` is the kind of a host's tool, and `text` its command or arguments."""
    if tool == "bash":
        return not is_read_only(text)
    return tool not in ("read", "search", "todo")


def is_read_only(command: str) -> bool:
    if len(command) > _LONGEST or "$(" in command:
        return False
    commands: list[list[str]] = [[]]
    for separator, word in _TOKEN.findall(_HARMLESS_REDIRECTION.sub(" ", command)):
        if separator:
            commands.append([])
        elif word:
            commands[-1].append(re.sub(r"""['"\\]""", "", word))
        else:
            return False
    return all(_reads(*words) for words in commands if words)


def _reads(program: str, *args: str) -> bool:
    def none(pattern: str) -> bool:
        return not any(re.match(pattern, arg) for arg in args)

    match program:
        case "git":
            action = next((arg for arg in args if arg != "--no-pager"), "")
            return action in _GIT_READERS and none("--output|-O|--open-files")
        case "find":
            return none("-(delete|exec|ok|fprint|fls)")
        case "rg":
            return none("--pre")
        case "sort" | "tree":
            return none("-[a-zA-Z]*o|--output")
        case "sed":
            prints = re.fullmatch(r"-n [\d,$]+p", " ".join(args[:2]))
            return prints is not None and none("-(?!n$)")
        case _:
            return _READERS.fullmatch(program) is not None
