// Turns a finished tool call into an event, fingerprinting the files only when it matters.

import type { Fingerprint } from "./files/fingerprint.ts"
import { isReadOnly } from "./files/readonly.ts"
import { locate } from "./paths.ts"
import type { StepFinished, ToolKind } from "./protocol.ts"
import { clip } from "./util.ts"

const TEXT_LIMIT = 8000
const RECENT_COMMANDS = 30

export interface Step {
  tool: ToolKind
  name: string
  /** The command, or the arguments as text. */
  input: string
  output: string
  exit?: number
  error?: boolean
  /** Files that it wrote: absolute, or relative to the project. */
  paths?: string[]
  duration_ms?: number
}

export class Steps {
  private recent: string[] = []

  constructor(private readonly files: Fingerprint) {}

  async event(step: Step): Promise<StepFinished> {
    const paths = step.error ? [] : (step.paths ?? []).map((path) => locate(this.files.root, path))
    const input = clip(step.input, TEXT_LIMIT)
    const read_only = step.tool === "bash" && isReadOnly(step.input)
    let files: string | undefined
    if (paths.length > 0) files = await this.files.edited(paths)
    else if (step.tool === "bash" && !read_only) {
      this.files.disturbed()
      if (this.repeats(input)) files = await this.files.scan()
    }
    const output = clip(step.output, TEXT_LIMIT)
    return { ...step, type: "step.finished", input, output, paths, read_only, files }
  }

  /** Only the files can tell whether a repeated command is stagnation. */
  private repeats(command: string): boolean {
    const seen = this.recent.includes(command)
    this.recent = [...this.recent.slice(-RECENT_COMMANDS), command]
    return seen
  }
}
