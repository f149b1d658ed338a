// Made from the models in stackd/events by `python -m stackd.events.typescript`.

export interface AskPermission {
  do: "permit"
  ref: string
  commands: string[]
  outside?: string[]
}

export interface Audit {
  weakened?: string[]
  changed_expectations?: string[]
  diff?: string
  problem?: string
}

export interface BaseEvent {
  v?: 1
  id: string
  project: string
  session: string
  at?: number
  expires?: number | null
  late?: boolean
  follows?: boolean
  lease?: string
}

export interface CheckFinished {
  command: string
  status: "passed" | "failed" | "timeout" | "not_found" | "aborted"
  exit?: number | null
  output?: string
  duration_ms?: number
  problem?: string
  tests?: Tests | null
  objection?: string
  notice?: string
  audit?: Audit | null
  type: "check.finished"
  ref: string
  wrote?: boolean
}

export interface CheckReport {
  command: string
  start?: CheckRun | null
  end?: CheckRun | null
  output?: string
  flaky?: boolean
  failing?: number[]
}

export interface CheckRun {
  id: string
  command: string
  status: "passed" | "failed" | "timeout" | "not_found"
  exit?: number | null
  files?: string
  at?: number
  duration_ms?: number
  problem?: string
  tests?: Tests | null
  objection?: string
}

export interface Checkpointing {
  task: string
  at: "start" | "stop"
  protect?: string[]
  may_wait?: boolean
  needed?: boolean
  result?: Round | null
}

export interface CommandStarting {
  type: "command.starting"
  command: string
}

export interface Compaction {
  type: "compaction"
  phase: "started" | "finished"
}

export interface ContinuationFailed {
  type: "continuation.failed"
  error?: string
}

export interface Continue {
  do: "continue"
  text: string
}

export interface Decision {
  evidence?: string[]
  proof?: "proven" | "unbroken" | "none" | null
  checks?: CheckReport[]
  question?: string | null
  changed_files?: string[]
  changed_tests?: string[]
  changes?: string
  weakened?: string[]
  weakened_diff?: string
  changed_expectations?: string[]
  best_round?: number | null
  refused?: string[]
  id?: string
  session: string
  step: number
  action: "continue" | "stop" | "ask" | "wait" | "push" | "pop"
  reason: string
  applied: boolean
  summary?: string
  outcome?: "done" | "needs_you" | "stuck" | "limit" | "stopped" | "error" | null
  frame?: string | null
  scores?: Record<string, number>
  signals?: Record<string, string | number | boolean>
  revision?: string
  at?: number
}

export interface FramesArchived {
  type: "frames.archived"
}

export interface FramesImported {
  type: "frames.imported"
  frames: Record<string, unknown>[]
}

export interface Halt {
  do: "halt"
  session: string
}

export interface HostGone {
  type: "host.gone"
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

export interface ModelFinished {
  type: "model.finished"
  tokens?: number
  cost?: number
  context?: number
  window?: number
  final?: boolean
  idle?: boolean
}

export interface Note {
  after: string
  text: string
}

export interface Notice {
  level: "info" | "success" | "warning" | "error"
  text: string
  outcome?: "done" | "needs_you" | "stuck" | "limit" | "stopped" | "error" | null
  command?: string | null
  env?: Record<string, string>
}

export interface PermitAnswered {
  type: "permit.answered"
  ref: string
  allowed: boolean
}

export interface Prompt {
  do: "prompt"
  text: string
}

export interface QuestionChanged {
  type: "question.changed"
  text?: string
}

export interface Ran {
  command: string
  status: "passed" | "failed" | "timeout" | "not_found" | "aborted"
  exit?: number | null
  output?: string
  duration_ms?: number
  problem?: string
  tests?: Tests | null
  objection?: string
  notice?: string
  audit?: Audit | null
}

export interface Reply {
  decisions?: Decision[]
  order?: RunCheck | AskPermission | Wait | Continue | Halt | Prompt | null
  text?: string | null
  refused?: boolean
  notices?: Notice[]
  logs?: string[]
  view?: View | null
  wants?: "anchor" | "history" | null
  supervised?: boolean
  guarded?: boolean
  baseline?: "now" | "before_write" | null
  checkpoints?: Checkpointing | null
  reopen?: boolean
}

export interface RequestBuilding {
  type: "request.building"
  last: string
  messages?: Message[]
}

export interface Round {
  number: number
  passing?: number
  failing?: number | null
  note?: string
}

export interface Run {
  id: string
  checks?: string[]
  start?: Ran[]
  files?: string | null
  policy?: Record<string, unknown>
  saved?: Saved | null
  flags?: string[]
  continued?: boolean
}

export interface RunCheck {
  do: "check"
  ref: string
  command: string
  timeout_s: number
  why?: "due" | "start" | "again" | "frame" | "question"
  task?: string
  report?: string
  audit?: boolean
}

export interface RunEnded {
  type: "run.ended"
  reason: "limit" | "interrupted" | "host_gone" | "host_error" | "no_decision" | "unanswered" | "unproven"
  summary: string
  evidence?: string[]
  question?: string | null
  saved?: Saved | null
}

export interface Saved {
  task?: string
  round?: number | null
  changed?: string[]
  summary?: string
  protected?: string[]
  diff?: string
  notice?: string
}

export interface SessionOpened {
  type: "session.opened"
  host?: string
  title?: string
  parent?: string | null
  env?: Record<string, string>
  can?: string[]
  cannot?: string[]
  folder?: string
  fork_of?: string | null
  fork_at?: string | null
  run?: Run | null
}

export interface Steered {
  type: "steered"
  action: "pause" | "resume"
}

export interface StepFinished {
  type: "step.finished"
  tool: "bash" | "read" | "search" | "edit" | "write" | "todo" | "subagent" | "other"
  name?: string
  input?: string
  output?: string
  exit?: number | null
  error?: boolean
  paths?: string[]
  read_only?: boolean
  files?: string | null
  duration_ms?: number
}

export interface Tests {
  total?: number
  failed?: number
  skipped?: number
  failing?: string[]
  broken?: string[]
}

export interface Todo {
  text: string
  status: "pending" | "in_progress" | "completed" | "cancelled"
}

export interface TodosUpdated {
  type: "todos.updated"
  todos: Todo[]
}

export interface ToolCalled {
  type: "tool.called"
  name: string
  args?: Record<string, unknown>
  call?: string | null
  files?: string | null
  by?: "agent" | "user"
}

export interface TurnEnded {
  type: "turn.ended"
  turn: string
  text?: string | null
  finish?: "stop" | "length" | "aborted" | "dismissed" | "refused" | "error"
  error?: string
  status?: number | null
  retry_after_s?: number | null
  agent?: string
  read_only?: boolean
  summary?: boolean
  rival?: boolean
  question_open?: boolean
  background?: number
  files?: string | null
  changed?: string[]
  saved?: Saved | null
  unsaved?: boolean
}

export interface TurnUndone {
  type: "turn.undone"
  message?: string | null
}

export interface UserCommand {
  type: "user.command"
  text: string
}

export interface UserMessage {
  type: "user.message"
  message?: string | null
  text: string
  files?: string | null
}

export interface View {
  hidden?: string[]
  notes?: Note[]
}

export interface Wait {
  do: "wait"
  ref: string
  until: "time" | "command" | "background"
  seconds: number
  command?: string | null
  every_s?: number
}

export interface WaitFinished {
  type: "wait.finished"
  ref: string
  status: "passed" | "elapsed" | "not_found" | "aborted"
  output?: string
  files?: string | null
}

export interface WorkStarting {
  type: "work.starting"
  files?: string | null
  saved?: Saved | null
}

export type Event =
  | SessionOpened
  | UserMessage
  | UserCommand
  | WorkStarting
  | CommandStarting
  | StepFinished
  | ModelFinished
  | TodosUpdated
  | ToolCalled
  | TurnEnded
  | CheckFinished
  | PermitAnswered
  | WaitFinished
  | ContinuationFailed
  | QuestionChanged
  | HostGone
  | RunEnded
  | RequestBuilding
  | Compaction
  | TurnUndone
  | Steered
  | FramesImported
  | FramesArchived
