// What the adapter remembers of each host session.

import type { Session } from "../session.ts"
import type { Supervisor } from "../supervisor.ts"
import type { AssistantMessage, Client, Entry, Part, UserMessage } from "./api.ts"
import { forkOf } from "./fork.ts"
import { stepOf } from "./steps.ts"
import { isAside, isFinal, toolCalls, usageOf } from "./transcript.ts"

// A background subagent's result reaches its caller a moment after the subagent has ended.
const DELIVERY_MS = 3000

export class Chat {
  busy = false
  /** The message that the running turn answers: its agent, model and variant. */
  user: UserMessage | undefined
  /** The newest reply, as the host's events tell of it. */
  reply: AssistantMessage | undefined
  /** The id of the reply to our latest request, from when that is known until it has finished. */
  awaited: string | undefined
  parts = new Map<string, Part>()
  error: AssistantMessage["error"]
  window = 0
  /** Requests to the model in this process, and how many there were at the last turn's end. */
  requests = 0
  settled = 0
  /** The next request is the summariser's. */
  summarising = false
  /** The last turn that was put to the daemon, and the end of all that came of it. */
  decided: string | undefined
  deciding: Promise<unknown> = Promise.resolve()
  /** Resolves once the daemon has heard of the last turn's end. */
  reported: Promise<unknown> = Promise.resolve()
  /** A message from the user is on its way in, so nothing may be continued. */
  arriving = false
  /** A message has come since the last request. */
  unanswered = false
  /** A check or a wait is running after the turn has ended. */
  holding = false
  /** Aborts when the running turn ends, which is how a hook that still waits learns of Esc. */
  running = new AbortController()
  /** A continuation handed to `session.stopping`, which the host has yet to store. */
  handed: string | undefined
  /** Messages that another plugin wrote, and whether the user has started another loop. */
  readonly foreign = new Set<string>()
  otherLoop = false
  /** When each tool call of the current reply began. */
  readonly began = new Map<string, number>()
  readonly questions = new Set<string>()
  /** Background subagents, each with the time at which it ended. */
  readonly jobs = new Map<string, number>()
  /** The message that the user has gone back to. */
  undone: string | undefined
  private counted = 0

  constructor(
    readonly session: Session,
    readonly parent: Chat | undefined,
    readonly app: App,
  ) {}

  get id(): string {
    return this.session.id
  }

  get background(): number {
    return [...this.jobs.values()].filter((ended) => Date.now() < ended + DELIVERY_MS).length
  }

  /** The last reply, where the events have told all of it. That saves a request at each stop. */
  get finished(): Entry | undefined {
    const { reply, user } = this
    const whole = reply?.time.completed && reply.parentID === user?.id && !this.unanswered
    return whole ? { info: reply, parts: [...this.parts.values()] } : undefined
  }

  /** The newest message of the conversation. */
  async last(): Promise<Entry | undefined> {
    const request = { path: { id: this.id }, query: { limit: 1 }, throwOnError: true } as const
    const last = (await this.app.client.session.messages(request)).data.at(-1) as Entry | undefined
    return last && isAside(last) && this.reply ? this.message(this.reply.id) : last
  }

  async message(messageID: string): Promise<Entry | undefined> {
    const path = { id: this.id, messageID }
    return (await this.app.client.session.message({ path })).data as Entry | undefined
  }

  /** The awaited reply has finished. What the next hook would wait for is begun now. */
  replied(info: AssistantMessage): void {
    this.awaited = undefined
    const reply = { info, parts: [...this.parts.values()] }
    if (isFinal(reply) && !this.unanswered) this.session.stopping()
    this.count(reply)
  }

  /**
   * Reports the reply to our last request: its failed tools, which fire no hook, and its usage.
   * Counting by request leaves out the old messages that a fork or a resumed session brings.
   */
  count(reply: Entry<AssistantMessage>): void {
    if (this.counted === this.requests) return
    this.counted = this.requests
    this.began.clear()
    for (const { tool, state } of toolCalls(reply)) {
      if (state.status !== "error" || state.metadata?.interrupted) continue
      const step = stepOf(tool, state.input, this.app.directory)
      this.session.step({ ...step, error: true, output: state.error })
    }
    const usage = usageOf(reply, this.window)
    if (reply.info.finish) this.session.tell({ type: "model.finished", ...usage })
    if (reply.info.summary && !reply.info.error) {
      this.session.tell({ type: "compaction", phase: "finished" })
    }
  }
}

/** One instance of the host: a directory and its sessions. */
export class App {
  readonly chats = new Map<string, Chat>()
  readonly readOnlyAgents = new Set(["plan"])
  /** The host has `session.stopping`, so it needs no latch. */
  hasStopping = false

  constructor(
    readonly client: Client,
    readonly directory: string,
    readonly supervisor: Supervisor,
  ) {}

  async open(id: string): Promise<Chat> {
    const known = this.chats.get(id)
    if (known) return known
    const { data } = await this.client.session.get({ path: { id }, throwOnError: true })
    const parent = data.parentID ? await this.open(data.parentID) : undefined
    const fork = parent ? {} : await this.supervisor.guard("a fork", forkOf)(this.client, data)
    const session = this.supervisor.open(id, { title: data.title, parent: parent?.id, ...fork })
    const chat = this.chats.get(id) ?? new Chat(session, parent, this)
    this.chats.set(id, chat)
    return chat
  }
}
