"""docs/tools.md says what the code does."""

import re

from stackd.frames.drawing import ICONS
from stackd.frames.frame import MOVES
from stackd.tools.catalog import TOOLS, parameters
from tests.support.host import REPO

PAGE = (REPO / "docs" / "tools.md").read_text()


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def test_it_gives_each_tool_with_exactly_its_arguments():
    rows = re.findall(r"(?m)^\| `(stack_\w+)` \|([^|]*)\| \w", PAGE)

    def arguments(name):
        schema = parameters(name)
        return {n if n in schema.get("required", []) else f"{n}?" for n in schema["properties"]}

    assert {name: set(quoted(cell)) for name, cell in rows} == {n: arguments(n) for n in TOOLS}


def test_it_gives_each_status_with_its_icon_and_moves():
    rows = re.findall(r"(?m)^\| `(\w+)` \| (\S) \|([^|]*)\|$", PAGE)

    assert {status: icon for status, icon, _ in rows} == ICONS
    assert {status: tuple(quoted(cell)) for status, _, cell in rows} == MOVES
