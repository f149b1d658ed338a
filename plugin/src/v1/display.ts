// Where the person sees things: toasts, or stderr under plain `opencode run`.

import type { Host } from "../host.ts"
import type { Notice } from "../protocol.ts"
import { sleep, THINKING_MS } from "../util.ts"
import { type Client, HEADLESS } from "./api.ts"

const TOAST_MS = { info: 4000, success: 8000, warning: 15_000, error: 15_000 }
const MS_PER_CHARACTER = 40
const LONGEST_TOAST_MS = 30_000

export class Display implements Host {
  readonly name = "opencode-1"
  private sent: Promise<unknown> = Promise.resolve()

  constructor(private readonly client: Client) {}

  log(message: string): void {
    this.send(() => this.client.app.log({ body: { service: "stackd", level: "info", message } }))
  }

  show({ level, text }: Notice): void {
    const message = text.replace(/[^\P{Cc}\n\t]/gu, " ")
    if (HEADLESS) {
      process.stderr.write(`stackd: ${message}\n`)
      return
    }
    const duration = Math.min(TOAST_MS[level] + message.length * MS_PER_CHARACTER, LONGEST_TOAST_MS)
    const body = { title: "stackd", message, variant: level, duration }
    this.send(() => this.client.tui.showToast({ body }))
    if (level === "warning" || level === "error") this.log(message)
  }

  flush(): Promise<unknown> {
    return this.sent
  }

  /** No hook waits for these: while plugins load, the host answers no request. */
  private send(request: () => Promise<unknown>): void {
    this.sent = Promise.all([this.sent, sleep(THINKING_MS)])
      .then(request)
      .catch(() => {})
  }
}
