// `/stack`. The daemon reads the words; no model is asked unless they set a task.

import { HEADLESS, type Part, typed } from "./api.ts"
import type { Chat } from "./chat.ts"
import { MARK, sameAgent } from "./continuation.ts"

export const COMMAND = {
  template: "$ARGUMENTS",
  description: "stackd: set a goal with a check, see the tree, pause, resume",
}
// The commands of other plugins that keep an agent going, and the words that end them.
const OTHER_LOOP = /^(goal|ralph|.*loop)$/
const ENDS_LOOP = /^\s*(cancel|clear|off|pause|stop)\s*$/i

export function noteOtherCommand(chat: Chat, name: string, words: string): void {
  if (/^(cancel|stop)-/.test(name)) chat.otherLoop = false
  else if (OTHER_LOOP.test(name) && words.trim()) chat.otherLoop = !ENDS_LOOP.test(words)
}

/** True when the command has been answered, and must not reach the model. */
export async function runCommand(chat: Chat, words: string, parts: Part[]): Promise<boolean> {
  const { client, supervisor } = chat.app
  const { text, order } = await chat.session.command(typed(words.trim()))
  const path = { id: chat.id }
  if (order?.do === "prompt" || (order?.do === "continue" && !chat.busy)) {
    const metadata = order.do === "continue" ? MARK : undefined
    const attached = parts.filter((part) => part.type !== "text")
    parts.splice(0, parts.length, { type: "text", text: order.text, metadata } as Part, ...attached)
    chat.otherLoop = false
    if (text) supervisor.host.show({ level: "info", text })
    return false
  }
  // A stored message would make a running turn take one more step, would make an undo final,
  // and as a session's first would cost it its title.
  if (HEADLESS || chat.busy || chat.undone || !(await chat.last())) {
    if (text) supervisor.host.show({ level: "info", text })
  } else if (text) {
    const shown = [{ type: "text" as const, text, ignored: true, metadata: MARK }]
    await client.session.prompt({ path, body: { ...sameAgent(chat), noReply: true, parts: shown } })
  }
  // `opencode run` exits only when it hears "idle", which this makes the host say.
  if (HEADLESS) await client.session.abort({ path })
  return true
}
