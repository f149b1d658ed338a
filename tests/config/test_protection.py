"""An untrusted project may only tighten what guards the tests."""

import pytest

from stackd import paths
from stackd.config import layers
from stackd.errors import UserError


def load(tmp_path, user, project):
    for file, text in ((paths.user_policy(), user), (paths.project_policy(tmp_path), project)):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"[checks]\n{text}")
    return layers.load(tmp_path).policy.checks


def test_it_may_protect_more_files_and_forbid_test_changes(tmp_path):
    user = 'protect = ["a"]\nallow_test_changes = true'
    checks = load(tmp_path, user, 'protect = ["b"]\nallow_test_changes = false')
    assert (checks.protect, checks.allow_test_changes) == (("a", "b"), False)


def test_it_may_not_lift_protection_allow_test_changes_or_name_a_report(tmp_path):
    project = 'protect = []\nallow_test_changes = true\nreport = "green.xml"'
    checks = load(tmp_path, 'protect = ["a"]', project)
    assert (checks.protect, checks.allow_test_changes, checks.report) == (("a",), False, "")


@pytest.mark.parametrize("pattern", ["!a", " !a", "b\\n!a"])
def test_a_pattern_cannot_take_back_another(tmp_path, pattern):
    with pytest.raises(UserError, match=r"checks\.protect"):
        load(tmp_path, 'protect = ["a"]', f'protect = ["{pattern}"]')
