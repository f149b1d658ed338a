// One entry for both hosts: OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.

import type { PluginInput } from "@opencode-ai/plugin"

export default {
  id: "stackd",
  server: async (input: PluginInput) => (await import("./v1/index.ts")).server(input),
  // OpenCode 1 calls this too, with a context that has no location.
  setup: async (context: { location?: unknown }) =>
    context.location ? (await import("./v2/index.ts")).setup(context as never) : undefined,
}
