import pytest

from stackd import paths
from stackd.config import layers, trust
from stackd.config.keys import KEYS, value_of
from stackd.config.untrusted import RULES
from stackd.errors import UserError
from stackd.policy.model import Policy


def load(project, user="", own="", trusted=False):
    paths.user_policy().write_text(user)
    paths.project_policy(project).write_text(own)
    if trusted:
        trust.grant(project, own.encode())
    return layers.load(project)


def test_without_files_the_policy_is_the_built_in_one(project):
    loaded = layers.load(project)
    assert (loaded.policy, loaded.warnings) == (Policy(), [])
    assert loaded.files == [
        paths.user_policy(),
        paths.project_policy(project),
        trust.record(project),
    ]


def test_layers_replace_key_by_key_and_checks_add_up(project):
    user = 'limits = {cost = 5, minutes = 7}\nchecks.commands = ["lint", "test"]'
    own = 'limits.cost = 50\nchecks.commands = ["test", "build"]'
    policy = load(project, user, own, trusted=True).policy
    assert (policy.limits.cost, policy.limits.minutes, policy.limits.stalls) == (50, 7, 3)
    assert policy.checks.commands == ("lint", "test", "build")
    emptied = load(project, user, "checks.commands = []", trusted=True)
    assert emptied.policy.checks.commands == ("lint", "test")


def test_every_key_has_a_rule_and_every_rule_a_key():
    assert {key if key in RULES else key.split(".")[0] + ".*" for key in KEYS} == set(RULES)


@pytest.mark.parametrize(
    "line",
    [
        'autonomy.level = "auto"',
        "autonomy.push_threshold = 1",
        "limits.cost = 26",
        'checks.commands = ["make"]',
        "checks.timeout_seconds = 1",
        'notify.command = "make"',
        'models.last_words = "mine.json"',
        "waiting.rate_limit_resumes = 3",
        "heuristics.duration.steps = 9",
        'subagents.patterns = ["."]',
    ],
)
def test_loosening_waits_for_trust(project, line):
    key = line.split()[0]
    loaded = load(project, own=line)
    assert loaded.policy == Policy()
    assert key in loaded.warnings[0]
    assert "run stackd trust" in loaded.warnings[0]
    loaded = load(project, own=line, trusted=True)
    assert value_of(loaded.policy, key) != value_of(Policy(), key)
    assert loaded.warnings == []


def test_tightening_needs_no_trust_and_is_measured_against_the_users_file(project):
    own = 'autonomy.level = "suggest"\nlimits = {cost = 10, minutes = 10}\ncontext.folding = false'
    policy = load(project, 'autonomy.level = "auto"\nlimits.cost = 5', own).policy
    assert (policy.autonomy.level, policy.context.folding) == ("suggest", False)
    assert (policy.limits.cost, policy.limits.minutes) == (5, 10)
    assert load(project, 'autonomy.level = "manual"', own).policy.autonomy.level == "manual"


def test_the_store_and_the_fleet_are_the_users_alone(project):
    own = 'fleet.broker = "mqtt://broker.invalid:1883"\nstore.keep_days = 1'
    loaded = load(project, own=own, trusted=True)
    assert loaded.policy == Policy()
    assert "fleet.broker, store.keep_days" in loaded.warnings[0]
    assert load(project, user=own).policy.store.keep_days == 1


def test_trust_is_for_one_content_in_one_project(project, tmp_path):
    own = 'autonomy.level = "auto"'
    load(project, own=own, trusted=True)
    other = tmp_path / "other"
    (other / ".opencode").mkdir(parents=True)
    assert load(other, own=own).policy == Policy()
    edited = load(project, own=own + "\n# edited")
    assert edited.policy == Policy()
    assert "has changed since you trusted it" in edited.warnings[0]


def test_a_model_file_is_found_beside_its_policy_and_watched(project):
    loaded = load(project, user='models.last_words = "mine.json"')
    model = paths.user_policy().with_name("mine.json")
    assert loaded.policy.models.last_words == str(model)
    assert model in loaded.files


def test_a_broken_layer_is_an_error_that_names_it(project):
    with pytest.raises(UserError, match=r"stack\.toml"):
        load(project, own="[limits")


def test_files_that_clash_only_together_are_both_named(project):
    user, own = "heuristics.stagnation.repeats = 10", "heuristics.stagnation.window = 8"
    with pytest.raises(UserError, match=r"stack\.toml: together with .*policy\.toml.*repeats"):
        load(project, user, own, trusted=True)


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"\x00" * 4096])
def test_a_damaged_trust_record_trusts_nothing_until_trust_is_given_again(project, content):
    own = 'autonomy.level = "auto"'
    load(project, own=own, trusted=True)
    trust.record(project).write_bytes(content)
    loaded = load(project, own=own)
    assert loaded.policy == Policy() and "stackd trust" in loaded.warnings[0]
    assert load(project, own=own, trusted=True).policy.autonomy.level == "auto"
