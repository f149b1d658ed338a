// Finds what a session was forked from. The host records that, and a copied message keeps its time.

import type { Fork } from "../reports.ts"
import type { Context, SessionInfo } from "./api.ts"

/**
 * The daemon knows a message only by the id that it was written under, and no fork that was never
 * used. So for a fork of a fork this may go back further, to the message that was written at `time`.
 */
export async function forkOf(ctx: Context, session: SessionInfo, time?: number): Promise<Fork> {
  if (!session.fork) return {}
  const { sessionID, boundary } = session.fork
  const before = boundary.type === "before" ? boundary.messageID : undefined
  const origin = await ctx.session.get({ sessionID }).catch(() => undefined)
  if (!origin) return { fork_of: sessionID, fork_at: before }
  const messages = await ctx.session.context({ sessionID })
  const cut = time ?? messages.find(({ id }) => id === before)?.time.created
  // The host gives a plugin no message from before a compaction.
  if (before && cut === undefined) return { fork_of: sessionID, fork_at: before }
  const from = cut ?? session.time.created
  const lacking = messages.find(
    (message) => message.type === "user" && message.time.created >= from,
  )
  if (origin.fork) {
    const born = origin.time.created
    if (lacking && lacking.time.created < born) return forkOf(ctx, origin, lacking.time.created)
    if (messages.every((message) => message.time.created < born)) return forkOf(ctx, origin)
  }
  return { fork_of: sessionID, fork_at: lacking?.id }
}
