"""The items with a checkbox in a Markdown file, and the keys written under them."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from stackd.plans.plan import MOST_TASKS, Mistake, Task, fold, name_all, slug, too_many
from stackd.policy.values import check_command
from stackd.text import one_line, printable

_BOX = re.compile(r"\[\s*(?P<mark>[xX✓✔~/>?!-]?)\s*\](?!\(\S*[./]\S*\))\s*(?P<title>.*)")
_LIKE_A_TASK = re.compile(r"[\s>]*(?:[-*+•–—]|\d+[.)])?\s*\\?\[ ?[xX]? ?\\?\](?![(\[:])\s*\w")
_TOP_LEVEL = re.compile(r"^[-*+] \[[ xX]\]", re.MULTILINE)
_KEY = re.compile(
    r"\s*(?:[-*+]\s+)?(\*\*|__|)(?P<key>[a-zA-Z _-]{2,12}?)(?:\1\s*:|:\1)(?P<value>.*)"
)
_KEYS = {"id": "id", "after": "after", "check": "check", "checks": "check"}
_MEANT = {
    "check": re.compile(r"chek|chec|chck|cehck|chekc|chcek|checkk"),
    "after": re.compile(r"afer|aftr|afte|atfer|aftre|depends([ _-]?on)?"),
}
_SPAN = re.compile(r"(`+)(?!`)(.+?)(?<!`)\1(?!`)")
# Prose, or the start of a command that goes on in the next line.
_NO_COMMAND = re.compile(r"(?i)(^|\s)(the|that|sure|is|are|should|whether)\s+\w|([|>]-?|\\|&&)$")
_MARKDOWN = MarkdownIt("commonmark").disable(["inline", "reference", "lheading"])


@dataclass
class Item:
    line: int
    ticked: bool
    title: str
    heading: str
    """The nearest one below the file's title."""
    body: dict[int, str]
    """The lines under its first, by number, with those of nested items."""
    unread: set[int]
    """The file's lines that lie in fenced code or a comment."""
    nested: list["Item"] = field(default_factory=list)


def parse(text: str) -> list[Item]:
    """The outermost items, in order."""
    if extra := next(islice(_TOP_LEVEL.finditer(text), MOST_TASKS, None), None):
        raise too_many(text.count("\n", 0, extra.start()) + 1)
    # Pasted text is often indented with no-break spaces.
    return _Document(text.replace("\xa0", " ")).items


class _Document:
    def __init__(self, text: str) -> None:
        self._lines = dict(enumerate(text.split("\n"), 1))
        self._heading = ""
        self._unread: set[int] = set()
        self._starts: set[int] = set()
        self.items = list(self._find(SyntaxTreeNode(_MARKDOWN.parse(text))))
        self._refuse_strays()

    def _find(self, parent: SyntaxTreeNode) -> Iterator[Item]:
        for node in parent.children:
            first, end = node.map or (0, 0)
            if node.type == "fence" or (node.type == "html_block" and "<!--" in node.content[:8]):
                self._unread.update(range(first + 1, end + 1))
                self._refuse_if_unclosed(node, first + 1, end)
            elif node.type == "heading" and parent.is_root:
                self._heading = node.children[0].content if node.tag != "h1" else ""
            elif node.type == "list_item" and (item := self._item(node, first + 1, end)):
                item.nested = list(self._find(node))
                yield item
            else:
                yield from self._find(node)

    def _refuse_if_unclosed(self, node: SyntaxTreeNode, first: int, last: int) -> None:
        fenced = node.type == "fence"
        closed = len(node.content.splitlines()) < last - first if fenced else "-->" in node.content
        if not closed and any(map(_LIKE_A_TASK.match, node.content.splitlines())):
            what = "code block" if fenced else "comment"
            raise Mistake(first, f"this {what} is never closed, and so hides the tasks below it.")

    def _item(self, node: SyntaxTreeNode, first: int, last: int) -> Item | None:
        if not node.children or node.children[0].type != "paragraph":
            return None
        box = _BOX.match(node.children[0].children[0].content.partition("\n")[0])
        if box is None:
            return None
        if box["mark"] not in "xX✓✔":
            raise Mistake(first, f"[{box['mark']}] could mean done or not. Write [x] or [ ].")
        self._starts.add(first)
        body = {number: self._lines[number] for number in range(first + 1, last + 1)}
        title = " ".join(printable(box["title"]).split())
        return Item(first, bool(box["mark"]), title, self._heading, body, self._unread)

    def _refuse_strays(self) -> None:
        """A task or a key that Markdown does not see as one must not be dropped in silence."""
        inside = {number for item in self.items for number in (item.line, *item.body)}
        follows_a_task = False
        for number, line in self._lines.items():
            if not line.strip() or number in self._unread:
                continue
            if number not in self._starts and _LIKE_A_TASK.match(line):
                fix = "Write `- [ ] What to do`, indented like the other tasks."
                raise Mistake(number, f"Markdown does not read this as a task. {fix}")
            key = _KEY.match(line)
            name = _KEYS.get(fold(key["key"])) if key and number not in inside else None
            command = key and name == "check" and _SPAN.fullmatch(key["value"].strip())
            if key and name and (follows_a_task or command):
                raise Mistake(number, f"`{key['key']}:` belongs to no task. Indent it under one.")
            follows_a_task = number in inside


def task(item: Item, remarks: list[str]) -> Task:
    """The item as a task, with its keys read and all else as its text."""
    made = Task("", item.title, item.line, mark="done" if item.ticked else "open")
    made.section, text = item.heading, []
    if item.ticked and (open_ := [each.line for each in item.nested if not each.ticked]):
        remarks.append(f"Line {open_[0]} is not ticked, but its task is, so it is not run.")
    for number, line in item.body.items():
        found = None if number in item.unread else _KEY.match(line.lstrip("> \t"))
        name = fold(found["key"]) if found else ""
        if found and name in _KEYS:
            _set(made, _KEYS[name], found["value"].strip(), number)
            continue
        text.append(line.rstrip().expandtabs(4))
        for key, slips in _MEANT.items():
            if slips.fullmatch(name):
                remarks.append(f"Line {number}: `{name}:` is read as text. Did you mean `{key}:`?")
    made.text = printable(textwrap.dedent("\n".join(text))).strip()
    return made


def link(
    tasks: list[Task], numbers: list[str], implied: Callable[[int], list[Task]] | None = None
) -> None:
    """Give each task an id, and an `after` if it has none: `implied`, or else the task above."""
    names = (n or slug(each.title) or "task" for n, each in zip(numbers, tasks, strict=True))
    name_all(tasks, names)
    known = {fold(each.id) for each in tasks}
    for place, each in enumerate(tasks):
        if "after" not in each.lines:
            before = implied(place) if implied else tasks[max(0, place - 1) : place]
            each.after = [other.id for other in before]
        else:
            each.after = [name for listed in each.after for name in _ids(listed, known)]


def _ids(listed: str, known: set[str]) -> list[str]:
    """An id may hold a space or a comma, so the text is split only where it names none."""
    bare = listed.strip(" `\"'[]")
    for whole in (listed.strip(), bare, bare.removesuffix(".")):
        if fold(whole) in known:
            return [whole]
    if fold(bare).removesuffix(".") in ("", "none", "-"):
        return []
    if len(parts := re.split(r"[,;]", bare)) > 1:
        return [name for part in parts for name in _ids(part, known)]
    words = [word.strip("`") for word in bare.split() if fold(word) not in ("and", "&")]
    return words if all(fold(word) in known for word in words) else [bare]


def _set(made: Task, key: str, value: str, line: int) -> None:
    if not value:
        example = {"id": "parse", "after": "none", "check": "`pytest -q`"}[key]
        raise Mistake(line, f"`{key}:` is empty. Put its value on that line: {key}: {example}")
    if key == "check":
        made.checks += [c for c in _commands(value, line) if c not in made.checks]
    elif key == "after":
        made.after.append(value)
    elif made.id:
        fix = "An indented item is part of the task above it."
        raise Mistake(line, f"this task has an id already, on line {made.lines['id']}. {fix}")
    else:
        made.id = " ".join(printable(value.strip("` ") or value).split())
        if fold(made.id) == "none":
            raise Mistake(line, '"none" cannot be an id, as `after: none` means no task.')
    made.lines.setdefault(key, line)


def _commands(value: str, line: int) -> list[str]:
    """A command stands bare or between backticks. Several may, with commas or "and" between."""
    spans = [span[2].strip() for span in _SPAN.finditer(value)]
    between = _SPAN.sub(" ", value)
    if "`" in value and not re.fullmatch(r"(?:[\s,.;]|and|&&|pass(?:es)?)*", between):
        fix = "Put the whole command between backticks, and nothing else on the line."
        raise Mistake(line, f"it is not plain what to run in: {one_line(value)}. {fix}")
    if not spans and fold(value) == "none":
        return []
    if "&&" in between and spans:
        spans = [" && ".join(spans)]
    elif not spans and (quoted := re.fullmatch(r"""(["'])([^"'$]* [^"']*)\1""", value)):
        spans = [quoted[2]]
    elif not spans and _NO_COMMAND.search(re.sub(r""""[^"]*"|'[^']*'""", "_", value)):
        fix = "Put a command on that line, between backticks, or reword the line."
        raise Mistake(line, f"this does not look like a whole command: {one_line(value)}. {fix}")
    try:
        return [check_command(command) for command in spans or [value]]
    except ValueError as error:
        raise Mistake(line, f"this check cannot be used: {error}.") from None
