// One run of the workspace process, which answers lines of JSON in any order.

import { type ChildProcess, type StdioOptions, spawn } from "node:child_process"
import type { Socket } from "node:net"
import { createInterface } from "node:readline"
import type { Command } from "./manifest.ts"
import { wellFormed } from "./util.ts"

const ERROR_CHARACTERS = 2000
/** Bun keeps a write of less than a memory page until the host is next idle, which takes a while. */
const PAGE = 16_384

export interface Answer {
  result?: unknown
  error?: string
}

export class Child {
  /** Why the process has ended, once it has. */
  ended: string | undefined
  private readonly process: ChildProcess
  private readonly waiting = new Map<number, (answer?: Answer) => void>()
  private count = 0

  /** The process gets `lease` as its descriptor 3. */
  constructor([program, ...args]: Command, lease?: number) {
    const stdio: StdioOptions = ["pipe", "pipe", "pipe", lease ?? "ignore"]
    // In a group of its own, so that Ctrl-C reaches only the host. It ends when its input closes.
    this.process = spawn(program, args, { cwd: "/", env: process.env, detached: true, stdio })
    const { stdin, stdout, stderr } = this.process
    let said = ""
    stderr?.on("data", (chunk) => {
      said = `${said}${chunk}`.slice(-ERROR_CHARACTERS)
    })
    stdin?.on("error", () => {})
    if (stdout) createInterface({ input: stdout }).on("line", (line) => this.hear(line))
    this.process.on("error", (error) => this.end(error.message))
    this.process.on("close", (status, signal) =>
      this.end(said.trim().split("\n").at(-1) || `it ended with ${signal ?? `status ${status}`}`),
    )
    this.process.unref()
    for (const pipe of [stdin, stdout, stderr]) (pipe as Socket | null)?.unref?.()
  }

  /** The answer, or undefined if the process ends first. `signal` cancels a check or a wait. */
  ask(request: object, signal?: AbortSignal): Promise<Answer | undefined> {
    const id = ++this.count
    const cancel = () => this.write({ do: "cancel", target: id })
    signal?.addEventListener("abort", cancel)
    return new Promise<Answer | undefined>((resolve) => {
      this.waiting.set(id, resolve)
      this.write({ ...request, id })
    }).finally(() => {
      this.waiting.delete(id)
      signal?.removeEventListener("abort", cancel)
    })
  }

  close(): void {
    this.process.stdin?.end()
  }

  kill(why: string): void {
    this.end(why)
    this.process.kill("SIGKILL")
  }

  private write(message: object): void {
    this.process.stdin?.write(`${JSON.stringify(message, wellFormed).padEnd(PAGE)}\n`)
  }

  private hear(line: string): void {
    try {
      const answer: Answer & { id: number } = JSON.parse(line)
      this.waiting.get(answer.id)?.(answer)
    } catch {
      // Python's start-up files may print, and that is no answer.
    }
  }

  private end(why: string): void {
    this.ended ??= why
    for (const resolve of this.waiting.values()) resolve()
  }
}
