"""Reads a Makefile's rules, and puts back those that check while keeping those that build."""

import re
from collections.abc import Collection
from typing import NamedTuple

NAMES = ("GNUmakefile", "makefile", "Makefile")
_BLOCK = re.compile(r"(?:.*\\\n)*.*\n(?:(?:[ ]*(?:#.*)?\n)*\t(?:.*\\\n)*.*\n)*")
_VARIABLE = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*[:+?!]*=(.*)", re.DOTALL)
_RULE = re.compile(r"([^\s#:=][^#:=\n]*)::?([^;\n]*);?(.*)", re.DOTALL)
_USE = re.compile(r"\$[({]([\w.-]+)[)}]")
# What changes how every recipe runs.
_GENERAL = re.compile(r"\.IGNORE|\.ONESHELL|\.?SHELL|MAKEFLAGS|\.DEFAULT_GOAL|export\b|-?include\b")


class Block(NamedTuple):
    """A rule, an assignment or any other line."""

    text: str
    variable: str = ""
    value: str = ""
    targets: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    recipe: str = ""


class Makefile:
    def __init__(self, text: str) -> None:
        self.blocks = [_block(found) for found in _BLOCK.findall(text + "\n")]
        self._values = {"MAKE": "make", "CURDIR": "."}
        for block in self.blocks:
            if block.variable:
                self._values[block.variable] = (
                    f"{self._values.get(block.variable, '')} {block.value}".strip()
                )

    def expand(self, text: str) -> str:
        for _ in range(5):
            text = _USE.sub(lambda use: self._values.get(use[1], use[0]), text)[:100_000]
        return text

    def default(self) -> list[str]:
        targets = [t for block in self.blocks for t in block.targets if t[0] not in ".%"]
        return self._values.get(".DEFAULT_GOAL", "").split() or targets[:1]

    def needs(self, target: str) -> list[str]:
        return [
            word
            for rule in self._rules(target)
            for word in self.expand(" ".join(rule.needs)).split()
        ]

    def recipe(self, target: str) -> str:
        """As a shell script. A line whose failure make ignores ends in `|| true`."""
        text = self.expand("\n".join(rule.recipe for rule in self._rules(target)))
        text = re.sub(r"(?m)^\s*[@+]*-[@+]*(.*)", r"\1 || true", text)
        return re.sub(r"(?m)^\s*[@+]*", "", text).replace("$$", "$")

    def has(self, target: str) -> bool:
        return bool(self._rules(target))

    def _rules(self, target: str) -> list[Block]:
        return [
            b
            for b in self.blocks
            if target in b.targets or target in self.expand(" ".join(b.targets)).split()
        ]


def _block(text: str) -> Block:
    joined = text.replace("\\\n", " ")
    if found := _VARIABLE.match(joined):
        return Block(text, variable=found[1], value=found[2].partition("#")[0].strip())
    if found := _RULE.match(joined):
        needs = tuple(found[2].partition("#")[0].split())
        return Block(text, targets=tuple(found[1].split()), needs=needs, recipe=found[3])
    return Block(text)


def restore(before: str, now: str, targets: Collection[str]) -> str:
    """`now`, with the rules for `targets`, and the variables in their recipes, as `before`."""
    old, new = Makefile(before), Makefile(now)
    used = set(_USE.findall("".join(b.recipe for b in old.blocks if set(b.targets) & set(targets))))
    for _ in range(5):
        used |= set(_USE.findall("".join(b.value for b in old.blocks if b.variable in used)))

    def name(block: Block) -> object:
        """None for a block that is no part of the check."""
        if block.variable in used or set(block.targets) & set(targets):
            return block.variable or block.targets
        return (block.variable or block.text) if _GENERAL.match(block.text) else None

    if [b.text for b in old.blocks if name(b)] == [b.text for b in new.blocks if name(b)]:
        return now
    waiting: dict[object, str] = {}
    for block in filter(name, old.blocks):
        waiting[name(block)] = waiting.get(name(block), "") + block.text
    kept = [waiting.pop(name(b), "") if name(b) else b.text for b in new.blocks]
    return "".join([*kept, *waiting.values()])
