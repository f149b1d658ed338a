// Whose a new message is: ours, the host's, another plugin's or the user's.

import { type Entry, typed } from "./api.ts"
import type { Chat } from "./chat.ts"
import type { Latch } from "./latch.ts"
import { isAside, isFromUser, isOurs, textOf } from "./transcript.ts"

export async function newMessage(chat: Chat, entry: Entry, latch: Latch): Promise<void> {
  const { info, parts } = entry
  const texts = parts.flatMap((part) => (part.type === "text" ? [part] : []))
  // The host stores what `session.stopping` gave it under an id that it does not tell.
  const handed = chat.handed !== undefined && texts.some((part) => part.text === chat.handed)
  chat.handed = undefined
  if (handed || isOurs(entry) || isAside(entry)) return
  chat.unanswered = true
  if (isFromUser(entry)) {
    chat.foreign.clear()
    // A script may answer at once. The daemon must first hear what it is an answer to.
    chat.arriving = true
    await chat.reported
    chat.arriving = false
    return chat.session.userMessage(typed(textOf(parts)), info.id)
  }
  const job = [...chat.jobs.keys()].find((id) => texts[0]?.text.startsWith(`<task id="${id}"`))
  if (job) chat.jobs.delete(job)
  else chat.foreign.add(info.id)
  latch.intercept(chat, entry)
  if (!chat.busy || chat.holding) await chat.session.supersede()
}
