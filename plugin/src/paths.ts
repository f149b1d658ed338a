// The same rules as stackd/paths.py.

import { existsSync, realpathSync, statSync } from "node:fs"
import { homedir } from "node:os"
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path"

export function socketPointer(): string {
  const named = process.env.XDG_STATE_HOME ?? ""
  const state = isAbsolute(named) ? named : join(homedir(), ".local/state")
  return join(state, "stackd/socket-path")
}

/** The path with its symlinks followed, as far as it exists. */
export function real(path: string): string {
  try {
    return realpathSync(path)
  } catch {
    return dirname(path) === path ? path : join(real(dirname(path)), basename(path))
  }
}

/** The git work tree that holds `start`, or else `start`. */
export function projectRoot(start: string): string {
  const first = real(resolve(start))
  for (let folder = first; ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder
    if (dirname(folder) === folder) return first
  }
}

/** A path relative to the project where it lies inside it, and absolute where it does not. */
export function locate(project: string, path: string): string {
  const expanded = path === "~" || path.startsWith("~/") ? homedir() + path.slice(1) : path
  const whole = real(resolve(project, expanded))
  const inner = relative(project, whole)
  return inner === ".." || inner.startsWith("../") ? whole : inner
}

/** The folder that a host asks permission for. */
export function folderOf(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : dirname(path)
}
