// What every adapter starts from: one project's daemon, workspace and sessions.

import type { Host } from "./host.ts"
import { Lease } from "./lease.ts"
import { Link } from "./link.ts"
import { type Manifest, readManifest, type Tool } from "./manifest.ts"
import { Outbox } from "./outbox.ts"
import type { SessionOpened } from "./protocol.ts"
import type { Opening } from "./reports.ts"
import { Session } from "./session.ts"
import { describe, within } from "./util.ts"
import { type Place, Workspace } from "./workspace.ts"

const CLOSING_MS = 1000

export class Supervisor {
  private readonly sessions = new Map<string, Session>()

  /** `root` is the project by the host's account, which serves until the workspace has answered. */
  static async start(directory: string, root: string, host: Host): Promise<Supervisor> {
    const manifest = readManifest()
    const workspace = new Workspace([...manifest.workspace, directory], host)
    const link = new Link(manifest, host)
    const lease = new Lease()
    let [place, profile] = await Promise.all([
      workspace.hello(lease.descriptor),
      link.connect(root),
    ])
    place ??= { project: root }
    if (place.project !== root && !link.down) profile = await link.connect(place.project)
    const tools = manifest.tools.filter((tool) => tool.core || profile === "full")
    host.log("=== STACK PLUGIN INITIALIZED ===")
    const outbox = new Outbox(link, place.project, place.leased ? lease.name : undefined)
    return new Supervisor(host, manifest, tools, place, workspace, outbox, lease)
  }

  private constructor(
    readonly host: Host,
    readonly manifest: Manifest,
    /** The tools to offer, which stay the same for as long as the host runs. */
    readonly tools: Tool[],
    private readonly place: Place,
    readonly workspace: Workspace,
    readonly outbox: Outbox,
    private readonly lease: Lease,
  ) {}

  /** The session, if this process has opened it. */
  find(id: string): Session | undefined {
    return this.sessions.get(id)
  }

  /** The session, announced to the daemon on first use. Open a subagent's caller first. */
  open(id: string, opening: Opening = {}): Session {
    const known = this.sessions.get(id)
    if (known) return known
    const variables = Object.entries(process.env).filter(([name]) => name.startsWith("STACK_"))
    const opened: SessionOpened = {
      type: "session.opened",
      host: this.host.name,
      env: Object.fromEntries(variables) as Record<string, string>,
      can: ["baseline", "checkpoints", "refuse"],
      folder: this.place.folder,
      run: opening.parent ? undefined : this.place.run,
      ...opening,
    }
    const session = new Session(id, opened, this)
    this.sessions.set(id, session)
    return session
  }

  forget(id: string): void {
    void this.sessions.get(id)?.interrupt()
    this.sessions.delete(id)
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

  /** Cancels checks and waits, delivers what is queued, and ends the workspace process. */
  async close(): Promise<void> {
    await Promise.all([...this.sessions.values()].map((session) => session.interrupt()))
    await within(CLOSING_MS, Promise.all([...this.sessions.values()].map((s) => s.saved())))
    await this.outbox.close()
    this.lease.release()
    await this.workspace.close()
  }
}
