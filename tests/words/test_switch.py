import json
import os
from pathlib import Path

import pytest

from stackd.assets import ASSETS
from stackd.config.models import reader
from stackd.lab.training import data
from stackd.policy.model import Policy
from stackd.words.reader import SWITCH_SCORE

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
LABELS = ASSETS / "models" / "task_switch.labels.jsonl"
score = reader(Policy())[0].switch

# `stack_should_push` may be called before the agent has said anything.
with_and_without_a_reply = pytest.mark.parametrize(
    "reply", ["", "Tokens are now issued at login and checked by the middleware."]
)


@with_and_without_a_reply
@pytest.mark.parametrize(
    "message",
    [
        "Now write a haiku about cats",
        "Set up a Terraform module for S3",
        "Upgrade the project to Python 3.13",
        "Refactor the payment service",
        "Build a Grafana dashboard",
        "Optimize image loading on the homepage",
    ],
)
def test_a_short_unrelated_order_is_a_switch(reply, message):
    assert score("Add JWT auth", reply, message) >= SWITCH_SCORE


@with_and_without_a_reply
@pytest.mark.parametrize(
    "message",
    [
        "Fix the failing test",
        "It crashes with a KeyError on startup",
        "Commit and push",
        "Please write a commit message",
        "Address the review comments",
        "Now add tests",
        "Now implement step 3 of the plan",
        "Continue with the remaining items",
        "Configure JWT expiry times",
    ],
)
def test_fixes_commits_and_planned_steps_are_the_same_task(reply, message):
    assert score("Add JWT auth", reply, message) < SWITCH_SCORE


def test_the_labels_hold_no_text():
    rows = [json.loads(line) for line in LABELS.read_bytes().splitlines()]
    assert {tuple(row) for row in rows} == {("id", "switch")}


@pytest.mark.skipif(not SHARED.is_dir() and not os.environ.get("CI"), reason="needs the real stops")
def test_few_real_follow_ups_are_flagged_among_messages_never_trained_on():
    stops = data.read([SHARED / "stops.jsonl.gz", LABELS])

    def flagged(label):
        own = [score(*stop.exchange) >= SWITCH_SCORE for stop in stops if stop.switch is label]
        return sum(own) / len(own)

    assert flagged(False) < 0.13
    assert flagged(True) > 0.33
