// What the person writes: messages, and `/stack`.

import { unquote } from "../util.ts"
import type { Adapter } from "./adapter.ts"
import type { Invocation } from "./api.ts"
import { Permission } from "./permission.ts"
import { sendContinuation } from "./stops.ts"

const SUBAGENT_PREFACE = "You are a subagent spawned by another session.\n"

/** The words as the user, or a subagent's caller, wrote them. */
function unwrap(text: string): string {
  return text.startsWith(SUBAGENT_PREFACE) ? text.slice(SUBAGENT_PREFACE.length) : unquote(text)
}

export async function hookUser(adapter: Adapter): Promise<void> {
  const { ctx, supervisor, channel } = adapter

  // Continuations are synthetic messages, for which the host never calls this hook.
  await ctx.session.hook(
    "prompt",
    supervisor.guard("prompt", async ({ sessionID, messageID, prompt }) => {
      const tracked = await adapter.open(sessionID)
      await channel.catchUp()
      tracked.rival = false
      tracked.arrival = Promise.withResolvers()
      await tracked.session.userMessage(unwrap(prompt.text), messageID)
    }),
  )

  /** Returns the answer when nothing has shown it. */
  const command = supervisor.guard("/stack", async (invocation: Invocation) => {
    const { sessionID, prompt, delivery } = invocation
    const { session } = await adapter.open(sessionID)
    await channel.catchUp()
    const { permit } = new Permission(ctx, { sessionID })
    const { order, text } = await session.command(prompt.text, { permit })
    const shown = text ? channel.show({ level: "info", text, sessionID, answer: true }) : true
    if (order?.do === "prompt") {
      // The offsets of mentions would no longer fit the text, and the host needs only the names.
      const attached = JSON.parse(
        JSON.stringify(prompt, (k, v) => (k === "mention" ? undefined : v)),
      )
      await ctx.session.prompt({ ...attached, sessionID, delivery, text: order.text })
    } else if (order?.do === "continue") await sendContinuation(ctx, sessionID, order.text, true)
    else if (!(await shown)) return text
    return undefined
  })

  await ctx.command.transform((editor) =>
    editor.add({
      name: "stack",
      description: "stackd: set a goal, see the tree, pause, resume or change the level",
      async execute(invocation) {
        const unseen = await command(invocation)
        // Without a TUI, an error is a command's only way to answer. The host's `/goal` does so too.
        if (unseen) throw new Error(unseen)
      },
    }),
  )
}
