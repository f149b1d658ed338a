import { readFileSync } from "node:fs"

export interface Tool {
  name: string
  description: string
  parameters: { type: "object"; properties?: Record<string, object>; required?: string[] }
  core: boolean
}

export interface Manifest {
  version: string
  /** How to run stackd, by absolute path. */
  command: [string, ...string[]]
  system: string
  tools: Tool[]
}

/** What `stackd install` wrote beside these sources. */
export function readManifest(): Manifest {
  return JSON.parse(readFileSync(new URL("manifest.json", import.meta.url), "utf8"))
}
