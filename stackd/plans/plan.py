"""A plan's tasks, whatever file they were read from."""

import difflib
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Literal

from stackd.text import one_line

MOST_TASKS = 5000
LONGEST_ID = 100
_LONGEST_TEXT = 250_000
_NUMBERING = re.compile(r"^(phase |step |part )?\d[\d.]*[.:)]?\s", re.IGNORECASE)

Mark = Literal["open", "done", "cancelled", "deferred"]


class Mistake(ValueError):
    """Something in a plan's file that keeps it from being run."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


@dataclass
class Task:
    id: str
    title: str
    line: int
    text: str = ""
    after: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    mark: Mark = "open"
    """As the file has it. Only an open task is run."""
    rank: float = 0
    """Of two tasks that are ready, the lower starts first."""
    section: str = ""
    """The heading or the feature under which it stands."""
    key: str = ""
    """What it is known by from run to run: an `id:` that the user wrote, or else its `name`.
    A format's own numbers will not do, as they shift, and the next feature's file reuses them."""
    lines: dict[str, int] = field(default_factory=dict)
    """Where its `id` and `after` are written."""

    @property
    def name(self) -> str:
        """Its title and section, as "Add tests" may be a task of every feature."""
        return digest(f"{fold(_NUMBERING.sub('', self.section))}\0{fold(self.title)}")

    @property
    def wording(self) -> str:
        """Changes when the user edits what the agent is told."""
        return digest("\0".join([self.title, self.text, *self.checks]))


@dataclass
class Reading:
    """What a reader made of a file."""

    format: str
    tasks: list[Task]
    remarks: list[str] = field(default_factory=list)


class Plan:
    def __init__(self, file: Path, reading: Reading) -> None:
        """Raises Mistake unless the tasks can be run in some order."""
        self.file, self.format, self.remarks = file, reading.format, reading.remarks
        self.tasks = reading.tasks
        _check_sizes(self.tasks)
        _resolve_ids(self.tasks)
        _give_keys(self.tasks)
        self.by_id = {task.id: task for task in self.tasks}
        self.order = self._sorted()
        """Each task comes after those that it follows."""

    def recognise(self, known: Mapping[str, str]) -> None:
        """Give a task its earlier key if only its `id:` is new. `known` maps keys to names."""
        present = {task.key for task in self.tasks}
        gone = {name: key for key, name in known.items() if key not in present}
        for task in self.tasks:
            if task.key not in known:
                task.key = gone.pop(task.name, task.key)

    def followed(self, task: Task) -> list[Task]:
        """The open tasks that it follows directly, or through tasks that are not run."""
        found, queue, seen = [], list(task.after), set(task.after)
        for name in queue:
            if (other := self.by_id[name]).mark == "open":
                found.append(other)
            else:
                queue += [each for each in other.after if each not in seen]
                seen.update(other.after)
        return found

    def _sorted(self) -> list[Task]:
        sorter = TopologicalSorter({task.id: task.after for task in self.tasks})
        try:
            return [self.by_id[name] for name in sorter.static_order()]
        except CycleError as error:
            cycle = [self.by_id[name] for name in reversed(error.args[1])]
            first = min(cycle, key=lambda task: ("after" not in task.lines, task.line))
            chain = one_line(" after ".join(task.id for task in cycle), 400)
            implied = first.lines and any("after" not in task.lines for task in cycle)
            hint = " A task without `after` follows the one above it." if implied else ""
            line = first.lines.get("after", first.line)
            raise Mistake(
                line, f"these tasks wait for each other in a cycle: {chain}.{hint}"
            ) from None


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def slug(text: str, length: int = 40) -> str:
    """Letters, digits and hyphens, cut at the end of a word."""
    words = "-".join(re.findall(r"[^\W_]+", fold(text[: length * 8])))
    return (words[: length + 1].rpartition("-")[0] or words[:length]) if words[length:] else words


def name_all(tasks: list[Task], wanted: Iterable[str]) -> None:
    """Give each task without an id the one that is wanted for it, numbered if that is taken."""
    taken = {fold(task.id) for task in tasks}
    uses: Counter[str] = Counter()
    for task, name in zip(tasks, wanted, strict=True):
        while not task.id:
            uses[name] += 1
            numbered = name if uses[name] == 1 else f"{name}-{uses[name]}"
            if fold(numbered) not in taken:
                task.id = numbered
                taken.add(fold(numbered))


def too_many(line: int) -> Mistake:
    return Mistake(line, f"a plan may have {MOST_TASKS:,} tasks at most. Split it.")


def _check_sizes(tasks: list[Task]) -> None:
    if not tasks:
        raise Mistake(1, "there is no task in it. Write each as `- [ ] What to do`.")
    if len(tasks) > MOST_TASKS:
        raise too_many(tasks[MOST_TASKS].line)
    for task in tasks:
        if not task.title:
            raise Mistake(task.line, "this task has no title.")
        if len(task.id) > LONGEST_ID:
            raise Mistake(task.line, f"an id may have {LONGEST_ID} characters at most.")
        if len(task.title) + len(task.text) > _LONGEST_TEXT:
            raise Mistake(task.line, f"a task may have {_LONGEST_TEXT:,} characters at most.")


def _resolve_ids(tasks: list[Task]) -> None:
    """Spell each `after` as its task spells its id."""
    known: dict[str, Task] = {}
    for task in tasks:
        if (first := known.setdefault(fold(task.id), task)) is not task:
            line, earlier = (each.lines.get("id", each.line) for each in (task, first))
            raise Mistake(line, f'the id "{task.id}" is repeated. Line {earlier} has it too.')
    for task in tasks:
        for name in task.after:
            if fold(name) not in known:
                close = difflib.get_close_matches(fold(name), known, 1)
                hint = f' Did you mean "{known[close[0]].id}"?' if close else ""
                problem = f'"{task.id}" comes after "{one_line(name)}", but no task has that id.'
                raise Mistake(task.lines.get("after", task.line), problem + hint)
        task.after = list(dict.fromkeys(known[fold(name)].id for name in task.after))


def _give_keys(tasks: list[Task]) -> None:
    repeats: Counter[str] = Counter()
    for task in tasks:
        name, words = (fold(task.id), task.id) if "id" in task.lines else (task.name, task.title)
        repeats[name] += 1
        readable = slug(words.encode("ascii", "ignore").decode(), 30) or "task"
        task.key = f"{readable}-{digest(f'{name} {repeats[name]}')[:8]}"
