// The end of a turn, by whichever way the host reports it. One turn gets one decision.

import { announce, type HostActions } from "../orders.ts"
import type { Turn } from "../reports.ts"
import { type Entry, HEADLESS, isAssistant } from "./api.ts"
import type { Chat } from "./chat.ts"
import { sendContinuation } from "./continuation.ts"
import { deleteMessage, showStatus } from "./internals.ts"
import { endingOf, failure, textOf } from "./transcript.ts"

export const USE_STACKD_RUN =
  "plain `opencode run` could not be held open. `stackd run` does not have this limit."

function turnOf(chat: Chat, last: Entry): Turn {
  const agent = chat.user?.agent ?? last.info.agent
  const unanswered = chat.error ? failure(chat.error) : { finish: "aborted" as const }
  const hasWords = isAssistant(last) && last.info.structured === undefined
  return {
    turn: last.info.id,
    ...(isAssistant(last) ? endingOf(last) : unanswered),
    text: hasWords ? textOf(last.parts) : undefined,
    agent,
    read_only: chat.app.readOnlyAgents.has(agent),
    summary: last.info.summary === true,
    rival: chat.otherLoop || chat.foreign.has(chat.user?.id ?? ""),
    question_open: chat.questions.size > 0,
    background: chat.background,
  }
}

/** Puts the turn to the daemon, and gives the text to continue with, if any. */
export async function decide(
  chat: Chat,
  last: Entry,
  since: AbortSignal,
  ending: Partial<Turn> = {},
  onHold?: () => void,
): Promise<string | undefined> {
  if (chat.decided === last.info.id) return undefined
  chat.decided = last.info.id
  chat.settled = chat.requests
  if (isAssistant(last)) chat.count(last)
  const { directory, supervisor } = chat.app
  const actions: HostActions = {
    background: () => chat.background,
    starting(order) {
      chat.holding = true
      onHold?.()
      showStatus(directory, chat.id, "busy")
      if (order.do !== "check" || chat.arriving) return
      supervisor.host.show({ level: "info", text: announce(order) })
    },
  }
  try {
    const text = await chat.session.turnEnded({ ...turnOf(chat, last), ...ending }, actions, since)
    return chat.parent || chat.arriving ? undefined : text
  } finally {
    if (chat.holding && !chat.busy) showStatus(directory, chat.id, "idle")
    chat.holding = false
  }
}

/** The session has gone idle. Resolves when the turn is decided. */
export function idle(chat: Chat): Promise<unknown> {
  // No request of ours since the last end: a repeated idle, or the user's own `!command`.
  if (chat.settled === chat.requests) return chat.deciding
  chat.settled = chat.requests
  const { signal } = chat.session
  const { supervisor } = chat.app
  const held = Promise.withResolvers<void>()
  chat.deciding = supervisor.guard("idle", async () => {
    const last = chat.finished ?? (await chat.last())
    // Another turn has begun meanwhile, and its end will be decided.
    if (!last || signal.aborted || chat.busy) return
    const text = await decide(chat, last, signal, {}, held.resolve)
    if (!text) return
    if (HEADLESS) chat.session.tell({ type: "continuation.failed", error: USE_STACKD_RUN })
    else void sendContinuation(chat, text, signal)
  })()
  chat.reported = Promise.race([chat.deciding, held.promise])
  return chat.deciding
}

/** `session.stopping`, on a host that has it: the loop waits for this answer. */
export async function stopping(chat: Chat, output: { stop?: boolean; message?: string }) {
  chat.app.hasStopping = true
  const { signal } = chat.session
  const last = await chat.last()
  if (!last || !isAssistant(last)) return
  const text = await decide(chat, last, signal, last.info.finish ? {} : { finish: "stop" })
  if (!text) return
  output.stop = false
  output.message = text
  chat.handed = text
  if (!HEADLESS) void sendContinuation(chat, text, signal, true)
}

/** Ends the running turn from inside `messages.transform`, before the model is asked. */
export function endTurn(chat: Chat): Promise<unknown> {
  const { client, supervisor } = chat.app
  chat.settled = chat.requests
  chat.deciding = supervisor.guard("ending a turn", async () => {
    const unused = await chat.last()
    await client.session.abort({ path: { id: chat.id }, throwOnError: true })
    if (unused && isAssistant(unused) && unused.parts.length === 0) {
      await deleteMessage(client, chat.id, unused.info.id)
    }
  })()
  return chat.deciding
}
