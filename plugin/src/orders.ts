// Carries out the orders that hold an event, and gives the event that answers each.

import type { AskPermission, Event, RunCheck, Wait } from "./protocol.ts"
import { sleep } from "./util.ts"
import type { Waited, Workspace } from "./workspace.ts"

const BACKGROUND_POLL_MS = 250

/** What only the host can do for an order. */
export interface HostActions {
  /** The host's own signal for Esc. */
  signal?: AbortSignal
  /** Asks the host's permission for each command, and each folder outside the project. */
  permit?(commands: string[], folders: string[]): Promise<boolean>
  /** How many of the session's background jobs still run. */
  background?(): number | Promise<number>
  /** Called before a check or a wait begins. */
  starting?(order: RunCheck | Wait): void | Promise<void>
}

/** What the person is told as a check begins. */
export function announce({ why, command }: RunCheck): string {
  const when = why === "start" ? " before any change" : why === "again" ? " again" : ""
  return `Running the check${when}: ${command}`
}

export async function carryOut(
  order: RunCheck | AskPermission | Wait,
  workspace: Workspace,
  session: string,
  actions: HostActions,
  signal: AbortSignal,
): Promise<Event> {
  const { ref } = order
  if (order.do === "permit") {
    const folders = order.outside?.length ? await workspace.outside(order.outside) : []
    const allowed = folders && (await actions.permit?.(order.commands, folders).catch(() => false))
    return { type: "permit.answered", ref, allowed: allowed === true }
  }
  await actions.starting?.(order)
  if (order.do === "check") {
    return { ...(await workspace.check(order, signal)), type: "check.finished", ref }
  }
  const waited =
    order.until === "command"
      ? await workspace.wait(order, signal)
      : await wait(order, actions, signal)
  const { files } = await workspace.scan(session)
  return { ...waited, type: "wait.finished", ref, files }
}

async function wait(
  { until, seconds }: Wait,
  actions: HostActions,
  signal: AbortSignal,
): Promise<Waited> {
  const deadline = performance.now() + seconds * 1000
  const left = () => deadline - performance.now()
  while (!signal.aborted && left() > 0) {
    if (until === "background" && !(await actions.background?.())) return { status: "passed" }
    await sleep(until === "background" ? Math.min(BACKGROUND_POLL_MS, left()) : left(), signal)
  }
  return { status: signal.aborted ? "aborted" : "elapsed" }
}
