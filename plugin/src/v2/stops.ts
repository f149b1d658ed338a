// Reports the end of each turn, and starts the next one when the daemon says so.

import { deniesEveryEdit } from "../agents.ts"
import type { HostActions } from "../orders.ts"
import type { Turn } from "../reports.ts"
import { describe } from "../util.ts"
import type { Adapter, Tracked } from "./adapter.ts"
import type { Context, Idle } from "./api.ts"
import { Permission } from "./permission.ts"

type Ending = Partial<Turn>

async function isReadOnly(ctx: Context, agent: string): Promise<boolean> {
  const rules = (await ctx.agent.list()).data.find(({ id }) => id === agent)?.permissions ?? []
  const edits = rules
    .filter(({ action }) => action === "edit" || action === "*")
    .map(({ resource, effect }) => ({ pattern: resource, effect }))
  return agent === "plan" || deniesEveryEdit(edits)
}

/** A synthetic message runs with the session's own agent, model and variant. */
export async function sendContinuation(
  ctx: Context,
  sessionID: string,
  text: string,
  wake: boolean,
): Promise<void> {
  const metadata = { source: "stackd" }
  await ctx.session.synthetic({ sessionID, text, description: text, metadata, resume: wake })
}

export class Stops {
  private hookFired = false
  private warned = false
  private readonly deciding = new Set<Promise<unknown>>()

  constructor(private readonly adapter: Adapter) {}

  /** The host waits for this hook, so checks and continuations hold a headless run too. */
  async idle({ sessionID, background }: Idle): Promise<void> {
    this.hookFired = true
    const tracked = await this.adapter.open(sessionID)
    const since = tracked.session.signal
    if (!(await this.adapter.channel.catchUp())) throw new Error("the last reply has not arrived")
    if (tracked.inbox.size > 0 || since.aborted) return
    const own = background.filter((job) => job.sessionID === sessionID)
    const turn = await this.take(tracked, { background: own.length })
    if (turn) await this.decide(tracked, turn, since, false)
  }

  /** The turn ended without the idle hook. Returns once it is on its way to the daemon. */
  async ended(tracked: Tracked, ending: Ending): Promise<void> {
    await tracked.session.interrupt()
    const since = tracked.session.signal
    const turn = await this.take(tracked, ending)
    if (!turn) return
    const { supervisor } = this.adapter
    const decided = supervisor.guard("stop", () => this.decide(tracked, turn, since, true))()
    this.deciding.add(decided)
    void decided.then(() => this.deciding.delete(decided))
  }

  /** Reports a finished turn on a host that has no idle hook. */
  async succeeded(tracked: Tracked): Promise<void> {
    if (this.hookFired || !tracked.step || tracked.inbox.size > 0) return
    if (!this.warned) {
      this.warned = true
      const text =
        `OpenCode ${this.adapter.ctx.app.version} has no idle hook, so \`opencode run\` exits ` +
        "before stackd can check or continue the work. OpenCode 2.2 has one."
      this.adapter.supervisor.host.show({ level: "warning", text })
    }
    await this.ended(tracked, {})
  }

  async settle(): Promise<void> {
    await Promise.all(this.deciding)
  }

  private async take(tracked: Tracked, ending: Ending): Promise<Turn | undefined> {
    const { turn, step, rival } = tracked
    tracked.step = undefined
    // An Esc or a failure counts even during a check, or before the model was asked anything.
    if (!step) return ending.finish && { turn, rival, ...ending }
    const { agent, text } = step
    const read_only = await isReadOnly(this.adapter.ctx, agent)
    const finish = step.finish === "length" ? "length" : "stop"
    return { turn, agent, text, finish, read_only, rival, ...ending }
  }

  private async decide(tracked: Tracked, turn: Turn, since: AbortSignal, wake: boolean) {
    const { ctx, channel } = this.adapter
    const { session, inbox } = tracked
    const actions: HostActions = {
      permit: new Permission(ctx, { sessionID: session.id, agent: turn.agent }).permit,
      // A job that ends leaves a message in the inbox, and the host then runs another turn.
      background() {
        if (inbox.size > 0) void session.supersede()
        return turn.background ?? 0
      },
    }
    const text = await session.turnEnded(turn, actions, since)
    if (!text) return
    await channel.catchUp()
    if (since.aborted) return
    await sendContinuation(ctx, session.id, text, wake).catch((error) =>
      session.tell({ type: "continuation.failed", error: describe(error) }),
    )
  }
}
