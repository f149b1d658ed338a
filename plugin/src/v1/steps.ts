// OpenCode 1's tools, as steps.

import { resolve } from "node:path"
import type { Todo } from "../protocol.ts"
import type { Step, ToolKind } from "../reports.ts"

const KINDS = new Map<string, ToolKind>([
  ["bash", "bash"],
  ["read", "read"],
  ["webfetch", "read"],
  ["glob", "search"],
  ["grep", "search"],
  ["list", "search"],
  ["lsp", "search"],
  ["websearch", "search"],
  ["edit", "edit"],
  ["apply_patch", "edit"],
  ["write", "write"],
  ["todowrite", "todo"],
  ["task", "subagent"],
])
const TODO_STATES: Todo["status"][] = ["pending", "in_progress", "completed", "cancelled"]
const MOST_TODOS = 1000

export type Args = Record<string, unknown>

export interface Metadata {
  exit?: number | null
  files?: { filePath: string; movePath?: string }[]
  background?: boolean
  sessionId?: string
}

export function stepOf(name: string, args: Args, directory: string, metadata: Metadata = {}) {
  const tool = KINDS.get(name) ?? "other"
  const patched = name === "apply_patch" ? (metadata.files ?? []) : []
  const named = [args.filePath, ...patched.flatMap((file) => [file.filePath, file.movePath])]
  const written = tool === "edit" || tool === "write" ? named : []
  return {
    tool,
    name,
    input: tool === "bash" ? String(args.command) : JSON.stringify(args),
    exit: tool === "bash" ? (metadata.exit ?? undefined) : undefined,
    // The host answers a call that it cannot parse with a tool of this name.
    error: name === "invalid",
    paths: written.filter((path) => typeof path === "string").map((p) => resolve(directory, p)),
  } satisfies Step
}

export function todosOf(args: Args): Todo[] {
  const todos = args.todos as { content: string; status: string }[]
  return todos.slice(0, MOST_TODOS).map(({ content, status }) => ({
    text: content,
    status: TODO_STATES.find((known) => known === status.toLowerCase()) ?? "pending",
  }))
}
