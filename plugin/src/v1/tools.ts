// stackd's tools, and the report of each call of the host's.

import { statSync } from "node:fs"
import { dirname, join } from "node:path"
import type { Hooks, ToolContext, ToolDefinition } from "@opencode-ai/plugin"
import { describe } from "../util.ts"
import type { App } from "./chat.ts"
import { type Metadata, stepOf, todosOf } from "./steps.ts"
import { idle } from "./turns.ts"

/** Asks as the host's own shell tool does. `ask` throws on a refusal. */
async function permit(context: ToolContext, commands: string[], outside: string[]) {
  const command = commands.join("\n")
  if (outside.length > 0) {
    const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory()
    const directories = [...new Set(outside.map((path) => (isFolder(path) ? path : dirname(path))))]
    const patterns = directories.map((folder) => join(folder, "*"))
    const metadata = { command, directories, patterns }
    await context.ask({ permission: "external_directory", patterns, always: patterns, metadata })
  }
  await context.ask({
    permission: "bash",
    patterns: commands,
    always: commands,
    metadata: { command },
  })
  return true
}

export function toolHooks(app: App): Hooks {
  const { supervisor } = app
  const ours = new Map(supervisor.tools.map((tool) => [tool.name, tool]))
  const began = new Map<string, number>()

  const definitions = supervisor.tools.map(({ name, description, parameters }) => {
    const execute = async (args: unknown, context: ToolContext & { callID?: string }) => {
      try {
        const { session } = await app.open(context.sessionID)
        return await session.tool(name, args, context.callID, {
          signal: context.abort,
          permit: (commands, outside) => permit(context, commands, outside),
        })
      } catch (error) {
        return `stackd could not carry this out (${describe(error)}). Go on without it.`
      }
    }
    return [name, { description, args: parameters.properties ?? {}, execute } as ToolDefinition]
  })

  return {
    tool: Object.fromEntries(definitions),
    // From `args` alone the host would make every argument required.
    "tool.definition": async ({ toolID }, output) => {
      const tool = ours.get(toolID)
      if (tool) Object.assign(output, { jsonSchema: tool.parameters })
    },
    "tool.execute.before": async ({ callID }) => {
      began.set(callID, performance.now())
    },
    "tool.execute.after": supervisor.guard("a step", async (input, output) => {
      const { tool, sessionID, callID, args } = input
      const duration_ms = Math.round(performance.now() - (began.get(callID) ?? performance.now()))
      began.delete(callID)
      if (ours.has(tool)) return
      const chat = await app.open(sessionID)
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
      await chat.session.step({ ...step, output: text, duration_ms })
    }),
  }
}
