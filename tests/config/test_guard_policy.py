"""An untrusted project may only add to what the guard refuses."""

import pytest

from stackd import paths
from stackd.config import layers
from stackd.errors import UserError


def load(tmp_path, user, project):
    for file, text in ((paths.user_policy(), user), (paths.project_policy(tmp_path), project)):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"[guard]\n{text}")
    return layers.load(tmp_path)


USER = 'acts = ["push"]\ncommands = ["make seed"]\nallow = ["git push fork"]'


def test_it_may_refuse_more(tmp_path):
    project = 'acts = ["push", "Deploy"]\ncommands = ["make  wipe"]\nallow = []'
    loaded = load(tmp_path, USER, project)
    assert loaded.policy.guard.model_dump() == {
        "acts": ("push", "deploy"),
        "commands": ("make seed", "make wipe"),
        "allow": (),
    }
    assert not loaded.warnings


def test_it_may_not_refuse_less(tmp_path):
    loaded = load(tmp_path, USER, 'acts = ["deploy"]\ncommands = []\nallow = ["git push"]')
    assert loaded.policy.guard == load(tmp_path, USER, "").policy.guard
    assert "guard.acts, guard.allow" in loaded.warnings[0]


@pytest.mark.parametrize("pattern", [" ", "--force", "make a && make b"])
def test_a_pattern_is_one_command(tmp_path, pattern):
    with pytest.raises(UserError, match=r"guard\.commands"):
        load(tmp_path, f'commands = ["{pattern}"]', "")
