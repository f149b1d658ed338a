// Follows the host's event stream: steps, usage, interrupts, failures, compactions and undo.

import type { Usage } from "../reports.ts"
import type { Adapter, Tracked } from "./adapter.ts"
import type { Events, Failure, ModelRef, Spent } from "./api.ts"
import { MARK } from "./channel.ts"
import type { Stops } from "./stops.ts"

type Handlers = { [Type in keyof Events]: (tracked: Tracked, data: Events[Type]) => unknown }

function usage({ tokens, cost = 0 }: Spent): Usage {
  const fresh = tokens ? tokens.input + tokens.cache.write + tokens.output + tokens.reasoning : 0
  const context = fresh + (tokens?.cache.read ?? 0)
  return { tokens: fresh, cost, context, window: 0, final: false }
}

function handlers(adapter: Adapter, stops: Stops): Handlers {
  const windows = new Map<string, number>()

  async function windowOf(model: ModelRef): Promise<number> {
    const name = ({ providerID, id }: ModelRef) => `${providerID}/${id}`
    if (!windows.has(name(model))) {
      const { data } = await adapter.ctx.model.list()
      const known = data.find((other) => name(other) === name(model))
      windows.set(name(model), known?.limit.context ?? 0)
    }
    return windows.get(name(model)) ?? 0
  }

  /** Tokens that were paid for, but say nothing of the conversation's size. */
  function spend({ session }: Tracked, spent: Spent): void {
    if (spent.tokens) session.tell({ type: "model.finished", ...usage(spent), context: 0 })
  }

  /** The host asks again after a reply that it cannot use, as one with an unknown finish reason. */
  function countIdle(tracked: Tracked, data: Spent & { error: Failure }): boolean {
    if (tracked.counted || data.error.type !== "provider.invalid-output") return false
    tracked.counted = true
    tracked.session.tell({ type: "model.finished", ...usage(data), context: 0, idle: true })
    return true
  }

  return {
    "session.inbox.enqueued"({ inbox, arrival }, { inboxID }) {
      inbox.add(inboxID)
      arrival?.resolve()
    },
    "session.inbox.delivered": ({ inbox }, { inboxID }) => inbox.delete(inboxID),
    "session.inbox.cancelled": ({ inbox }, { inboxID }) => inbox.delete(inboxID),
    "session.step.started"(tracked, { assistantMessageID, agent, model }) {
      tracked.turn = assistantMessageID
      tracked.step = { agent, model, text: "" }
      tracked.declined = undefined
      tracked.counted = false
    },
    "session.text.ended"({ step }, { text }) {
      if (step) step.text += step.text ? `\n\n${text}` : text
    },
    async "session.step.ended"({ session, step, counted }, data) {
      if (step) step.finish = data.finish
      const window = step ? await windowOf(step.model) : 0
      // The host goes on by itself after a reply that was cut off.
      const final = data.finish !== "tool-calls" && data.finish !== "length"
      session.tell({
        type: "model.finished",
        ...usage(data),
        window,
        final,
        idle: !final && !counted,
      })
    },
    "session.tool.called"(tracked) {
      tracked.counted = true
    },
    "session.step.failed": (tracked, data) => countIdle(tracked, data) || spend(tracked, data),
    // A reply with nothing in it is retried without a failed step.
    "session.retry.scheduled": countIdle,
    "permission.asked": ({ session }, { id, action, resources }) =>
      session.questions.askPermission(id, action, resources),
    "permission.replied"(tracked, { requestID, reply }) {
      tracked.session.questions.answered(requestID)
      if (reply === "reject") tracked.declined = "refused"
    },
    "form.created"({ session }, { form }) {
      const questions = form.fields.map(({ description, title, key, options }) => ({
        question: description || title || key,
        options,
      }))
      session.questions.ask(form.id, questions)
    },
    "form.replied": ({ session }, { id }) => session.questions.answered(id),
    "form.cancelled"(tracked, { id }) {
      tracked.session.questions.answered(id)
      tracked.declined = "dismissed"
    },
    "session.execution.succeeded": (tracked) => stops.succeeded(tracked),
    "session.execution.interrupted"(tracked, { reason }) {
      const declined = reason === "user" ? undefined : tracked.declined
      return stops.ended(tracked, { finish: declined ?? "aborted" })
    },
    "session.execution.failed"(tracked, { error: { message, status, retryAfterMs } }) {
      const retry_after_s = retryAfterMs === undefined ? undefined : retryAfterMs / 1000
      return stops.ended(tracked, { finish: "error", error: message, status, retry_after_s })
    },
    "session.compaction.ended"(tracked, data) {
      spend(tracked, data)
      tracked.session.tell({ type: "compaction", phase: "finished" })
    },
    async "session.revert.staged"({ session }, { revert }) {
      await session.interrupt()
      session.tell({ type: "turn.undone", message: revert.messageID })
    },
    "session.revert.cleared": ({ session }) => session.tell({ type: "turn.undone" }),
    "session.moved": ({ session }) => adapter.forget(session.id),
    "session.deleted": ({ session }) => adapter.forget(session.id),
  }
}

export async function followEvents(adapter: Adapter, stops: Stops, signal: AbortSignal) {
  const table = handlers(adapter, stops)

  const handle = adapter.supervisor.guard("event", async (type: keyof Events, data: object) => {
    const { sessionID } = ("form" in data ? data.form : data) as { sessionID: string }
    // An undo may be the first that this process hears of a resumed session.
    const opens = type.startsWith("session.revert.") && (await adapter.isOurs(sessionID))
    const tracked = await (opens ? adapter.open(sessionID) : adapter.find(sessionID))
    if (tracked) await table[type](tracked, data as never)
  })

  const types = [...Object.keys(table), MARK]
  for await (const { type, data } of adapter.ctx.event.subscribe({ types, signal })) {
    if (type === MARK) adapter.channel.marked(String(data.id))
    else if (type in table) await handle(type as keyof Events, data)
  }
}
