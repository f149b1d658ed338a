"""Requests only grow at the end, so that the provider's cache holds."""

import pytest

from stackd.tools.catalog import SYSTEM_TEXT
from tests.support.frames import MODELS, thirty_steps
from tests.support.wire import cache_breaks, unpaired
from tests.support.work import actions, write

WIRES = ["openai", "anthropic"]


def check_requests(requests):
    assert cache_breaks(requests) == []
    ours = [text for text in requests[-1].said if "[stackd]" in text]
    for words, times in {"continuation.": 3, "advice": 1, "Where the work stands": 1}.items():
        assert sum(words in text for text in ours) >= times
    for request in requests:
        assert not unpaired(request)
        # Some servers take only one system message.
        (system,) = request.system
        assert system.count(SYSTEM_TEXT) == 1
    # The advice came after the third failure, as a message of its own.
    assert requests[10].results[-1] == "broken 2\n"
    assert requests[10].entries[-1][0] == "user"
    assert requests[10].said[-1].startswith("[stackd] Automatic advice")
    assert not any("[stackd]" in result for result in requests[-1].results)


@pytest.mark.parametrize("wire", WIRES)
def test_each_request_starts_with_the_one_before_under_serve(case, wire):
    session, script = case.start(
        [*thirty_steps(), write("db"), "Which port should it use?"], model=MODELS[wire]
    )
    session.outcome()
    session.send("SQLite", model=MODELS[wire])
    session.outcome(2)

    assert actions(session.decisions()) == [*["continue"] * 3, "needs_you", "needs_you"]
    assert [request.wire for request in script.requests] == [wire] * 32
    check_requests(script.requests)


@pytest.mark.long
@pytest.mark.parametrize("wire", WIRES)
def test_each_request_starts_with_the_one_before_under_plain_run(make_host, wire):
    host = make_host(wire=wire)
    script = host.model.script([*thirty_steps(), write("db"), "Which port should it use?"])
    host.run("Build the converter")
    host.stackd("stop")
    host.run("--continue", "SQLite")

    assert actions(host.decisions()) == [*["continue"] * 3, "needs_you", "needs_you"]
    assert len(script.requests) == 32
    check_requests(script.requests)
