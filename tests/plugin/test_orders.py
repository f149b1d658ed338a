def test_waits(ts):
    statuses = ts("""
        const workspace = new Workspace(REAL, host)
        const wait = async (order, hands = {}, signal = never) => {
          const whole = { do: "wait", ref: "r", seconds: 1e9, every_s: 0.01, ...order }
          return (await carryOut(whole, workspace, "s", hands, signal)).status
        }
        let jobs = 2
        return [
          await wait({ until: "command", command: "echo >> tries; test $(wc -l < tries) -eq 3" }),
          await wait({ until: "command", command: "sleep 600" }, {}, AbortSignal.timeout(50)),
          await wait({ until: "time", seconds: 0.05 }),
          await wait({ until: "time" }, {}, AbortSignal.timeout(50)),
          await wait({ until: "background" }, { background: () => --jobs }),
        ]
    """)
    assert statuses == ["passed", "aborted", "elapsed", "aborted", "passed"]


def test_a_permit_needs_the_hosts_yes_and_the_folders_outside(ts):
    asked, *allowed = ts("""
        const order = { do: "permit", ref: "r", commands: ["x"], outside: ["a.txt", "../secret"] }
        const asked = []
        const hands = { permit: async (_, folders) => asked.push(folders) > 0 }
        const allowed = async (command, hands) =>
          (await carryOut(order, new Workspace(command, host), "s", hands, never)).allowed
        const answers = [[REAL, hands], [REAL, {}], [["/no/such/python"], hands]]
        return [asked, ...(await Promise.all(answers.map((pair) => allowed(...pair))))]
    """)
    assert asked == [[str(ts.project.parent.resolve())]]
    assert allowed == [True, False, False]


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
