import pytest

from tests.support.runners import PROJECTS, PYTEST

JUNIT = """\
<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="sums" failures="1">
    <testcase name="café"/>
    <testcase name="bad"><failure message="no"/></testcase>
    <testcase name="later"><skipped/></testcase>
  </testsuite>
</testsuites>
"""
TAP = """\
TAP version 14
# Subtest: sums
    ok 1 - café
    not ok 2 - bad
      ---
      output: |
        ok 9 - not a test
      ...
    ok 3 - later # SKIP
    1..3
not ok 1 - sums
1..1
"""
BRACES = """\
1..1
not ok 1 - sums # time=1.5ms {
    1..3
    ok 1 - café # time=0.5ms
    not ok 2 - bad
    ok 3 - later # SKIP
}
"""
BOMB = (
    '<!DOCTYPE a [<!ENTITY e0 "ha">'
    + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    + ']><testsuite><testcase name="&e12;"/></testsuite>'
)


@pytest.fixture
def read(check, root):
    def read(data, **options):
        (root / "made").write_bytes(data if isinstance(data, bytes) else data.encode())
        return check("cp made out", report="out", **options)

    return read


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        (f"{PYTEST} --junitxml=out/a.xml", "pytest"),
        ("node --test --test-reporter=junit >out/a.xml", "node"),
        ("node --test --test-reporter=tap >out/a.tap", "node"),
    ],
    ids=["pytest", "node junit", "node tap"],
)
def test_real_reports(command, runner, check):
    ran, now = check(f"{command} || true", PROJECTS[runner].files | {"out/old": ""}, report="out/*")
    assert sorted(now.values()) == ["failed", "passed", "passed"]
    assert (ran.status, ran.exit) == ("failed", 0)
    assert ran.objection.endswith("add failed.")


@pytest.mark.parametrize(
    ("text", "gap"), [(JUNIT, "::"), (TAP, " > "), (BRACES, " > ")], ids=["junit", "tap", "vitest"]
)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"\n{text}\n\n".encode(),
    ],
    ids=["plain", "windows", "blank lines"],
)
def test_reports_as_people_save_them(text, gap, save, read):
    outcomes = {"café": "passed", "bad": "failed", "later": "skipped"}
    assert read(save(text))[1] == {f"sums{gap}{name}": outcomes[name] for name in outcomes}


@pytest.mark.parametrize(
    "text",
    [
        '<testsuite name="a" errors="1"/>',
        '<testsuite name="a" failures="1"><testcase name="b"/></testsuite>',
        "1..2\nok 1\nBail out! no database\n",
    ],
)
def test_a_failure_outside_any_test_is_no_pass(text, read):
    assert read(text)[0].status == "failed"


BAD = {
    "is cut off (": JUNIT[:150],
    "is cut off: it has 1 of 2": "1..2\nok 1\n",
    "is cut off: it has no plan": "ok 1\n",
    "has over 300,000 lines": "1..400000\n" + "ok\n" * 400_000,
    "is empty": "\n",
    "is neither JUnit XML nor TAP": bytes(range(256)),
    "is not valid XML": "<a></b>",
    "not JUnit XML": "<html/>",
    "declares XML entities": BOMB,
    "is nested over 100 deep": "<testsuite>" * 5000 + "</testsuite>" * 5000,
}


@pytest.mark.parametrize("notice", BAD)
def test_a_bad_report_is_no_results(notice, read):
    ran, now = read(BAD[notice], start={"a": "failed"})
    assert (ran.status, now) == ("failed", None)
    assert notice in ran.notice


@pytest.mark.parametrize(
    ("command", "notice"),
    [
        ("true", "wrote no report"),
        ("rm out; mkfifo out", "wrote no report"),
        ("dd if=/dev/null of=out bs=1024 seek=9999999", "is over 32 MiB"),
    ],
    ids=["stale", "pipe", "huge"],
)
def test_without_a_report_the_status_stands_alone(command, notice, check):
    ran, now = check(command, {"out": JUNIT}, report="out")
    assert (ran.status, now) == ("passed", None)
    assert notice in ran.notice


def test_a_good_report_does_not_mend_a_failing_status(check):
    ran, now = check("printf '1..1\\nok 1 - a\\n' >out; false", report="out")
    assert (ran.status, now) == ("failed", {"a": "passed"})
