import json
import tomllib

import jsonschema
import pytest

from stackd.assets import ASSETS
from stackd.config import policy_file, reference, writing
from stackd.config.keys import KEYS
from stackd.policy.model import Policy


def test_the_generated_files_are_current():
    stale = [p.name for p, text in reference.generated().items() if p.read_text() != text]
    assert not stale, "run python -m stackd.config.reference"


def test_the_default_file_has_every_key_at_its_default_with_its_meaning():
    values = policy_file.values(ASSETS / "policies/default.toml")
    assert set(values) == set(KEYS)
    assert Policy().changed(values) == Policy()
    assert all(field.description for field in KEYS.values())


@pytest.mark.parametrize("name", ["default", "cautious", "unattended"])
def test_the_schema_takes_the_presets(name):
    preset = tomllib.loads((ASSETS / f"policies/{name}.toml").read_text())
    assert jsonschema.Draft202012Validator(json.loads(writing.json_schema())).is_valid(preset)


@pytest.mark.parametrize(
    "line", ["limits.costs = 1", "autonomy.level = 'on'", "heuristics.stagnation.window = 999"]
)
def test_the_schema_refuses_mistakes(line):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(line), json.loads(writing.json_schema()))
