// The daemon's events and replies. The models in stackd/events are the authority.

export type ToolKind = "bash" | "read" | "search" | "edit" | "write" | "todo" | "subagent" | "other"

export interface Todo {
  text: string
  status: "pending" | "in_progress" | "completed" | "cancelled"
}

export interface Message {
  key: string
  role: "user" | "assistant" | "tool"
  size: number
  calls?: string[]
  results?: string[]
  keep?: boolean
  text?: string
}

export interface Opening {
  title?: string
  parent?: string
}

export interface Usage {
  tokens: number
  cost: number
  context: number
  window: number
  final: boolean
}

export interface Turn {
  turn: string
  text?: string
  finish?: "stop" | "length" | "aborted" | "dismissed" | "refused" | "error"
  error?: string
  status?: number
  retry_after_s?: number
  agent?: string
  read_only?: boolean
  summary?: boolean
  rival?: boolean
  question_open?: boolean
  background?: number
}

export interface StepFinished {
  type: "step.finished"
  tool: ToolKind
  name: string
  input: string
  output: string
  exit?: number
  error?: boolean
  paths: string[]
  read_only: boolean
  files?: string
  duration_ms?: number
}

export interface CheckFinished {
  type: "check.finished"
  ref: string
  command: string
  status: "passed" | "failed" | "timeout" | "not_found" | "aborted"
  exit?: number
  output: string
  duration_ms: number
}

export interface WaitFinished {
  type: "wait.finished"
  ref: string
  status: "passed" | "elapsed" | "not_found" | "aborted"
  output?: string
  files?: string
}

export type Event =
  | ({ type: "session.opened"; host: string; env: Record<string, string> } & Opening)
  | { type: "user.message"; message?: string; text: string; files?: string }
  | { type: "user.command"; text: string }
  | StepFinished
  | ({ type: "model.finished" } & Usage)
  | { type: "todos.updated"; todos: Todo[] }
  | { type: "tool.called"; name: string; args: object; call?: string; files?: string }
  | ({ type: "turn.ended"; files?: string; changed: string[] } & Turn)
  | CheckFinished
  | { type: "permit.answered"; ref: string; allowed: boolean }
  | WaitFinished
  | { type: "continuation.failed"; error: string }
  | { type: "request.building"; last: string; messages?: Message[] }
  | { type: "compaction"; phase: "started" | "finished" }
  | { type: "turn.undone"; message?: string }

export type Addressed = Event & {
  id: string
  project: string
  session: string
  at: number
  expires?: number
  late?: boolean
}

export interface RunCheck {
  do: "check"
  ref: string
  command: string
  timeout_s: number
}

export interface AskPermission {
  do: "permit"
  ref: string
  commands: string[]
  outside?: string[]
}

export interface Wait {
  do: "wait"
  ref: string
  until: "time" | "command" | "background"
  seconds: number
  command?: string | null
  every_s?: number
}

export type Order =
  | RunCheck
  | AskPermission
  | Wait
  | { do: "continue"; text: string }
  | { do: "halt"; session: string }
  | { do: "prompt"; text: string }

export interface Notice {
  level: "info" | "success" | "warning" | "error"
  text: string
  command?: string | null
  env?: Record<string, string>
}

export interface View {
  hidden?: string[]
  notes?: { after: string; text: string }[]
}

export interface Reply {
  order?: Order | null
  text?: string | null
  notices?: Notice[]
  logs?: string[]
  view?: View | null
  wants?: "anchor" | "history" | null
  supervised?: boolean
}
