// A file that stays locked while the host lives, so that the daemon learns of its end.
// JavaScript cannot lock a file. So the workspace process locks its copy of this descriptor, and
// the lock then lasts until every copy is closed.

import { randomBytes } from "node:crypto"
import { closeSync, mkdirSync, openSync } from "node:fs"
import { join } from "node:path"
import { stateFolder } from "./daemon.ts"

export class Lease {
  readonly name = randomBytes(8).toString("hex")
  /** Undefined when the file could not be made, and after `release`. */
  descriptor: number | undefined

  constructor() {
    try {
      const folder = join(stateFolder(), "leases")
      mkdirSync(folder, { recursive: true, mode: 0o700 })
      this.descriptor = openSync(join(folder, this.name), "w", 0o600)
    } catch {
      // The daemon cannot use this state folder either, and says so.
    }
  }

  release(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor)
    this.descriptor = undefined
  }
}
