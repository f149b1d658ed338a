"""A plan in JSON, whose objects know the line on which they start."""

import json
import re
from typing import Any

from stackd.plans.plan import Mistake
from stackd.text import printable

_DEEPEST = 50
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\[\]\n]')


class Entry:
    """An object. Its keys ignore letter case, and a value of the wrong kind is a Mistake."""

    def __init__(self, pairs: list[tuple[str, Any]], line: int) -> None:
        self.pairs, self.line = pairs, line
        self._values = {name.strip().lower(): value for name, value in pairs}

    def get(self, name: str) -> Any:
        return self._values.get(name.lower())

    def text(self, name: str) -> str:
        value = self.get(name)
        if isinstance(value, list):
            return "\n".join(f"- {each}" for each in self.texts(name))
        return "" if value is None else self._scalar(name, value)

    def line_of_text(self, name: str) -> str:
        return " ".join(self.text(name).split())

    def texts(self, name: str) -> list[str]:
        value = self.get(name)
        listed = value if isinstance(value, list) else [] if value in (None, "") else [value]
        return [self._scalar(name, each) for each in listed]

    def entries(self, name: str) -> list["Entry"]:
        value = self.get(name) or []
        if not (isinstance(value, list) and all(isinstance(each, Entry) for each in value)):
            raise Mistake(self.line, f'"{name}" must be a list of objects.')
        return value

    def id(self) -> str:
        if name := self.line_of_text("id"):
            return name
        raise Mistake(self.line, 'this task has no "id".')

    def sections(self, **labels: str) -> list[str]:
        """The text of each of these keys that has any, under its label."""
        texts = ((label, self.text(name)) for name, label in labels.items())
        return [f"{label}:\n{text}" if label else text for label, text in texts if text]

    def _scalar(self, name: str, value: object) -> str:
        if not isinstance(value, str | int | float):
            raise Mistake(self.line, f'"{name}" must hold text.')
        return printable(str(value)).strip()


def parse(text: str) -> Entry:
    # The parser hands each object over when it closes.
    lines = iter(_starts_in_closing_order(text))
    try:
        document = json.loads(text, object_pairs_hook=lambda pairs: Entry(pairs, next(lines, 1)))
    except json.JSONDecodeError as error:
        raise Mistake(error.lineno, f"this is not JSON: {error.msg}.") from None
    except ValueError:
        raise Mistake(1, "it has a number that is too long.") from None
    return document if isinstance(document, Entry) else Entry([], 1)


def _starts_in_closing_order(text: str) -> list[int]:
    line, opened, closed = 1, [], []
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            opened.append(line)
            if len(opened) > _DEEPEST:
                raise Mistake(line, f"its brackets nest more than {_DEEPEST} deep.")
        elif token in ("}", "]") and opened:
            start = opened.pop()
            closed += [start] if token == "}" else []
    return closed
