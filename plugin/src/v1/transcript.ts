// Reads OpenCode 1's messages in stackd's terms.

import type { Message } from "../protocol.ts"
import type { Turn, Usage } from "../reports.ts"
import type { Shape } from "../view.ts"
import type { AssistantMessage, Entry, Part, TextPart, ToolPart, UserMessage } from "./api.ts"

/** The tool name of the latch's parts. No such tool exists. */
export const LATCH = "stackd"

export function textOf(parts: Part[]): string {
  const spoken = parts.filter((p): p is TextPart => p.type === "text" && !p.ignored && !p.synthetic)
  return spoken.map((part) => part.text).join("\n")
}

/** A message that is only shown to the person, as plugins post them. */
export function isAside({ parts }: Entry): boolean {
  return parts.length > 0 && parts.every((part) => part.type === "text" && part.ignored)
}

export function isOurs({ parts }: Entry): boolean {
  return parts.some((part) => part.type === "text" && part.metadata?.stackd === true)
}

/** The person wrote it, and not stackd, the host or another plugin. */
export function isFromUser(entry: Entry): boolean {
  if (entry.info.role !== "user" || isOurs(entry) || isAside(entry)) return false
  return entry.parts.some((p) => (p.type === "text" ? !p.synthetic : p.type !== "compaction"))
}

export function toolCalls(entry: Entry): ToolPart[] {
  return entry.parts.filter((p): p is ToolPart => p.type === "tool" && p.tool !== LATCH)
}

/** By time, because a compaction puts its summary before the messages that it keeps. */
export function newest(entries: Entry[]): Entry | undefined {
  return entries.reduce<Entry | undefined>(
    (best, entry) => (best && best.info.time.created > entry.info.time.created ? best : entry),
    undefined,
  )
}

function calledTool(entry: Entry): boolean {
  return toolCalls(entry).some((call) => !call.metadata?.providerExecuted)
}

/** The reply called no tool, so the host's loop would end on it. */
export function isFinal(entry: Entry<AssistantMessage>): boolean {
  const { finish = "unknown" } = entry.info
  return !calledTool(entry) && finish !== "tool-calls" && finish !== "unknown"
}

export function usageOf(entry: Entry<AssistantMessage>, window: number): Usage {
  const { tokens, cost, summary, error } = entry.info
  const fresh = tokens.input + tokens.cache.write + tokens.output + tokens.reasoning
  const context = summary ? tokens.output : fresh + tokens.cache.read
  const final = isFinal(entry)
  const idle = !final && !calledTool(entry) && !summary && !error
  return { tokens: fresh, cost, context, window, final: final && !summary, idle }
}

function retryAfter(headers: Record<string, string> = {}): number | undefined {
  const stated = headers["retry-after"] ?? ""
  const seconds = [
    Number.parseFloat(headers["retry-after-ms"] ?? "") / 1000,
    Number.parseFloat(stated),
    (Date.parse(stated) - Date.now()) / 1000,
  ].find(Number.isFinite)
  return seconds === undefined ? undefined : Math.max(0, seconds)
}

export function failure(error: NonNullable<AssistantMessage["error"]>): Partial<Turn> {
  if (error.name === "MessageAbortedError") return { finish: "aborted" }
  if (error.name === "MessageOutputLengthError") return { finish: "length" }
  const api = error.name === "APIError" ? error.data : undefined
  return {
    finish: "error",
    error: String(error.data.message ?? error.name).slice(0, 2000),
    status: api?.statusCode,
    retry_after_s: retryAfter(api?.responseHeaders),
  }
}

/** How a turn ended, given its last message. */
export function endingOf(entry: Entry<AssistantMessage>): Partial<Turn> {
  const { error, finish, structured } = entry.info
  if (error) return failure(error)
  if (isFinal(entry) || structured !== undefined) {
    return { finish: finish === "length" ? "length" : "stop" }
  }
  // The loop was left after a tool call, which only the user can bring about.
  const failed = toolCalls(entry).filter((call) => call.state.status === "error")
  if (failed.some((call) => call.tool === "question")) return { finish: "dismissed" }
  return { finish: failed.length > 0 ? "refused" : "aborted" }
}

function readable(part: Part): string {
  if (part.type === "text") return part.ignored ? "" : part.text
  if (part.type !== "tool") return ""
  const { state } = part
  const call = `[${part.tool}] ${JSON.stringify(state.input)}`
  if (state.status === "error") return `${call}\n${state.error}`
  return state.status === "completed" ? `${call}\n${state.output}` : call
}

/** A pruned tool output is still stored, but is no longer sent. */
function sentBytes(part: Part): number {
  if (part.type === "reasoning") return Buffer.byteLength(part.text)
  const state = part.type === "tool" ? part.state : undefined
  const pruned = state?.status === "completed" && state.time.compacted
  return Buffer.byteLength(pruned ? JSON.stringify(state.input) : readable(part))
}

export function messageOf(entry: Entry): Message {
  const calls = toolCalls(entry)
  const ids = calls.map((call) => call.callID)
  return {
    key: entry.info.id,
    role: entry.info.role,
    size: entry.parts.reduce((sum, part) => sum + sentBytes(part), 0),
    calls: ids,
    results: ids,
    keep: entry.info.summary === true || calls.some((call) => call.tool === "skill"),
    text: entry.parts.map(readable).filter(Boolean).join("\n"),
  }
}

function textPart({ sessionID, id }: Entry["info"], text: string): TextPart {
  return { id: `prt_${id}`, sessionID, messageID: id, type: "text", text, synthetic: true }
}

/** A user-role message that exists only in the outgoing request. */
export function asUser(after: Entry, id: string, text: string): Entry {
  const { sessionID, time, agent } = after.info
  const info = { id, sessionID, time, agent, role: "user" } as UserMessage
  return { info, parts: [textPart(info, text)] }
}

export const SHAPE: Shape<Entry> = {
  key: (entry) => entry.info.id,
  isUser: (entry) => entry.info.role === "user",
  extend: ({ info, parts }, text) => ({ info, parts: [...parts, textPart(info, text)] }),
  note: (after, text, index) => asUser(after, `${after.info.id}_${index}`, text),
}
