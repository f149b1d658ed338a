// One host session, as the daemon hears of it. An adapter calls these methods from its hooks.

import { randomUUID } from "node:crypto"
import type { Snapshot } from "./files/fingerprint.ts"
import { PATIENCE_MS } from "./link.ts"
import { carryOut, type Hands } from "./orders.ts"
import type { Addressed, Event, Message, Reply, Turn, View } from "./protocol.ts"
import { type Step, Steps } from "./steps.ts"
import type { Supervisor } from "./supervisor.ts"
import { clip, within } from "./util.ts"
import { fit } from "./view.ts"

const TEXT_LIMIT = 100_000
const CANCEL_MS = 2000
// These may complete a frame, or run a command, on the files as they are now.
const NEEDS_FILES = new Set(["stack_frame_pop", "stack_wait", "stack_subagent_complete"])
const SUPERSEDED = Symbol("superseded")
const NO_ANSWER =
  "stackd did not answer, so this call may not have taken effect. Go on with the task without it."

export class Session {
  /** The session's level is `auto`, by the daemon's last word. */
  supervised = false
  /** The running turn must end before its next request to the model. */
  halted = false
  view: View = {}
  private wants: Reply["wants"]
  private first: Snapshot | undefined
  private cancel = new AbortController()
  private readonly asking = new Set<Promise<unknown>>()
  private readonly steps: Steps

  constructor(
    readonly id: string,
    private readonly supervisor: Supervisor,
  ) {
    this.steps = new Steps(supervisor.files)
  }

  /** Aborts at the next Esc or message from the user. Take it before an await, and look after. */
  get signal(): AbortSignal {
    return this.cancel.signal
  }

  /** Sends an event whose reply nobody waits for. */
  tell(event: Event): void {
    this.supervisor.link.post(this.address(event), (reply) => this.receive(reply))
  }

  /** Sends an event and carries out checks, permits and waits. Undefined when nothing answered. */
  ask(event: Event, hands: Hands = {}, since = this.signal): Promise<Reply | undefined> {
    const signal = hands.signal ? AbortSignal.any([since, hands.signal]) : since
    const asked = this.follow(event, hands, signal).finally(() => this.asking.delete(asked))
    this.asking.add(asked)
    return asked
  }

  /** Cancels checks and waits, and lets the daemon hear of that before anything newer. */
  async interrupt(): Promise<void> {
    this.cancel.abort()
    this.cancel = new AbortController()
    if (this.asking.size > 0) await within(CANCEL_MS, Promise.allSettled(this.asking))
  }

  /** Cancels checks and waits without a word, because a newer message has made them moot. */
  supersede(): Promise<void> {
    this.cancel.abort(SUPERSEDED)
    return this.interrupt()
  }

  async userMessage(text: string, message?: string): Promise<void> {
    await this.supersede()
    this.halted = false
    const files = await this.scan()
    this.tell({ type: "user.message", message, text: clip(text, TEXT_LIMIT), files })
  }

  /** The words after `/stack`. The reply has `text` to show, and may order a prompt or continue. */
  async command(text: string, hands?: Hands): Promise<Reply> {
    const reply = await this.ask({ type: "user.command", text: clip(text, TEXT_LIMIT) }, hands)
    return reply ?? { text: "The stackd daemon does not answer. `stackd doctor` can tell why." }
  }

  async step(step: Step): Promise<void> {
    this.tell(await this.steps.event(step))
  }

  /** The result of a `stack_*` tool. */
  async tool(name: string, args: unknown, call: string | undefined, hands: Hands): Promise<string> {
    const since = this.signal
    const files = NEEDS_FILES.has(name) ? await this.scan() : undefined
    const given = args && typeof args === "object" && !Array.isArray(args) ? args : {}
    const event: Event = { type: "tool.called", name, args: given, call: call || undefined, files }
    const reply = await this.ask(event, hands, since)
    return reply ? (reply.text ?? "Cancelled, because a new message has arrived.") : NO_ANSWER
  }

  /** The text to continue with, if any. `since` is `signal` as it was when the turn ended. */
  async turnEnded(turn: Turn, hands: Hands = {}, since = this.signal): Promise<string | undefined> {
    const files = await this.scan()
    if (since.aborted && (turn.finish ?? "stop") === "stop") return undefined
    const changed = this.supervisor.files.changedSince(this.first)
    const text = clip(turn.text ?? "", TEXT_LIMIT)
    this.halted = false
    const reply = await this.ask(
      { ...turn, type: "turn.ended", text, files, changed },
      hands,
      since,
    )
    const cancelled = since.aborted || hands.signal?.aborted
    return reply?.order?.do === "continue" && !cancelled ? reply.order.text : undefined
  }

  /**
   * Call before each request to the model; then look at `halted`, and apply `view`.
   * `history` gives all of the request's messages, and is called only when the daemon wants them.
   */
  async beforeRequest(last: string, history: () => Message[]): Promise<void> {
    const { link } = this.supervisor
    await link.flush()
    if (!this.wants || this.halted || link.down) return
    const hidden = new Set(this.view.hidden)
    const messages = this.wants === "history" ? history().filter((m) => !hidden.has(m.key)) : []
    const reply = await this.exchange({ type: "request.building", last, messages: fit(messages) })
    if (reply || link.down) return
    // The daemon has refused the texts, and would again at every request. It can fold without them.
    const outline = messages.map((message) => ({ ...message, text: "" }))
    await this.exchange({ type: "request.building", last, messages: outline })
  }

  private async scan(): Promise<string | undefined> {
    const value = await this.supervisor.files.scan()
    this.first ??= this.supervisor.files.snapshot
    return value
  }

  private async follow(event: Event, hands: Hands, signal: AbortSignal) {
    let reply = await this.exchange(event)
    while (reply?.order && "ref" in reply.order) {
      const answer = await carryOut(reply.order, this.supervisor.files, hands, signal)
      reply = signal.reason === SUPERSEDED ? {} : await this.exchange(answer)
    }
    return reply
  }

  private async exchange(event: Event): Promise<Reply | undefined> {
    const { link } = this.supervisor
    const sent = { ...this.address(event), expires: Date.now() + PATIENCE_MS }
    let answer: Reply | undefined
    sent.late = link.down
    link.post(sent, (reply) => {
      answer = reply
      this.receive(reply)
    })
    await link.flush()
    if (!answer) sent.late = true
    return answer
  }

  private address(event: Event): Addressed {
    const { project } = this.supervisor
    return { ...event, id: randomUUID(), project, session: this.id, at: Date.now() }
  }

  private receive(reply: Reply): void {
    this.view = reply.view ?? this.view
    this.wants = reply.wants
    this.supervised = reply.supervised ?? false
    this.supervisor.receive(reply, this.id)
  }
}
