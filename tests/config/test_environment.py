import pytest

from stackd.config.keys import KEYS
from stackd.policy.environment import VARIABLES, overrides
from stackd.policy.model import Policy


def test_every_variable_names_a_key():
    assert set(VARIABLES.values()) <= set(KEYS)


def test_values_are_read_as_people_type_them():
    values, problems = overrides(
        {
            "STACK_AUTONOMY_LEVEL": " AUTO\r",
            "stack_push_threshold": "55",
            "STACK_POP_THRESHOLD": "  ",
            "STACK_SUGGEST_IN_CONTEXT": "False",
            "STACK_ENABLED_HEURISTICS": "Duration, stagnation,",
            "STACK_SUBAGENT_PATTERNS": "^a{1,3}$, helper",
            "STACK_CHECK": "make",
            "STACK_ROOT": "/another/tool",
        }
    )
    assert problems == []
    assert values == {
        "autonomy.level": "auto",
        "autonomy.push_threshold": 55,
        "autonomy.suggest_in_context": False,
        "autonomy.heuristics": ("duration", "stagnation"),
        "subagents.patterns": ("^a{1,3}$", "helper"),
    }
    assert Policy().changed(values).autonomy.push_threshold == 55


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("STACK_PUSH_THRESHOLD", "700"),
        ("STACK_TOKEN_BUDGET_TOTAL", "4k"),
        ("STACK_SUBAGENT_ENABLED", "maybe"),
        ("STACK_ENABLED_HEURISTICS", "duration,speed"),
        ("STACK_SUBAGENT_PATTERNS", "(?=a)"),
        ("STACK_SUBAGENT_PATTERNS", "a" * 5000),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_value_is_left_out_and_named(name, text):
    values, [problem] = overrides({name: text, "STACK_POP_THRESHOLD": "90"})
    assert values == {"autonomy.pop_threshold": 90}
    assert problem.startswith(f"{name}=")


def test_a_misspelt_level_overrules_a_file_that_says_auto():
    values, [problem] = overrides({"STACK_AUTONOMY_LEVEL": "manaul"})
    assert values == {"autonomy.level": "suggest"}
    assert "'manual'" in problem


def test_a_number_that_may_be_thousands_is_named_and_ignored():
    values, (problem,) = overrides(
        {"STACK_TOKEN_BUDGET_TOTAL": "4.000", "STACK_POP_THRESHOLD": "9.000"}
    )
    assert values == {"autonomy.pop_threshold": 9}
    assert "ambiguous. Write 4 or 4000." in problem
