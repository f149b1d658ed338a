"""What the plugin's sessions send to a real daemon, in cases that a host cannot be led into."""

import json

import pytest

from tests.support.daemon import Daemon

POLICY = """
[autonomy]
level = "auto"
[checks]
commands = ["echo >> .git/runs; ! mv .git/hang .git/hanging || sleep 600; test -f made"]
"""
SESSIONS = """
    const sessions = new Map()
    const outbox = new Outbox(new Link({ command: ["false"] }, host), root)
    const workspace = new Workspace(REAL, host)
    const shared = { host, outbox, workspace, find: (id) => sessions.get(id) }
    const open = (id, more) => {
      const opened = { type: "session.opened", can: ["baseline"], ...more }
      return sessions.set(id, new Session(id, opened, shared)).get(id)
    }
    const writing = () => ({ tool: "write", input: "{}" })
    const top = open("top", { fork_of: "origin" })
    await top.userMessage("Make it")
    const child = open("child", { parent: "top" })
    await outbox.flush()
"""


@pytest.fixture
def daemon(ts, tmp_path):
    with Daemon(tmp_path, policy=POLICY) as daemon:
        yield daemon


def events(daemon):
    lines = map(json.loads, daemon.stackd("export").stdout.splitlines())
    return [line for line in lines if "session" in line and "type" in line]


def test_a_subagents_writes_wait_for_one_run_of_the_top_sessions_checks(ts, daemon):
    [notice] = ts(f"""{SESSIONS}
        await Promise.all([child.beforeTool(writing), child.beforeTool(writing)])
        await top.beforeTool(writing)
        return shown
    """)
    assert notice.startswith("Running the check before any change")
    sent = [(event["session"], event["type"]) for event in events(daemon)]
    assert sent[3:] == [("top", "work.starting"), ("top", "check.finished")]


def test_an_aborted_run_at_the_start_is_not_asked_for_again(ts, daemon):
    (ts.project / ".git/hang").touch()
    ts(f"""{SESSIONS}
        const held = top.beforeTool(writing)
        await until(() => fs.existsSync(".git/hanging"))
        await top.interrupt()
        await held
        await top.beforeRequest("m", () => [])
        await top.beforeTool(writing)
        return null
    """)
    assert [event["type"] for event in events(daemon)].count("work.starting") == 1


@pytest.mark.parametrize(("text", "runs"), [("Use tabs", 2), ("Stop.", 1)])
def test_a_message_starts_the_run_over_unless_it_says_to_stop(ts, daemon, text, runs):
    (ts.project / ".git/hang").touch()
    runs_before_each_write = ts(f"""{SESSIONS}
        const runs = () => fs.readFileSync(".git/runs", "utf8").length
        const held = [top, child].map((session) => session.beforeTool(writing).then(runs))
        await until(() => fs.existsSync(".git/hanging"))
        await top.userMessage("{text}")
        return Promise.all(held)
    """)
    assert runs_before_each_write == [runs, runs]


def test_a_turns_end_is_heard_before_a_message_that_comes_while_its_files_are_saved(ts, daemon):
    ts(f"""{SESSIONS}
        const saving = open("saving", {{ can: ["baseline", "checkpoints"] }})
        await saving.userMessage("Make it")
        await outbox.flush()
        await saving.beforeTool(writing)
        const ended = saving.turnEnded({{ turn: "t", finish: "aborted" }})
        await saving.userMessage("Go on")
        await ended
        await outbox.flush()
        return null
    """)
    assert [event["type"] for event in events(daemon)][-2:] == ["turn.ended", "user.message"]


def test_lost_sessions_are_opened_again_ahead_of_the_queue_and_the_caller_first(ts, daemon):
    ts(f"""{SESSIONS}
        const unix = fs.readFileSync("../.local/state/stackd/socket-path", "utf8")
        const body = JSON.stringify({{ project: root }})
        await fetch("http://localhost/v1/forget", {{ unix, method: "POST", body }})
        child.tell({{ type: "model.finished" }})
        top.tell({{ type: "todos.updated", todos: [] }})
        await outbox.flush()
        return null
    """)
    sent = events(daemon)
    assert [(event["session"], event["type"]) for event in sent] == [
        ("child", "model.finished"),
        ("top", "session.opened"),
        ("child", "session.opened"),
        ("top", "todos.updated"),
    ]
    assert all(event["follows"] and not event.get("fork_of") for event in sent)
