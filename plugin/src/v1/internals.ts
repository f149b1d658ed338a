// Everything that leans on what OpenCode 1 does not publish. docs/hosts.md says what is lost
// if a release takes one of these away.

import { isMainThread } from "node:worker_threads"
import type { Client, Part } from "./api.ts"

type Call = (options: { url: string; body?: object; throwOnError: true }) => Promise<unknown>

function routes(client: Client): { patch: Call; delete: Call } {
  return (client as unknown as { _client: { patch: Call; delete: Call } })._client
}

function partUrl(part: Part): string {
  return `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`
}

export async function putPart(client: Client, part: Part): Promise<void> {
  await routes(client).patch({ url: partUrl(part), body: part, throwOnError: true })
}

export async function deletePart(client: Client, part: Part): Promise<void> {
  await routes(client).delete({ url: partUrl(part), throwOnError: true })
}

export async function deleteMessage(client: Client, session: string, id: string): Promise<void> {
  await routes(client).delete({ url: `/session/${session}/message/${id}`, throwOnError: true })
}

/**
 * The TUI takes Esc only while it believes that the session is busy. Its server, and so this
 * plugin, runs in a worker that posts it events. This changes nothing but what the TUI shows.
 */
export function showStatus(directory: string, sessionID: string, type: "busy" | "idle"): void {
  if (isMainThread) return
  const payload = { type: "session.status", properties: { sessionID, status: { type } } }
  const event = { type: "rpc.event", event: "global.event", data: { directory, payload } }
  postMessage(JSON.stringify(event))
}

/**
 * Only a throw keeps a slash command from the model. The host's server answers a thrown
 * response as it is, so the caller sees "204 No Content" and not an error.
 */
export function handled(): Error {
  const kind = "~effect/http/HttpServerResponse"
  return Object.assign(new Error("/stack was answered by stackd"), {
    [kind]: kind,
    status: 204,
    headers: {},
    cookies: { cookies: {} },
    body: { _tag: "Empty" },
  })
}
