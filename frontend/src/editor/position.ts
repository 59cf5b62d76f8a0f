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
  /** A list's item that is written between brackets. */
  let item = ''
  for (const [index, line] of lines.entries()) {
    if (index < lines.length - 1 && /^\s*(#|$)/.test(line)) continue
    const [, spaces = '', dashes = '', key, rest = ''] = LINE.exec(line) ?? []
    // A list may be at the same depth as its key.
    open = open.filter(({ indent }) => indent < spaces.length + (dashes ? 1 : 0))
    const parent = open.at(-1)
    startsKey = false
    item = key === undefined && dashes && !parent?.value ? rest : ''
    if (parent?.value) parent.value += ` ${line}`
    else if (key === undefined) startsKey = true
    else open.push({ indent: spaces.length + dashes.length, key, value: rest.replace(/(^| )#.*/, '') })
  }
  const keys = open.map(({ key }) => key)
  const value = item || (open.at(-1)?.value ?? '')
  if (!/^\s*[{[]/.test(value)) return { keys, inValue: !startsKey }

  const brackets: { isMap: boolean; key?: string }[] = []
  for (const [token, key] of value.matchAll(/(?:"[^"]*"|'[^']*')|([\w%]+): |[{}[\],]/g)) {
    const innermost = brackets.at(-1)
    if (token === '{' || token === '[') brackets.push({ isMap: token === '{' })
    else if (token === '}' || token === ']') brackets.pop()
    else if (innermost?.isMap && (key || token === ',')) innermost.key = key
  }
  const innermost = brackets.at(-1)
  const inner = brackets.flatMap(({ key }) => key ?? [])
  return { keys: [...keys, ...inner], inValue: !innermost?.isMap || innermost.key !== undefined }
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
