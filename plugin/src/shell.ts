// Runs a check's command so that nothing of it outlives the check, or the host.

import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import type { CheckFinished } from "./protocol.ts"
import { after, describe } from "./util.ts"

const OUTPUT_BYTES = 32_000
const GRACE_MS = 500
const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh"
// A watcher in the command's process group reads a pipe from the host. However the host ends,
// even by SIGKILL, the pipe closes and the watcher kills the group.
const WRAPPER = `exec 3<&0 </dev/null
( (trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec "$0" -c "$1" 3<&- 2>&1`

export type Ran = Pick<CheckFinished, "status" | "exit" | "output" | "duration_ms">

function statusOf(exit: number | null): Ran["status"] {
  if (exit === 0) return "passed"
  return exit === 126 || exit === 127 ? "not_found" : "failed"
}

export function run(
  command: string,
  cwd: string,
  ms: number,
  signal: AbortSignal,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Ran> {
  if (signal.aborted) return Promise.resolve({ status: "aborted", output: "", duration_ms: 0 })
  const started = performance.now()
  return new Promise<Ran>((resolve, reject) => {
    const child = spawn("/bin/sh", ["-c", WRAPPER, SHELL, command], {
      cwd,
      env: { ...env, PWD: cwd },
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
    })
    let tail = Buffer.alloc(0)
    let cut: "timeout" | "aborted" | undefined
    const kill = (how: NodeJS.Signals) => {
      try {
        if (child.pid) process.kill(-child.pid, how)
      } catch {
        // The group has gone already.
      }
    }
    const stop = (why: typeof cut) => {
      cut ??= why
      kill("SIGTERM")
      clearTimeout(timer)
      timer = after(GRACE_MS, () => kill("SIGKILL"))
    }
    const abort = () => stop("aborted")
    const release = () => {
      clearTimeout(timer)
      signal.removeEventListener("abort", abort)
    }
    let timer = after(ms, () => stop("timeout"))
    signal.addEventListener("abort", abort)
    child.stdout.on("data", (chunk: Buffer) => {
      tail = Buffer.concat([tail, chunk]).subarray(-OUTPUT_BYTES)
    })
    child.on("error", (error) => {
      release()
      reject(error)
    })
    child.on("exit", (exit) => {
      release()
      kill("SIGKILL")
      const finish = () => {
        clearTimeout(timer)
        child.stdout.destroy()
        resolve({
          status: cut ?? statusOf(exit),
          exit: cut ? undefined : (exit ?? undefined),
          output: tail.toString(),
          duration_ms: Math.round(performance.now() - started),
        })
      }
      // A process that left the group may hold the output open for ever.
      timer = after(GRACE_MS, finish)
      if (child.stdout.readableEnded) finish()
      else child.stdout.once("end", finish)
    })
  }).catch((error) => ({ status: "not_found", output: describe(error), duration_ms: 0 }))
}

/** Runs the user's notification command, which may outlive a headless host but not its time. */
export function notify(command: string, cwd: string, env: Record<string, string>): void {
  const script = `( (sleep 30; kill -s KILL 0) & ); exec "$0" -c "$1"`
  const values = Object.entries(env).map(([name, value]) => [name, value.replaceAll("\0", "")])
  spawn("/bin/sh", ["-c", script, SHELL, command], {
    cwd,
    env: { ...process.env, ...Object.fromEntries(values) },
    detached: true,
    stdio: "ignore",
  })
    .on("error", () => {})
    .unref()
}
