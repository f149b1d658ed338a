// Runs inside OpenCode 2's TUI, and shows what the plugin in the server sends.

import type { RpcDefinition } from "./api.ts"
import { CHANNEL, type Shown } from "./channel.ts"

const TOAST_MS = 8000

interface TuiContext {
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

export default {
  id: "stackd.tui",
  setup({ client, ui }: TuiContext): () => void {
    const rpc = client.rpc(CHANNEL)
    return rpc.events.on("notice", ({ data, location }) => {
      const { id, level, text: message, sessionID, answer } = data
      if (answer && message.includes("\n")) {
        void ui.dialog.alert({ title: "stackd", message })
        ui.dialog.set({ size: "large" })
      } else ui.toast.show({ message, variant: level, duration: TOAST_MS, sessionID })
      rpc.shown({ id }, { location }).catch(() => {})
    })
  },
}
