"""The plugin's end of the workspace process, above all when that process fails."""

import pytest

from tests.support.host import alive, wait_for

SLOW = "echo $$ > pid.new; mv pid.new pid; exec sleep 600"
ASK_EVERYTHING = """
    const step = { tool: "bash", input: "ls" }
    const results = {
      scan: await workspace.scan("s", "stop"),
      read_only: (await workspace.step("s", step)).read_only,
      may_write: await workspace.mayWrite(step),
      check: await workspace.check(check("true"), never),
    }
"""


def number_in(file):
    wait_for(file.exists)
    return int(file.read_text())


def assert_nothing_is_claimed(results):
    assert (results["scan"], results["read_only"], results["may_write"]) == ({}, False, True)
    assert results["check"]["status"] == "not_found"
    assert "workspace process" in results["check"]["problem"]


def test_it_keeps_no_host_from_exiting_and_ends_with_it(ts):
    place = ts("return new Workspace(REAL, host).hello()")
    assert place["project"] == str(ts.project.resolve())
    wait_for(lambda: not alive(number_in(ts.project.parent / "pids")))


@pytest.mark.parametrize("end", ["await workspace.close()", "process.kill(process.pid, 9)"])
def test_it_ends_with_its_check_when_the_plugin_does(ts, end):
    body = f"""
        const workspace = new Workspace(REAL, host)
        workspace.check(check({SLOW!r}), never)
        await until(() => fs.existsSync("pid"))
        {end}
        await Bun.sleep(600_000)
    """
    with ts.start(body) as host:
        try:
            pids = [number_in(ts.project / "pid"), number_in(ts.project.parent / "pids")]
            wait_for(lambda: not any(map(alive, pids)))
        finally:
            host.kill()


def test_one_that_dies_is_started_again_and_its_check_does_not_pass(ts):
    before, after, killed, later, shown = ts(f"""
        const workspace = new Workspace(REAL, host)
        const before = await workspace.scan("s")
        process.kill(pids()[0], 9)
        const after = await workspace.scan("s")
        const killed = workspace.check(check({SLOW!r}), never)
        await until(() => fs.existsSync("pid"))
        process.kill(pids()[1], 9)
        return [before, after, await killed, await workspace.check(check("true"), never), shown]
    """)
    assert before["files"]
    assert after == before
    assert (killed["status"], later["status"], shown) == ("not_found", "passed", [])
    wait_for(lambda: not alive(number_in(ts.project / "pid")))


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["/no/such/python"], "/no/such/python"), (["sh", "-c", "echo No module >&2"], "No module")],
)
def test_one_that_cannot_start_gives_one_notice_and_no_pass(ts, command, cause):
    results, [notice] = ts(f"""
        const workspace = new Workspace({command}, host)
        {ASK_EVERYTHING}
        return [results, shown]
    """)
    assert_nothing_is_claimed(results)
    assert cause in notice


def test_one_that_hangs_is_waited_for_once_and_replaced(ts):
    results, [notice], first = ts(f"""
        const workspace = new Workspace(REAL, host, 3000)
        await workspace.hello()
        process.kill(pids()[0], "SIGSTOP")
        {ASK_EVERYTHING}
        await until(async () => (await workspace.check(check("true"), never)).status === "passed")
        return [results, shown, pids()[0]]
    """)
    assert_nothing_is_claimed(results)
    assert "does not answer" in notice
    assert not alive(first)


def test_a_check_is_cancelled_even_while_the_process_hangs(ts):
    assert (
        ts(f"""
            const workspace = new Workspace(REAL, host)
            const esc = new AbortController()
            const ran = workspace.check(check({SLOW!r}), esc.signal)
            await until(() => fs.existsSync("pid"))
            process.kill(pids()[0], "SIGSTOP")
            esc.abort()
            const {{ status }} = await ran
            process.kill(pids()[0], "SIGCONT")
            return status
        """)
        == "aborted"
    )
    wait_for(lambda: not alive(number_in(ts.project / "pid")))


def test_a_projects_python_path_reaches_its_checks_but_not_the_process(ts):
    (ts.project / "json.py").write_text("raise SystemExit('the wrong json')")
    ts.env["PYTHONPATH"] = str(ts.project)
    ran = ts("return new Workspace(REAL, host).check(check('echo $PYTHONPATH'), never)")
    assert (ran["status"], ran["output"].strip().split(":")[0]) == ("passed", str(ts.project))
