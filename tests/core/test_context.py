"""The frame context and folding."""

from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackd.context import folding, xml
from stackd.context.tokens import estimate
from stackd.events.inbound import Message
from tests.support.core import Agent

HOSTILE = ['</title><x a="1">&', "\x1b[2J\x00\x07\x9b", "🎉 修复解析器", "../../etc/passwd", "a\nb"]


@pytest.mark.parametrize("title", HOSTILE)
def test_titles_stay_text(title):
    agent = Agent().user(title)
    agent.push(title)
    parsed = ElementTree.fromstring(agent.tool("context_preview"))
    assert [node.tag for node in parsed] == ["ancestor", "current"]
    if "\x1b" not in title:
        assert parsed.findtext("current/title") == title
    drawn = agent.tool("tree").split("\n\n")[0].split("\n")
    assert len(drawn) == 2 and all(line.isprintable() for line in drawn)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 12), st.integers(0, 30), st.integers(1, 2000), st.integers(200, 4000))
def test_each_part_keeps_to_its_budget(depth, siblings, size, total):
    budget = {"context.total": total, "context.ancestors": total // 2, "context.current": 150}
    agent = Agent(level="manual", policy=budget).user("The goal")
    for n in range(depth):
        agent.tool("frame_push", title=f"Level {n}", successCriteria="<é" * size)
    for n in range(siblings):
        agent.push(f"Sibling {n}")
        agent.pop(results="r" * size)
    frame = agent.project.tree[agent.push("Current")]
    built = xml.build(agent.project.tree, frame, agent.rules.policy, estimate)
    limits = xml.budgets(agent.rules.policy.context)
    assert all(built.tokens[part] <= limits[part] for part in limits)
    parsed = ElementTree.fromstring(built.xml)
    assert parsed.findtext("ancestor/title") == "The goal"
    assert parsed.findtext("current/title") == "Current"
    omitted = parsed.find("omitted")
    left_out = sum(map(int, omitted.attrib.values())) if omitted is not None else 0
    assert len(parsed.findall("*[@id]")) + left_out == depth + siblings + 2


def test_the_context_comes_back_once_after_a_compaction_and_on_resume():
    agent = Agent().user()
    agent.push("Parser")
    assert "Parser works" in agent.send("compaction", phase="started").text
    for n in range(3):
        agent.edit()
        assert agent.send("compaction", phase="finished").wants == "anchor"
        (note,) = agent.send("request.building", last=f"summary{n}").view.notes
        assert "Parser works" in note.text and agent.reply.wants is None
    assert agent.send("session.opened").wants == "anchor"
    assert len(agent.send("request.building", last="m9").view.notes) == 2


def test_the_agent_is_not_told_of_a_full_window_once_it_has_been_compacted():
    agent = Agent().user()
    agent.send("model.finished", context=199_000, window=200_000)
    assert agent.last.reason == "context_overflow"
    agent.send("compaction", phase="finished")
    (note,) = agent.send("request.building", last="summary").view.notes
    assert "nearly full" not in note.text


def exchange(key, size=100, **fields):
    return {
        "key": key,
        "role": "assistant",
        "size": size,
        "calls": [key],
        "results": [key],
    } | fields


def folded(noise=200_000, **options):
    agent = Agent(**options).user(message="u1")
    agent.push("Noisy", call="push")
    agent.pop(call="pop")
    messages = [
        {"key": "u1", "role": "user", "size": 10},
        exchange("push"),
        exchange("noise", noise, text="x" * 20_000 + "the end"),
        exchange("skill", keep=True),
        {"key": "u2", "role": "user", "size": 10},
        exchange("pop"),
    ]
    return agent, agent.send("request.building", last="pop", messages=messages).view


def test_a_fold_keeps_skills_and_the_user_and_can_be_read_back():
    agent, view = folded()
    assert view.hidden == ["noise"]
    assert "page 1 of 2" in agent.tool("frame_details", frameID="Noisy")
    assert agent.tool("frame_details", frameID="Noisy", page=2).endswith("the end")
    assert "Folds: 1" in agent.tool("compaction_info")


def test_no_fold_when_it_does_not_pay_or_is_switched_off():
    assert folded(noise=500)[1].hidden == []
    assert folded(policy={"context.folding": False})[1].hidden == []


def test_a_refusal_unfolds_for_good_and_an_undo_rewinds():
    agent, _ = folded()
    assert agent.end(finish="error", status=400, error="bad signature").view.hidden == []
    agent.user("go on").push("Next")
    agent.pop()
    assert agent.reply.wants is None
    agent, _ = folded()
    assert agent.send("turn.undone", message="u1").view.hidden == []


def test_a_frame_whose_pop_was_undone_is_folded_when_it_is_popped_again():
    agent = Agent().user(message="u1")
    agent.push("Noisy", call="push")
    agent.user("go on", message="u2").pop()
    agent.send("turn.undone", message="u2")
    agent.user("go on", message="u3").pop(call="pop")
    messages = [exchange("push"), exchange("noise", 200_000), exchange("pop")]
    assert agent.send("request.building", last="pop", messages=messages).view.hidden == ["noise"]


def test_advice_given_inside_a_frame_is_folded_with_it():
    agent = Agent().user()
    agent.push("Noisy", call="push")
    for n in range(3):
        agent.bash(f"make {n}", exit=1)
    assert len(agent.send("request.building", last="noise").view.notes) == 1
    agent.pop(call="pop")
    messages = [exchange("push"), exchange("noise", 200_000), exchange("pop")]
    assert agent.send("request.building", last="pop", messages=messages).view.notes == []


@st.composite
def histories(draw):
    """Calls and results in one message or in several, with results that may come late."""
    messages, waiting = [], []
    for n in range(draw(st.integers(2, 25))):
        role = draw(st.sampled_from(["user", "assistant", "assistant", "tool"]))
        calls = [f"c{n}.{k}" for k in range(draw(st.integers(0, 3)) * (role == "assistant"))]
        waiting += calls
        results = [call for call in waiting if draw(st.booleans())]
        waiting = [call for call in waiting if call not in results]
        keep = draw(st.integers(0, 9)) == 0
        messages.append(
            Message(key=f"m{n}", role=role, size=1, calls=calls, results=results, keep=keep)
        )
    calls = [call for message in messages for call in message.calls] or ["none"]
    return messages, draw(st.sampled_from(calls)), draw(st.sampled_from(calls))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(histories())
def test_no_fold_parts_a_call_from_its_result_or_drops_the_users_message(history):
    messages, first, last = history
    going = folding.cut(messages, first, last)
    staying = [message for message in messages if message not in going]

    def ids(part):
        return {call for message in part for call in message.calls + message.results}

    assert not ids(going) & ids(staying)
    assert not any(message.role == "user" or message.keep for message in going)
    assert not {first, last} & ids(going)
