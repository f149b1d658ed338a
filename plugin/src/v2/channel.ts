// The host's RPC channel. Only a plugin inside the TUI can show anything, so notices go by it.

import { randomUUID } from "node:crypto"
import type { Notice } from "../protocol.ts"
import { within } from "../util.ts"
import type { Context, Emitter, RpcDefinition } from "./api.ts"

const SHOW_MS = 1500
const CATCH_UP_MS = 5000
const OBJECT = { type: "object" }

export const CHANNEL: RpcDefinition = {
  id: "stackd",
  methods: { shown: { input: OBJECT, output: OBJECT } },
  events: { notice: { schema: OBJECT }, mark: { schema: OBJECT } },
}
export const MARK = "rpc.stackd.mark"

export interface Shown {
  id: string
  level: Notice["level"]
  text: string
  sessionID?: string
  /** The user asked for this text, so it stays until they close it. */
  answer?: boolean
}

export class Channel {
  private emitter: Emitter | undefined
  private silent = false
  private readonly awaited = new Map<string, (answered: true) => void>()

  async open(ctx: Context): Promise<void> {
    const shown = async ({ id }: { id: string }) => {
      this.answer(id)
      return {}
    }
    this.emitter = await ctx.rpc.register(CHANNEL, { shown })
  }

  /** Whether a TUI showed it. */
  show(notice: Omit<Shown, "id">): Promise<boolean> {
    // The host refuses data with an undefined value in it.
    return this.send("notice", JSON.parse(JSON.stringify(notice)), SHOW_MS)
  }

  /** Events reach a plugin later than hooks do. True once all earlier ones have been handled. */
  async catchUp(): Promise<boolean> {
    // A stream that has gone silent is waited for once, and again only after it has answered.
    const caughtUp = await this.send("mark", {}, this.silent ? 0 : CATCH_UP_MS)
    this.silent ||= !caughtUp
    return caughtUp
  }

  /** Call when the marker that `catchUp` sent arrives on the event stream. */
  marked(id: string): void {
    this.silent = false
    this.answer(id)
  }

  private answer(id: string): void {
    this.awaited.get(id)?.(true)
  }

  private async send(name: string, data: object, ms: number): Promise<boolean> {
    const id = randomUUID()
    const answered = new Promise<boolean>((resolve) => {
      this.awaited.set(id, resolve)
      if (this.emitter) this.emitter.events.emit(name, { ...data, id }).catch(() => resolve(false))
      else resolve(false)
    })
    const result = await within(ms, answered)
    this.awaited.delete(id)
    return result ?? false
  }
}
