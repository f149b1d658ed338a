// Everything that leans on what OpenCode 1 does not publish. docs/opencode.md says what is lost
// if a release takes one of these away.

import { isMainThread } from "node:worker_threads"
import type { Hooks } from "@opencode-ai/plugin"
import type { Tool } from "../manifest.ts"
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

/**
 * From a tool's `args` the host makes a schema in which all are required, so this mends it.
 * The hook is awaited for every tool at every step, at a cost that shows. It therefore takes
 * itself away once the host is seen to keep the mended schemas.
 */
export function allowOptionalArguments(hooks: Hooks, tools: Tool[]): void {
  const pending = new Map(tools.map((tool) => [tool.name, tool.parameters]))
  const mended = new WeakSet<object>()
  hooks["tool.definition"] = async ({ toolID }, output) => {
    const parameters = pending.get(toolID)
    if (!parameters) return
    const schema = (output as { jsonSchema?: Record<string, unknown> }).jsonSchema ?? {}
    if (mended.has(schema)) pending.delete(toolID)
    if (pending.size === 0) delete hooks["tool.definition"]
    for (const key of Object.keys(schema)) Reflect.deleteProperty(schema, key)
    mended.add(schema)
    Object.assign(output, { jsonSchema: Object.assign(schema, parameters) })
  }
}
