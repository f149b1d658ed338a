// When to run a session's checks before the agent's first change. The daemon asks for that run.

import type { Event, Reply } from "./protocol.ts"

export class Baseline {
  private wanted: Reply["baseline"]
  private asked = false
  private running: Promise<unknown> | undefined

  /** The run that the daemon wants, if it has not been started. */
  get due(): Reply["baseline"] {
    return this.asked ? undefined : this.wanted
  }

  /** A tool call that may write has to wait. */
  get open(): boolean {
    return Boolean(this.due || this.running)
  }

  /** Every reply repeats `baseline`. It asks for a new run only if it changed or the user wrote. */
  hear({ baseline }: Reply, answered: Event["type"]): void {
    const spoke = answered === "user.message" || answered === "user.command"
    if (spoke || (!this.running && baseline !== this.wanted)) this.asked = false
    this.wanted = baseline
  }

  /** Starts the run if it is due. All who call meanwhile wait for the same one. */
  async measure(run: () => Promise<unknown>): Promise<void> {
    if (this.due && !this.running) {
      this.asked = true
      this.running = run().finally(() => {
        this.running = undefined
      })
    }
    await this.running
  }
}
