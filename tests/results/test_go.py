import pytest

from tests.support.runners import PROJECTS

CALC = PROJECTS["go"]
FIXED = CALC.files | CALC.fix
PASSED = dict.fromkeys([CALC.failing, *CALC.passing], "passed")


def go_test(imports, body):
    quoted = "; ".join(f'"{name}"' for name in ["testing", *imports.split()])
    return f"package calc\nimport ({quoted})\n{body}"


@pytest.mark.parametrize("flags", ["", "-json"])
def test_every_kind_of_outcome(flags, check):
    tests = """
func TestSkip(t *testing.T) { print("  no newline"); t.SkipNow() }
func TestChatty(t *testing.T) { t.Log("chatter\\n=== RUN   TestNot\\n--- FAIL: TestNot (0.00s)") }
func TestTable(t *testing.T) {
    t.Run("good one", func(t *testing.T) { t.Parallel() })
    t.Run("bad", func(t *testing.T) { t.Parallel(); t.Error("the reason") })
}"""
    files = {"go.mod": FIXED["go.mod"], "a_test.go": go_test("", tests)}
    ran, now = check(f"go test {flags} ./...", files)
    assert now == {
        "calc::TestSkip": "skipped",
        "calc::TestChatty": "passed",
        "calc::TestTable/good_one": "passed",
        "calc::TestTable/bad": "failed",
    }
    assert "the reason" in ran.output
    assert flags or ("chatter" not in ran.output and "=== RUN" not in ran.output)


@pytest.mark.parametrize("saved", [False, True])
def test_the_users_flags_keep_working(saved, check, root):
    flags = {"GOENV": str(root / "env")} if saved else {"GOFLAGS": "-run=Zero"}
    ran, now = check("go build && go test", CALC.files | {"env": "GOFLAGS=-run=Zero\n"}, **flags)
    assert (ran.status, now) == ("passed", {"calc::TestZero": "passed"})


@pytest.mark.parametrize("command", ["go test ./... | wc -l | grep -qx ' *1'", "make"])
def test_a_check_that_reads_the_output_gets_it_unchanged(command, check):
    files = CALC.files | {"Makefile": "test:\n\tgo test ./... >log; s=$$?; cat log; exit $$s"}
    _, start = check(command, files)
    ran, _ = check(command, CALC.fix, start=start)
    assert ran.status == "passed", ran.objection


def test_a_main_that_overrides_the_status_is_no_pass(check):
    main = go_test("os", "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }")
    ran, _ = check(CALC.command, CALC.files | {"main_test.go": main})
    assert (ran.status, ran.exit, ran.tests.failing) == ("failed", 0, [CALC.failing])


def test_a_go_test_that_a_test_starts_is_not_counted(check):
    outer = """
func TestOuter(t *testing.T) {
    inner := exec.Command("go", "test", "./testdata")
    inner.Stdout = os.Stdout
    if inner.Run() == nil { t.Fail() }
}"""
    inner = go_test("", "func TestInner(t *testing.T) { t.Fail() }")
    files = {"z_test.go": go_test("os os/exec", outer), "testdata/a_test.go": inner}
    ran, now = check(CALC.command, FIXED | files)
    assert (ran.status, now) == ("passed", PASSED | {"calc::TestOuter": "passed"})
