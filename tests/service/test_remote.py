import json
from types import SimpleNamespace

import pytest

from stackd.policy.fleet import Fleet
from stackd.service import remote

OPEN = Fleet(allow_control=True, allow_events=True)


@pytest.mark.parametrize(("size", "taken"), [(0, 200), (400_000, 2)])
def test_a_flood_of_events_is_turned_away_and_keeps_no_pause_out(local, monkeypatch, size, taken):
    clock = SimpleNamespace(monotonic=lambda: 5)
    monkeypatch.setattr(remote, "time", clock)
    door = remote.Remote(local.supervisor)
    event = local.event("model.finished").model_dump_json().encode().ljust(size)
    answers = [json.loads(door.answer(OPEN, "events", event)) for _ in range(taken + 1)]
    assert ["error" in answer for answer in answers] == [False] * taken + [True]
    assert b"error" not in door.answer(OPEN, "control", b'{"action": "pause"}')
    clock.monotonic = lambda: 6
    assert b"error" not in door.answer(OPEN, "events", event)
