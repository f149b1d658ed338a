import json
import stat

import pytest

from stackd import __version__, client, paths
from stackd.errors import UserError
from tests.support.daemon import Daemon, wait_for
from tests.support.supervisor import move_home, write

HEAD = '{"id": "e", "project": "bad", "session": "s", '


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("routes")) as running:
        yield running


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "Malformed JSON"),
        (HEAD, 400, "Malformed JSON"),
        ("[1]", 400, "object"),
        (HEAD + '"text": "hi"}', 400, "no type"),
        (HEAD + '"type": "user.massage"}', 400, "Unknown event type 'user.massage'"),
        (HEAD + '"type": "user.message"}', 400, "text: Field required"),
        (HEAD + '"type": "user.message", "text": 5}', 400, "text"),
        (HEAD + '"type": "user.message", "text": "\\ud83d"}', 400, "Malformed JSON"),
        (HEAD + '"type": "user.message", "v": 2}', 400, "version"),
        (HEAD + '"type": "tool.called", "args": ' + "[" * 10_000, 400, "too deeply nested"),
        (HEAD + '"type": "user.message", "text": "' + "a" * 2**23 + '"}', 413, "8 MiB"),
        (HEAD + '"type": "step.finished", "paths": [' + "1," * 10**6 + "1]}", 413, "many values"),
        (HEAD + '"type": "user.message", "text": "' + '\\",' * 10**6, 400, "Malformed JSON"),
        (HEAD + '"type": "user.message", "text": "' + "PASS=a1b2 " * 700_000 + '"}', 413, "secret"),
        (HEAD + '"type": "user.message", "text": "' + "\\u006bey:" * 40_000 + '"}', 413, "secret"),
        (HEAD + '"type": "user.message", "text": "://' + "key:" * 40_000 + '@"}', 413, "secret"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_event_is_refused_with_its_cause_and_changes_nothing(daemon, body, status, cause):
    got, answer = daemon.ask("POST", "/v1/events", body.encode())
    assert got == status and cause in answer["error"]
    with daemon.history() as history:
        assert "bad" not in history.projects()


def test_a_body_of_unstated_length_is_limited_too(daemon):
    status, answer = daemon.ask("POST", "/v1/events", iter([b" " * 2**20] * 9))
    assert status == 413 and "8 MiB" in answer["error"]


def test_a_body_just_under_the_limit_is_taken(daemon):
    body = json.dumps(
        daemon.event("session.opened", "large", title='a "text", ' * 200_000)
    ).encode()
    assert daemon.ask("POST", "/v1/events", body.ljust(2**23))[0] == 200


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/v2/status", 404, "/v1/status"),
        ("GET", "/v1/events", 405, "POST"),
        ("POST", "/v1/events?dry=true", 400, "dry"),
        ("GET", "/v1/sessions?limit=-1", 400, "limit"),
        ("GET", "/v1/tools?project=/a%00", 400, "project"),
        ("POST", "/v1/forget", 400, "Malformed"),
    ],
)
def test_a_bad_request_names_its_cause(daemon, method, path, status, cause):
    got, answer = daemon.ask(method, path)
    assert got == status and cause in answer["error"]


def test_a_dry_event_is_answered_and_not_recorded(daemon):
    event = daemon.event("tool.called", name="stack_status", project="dry")
    assert daemon.request("POST", "/v1/events?dry=1", event)["text"]
    assert daemon.request("GET", "/v1/sessions?project=dry") == []


def test_tools_follow_the_projects_policy(daemon):
    small = daemon.home / "small"
    write(paths.project_policy(small), '[tools]\nprofile = "core"\n')
    daemon.stackd("trust", "--yes", cwd=small)
    assert daemon.request("GET", "/v1/tools") == {"version": __version__, "profile": "full"}
    assert daemon.request("GET", f"/v1/tools?project={small}")["profile"] == "core"


def test_status_shows_problems_and_the_latest_sessions_as_plain_text(daemon):
    write(paths.project_policy(daemon.project), "[limits]\nstals = 1\n")
    daemon.send("user.message", "older", text="Hello", project="odd\x1b[2Jname")
    daemon.send("user.message", "newer", text="Hello")
    status = json.loads(daemon.stackd("status", "--json").stdout)
    assert status["pid"] == daemon.process.pid
    assert [s["session"] for s in status["sessions"]][:2] == ["newer", "older"]
    text = daemon.stackd("status").stdout
    assert "stals" in text and "odd" in text and "\x1b" not in text


def test_the_client_sends_streams_and_reports_refusals(daemon, monkeypatch):
    move_home(monkeypatch, daemon.home)
    lines = client.stream()
    client.send("session.opened", "streamed", "s")
    assert next(lines) == {"project": "streamed", "session": "s", "decisions": []}
    lines.close()
    with pytest.raises(UserError, match="Unknown event type"):
        client.send("nonsense", "streamed", "s")


def test_the_mirror_follows_a_change_without_a_further_event(daemon):
    daemon.call("stack_frame_push", "mirrored", title="Soon seen", successCriteria="Seen")
    state = paths.mirror_dir(daemon.project) / "state.json"
    wait_for(lambda: state.exists() and "Soon seen" in state.read_text())


def test_forget_asks_first_and_then_removes_the_session(daemon):
    daemon.send("user.message", "unwanted", text="Hello")
    assert "--yes" in daemon.stackd("forget", "--session", "unwanted", check=False).stderr
    assert "no session" in daemon.stackd("forget", "--session", "x", "--yes", check=False).stderr
    assert "Forgot 1 session " in daemon.stackd("forget", "--session", "unwanted", "--yes").stdout
    assert "unwanted" not in [s["session"] for s in daemon.request("GET", "/v1/sessions")]


def test_only_the_user_can_reach_the_socket_and_the_state(daemon):
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o600
    for path in (daemon.socket.parent, daemon.state, *daemon.state.iterdir()):
        assert path.stat().st_mode & 0o077 == 0, path
