// Reaching the daemon, and starting it.

import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"
import { homedir } from "node:os"
import { isAbsolute, join } from "node:path"
import type { Manifest } from "./manifest.ts"
import { wellFormed } from "./util.ts"

const START_MS = 30_000

export interface Answer<T> {
  status: number
  body: T & { error?: string }
}

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, "en", { numeric: true }) < 0
}

/** By the rule of stackd/paths.py. */
export function stateFolder(): string {
  const named = process.env.XDG_STATE_HOME ?? ""
  const state = isAbsolute(named) ? named : join(homedir(), ".local/state")
  return join(state, "stackd")
}

export class Daemon {
  private socket: string | undefined

  constructor(private readonly manifest: Manifest) {}

  /** Throws when nothing answers. */
  async request<T>(path: string, ms: number, body?: object): Promise<Answer<T>> {
    try {
      this.socket ??= readFileSync(join(stateFolder(), "socket-path"), "utf8").trim()
      const response = await fetch(`http://localhost${path}`, {
        unix: this.socket,
        method: body ? "POST" : "GET",
        headers: { "content-type": "application/json" },
        body: body && JSON.stringify(body, wellFormed),
        signal: AbortSignal.timeout(ms),
      } as RequestInit)
      const json = response.headers.get("content-type")?.includes("json")
      const answer = json ? await response.json() : { error: await response.text() }
      return { status: response.status, body: answer }
    } catch (error) {
      this.socket = undefined
      throw error
    }
  }

  /** `stackd start` settles races, and replaces a daemon that is older than itself. */
  start(): Promise<void> {
    const [program, ...args] = this.manifest.command
    return new Promise((resolve, reject) => {
      const options = { cwd: "/", timeout: START_MS }
      execFile(program, [...args, "start"], options, (error, _stdout, stderr) => {
        this.socket = undefined
        if (error) reject(new Error(stderr.trim().split("\n").at(-1) || error.message))
        else resolve()
      })
    })
  }
}
