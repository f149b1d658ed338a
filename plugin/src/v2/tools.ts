// Offers stackd's tools, and reports the calls of the host's.

import { resolve } from "node:path"
import type { Tool } from "../manifest.ts"
import type { Intent, Step, ToolKind } from "../reports.ts"
import { within } from "../util.ts"
import type { Adapter } from "./adapter.ts"
import type { Call, CallBegun, CallEnded, ToolDefinition } from "./api.ts"
import { textOf } from "./messages.ts"
import { Permission } from "./permission.ts"

const ARRIVAL_MS = 10_000
const KINDS = new Map<string, ToolKind>([
  ["shell", "bash"],
  ["read", "read"],
  ["webfetch", "read"],
  ["glob", "search"],
  ["grep", "search"],
  ["websearch", "search"],
  ["edit", "edit"],
  ["patch", "edit"],
  ["write", "write"],
  ["subagent", "subagent"],
])

function toIntent(call: CallBegun): Intent {
  const tool = KINDS.get(call.tool) ?? "other"
  const { command } = (call.input ?? {}) as { command?: unknown }
  const input =
    tool === "bash" && typeof command === "string" ? command : JSON.stringify(call.input)
  return { tool, input: input ?? "" }
}

function toStep(call: CallEnded, directory: string): Step {
  const step = { ...toIntent(call), name: call.tool }
  const { tool } = step
  const { path } = (call.input ?? {}) as { path?: string }
  if (call.status === "error") return { ...step, output: call.error.message, error: true }
  const { content, output: details } = call.result
  const output = textOf(content ?? details)
  if (tool === "bash") return { ...step, output, exit: details?.exit, error: details?.timeout }
  if (tool !== "edit" && tool !== "write") return { ...step, output }
  const paths = path ? [path] : (details?.applied ?? []).map((file) => file.target)
  const whole = (name: string) => (name.startsWith("~/") ? name : resolve(directory, name))
  return { ...step, output, paths: paths.map(whole) }
}

export async function hookTools(adapter: Adapter): Promise<void> {
  const { ctx, supervisor } = adapter
  /** When each call began, until it has been reported. */
  const running = new Map<string, number>()
  const key = (call: Call) => `${call.messageID}/${call.id}`

  const define = ({ name, description, parameters }: Tool): ToolDefinition => ({
    name,
    description,
    input: parameters,
    options: { codemode: false },
    async execute(input, call) {
      const permission = new Permission(ctx, call)
      const text = await supervisor.guard(name, async () => {
        const tracked = await adapter.open(call.sessionID)
        running.delete(key(call))
        const since = tracked.session.signal
        const actions = { signal: call.signal, permit: permission.permit }
        const result = await tracked.session.tool(name, input, call.id, actions)
        // Or the next request would go out without the message that cancelled this call.
        if (since.aborted && tracked.arrival) await within(ARRIVAL_MS, tracked.arrival.promise)
        return result
      })()
      // The host ends the turn on this error, as it does when its own shell is declined.
      if (permission.declined) throw permission.refusal
      const lines = [text ?? "stackd failed. Go on without it.", permission.refusal?.message]
      return { content: lines.filter(Boolean).join("\n") }
    },
  })

  const isOurs = (call: CallBegun) => supervisor.tools.some((tool) => tool.name === call.tool)

  const begin = supervisor.guard("execute.before", async (call: CallBegun) => {
    const { session } = await adapter.open(call.sessionID)
    const refusal = isOurs(call) ? undefined : await session.beforeTool(() => toIntent(call))
    // No later hook tells of a refused call, and to repeat one is to go in circles.
    if (refusal) session.step({ ...toIntent(call), name: call.tool, output: refusal, error: true })
    else running.set(key(call), performance.now())
    return refusal
  })

  // A `stack_*` call that the host refused never reached the daemon, so it counts as a step.
  async function report(call: CallEnded): Promise<void> {
    const began = running.get(key(call))
    running.delete(key(call))
    if (began === undefined && isOurs(call)) return
    const duration_ms = began && Math.round(performance.now() - began)
    const { session } = await adapter.open(call.sessionID)
    session.step({ ...toStep(call, ctx.location.directory), duration_ms })
  }

  await ctx.tool.transform((editor) => {
    for (const tool of supervisor.tools) editor.add(define(tool))
  })
  await ctx.tool.hook("execute.before", async (call) => {
    const refusal = await begin(call)
    if (refusal) throw new Error(refusal)
  })
  await ctx.tool.hook("execute.after", supervisor.guard("execute.after", report))
}
