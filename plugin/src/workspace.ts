// Asks the workspace process (stackd/workspace), which reads the files and runs the checks.
// Without an answer the host goes on, and no method reports a pass or unchanged files.

import { type Answer, Child } from "./child.ts"
import type { Host } from "./host.ts"
import type { Command } from "./manifest.ts"
import type {
  CheckFinished,
  Checkpointing,
  Round,
  Run,
  RunCheck,
  Saved,
  StepFinished,
  TurnEnded,
  Wait,
  WaitFinished,
} from "./protocol.ts"
import type { Intent, Step } from "./reports.ts"
import { describe, sleep, within } from "./util.ts"

/** How long the host is kept waiting, once in each outage. A first scan can take many seconds. */
const PATIENCE_MS = 30_000
const CANCEL_MS = 1500
const SAVE_S = 300
/** A check whose own files have changed may be run this often. */
const AUDITED_RUNS = 6

export interface Place {
  project: string
  folder?: string
  run?: Run | null
  /** The lease is locked. */
  leased?: boolean
}

export type Waited = Pick<WaitFinished, "status" | "output">
type Checked = Omit<CheckFinished, "type" | "ref">
export type Scanned = Pick<TurnEnded, "files" | "changed">
type Effects = Pick<StepFinished, "paths" | "read_only" | "files">
type Request = { do: string } & Record<string, unknown>

export class Workspace {
  private child: Child | undefined
  /** While it is down nobody waits for it. */
  private down = false
  private lease: number | undefined
  private nextTry = 0
  private closed = false
  private trouble = ""
  private told: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly command: Command,
    private readonly host: Host,
    private readonly patience = PATIENCE_MS,
  ) {}

  /** The first request. With `lease`, the process also locks that open file. */
  async hello(lease?: number): Promise<Place | undefined> {
    this.lease = lease
    const place = await this.ask<Place>({ do: "hello", lease: lease !== undefined })
    this.lease = undefined
    return place
  }

  async scan(session: string, at?: "message" | "stop"): Promise<Scanned> {
    return (await this.ask({ do: "scan", session, at })) ?? {}
  }

  async step(session: string, { tool, input, paths = [], error = false }: Step): Promise<Effects> {
    const effects = await this.ask<Effects>({ do: "step", session, tool, input, paths, error })
    return effects ?? { paths: error ? [] : paths, read_only: false }
  }

  async mayWrite({ tool, input }: Intent): Promise<boolean> {
    const answer = await this.ask<{ may_write: boolean }>({ do: "may_write", tool, input })
    return answer?.may_write ?? true
  }

  /** Saves a checkpoint. Call it after a scan. */
  async save(
    session: string,
    { task, at, protect }: Checkpointing,
    signal: AbortSignal,
  ): Promise<Saved | undefined> {
    const saved = await this.run<Saved>({ do: "save", session, task, at, protect }, SAVE_S, signal)
    if (saved || signal.aborted) return saved
    return { task, notice: `No checkpoint was saved: ${this.problem}.` }
  }

  annotate(task: string, round: Round): void {
    this.tell({ do: "annotate", task, ...round })
  }

  async check(order: RunCheck, signal: AbortSignal): Promise<Checked> {
    const { command, timeout_s, audit } = order
    const seconds = timeout_s * (audit ? AUDITED_RUNS : 1)
    const ran = await this.run<Checked>({ ...order, do: "check" }, seconds, signal)
    if (signal.aborted) return { command, status: "aborted" }
    return ran ?? { command, status: "not_found", problem: this.problem }
  }

  async wait({ command, seconds, every_s = 0 }: Wait, signal: AbortSignal): Promise<Waited> {
    const waited = await this.run<Waited>(
      { do: "wait", command, seconds, every_s },
      seconds,
      signal,
    )
    if (signal.aborted) return { status: "aborted" }
    return waited ?? { status: "not_found", output: this.problem }
  }

  /** The folders that these paths need permission for. Undefined when that is not known. */
  async outside(paths: string[]): Promise<string[] | undefined> {
    return (await this.ask<{ folders: string[] }>({ do: "outside", paths }))?.folders
  }

  notify(command: string, env: Record<string, string>): void {
    this.tell({ do: "notify", command, env })
  }

  async close(): Promise<void> {
    await within(CANCEL_MS, this.told)
    this.closed = true
    this.child?.close()
  }

  private get problem(): string {
    return `stackd's workspace process failed (${this.trouble})`
  }

  private tell(request: Request): void {
    this.told = Promise.all([this.told, this.ask(request)]).then(() => {})
  }

  /** A process that has died is started again, and asked once more. */
  private async ask<T>(request: Request): Promise<T | undefined> {
    if (!this.isUp()) return undefined
    let answer = await this.send(request, this.patience)
    if (!answer && this.isUp()) answer = await this.send(request, this.patience)
    if (!answer) this.giveUp()
    return this.resultOf(request, answer)
  }

  /** Sends a long request, such as a check. It is never retried, and `signal` cancels it. */
  private async run<T>(request: Request, seconds: number, signal: AbortSignal) {
    if (signal.aborted || !this.isUp()) return undefined
    const answered = this.send(request, seconds * 1000 + this.patience, signal)
    const over = new AbortController()
    const cancelled = sleep(Number.POSITIVE_INFINITY, AbortSignal.any([signal, over.signal]))
    const answer = await Promise.race([answered, cancelled.then(() => within(CANCEL_MS, answered))])
    over.abort()
    return this.resultOf<T>(request, answer)
  }

  private resultOf<T>(request: Request, answer: Answer | undefined): T | undefined {
    if (answer?.error !== undefined) {
      this.trouble = answer.error
      this.host.log(`The workspace could not do "${request.do}": ${answer.error}`)
    }
    return answer?.result as T | undefined
  }

  private async send(request: Request, ms: number, signal?: AbortSignal) {
    try {
      if (!this.child || this.child.ended) this.child = new Child(this.command, this.lease)
    } catch (error) {
      this.trouble = describe(error)
      return undefined
    }
    const { child } = this
    const answer = await within(ms, child.ask(request, signal))
    if (answer) return answer
    this.trouble = child.ended ?? "it does not answer"
    if (child.ended) return undefined
    this.giveUp()
    child.kill(this.trouble)
    return undefined
  }

  private giveUp(): void {
    if (this.down || this.closed) return
    this.down = true
    const text = `${this.problem}. No check can pass until it is back. Try \`stackd install\`.`
    this.host.show({ level: "warning", text })
  }

  /** While it is down, a request at most starts a try that nobody waits for. */
  private isUp(): boolean {
    if (this.down && !this.closed && performance.now() >= this.nextTry) void this.tryAgain()
    return !this.down && !this.closed
  }

  private async tryAgain(): Promise<void> {
    this.nextTry = performance.now() + this.patience
    // A scan, so that a process that hangs on the files does not keep the host waiting again.
    if (!(await this.send({ do: "scan", session: "*" }, this.patience))) return
    this.down = false
    this.nextTry = 0
    this.host.log("The workspace process answers again.")
  }
}
