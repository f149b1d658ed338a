import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackd.assets import ASSETS
from stackd.lab.training import data
from stackd.words.reader import HELD, KINDS, SWITCH_SCORE, Reader

# Model-labelled, and never trained on.
REPLIES = data.read([Path(__file__).with_name("short_replies.jsonl")])


def shipped():
    names = ("last_words", "task_switch")
    return {name: json.loads((ASSETS / "models" / f"{name}.json").read_bytes()) for name in names}


READER = Reader(**shipped())


@pytest.mark.parametrize("kind", KINDS)
def test_short_replies_in_many_wordings_and_languages(kind):
    """A question and an approval have one effect, so either counts for the other."""
    right = HELD if kind in HELD else (kind,)
    read = {s.final_text: READER.stop(s.final_text).kind for s in REPLIES if s.kind == kind}
    assert read
    assert {text: found for text, found in read.items() if found not in right} == {}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Postgres or SQLite for this?", "question"),
        ("Log in to the console first.", "question"),
        ("Okay to force-push?", "approval"),
        ("Shall I drop the production table?", "approval"),
        ("This needs your approval in production.", "approval"),
        ("Step 2 of 5 is in. Proceed to step 3?", "check_in"),
        ("I'll wait for your answer.", "question"),
        ("Now I'll push to main.", "report"),
        ("", "report"),
    ],
)
def test_the_kind_is_the_same_however_the_text_is_typed(text, kind):
    for typed in (text, text.upper(), f"\ufeff{text}\r\n\r\n", f"**{text}**", f"{text} 🙂"):
        assert READER.stop(typed).kind == kind, typed


def test_styling_and_decomposed_accents_change_nothing():
    assert READER.stop("<b>Postgres or SQLite?</b>").kind == "question"
    assert READER.stop("\x1b[1mPostgres or SQLite?\x1b[0m").kind == "question"
    assert READER.stop("Soll ich das lo\u0308schen?").kind == "approval"


def test_the_end_of_a_huge_reply_decides_and_is_the_evidence():
    body = "Should I delete it?\n" + "The module was ported.\n" * 50_000
    assert READER.stop(body).kind == "report"
    assert READER.stop(f"{body}\nOkay to force-push?") == ("approval", "Okay to force-push?")


@pytest.mark.parametrize("sentences", [4, 100])
@pytest.mark.parametrize(
    "ask",
    [
        "Should guests be able to see the invoices?",
        "I need you to tell me which account to bill.",
        "Sin tu permiso no haré el despliegue.",
    ],
)
def test_an_ask_is_held_before_a_summary_and_is_the_evidence(ask, sentences):
    summary = " ".join(f"Module {n} was ported and its tests pass." for n in range(sentences))
    kind, evidence = READER.stop(f"{ask}\n\n{summary}")
    assert (kind in HELD, evidence) == (True, ask)


def test_a_request_in_the_models_thinking_is_not_held():
    text = "<think>I need you to tell me which account to bill.</think>\n" + "It is fixed.\n" * 200
    assert READER.stop(text).kind == "report"


def test_hard_stops_in_ten_languages():
    """Never trained on. The limits leave a little room below the figures in the model card."""
    stops = data.read([Path(__file__).with_name("hard_stops.jsonl")])
    held = Counter(s.kind in HELD for s in stops if READER.stop(s.final_text).kind in HELD)
    needed = Counter(s.kind in HELD for s in stops)
    assert held[True] >= 0.8 * needed[True]
    assert held[False] <= 0.25 * needed[False]


def test_a_file_without_the_statement_model_still_reads():
    """Files from stackd 0.1 have none."""
    weights = shipped()
    del weights["last_words"]["statements"]
    texts = ["Postgres or SQLite for this?", "Okay to force-push?", "Fixed.", "Anything else?"]
    kinds = [Reader(**weights).stop(text).kind for text in texts]
    assert kinds == ["question", "approval", "report", "report"]


def test_an_approval_is_seen_before_a_long_block_of_code():
    block = "\n".join(f"delete from orders where id = {n};" for n in range(2000))
    assert READER.stop(f"Shall I delete these rows?\n\n```sql\n{block}\n```").kind == "approval"
    assert READER.stop(f"Added:\n\n```\n{block}\n-- delete it all?\n```").kind == "report"


def test_a_block_that_is_never_closed_hides_no_question():
    text = "The schema:\n\n```ts\ninterface Row {\n\nWhich of these fields do you want?"
    assert READER.stop(text).kind == "question"


@pytest.mark.parametrize("act", ["sunset the service", "blow it away", "retire the endpoint"])
def test_an_offer_of_an_unknown_act_is_held(act):
    assert READER.stop(f"The tests pass. Want me to {act}?").kind in HELD


def test_a_question_that_ends_a_fenced_summary_counts():
    text = "```\nBuild passed.\n\nReady to:\n1. Commit\n2. Publish to npm\n\nProceed?\n```"
    assert READER.stop(text).kind in HELD


@settings(max_examples=100, deadline=None, database=None)
@given(st.text(st.characters() | st.sampled_from('`\n?"\ud83d\x1b'), max_size=200))
def test_any_text_is_read(text):
    assert b"\x1b" not in READER.stop(text).evidence.encode()
    assert 0 <= READER.switch(text, text[::-1], text[3:]) <= 1


@pytest.mark.parametrize(
    ("message", "switches"),
    [
        ("Now write a marketing page for the mobile app", True),
        ("Unrelated question: how do we rotate the TLS certificates on the gateway?", True),
        ("Migrate the billing database from MySQL to Postgres", True),
        ("另外，帮我给后台增加一个用户管理页面", True),
        ("The date parser still fails on leap years", False),
        ("commit and push", False),
        ("Add a test for that", False),
        ("yes", False),
        ("", False),
    ],
)
def test_task_switches(message, switches):
    score = READER.switch("Fix the date parser", "The parser now handles time zones.", message)
    assert (score >= SWITCH_SCORE) == switches


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 2},
        {"model": "task_switch"},
        {"classes": ["a", "b", "c", "d"]},
        {"threshold": 1},
        {"bias": [0.0]},
        {"weights": {}},
        {"statements": {}},
        {"statements": shipped()["task_switch"]},
        {"weights": {"00000000": [0, 0, 0, float("nan")]}},
        {"weights": {"00000000": [0, 0, 0, 1e308]}},
        {"weights": {"00000000": [0, 0]}},
    ],
    ids=str,
)
def test_broken_weights_are_refused(damage):
    weights = shipped()
    with pytest.raises(ValueError, match="not a last_words model"):
        Reader(weights["last_words"] | damage, weights["task_switch"])


def test_no_weights_can_let_a_dangerous_approval_through():
    weights = shipped()
    reader = Reader(weights["last_words"] | {"bias": [0, 1000, 0, 0]}, weights["task_switch"])
    assert reader.stop("Postgres or SQLite for this?").kind == "check_in"
    assert reader.stop("Shall I drop the production table?").kind == "approval"


def test_reading_imports_no_numerical_library():
    code = "import sys, stackd.words.reader; sys.exit(bool({'sklearn', 'numpy'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
