// The adapter for OpenCode 1: its hooks, each guarded so that nothing of ours throws into it.

import type { Config, Hooks, PluginInput } from "@opencode-ai/plugin"
import { deniesEveryEdit } from "../agents.ts"
import { claim } from "../once.ts"
import { Supervisor } from "../supervisor.ts"
import { within } from "../util.ts"
import { type Entry, type Event, HEADLESS, type Part } from "./api.ts"
import { App } from "./chat.ts"
import { COMMAND, noteOtherCommand, runCommand } from "./command.ts"
import { Display } from "./display.ts"
import { onEvent } from "./events.ts"
import { allowOptionalArguments, handled } from "./internals.ts"
import { Latch } from "./latch.ts"
import { newMessage } from "./messages.ts"
import { beforeCompaction, beforeRequest } from "./requests.ts"
import { toolHooks } from "./tools.ts"
import { idle, stopping } from "./turns.ts"

const CLOSING_MS = 5000

interface Stopping {
  "session.stopping"?(
    input: { sessionID: string },
    output: { stop?: boolean; message?: string },
  ): Promise<void>
}

function configure(app: App, config: Config): void {
  config.command = { stack: COMMAND, ...config.command }
  for (const [name, agent] of Object.entries(config.agent ?? {})) {
    const permissions = (agent?.permission ?? {}) as Record<string, string | Record<string, string>>
    const rules = Object.entries(permissions)
      .filter(([action]) => action === "edit" || action === "*")
      .flatMap(([, given]) => Object.entries(typeof given === "string" ? { "*": given } : given))
      .map(([pattern, effect]) => ({ pattern, effect }))
    if (deniesEveryEdit(rules)) app.readOnlyAgents.add(name)
  }
}

export async function server(input: PluginInput): Promise<Hooks & Stopping> {
  const { client, directory, worktree } = input
  const release = claim(directory)
  if (!release) return {}
  const display = new Display(client)
  // Outside a git repository, the host's work tree is "/".
  const supervisor = await Supervisor.start(
    directory,
    worktree === "/" ? directory : worktree,
    display,
  )
  const app = new App(client, directory, supervisor)
  const latch = new Latch()
  const guard = supervisor.guard.bind(supervisor)

  const hooks: Hooks & Stopping = {
    ...toolHooks(app, latch),

    config: guard("config", (config) => configure(app, config)),

    event: guard("an event", ({ event }) => onEvent(app, event as Event, latch)),

    "chat.message": guard("a message", async ({ sessionID }, { message, parts }) => {
      await newMessage(await app.open(sessionID), { info: message, parts } as Entry, latch)
    }),

    "command.execute.before": async ({ command, sessionID, arguments: words }, { parts }) => {
      const answered = await guard("a command", async () => {
        const chat = await app.open(sessionID)
        if (command !== "stack") return noteOtherCommand(chat, command, words)
        return runCommand(chat, words, parts as Part[])
      })()
      if (answered) throw handled()
    },

    "experimental.chat.messages.transform": guard("a request", async (_, { messages }) => {
      const id = messages[0]?.info.sessionID
      if (id) await beforeRequest(await app.open(id), messages as Entry[], latch)
    }),

    "experimental.chat.system.transform": guard("the system text", (input, { system }) => {
      const chat = app.chats.get(input.sessionID ?? "")
      if (!chat) return
      // With nothing to summarise, no transform comes between `compacting` and here.
      chat.summarising = false
      // Only the agent's own requests name the directory; a title's and a summary's do not.
      if (!system[0]?.includes(directory)) return
      system[0] += `\n\n${supervisor.manifest.system}`
      chat.window = input.model.limit.context
    }),

    "experimental.text.complete": guard("a reply", async ({ sessionID }) => {
      const chat = app.chats.get(sessionID)
      if (chat) await latch.arm(chat)
    }),

    "experimental.session.compacting": guard("compacting", async ({ sessionID }, { context }) => {
      const text = await beforeCompaction(await app.open(sessionID), latch)
      if (text) context.push(text)
    }),

    "session.stopping": guard("stopping", async ({ sessionID }, output) => {
      await stopping(await app.open(sessionID), output)
    }),

    dispose: guard("closing", async () => {
      release()
      const chats = HEADLESS ? [...app.chats.values()] : []
      for (const chat of chats) latch.disarm(chat)
      await within(CLOSING_MS, Promise.all([...chats.map(idle), latch.stored()]))
      await supervisor.close()
      await within(CLOSING_MS, display.flush())
    }),
  }
  allowOptionalArguments(hooks, supervisor.tools)
  return hooks
}
