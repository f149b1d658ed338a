import json

import pytest

from tests.support.host import alive, wait_for

LINGERS = "(trap '' TERM; exec sleep 600) & echo $! > pid.new; mv pid.new pid"


def lingering_pid(ts):
    return int(wait_for((ts.project / "pid").exists) and (ts.project / "pid").read_text())


def test_statuses_folder_and_environment(ts):
    ts.env["MINE"] = "from the host"
    commands = ["echo $MINE; pwd >&2; cat", "exit 3", "no-such-program", "./a.txt", "kill -9 $$"]
    ran = ts(f"return Promise.all({json.dumps(commands)}.map((c) => run(c, root, 9e4, never)))")
    assert [(r["status"], r.get("exit")) for r in ran] == [
        ("passed", 0),
        ("failed", 3),
        ("not_found", 127),
        ("not_found", 126),
        ("failed", None),
    ]
    assert ran[0]["output"] == f"from the host\n{ts.project.resolve()}\n"


def test_a_deleted_project_cannot_run_a_check(ts):
    assert ts('return run("true", `${root}/gone`, 9e4, never)')["status"] == "not_found"


def test_output_keeps_its_end(ts):
    output = ts('return run("seq 1000000", root, 9e4, never)')["output"]
    assert output.endswith("999999\n1000000\n")
    assert len(output) < 50_000


@pytest.mark.parametrize("status", ["passed", "timeout", "aborted"])
def test_nothing_outlives_a_check(ts, status):
    command = json.dumps(LINGERS + ("" if status == "passed" else "; wait"))
    ran = ts(f"""
        const esc = new AbortController()
        const ran = run({command}, root, {1500 if status == "timeout" else 9e4}, esc.signal)
        while (!fs.existsSync("pid")) await Bun.sleep(10)
        if ("{status}" === "aborted") esc.abort()
        return ran
    """)
    assert ran["status"] == status
    wait_for(lambda: not alive(lingering_pid(ts)))


def test_a_check_dies_with_a_host_that_is_killed(ts):
    with ts.start(f"return run({json.dumps(LINGERS + '; wait')}, root, 9e4, never)") as host:
        pid = lingering_pid(ts)
        host.kill()
    wait_for(lambda: not alive(pid))


def test_waits(ts):
    statuses = ts("""
        const wait = async (order, hands = {}, signal = never) => {
          const whole = { do: "wait", ref: "r", seconds: 1e9, every_s: 0.01, ...order }
          return (await carryOut(whole, files, hands, signal)).status
        }
        let jobs = 2
        return [
          await wait({ until: "command", command: "echo >> tries; test $(wc -l < tries) -eq 3" }),
          await wait({ until: "command", command: "sleep 600", seconds: 0.1 }),
          await wait({ until: "command", command: "no-such-program" }),
          await wait({ until: "time", seconds: 0.05 }),
          await wait({ until: "time" }, {}, AbortSignal.timeout(50)),
          await wait({ until: "background" }, { background: () => --jobs }),
        ]
    """)
    assert statuses == ["passed", "elapsed", "not_found", "elapsed", "aborted", "passed"]


def test_a_permit_names_only_paths_that_really_lie_outside(ts):
    outside, without_hands = ts("""
        sh("ln -s .. up")
        const order = { do: "permit", ref: "r", commands: ["x"],
          outside: [`${root}/src`, "src/../a.txt", "up/secret", "~/notes"] }
        let asked
        await carryOut(order, files, { permit: async (_, paths) => (asked = paths) }, never)
        return [asked, (await carryOut(order, files, {}, never)).allowed]
    """)
    assert outside == [str(ts.project.parent.resolve() / name) for name in ("secret", "notes")]
    assert without_hands is False


def test_a_notification_gets_its_details_as_text(ts):
    ts("""
        notify('printf %s "$STACKD_TEXT" > t; mv t told', root, { STACKD_TEXT: "$(touch x)\\0" })
        return null
    """)
    wait_for((ts.project / "told").exists)
    assert (ts.project / "told").read_text() == "$(touch x)"


def test_a_view_hides_messages_and_places_notes(ts):
    assert ts("""
        const shape = { key: (m) => m, isUser: (m) => m[0] === "u",
          extend: (m, text) => `${m}+${text}`, note: (_, text) => text }
        const notes = [["u1", "x"], ["a2", "fold"], ["a3", "y"], ["gone", "z"]]
        const view = { hidden: ["a1", "a2"] }
        view.notes = notes.map(([after, text]) => ({ after, text }))
        return applyView(["u1", "a1", "a2", "a3"], view, shape)
    """) == ["u1+x", "fold", "a3", "y"]


def test_a_huge_history_fits_in_one_event(ts):
    size, short = ts("""
        const big = Array.from({ length: 3000 }, () => ({ text: "\\x01".repeat(20_000) }))
        const fitted = fit([{ text: "short" }, ...big])
        return [Buffer.byteLength(JSON.stringify(fitted)), fitted[0].text]
    """)
    assert size < 8 * 2**20
    assert short == "short"
