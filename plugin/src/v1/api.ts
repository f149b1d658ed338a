// OpenCode 1's shapes. Its plugin types name an older SDK than the one whose data it sends.

import { randomBytes } from "node:crypto"
import type { PluginInput } from "@opencode-ai/plugin"
import type { AssistantMessage, Message, Part } from "@opencode-ai/sdk/v2"
import { unquote } from "../util.ts"

export type {
  AssistantMessage,
  Event,
  Part,
  TextPart,
  ToolPart,
  UserMessage,
} from "@opencode-ai/sdk/v2"

export type Client = PluginInput["client"]

/** A stored message. An assistant's holds its tool calls together with their results. */
export interface Entry<Info = Message> {
  info: Info
  parts: Part[]
}

export function isAssistant(entry: Entry): entry is Entry<AssistantMessage> {
  return entry.info.role === "assistant"
}

let counter = 0

/** An id that sorts among the host's own: the time and a counter, then random characters. */
export function newId(prefix: "msg" | "prt"): string {
  const order = BigInt.asUintN(48, BigInt(Date.now()) * 4096n + BigInt(++counter % 4096))
  return `${prefix}_${order.toString(16).padStart(12, "0")}${randomBytes(7).toString("hex")}`
}

// Until it knows its subcommand, the host gives the next word to every option but these.
const TAKES_NO_VALUE = /^(--(print-logs|pure|no-.*)|.*=.*)$/

function subcommandOf(words: string[]): string | undefined {
  const isValue = (before = "") => before.startsWith("-") && !TAKES_NO_VALUE.test(before)
  return words.find((word, i) => !word.startsWith("-") && !isValue(words[i - 1]))
}

/** Plain `opencode run`, which exits as soon as its session is idle. */
export const HEADLESS = subcommandOf(process.argv.slice(2)) === "run"

/** What the person typed, without the quotes that `opencode run` adds. */
export function typed(text: string): string {
  return HEADLESS ? unquote(text) : text
}
