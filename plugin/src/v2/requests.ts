// Shapes each request to the model: the system text, notes and folds. A halt ends the turn here.

import type { Session } from "../session.ts"
import type { Adapter } from "./adapter.ts"
import type { Context, Request } from "./api.ts"
import { Conversation, userMessage } from "./messages.ts"

const GOAL = {
  id: "opencode.goal",
  methods: { get: { input: { type: "object" }, output: {} } },
  events: {},
}

async function goalIsActive(ctx: Context, sessionID: string): Promise<boolean> {
  // The call fails where the host has no `/goal`.
  const goal = await ctx
    .rpc(GOAL)
    .get?.({ sessionID })
    .catch(() => undefined)
  return (goal as { status?: string } | null | undefined)?.status === "active"
}

export async function hookRequests(adapter: Adapter): Promise<void> {
  const { ctx, supervisor, channel } = adapter

  function shape(request: Request, session: Session, conversation?: Conversation): void {
    const [first] = request.system
    if (first && supervisor.tools.some((tool) => tool.name in request.tools)) {
      request.system[0] = { ...first, text: `${first.text}\n\n${supervisor.manifest.system}` }
    }
    request.messages = (conversation ?? new Conversation(request.messages)).seenAs(session.view)
  }

  async function beforeStep(request: Request): Promise<void> {
    const { sessionID } = request
    const tracked = await adapter.open(sessionID)
    const { session } = tracked
    const [rival] = await Promise.all([goalIsActive(ctx, sessionID), channel.catchUp()])
    tracked.rival ||= rival
    const conversation = new Conversation(request.messages)
    const { last } = conversation
    if (last) await session.beforeRequest(last, () => conversation.history())
    shape(request, session, conversation)
    if (session.halted) await ctx.session.interrupt({ sessionID })
  }

  /** A side request starts like the session's own, so that it reads from the same cache. */
  async function beforeSideRequest(request: Request): Promise<Session> {
    const { session } = await adapter.open(request.sessionID)
    await supervisor.outbox.flush()
    shape(request, session)
    return session
  }

  async function beforeSummary(request: Request): Promise<void> {
    const session = await beforeSideRequest(request)
    const reply = await session.ask({ type: "compaction", phase: "started" })
    if (reply?.text) request.messages.push(userMessage(reply.text))
  }

  await ctx.session.hook("context", supervisor.guard("context", beforeStep))
  await ctx.session.hook("generate", supervisor.guard("generate", beforeSideRequest))
  await ctx.session.hook("compaction", supervisor.guard("compaction", beforeSummary))
}
