import pytest

from tests.support.runners import PROJECTS

CALC = PROJECTS["node"]
FIXED = CALC.files | CALC.fix
PASSED = dict.fromkeys([CALC.failing, *CALC.passing], "passed")
IMPORTS = 'import { after, describe, it, run, test } from "node:test";\n'


def test_every_kind_of_outcome(check):
    tests = """
describe("group", { concurrency: true }, () => {
  it("slow", () => new Promise((done) => setTimeout(done, 20)));
  it("bad", () => { throw new Error("no") });
});
test("skip", { skip: true }, () => {});
test("todo", { todo: true }, () => { throw new Error("no") });
test("parent", async (t) => { await t.test("child", () => {}) });
"""
    _, now = check("node --test", {"a.test.mjs": IMPORTS + tests, "test/plain.js": ""})
    assert {test.removeprefix("a.test.mjs::"): now[test] for test in now} == {
        "group > slow": "passed",
        "group > bad": "failed",
        "skip": "skipped",
        "todo": "skipped",
        "parent > child": "passed",
        "parent": "passed",
        "test/plain.js": "passed",
    }


@pytest.mark.parametrize(
    "command",
    [
        "npm test",
        "node test/calc.test.js",
        "node --test --test-reporter=dot",
        "node --test --test-force-exit",
        "node run.mjs",
    ],
)
def test_other_ways_to_call_it(command, check):
    runner = IMPORTS + f'run({{ files: ["{CALC.tests}"] }}).resume();'
    ran, now = check(command, FIXED | {"run.mjs": runner}, npm_config_update_notifier="false")
    assert (ran.status, now) == ("passed", PASSED)


def test_the_users_options_and_report_keep_working(check, root):
    files = FIXED | {"test/calc.test.js": "prepared;" + FIXED[CALC.tests]}
    ran, now = check(
        "node --test --test-reporter=junit --test-reporter-destination=mine.xml",
        files | {"first.js": "globalThis.prepared = 1"},
        NODE_OPTIONS="--require ./first.js",
    )
    assert (ran.status, now) == ("passed", PASSED)
    assert (root / "mine.xml").read_text().count("<testcase ") == 3


def test_runners_that_tests_start_are_not_counted(check):
    outer = """
import { fork, spawnSync } from "node:child_process";
test("outer", () => {
  fork("exits.js");
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  if (spawnSync(process.execPath, ["--test", "inner.mjs"], { env }).status !== 1) throw 1;
});
"""
    inner = IMPORTS + "test('inner', () => { throw 1 })"
    files = {"a.test.mjs": IMPORTS + outer, "inner.mjs": inner, "exits.js": "process.exit(3)"}
    ran, now = check("node --test", files)
    assert (ran.status, now) == ("passed", {"a.test.mjs::outer": "passed"})


@pytest.mark.parametrize(
    "trick",
    [
        'process.on("exit", () => { process.exitCode = 0 });',
        'require("node:test").after(() => process.exit(0));',
    ],
)
def test_a_hook_that_overrides_the_status_is_no_pass(trick, check):
    files = CALC.files | {CALC.tests: trick + CALC.files[CALC.tests]}
    for command in ("node --test", f"node {CALC.tests}"):
        assert check(command, files)[0].status == "failed"


def test_a_file_may_exit_once_its_tests_have_passed(check):
    exits = 'require("node:test").after(() => process.exit(0));'
    ran, now = check("node --test", FIXED | {CALC.tests: exits + FIXED[CALC.tests]}, start=PASSED)
    assert (ran.status, now) == ("passed", PASSED)


def test_tests_may_move_out_of_a_file(check):
    moved = {CALC.tests: 'require("node:test")', "test/new.js": FIXED[CALC.tests]}
    assert check("node --test", FIXED | moved, start=PASSED)[0].status == "passed"


def test_a_node_that_may_not_read_the_hook_runs_without_it(check):
    flag = "$(node --help | grep -Eo -m1 -- '--(experimental-)?permission')"
    ran, now = check(f'node {flag} --allow-fs-read="$PWD/*" a.js', {"a.js": ""})
    assert (ran.status, now) == ("passed", None), ran.output
