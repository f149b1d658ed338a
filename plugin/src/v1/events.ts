// The host's events. They are not awaited, and may lag behind its hooks.

import type { Event } from "./api.ts"
import type { App, Chat } from "./chat.ts"
import type { Latch } from "./latch.ts"
import { idle } from "./turns.ts"

function noteUndo(chat: Chat, message: string | undefined): void {
  if (message === chat.undone) return
  chat.undone = message
  void chat.session.supersede()
  chat.session.tell({ type: "turn.undone", message })
}

export async function onEvent(app: App, event: Event, latch: Latch): Promise<void> {
  if (event.type === "session.updated") {
    const { id, revert } = event.properties.info
    const chat = revert ? await app.open(id) : app.chats.get(id)
    return chat && noteUndo(chat, revert?.messageID)
  }
  const chat = app.chats.get((event.properties as { sessionID?: string }).sessionID ?? "")
  if (!chat) return
  switch (event.type) {
    case "message.updated": {
      const { info } = event.properties
      if (info.role !== "assistant" || info.time.created < (chat.reply?.time.created ?? 0)) break
      if (info.id !== chat.reply?.id) chat.parts = new Map()
      chat.reply = info
      if (info.finish && info.id === chat.awaited) chat.replied(info)
      break
    }
    case "message.part.updated": {
      const { part } = event.properties
      if (part.messageID === chat.reply?.id) chat.parts.set(part.id, part)
      // An empty reply fires no hook. The host has several writes left before its loop can end.
      if (part.type === "step-finish") void latch.arm(chat)
      break
    }
    case "message.removed":
      // A new prompt makes an undo final, so the end of the revert that follows is no redo.
      chat.undone = undefined
      break
    case "session.error":
      chat.error = event.properties.error
      break
    case "question.asked":
      chat.questions.add(event.properties.id)
      chat.session.questions.ask(event.properties.id, event.properties.questions)
      break
    case "permission.asked": {
      const { id, permission, patterns } = event.properties
      chat.session.questions.askPermission(id, permission, patterns)
      break
    }
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
      chat.questions.delete(event.properties.requestID)
      chat.session.questions.answered(event.properties.requestID)
      break
    case "session.status":
      chat.busy = event.properties.status.type !== "idle"
      if (!chat.busy) {
        chat.running.abort()
        chat.running = new AbortController()
      }
      // Esc, on a session that is idle already, shows only as one more idle status.
      if (!chat.busy && chat.holding) await chat.session.interrupt()
      break
    case "session.idle":
      // After Esc or an error the host says "idle" twice, first before the reply is stored.
      if (chat.reply && !chat.reply.time.completed) break
      if (chat.parent?.jobs.has(chat.id)) chat.parent.jobs.set(chat.id, Date.now())
      chat.questions.clear()
      latch.disarm(chat)
      await idle(chat)
      break
    case "session.deleted":
      app.chats.delete(chat.id)
      app.supervisor.forget(chat.id)
  }
}
