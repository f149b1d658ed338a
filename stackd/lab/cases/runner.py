"""Running one case through the core."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from stackd.events.inbound import EVENT
from stackd.events.outbound import Decision, Order, RunCheck, Why
from stackd.lab import player, wording
from stackd.lab.cases.file import ANYTHING, Case
from stackd.lab.cases.script import Fields, Move, World, unrolled
from stackd.lab.recordings import files
from stackd.lab.recordings.recording import PROJECT, mistake
from stackd.redact import redact_event
from stackd.text import one_line

_SHOWN = 20


class _UnexpectedEvent(Exception):
    """The case gives an event that does not fit what the core last asked for."""


def failure(case: Case, variant: player.Variant, source: Path) -> list[str]:
    """Lines that say why the case fails; none when it passes."""
    decided: list[Decision] = []
    try:
        if case.replay:
            decided += player.decisions(files.read([source.parent / case.replay]), variant)
        else:
            for decision in _play_events(case, variant, source):
                decided.append(decision)
    except _UnexpectedEvent as error:
        cause = str(error)
    else:
        if matches(case.expect, [wording.verdict(decision) for decision in decided]):
            return []
        cause = f"expected: {one_line(', '.join(case.expect), 1000) or 'no decision'}"
    heading = "decided, at the end:" if len(decided) > _SHOWN else "decided:"
    shown = [wording.line(decision) for decision in decided[-_SHOWN:]]
    return [cause, heading, *shown] if decided else [cause, "decided: nothing"]


def matches(expected: list[str], verdicts: list[str]) -> bool:
    """Whether the decisions are those expected, in order. `...` stands for any number of them."""
    places = {0}
    for wanted in expected:
        if wanted == ANYTHING:
            places = set(range(min(places, default=len(verdicts) + 1), len(verdicts) + 1))
        else:
            words = set(wanted.split())
            places = {
                p + 1 for p in places if p < len(verdicts) and words <= set(verdicts[p].split())
            }
    return len(verdicts) in places


def _play_events(case: Case, variant: player.Variant, source: Path) -> Iterator[Decision]:
    core, world, numbers = player.Player(variant, single=True), World(), count()
    order: Order | None = None
    results: dict[str, Move] = {}

    def send(fields: Fields) -> Iterator[Decision]:
        nonlocal order
        name = str(next(numbers))
        own = {"id": name, "turn": name, "project": PROJECT, "session": "case", "at": world.now}
        try:
            event = EVENT.validate_python(own | {"ref": getattr(order, "ref", None)} | fields)
        except ValidationError as error:
            raise mistake(f"{source}, case {one_line(case.name)}", error) from None
        reply = core.answer(redact_event(event))
        order = reply.order
        yield from reply.decisions
        if order and order.do == "permit":
            yield from send({"type": "permit.answered", "allowed": True})

    def answer(move: Move) -> Iterator[Decision]:
        if not isinstance(order, RunCheck):
            raise _UnexpectedEvent("the case gives a check's result, but no check is due there")
        results[order.command] = move
        status = {"passed": 0, "failed": 1}.get(move.check)
        result = {"status": move.check, "exit": status, "output": move.output}
        yield from send({"type": "check.finished", "command": order.command, **result})

    def pass_checks(only: Why | None = None) -> Iterator[Decision]:
        """Passes each check that is due, so that a policy with one more check breaks no case.

        A check that runs again on the same files goes as it did before.
        """
        while isinstance(order, RunCheck) and only in (None, order.why):
            same = order.why == "again" and results.get(order.command)
            yield from answer(same or Move(check="passed"))

    yield from send({"type": "session.opened", "env": case.env})
    for move in unrolled(case.events):
        if move.form == "check":
            yield from pass_checks(only="frame")
            yield from answer(move)
        else:
            yield from pass_checks()
            for fields in world.events(move):
                yield from send(fields)
    yield from pass_checks()
