// Loaded into every Node process of a check. In one that runs tests of node:test, it writes each
// result to a file. A second --test-reporter would not do: Node refuses it beside a reporter of
// the user's that has no destination. The syntax stays old, so that an old Node can load it.

function install() {
  const fs = require("node:fs")
  const path = require("node:path")
  // Node 24 also passes the hook on as an argument, even to the processes that a test starts.
  if (!process.env.NODE_OPTIONS.includes(path.basename(__dirname))) return
  const child = /^child/.test(process.env.NODE_TEST_CONTEXT || "")
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(" ")
  const runner = process.execArgv.includes("--test") && !child
  // As a rule, `node --test` only starts a process for each file.
  if (runner && !/test-isolation[= ]none/.test(flags)) return
  if (!require("node:worker_threads").isMainThread) return

  const main = process.argv[1] || ""
  // Tests may replace these.
  const write = fs.writeSync
  const stringify = JSON.stringify
  let log

  function note(what, file, name) {
    try {
      write(log, `${stringify([what, file, name || ""])}\n`)
    } catch (_) {}
  }

  function open() {
    const name = `${(Date.now() / 1000).toFixed(6)}-${process.pid}.node`
    log = fs.openSync(path.join(__dirname, "runs", name), "a")
    // Tests get the user's own environment, so that a runner which they start is not counted.
    const added = JSON.parse(fs.readFileSync(path.join(__dirname, "added.json"), "utf8"))
    Object.keys(added).forEach((key) => {
      const value = added[key].reduce(
        (rest, text) => rest.split(text).join(""),
        process.env[key] || "",
      )
      if (value) process.env[key] = value
      else delete process.env[key]
    })
    note("file", main)
    process.on("beforeExit", () => {
      note("drained", main)
    })
    process.on("exit", (code) => {
      note(code ? "crashed" : "exited", main)
    })
  }

  function listen(stream) {
    const reported = []
    const running = []
    function name(stack, data) {
      return stack.slice(0, data.nesting).concat(data.name).join(" > ")
    }
    function file(data) {
      return child ? main : (data.file || main).replace(/^file:\/\//, "")
    }
    function result(outcome) {
      return (data) => {
        const skipped = [data.skip, data.todo, data.expectFailure].some(
          (mark) => mark !== undefined && mark !== false,
        )
        const details = Object(data.details)
        const forChildren = Object(details.error).failureType === "subtestsFailed"
        const group = forChildren || (details.type === "suite" && outcome === "passed" && !skipped)
        note(group ? "left" : skipped ? "skipped" : outcome, file(data), name(reported, data))
      }
    }
    stream.on("test:dequeue", (data) => {
      running[data.nesting] = data.name
      note("began", file(data), name(running, data))
    })
    stream.on("test:complete", (data) => {
      note("left", file(data), name(running, data))
    })
    stream.on("test:start", (data) => {
      reported[data.nesting] = data.name
    })
    stream.on("test:pass", result("passed"))
    stream.on("test:fail", result("failed"))
    stream.on("test:plan", (data) => {
      if (!data.nesting) note("ended", main)
    })
  }

  // The runner's stream of events is private, so it is caught at its first event.
  function catchStream() {
    const streams = require("node:stream").Readable.prototype
    const inherited = Object.getPrototypeOf(streams)
    streams.emit = function (...args) {
      if (typeof args[0] === "string" && args[0].startsWith("test:")) {
        delete streams.emit
        listen(this)
      }
      return inherited.emit.apply(this, args)
    }
  }

  if (child || runner) open()
  if (runner) return catchStream()
  // The runner listens for this as it starts. Any other program is left as it is.
  process.on("newListener", function starting(event) {
    if (event !== "beforeExit" || !/test_runner[\\/]harness/.test(new Error().stack)) return
    process.removeListener("newListener", starting)
    try {
      if (!child) open()
      catchStream()
    } catch (_) {}
  })
}

try {
  install()
} catch (_) {}
