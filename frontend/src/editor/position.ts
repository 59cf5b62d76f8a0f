import type { Schemas } from '@/api/client'

export interface YamlPlace {
  /** The keys that lead to the cursor, outermost first. Lists do not count. */
  keys: string[]
  /** In the value of the last key, rather than where a new key would start. */
  inValue: boolean
}

const LINE = /^( *)((?:- +)*)(?:([^\s:#{['"][^:#]*|"[^"]*"|'[^']*'):(?: +|$))?(.*)$/

/** Where the end of `before` is in a document. It goes by indentation, as half-typed YAML does not parse. */
export function placeAfter(before: string): YamlPlace {
  const lines = before.split('\n')
  let open: { indent: number; key: string; value: string }[] = []
  let startsKey = false
  for (const [index, line] of lines.entries()) {
    if (index < lines.length - 1 && /^\s*(#|$)/.test(line)) continue
    const [, spaces = '', dashes = '', key, rest = ''] = LINE.exec(line) ?? []
    // A list may be at the same depth as its key.
    open = open.filter(({ indent }) => indent < spaces.length + (dashes ? 1 : 0))
    const parent = open.at(-1)
    startsKey = false
    if (parent?.value) parent.value += ` ${line}`
    else if (key === undefined) startsKey = true
    else open.push({ indent: spaces.length + dashes.length, key, value: rest.replace(/(^| )#.*/, '') })
  }
  const keys = open.map(({ key }) => key)
  const value = open.at(-1)?.value ?? ''
  if (!value.startsWith('{')) return { keys, inValue: !startsKey }

  const inner: (string | undefined)[] = []
  for (const [token, key] of value.replace(/\[[^\]]*(\]|$)/g, '').matchAll(/(\w+): |[{},]/g)) {
    if (token !== '{') inner.pop()
    if (token !== '}') inner.push(key)
  }
  return { keys: [...keys, ...inner.filter((key) => key !== undefined)], inValue: inner.at(-1) !== undefined }
}

export interface Focus {
  recipe: Schemas['RecipeOutline']
  /** How many steps start at or above the line. */
  steps: number
}

/** The recipe that a line belongs to. */
export function focusAt(recipes: Schemas['RecipeOutline'][], line: number): Focus | undefined {
  const recipe = recipes.toSorted((a, b) => a.line - b.line).findLast((outline) => outline.line <= line)
  return recipe && { recipe, steps: recipe.steps.filter((step) => step.line <= line).length }
}
