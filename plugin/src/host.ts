import type { Notice } from "./protocol.ts"

/** How a host shows things. Neither method may write to stdout. */
export interface Host {
  name: string
  log(line: string): void
  show(notice: Notice, session?: string): void
}
