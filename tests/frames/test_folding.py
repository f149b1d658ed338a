import re

import pytest

from stackd.host.scripted import bash, call, error, together
from stackd.host.scripted.wires import signature
from tests.support.frames import MODELS, noise, pop, push, tree
from tests.support.host import wait_for
from tests.support.wire import blocks, cache_breaks, unpaired
from tests.support.work import EARLY_STOP, actions, config_file, todos, write

RESULTS = "The cause is the missing index."


def noisy_frame(word="alpha"):
    return [push(f"Read {word}"), noise(word), pop(RESULTS)]


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_a_fold_among_parallel_calls_parts_none_from_its_result(case, wire):
    session, script = case.start(
        [
            together(noise("before", 1), push("Read the logs")),
            together(noise("alpha"), noise("beta"), call("read", filePath="missing.txt")),
            together(noise("gamma"), call("stack_add_decision", decision="Index it")),
            together(noise("beside", 1), pop(RESULTS)),
            bash("true"),
            "It is found.",
        ],
        model=MODELS[wire],
    )

    assert session.outcome()["outcome"] == "done"
    before, after = script.requests[3:5]
    assert re.findall("BEFORE|ALPHA|BETA|GAMMA|BESIDE", after.text) == (
        ["BEFORE"] * 10 + ["BESIDE"] * 10
    )
    assert "GAMMA" in before.text and RESULTS in str(after.messages)
    assert not any(unpaired(request) for request in script.requests)
    assert cache_breaks(script.requests) == [4]
    assert "ALPHA" in str(session.messages()), "The stored conversation is not touched"


def test_a_folded_history_is_read_back_in_pages(case):
    def details(**more):
        return call("stack_frame_details", frameID="Count", **more)

    numbers = [bash(f"seq -f 'line %06g' {start} {start + 799}") for start in (1, 801)]
    session, script = case.start(
        [push("Count"), *numbers, pop(RESULTS), details(), details(page=2), "It is counted."]
    )

    session.outcome()
    assert "line 000001" not in script.requests[4].text
    first, second = script.requests[-1].results[-2:]
    assert f"Results: {RESULTS}" in first
    read = first.partition("Pass page=2 for the next.\n\n")[2]
    read += second.partition("page 2 of 2.\n\n")[2]
    assert re.findall(r"line (\d{6})", read) == [f"{n:06}" for n in range(1, 1601)]


def test_a_skill_and_the_users_words_stay_when_their_frame_is_folded(case):
    (case.project / ".opencode" / "skills").mkdir(parents=True)
    skill = "---\nname: house\ndescription: The house style\n---\nIndent with three spaces.\n"
    config_file(case.project, "skills/house/SKILL.md", skill)
    session, script = case.start(
        [
            push("Restyle"),
            noise("alpha"),
            call("skill", name="house"),
            noise("beta"),
            "Postgres or SQLite for this?",
            noise("gamma"),
            pop(RESULTS),
            "It is restyled.",
        ]
    )
    session.outcome()
    session.send("SQLite, in one file")

    assert session.outcome(2)["outcome"] == "done"
    folded = script.requests[-1]
    assert not re.search("ALPHA|BETA|GAMMA", folded.text)
    assert "Indent with three spaces." in folded.text
    assert "SQLite, in one file" in folded.said
    assert not unpaired(folded)


def test_signed_reasoning_is_never_altered_and_a_refusal_unfolds(case):
    thinking = [step.but(reasoning=f"Thought {n}") for n, step in enumerate(noisy_frame())]
    refusal = error(400, "`thinking` blocks in the latest assistant message cannot be modified")
    steps = [*thinking, refusal, *noisy_frame("beta"), "It is found."]
    session, script = case.start(steps, model=MODELS["anthropic"])

    assert session.outcome()["outcome"] == "error"
    session.send("Go on", model=MODELS["anthropic"])
    assert session.outcome(2)["outcome"] == "done"

    def thoughts(request):
        found = blocks(request, "thinking")
        assert all(block["signature"] == signature(block["thinking"]) for block in found)
        return [block["thinking"] for block in found]

    folded, unfolded, last = (script.requests[number] for number in (3, 4, -1))
    assert thoughts(folded) == ["Thought 0", "Thought 2"] and "ALPHA" not in folded.text
    assert thoughts(unfolded) == ["Thought 0", "Thought 1", "Thought 2"]
    assert "ALPHA" in last.text and "BETA" in last.text


def test_an_undone_turn_takes_its_todos_frames_and_folds_with_it(case):
    session, script = case.start(
        [
            *(push("Read the logs"), noise("alpha"), "Postgres or SQLite for this?"),
            *(pop(RESULTS), push("Add the index"), todos("pending"), "Which column is it on?"),
            *(write("notes"), EARLY_STOP, pop("Read again."), "It is read."),
        ]
    )
    session.outcome()
    session.send("SQLite")
    session.outcome(2)
    assert "ALPHA" not in script.requests[-1].text

    undone = [m["info"]["id"] for m in session.messages() if m["info"]["role"] == "user"][1]
    session.request("POST", "/revert", {"messageID": undone})
    wait_for(
        lambda: tree(case.host, case.project)["Add the index"]["status"] == "invalidated", "undo"
    )
    session.send("Postgres")

    assert session.outcome(3)["outcome"] == "done"
    assert actions(session.decisions()) == ["needs_you", "needs_you", "continue", "done"]
    rewound, continued, last = (script.requests[number] for number in (7, 9, -1))
    assert "ALPHA" in rewound.text and "Add the index" not in rewound.text
    assert 'Frame: "Read the logs"' in continued.last and "Part 1" not in continued.last
    assert "ALPHA" not in last.text


def test_the_policy_switches_folding_off(case):
    case.policy("[context]\nfolding = false\n")
    session, script = case.start([*noisy_frame(), "It is found."])

    assert session.outcome()["outcome"] == "done"
    assert cache_breaks(script.requests) == []
