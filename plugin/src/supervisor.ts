// What every adapter starts from: one project's link, files and sessions.

import { Fingerprint } from "./files/fingerprint.ts"
import { Link } from "./link.ts"
import { type Manifest, readManifest, type Tool } from "./manifest.ts"
import { projectRoot } from "./paths.ts"
import type { Notice, Opening, Reply } from "./protocol.ts"
import { Session } from "./session.ts"
import { notify } from "./shell.ts"
import { describe } from "./util.ts"

/** How a host shows things. Neither method may write to stdout. */
export interface Host {
  name: string
  log(line: string): void
  show(notice: Notice, session?: string): void
}

export class Supervisor {
  readonly project: string
  readonly files: Fingerprint
  readonly link: Link
  /** The tools to offer, which stay the same for as long as the host runs. */
  tools: Tool[] = []
  private readonly sessions = new Map<string, Session>()

  static async start(directory: string, host: Host): Promise<Supervisor> {
    const supervisor = new Supervisor(directory, host, readManifest())
    const profile = await supervisor.link.connect(supervisor.project)
    supervisor.tools = supervisor.manifest.tools.filter((tool) => tool.core || profile === "full")
    host.log("=== STACK PLUGIN INITIALIZED ===")
    return supervisor
  }

  private constructor(
    directory: string,
    readonly host: Host,
    readonly manifest: Manifest,
  ) {
    this.project = projectRoot(directory)
    this.files = new Fingerprint(this.project)
    this.link = new Link(manifest, {
      log: (line) => host.log(line),
      warn: (text) => host.show({ level: "warning", text }),
    })
  }

  /** The session, if this process has opened it. */
  find(id: string): Session | undefined {
    return this.sessions.get(id)
  }

  /** The session, announced to the daemon on first use. Open a subagent's caller first. */
  open(id: string, opening: Opening = {}): Session {
    let session = this.sessions.get(id)
    if (!session) {
      session = new Session(id, this)
      this.sessions.set(id, session)
      const variables = Object.entries(process.env).filter(([name]) => name.startsWith("STACK_"))
      const env = Object.fromEntries(variables) as Record<string, string>
      session.tell({ type: "session.opened", host: this.host.name, env, ...opening })
    }
    return session
  }

  forget(id: string): void {
    void this.sessions.get(id)?.interrupt()
    this.sessions.delete(id)
  }

  /** The parts of any reply that reach beyond the event that it answers. */
  receive(reply: Reply, session: string): void {
    const halted = reply.order?.do === "halt" && this.find(reply.order.session)
    if (halted) halted.halted = true
    for (const line of reply.logs ?? []) this.host.log(line)
    for (const notice of reply.notices ?? []) {
      this.host.show(notice, session)
      if (notice.command) notify(notice.command, this.project, notice.env ?? {})
    }
  }

  /** Wraps a hook so that a fault of ours is logged and never reaches the host. */
  guard<A extends unknown[], R>(name: string, hook: (...args: A) => R | Promise<R>) {
    return async (...args: A): Promise<R | undefined> => {
      try {
        return await hook(...args)
      } catch (error) {
        this.host.log(`${name} failed: ${describe(error)}`)
        return undefined
      }
    }
  }

  /** Cancels checks and waits, and delivers what is queued. */
  async close(): Promise<void> {
    await Promise.all([...this.sessions.values()].map((session) => session.interrupt()))
    await this.link.close()
  }
}
