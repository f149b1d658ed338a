// Whether an agent's permissions let it change any file.

export interface EditRule {
  pattern: string
  effect: string
}

/** The last rule that matches a path decides, so one after `*` may open some paths again. */
export function deniesEveryEdit(rules: EditRule[]): boolean {
  const general = rules.findLastIndex(({ pattern }) => pattern === "*")
  return general >= 0 && rules.slice(general).every(({ effect }) => effect === "deny")
}
