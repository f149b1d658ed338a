// Finds what a session was forked from. The host records nothing of that, but a copied message
// keeps its time, and so is older than the session that holds it.

import type { Fork } from "../reports.ts"
import type { Client, Entry } from "./api.ts"
import { isFromUser, textOf } from "./transcript.ts"

const MOST_SESSIONS = 1000

interface Info {
  id: string
  time: { created: number }
}

async function messagesOf(client: Client, id: string): Promise<Entry[]> {
  return ((await client.session.messages({ path: { id } })).data ?? []) as Entry[]
}

function stamp({ info }: Entry): string {
  return `${info.role} ${info.time.created}`
}

/** First the sessions in which the last copy may have been written, then those with copies of it. */
async function candidates(client: Client, fork: Info, first: Entry, last: Entry): Promise<Info[]> {
  const start = first.info.time.created
  const query = { scope: "project", roots: true, start, limit: MOST_SESSIONS }
  const { data } = await client.session.list({ query: query as object, throwOnError: true })
  const older = data.filter(({ time }) => time.created < fork.time.created)
  older.sort((a, b) => a.time.created - b.time.created)
  const isCopy = ({ time }: Info) => time.created > last.info.time.created
  return [...older.filter((info) => !isCopy(info)).reverse(), ...older.filter(isCopy)]
}

/**
 * Names the session in which the last copied message was written. For a fork of a fork that may be
 * the first origin, as the daemon knows a message only by the id that it was written under.
 */
export async function forkOf(client: Client, session: Info): Promise<Fork> {
  const all = await messagesOf(client, session.id)
  const copies = all.filter(({ info }) => info.time.created < session.time.created)
  const [first, last] = [copies[0], copies.at(-1)]
  if (!first || !last) return {}
  const copied = new Set(copies.map(stamp))
  let [fork, most]: [Fork, number] = [{}, 0]
  for (const { id } of await candidates(client, session, first, last)) {
    const entries = await messagesOf(client, id)
    const [start] = entries
    if (!start || stamp(start) !== stamp(first)) continue
    if (textOf(start.parts) !== textOf(first.parts)) continue
    // Fewer than all, if the user has since undone some in the origin.
    const shared = entries.filter((entry) => copied.has(stamp(entry))).length
    if (shared <= most) continue
    const lacking = entries.find((entry) => isFromUser(entry) && !copied.has(stamp(entry)))
    fork = { fork_of: id, fork_at: lacking?.info.id }
    most = shared
    if (shared === copies.length) break
  }
  return fork
}
