// Folds and notes: how an outgoing request differs from the stored conversation.

import type { Message, View } from "./protocol.ts"
import { clip } from "./util.ts"

// JSON takes up to six bytes for a character, and the daemon takes bodies of 8 MiB.
const HISTORY_CHARACTERS = 1_000_000
const MESSAGE_CHARACTERS = 100_000

/** Shortens the longest texts until the history fits in one event. */
export function fit(messages: Message[]): Message[] {
  const lengths = messages.map((message) => message.text?.length ?? 0)
  const total = (limit: number) => lengths.reduce((sum, n) => sum + Math.min(n, limit), 0)
  let limit = MESSAGE_CHARACTERS
  while (total(limit) > HISTORY_CHARACTERS) limit = Math.floor(limit * 0.8)
  return messages.map((message) => ({ ...message, text: clip(message.text ?? "", limit) }))
}

/** What a view needs to know of a host's messages. */
export interface Shape<M> {
  key(message: M): string
  isUser(message: M): boolean
  /** A copy of a user's message with one more text part. */
  extend(message: M, text: string): M
  /** A user-role message that follows `after`. */
  note(after: M, text: string, index: number): M
}

/** The same messages and view always give the same request, so cached prefixes hold. */
export function applyView<M>(messages: M[], view: View, shape: Shape<M>): M[] {
  const hidden = new Set(view.hidden)
  const notes = Map.groupBy(view.notes ?? [], (note) => note.after)
  return messages.flatMap((message) => {
    const key = shape.key(message)
    const texts = (notes.get(key) ?? []).map((note) => note.text)
    const shown = hidden.has(key) ? [] : [message]
    if (shown.length > 0 && shape.isUser(message)) {
      return [texts.reduce((longer, text) => shape.extend(longer, text), message)]
    }
    return [...shown, ...texts.map((text, index) => shape.note(message, text, index))]
  })
}
