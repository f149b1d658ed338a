"""How the plugin attaches to OpenCode 1, and how it lets go when the daemon fails."""

import json
import os
import signal

from stackd.host.opencode import rehearsal
from stackd.host.scripted import bash, call
from stackd.tools.catalog import SYSTEM_TEXT, TOOLS
from tests.support.host import wait_for
from tests.support.work import EARLY_STOP, actions, finish_todos, todos, write

# Calls the hook where a patched host would: at the loop's end, and before idle is heard.
PATCHED_HOST = """
import { appendFileSync } from "node:fs"
import stackd from "../stackd-plugin/index.ts"

export default {
  id: "patched-host",
  async server(input) {
    const hooks = await stackd.server(input)
    const event = async (happened) => {
      if (happened.event.type !== "session.idle") return hooks.event(happened)
      const { sessionID } = happened.event.properties
      const output = { stop: true }
      await hooks["session.stopping"]({ sessionID }, output)
      appendFileSync(`${process.env.HOME}/answers`, `${JSON.stringify(output)}\\n`)
      await hooks.event(happened)
      if (output.stop) return
      const body = { parts: [{ type: "text", text: output.message }] }
      await input.client.session.promptAsync({ path: { id: sessionID }, body })
    }
    return { ...hooks, event }
  },
}
"""


def test_session_stopping_continues_until_the_check_passes(make_host):
    host = make_host(env={"STACK_CHECK": "cat made"})
    (host.home / ".config/opencode/plugins/stackd.ts").write_text(PATCHED_HOST)
    script = host.model.script(["All done.", write("made"), "Now it is done."])
    session = host.serve().session()
    session.send("Make the file")
    answers = host.home / "answers"
    wait_for(lambda: answers.exists() and answers.read_text().count("\n") == 2)
    failing, passing = map(json.loads, answers.read_text().splitlines())
    assert failing["stop"] is False
    assert "made: No such file" in failing["message"]
    assert passing == {"stop": True}
    assert actions(session.decisions()) == ["continue", "done"]
    assert len(script.requests) == 3
    events = map(json.loads, host.stackd("export").stdout.splitlines())
    assert sum(event.get("type") == "user.message" for event in events) == 1


def test_loaded_twice_it_acts_once(host):
    rehearsal.settle(host.project / ".opencode")
    host.stackd("install", "--offline", "--project")
    script = host.model.script([todos("pending"), EARLY_STOP, *finish_todos()])
    result = host.run("--print-logs", "Make the file")
    assert actions(host.decisions()) == ["continue", "done"]
    assert result.stderr.count("=== STACK PLUGIN INITIALIZED ===") == 1
    assert json.dumps(script.requests[-1].body).count(SYSTEM_TEXT) == 1


def signalling(host, number):
    def step(_request):
        os.kill(host.daemon_pid(), number)
        return bash("echo 0")

    return step


def test_a_killed_daemon_is_started_again_and_misses_nothing(host):
    def once_it_is_back(_request):
        wait_for(host.daemon_pid)
        return write("second")

    kill = signalling(host, signal.SIGKILL)
    host.model.script([todos("pending"), kill, once_it_is_back, EARLY_STOP, *finish_todos()])
    host.run("Make the files")
    decisions = host.decisions()
    assert actions(decisions) == ["continue", "done"]
    assert decisions[0]["step"] == 2


def test_without_any_daemon_the_host_goes_on_with_all_tools(host):
    file = host.home / ".config/opencode/stackd-plugin/manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"command": ["/no/such/stackd"]}))
    script = host.model.script([call("stack_status"), "Finished."])
    result = host.run("--format", "json", "Work")
    assert all(json.loads(line) for line in result.stdout.splitlines())
    assert result.stderr.count("does not answer") == 1
    assert TOOLS.keys() <= set(script.requests[0].tools)
    assert "did not answer" in script.requests[1].results[0]
