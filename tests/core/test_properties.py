"""What holds whatever a session does."""

from hypothesis import given, settings
from hypothesis import strategies as st

from stackd.core.summary import summarize
from stackd.frames.frame import MOVES
from stackd.frames.tree import Tree
from stackd.session.state import Session
from tests.support.core import Agent

TITLES = st.sampled_from(["A", "B", "C", ""])
ENDINGS = st.sampled_from(["completed", "failed", "blocked"])


def do(method, *args, **fields):
    return st.tuples(st.just(method), st.tuples(*args), st.fixed_dictionaries(fields))


def tool(name, **args):
    return do("tool", st.just(name), **args)


ACTIONS = st.one_of(
    do("push", TITLES, check=st.sampled_from(["", "pass", "fail"])),
    do("plan", TITLES, TITLES),
    do("pop", ENDINGS, frameID=TITLES),
    tool("frame_activate", sessionID=TITLES),
    tool("frame_invalidate", sessionID=TITLES, reason=st.just("no")),
    tool("status"),
    do("edit", st.sampled_from([None, "clean"])),
    do("bash", st.just("make"), st.integers(0, 1)),
    do("todos", x=st.sampled_from(["pending", "completed", "cancelled"])),
    do("user", st.sampled_from(["go on", "stop", "Write a poem"]), message=st.just("m")),
    do("stop", st.sampled_from(["Done.", "Okay to force-push?"])),
    do("stop"),
    do("stop", finish=st.sampled_from(["aborted", "error", "length"])),
    do("send", st.just("steered"), action=st.sampled_from(["pause", "resume"])),
    do("send", st.just("turn.undone"), message=st.sampled_from(["m", None])),
    do("send", st.just("frames.archived")),
)


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(ACTIONS, min_size=10, max_size=50))
def test_the_core_keeps_its_promises(actions):
    agent = Agent(policy={"limits.continuations": 4}).user()
    agent.checks["fail"] = ("failed", "boom")
    tree, sent, interrupted = agent.project.tree, 0, False
    for method, args, fields in actions:
        before = {frame.id: frame.status for frame in tree.frames.values()}
        result = getattr(agent, method)(*args, **fields)
        undone = args[:1] == ("turn.undone",)

        if method == "user":
            sent, interrupted = 0, False
        if method == "stop":
            interrupted |= fields.get("finish") == "aborted"
            if result:
                sent += 1
                assert sent <= 4 and not interrupted and "?" not in "".join(args)
                assert not agent.project.is_paused(agent.state)
        for frame in tree.frames.values():
            was = before.get(frame.id, frame.status)
            if frame.kind == "task" and was != frame.status and not undone:
                assert frame.status in MOVES[was] or frame.history[-2].status in MOVES[was]
            if frame.status == "completed" and frame.kind == "task":
                assert frame.check != "fail" and not any(tree.open_children(frame))

        # What is saved is all that there is.
        assert Session.model_validate_json(agent.state.model_dump_json()) == agent.state
        assert Tree(tree.frames.values()).open_tasks("s1") == tree.open_tasks("s1")
        assert summarize(agent.project, "s1", agent.rules).session == "s1"
