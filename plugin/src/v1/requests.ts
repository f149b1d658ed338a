// What happens before each request to the model.

import { applyView } from "../view.ts"
import { type Entry, isAssistant, type UserMessage } from "./api.ts"
import type { Chat } from "./chat.ts"
import { type Latch, unlatched } from "./latch.ts"
import { messageOf, newest, SHAPE } from "./transcript.ts"
import { decide, endTurn } from "./turns.ts"

/** The host reads only the array that it passed in. */
function replace(entries: Entry[], next: Entry[]): void {
  entries.length = 0
  for (const entry of next) entries.push(entry)
}

export async function beforeRequest(chat: Chat, entries: Entry[], latch: Latch): Promise<void> {
  const { session } = chat
  if (chat.summarising) {
    chat.summarising = false
    return replace(entries, applyView(unlatched(entries), session.view, SHAPE))
  }
  const reply = newest(entries.filter(isAssistant))
  if (reply && isAssistant(reply)) chat.count(reply)
  if (!(await latch.release(chat, entries))) return
  chat.user = newest(entries.filter((entry) => !isAssistant(entry)))?.info as UserMessage
  const shown = unlatched(entries)
  const last = shown.at(-1)
  const { signal } = chat.running
  if (last) await session.beforeRequest(last.info.id, () => shown.map(messageOf), signal)
  if (session.halted || signal.aborted) {
    // Before a turn's first request, the newest reply is an earlier turn's.
    const ended = chat.settled === chat.requests ? newest(entries) : reply
    if (ended) await decide(chat, ended, session.signal, { finish: "aborted" })
    session.halted = false
    if (!signal.aborted) await endTurn(chat)
    return
  }
  chat.requests++
  chat.unanswered = false
  chat.error = undefined
  chat.handed = undefined
  // The host has made the reply's message by now, but its event may be yet to come.
  chat.awaited = entries.some(({ info }) => info.id === chat.reply?.id) ? undefined : chat.reply?.id
  await latch.prepare(chat)
  replace(entries, applyView(shown, session.view, SHAPE))
}

/** Gives the text for the summariser. */
export async function beforeCompaction(chat: Chat, latch: Latch): Promise<string | undefined> {
  chat.summarising = true
  chat.awaited = undefined
  latch.disarm(chat)
  const reply = chat.reply && (await chat.message(chat.reply.id))
  if (reply && isAssistant(reply)) chat.count(reply)
  chat.requests++
  return (await chat.session.ask({ type: "compaction", phase: "started" }))?.text ?? undefined
}
