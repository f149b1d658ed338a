// Knows the shell commands that plainly change nothing. Any doubt means "may write".

const LONGEST = 4000
const READERS = new Set(
  (
    "[ basename cat cd cmp column cut date df diff dirname du echo egrep false fgrep file grep " +
    "head id jq ls md5sum nl od printenv printf ps pwd readlink realpath seq sha1sum sha256sum " +
    "sleep stat tail test tr true type uname wc which whoami"
  ).split(" "),
)
const GIT_READERS = new Set("blame diff grep log ls-files rev-parse show status".split(" "))
const HARMLESS_REDIRECTION = /[12&]?> ?\/dev\/null(?![^\s;&|])|[12]?>&[12](?![^\s;&|])/g
// A separator, or a word of plain, escaped and quoted pieces, or else any one other character.
const TOKEN = /([;&|\n])|((?:[^\s;&|'"\\<>()`]|\\.|'[^']*'|"(?:[^"\\`]|\\.)*")+)|\S/g

function reads([program = "", ...args]: string[]): boolean {
  const none = (pattern: RegExp) => !args.some((arg) => pattern.test(arg))
  switch (program) {
    case "git":
      return GIT_READERS.has(args.find((arg) => arg !== "--no-pager") ?? "") && none(/^--output/)
    case "find":
      return none(/^-(delete|exec|ok|fprint|fls)/)
    case "rg":
      return none(/^--pre/)
    case "sort":
    case "tree":
      return none(/^(-[a-zA-Z]*o|--output)/)
    case "sed":
      return args[0] === "-n" && /^[\d,$]+p$/.test(args[1] ?? "") && none(/^-(?!n$)/)
    default:
      return READERS.has(program)
  }
}

export function isReadOnly(command: string): boolean {
  if (command.length > LONGEST || command.includes("$(")) return false
  const commands: string[][] = [[]]
  for (const [, separator, word] of command.replace(HARMLESS_REDIRECTION, " ").matchAll(TOKEN)) {
    if (separator) commands.push([])
    else if (word) commands.at(-1)?.push(word.replace(/['"\\]/g, ""))
    else return false
  }
  return commands.every((words) => words.length === 0 || reads(words))
}
