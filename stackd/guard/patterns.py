"""Matches one command's words against a pattern such as `gh release create|upload`.

A pattern is a program and its subcommands, in order. `|` gives choices, `*` stands for any
characters, `...` for any words, and an option must stand somewhere in the command.
"""

import re
from collections.abc import Iterator
from fnmatch import translate
from functools import lru_cache

# A word after an unknown option may be its value or the subcommand, so both are tried. These
# options are known to take a value.
_VALUED = re.compile(
    r"-C|--(?:git-dir|work-tree|namespace|prefix|cwd|dir|directory|filter|workspace|context|profile"
    r"|project|config|file|makefile|env|user|package|with|from|region)"
)
_VALUED_BY_PROGRAM = {
    "git": "-c",
    "make": "-f -I -o",
    "npm": "-w",
    "pnpm": "-F",
    "kubectl": "-n",
    "helm": "-n",
    "gradle": "-x -p",
    "gradlew": "-x -p",
    "mvn": "-pl -P -f",
    "mvnw": "-pl -P -f",
    "sudo": "-u -g",
}
# These are known to take none. What follows `python -m` is the program.
_FLAG = re.compile(r"--|-[0yqm]|--(?:no-.*|yes|quiet|silent|verbose|frozen|locked|offline)|.*=.*")
# And these words are known to be no value: `git --paginate grep push` does not push.
_NO_VALUE = re.compile(
    r"log|show|stash|grep|rg|echo|printf|cat|ls|man|which|help|get|describe|list|view|info|diff"
    r"|config|run|test|install|add|commit|branch|checkout|switch|tag|logs|explain|rm|touch|pytest"
)
_VERSION_OR_SUFFIX = re.compile(r"(?<=.)@.*|\.(?:exe|cmd|bat)$|(?<=^python)[\d.]+$")
# The words in which subcommands are looked for. This bounds the time that a match takes.
_MOST_WORDS = 60


@lru_cache(maxsize=4)
def program(word: str) -> str:
    """`/usr/bin/git` is `git`, `vercel@latest` is `vercel`, and `python3.12` is `python`."""
    return _VERSION_OR_SUFFIX.sub("", word.rpartition("/")[2]).lower()


def matches(pattern: str, words: list[str]) -> bool:
    return next(ends(pattern, words), None) is not None


def is_for(pattern: str, name: str) -> bool:
    """Whether the pattern is one for this program."""
    first = _compiled(pattern)[0][0]
    return bool(first and first.match(name))


def ends(pattern: str, words: list[str]) -> Iterator[int]:
    """For each way in which the command matches, the place after the last word that matched."""
    if not (words and is_for(pattern, program(words[0]))):
        return
    (_, *wanted), options = _compiled(pattern)
    if options and not all(any(map(option.match, _options(words))) for option in options):
        return
    places = {1}
    for word in wanted:
        if word is None:
            places = set(range(min(places, default=len(words)), min(len(words), _MOST_WORDS)))
        else:
            reached = {at for place in places for at in operands(words, place)}
            places = {at + 1 for at in reached if word.match(words[at])}
    yield from sorted(places)


def operands(words: list[str], start: int) -> Iterator[int]:
    """The places that the first word from `start` on may have which is no option or its value."""
    valued = _VALUED_BY_PROGRAM.get(program(words[0]), "").split()
    for at in range(start, min(len(words), _MOST_WORDS)):
        word, before = words[at], words[at - 1] if at > 1 else ""
        if word.startswith(("-", "+")) or before in valued or _VALUED.fullmatch(before):
            continue
        yield at
        after_option = before.startswith("-") and not _FLAG.fullmatch(before)
        if not after_option or _NO_VALUE.fullmatch(word):
            return


def _options(words: list[str]) -> Iterator[str]:
    """Each option as written, and joined to the next word as `--name=value`."""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word.startswith("-"):
            yield from (word, f"{word}={following}")


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> tuple[list[re.Pattern[str] | None], list[re.Pattern[str]]]:
    first, *rest = pattern.split()
    words = [None if word == "..." else _choices(word) for word in rest if word[0] != "-"]
    name = _choices("|".join(map(program, first.split("|"))))
    return [name, *words], [_choices(word) for word in rest if word[0] == "-"]


def _choices(word: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, word.split("|"))))
