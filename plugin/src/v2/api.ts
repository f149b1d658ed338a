// The part of OpenCode 2's plugin API that stackd uses. Its own types would pull in 270 packages.

export interface ModelRef {
  providerID: string
  id: string
}

export interface Tokens {
  input: number
  output: number
  reasoning: number
  cache: { read: number; write: number }
}

export interface Failure {
  type: string
  message: string
  status?: number
  retryAfterMs?: number
}

export type Part =
  | { type: "text" | "reasoning"; text: string }
  | { type: "tool-call"; id: string; name: string; input: unknown }
  | { type: "tool-result"; id: string; name: string; result: { value: unknown } }
  | { type: "media" }

export interface RequestMessage {
  /** Absent on tool results, and on whatever is added to one request alone. */
  id?: string
  role: "system" | "user" | "assistant" | "tool"
  content: Part[]
}

export interface Request {
  sessionID: string
  system: { type: "text"; text: string }[]
  messages: RequestMessage[]
  tools: Record<string, unknown>
}

export interface SessionInfo {
  title?: string
  parentID?: string
  agent?: string
  location: { directory: string }
  time: { created: number }
  fork?: { sessionID: string; boundary: { type: "before" | "through"; messageID: string } }
}

export interface Idle {
  sessionID: string
  /** Jobs that still run, of this session and of its subagents. */
  background: { sessionID: string }[]
}

export interface Call {
  sessionID: string
  agent: string
  messageID: string
  id: string
}

export interface ToolResult {
  content?: string | { text?: string }[]
  output?: { exit?: number; timeout?: boolean; applied?: { target: string }[] }
}

export type CallBegun = Call & { tool: string; input: unknown }

export type CallEnded = CallBegun &
  ({ status: "completed"; result: ToolResult } | { status: "error"; error: { message: string } })

export interface ToolDefinition {
  name: string
  description: string
  input: object
  options: { codemode: boolean }
  execute(input: unknown, call: Call & { signal: AbortSignal }): Promise<ToolResult>
}

export interface Invocation {
  sessionID: string
  prompt: { text: string }
  delivery: string
}

export interface Rule {
  action: string
  resource: string
  effect: "allow" | "deny" | "ask"
}

export interface Spent {
  cost?: number
  tokens?: Tokens
}

/** What the question tool, or an MCP server, asks the person. */
export interface Form {
  id: string
  sessionID: string
  fields: {
    key: string
    title?: string
    description?: string
    options?: { label: string; description?: string }[]
  }[]
}

/** The data of each session event, apart from its `sessionID`. */
export interface Events {
  "session.inbox.enqueued": { inboxID: string }
  "session.inbox.delivered": { inboxID: string }
  "session.inbox.cancelled": { inboxID: string }
  "session.step.started": { assistantMessageID: string; agent: string; model: ModelRef }
  "session.text.ended": { text: string }
  "session.step.ended": Spent & { finish: string }
  "session.tool.called": object
  "session.step.failed": Spent & { error: Failure }
  "session.retry.scheduled": { error: Failure }
  "session.execution.succeeded": object
  "session.execution.interrupted": { reason: string }
  "session.execution.failed": { error: Failure }
  "session.compaction.ended": Spent
  "session.revert.staged": { revert: { messageID: string } }
  "session.revert.cleared": object
  "session.moved": object
  "session.deleted": object
  "permission.asked": { id: string; action: string; resources: string[] }
  "permission.replied": { requestID: string; reply: string }
  "form.created": { form: Form }
  "form.replied": { id: string }
  "form.cancelled": { id: string }
}

export interface RpcDefinition {
  id: string
  methods: Record<string, { input: object; output: object }>
  events: Record<string, { schema: object }>
}

export interface Emitter {
  events: { emit(name: string, data: object): Promise<void> }
}

interface SessionHooks {
  prompt: { sessionID: string; messageID: string; prompt: { text: string } }
  context: Request
  compaction: Request
  generate: Request
  "experimental.idle": Idle
}

interface ToolHooks {
  "execute.before": CallBegun
  "execute.after": CallEnded
}

type Hook<Inputs> = <Name extends keyof Inputs>(
  name: Name,
  callback: (input: Inputs[Name]) => unknown,
) => Promise<unknown>

type Transform<Item> = (edit: (editor: { add(item: Item): void }) => void) => Promise<unknown>

type Addressed<Fields = object> = { sessionID: string } & Fields

export interface Context {
  app: { version: string }
  location: { directory: string; project: { directory: string } }
  agent: { list(): Promise<{ data: { id: string; permissions: Rule[] }[] }> }
  model: { list(): Promise<{ data: (ModelRef & { limit: { context: number } })[] }> }
  event: {
    subscribe(options: {
      types: string[]
      signal: AbortSignal
    }): AsyncIterable<{ type: string; data: Record<string, unknown> }>
  }
  command: {
    transform: Transform<{
      name: string
      description: string
      execute(input: Invocation): Promise<void>
    }>
  }
  permission: {
    assert(
      input: Addressed<{ agent?: string; action: string; resources: string[]; source?: object }>,
    ): Promise<void>
  }
  rpc: {
    (definition: RpcDefinition): Record<string, (input: object) => Promise<unknown>>
    register(definition: RpcDefinition, handlers: object): Promise<Emitter>
  }
  session: {
    hook: Hook<SessionHooks>
    get(input: Addressed): Promise<SessionInfo>
    /** The stored messages since the last compaction. */
    context(input: Addressed): Promise<{ id: string; type: string; time: { created: number } }[]>
    prompt(input: Addressed<{ text: string; delivery: string }>): Promise<unknown>
    synthetic(
      input: Addressed<{ text: string; description: string; metadata: object; resume: boolean }>,
    ): Promise<unknown>
    interrupt(input: Addressed): Promise<unknown>
  }
  tool: { hook: Hook<ToolHooks>; transform: Transform<ToolDefinition> }
}
