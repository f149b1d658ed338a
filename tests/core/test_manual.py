"""The manual's tables agree with the code."""

import re
from pathlib import Path

from stackd.events.reasons import Reason
from stackd.session.phase import MOVES

PAGE = (Path(__file__).parents[2] / "docs" / "decisions.md").read_text()


def rows(heading):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def names(cell):
    return re.findall(r"`(\w+)`", cell)


def test_every_reason_is_listed_with_its_action_and_outcome():
    listed = {
        (reason, action.strip("`"), outcome.replace(" ", "_") or None)
        for *_, action, reasons, outcome in rows("When the agent stops") + rows("Other endings")
        for reason in names(reasons)
        if action != "Action"
    }
    assert listed == {(reason.value, reason.action, reason.outcome) for reason in Reason}


def test_every_phase_is_listed_with_its_moves():
    listed = {names(phase)[0]: set(names(to)) for phase, _, to in rows("Phases")[2:]}
    assert listed == {phase: set(to) for phase, to in MOVES.items()}
