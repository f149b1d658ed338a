// stackd's tools, and the report of each call of the host's.

import type { Hooks, ToolDefinition } from "@opencode-ai/plugin"
import type { Intent } from "../reports.ts"
import { describe, within } from "../util.ts"
import type { App, Chat } from "./chat.ts"
import type { Latch } from "./latch.ts"
import { type Call, permit } from "./permission.ts"
import { type Metadata, stepOf, todosOf } from "./steps.ts"
import { idle } from "./turns.ts"

const STEP_MS = 2

export function toolHooks(app: App, latch: Latch): Hooks {
  const { supervisor } = app
  const ours = new Set(supervisor.tools.map((tool) => tool.name))

  const definitions = supervisor.tools.map(({ name, description, parameters }) => {
    const execute = async (args: unknown, context: Call) => {
      try {
        const chat = await app.open(context.sessionID)
        return await chat.session.tool(name, args, context.callID, {
          signal: context.abort,
          permit: (commands, folders) => permit(chat, context, commands, folders),
        })
      } catch (error) {
        return `stackd could not carry this out (${describe(error)}). Go on without it.`
      }
    }
    return [name, { description, args: parameters.properties ?? {}, execute } as ToolDefinition]
  })

  const beforeTool = supervisor.guard(
    "a tool call",
    (chat: Chat, intent: () => Intent, signal: AbortSignal) =>
      chat.session.beforeTool(intent, signal),
  )

  return {
    tool: Object.fromEntries(definitions),
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const chat = app.chats.get(sessionID)
      if (chat) latch.skip(chat)
      if (!chat || ours.has(tool)) return
      const { signal } = chat.running
      const refusal = await beforeTool(chat, () => stepOf(tool, args ?? {}, app.directory), signal)
      // The host would still run a call that was held here when the user pressed Esc.
      if (signal.aborted) throw new Error("Tool execution aborted")
      if (refusal) throw new Error(refusal)
      chat.began.set(callID, performance.now())
    },
    "tool.execute.after": supervisor.guard("a step", async (input, output) => {
      const { tool, sessionID, callID, args } = input
      if (ours.has(tool)) return
      const chat = await app.open(sessionID)
      const now = performance.now()
      const duration_ms = Math.round(now - (chat.began.get(callID) ?? now))
      const metadata: Metadata = output?.metadata ?? {}
      const child = tool === "task" ? metadata.sessionId : undefined
      const subagent = app.chats.get(child ?? "")
      if (child && metadata.background) chat.jobs.set(child, Number.POSITIVE_INFINITY)
      // The daemon must have a subagent's report before its caller's step ends.
      else if (subagent) await idle(subagent)
      if (tool === "todowrite") chat.session.tell({ type: "todos.updated", todos: todosOf(args) })
      const step = stepOf(tool, args ?? {}, app.directory, metadata)
      // An MCP tool's result comes as it was sent.
      const text = output?.output ?? JSON.stringify(output ?? "")
      // The host reads no pipe from here until its next request. After this short wait, the daemon
      // takes in the step while the host stores it.
      await within(STEP_MS, chat.session.step({ ...step, output: text, duration_ms }))
    }),
  }
}
