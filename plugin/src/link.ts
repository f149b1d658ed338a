// Delivers events to the daemon in order, and fails open when it cannot.

import { Daemon, isOlder } from "./daemon.ts"
import type { Host } from "./host.ts"
import type { Manifest } from "./manifest.ts"
import type { Reply } from "./protocol.ts"
import type { Addressed } from "./reports.ts"
import { describe, within } from "./util.ts"

/** How long the host is kept waiting for the daemon, once in each outage. */
export const PATIENCE_MS = 5000
const FIRST_START_MS = 15_000
const LONGEST_RETRY_MS = 30_000
const QUEUE_LIMIT = 1000

interface Queued {
  event: Addressed
  receive(reply: Reply): void
  arrival: PromiseWithResolvers<true>
}

export class Link {
  /** While the daemon is down nobody waits for it, and events queue until it is back. */
  down = false
  private readonly daemon: Daemon
  private readonly queue: Queued[] = []
  /** The sessions of which the daemon has answered an event. */
  private readonly known = new Set<string>()
  private pumping = false
  private closed = false
  private trouble = ""

  constructor(
    private readonly manifest: Manifest,
    private readonly host: Host,
  ) {
    this.daemon = new Daemon(manifest)
  }

  /** Makes sure of a daemon that is new enough, and asks it which tools to offer. */
  async connect(project: string): Promise<"full" | "core"> {
    const path = `/v1/tools?project=${encodeURIComponent(project)}`
    const ask = async () =>
      (await this.daemon.request<{ version?: string; profile?: string }>(path, PATIENCE_MS)).body
    try {
      let answer = await ask().catch((error) => {
        if (isTimeout(error)) throw error
      })
      if (!answer || isOlder(answer.version ?? "", this.manifest.version)) {
        await within(FIRST_START_MS, this.daemon.start())
        answer = await ask()
      }
      return answer.profile === "core" ? "core" : "full"
    } catch (error) {
      this.trouble = describe(error)
      this.giveUp()
      return "full"
    }
  }

  /** Queues the event. `receive` gets its reply whenever that comes. */
  post(event: Addressed, receive: (reply: Reply) => void): void {
    if (this.queue.length >= QUEUE_LIMIT) this.dropOldest()
    this.queue.push({ event, receive, arrival: Promise.withResolvers() })
    if (!this.pumping) void this.pump()
  }

  /** Call from `receive`. The event is sent next, and `flush` waits for it too. */
  postFirst(event: Addressed, receive: (reply: Reply) => void): void {
    const [answered] = this.queue
    if (!answered) return
    this.queue.splice(1, 0, { event, receive, arrival: answered.arrival })
    answered.arrival = Promise.withResolvers()
  }

  /** Waits until all that is queued now has been answered, unless the daemon is down. */
  async flush(): Promise<void> {
    const last = this.queue.at(-1)
    if (this.down || !last) return
    if (!(await within(PATIENCE_MS, last.arrival.promise))) this.giveUp()
  }

  async close(): Promise<void> {
    await this.flush()
    this.closed = true
  }

  private giveUp(): void {
    if (this.down) return
    this.down = true
    const cause = this.trouble ? ` (${this.trouble})` : ""
    const text =
      `The stackd daemon does not answer${cause}. OpenCode goes on unsupervised until it is ` +
      "back. `stackd doctor` can tell why."
    this.host.show({ level: "warning", text })
  }

  /** Spares the first event, which may be in flight, and every `session.opened`. */
  private dropOldest(): void {
    const index = this.queue.findIndex((p, i) => i > 0 && p.event.type !== "session.opened")
    if (index > 0) this.queue.splice(index, 1)[0]?.arrival.resolve(true)
  }

  private async pump(): Promise<void> {
    this.pumping = true
    let failures = 0
    for (let queued = this.queue[0]; queued && !this.closed; queued = this.queue[0]) {
      try {
        await this.deliver(queued)
        this.queue.shift()
        queued.arrival.resolve(true)
        failures = 0
        // Only once it has caught up, or a slow daemon would hold the host again and again.
        if (this.down && this.queue.length === 0) this.recovered()
      } catch (error) {
        this.trouble = describe(error)
        await this.retryLater(error, failures++)
      }
    }
    this.pumping = false
  }

  private async deliver({ event, receive }: Queued): Promise<void> {
    const sent = { ...event, follows: this.known.has(event.session) }
    const { status, body } = await this.daemon.request<Reply>("/v1/events", 2 * PATIENCE_MS, sent)
    if (status === 503) throw new Unavailable(body.error)
    if (status !== 200) return this.host.log(`${event.type} was refused: ${body.error}`)
    this.known.add(event.session)
    try {
      receive(body)
    } catch (error) {
      this.host.log(`The reply to ${event.type} could not be used: ${describe(error)}`)
    }
  }

  private async retryLater(error: unknown, failures: number): Promise<void> {
    if (failures > 1) this.giveUp()
    if (failures > 0) {
      const delay = Math.min(100 * 3 ** failures, LONGEST_RETRY_MS)
      await new Promise((resolve) => setTimeout(resolve, delay).unref())
    }
    if (this.closed || isTimeout(error) || error instanceof Unavailable) return
    await this.daemon.start().catch((cause) => {
      this.trouble = describe(cause)
      this.giveUp()
    })
  }

  private recovered(): void {
    this.down = false
    this.trouble = ""
    this.host.log("The daemon answers again.")
  }
}

class Unavailable extends Error {}

function isTimeout(error: unknown): boolean {
  return (error as Error | undefined)?.name === "TimeoutError"
}
