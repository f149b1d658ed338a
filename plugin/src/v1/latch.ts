// Holds plain `opencode run` open. It exits before a prompt sent at idle can run, but its loop
// never ends while the last reply has a tool part. So each reply gets a pending part, and the
// next `messages.transform`, which is awaited, either completes it with a continuation or stops.
//
// Storing and deleting a part each cost the host a request, so both are done while the model
// answers. A reply that comes sooner than that gets its part only if it may be the last.

import { describe, THINKING_MS } from "../util.ts"
import { type Entry, HEADLESS, isAssistant, newId, type Part, type ToolPart } from "./api.ts"
import type { Chat } from "./chat.ts"
import { deletePart, putPart } from "./internals.ts"
import { asUser, isFinal, LATCH, newest, textOf } from "./transcript.ts"
import { decide, endTurn, USE_STACKD_RUN } from "./turns.ts"

function isLatch(part: Part): part is ToolPart {
  return part.type === "tool" && part.tool === LATCH
}

/** The conversation as the model sees it: a completed latch is a user's message. */
export function unlatched(entries: Entry[]): Entry[] {
  return entries.flatMap((entry) => {
    const latch = entry.parts.find(isLatch)
    if (!latch) return [entry]
    const reply = { ...entry, parts: entry.parts.filter((part) => !isLatch(part)) }
    if (latch.state.status !== "completed") return [reply]
    return [reply, asUser(entry, latch.id, latch.state.output)]
  })
}

export class Latch {
  /** The part for each session's current reply, and the timer that stores it. */
  private readonly due = new Map<Chat, { part: ToolPart; timer: NodeJS.Timeout }>()
  private readonly armed = new Map<Chat, ToolPart>()
  /** What arrived for a session while it was held. */
  private readonly arrived = new Map<Chat, string[]>()
  private writes: Promise<unknown> = Promise.resolve()
  private broken = false

  /** Call as a request is built. */
  async prepare(chat: Chat): Promise<void> {
    if (!HEADLESS || this.broken || chat.app.hasStopping) return
    if (chat.parent || !chat.session.supervised) return
    const messageID = chat.awaited ?? (await chat.last())?.info.id
    if (!messageID) return
    const id = newId("prt")
    const state = { status: "pending", input: {}, raw: "" } as const
    const part = { id, sessionID: chat.id, messageID, callID: id, tool: LATCH, state }
    const timer = setTimeout(() => void this.arm(chat), THINKING_MS)
    this.due.set(chat, { part: { ...part, type: "tool" }, timer })
  }

  /** The current reply may be the last. Resolves when its part is stored. */
  arm(chat: Chat): Promise<unknown> {
    const part = this.takeDue(chat)
    if (!part) return this.writes
    const earlier = this.armed.get(chat)
    this.armed.set(chat, part)
    const stored = this.write(chat, () => putPart(chat.app.client, part))
    if (earlier) this.write(chat, () => deletePart(chat.app.client, earlier))
    return stored
  }

  /** The current reply has called a tool, so the loop goes on by itself. */
  skip(chat: Chat): void {
    this.takeDue(chat)
  }

  /** Resolves when all that was asked for is stored. */
  stored(): Promise<unknown> {
    return this.writes
  }

  disarm(chat: Chat): void {
    const part = this.armed.get(chat)
    this.takeDue(chat)
    this.armed.delete(chat)
    if (part) this.write(chat, () => deletePart(chat.app.client, part))
  }

  /** Decides, if only the latch has kept the loop going. False when the turn was ended. */
  async release(chat: Chat, entries: Entry[]): Promise<boolean> {
    const last = newest(entries)
    const part = last?.parts.find(isLatch)
    if (!last || part?.state.status !== "pending" || !isAssistant(last) || !isFinal(last)) {
      // A part that was not needed is deleted when the next is stored.
      this.takeDue(chat)
      return true
    }
    const arrived: string[] = []
    this.arrived.set(chat, arrived)
    const decision = decide(chat, last, chat.session.signal)
    const text = await chat.app.supervisor.guard("deciding", () => decision)()
    this.arrived.delete(chat)
    const output = arrived.join("\n\n") || text || chat.handed
    chat.handed = undefined
    if (!output) {
      this.disarm(chat)
      await this.writes
      await endTurn(chat)
      return false
    }
    const time = { start: Date.now(), end: Date.now() }
    part.state = { status: "completed", input: {}, output, title: "continue", metadata: {}, time }
    this.armed.delete(chat)
    await this.write(chat, () => putPart(chat.app.client, part))
    return true
  }

  /**
   * A background result that comes while the session is held is too late for the waiting request,
   * and would be answered out of turn. So the latch carries it, and the message is set aside.
   */
  intercept(chat: Chat, { info, parts }: Entry): void {
    const arrived = this.arrived.get(chat)
    if (!arrived || !chat.user) return
    arrived.push(textOf(parts.map((part) => ({ ...part, synthetic: false }))))
    for (const part of parts) if (part.type === "text") part.ignored = true
    info.time.created = chat.user.time.created - 1
  }

  private takeDue(chat: Chat): ToolPart | undefined {
    const due = this.due.get(chat)
    this.due.delete(chat)
    clearTimeout(due?.timer)
    return due?.part
  }

  private write(chat: Chat, request: () => Promise<void>): Promise<unknown> {
    this.writes = this.writes.then(request).catch((error) => {
      const text = `The agent cannot be continued (${describe(error)}): ${USE_STACKD_RUN}`
      if (!this.broken) chat.app.supervisor.host.show({ level: "warning", text })
      this.broken = true
    })
    return this.writes
  }
}
