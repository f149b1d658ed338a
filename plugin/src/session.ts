// One host session, as the daemon hears of it. An adapter calls these methods from its hooks.

import { Baseline } from "./baseline.ts"
import type { Host } from "./host.ts"
import { announce, carryOut, type HostActions } from "./orders.ts"
import type { Outbox } from "./outbox.ts"
import type { Event, Message, Reply, SessionOpened, View } from "./protocol.ts"
import { Questions } from "./questions.ts"
import type { Intent, Step, Turn } from "./reports.ts"
import { clip, sleep, THINKING_MS, within } from "./util.ts"
import { fit } from "./view.ts"
import type { Scanned, Workspace } from "./workspace.ts"

const TEXT_LIMIT = 100_000
const STEP_LIMIT = 8000
const CANCEL_MS = 2000
/** A scan that began longer than this before the stop is made again. */
const EARLY_SCAN_MS = 50
// These may complete a frame, or run a command, on the files as they are now.
const NEEDS_FILES = new Set(["stack_frame_pop", "stack_wait", "stack_subagent_complete"])
const SUPERSEDED = Symbol("superseded")
const NO_ANSWER =
  "stackd did not answer, so this call may not have taken effect. Go on with the task without it."

/** What the sessions of one project share. */
export interface Shared {
  host: Host
  outbox: Outbox
  workspace: Workspace
  find(id: string): Session | undefined
}

export class Session {
  /** The session's level is `auto`, according to the daemon's last reply. */
  supervised = false
  /** The running turn must end before its next request to the model. */
  halted = false
  view: View = {}
  /** `stackd run` answers each at once, so under it nobody is waited for. */
  readonly questions = new Questions((event) => this.top.opened.run || this.tell(event))
  private guarded = false
  private wants: Reply["wants"]
  private checkpoints: Reply["checkpoints"]
  private earlyScan: { at: number; files: Promise<Scanned> } | undefined
  private saving: { hurry: AbortController; done: Promise<unknown> } | undefined
  private cancel = new AbortController()
  private readonly asking = new Set<Promise<unknown>>()
  private readonly baseline = new Baseline()
  /** The user's last message. `told` resolves once it is queued; `since` aborts at the next. */
  private message: { told: Promise<void>; since: AbortSignal } | undefined

  constructor(
    readonly id: string,
    private readonly opened: SessionOpened,
    private readonly shared: Shared,
  ) {
    this.tell(opened)
  }

  /** Aborts at the next Esc or message from the user. Take it before an await, and look after. */
  get signal(): AbortSignal {
    return this.cancel.signal
  }

  /** Sends an event whose reply nobody waits for. */
  tell(event: Event): void {
    this.shared.outbox.tell(this.id, event, (reply) => this.receive(reply, event.type))
  }

  /** Sends an event and carries out checks, permits and waits. Undefined when nothing answered. */
  ask(event: Event, actions: HostActions = {}, since = this.signal): Promise<Reply | undefined> {
    const signal = actions.signal ? AbortSignal.any([since, actions.signal]) : since
    return this.beforeNextMessage(this.follow(event, actions, signal))
  }

  /** Cancels checks and waits, and lets the daemon hear of that before anything newer. */
  async interrupt(): Promise<void> {
    this.cancel.abort()
    this.cancel = new AbortController()
    if (this.asking.size > 0) await within(CANCEL_MS, Promise.allSettled(this.asking))
  }

  /** Cancels checks and waits without telling the daemon, because a new message replaces them. */
  supersede(): Promise<void> {
    this.cancel.abort(SUPERSEDED)
    return this.interrupt()
  }

  userMessage(text: string, message?: string): Promise<void> {
    const told = this.supersede().then(async () => {
      this.halted = false
      const { files } = await this.shared.workspace.scan(this.id, "message")
      this.tell({ type: "user.message", message, text: clip(text, TEXT_LIMIT), files })
    })
    this.message = { told, since: this.signal }
    return told
  }

  /** The words after `/stack`. The reply has `text` to show, and may order a prompt or continue. */
  async command(text: string, actions?: HostActions): Promise<Reply> {
    const reply = await this.ask({ type: "user.command", text: clip(text, TEXT_LIMIT) }, actions)
    return reply ?? { text: "The stackd daemon does not answer. `stackd doctor` can tell why." }
  }

  /**
   * Call before a tool of the host's runs. Gives the guard's refusal, if the call must not run.
   * The checks' run at the start may have to come first.
   */
  async beforeTool(intent: () => Intent, signal?: AbortSignal): Promise<string | undefined> {
    const { top } = this
    const since = top.signal
    await top.saved()
    if (!top.baseline.open && !top.guarded) return undefined
    const { outbox, workspace } = this.shared
    const { tool, input } = intent()
    if (top.guarded && tool === "bash" && !outbox.down) {
      const command = clip(input, TEXT_LIMIT)
      const reply = await this.exchange({ type: "command.starting", command })
      if (reply?.refused) return reply.text ?? undefined
    }
    if (top.baseline.open && (await workspace.mayWrite({ tool, input: clip(input, STEP_LIMIT) }))) {
      await top.measure(signal, since)
    }
    return undefined
  }

  /** Resolves once the step is on its way. The next request to the model waits for that anyway. */
  step({ input = "", output = "", ...rest }: Step): Promise<unknown> {
    const { outbox, workspace } = this.shared
    const step = { ...rest, input: clip(input, STEP_LIMIT), output: clip(output, STEP_LIMIT) }
    const type = "step.finished" as const
    const event = workspace.step(this.id, step).then((effects) => ({ ...step, ...effects, type }))
    outbox.tell(this.id, event, (reply) => this.receive(reply, type))
    return event
  }

  /** The result of a `stack_*` tool. */
  async tool(
    name: string,
    args: unknown,
    call: string | undefined,
    actions: HostActions,
  ): Promise<string> {
    const since = this.signal
    await this.top.saved()
    const { files } = NEEDS_FILES.has(name) ? await this.shared.workspace.scan(this.id) : {}
    const given = args && typeof args === "object" && !Array.isArray(args) ? { ...args } : {}
    const event: Event = { type: "tool.called", name, args: given, call: call || undefined, files }
    const reply = await this.ask(event, actions, since)
    return reply ? (reply.text ?? "Cancelled, because a new message has arrived.") : NO_ANSWER
  }

  /** The reply is complete and called no tool. The files are read while the host winds up. */
  stopping(): void {
    this.earlyScan = { at: performance.now(), files: this.shared.workspace.scan(this.id, "stop") }
  }

  /** The text to continue with, if any. `since` is `signal` as it was when the turn ended. */
  turnEnded(
    turn: Turn,
    actions: HostActions = {},
    since = this.signal,
  ): Promise<string | undefined> {
    return this.beforeNextMessage(this.reportEnd(turn, actions, since))
  }

  private async reportEnd(turn: Turn, actions: HostActions, since: AbortSignal) {
    const untilNextMessage = this.signal
    this.questions.clear()
    const { files, changed } = await this.filesAtStop()
    const text = turn.text && clip(turn.text, TEXT_LIMIT)
    const stopped = (turn.finish ?? "stop") === "stop"
    const report = async (unsaved: boolean) => {
      await this.saved()
      const saved = unsaved ? undefined : await this.save("stop", untilNextMessage)
      if (since.aborted && stopped) return undefined
      this.halted = false
      const event: Event = { ...turn, type: "turn.ended", text, files, changed, saved, unsaved }
      return this.ask(event, actions, since)
    }
    const putOff = Boolean(this.checkpoints?.may_wait) && stopped && !this.opened.parent
    let reply = await report(putOff)
    if (reply?.checkpoints?.needed) reply = await report(false)
    else if (putOff) this.saveMeanwhile()
    const cancelled = since.aborted || actions.signal?.aborted
    return reply?.order?.do === "continue" && !cancelled ? reply.order.text : undefined
  }

  /**
   * Call before each request to the model; then look at `halted`, and apply `view`.
   * `history` gives all of the request's messages, and is called only when the daemon wants them.
   */
  async beforeRequest(last: string, history: () => Message[], signal?: AbortSignal): Promise<void> {
    const { outbox } = this.shared
    const since = this.signal
    this.earlyScan = undefined
    await outbox.flush()
    if (this.baseline.due === "now" && !this.halted) {
      await this.top.measure(signal, since)
      await outbox.flush()
    }
    if (!this.wants || this.halted || outbox.down) return
    const hidden = new Set(this.view.hidden)
    const messages = this.wants === "history" ? history().filter((m) => !hidden.has(m.key)) : []
    const reply = await this.exchange({ type: "request.building", last, messages: fit(messages) })
    if (reply || outbox.down) return
    // The daemon has refused the texts, and would again at every request. It can fold without them.
    const outline = messages.map((message) => ({ ...message, text: "" }))
    await this.exchange({ type: "request.building", last, messages: outline })
  }

  private get parent(): Session | undefined {
    return this.shared.find(this.opened.parent ?? "")
  }

  /** The session that the user talks to. */
  private get top(): Session {
    return this.parent?.top ?? this
  }

  /** Runs the checks at the start. If a message cancels that, the daemon may want it again. */
  private async measure(signal: AbortSignal | undefined, since: AbortSignal): Promise<void> {
    const { host, outbox, workspace } = this.shared
    const starting: HostActions["starting"] = (order) => {
      if (order.do === "check") host.show({ level: "info", text: announce(order) }, this.id)
    }
    await this.baseline.measure(async () => {
      const { files } = await workspace.scan(this.id)
      const cancelled = signal ? AbortSignal.any([since, signal]) : since
      const saved = await this.save("start", cancelled)
      if (cancelled.aborted || outbox.down) return
      await this.ask({ type: "work.starting", files, saved }, { signal, starting }, since)
    })
    const { message } = this
    if (since.reason !== SUPERSEDED || !message) return
    await message.told
    await outbox.flush()
    if (this.baseline.open) await this.measure(signal, message.since)
  }

  /** Makes the user's next message wait for `work`, so that events of two turns do not mix. */
  private beforeNextMessage<T>(work: Promise<T>): Promise<T> {
    const tracked = work.finally(() => this.asking.delete(tracked))
    this.asking.add(tracked)
    return tracked
  }

  /** Resolves when no checkpoint is left to save. */
  async saved(): Promise<void> {
    this.saving?.hurry.abort()
    await this.saving?.done
  }

  private filesAtStop(): Promise<Scanned> {
    const early = this.earlyScan
    this.earlyScan = undefined
    const fresh = early && performance.now() - early.at < EARLY_SCAN_MS
    return fresh ? early.files : this.shared.workspace.scan(this.id, "stop")
  }

  /** Saves the stop's checkpoint while the model answers, or as soon as a tool call waits for it. */
  private saveMeanwhile(): void {
    const { checkpoints } = this
    const hurry = new AbortController()
    const done = sleep(THINKING_MS, hurry.signal)
      .then(() => this.save("stop", new AbortController().signal, checkpoints))
      .finally(() => {
        this.saving = undefined
      })
    this.saving = { hurry, done }
  }

  private async save(at: "start" | "stop", signal: AbortSignal, checkpoints = this.checkpoints) {
    if (this.opened.parent || checkpoints?.at !== at) return undefined
    return await this.shared.workspace.save(this.id, checkpoints, signal)
  }

  private async follow(event: Event, actions: HostActions, signal: AbortSignal) {
    let reply = await this.exchange(event)
    while (reply?.order && "ref" in reply.order) {
      const answer = await carryOut(reply.order, this.shared.workspace, this.id, actions, signal)
      reply = signal.reason === SUPERSEDED ? {} : await this.exchange(answer)
    }
    return reply
  }

  private exchange(event: Event): Promise<Reply | undefined> {
    return this.shared.outbox.exchange(this.id, event, (reply) => this.receive(reply, event.type))
  }

  /** Each opening goes to the front of the queue, so a caller's arrives before its subagent's. */
  private reopen(): void {
    const event = { ...this.opened, fork_of: undefined, fork_at: undefined }
    this.shared.outbox.tellFirst(this.id, event, (reply) => this.receive(reply, event.type))
    this.parent?.reopen()
  }

  private receive(reply: Reply, answered: Event["type"]): void {
    const { host, workspace } = this.shared
    this.view = reply.view ?? this.view
    this.wants = reply.wants
    this.checkpoints = reply.checkpoints
    if (reply.checkpoints?.result)
      workspace.annotate(reply.checkpoints.task, reply.checkpoints.result)
    this.supervised = reply.supervised ?? false
    this.guarded = reply.guarded ?? false
    this.baseline.hear(reply, answered)
    if (reply.reopen && answered !== "session.opened") this.reopen()
    const halted = reply.order?.do === "halt" && this.shared.find(reply.order.session)
    if (halted) halted.halted = true
    for (const line of reply.logs ?? []) host.log(line)
    for (const notice of reply.notices ?? []) {
      host.show(notice, this.id)
      if (notice.command) workspace.notify(notice.command, notice.env ?? {})
    }
  }
}
