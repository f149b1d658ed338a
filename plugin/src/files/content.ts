// Names a file by its content, as git would, so that ids from git and from disk compare.

import { createHash } from "node:crypto"
import { lstatSync, readFileSync, readlinkSync } from "node:fs"
import { join } from "node:path"

export const ABSENT = "-"
export const FOLDER = "/"
const LARGEST_FILE = 4 * 2 ** 20
const BYTES_PER_SCAN = 128 * 2 ** 20
// A file written twice within one tick of the file system's clock keeps its timestamps.
const RACY_MS = 2000

export class Contents {
  algorithm = "sha1"
  private budget = BYTES_PER_SCAN
  private readonly known = new Map<string, { stamp: string; id: string }>()

  constructor(private readonly root: string) {}

  renewBudget(): void {
    this.budget = BYTES_PER_SCAN
  }

  id(path: string): string {
    try {
      return this.read(path)
    } catch {
      return ABSENT
    }
  }

  private read(path: string): string {
    const file = join(this.root, path)
    const stat = lstatSync(file)
    if (stat.isDirectory()) return FOLDER
    if (stat.isSymbolicLink()) return this.blob(readlinkSync(file, "buffer"))
    if (!stat.isFile()) return ABSENT
    const stamp = `${stat.size}:${stat.mtimeMs}:${stat.ctimeMs}`
    const known = this.known.get(path)
    if (known?.stamp === stamp) return known.id
    // Past these sizes the timestamps stand in for the content.
    const affordable = stat.size <= Math.min(LARGEST_FILE, this.budget)
    if (affordable) this.budget -= stat.size
    const id = affordable ? this.blob(readFileSync(file)) : stamp
    if (!affordable || Date.now() - stat.ctimeMs > RACY_MS) this.known.set(path, { stamp, id })
    return id
  }

  private blob(bytes: Buffer): string {
    return createHash(this.algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex")
  }
}
