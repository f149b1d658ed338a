import tempfile

from stackd.workspace.results import compare
from tests.support.runners import PROJECTS


def ran(status):
    return {"command": "make test", "status": status, "output": ""}


def test_no_results_is_no_pass_only_where_the_start_had_some(check):
    files = {"Makefile": "test:\n\tfalse", "test": "a file by the target's name"}
    assert check("make test", files)[0].status == "passed"
    verdict, _ = check("make test", start={"a": "failed"})
    assert (verdict.status, verdict.tests) == ("failed", None)
    assert "no test results, though it did at the start" in verdict.objection


def test_a_check_may_ask_for_a_failure(check):
    verdict, _ = check("! node --test", PROJECTS["node"].files)
    assert (verdict.status, verdict.tests.failed) == ("passed", 1)


def test_a_failing_test_that_did_not_run_still_counts_unless_it_was_renamed():
    start = {"a": "failed", "b": "failed", "c": "passed"}
    assert compare(ran("failed"), {"a": "failed"}, start)["tests"]["failed"] == 2
    renamed = {"a": "failed", "B": "passed", "c": "passed"}
    assert compare(ran("failed"), renamed, start)["tests"]["failed"] == 1


def test_names_are_few_and_short():
    now = {f"{n}\n{'x' * 999}": "failed" for n in range(50)}
    tests = compare(ran("failed"), now, dict.fromkeys(now, "passed"))["tests"]
    assert (tests["failed"], len(tests["failing"]), len(tests["broken"])) == (50, 20, 20)
    assert all(len(name) == 200 and "\n" not in name for name in tests["failing"])


def test_a_check_runs_without_a_temporary_folder(check, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    verdict, now = check("true")
    assert (verdict.status, now) == ("passed", None)
    assert "temporary folder" in verdict.notice
