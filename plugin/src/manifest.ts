import { readFileSync } from "node:fs"

export interface Tool {
  name: string
  description: string
  parameters: { type: "object"; properties?: Record<string, object>; required?: string[] }
  core: boolean
}

export type Command = [program: string, ...args: string[]]

export interface Manifest {
  version: string
  /** How to run stackd, by absolute path. */
  command: Command
  /** How to run the workspace process, but for the host's directory. */
  workspace: Command
  system: string
  tools: Tool[]
}

/** What `stackd install` wrote beside these sources. */
export function readManifest(): Manifest {
  return JSON.parse(readFileSync(new URL("manifest.json", import.meta.url), "utf8"))
}
