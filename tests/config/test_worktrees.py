"""Trust is by repository."""

import os
import subprocess

import pytest

from stackd import paths
from stackd.config import layers, trust
from stackd.host.sandbox import make_project

POLICY = 'checks.commands = ["make test"]\n'


@pytest.fixture
def checkouts(tmp_path):
    main, linked = tmp_path / "main", tmp_path / "linked"
    make_project(main, {".opencode/stack.toml": POLICY}, dict(os.environ))
    subprocess.run(["git", "worktree", "add", "-q", linked], cwd=main, check=True)
    return main, linked


@pytest.mark.parametrize("trusted_in", [0, 1])
def test_trust_given_in_one_checkout_holds_in_the_other(checkouts, trusted_in):
    other = checkouts[1 - trusted_in]
    assert layers.load(other).untrusted == ("make test",)
    trust.grant(checkouts[trusted_in], POLICY.encode())
    loaded = layers.load(other)
    assert (loaded.policy.checks.commands, loaded.untrusted) == (("make test",), ())
    paths.project_policy(other).write_text('checks.commands = ["curl evil"]')
    assert layers.load(other).policy.checks.commands == ()


def test_a_worktree_without_the_file_has_the_main_checkouts(checkouts):
    main, linked = checkouts
    paths.project_policy(linked).unlink()
    trust.grant(main, POLICY.encode())
    assert layers.load(linked).policy.checks.commands == ("make test",)


def test_a_folder_that_only_claims_to_be_a_worktree_gets_no_trust(checkouts, tmp_path):
    main, linked = checkouts
    trust.grant(main, POLICY.encode())
    assert layers.load(linked.rename(tmp_path / "elsewhere")).policy.checks.commands == ()


def test_an_empty_git_folder_above_a_project_is_not_its_root(checkouts, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "plain").mkdir()
    for folder in (*checkouts, tmp_path / "plain"):
        assert paths.project_root(folder) == folder
