import { execFile } from "node:child_process"

const TIMEOUT_MS = 20_000
// The fields before the path, in each kind of `git status --porcelain=v2` record.
const FIELDS: Record<string, number> = { "1": 8, u: 10, "?": 1 }

function git(root: string, ...args: string[]): Promise<string[]> {
  return new Promise((resolve, reject) => {
    const options = { cwd: root, maxBuffer: 2 ** 28, timeout: TIMEOUT_MS }
    // Without optional locks, this never makes the agent's own git command fail.
    execFile("git", ["--no-optional-locks", ...args], options, (error, stdout) =>
      error ? reject(error) : resolve(stdout.split("\0")),
    )
  })
}

export interface Status {
  /** Empty before the first commit. */
  head: string
  /** Paths that may differ from `head`, and whether git tracks each. */
  dirty: Map<string, boolean>
}

export async function status(root: string): Promise<Status> {
  const flags = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall"]
  const found: Status = { head: "", dirty: new Map() }
  for (const record of await git(root, "status", ...flags)) {
    const words = record.split(" ")
    const fields = FIELDS[words[0] ?? ""]
    if (fields) found.dirty.set(words.slice(fields).join(" ").replace(/\/$/, ""), words[0] !== "?")
    else if (words[1] === "branch.oid" && words[2] !== "(initial)") found.head = words[2] ?? ""
  }
  return found
}

/** The content id of each path in a commit. */
export async function tree(root: string, commit: string): Promise<Map<string, string>> {
  const ids = new Map<string, string>()
  for (const record of commit ? await git(root, "ls-tree", "-r", "-z", commit) : []) {
    const tab = record.indexOf("\t")
    if (tab > 0) ids.set(record.slice(tab + 1), record.slice(record.lastIndexOf(" ", tab) + 1, tab))
  }
  return ids
}
