// Sends a continuation to an idle session, and makes sure that a turn comes of it.

import { describe, sleep } from "../util.ts"
import { newId } from "./api.ts"
import type { Chat } from "./chat.ts"

const START_MS = 5000
const LOOK_MS = 50

/** Our messages are known by this mark on a stored part, never by their text. */
export const MARK = { stackd: true }

/** The turn's agent and model. Without them the host uses its default agent, which may do more. */
export function sameAgent({ user }: Chat) {
  if (!user) return {}
  const { variant, ...model } = user.model
  return { agent: user.agent, model, variant, system: user.system }
}

/**
 * Tries twice. If the host was already handed the text another way, that was the first try.
 * Both tries carry the same ids, so the message is stored once.
 */
export async function sendContinuation(
  chat: Chat,
  text: string,
  signal: AbortSignal,
  handed = false,
): Promise<void> {
  const { requests } = chat
  const over = () => signal.aborted || chat.requests > requests
  const parts = [{ id: newId("prt"), type: "text" as const, text, metadata: MARK }]
  const body = { ...sameAgent(chat), messageID: newId("msg"), parts }
  let error = ""
  for (const send of [!handed, true]) {
    if (over()) return
    try {
      const request = { path: { id: chat.id }, body, throwOnError: true } as const
      if (send) await chat.app.client.session.promptAsync(request)
    } catch (cause) {
      error = describe(cause)
    }
    // A busy session may take its time to reach the model, while its tools or servers start.
    const deadline = performance.now() + START_MS
    while (!over() && (chat.busy || performance.now() < deadline)) await sleep(LOOK_MS)
  }
  if (!over()) chat.session.tell({ type: "continuation.failed", error })
}
