// A short value that is the same exactly when the project's files have the same content.

import { createHash } from "node:crypto"
import { existsSync } from "node:fs"
import { isAbsolute, join } from "node:path"
import { setImmediate } from "node:timers/promises"
import { ABSENT, Contents, FOLDER } from "./content.ts"
import * as git from "./git.ts"
import { isLitter, isMirror, walk } from "./walk.ts"

const MOST_CHANGED = 200
const FILES_PER_TICK = 500

/** The content id of each path that differs from the base. Never changed once made. */
export type Snapshot = ReadonlyMap<string, string>

interface Commit {
  id: string
  tree: Snapshot
  /** How it differs from the base. */
  delta: Snapshot
}

export class Fingerprint {
  /** The files as they count: with what checks left behind put back. */
  snapshot: Snapshot | undefined
  private actual: Snapshot = new Map()
  /** The commit that was checked out at the first scan. Later commits change no content. */
  private base: Commit | undefined
  private head: Commit | undefined
  private edits = 0
  private commands = 0
  /** When each path was last written by an edit tool. These count even where git ignores them. */
  private readonly written = new Map<string, number>()
  private readonly leftovers = new Map<string, { left: string; countsAs: string }>()
  private readonly contents: Contents
  private turn: Promise<unknown> = Promise.resolve()

  constructor(readonly root: string) {
    this.contents = new Contents(root)
  }

  /** Looks at the whole project. Undefined when that fails. */
  scan(): Promise<string | undefined> {
    return this.inTurn(async () => this.settle(await this.look()))
  }

  /** Reads only the files that an edit tool wrote, given relative to the root. */
  edited(paths: string[]): Promise<string | undefined> {
    return this.inTurn(async () => {
      const inside = paths.filter((path) => !isAbsolute(path) && !isMirror(path))
      for (const path of inside) {
        this.written.set(path, ++this.edits)
        this.leftovers.delete(path)
      }
      if (!this.snapshot) return this.settle(await this.look())
      const actual = new Map(this.actual)
      this.contents.renewBudget()
      for (const path of inside) this.put(actual, path, this.contents.id(path))
      return this.settle(actual)
    })
  }

  /** A shell command of an agent's has ended, and may have written anywhere. */
  disturbed(): void {
    this.commands++
  }

  /** Runs a check on files just scanned. What it leaves counts as what each path held before. */
  async aside<T>(check: () => Promise<T>): Promise<T> {
    const { actual: before, snapshot: counted, edits, commands } = this
    const result = await check()
    // If another session was at work meanwhile, there is no telling whose a change is.
    if (!counted || commands !== this.commands) return result
    await this.inTurn(async () => {
      const actual = await this.look()
      for (const path of this.differing(before, actual)) {
        if ((this.written.get(path) ?? 0) > edits) continue
        this.leftovers.set(path, { left: this.id(actual, path), countsAs: this.id(counted, path) })
      }
      return this.settle(actual)
    })
    return result
  }

  changedSince(earlier: Snapshot | undefined): string[] {
    if (!earlier || !this.snapshot) return []
    return this.differing(earlier, this.snapshot).sort().slice(0, MOST_CHANGED)
  }

  private inTurn(work: () => Promise<string>): Promise<string | undefined> {
    const result = this.turn.then(work).catch(() => undefined)
    this.turn = result
    return result
  }

  private async look(): Promise<Snapshot> {
    const { actual, paths } = await this.candidates()
    this.contents.renewBudget()
    let count = 0
    for (const path of paths) {
      const id = this.contents.id(path)
      // A submodule or a nested repository, which git lists as one path.
      if (id === FOLDER) for (const inner of await walk(this.root, path)) paths.add(inner)
      else this.put(actual, path, id)
      if (++count % FILES_PER_TICK === 0) await setImmediate()
    }
    return actual
  }

  /** What git vouches for, and the paths that have to be read. */
  private async candidates(): Promise<{ actual: Map<string, string>; paths: Set<string> }> {
    const status = existsSync(join(this.root, ".git"))
      ? await git.status(this.root).catch((error) => {
          // Walking is for a project that git cannot read at all, not for one bad moment.
          if (this.head) throw error
        })
      : undefined
    const head = status && (await this.commit(status.head))
    this.base ??= { id: "", tree: new Map(), delta: new Map() }
    const listed = status
      ? [...status.dirty].filter(([path, tracked]) => tracked || !isLitter(path)).map(([p]) => p)
      : await walk(this.root, "")
    const untracked = [...this.written.keys()].filter((path) => !head?.tree.has(path))
    const paths = new Set([...listed, ...untracked].filter((path) => !isMirror(path)))
    return { actual: new Map(head?.delta), paths }
  }

  private async commit(id: string): Promise<Commit> {
    if (this.head?.id === id) return this.head
    const tree = await git.tree(this.root, id)
    const delta = new Map<string, string>()
    if (this.base) {
      for (const [path, blob] of tree) if (!isMirror(path)) this.put(delta, path, blob)
      for (const path of this.base.tree.keys()) if (!tree.has(path)) delta.set(path, ABSENT)
    } else if (id.length === 64) this.contents.algorithm = "sha256"
    this.head = { id, tree, delta }
    this.base ??= this.head
    return this.head
  }

  private settle(actual: Snapshot): string {
    const counted = new Map(actual)
    for (const [path, { left, countsAs }] of this.leftovers) {
      if (this.id(actual, path) === left) this.put(counted, path, countsAs)
    }
    this.actual = actual
    this.snapshot = counted
    const lines = [...counted].map(([path, id]) => `${path}\0${id}`).sort()
    const hash = createHash("sha256").update(`${this.base?.id}\0${lines.join("\0")}`)
    return hash.digest("hex").slice(0, 16)
  }

  private id(snapshot: Snapshot, path: string): string {
    return snapshot.get(path) ?? this.base?.tree.get(path) ?? ABSENT
  }

  private put(snapshot: Map<string, string>, path: string, id: string): void {
    if (id === (this.base?.tree.get(path) ?? ABSENT)) snapshot.delete(path)
    else snapshot.set(path, id)
  }

  private differing(one: Snapshot, other: Snapshot): string[] {
    const paths = new Set([...one.keys(), ...other.keys()])
    return [...paths].filter((path) => this.id(one, path) !== this.id(other, path))
  }
}
