// Carries out the orders that hold an event, and gives the event that answers each.

import { isAbsolute } from "node:path"
import type { Fingerprint } from "./files/fingerprint.ts"
import { locate } from "./paths.ts"
import type { AskPermission, Event, RunCheck, Wait, WaitFinished } from "./protocol.ts"
import { run } from "./shell.ts"
import { sleep } from "./util.ts"

const BACKGROUND_POLL_MS = 250

/** What only the host can do for an order. */
export interface Hands {
  /** The host's own signal for Esc. */
  signal?: AbortSignal
  /** Asks the host's permission for each command, and each absolute path outside the project. */
  permit?(commands: string[], outside: string[]): Promise<boolean>
  /** How many of the session's background jobs still run. */
  background?(): number | Promise<number>
  /** Called before a check or a wait begins. */
  starting?(order: RunCheck | Wait): void | Promise<void>
}

export async function carryOut(
  order: RunCheck | AskPermission | Wait,
  files: Fingerprint,
  hands: Hands,
  signal: AbortSignal,
): Promise<Event> {
  const { ref } = order
  if (order.do === "permit") {
    const outside = (order.outside ?? []).map((path) => locate(files.root, path)).filter(isAbsolute)
    const allowed = await hands.permit?.(order.commands, outside).catch(() => false)
    return { type: "permit.answered", ref, allowed: allowed === true }
  }
  await hands.starting?.(order)
  if (order.do === "check") {
    const { command, timeout_s } = order
    const ran = await files.aside(() => run(command, files.root, timeout_s * 1000, signal))
    return { type: "check.finished", ref, command, ...ran }
  }
  const waited = await wait(order, files.root, hands, signal)
  return { type: "wait.finished", ref, ...waited, files: await files.scan() }
}

async function wait(
  order: Wait,
  root: string,
  hands: Hands,
  signal: AbortSignal,
): Promise<Pick<WaitFinished, "status" | "output">> {
  const deadline = performance.now() + order.seconds * 1000
  const left = () => deadline - performance.now()
  let output = ""
  while (!signal.aborted && left() > 0) {
    let pause = left()
    if (order.until === "command") {
      const ran = await run(order.command ?? "", root, left(), signal)
      output = ran.output || output
      if (ran.status === "passed" || ran.status === "not_found") {
        return { status: ran.status, output: ran.output }
      }
      pause = (order.every_s || 1) * 1000
    } else if (order.until === "background") {
      if (!(await hands.background?.())) return { status: "passed" }
      pause = BACKGROUND_POLL_MS
    }
    await sleep(Math.min(pause, left()), signal)
  }
  return { status: signal.aborted ? "aborted" : "elapsed", output }
}
