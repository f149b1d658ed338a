"""The adapter's server and a real daemon, with hooks and transcripts as Codex's window has them."""

import json
import subprocess

import pytest

from stackd.host.codex import wiring
from stackd.store.history import History
from tests.support.codex import events
from tests.support.host import Host, wait_for

POLICY = "limits.tokens = 1000\nwaiting.background_seconds = 1"


class Window:
    def __init__(self, host, *parent, env=None):
        server = wiring.server()
        command = [*parent, server["command"], *server["args"]]
        self.host, self.process = host, host.spawn(*command, stdin=subprocess.PIPE, env=env)
        self._request("initialize", {"clientInfo": {"version": "0.177.3"}})
        self._request("tools/list", {})

    def begin(self, thread, prompt, sandbox="workspace-write", **started):
        self.thread, self.transcript = thread, self.host.root / f"{thread}.jsonl"
        self.write("event_msg", type="task_started", turn_id="t", **started)
        self.write("turn_context", sandbox_policy={"type": sandbox}, approval_policy="never")
        return self.hook("UserPromptSubmit", prompt=prompt)

    def write(self, kind, **payload):
        with self.transcript.open("a") as file:
            print(json.dumps({"type": kind, "payload": payload}), file=file)

    def hook(self, event, **fields):
        fields |= {"hook_event_name": event, "session_id": self.thread, "origin": "user"}
        fields |= {"cwd": str(self.host.project), "transcript_path": str(self.transcript)}
        call = {"name": "hook", "arguments": fields, "_meta": {"threadId": self.thread}}
        return json.loads(self._request("tools/call", call)["content"][0]["text"])

    def _request(self, method, params):
        request = {"id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]


@pytest.fixture(scope="module")
def window():
    with Host("codex", install=False, policy=POLICY) as host:
        yield Window(host)


def reason(window):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(window.host.database.parents[1]))
        with History.open() as history:
            return history.latest_decisions(str(window.host.project), window.thread, 1)[0].reason


@pytest.mark.parametrize(
    ("thread", "how", "expected"),
    [
        ("usual", {}, "check_failed"),
        ("plan", {"collaboration_mode_kind": "plan"}, "read_only"),
        ("sandbox", {"sandbox": "read-only"}, "read_only"),
        ("goal", {"turn_attribution": {"turn_trigger": "goal"}}, "rival_loop"),
    ],
)
def test_a_plan_a_read_only_sandbox_and_a_goal_are_not_continued(window, thread, how, expected):
    window.begin(thread, "stackd: Mend it --check false", **how)
    answer = window.hook("Stop", last_assistant_message="Done.")
    assert (answer.get("decision") == "block") == (thread == "usual")
    assert reason(window) == expected


def test_a_providers_error_is_seen_without_a_hook(window):
    window.begin("error", "Mend it")
    window.write("event_msg", type="task_complete", error={"message": "429 Too Many Requests"})
    wait_for(lambda: any(e["session"] == "error" for e in events(window.host, "turn.ended")))
    assert reason(window) == "provider_error"


def test_a_command_that_ends_after_its_turn_leaves_the_outcome(window):
    window.begin("late", "Hi")
    window.hook("Stop", last_assistant_message="Hello.")
    item = {"type": "CommandExecution", "id": "c", "command": ["serve"], "exit_code": 143}
    window.write("event_msg", type="item_completed", item=item)
    window.hook("UserPromptSubmit", prompt="stackd: status")
    assert "late" not in [step["session"] for step in events(window.host, "step.finished")]


def test_a_server_in_the_background_is_waited_for_once(window):
    window.begin("server", "stackd: Mend it --check false")
    running = {"sessions": {"7": {"status": "Running"}}}
    window.write("world_state", state={"command_sessions": running})
    for _ in range(2):
        assert window.hook("Stop", last_assistant_message="Done.")["decision"] == "block"
    stops = [stop for stop in events(window.host, "turn.ended") if stop["session"] == "server"]
    assert [stop.get("background") for stop in stops] == [1, None]


def test_past_a_limit_the_agent_is_told_to_stop_and_its_tools_are_denied(window):
    window.begin("limit", "Mend it")
    window.write("token_usage_record", usage={"input_tokens": 2000, "output_tokens": 1})
    call = {"tool_name": "view_image", "tool_input": {}, "tool_use_id": "c"}
    told = window.hook("PostToolUse", **call)["hookSpecificOutput"]
    assert "Call no more tools" in told["additionalContext"]
    assert window.hook("PreToolUse", **call)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert reason(window) == "limit"


def test_a_transcript_in_an_unknown_form_costs_only_the_count(window):
    window.begin("unknown", "stackd: Mend it --check false")
    window.write("token_usage_record", usage="many")
    window.write("event_msg", type="item_completed", item=[])
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c"}
    assert "tokens are not counted" in window.hook("PostToolUse", **call)["systemMessage"]
    assert window.hook("Stop", last_assistant_message="Done.")["decision"] == "block"
    assert events(window.host, "step.finished")[-1]["input"] == "make"


def test_the_help_names_the_form_that_the_window_passes_on(window):
    answer = window.begin("help", "stackd: help")
    assert answer["decision"] == "block"
    assert "stackd: TASK --check" in answer["reason"] and "/stack" not in answer["reason"]


def test_the_shared_server_does_not_give_one_windows_check_to_all(window):
    parent = ("sh", "-c", '"$@"; exit', "--managed-daemon")
    shared = Window(window.host, *parent, env={"STACK_CHECK": "false"})
    assert "STACK_CHECK is ignored" in shared.begin("shared", "Hi")["systemMessage"]
    assert "decision" not in shared.hook("Stop", last_assistant_message="Hello.")


def test_a_question_or_a_permission_prompt_needs_you_until_its_call_ends(window):
    def shown():
        [latest, *_] = window.host.json("status")["sessions"]
        return latest["state"], latest["question"]

    window.begin("asking", "Paint it")
    asked = {"id": "c", "question": "Which?", "options": [{"label": "Red", "description": "Warm"}]}
    call = {"tool_name": "request_user_input", "tool_input": {"questions": [asked]}}
    window.hook("PreToolUse", **call)
    wait_for(lambda: shown() == ("needs_you", "Which?\n- Red: Warm"))
    window.hook("PostToolUse", **call)
    assert shown() == ("working", None)

    window.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "rm -r build"})
    wait_for(lambda: shown() == ("needs_you", "Allow Bash: rm -r build"))
    # No hook follows a refusal, but the transcript shows that the reply's calls are over.
    window.write("event_msg", type="token_count")
    window.hook("PreToolUse", tool_name="view_image", tool_input={})
    wait_for(lambda: shown() == ("working", None))
