// Runs inside OpenCode 2's TUI, and shows what the plugin in the server sends.

import type { RpcDefinition } from "./api.ts"
import { CHANNEL, type Shown } from "./channel.ts"

const TOAST_MS = 8000
// A dialog's title, padding and button, and room for lines that wrap.
const FRAME_ROWS = 10
const LAST_LINES = 3

interface TuiContext {
  renderer: { height: number }
  client: {
    rpc(definition: RpcDefinition): {
      shown(input: { id: string }, options: { location: unknown }): Promise<unknown>
      events: {
        on(name: string, handler: (event: { data: Shown; location: unknown }) => void): () => void
      }
    }
  }
  ui: {
    toast: { show(toast: object): void }
    dialog: {
      alert(alert: { title: string; message: string }): Promise<void>
      set(options: { size: string }): void
    }
  }
}

/** A dialog starts a quarter of the way down and does not scroll. The last lines are the verdict. */
function fitted(text: string, height: number): string {
  const lines = text.split("\n")
  const head = Math.max(2, Math.floor(height * 0.75) - FRAME_ROWS - LAST_LINES)
  const cut = lines.length - head - LAST_LINES
  if (cut > 1) lines.splice(head, cut, `… ${cut} more lines; \`stackd tree\` shows them`)
  return lines.join("\n")
}

export default {
  id: "stackd.tui",
  setup({ client, renderer, ui }: TuiContext): () => void {
    const rpc = client.rpc(CHANNEL)
    return rpc.events.on("notice", ({ data, location }) => {
      const { id, level, text: message, sessionID, answer } = data
      if (answer && message.includes("\n")) {
        void ui.dialog.alert({ title: "stackd", message: fitted(message, renderer.height) })
        ui.dialog.set({ size: "large" })
      } else ui.toast.show({ message, variant: level, duration: TOAST_MS, sessionID })
      rpc.shown({ id }, { location }).catch(() => {})
    })
  },
}
