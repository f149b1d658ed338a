// OpenCode 2's request messages, as folds and notes need them.

import type { Message, View } from "../protocol.ts"
import { applyView } from "../view.ts"
import type { Part, RequestMessage } from "./api.ts"

export function userMessage(text: string): RequestMessage {
  return { role: "user", content: [{ type: "text", text }] }
}

/** Tool output as text, whichever of its forms it has. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value
  if (Array.isArray(value)) return value.map((part) => part?.text ?? "").join("\n")
  return JSON.stringify(value) ?? ""
}

function readable(part: Part): string[] {
  if (part.type === "text") return [part.text]
  if (part.type === "tool-call") return [`${part.name} ${JSON.stringify(part.input)}`]
  return part.type === "tool-result" ? [textOf(part.result.value)] : []
}

export class Conversation {
  /** Only what the host has stored gets a key. The rest is never folded or followed by a note. */
  private readonly keys = new Map<RequestMessage, string>()

  constructor(private readonly messages: RequestMessage[]) {
    let caller: string | undefined
    let results = 0
    for (const message of messages) {
      if (message.role === "assistant") [caller, results] = [message.id, 0]
      // A result has no id of its own, and some providers use the same call id in every reply.
      const key = message.role === "tool" ? caller && `${caller}/${results++}` : message.id
      if (key && message.role !== "system") this.keys.set(message, key)
    }
  }

  get last(): string | undefined {
    return [...this.keys.values()].at(-1)
  }

  history(): Message[] {
    return [...this.keys].map(([{ role, content }, key]) => ({
      key,
      role: role as Message["role"],
      size: Buffer.byteLength(JSON.stringify(content)),
      calls: content.flatMap((part) => (part.type === "tool-call" ? [part.id] : [])),
      results: content.flatMap((part) => (part.type === "tool-result" ? [part.id] : [])),
      keep: content.some((part) => "name" in part && part.name === "skill"),
      text: content.flatMap(readable).join("\n"),
    }))
  }

  seenAs(view: View): RequestMessage[] {
    return applyView(this.messages, view, {
      key: (message) => this.keys.get(message) ?? "",
      isUser: (message) => message.role === "user",
      extend: (message, text) => ({
        ...message,
        content: [...message.content, { type: "text" as const, text }],
      }),
      note: (_after, text) => userMessage(text),
    })
  }
}
