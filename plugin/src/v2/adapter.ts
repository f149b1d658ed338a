// What the hooks share: the host, the supervisor, and what is known of each session's turn.

import type { Turn } from "../reports.ts"
import type { Session } from "../session.ts"
import type { Supervisor } from "../supervisor.ts"
import type { Context, ModelRef } from "./api.ts"
import type { Channel } from "./channel.ts"
import { forkOf } from "./fork.ts"

export interface Tracked {
  session: Session
  /** The latest assistant message. */
  turn: string
  /** The latest request to the model, until its turn has been reported. */
  step?: { agent: string; model: ModelRef; text: string; finish?: string }
  /** The latest reply called a tool, or has been reported as idle. */
  counted?: boolean
  /** How the user turned the latest step down. */
  declined?: Extract<Turn["finish"], "dismissed" | "refused">
  /** The host's own `/goal` was active at some point since the user's last message. */
  rival: boolean
  /** Messages that the host has yet to give to the model. */
  inbox: Set<string>
  /** Resolves when the host has taken in the user's latest message, which it does after the hook. */
  arrival?: PromiseWithResolvers<void>
}

export class Adapter {
  private readonly sessions = new Map<string, Promise<Tracked>>()

  constructor(
    readonly ctx: Context,
    readonly supervisor: Supervisor,
    readonly channel: Channel,
  ) {}

  /** Hooks fire only for this folder's sessions, so they open them. */
  open(id: string): Promise<Tracked> {
    let tracked = this.sessions.get(id)
    if (!tracked) {
      tracked = this.announce(id)
      this.sessions.set(id, tracked)
      tracked.catch(() => this.sessions.delete(id))
    }
    return tracked
  }

  /** Events come from every folder that the server has open. */
  find(id: string): Promise<Tracked> | undefined {
    return this.sessions.get(id)
  }

  async isOurs(id: string): Promise<boolean> {
    const { location } = await this.ctx.session.get({ sessionID: id })
    return location.directory === this.ctx.location.directory
  }

  forget(id: string): void {
    this.sessions.delete(id)
    this.supervisor.forget(id)
  }

  /** Cancels every check and wait. */
  async interrupt(): Promise<void> {
    const all = [...this.sessions.values()]
    await Promise.allSettled(all.map(async (tracked) => (await tracked).session.interrupt()))
  }

  private async announce(id: string): Promise<Tracked> {
    const info = await this.ctx.session.get({ sessionID: id })
    const { title = "", parentID: parent, agent } = info
    const fork = await this.supervisor.guard("a fork", forkOf)(this.ctx, info)
    if (parent) await this.open(parent)
    // OpenCode 1's form of the title, which is what users' subagent patterns are written for.
    const opening = { parent, title: parent ? `${title} (@${agent} subagent)` : title }
    const session = this.supervisor.open(id, { ...opening, ...fork })
    return { session, turn: id, rival: false, inbox: new Set() }
  }
}
