// What a session's host is waiting for the person to answer: questions, and permission prompts.

import type { Event } from "./protocol.ts"
import { clip } from "./util.ts"

const TEXT_LIMIT = 20_000

export interface Question {
  question: string
  options?: { label: string; description?: string }[]
}

function withOptions({ question, options = [] }: Question): string {
  const lines = options.map(({ label, description }) =>
    description && description !== label ? `- ${label}: ${description}` : `- ${label}`,
  )
  return [question, ...lines].join("\n")
}

export class Questions {
  private readonly open = new Map<string, string>()

  constructor(private readonly tell: (event: Event) => void) {}

  ask(id: string, questions: Question[]): void {
    this.open.set(id, questions.map(withOptions).join("\n"))
    this.report()
  }

  askPermission(id: string, action: string, subjects: string[]): void {
    this.ask(id, [{ question: `Allow ${action}: ${subjects.join(", ")}` }])
  }

  answered(id: string): void {
    if (this.open.delete(id)) this.report()
  }

  /** The turn has ended, and its prompts with it. */
  clear(): void {
    for (const id of this.open.keys()) this.answered(id)
  }

  private report(): void {
    const text = clip([...this.open.values()].join("\n"), TEXT_LIMIT)
    this.tell({ type: "question.changed", text })
  }
}
