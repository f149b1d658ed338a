// Asks for an agent's check as the host's own shell tool would ask.

import { join } from "node:path"
import type { ToolContext } from "@opencode-ai/plugin"
import { within } from "../util.ts"
import type { Chat } from "./chat.ts"
import { putPart } from "./internals.ts"
import { toolCalls } from "./transcript.ts"

// A rule answers at once. Past this time, a person is being asked.
const RULE_MS = 100

export type Call = ToolContext & { callID?: string }

async function ask(call: Call, commands: string[], folders: string[]): Promise<void> {
  const command = commands.join("\n")
  if (folders.length > 0) {
    const directories = [...new Set(folders)]
    const patterns = directories.map((folder) => join(folder, "*"))
    const metadata = { command, directories, patterns }
    await call.ask({ permission: "external_directory", patterns, always: patterns, metadata })
  }
  if (commands.length === 0) return
  await call.ask({
    permission: "bash",
    patterns: commands,
    always: commands,
    metadata: { command },
  })
}

/** The TUI's prompt shows the call's `command` argument, and for a frame there is none. */
async function setCommand(chat: Chat, call: Call, command: unknown): Promise<unknown> {
  const message = await chat.message(call.messageID)
  const part = message && toolCalls(message).find((each) => each.callID === call.callID)
  if (!part) return undefined
  const before = part.state.input.command
  part.state.input = { ...part.state.input, command }
  await putPart(chat.app.client, part)
  return before
}

export async function permit(chat: Chat, call: Call, commands: string[], folders: string[]) {
  const answer = ask(call, commands, folders).then(
    () => true,
    () => false,
  )
  if ((await within(RULE_MS, answer)) !== undefined) return answer
  const show = chat.app.supervisor.guard("showing a check", setCommand)
  const before = await show(chat, call, commands.join("\n"))
  await answer
  if (!call.abort.aborted) await show(chat, call, before)
  return answer
}
