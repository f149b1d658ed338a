const KEY = Symbol.for("stackd.claims")
const shared = globalThis as { [KEY]?: Map<string, string> }

/**
 * A user's install and a project's both load, and only the first may act on a directory.
 * Returns a function that gives the claim up, or undefined when the other copy holds it.
 */
export function claim(directory: string): (() => void) | undefined {
  shared[KEY] ??= new Map()
  const claims = shared[KEY]
  if ((claims.get(directory) ?? import.meta.url) !== import.meta.url) return undefined
  claims.set(directory, import.meta.url)
  return () => void claims.delete(directory)
}
