import { readdir } from "node:fs/promises"
import { join } from "node:path"

const MOST_FILES = 20_000
const MOST_FOLDERS = 5000
// What tools leave behind as they run. It is not the agent's work, even where git would list it.
const LITTER =
  /(^|\/)(\.git|\.hg|\.svn|node_modules|\.?venv|__pycache__|\.(pytest|mypy|ruff)_cache|\.tox|\.hypothesis|\.cache|\.coverage|\.DS_Store)(\/|$)/

export function isLitter(path: string): boolean {
  return LITTER.test(path)
}

export function isMirror(path: string): boolean {
  return `${path}/`.startsWith(".opencode/stack/")
}

/** The files under a folder, nearest first and in a fixed order, up to a bound. */
export async function walk(root: string, start: string): Promise<string[]> {
  const files: string[] = []
  const folders = [start]
  for (const folder of folders) {
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name)
      if (isLitter(path) || isMirror(path)) continue
      if (!entry.isDirectory()) files.push(path)
      else if (folders.length < MOST_FOLDERS) folders.push(path)
      if (files.length >= MOST_FILES) return files
    }
  }
  return files
}
