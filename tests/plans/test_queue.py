"""The merge queue, with real git and real checks."""

import subprocess
import sys

import pytest

from stackd.errors import UserError
from stackd.host.plan import imports, recovery
from stackd.host.plan.branch import Branch, default_name
from stackd.host.plan.worktrees import SetupFailed
from stackd.plans import readers
from tests.support.plans import checklist, checkout, files_on, git, titles_on

TWO = checklist(a="", b="")
UNCHECKED = "- [ ] A\n- [ ] B\n  after: none\n"
AS_AGENT = "git -c user.name=agent -c user.email=agent@localhost"


def test_a_task_lands_as_one_commit_with_its_proof_and_the_checkout_stays_as_it_is(queue):
    q = queue(TWO, untracked={"draft.txt": "mine"})
    before = checkout(q.project)
    q.start("a", "b")
    q.work("a", "touch a.txt; mkdir __pycache__; touch __pycache__/a.pyc")
    q.work("b", "touch b.txt")
    assert titles_on(q.project) == ["Make a", "Make b"]
    assert list(files_on(q.project)) == ["a.txt", "b.txt", "plan.md"]
    message = git(q.project, "log", "-1", "--format=%B", "stackd/plan")
    assert "Proof: proven" in message and "`test -f b.txt` failed before, and passes" in message
    assert checkout(q.project) == before


@pytest.mark.parametrize(
    ("plan", "checks"),
    [
        (TWO, ["! test -f a.txt -a -f clash"]),
        (TWO.replace("test -f a.txt", "test -f a.txt -a ! -f clash"), []),
    ],
    ids=["the plan's check", "a landed task's check"],
)
def test_case_70_tasks_that_pass_apart_and_fail_together_do_not_both_land(queue, plan, checks):
    q = queue(plan, checks=checks)
    q.start("a", "b")
    q.work("a", "touch a.txt")
    back = q.work("b", "touch b.txt clash")
    assert (back.stage, titles_on(q.project)) == ("working", ["Make a"])
    assert "-f clash` " in back.message and (q.folder("b") / "a.txt").exists()
    assert q.work("b", "rm clash").stage == "merged"


def test_a_merge_that_stays_red_ends_stuck(queue):
    q = queue(TWO, limits_stalls=2)
    halts = [q.work("a", "echo more >> other.txt").halt for _ in range(3)]
    assert [halt and halt.status for halt in halts] == [None, None, "stuck"]


@pytest.fixture
def conflict(queue):
    q = queue(UNCHECKED, {"list.txt": "start\n"})
    q.start("a", "b")
    q.work("a", "echo a >> list.txt; echo a > a.txt")
    assert "conflicts with tasks that landed meanwhile" in q.work("b", "echo b >> list.txt").message
    return q


@pytest.mark.parametrize("then", ["true", f"git add -A; {AS_AGENT} commit -qm merge"])
def test_case_71_a_conflict_is_started_in_the_worktree_and_both_sides_land(conflict, then):
    assert git(conflict.folder("b"), "diff", "--name-only", "--diff-filter=U") == "list.txt"
    conflict.work("b", f"sed -i.bak '/^[<=>]/d' list.txt; rm list.txt.bak; {then}")
    found = files_on(conflict.project)
    assert (found["list.txt"], "a.txt" in found) == ("start\nb\na", True)
    assert titles_on(conflict.project) == ["A", "B"]


@pytest.mark.parametrize(
    ("work", "told"),
    [
        ("true", "conflict markers"),
        (f"git add -A; {AS_AGENT} commit -qm merge", "conflict markers"),
        ("sed -i.bak '/^[<>]/d' list.txt; rm list.txt.bak", "conflict markers"),
        ("git merge --abort", "conflicts with"),
        ("git checkout -q --ours list.txt", "In list.txt only one side"),
        ("git checkout -q --theirs list.txt", "In list.txt only one side"),
        ("printf 'start\\na\\nb\\n' > list.txt; rm a.txt", "In a.txt only one side"),
    ],
)
def test_case_71_what_is_not_resolved_does_not_land(conflict, work, told):
    assert told in conflict.work("b", work).message
    assert titles_on(conflict.project) == ["A"]


@pytest.mark.parametrize(
    "also",
    [
        f"git add -A; {AS_AGENT} commit -qm wip; echo late >> b.txt",
        f"git checkout -qb mine; git add -A; {AS_AGENT} commit -qm wip; echo late >> b.txt",
        "git checkout -q HEAD~1; echo late >> b.txt",
        "git checkout -q --orphan new; echo late >> b.txt",
        "echo late >> b.txt; rm .git",
        "echo late >> b.txt; echo '- [x] B' > plan.md",
    ],
)
def test_case_75_the_files_land_whatever_the_agent_did_with_git_or_the_plan(queue, also):
    q = queue(UNCHECKED)
    q.work("a", "echo a > a.txt")
    q.work("b", f"echo b > b.txt; {also}")
    assert files_on(q.project) == {"a.txt": "a", "b.txt": "b\nlate", "plan.md": UNCHECKED.strip()}
    assert titles_on(q.project) == ["A", "B"]


def test_removed_hidden_and_retyped_files_land_as_they_are(queue):
    q = queue(UNCHECKED, {"gone": "", "hidden": "old", "was/folder": "", "became": ""})
    q.work(
        "a",
        "rm -r gone was became; echo file > was; mkdir became; echo x > 'became/é \"x\"';"
        "git update-index --assume-unchanged hidden; echo new > hidden",
    )
    names = git(q.project, "ls-tree", "-rz", "--name-only", "stackd/plan").split("\0")[:-1]
    assert names == ['became/é "x"', "hidden", "plan.md", "was"]
    assert git(q.project, "show", "stackd/plan:hidden") == "new"


def test_what_the_agent_adds_by_force_or_calls_venv_is_work_and_an_environment_is_not(queue):
    q = queue(UNCHECKED, {".gitignore": "*.log\n"})
    made = "src/venv/create.py venv/pyvenv.cfg web/node_modules/x.js sample.log other.log"
    q.work("a", f"mkdir -p src/venv venv web/node_modules; touch {made}; git add -f sample.log")
    assert list(files_on(q.project)) == [
        ".gitignore",
        "plan.md",
        "sample.log",
        "src/venv/create.py",
    ]


def test_in_a_sparse_checkout_the_checks_see_every_file(queue):
    q = queue("- [ ] A\n  check: `test ! -f far/away`\n", {"far/away": "", "near/by": ""})
    git(q.project, "sparse-checkout", "set", "near")
    assert "fails" in q.work("a", "touch near/new").message


def test_a_branch_of_the_users_that_holds_the_merged_work_is_still_theirs(queue):
    q = queue(UNCHECKED)
    q.work("a", "touch a.txt")
    git(q.project, "branch", "mine", "stackd/plan")
    with pytest.raises(UserError, match="did not make it"):
        Branch(q.repository, "mine", q.plan.file).tip()


@pytest.mark.parametrize(
    ("later", "landed"),
    [
        ("- [ ] Parse\n  id: 1\n- [ ] Print\n- [ ] Update the docs\n- [ ] More\n", 3),
        ("- [ ] Export\n  id: 1\n- [ ] Print\n- [ ] Update the docs\n", 2),
        ("- [ ] Export\n  id: 1\n- [ ] Update the docs\n", 0),
    ],
    ids=["the same plan", "an id used again", "the next plan"],
)
def test_case_77_after_the_merge_the_same_file_may_hold_other_tasks(queue, later, landed):
    q = queue("- [ ] Parse\n  id: 1\n- [ ] Print\n- [ ] Update the docs\n")
    q.header.base = q.header.tip
    for name in q.plan.by_id:
        q.work(name, f"touch {name}")
    git(q.project, "merge", "stackd/plan")
    q.plan.file.write_text(later)
    for _ in ("as merged", "when the branch has moved on"):
        plan = readers.read(q.plan.file)
        assert (
            len(recovery.find_landed(plan, q.repository, q.branch, q.header, q.records)[0])
            == landed
        )
        tip = q.header.tip
        q.branch.move(tip, q.repository.commit(f"{tip}^{{tree}}", tip, "Later"))


def test_a_pass_that_leans_on_an_ignored_file_does_not_land(queue):
    q = queue(TWO, {".gitignore": "a.txt\n"})
    assert "no file that git ignores" in q.work("a", "touch a.txt").message


def test_what_one_merge_built_cannot_pass_for_the_next(queue):
    plan = "- [ ] A\n  check: `test ! -f built && touch built`\n- [ ] B\n  check: `true`\n"
    q = queue(plan, {".gitignore": "built\n"})
    assert [q.work(name, f"touch {name}").stage for name in "ab"] == ["merged"] * 2


def test_a_check_that_rewrites_a_file_does_not_pass_the_next_check(queue):
    q = queue("- [ ] A\n  check: `echo good > f`\n  check: `grep good f`\n", {"f": "old"})
    assert "`grep good f` fails" in q.work("a", "echo bad > f").message


def test_a_shared_check_is_run_for_each_task_that_it_may_ask_about(queue):
    plan = "- [ ] A\n  check: `sh own.sh`\n- [ ] B\n  check: `sh own.sh`\n"
    q = queue(plan, {"own.sh": "test -f $STACKD_TASK.txt"})
    q.work("a", "touch a.txt")
    assert "of the task a fails" in q.work("b", "mv a.txt b.txt").message


def test_weakening_a_landed_tasks_test_is_sent_back_once_and_then_needs_the_user(queue):
    plan = "- [ ] A\n  check: `pytest -q`\n- [ ] B\n"
    test = "import m\n\ndef test_one():\n    assert m.ONE == 1\n\ndef test_other():\n    assert m\n"
    q = queue(plan, {"test_m.py": test, "m.py": ""})
    assert q.work("a", "echo ONE = 1 > m.py").proof == "proven"
    skip = "echo ONE = 2 > m.py; sed -i.bak s/test_one/skip_one/ test_m.py; rm test_m.py.bak"
    assert "weakens a check" in q.work("b", skip).message
    halt = q.work("b", "true").halt
    assert (halt.status, halt.reason, titles_on(q.project)) == (
        "needs_you",
        "tests_weakened",
        ["A"],
    )


def test_a_protected_file_does_not_land_changed(queue):
    q = queue(UNCHECKED, {"spec/api": "x"}, checks_protect=["spec/"])
    assert "protected file spec/api" in q.work("a", "rm -r spec").message


def test_included_files_and_the_setup_reach_each_worktree_and_do_not_land(queue):
    q = queue(
        "- [ ] A\n  check: `test -f .env -a -f made -a ! -f other.env`\n",
        {".gitignore": "*.env\n", ".worktreeinclude": "\ufeff.env\r\n"},
        untracked={".env": "KEY=1", "other.env": ""},
        plan_setup="cat .env > made",
    )
    assert q.work("a", "test -s made; : > .gitignore; touch a.txt").stage == "merged"
    assert list(files_on(q.project)) == [".gitignore", ".worktreeinclude", "a.txt", "plan.md"]


def test_a_setup_that_fails_says_so(queue):
    with pytest.raises(SetupFailed, match="no network"):
        queue(TWO, plan_setup="echo no network; false").start("a")


def test_work_in_an_inner_repository_is_not_dropped(queue):
    with pytest.raises(UserError, match="git repository of its own"):
        queue(UNCHECKED).work("a", "git init -q app; touch app/main.py")


def test_ids_and_titles_stay_text(queue, tmp_path):
    title = "--amend $(touch pwned) `x` '\" Stackd-Task: other"
    name = "../../$(touch pwned); -rf"
    q = queue(f'- [ ] {title}\n  id: {name}\n  check: `test -n "$STACKD_TASK"`\n')
    q.work(name, "touch a.txt")
    assert titles_on(q.project) == [title] and not list(tmp_path.rglob("pwned"))
    assert q.folder(name).parent == q.store.folder / "work"
    assert list(q.branch.landed("stackd/plan")) == [q.plan.tasks[0].key]
    assert default_name(tmp_path / "My ~Plan..V2.lock.md") == "stackd/my-plan-v2"


@pytest.fixture
def editable(queue, tmp_path):
    """A project whose check runs in an environment that imports it from the user's checkout."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    check = f"{tmp_path}/env/bin/python -B -c 'import pkg; assert pkg.OK'"
    q = queue(f"- [ ] A\n  check: `{check}`\n", {"src/pkg/__init__.py": "OK = True"})
    q.site, q.check = next(tmp_path.glob("env/lib/*/site-packages")), check
    q.merger.check_out(q.header.tip)
    return q


def finder(site, package, place):
    """What setuptools installs for a project that it cannot put on sys.path."""
    (site / "x.pth").write_text("import __editable___x_finder\n")
    (site / "__editable___x_finder.py").write_text(
        f"import sys, importlib.util\nMAPPING = {{{package!r}: {str(place)!r}}}\n"
        "class Finder:\n"
        "    def find_spec(name, *_):\n"
        "        if name in MAPPING:\n"
        "            file = MAPPING[name] + '/__init__.py'\n"
        "            return importlib.util.spec_from_file_location(name, file)\n"
        "sys.meta_path.append(Finder)\n"
    )


@pytest.mark.parametrize("by", ["path", "finder"])
def test_case_72_an_editable_install_is_led_to_the_worktree(editable, by):
    q = editable
    if by == "path":
        (q.site / "x.pth").write_text(f"{q.project}/src\n")
    else:
        finder(q.site, "pkg", q.project / "src/pkg")
    assert imports.find_editable(q.repository, q.merger.folder, [q.check])
    assert "AssertionError" in q.work("a", "echo OK = False > src/pkg/__init__.py").message
    assert "fails" in q.work("a", "rm -r src").message, "nor is the checkout a fallback"
    assert q.work("a", "git checkout -q src").stage == "merged"


def test_case_72_what_cannot_be_mended_is_refused_with_the_fix(editable):
    q, folder = editable, editable.merger.folder
    finder(q.site, "pkg", q.project / "src/pkg")
    with pytest.raises(UserError, match=r"keep \$PYTHONPATH"):
        imports.find_editable(q.repository, folder, [f"PYTHONPATH=tests {q.check}"])
    imports.find_editable(q.repository, folder, [f"PYTHONPATH=src {q.check}"])
    (q.project / "build/__editable__.pkg").mkdir(parents=True)
    (q.site / "x.pth").write_text(f"{q.project}/build/__editable__.pkg\n")
    with pytest.raises(UserError, match="setup = "):
        imports.find_editable(q.repository, folder, [q.check])
    with pytest.raises(UserError, match="use a relative path"):
        imports.refuse_ways_back(q.repository, folder, [f"cd {q.project} && make test"])
    imports.refuse_ways_back(q.repository, folder, [f"{q.project}/.venv/bin/pytest $PWD/src"])
    (folder / "node_modules").mkdir()
    (folder / "node_modules/pkg").symlink_to(q.project / "src/pkg")
    with pytest.raises(UserError, match="npm ci"):
        imports.refuse_ways_back(q.repository, folder, ["npm test"])
