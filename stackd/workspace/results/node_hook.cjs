// Loaded into every Node process of a check. In one that runs tests of node:test, it writes each
// result to a file. A second --test-reporter would not do: Node refuses it beside a reporter of
// the user's that has no destination. The syntax is old, so that any Node can load it.
"use strict";

function install() {
  var fs = require("fs");
  var path = require("path");
  var child = /^child/.test(process.env.NODE_TEST_CONTEXT || "");
  var flags = process.execArgv.join(" ") + " " + process.env.NODE_OPTIONS;
  // `node --test` only starts a process for each file.
  var parent = process.execArgv.indexOf("--test") >= 0 && !/test-isolation[= ]none/.test(flags);
  if ((parent && !child) || !require("worker_threads").isMainThread) return;

  var main = process.argv[1] || "";
  // Tests may replace these.
  var write = fs.writeSync;
  var stringify = JSON.stringify;
  var log;

  function note(what, file, name) {
    try {
      write(log, stringify([what, file, name || ""]) + "\n");
    } catch (_) {}
  }

  function open() {
    var name = (Date.now() / 1000).toFixed(6) + "-" + process.pid + ".node";
    log = fs.openSync(path.join(__dirname, "runs", name), "a");
    // Tests get the user's own environment, so that a runner which they start is not counted.
    var added = JSON.parse(fs.readFileSync(path.join(__dirname, "added.json"), "utf8"));
    Object.keys(added).forEach(function (key) {
      var value = added[key].reduce(function (rest, text) {
        return rest.split(text).join("");
      }, process.env[key] || "");
      if (value) process.env[key] = value;
      else delete process.env[key];
    });
    note("file", main);
    process.on("beforeExit", function () {
      note("drained", main);
    });
    process.on("exit", function (code) {
      note(code ? "crashed" : "exited", main);
    });
  }

  function listen(stream) {
    var reported = [];
    var running = [];
    function name(stack, data) {
      return stack.slice(0, data.nesting).concat(data.name).join(" > ");
    }
    function file(data) {
      return child ? main : (data.file || main).replace(/^file:\/\//, "");
    }
    function result(outcome) {
      return function (data) {
        var skipped = [data.skip, data.todo, data.expectFailure].some(function (mark) {
          return mark !== undefined && mark !== false;
        });
        var details = data.details || {};
        var forChildren = details.error && details.error.failureType === "subtestsFailed";
        var group = forChildren || (details.type === "suite" && outcome === "passed" && !skipped);
        note(group ? "left" : skipped ? "skipped" : outcome, file(data), name(reported, data));
      };
    }
    stream.on("test:dequeue", function (data) {
      running[data.nesting] = data.name;
      note("began", file(data), name(running, data));
    });
    stream.on("test:complete", function (data) {
      note("left", file(data), name(running, data));
    });
    stream.on("test:start", function (data) {
      reported[data.nesting] = data.name;
    });
    stream.on("test:pass", result("passed"));
    stream.on("test:fail", result("failed"));
    stream.on("test:plan", function (data) {
      if (!data.nesting) note("ended", main);
    });
  }

  // The runner's stream of events is private, so it is caught at its first event.
  function catchStream() {
    var streams = require("stream").Readable.prototype;
    var inherited = Object.getPrototypeOf(streams);
    streams.emit = function (type) {
      if (typeof type === "string" && type.indexOf("test:") === 0) {
        delete streams.emit;
        listen(this);
      }
      return inherited.emit.apply(this, arguments);
    };
  }

  if (child) open();
  // The runner listens for this as it starts. Any other program is left as it is.
  process.on("newListener", function starting(event) {
    if (event !== "beforeExit" || !/test_runner[\\/]harness/.test(new Error().stack)) return;
    process.removeListener("newListener", starting);
    try {
      if (!child) open();
      catchStream();
    } catch (_) {}
  });
}

try {
  install();
} catch (_) {}
