/** The start and the end of a long text. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text
  const half = Math.floor(limit / 2)
  return `${text.slice(0, half)}\n[…]\n${text.slice(text.length - half)}`
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** For `JSON.stringify`. Python refuses the half of an emoji that cutting a text can leave. */
export function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value
}

/** Work that is put off this long is done while the model answers, and delays no request. */
export const THINKING_MS = 100

const LONGEST_TIMER_MS = 2 ** 31 - 1

/** `setTimeout`, which by itself would fire at once on a very long delay. */
function after(ms: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(ms, LONGEST_TIMER_MS))
}

/** Resolves when the time is up or the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer)
      signal?.removeEventListener("abort", wake)
      resolve()
    }
    const timer = after(signal?.aborted ? 0 : ms, wake)
    signal?.addEventListener("abort", wake)
  })
}

/** The promise's value, or undefined if it takes longer than `ms`. */
export function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = after(ms, () => resolve(undefined))
    promise.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

/** `opencode run` puts quotes around an argument that holds a space. */
export function unquote(text: string): string {
  const inner = text.slice(1, -1)
  const quoted = text === `"${inner}"` && !/(?<!\\)"/.test(inner)
  return quoted ? inner.replaceAll('\\"', '"') : text
}
