from stackd.host.scripted import bash, call
from tests.support.frames import activate, context, noise, pop, titles, tree
from tests.support.work import plan, write

# A count at which the host compacts before its next request.
FULL = 199_000


def summaries(case, script):
    asked = [request for request in case.model.side_requests if request.kind == "summary"]
    return [request for request in asked if script.when in request.text]


def test_the_summariser_is_told_the_open_frames_and_the_context_comes_back(case):
    session, script = case.start(
        [
            plan("schema", "queries", "backup"),
            *(activate("schema"), noise("alpha"), pop("Two tables")),
            activate("queries"),
            call("stack_frame_summarize", note="Joins are left"),
            write("queries").but(input_tokens=FULL),
            bash("true"),
            "Postgres or SQLite for this?",
        ]
    )

    assert session.outcome()["outcome"] == "needs_you"
    (asked,) = summaries(case, script)
    told = asked.text.partition("These frames are open")[2]
    assert "in_progress: queries exists" in told and "planned: backup exists" in told
    assert "schema" not in told and "ALPHA" not in asked.text
    compacted, later = script.requests[-2:]
    assert case.model.summary in compacted.text
    given = context(compacted.last)
    assert titles(given, "ancestor") == [script.when]
    assert given.findtext("sibling/results") == "Two tables"
    assert given.findtext("current/checkpoint") == "Joins are left"
    assert given.findtext("current/artifacts") == "queries"
    assert "nearly full" not in compacted.text
    assert later.text.count("Where the work stands") == 1


def test_compactions_without_progress_stop_the_turn_and_nothing_piles_up(case):
    budget = 300
    case.policy(f"[context]\ntotal = {budget}\n")
    long = call("stack_frame_push", title="Migrate", successCriteria="Every row is moved. " * 500)
    session, script = case.start([long, *[bash("true").but(input_tokens=FULL)] * 12])

    ending = session.outcome()
    assert (ending["reason"], ending["outcome"]) == ("compactions", "stuck")
    assert len(summaries(case, script)) == 3
    assert tree(case.host, case.project)["Migrate"]["status"] == "blocked"
    assert len(script.requests) == 4
    for request in script.requests[2:]:
        (note,) = [text for text in request.said if "<stack-context>" in text]
        assert titles(context(note), "current") == ["Migrate"]
        # Without a vocabulary, a token is taken to be two bytes.
        assert len(note[note.index("<stack-context>") :].encode()) <= 2 * budget
