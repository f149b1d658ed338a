import json
from pathlib import Path

import pytest

from stackd.lab.recordings import document

TODOS = {"todos": [{"content": "Write it", "status": "pending"}]}


def user(text, **part):
    return {"info": {"role": "user"}, "parts": [{"type": "text", "text": text, **part}]}


def reply(text, *parts, **info):
    info = {"role": "assistant", "finish": "stop", **info}
    return {"info": info, "parts": [{"type": "text", "text": text}, *parts]}


def tool(name, args, **state):
    return {"type": "tool", "tool": name, "state": {"status": "completed", "input": args, **state}}


def calls(*parts):
    return reply("", *parts, finish="tool-calls")


def export(*messages):
    text = json.dumps({"info": {"id": "ses_1"}, "count": 123456, "messages": messages}, indent=1)
    Path("export.json").write_text(text)
    return "export.json"


START = [user("Add a parser"), calls(tool("todowrite", TODOS))]


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        (reply("I looked at it."), "open_todos"),
        (reply("Okay to force-push?"), "approval"),
        (reply("Here is the plan.", agent="plan"), "read_only"),
        (reply("", error={"name": "MessageAbortedError"}), "aborted"),
        (reply("", error={"name": "APIError"}), "provider_error"),
        (calls(tool("bash", {}, status="error", error="The user rejected permission.")), "refused"),
    ],
)
def test_a_turns_end_is_read_as_the_plugin_reads_it(stackd, last, reason):
    assert [d["reason"] for d in stackd.decisions(export(*START, last))] == [reason]


def test_continuations_are_not_the_users_messages(stackd, monkeypatch):
    monkeypatch.setenv("STACK_AUTONOMY_LEVEL", "auto")
    prompted = [reply("I looked."), user("[stackd] Go on.", metadata={"stackd": True})]
    latched = [reply("I looked.", tool("stackd", {}, output="[stackd] Go on."))]
    decided = stackd.decisions(export(*START, *prompted, *latched, *prompted, *latched))
    assert [d["reason"] for d in decided] == ["open_todos"] * 3 + ["stalled"]


def test_frames_replay_without_their_checks(stackd):
    push = tool("stack_frame_push", {"title": "Lexer", "successCriteria": "Ok", "check": "make"})
    decided = stackd.decisions(export(user("Add a parser"), calls(push), reply("I looked.")))
    assert [d["reason"] for d in decided] == ["open_frames"]


def test_steady_edits_are_progress_and_an_undone_edit_is_not(stackd):
    def session(contents):
        test = tool("bash", {"command": "pytest"}, output="ok", metadata={"exit": 0})
        edits = [tool("write", {"filePath": "a.py", "content": text}) for text in contents]
        return export(user("Fix it"), *(calls(edit, test, test) for edit in edits))

    assert stackd.decisions(session("abcdefgh")) == []
    assert stackd.decisions(session("abababab"))[0]["reason"] == "stagnation"


def test_it_is_read_in_pieces_however_it_was_saved(stackd, monkeypatch):
    file = Path(export(*START, reply("Voilà 🙂")))
    expected = stackd.decisions(file)
    monkeypatch.setattr(document, "_CHUNK", 3)
    text = file.read_text()
    for saved in ("\ufeff" + text.replace("\n", "\r\n"), json.dumps(json.loads(text))):
        file.write_bytes(saved.encode())
        assert stackd.decisions(file) == expected != []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"role": "user"', '"role": user', "line 9: not JSON"),
        ('"role": "user"', '"role": 5', "line 7: role"),
        ("\n ]\n}", "", "cut short"),
        ("\n ]\n}", "]}{}", "keep one in each file"),
    ],
)
def test_a_mistake_is_placed(stackd, old, new, message):
    file = Path(export(user("Hello")))
    file.write_text(file.read_text().replace(old, new))
    assert message in stackd("replay", file, status=1)


@pytest.mark.parametrize(
    "message",
    [
        user("[redacted:text:prt_1]"),
        reply("[redacted:text:prt_2]"),
        calls(
            tool("bash", {"redacted": "tool-input:prt_3"}, output="[redacted:tool-output:prt_3]")
        ),
        {"type": "user", "text": "[redacted:text:msg_1]"},
    ],
)
@pytest.mark.parametrize("command", ["replay", "tune"])
def test_a_sanitized_export_is_refused(stackd, command, message):
    assert "without --sanitize" in stackd(command, export(message, reply("Done.")), status=1)


def test_a_mention_of_a_placeholder_is_replayed(stackd):
    last = reply("The log shows [redacted:text:prt_1]. Okay to force-push?")
    assert [d["reason"] for d in stackd.decisions(export(*START, last))] == ["approval"]
