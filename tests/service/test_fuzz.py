"""Random and mutated events. The seeds are fixed, so that a failure can be had again."""

import json
import random
from typing import get_args

import pytest
from pydantic_core import to_jsonable_python

from stackd.core.engine import step
from stackd.events.inbound import EVENT, Event
from stackd.service import intake
from stackd.session.project import Project
from stackd.store import rows
from stackd.store.history import History
from stackd.tools.catalog import TOOLS, parameters
from tests.support.daemon import Connection

SCHEMA = EVENT.json_schema()["$defs"]
ARGUMENTS = {name: parameters(name) for name in TOOLS}
TYPES = [kind.__name__ for kind in get_args(Event)]
COMMON = ["ToolCalled"] * 12 + ["StepFinished"] * 6 + ["TurnEnded"] * 5 + ["UserMessage"] * 2
SESSIONS = ["a", "a", "a", "b", "a/b", "*"]
WORDS = [
    *("", " ", "a", "b", "m1", "m2", "Parse", "true", "make test", "pause", "auto", "go on"),
    *("Done.", "Postgres or SQLite?", "stop for today", "subagent", "tests/test_a.py", "../.."),
    *("\x00\x1b[2J", "<a>&]]>", "😀é\u202e", "{0} %s", "(", "x'; DROP TABLE events", "ab " * 3000),
]
NUMBERS = [0, 1, 2, 3, 100, 429, 10**6, 2**53]
JUNK = [None, True, -1, 1e308, 10**30, [], {}, [[]], {"": {}}, *WORDS]
ANSWERS = {"check": "CheckFinished", "permit": "PermitAnswered", "wait": "WaitFinished"}


class Events:
    def __init__(self, seed, project):
        self.random = random.Random(seed)
        self.project = project
        self.frames = ["none"]
        self.pending = None

    def value(self, schema, name=""):
        pick = self.random.choice
        if "$ref" in schema:
            return self.value(SCHEMA[schema["$ref"].rpartition("/")[2]])
        if "anyOf" in schema:
            return self.value(pick(schema["anyOf"]), name)
        if "const" in schema or "enum" in schema:
            return pick(schema.get("enum") or [schema["const"]])
        match schema.get("type"):
            case "object":
                return {
                    key: self.value(part, key)
                    for key, part in schema.get("properties", {}).items()
                    if key in ("type", *schema.get("required", ())) or self.random.random() < 0.3
                }
            case "array":
                return [self.value(schema["items"]) for _ in range(pick([0, 1, 3]))]
            case "string" if name.endswith("ID"):
                return pick(self.frames)
            case "string" if name == "lease":
                return pick(["", "a", "b"])
            case "string":
                return pick(WORDS[2:12] if "pattern" in schema else WORDS)
            case "integer" | "number":
                return min(pick(NUMBERS), int(schema.get("maximum", 2**53)))
            case "boolean":
                return self.random.random() < 0.4
        return None

    def valid(self):
        pick = self.random.choice
        if self.pending and self.random.random() < 0.8:
            (session, order), self.pending = self.pending, None
            event = self.value(SCHEMA[ANSWERS[order["do"]]])
            event |= {"session": session} | {
                k: order[k] for k in ("ref", "command") if order.get(k)
            }
        else:
            event = self.value(SCHEMA[pick(TYPES + COMMON)]) | {"session": pick(SESSIONS)}
        if event["type"] == "tool.called":
            tool = pick([*TOOLS, *[name for name in TOOLS if "_frame_" in name] * 2])
            event |= {"name": tool, "args": self.value(ARGUMENTS[tool])}
        elif event["type"] == "session.opened":
            env = {"STACK_AUTONOMY_LEVEL": "auto", pick(["STACK_CHECK", "STACK_X"]): pick(WORDS)}
            event |= {"env": env, "parent": pick([None, None, *SESSIONS])}
        elif event["type"] == "turn.ended":
            event["turn"] = str(self.random.random())
        elif event["type"] == "frames.imported":
            event["frames"] = [
                {"sessionID": name, "parentSessionID": pick(["x", "y", *self.frames])}
                | {"status": pick(["planned", "in_progress"]), "title": pick(WORDS)}
                for name in ("x", "y")
            ]
        if self.random.random() < 0.9:
            event |= {"late": False, "expires": None, "at": 0}
        return event | {"id": str(self.random.random()), "project": self.project}

    def mutated(self):
        event = self.valid()
        inner = event.get("args") or event
        inner[self.random.choice(list(inner))] = self.random.choice(JUNK)
        return event

    def damaged(self):
        data = bytearray(json.dumps(self.valid() | {"project": "damaged"}).encode())
        place = self.random.randrange(len(data))
        data[place : place + self.random.choice([1, 9])] = self.random.randbytes(1).strip(b"/")
        return bytes(data)

    def note(self, event, reply):
        if reply.get("order") and "ref" in reply["order"]:
            self.pending = (event["session"], reply["order"])


def run(local, seed, count):
    events, taken = Events(seed, local.path), 0
    for _ in range(count):
        event = events.valid() if events.random.random() < 0.85 else events.mutated()
        if not str(event["project"]).startswith(local.path):
            event["project"] = "other"
        try:
            reply = local.supervisor.handle(intake.parse(json.dumps(event).encode()))
        except intake.Refused:
            continue
        taken += 1
        events.note(event, to_jsonable_python(reply))
        stored = local.supervisor.projects.get(local.path)
        events.frames = ["none", *[frame.id for frame in stored.tree][-6:]]
    return taken


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_events_makes_the_core_raise_or_memory_differ_from_disk(local, seed, caplog):
    assert run(local, seed, 400) > 320
    assert not [record for record in caplog.records if record.exc_info], caplog.text
    live = local.supervisor.projects.get(local.path)
    local.restart()
    stored = local.supervisor.projects.get(local.path).project
    # The same events on a tree that is all in memory, as in a replay.
    replayed, history = Project(local.path), History(local.sql)
    replies = local.sql.execute(
        "SELECT reply FROM events JOIN projects ON projects.id = project"
        " WHERE path = ? ORDER BY seq",
        (local.path,),
    ).fetchall()
    rules = local.supervisor.policies.of(local.path).rules
    for (event, _), (kept,) in zip(history.events(local.path), replies, strict=True):
        again, first = step(replayed, event, rules), rows.reply(kept)
        assert (again.text, again.order, again.view) == (first.text, first.order, first.view)
    assert list(stored.tree) == list(replayed.tree)
    for name, session in live.sessions.loaded.items():
        assert stored.sessions[name].model_dump_json() == session.model_dump_json()


def test_no_bytes_give_a_5xx_or_a_hang(daemon):
    events, connection, statuses = Events(0, "fuzzed"), Connection(daemon.socket), set()
    for _ in range(400):
        for body in (events.valid(), events.mutated(), events.damaged()):
            path = events.random.choice(["/v1/events"] * 5 + ["/v1/events?dry=1"])
            statuses.add(connection.ask("POST", path, body)[0])
    connection.close()
    assert statuses == {200, 400}
    assert daemon.request("GET", "/v1/sessions")
    assert "Traceback" not in daemon.log
