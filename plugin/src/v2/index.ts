// The adapter for OpenCode 2. The host calls `setup` once for each folder that it serves.

import type { Host } from "../host.ts"
import { claim } from "../once.ts"
import { Supervisor } from "../supervisor.ts"
import { describe, within } from "../util.ts"
import { Adapter } from "./adapter.ts"
import type { Context } from "./api.ts"
import { Channel } from "./channel.ts"
import { followEvents } from "./events.ts"
import { hookRequests } from "./requests.ts"
import { Stops } from "./stops.ts"
import { hookTools } from "./tools.ts"
import { hookUser } from "./user.ts"

// A private server is killed three seconds after it is asked to stop.
const CLOSING_MS = 2000
const PRINT_LOGS = process.env.OPENCODE_PRINT_LOGS === "1" || process.argv.includes("--print-logs")

function print(line: string): void {
  process.stderr.write(`stackd: ${line}\n`)
}

function host(ctx: Context, channel: Channel): Host {
  return {
    name: `opencode ${ctx.app.version}`,
    // A plugin cannot reach the host's logger, which `--print-logs` sends to stderr.
    log: (line) => void (PRINT_LOGS && print(line)),
    show({ level, text }, sessionID) {
      print(text)
      void channel.show({ level, text, sessionID })
    },
  }
}

async function start(ctx: Context, stream: AbortSignal): Promise<() => Promise<void>> {
  const channel = new Channel()
  await channel.open(ctx)
  const { directory, project } = ctx.location
  const supervisor = await Supervisor.start(directory, project.directory, host(ctx, channel))
  const adapter = new Adapter(ctx, supervisor, channel)
  const stops = new Stops(adapter)
  void supervisor.guard("events", followEvents)(adapter, stops, stream)
  await Promise.all([hookUser(adapter), hookTools(adapter), hookRequests(adapter)])
  await ctx.session.hook(
    "experimental.idle",
    supervisor.guard("idle", (idle) => stops.idle(idle)),
  )
  return supervisor.guard("cleanup", async () => {
    await adapter.interrupt()
    await within(CLOSING_MS, stops.settle())
    await supervisor.close()
  })
}

export async function setup(ctx: Context): Promise<(() => Promise<void>) | undefined> {
  const release = claim(ctx.location.directory)
  if (!release) return undefined
  const stream = new AbortController()
  const close = await start(ctx, stream.signal).catch((error) => {
    print(`The plugin could not start: ${describe(error)}`)
  })
  return async () => {
    release()
    await close?.()
    stream.abort()
  }
}
