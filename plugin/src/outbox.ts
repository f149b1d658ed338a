// Keeps events in order while the workspace still works on some, so that a hook need not wait.

import { randomUUID } from "node:crypto"
import { type Link, PATIENCE_MS } from "./link.ts"
import type { Event, Reply } from "./protocol.ts"
import type { Addressed } from "./reports.ts"
import { within } from "./util.ts"

type Receive = (reply: Reply) => void

export class Outbox {
  private posted: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly link: Link,
    private readonly project: string,
    private readonly lease?: string,
  ) {}

  get down(): boolean {
    return this.link.down
  }

  /** Sends an event whose reply nobody waits for. A promise must not reject. */
  tell(session: string, event: Event | Promise<Event>, receive: Receive): void {
    const address = this.address(session)
    this.inTurn(async () => this.link.post({ ...(await event), ...address }, receive))
  }

  /** Sends an event ahead of all that are queued. */
  tellFirst(session: string, event: Event, receive: Receive): void {
    this.link.postFirst({ ...event, ...this.address(session) }, receive)
  }

  /** Sends an event and waits for its reply. Undefined when none came in time. */
  async exchange(session: string, event: Event, receive: Receive): Promise<Reply | undefined> {
    const sent: Addressed = { ...event, ...this.address(session) }
    let answer: Reply | undefined
    await this.inTurn(() => {
      sent.expires = Date.now() + PATIENCE_MS
      sent.late = this.link.down
      this.link.post(sent, (reply) => {
        answer = reply
        receive(reply)
      })
    })
    await this.link.flush()
    if (!answer) sent.late = true
    return answer
  }

  /** Waits until all that was sent has been answered, unless the daemon is down. */
  async flush(): Promise<void> {
    await this.posted
    await this.link.flush()
  }

  async close(): Promise<void> {
    await within(PATIENCE_MS, this.posted)
    await this.link.close()
  }

  private inTurn(post: () => unknown): Promise<unknown> {
    this.posted = this.posted.then(post)
    return this.posted
  }

  private address(session: string) {
    return { id: randomUUID(), project: this.project, session, at: Date.now(), lease: this.lease }
  }
}
