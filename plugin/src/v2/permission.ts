// Asks the host's own permission rules about commands that the agent wants stackd to run.

import { join } from "node:path"
import type { Call, Context } from "./api.ts"

export class Permission {
  /** Why the host said no. */
  refusal: (Error & { _tag?: string }) | undefined

  constructor(
    private readonly ctx: Context,
    private readonly asker: Pick<Call, "sessionID"> & Partial<Call>,
  ) {}

  /** The user said no and gave no reason, which ends the turn. */
  get declined(): boolean {
    return this.refusal?._tag === "Permission.DeclinedError"
  }

  /** The same two questions, in the same order, as the host's shell tool asks. */
  readonly permit = async (commands: string[], folders: string[]): Promise<boolean> => {
    const { sessionID, agent, messageID, id } = this.asker
    const source = id ? { source: { type: "tool", messageID, id } } : {}
    const ask = (action: string, resources: string[]) =>
      this.ctx.permission.assert({ sessionID, agent, action, resources, ...source })
    try {
      const patterns = folders.map((folder) => join(folder, "*"))
      if (patterns.length > 0) await ask("external_directory", patterns)
      // The host allows an empty list, whatever its rules say.
      await ask("shell", commands.length > 0 ? commands : ["*"])
      return true
    } catch (error) {
      this.refusal = error as Error
      return false
    }
  }
}
